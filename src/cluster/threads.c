/* The transport between threads of one process. A packet changes hands without being copied,
 * unless it is in a device's memory. */
#include "cluster/transport.h"

#include "base/buffer.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

typedef struct {
    struct meeting *meeting;
    unsigned rank;
    wm__buffer inboxes[WM__TAGS]; // Packets.
    uint64_t sending[WM__TAGS];
    wm__buffer payloads[2]; // A rank can be one gather ahead of another.
    uint64_t gathers_begun, changes_seen;
} member;

typedef struct meeting {
    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t changes;
    unsigned ranks, open_links;
    wm_status failure; // Of the first rank that gave up.
    char error[WM__ERROR_BYTES];
    member members[];
} meeting;

static meeting *enter(const member *self) {
    pthread_mutex_lock(&self->meeting->lock);
    return self->meeting;
}

static wm_status leave(meeting *all, bool has_changed, wm_status status) {
    if (has_changed) {
        all->changes++;
        pthread_cond_broadcast(&all->changed);
    }
    pthread_mutex_unlock(&all->lock);
    return status;
}

static wm_status check_whole(const meeting *all) {
    return all->failure == WM_OK ? WM_OK : wm__fail(all->failure, "%s", all->error);
}

static wm_status send(void *link, int tag, wm__packet packet) {
    member *self = link;
    meeting *all = enter(self);
    wm__buffer *inbox = &all->members[packet.peer].inboxes[tag];
    packet.peer = self->rank;
    if (all->failure != WM_OK) {
        wm__packet_free(packet);
        return leave(all, false, check_whole(all));
    }
    if (!wm__append(inbox, &packet, sizeof packet)) {
        wm__packet_free(packet);
        inbox->failed = false;
        return leave(all, false, wm__fail_memory());
    }
    self->sending[tag] += packet.size;
    return leave(all, true, WM_OK);
}

static wm_status sending(void *link, uint64_t bytes[WM__TAGS]) {
    const member *self = link;
    meeting *all = enter(self);
    memcpy(bytes, self->sending, sizeof self->sending);
    return leave(all, false, check_whole(all));
}

// From one GPU to another, this is a peer copy.
static wm_status copy_over(const wm__receive_allocator *receive_allocator, wm__packet *packet) {
    const wm__packet sent = *packet;
    *packet = (wm__packet){.size = sent.size, .peer = sent.peer};
    wm_status status = wm__allocated(wm__land(receive_allocator, packet));
    const wm__holder *gpu = sent.holder->copy ? sent.holder : packet->holder;
    if (status == WM_OK && gpu && gpu->copy)
        status = gpu->copy(gpu, packet->bytes, sent.bytes, sent.size);
    else if (status == WM_OK)
        memcpy(packet->bytes, sent.bytes, sent.size);
    if (status != WM_OK) {
        wm__packet_free(*packet);
        *packet = (wm__packet){0};
    }
    wm__packet_free(sent);
    return status;
}

static wm_status receive(void *link, int tag, uint64_t room,
                         const wm__receive_allocator *receive_allocator, wm__packet *packet,
                         bool *under_way) {
    member *self = link;
    meeting *all = enter(self);
    wm__buffer *inbox = &self->inboxes[tag];
    *packet = (wm__packet){0};
    *under_way = false;
    if (!room || !inbox->size)
        return leave(all, false, WM_OK);
    const wm__packet sent = *packet = *(wm__packet *)inbox->data;
    wm_status status = WM_OK;
    memmove(inbox->data, inbox->data + sizeof sent, inbox->size -= sizeof sent);
    if (sent.holder) {
        leave(all, false, WM_OK);
        status = copy_over(receive_allocator, packet);
        enter(self);
    }
    all->members[sent.peer].sending[tag] -= sent.size;
    return leave(all, true, status);
}

