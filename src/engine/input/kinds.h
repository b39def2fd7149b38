/* What each kind of input must do: cut a split, bring it to a device, and name its records. */
#ifndef WM_ENGINE_INPUT_KINDS_H
#define WM_ENGINE_INPUT_KINDS_H

#include "engine/input/splits.h"

typedef struct {
    uint64_t long_bytes;
    wm__call_sizes of_each; /* On the device. */
    uint64_t all_bytes;     /* At most; 0 if no record is long. */
} wm__record_sizes;

typedef struct {
    wm__lane *lane;
    const wm__attempt_args *args;
} wm__fed_split;

#define WM__ALL_COLUMNS (UINT32_MAX - 1)

struct wm__input_kind {
    /* The splitter's lock is held for these five. The first kind that takes an input gets it. */
    bool (*takes)(const wm__splitter *splitter, const wm__input *input);
    /* May be NULL. It closes the splitter to pass over the input. */
    wm_status (*open)(wm__splitter *splitter);
    /* Whether the open input can share a split of its own kind. If NULL, it never can. */
    bool (*can_join)(const wm__splitter *splitter, const wm__split *split);
    /* Adds what fits of the open input, and closes the splitter at the input's end. `*full` says
     * that nothing more will fit. */
    wm_status (*cut)(wm__splitter *splitter, wm__split *split, bool *full);
    /* May be NULL. Frees what the splitter holds of the open input. */
    void (*close)(wm__splitter *splitter);

    /* A kind with this has none of the functions after it but `free`. The worker cuts its split
     * with the inner splitter. */
    void (*open_inner)(const wm__splitter *outer, const wm__split *split, wm__splitter *inner);

    /* With the stream released: fills in map's part of `args`, in the lane's unit memory, and
     * returns the number of records. If one may be longer than `sizes->long_bytes`, it fills in the
     * rest of `sizes`. */
    uint64_t (*feed)(wm__lane *lane, wm__split *split, wm__attempt_args *args,
                     wm__record_sizes *sizes);
    /* With the stream released: makes `args` serve the host for one record of a split that `device`
     * has been fed. It gets the same `args` for each. If NULL, the host is fed the whole split. */
    void (*feed_record)(wm__lane *host, const wm__split *split, const wm__fed_split *device,
                        const wm__long_call *record, wm__attempt_args *args);
    /* For a split that lacks columns, when map has asked for one after `mapped` rows. The split can
     * then be fed again; or else it is over, and the splitter's next one has the rest of its rows.
     */
    wm_status (*add_column)(wm__splitter *splitter, wm__split *split, uint32_t column,
                            uint64_t mapped, bool *is_over);
    /* A signal handler may call these two. `start` is the record's first byte in the split's text,
     * or without text the record's index. */
    void (*name_record)(const wm__split *split, uint64_t start, char place[WM__PLACE_BYTES]);
    void (*name_split)(const wm__split *split, char *text, size_t size);
    /* May be NULL. Adds to the record's name what takes work to find, such as its line. */
    void (*add_line)(const wm__split *split, uint64_t start, char place[WM__PLACE_BYTES]);
    /* With the stream held: lists record `args->first` as bad. False if the run has skipped all
     * that it may. NULL if this kind's records cannot be skipped. */
    bool (*skip_record)(wm__lane *lane, wm__bad_records *list, const wm__attempt_args *args,
                        const char *cause);
    /* May be NULL. */
    void (*free)(wm__split *split);
};

extern const wm__input_kind wm__arrow_input, wm__dataset_input, wm__parquet_groups_input,
    wm__bundle_input, wm__text_input;
/* Has no entry in the list of inputs, and so no `takes`. */
extern const wm__input_kind wm__generated_input;

#endif
