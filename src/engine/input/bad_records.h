/* Sets aside bad records and files, in lists beside the output. A flow's steps share its lists. */
#ifndef WM_ENGINE_INPUT_BAD_RECORDS_H
#define WM_ENGINE_INPUT_BAD_RECORDS_H

#include "engine/exec/exec.h"
#include "storage/output.h"

typedef struct {
    wm__exec *exec;
    wm__output *folder; /* For the lists. NULL if the output is no folder. */
    pthread_mutex_t lock;
    uint64_t records, files;
    void *seen; /* A tree of places, since a flow may read an input again. */
    /* On several ranks, entries wait here until the ranks tell each other. */
    wm__buffer untold;
    uint64_t untold_records;
    wm__buffer entered; /* For a checkpoint: the entries so far, but for those. */
} wm__bad_records;

/* `*skipped` is false if the run has skipped all that it may. */
wm_status wm__skip_record(wm__bad_records *all, const wm__input *input, uint64_t offset,
                          const char *cause, const char *record, size_t size, bool *skipped);
/* The cause is this thread's latest failure. */
wm_status wm__skip_file(wm__bad_records *all, const wm__input *input);
/* Enters what a rank has told. Every rank counts it, and rank 0 saves it. */
wm_status wm__take_skipped(wm__bad_records *all, const char *entries, size_t size);
void wm__bad_records_free(wm__bad_records *skipped);

#endif
