/* A stream of bytes that a checkpoint keeps. A rerun reads all of it, and then adds to it. */
#ifndef WM_ENGINE_CHECKPOINT_JOURNAL_H
#define WM_ENGINE_CHECKPOINT_JOURNAL_H

#include "engine/checkpoint/stored.h"

typedef struct {
    wm__checkpoint *checkpoint;
    WM__ARRAY(wm__stored) segments;
    wm__buffer tail; /* The latest bytes, which are too few for a segment. */
    wm__disk_writer writer;

    uint64_t unread;
    size_t segment; /* Where reading goes on: in this one, or after the last in the tail. */
    uint64_t offset;
    wm__page_cache page;
} wm__journal;

/* Takes up what the checkpoint holds. Free the journal even after a failure. */
wm_status wm__journal_open(wm__checkpoint *checkpoint, wm__journal *journal);
void wm__journal_free(wm__journal *journal);

/* No more than is unread. `to` may be NULL. */
wm_status wm__journal_read(wm__journal *journal, void *to, size_t size);
/* These two do nothing but on rank 0. */
wm_status wm__journal_write(wm__journal *journal, const void *bytes, size_t size);
/* For the next save. */
void wm__journal_keep(const wm__journal *journal);

#endif
