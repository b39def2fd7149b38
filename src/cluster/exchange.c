#include "cluster/exchange.h"

#include "base/common.h"
#include "cluster/comm_state.h"

#include <stdlib.h>
#include <string.h>

// For each hop the memory has three equal shares: packets being filled, sent, and received.
enum { SHARES = 3, LEAST_PACKET_BYTES = 1 << 10, PACKETS_PER_TURN = 64 };
// Only a route of one hop has GPU-direct messages, and they take the tag of a second.
enum { GPU_DIRECT_HOP = 1 };

// What leads a message. A packet is messages that follow each other, each padded to whole words.
typedef struct {
    uint64_t to, size;
} label;

struct wm__exchange {
    wm__comm *comm;
    wm__exchange_options options;
    int first_tag;
    uint64_t share_bytes, packet_bytes[WM_MOST_HOPS];
    bool under_way[WM_MOST_HOPS]; // Under the pump's lock.

    pthread_mutex_t lock;
    wm__packet *outboxes; // For each hop and rank.
    pthread_mutex_t deliver_lock;
};

static uint64_t bytes_of(const label *message) {
    return sizeof *message + wm__round_up(message->size, 8);
}

char *wm__new_message(uint64_t size) {
    label head = {0, size}, *message = malloc(bytes_of(&head));
    if (!message)
        return NULL;
    memset((char *)message + bytes_of(&head) - 8, 0, 8);
    *message = head;
    return (char *)(message + 1);
}

void wm__drop_message(char *message) {
    if (message)
        free((label *)message - 1);
}

static uint64_t slice_of_share(const wm__exchange *exchange) {
    return wm__max(exchange->share_bytes / 16, LEAST_PACKET_BYTES);
}

uint64_t wm__message_bytes(const wm__exchange *exchange) {
    return wm__min(slice_of_share(exchange), exchange->options.most_packet_bytes);
}

static bool has_gpu_direct_messages(const wm__exchange *exchange) {
    return exchange->options.deliver_gpu_direct && exchange->options.policy->hops == 1;
}

static unsigned count_tags(const wm__exchange *exchange) {
    return exchange->options.policy->hops + has_gpu_direct_messages(exchange);
}

uint64_t wm__gpu_direct_bytes(const wm__exchange *exchange, uint64_t bytes) {
    return has_gpu_direct_messages(exchange) && 2 * bytes >= wm__message_bytes(exchange)
               ? slice_of_share(exchange)
               : 0;
}

// With the lock held.
static wm_status send_packet(wm__exchange *exchange, unsigned hop, wm__packet *packet) {
    wm__packet sent = *packet;
    *packet = (wm__packet){.peer = sent.peer};
    if (exchange->options.traffic)
        exchange->options.traffic[sent.peer] += sent.size;
    return sent.size ? wm__comm_send(exchange->comm, exchange->first_tag + (int)hop, sent) : WM_OK;
}

// With the lock held. A large message is a packet by itself, and `*owned` may spare copying it.
static wm_status pack(wm__exchange *exchange, unsigned hop, unsigned rank, const label *message,
                      label **owned) {
    const uint64_t size = bytes_of(message), room = exchange->packet_bytes[hop];
    wm__packet alone = {.peer = rank}, *packet = &alone;
    if (2 * size < room) {
        packet = &exchange->outboxes[hop * exchange->comm->link.rank_info.ranks + rank];
        WM__TRY(packet->size + size > room ? send_packet(exchange, hop, packet) : WM_OK);
    }
    packet->peer = rank;
    if (packet == &alone && *owned) {
        alone.bytes = (char *)*owned;
        *owned = NULL;
    } else if (packet->bytes || (packet->bytes = malloc(packet == &alone ? size : room))) {
        memcpy(packet->bytes + packet->size, message, size);
    } else {
        return wm__fail_memory();
    }
    packet->size += size;
    return packet == &alone ? send_packet(exchange, hop, packet) : WM_OK;
}

static wm_status route(wm__exchange *exchange, unsigned hop, const label *message, label **owned) {
    const wm__rank_info rank_info = exchange->comm->link.rank_info;
    const wm__exchange_options *options = &exchange->options;
    pthread_mutex_t *lock =
        message->to == rank_info.rank ? &exchange->deliver_lock : &exchange->lock;
    unsigned next = rank_info.rank;
    for (; message->to != rank_info.rank; hop++) {
        WM__TRY(wm__next_rank(options->policy, hop, rank_info, (unsigned)message->to, &next));
        if (next != rank_info.rank)
            break;
    }
    pthread_mutex_lock(lock);
    wm_status status =
        next == rank_info.rank
            ? options->deliver(options->context, (const char *)(message + 1), message->size)
            : pack(exchange, hop, next, message, owned);
    pthread_mutex_unlock(lock);
    return status;
}

