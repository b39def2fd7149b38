#include "array/messages.h"

#include "array/queue.h"
#include "cluster/comm_state.h"
#include "engine/distributed/agree.h"

#include <string.h>

// What leads a message. The slice's elements follow.
typedef struct {
    wm__address address;
    wm__box slice;
} heading;

typedef struct {
    wm__box slice;
    wm__spill elements;
} letter;

typedef struct wm__delivery {
    struct wm__delivery *next;
    wm__address address;
    uint64_t elements;
    wm__buffer letters;
} delivery;

// With the lock held. It points at NULL if nothing has come.
static delivery **find(wm__inbox *inbox, const wm__address *address) {
    const uint64_t hash = wm__hash_key((const uint64_t *)address, sizeof *address);
    delivery **found = &inbox->buckets[hash % WM__INBOX_BUCKETS];
    while (*found && memcmp(&(*found)->address, address, sizeof *address) != 0)
        found = &(*found)->next;
    return found;
}

static wm_status cache(wm_queue *queue, const void *bytes, uint64_t size, wm__spill *spill) {
    wm__spill_writer writer;
    if (wm__pool_take(&queue->inbox.pool, size, &spill->block) != WM_OK) {
        queue->counts[WM__BYTES_TO_DISK] += size;
        WM__TRY(wm__disk_reserve(&queue->cache.disk, &queue->inbox.writer, size, false, spill));
    }
    wm__spill_begin(&writer, spill);
    WM__TRY(wm__spill_write(&writer, bytes, size));
    return wm__spill_end(&writer);
}

static wm_status file_letter(wm__inbox *inbox, const wm__address *address, const letter *added) {
    pthread_mutex_lock(&inbox->lock);
    delivery **found = find(inbox, address);
    if (!*found && (*found = calloc(1, sizeof **found)))
        (*found)->address = *address;
    const bool is_filed = *found && wm__append(&(*found)->letters, added, sizeof *added);
    if (is_filed)
        (*found)->elements += wm__volume(&added->slice);
    pthread_mutex_unlock(&inbox->lock);
    return wm__allocated(is_filed);
}

static wm_status deliver(void *context, const char *message, uint64_t size) {
    wm_queue *queue = context;
    const heading *head = (const heading *)message;
    letter added = {.slice = head->slice};
    wm_status status = cache(queue, head + 1, size - sizeof *head, &added.elements);
    if (status == WM_OK)
        status = file_letter(&queue->inbox, &head->address, &added);
    if (status != WM_OK)
        wm__spill_free(&added.elements);
    return status;
}

wm_status wm__open_inbox(wm_queue *queue) {
    return wm__open_exchange(
        queue->exec,
        (wm__exchange_options){.deliver = deliver, .context = queue, .is_prompt = true},
        &queue->inbox.exchange);
}

void wm__empty_inbox(wm__inbox *inbox, uint64_t launch) {
    pthread_mutex_lock(&inbox->lock);
    for (delivery **hole = inbox->buckets; hole < inbox->buckets + WM__INBOX_BUCKETS; hole++) {
        for (delivery **at = hole, *old; (old = *at);) {
            if (launch && old->address.launch != launch) {
                at = &old->next;
                continue;
            }
            *at = old->next;
            WM__EACH (letter, each, old->letters)
                wm__spill_free(&each->elements);
            wm__buffer_free(&old->letters);
            free(old);
        }
    }
    pthread_mutex_unlock(&inbox->lock);
}

wm_status wm__send_box(wm__array_worker *worker, const wm__address *address, uint32_t element_bytes,
                       unsigned rank, wm__fetch *fetch, void *context) {
    wm__exchange *exchange = worker->queue->inbox.exchange;
    WM__EACH_SLICE (slice, &address->box, wm__message_bytes(exchange) / element_bytes) {
        const uint64_t bytes = wm__volume(&slice) * element_bytes;
        heading *head = (heading *)wm__new_message(sizeof *head + bytes);
        if (!head)
            return wm__fail_memory();
        *head = (heading){*address, slice};
        wm_status status = fetch(context, &slice, &(wm__place){(char *)(head + 1), slice, false});
        if (status != WM_OK) {
            wm__drop_message((char *)head);
            return status;
        }
        worker->queue->counts[WM__BYTES_SENT] += bytes;
        WM__TRY(wm__send_message(exchange, rank, (char *)head));
    }
    return WM_OK;
}

// NULL unless all of it has come. It then stays as it is.
static const delivery *find_whole(wm__inbox *inbox, const wm__address *address) {
    pthread_mutex_lock(&inbox->lock);
    const delivery *found = *find(inbox, address);
    found = found && found->elements == wm__volume(&address->box) ? found : NULL;
    pthread_mutex_unlock(&inbox->lock);
    return found;
}

wm_status wm__await_box(wm__array_worker *worker, const wm__address *address) {
    wm_queue *queue = worker->queue;
    for (unsigned turns = 0; !find_whole(&queue->inbox, address);)
        WM__TRY(queue->failed_task == WM__UNSET && !queue->exec->stop
                    ? wm__comm_wait(queue->exec->comm, &turns)
                    : wm__fail(WM_ESTOPPED, "the launch was stopped"));
    return WM_OK;
}

wm_status wm__read_received_box(wm__array_worker *worker, const wm__address *address,
                                const wm__box *box, uint32_t element_bytes, const wm__place *to) {
    const delivery *found = find_whole(&worker->queue->inbox, address);
    WM__EACH (const letter, each, found->letters) {
        const wm__box both = wm__overlap(&each->slice, box);
        if (wm__volume(&both))
            WM__TRY(
                wm__read_saved(worker, &each->elements, &each->slice, &both, element_bytes, to));
    }
    return WM_OK;
}