static wm_status begin_gather(void *link, const char *bytes, uint64_t size) {
    member *self = link;
    meeting *all = enter(self);
    wm__buffer *payload = &self->payloads[self->gathers_begun % 2];
    wm__buffer_free(payload);
    bool is_given = wm__append(payload, bytes, size);
    self->gathers_begun += is_given;
    return leave(all, true, wm__allocated(is_given));
}

static wm_status poll_gather(void *link, wm__gathered *gathered) {
    const member *self = link;
    meeting *all = enter(self);
    const uint64_t which = (self->gathers_begun - 1) % 2;
    uint64_t size = 0;
    for (const member *each = all->members; each < all->members + all->ranks; each++) {
        if (each->gathers_begun < self->gathers_begun)
            return leave(all, false, WM_OK);
        size += each->payloads[which].size;
    }
    wm__gathered made = {malloc(size + 1), calloc(all->ranks + 1, sizeof *made.starts)};
    if (!made.bytes || !made.starts) {
        free(made.bytes);
        free(made.starts);
        return leave(all, false, wm__fail_memory());
    }
    for (unsigned rank = 0; rank < all->ranks; rank++) {
        const wm__buffer *payload = &all->members[rank].payloads[which];
        memcpy(made.bytes + made.starts[rank], payload->data, payload->size);
        made.starts[rank + 1] = made.starts[rank] + payload->size;
    }
    *gathered = made;
    return leave(all, true, WM_OK);
}

static void rest(void *link, unsigned microseconds) {
    enum { SECOND = 1000000000 };
    member *self = link;
    struct timespec until = {0};
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_nsec += 1000l * microseconds;
    until.tv_sec += until.tv_nsec / SECOND;
    until.tv_nsec %= SECOND;
    meeting *all = enter(self);
    if (self->changes_seen == all->changes)
        pthread_cond_timedwait(&all->changed, &all->lock, &until);
    self->changes_seen = all->changes;
    leave(all, false, WM_OK);
}

static void drop_packets(meeting *all) {
    for (member *each = all->members; each < all->members + all->ranks; each++)
        for (int tag = 0; tag < WM__TAGS; tag++) {
            WM__EACH (wm__packet, packet, each->inboxes[tag]) {
                all->members[packet->peer].sending[tag] -= packet->size;
                wm__packet_free(*packet);
            }
            wm__buffer_free(&each->inboxes[tag]);
        }
}

static void give_up(void *link, wm_status status) {
    const member *self = link;
    meeting *all = enter(self);
    if (all->failure == WM_OK) {
        all->failure = status;

        snprintf(all->error, sizeof all->error, "rank %u: %s", self->rank, wm_last_error());
    }
    drop_packets(all);
    // Another rank may still be copying from this one's memory.
    while (memcmp(self->sending, (uint64_t[WM__TAGS]){0}, sizeof self->sending) != 0)
        pthread_cond_wait(&all->changed, &all->lock);
    leave(all, true, WM_OK);
}

static void close_link(void *link) {
    meeting *all = enter(link);
    bool is_last = --all->open_links == 0;
    leave(all, false, WM_OK);
    if (!is_last)
        return;
    drop_packets(all);
    for (member *each = all->members; each < all->members + all->ranks; each++) {
        wm__buffer_free(&each->payloads[0]);
        wm__buffer_free(&each->payloads[1]);
    }
    free(all);
}

static const wm__transport transport = {send,        sending, receive, begin_gather,
                                        poll_gather, rest,    give_up, close_link};

wm_status wm__link_threads(wm__link *links, unsigned count) {
    if (!count)
        return WM_OK;
    meeting *all = calloc(1, sizeof *all + count * sizeof *all->members);
    if (!all)
        return wm__fail_memory();
    all->lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    all->changed = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    all->ranks = all->open_links = count;
    for (unsigned rank = 0; rank < count; rank++) {
        all->members[rank] = (member){.meeting = all, .rank = rank};
        links[rank] =
            (wm__link){&transport, &all->members[rank], {rank, count, rank, count}, true, true};
    }
    return WM_OK;
}