// What this rank is sending on that hop and the later ones.
static wm_status bytes_sending(const wm__exchange *exchange, unsigned hop, uint64_t *bytes) {
    uint64_t by_tag[WM__TAGS];
    WM__TRY(wm__comm_sending(exchange->comm, by_tag));
    for (*bytes = 0; hop < count_tags(exchange); hop++)
        *bytes += by_tag[exchange->first_tag + (int)hop];
    return WM_OK;
}

static wm_status wait_for_sends(wm__exchange *exchange, uint64_t most_bytes) {
    uint64_t bytes;
    for (unsigned turns = 0;;) {
        WM__TRY(bytes_sending(exchange, 0, &bytes));
        if (bytes <= most_bytes)
            return WM_OK;
        WM__TRY(wm__comm_wait(exchange->comm, &turns));
    }
}

wm_status wm__send_message(wm__exchange *exchange, unsigned rank, char *message) {
    const wm__rank_info rank_info = exchange->comm->link.rank_info;
    label *owned = (label *)message - 1;
    wm_status status = WM_OK;
    for (unsigned left = rank == WM__EVERY_RANK ? rank_info.ranks : 1; status == WM_OK && left--;) {
        owned->to = rank == WM__EVERY_RANK ? (rank_info.rank + left) % rank_info.ranks : rank;
        if ((status = wait_for_sends(exchange, exchange->share_bytes)) == WM_OK)
            status = route(exchange, 0, owned, left ? &(label *){NULL} : &owned);
    }
    free(owned);
    return status;
}

static wm_status deliver_gpu_direct(wm__exchange *exchange, wm__packet packet) {
    pthread_mutex_lock(&exchange->deliver_lock);
    wm_status status = exchange->options.deliver_gpu_direct(exchange->options.context, packet);
    pthread_mutex_unlock(&exchange->deliver_lock);
    return status;
}

wm_status wm__send_gpu_direct(wm__exchange *exchange, wm__packet packet) {
    if (packet.peer == exchange->comm->link.rank_info.rank)
        return deliver_gpu_direct(exchange, packet);
    wm_status status = wait_for_sends(exchange, exchange->share_bytes);
    if (status != WM_OK) {
        wm__packet_free(packet);
        return status;
    }
    pthread_mutex_lock(&exchange->lock);
    status = send_packet(exchange, GPU_DIRECT_HOP, &packet);
    pthread_mutex_unlock(&exchange->lock);
    return status;
}

static wm_status unpack(wm__exchange *exchange, unsigned hop, wm__packet packet) {
    wm_status status = WM_OK;
    for (uint64_t at = 0; status == WM_OK && at < packet.size;) {
        const label *message = (const label *)(packet.bytes + at);
        at += bytes_of(message);
        status = route(exchange, hop + 1, message, &(label *){NULL});
    }
    free(packet.bytes);
    return status;
}

wm_status wm__exchange_pump(wm__exchange *exchange, bool *is_busy) {
    const unsigned hops = exchange->options.policy->hops;
    const uint64_t room = exchange->share_bytes / (1 + has_gpu_direct_messages(exchange));
    for (unsigned hop = 0; hop < count_tags(exchange); hop++) {
        const bool is_gpu_direct = hop == hops;
        wm__packet packet = {0};
        for (int turn = 0; turn == 0 || (packet.size && turn < PACKETS_PER_TURN); turn++) {
            uint64_t onward = 0;
            WM__TRY(hop + 1 < hops ? bytes_sending(exchange, hop + 1, &onward) : WM_OK);
            WM__TRY(wm__comm_receive(exchange->comm, exchange->first_tag + (int)hop,
                                     onward > exchange->share_bytes ? 0 : room,
                                     is_gpu_direct ? exchange->options.receive_allocator : NULL,
                                     &packet, &exchange->under_way[hop]));
            *is_busy |= packet.size > 0;
            WM__TRY(is_gpu_direct && packet.size ? deliver_gpu_direct(exchange, packet)
                                                 : unpack(exchange, hop, packet));
        }
    }
    return WM_OK;
}

// A wrong answer of the policy's fails the first message that meets it.
static unsigned guess_next(const wm_policy *policy, unsigned hop, wm__rank_info at, unsigned to) {
    unsigned next;
    return wm__next_rank(policy, hop, at, to, &next) == WM_OK ? next : to;
}

