/* Boxes on their way between ranks. All ranks plan alike, so none has to ask: the owner sends, and
 * the receiver keeps what comes, in memory or on disk, until its launch has ended. */
#ifndef WM_ARRAY_MESSAGES_H
#define WM_ARRAY_MESSAGES_H

#include "array/copies.h"
#include "cluster/exchange.h"

/* What sender and receiver both know a box by. */
typedef struct {
    uint64_t launch, operand;
    uint64_t piece; /* One more than the number of the piece that wrote it; 0 for what is read. */
    wm__box box;
} wm__address;

enum { WM__INBOX_BUCKETS = 1024 };

typedef struct {
    wm__exchange *exchange;
    wm__pool pool;
    wm__disk_writer writer;
    pthread_mutex_t lock;
    struct wm__delivery *buckets[WM__INBOX_BUCKETS];
} wm__inbox;

wm_status wm__open_inbox(wm_queue *queue);
/* Frees what has come for a launch, or with 0 for any. */
void wm__empty_inbox(wm__inbox *inbox, uint64_t launch);

typedef wm_status wm__fetch(void *context, const wm__box *box, const wm__place *to);
wm_status wm__send_box(wm__array_worker *worker, const wm__address *address, uint32_t element_bytes,
                       unsigned rank, wm__fetch *fetch, void *context);

wm_status wm__await_box(wm__array_worker *worker, const wm__address *address);
/* After that: any part of it. */
wm_status wm__read_received_box(wm__array_worker *worker, const wm__address *address,
                                const wm__box *box, uint32_t element_bytes, const wm__place *to);

#endif