static uint64_t count_peers(const wm_policy *policy, unsigned hop, wm__rank_info rank_info,
                            bool *seen) {
    uint64_t peers = 0;
    memset(seen, 0, rank_info.ranks * sizeof *seen);
    for (unsigned to = 0; to < rank_info.ranks; to++) {
        // Only a message that would stay here on the earlier hops can be here now.
        bool is_here = true;
        for (unsigned earlier = 0; earlier < hop; earlier++)
            is_here &= guess_next(policy, earlier, rank_info, to) == rank_info.rank;
        unsigned next = guess_next(policy, hop, rank_info, to);
        peers += is_here && !seen[next];
        seen[next] |= is_here;
    }
    return wm__max(peers, 1);
}

static void attach(wm__comm *comm, wm__exchange *exchange) {
    pthread_mutex_lock(&comm->pump_lock);
    comm->exchange = exchange;
    pthread_mutex_unlock(&comm->pump_lock);
}

wm_status wm__exchange_open(wm__comm *comm, wm__exchange_options options, wm__exchange **exchange) {
    const wm__rank_info rank_info = comm->link.rank_info;
    const unsigned hops = options.policy->hops;
    wm__packet *outboxes = calloc((size_t)hops * rank_info.ranks, sizeof *outboxes);
    bool *seen = malloc(rank_info.ranks * sizeof *seen);
    if (!outboxes || !seen || !(*exchange = malloc(sizeof **exchange))) {
        free(outboxes);
        free(seen);
        *exchange = NULL;
        return wm__fail_memory();
    }
    // A rank may begin the next exchange while another still ends this one.
    **exchange = (wm__exchange){comm,
                                options,
                                WM__NOTE_TAG + 1 + (int)(comm->exchanges++ % 2) * WM_MOST_HOPS,
                                options.memory_bytes / SHARES / hops,
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .outboxes = outboxes,
                                .deliver_lock = PTHREAD_MUTEX_INITIALIZER};
    for (unsigned hop = 0; !options.is_prompt && hop < hops; hop++)
        (*exchange)->packet_bytes[hop] =
            wm__min((*exchange)->share_bytes / count_peers(options.policy, hop, rank_info, seen),
                    wm__message_bytes(*exchange));
    free(seen);
    attach(comm, *exchange);
    return WM_OK;
}

// Each rank begins with the next, so that they do not all send to the same one at once.
static wm_status flush(wm__exchange *exchange, unsigned hop) {
    const wm__rank_info rank_info = exchange->comm->link.rank_info;
    wm_status status = WM_OK;
    pthread_mutex_lock(&exchange->lock);
    for (unsigned i = 1; status == WM_OK && i < rank_info.ranks; i++)
        status = send_packet(
            exchange, hop,
            &exchange->outboxes[hop * rank_info.ranks + (rank_info.rank + i) % rank_info.ranks]);
    pthread_mutex_unlock(&exchange->lock);
    return status;
}

static bool is_under_way(wm__exchange *exchange, unsigned hop) {
    pthread_mutex_lock(&exchange->comm->pump_lock);
    bool is = exchange->under_way[hop] ||
              (has_gpu_direct_messages(exchange) && exchange->under_way[GPU_DIRECT_HOP]);
    pthread_mutex_unlock(&exchange->comm->pump_lock);
    return is;
}

// Once every rank's packets of a hop have been taken, none is left to begin receiving.
wm_status wm__exchange_finish(wm__exchange *exchange) {
    for (unsigned hop = 0; hop < exchange->options.policy->hops; hop++) {
        WM__TRY(flush(exchange, hop));
        WM__TRY(wait_for_sends(exchange, 0));
        WM__TRY(wm__barrier(exchange->comm));
        unsigned turns = 0;
        do
            WM__TRY(wm__comm_wait(exchange->comm, &turns));
        while (is_under_way(exchange, hop));
    }
    // A thread that has just stored the last packet may have failed at it.
    return exchange->comm->is_failing ? wm__comm_wait(exchange->comm, &(unsigned){0}) : WM_OK;
}

void wm__exchange_close(wm__exchange *exchange) {
    if (!exchange)
        return;
    attach(exchange->comm, NULL);
    for (unsigned i = 0; i < exchange->options.policy->hops * exchange->comm->link.rank_info.ranks;
         i++)
        free(exchange->outboxes[i].bytes);
    free(exchange->outboxes);
    free(exchange);
}
