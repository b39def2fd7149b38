/* Cuts the inputs into numbered splits of whole records.  Small files share a split. */
#ifndef WM_ENGINE_INPUT_SPLITS_H
#define WM_ENGINE_INPUT_SPLITS_H

#include "engine/core/options.h"
#include "engine/data/data.h"
#include "engine/input/assign.h"
#include "engine/input/bad_records.h"
#include "engine/input/guesses.h"
#include "engine/input/row_source.h"
#include "format/arrow/layout.h"
#include "format/parquet/file.h"
#include "format/source.h"
#include "format/text.h"
#include "memory/pool.h"

#include <pthread.h>

/* A message then reads the file again. */
#define WM__UNCOUNTED_LINES UINT64_MAX

/* One input's part of a split. */
typedef struct {
    wm__input *input; /* Its own copy. */
    uint64_t offset, size;
    int64_t first_number;  /* As the splitter's. */
    uint64_t lines_before; /* If the input is read in order. */
    /* With neither of these, its bytes have yet to be read from the file. */
    const char *bytes;
    wm__block on_device;
    wm__shared_text *holder; /* Of `bytes`. */
    wm__buffer head;         /* A table's. */

    bool is_probe;   /* The extent is the header of a table with no rows. */
    uint32_t ending; /* Bytes that finish an unterminated last record. */
} wm__extent;

/* Some rows of a Parquet file, and how far they have been read. */
typedef struct {
    wm__parquet_input *file;
    bool is_whole; /* All of them, so the footer may not have been read. */
    wm__row_groups groups;
    uint64_t next_row, end_row;
    wm__arrow_reader *reader;
    bool is_decoding; /* The reader has the columns that are wanted. */
} wm__parquet_cursor;

typedef struct wm__input_kind wm__input_kind;

struct wm__split {
    const wm__input_kind *kind; /* Says which member of the union counts. */
    uint64_t number, size;
    uint64_t turn; /* Its place among the splits of this rank. */
    uint32_t block;
    uint32_t map;
    uint32_t holder;          /* One more than the only rank that can read it; or 0. */
    uint64_t whole_input;     /* As the splitter's. */
    uint64_t input_bytes;     /* What it took of the inputs, for the progress. */
    uint64_t oversize_bytes;  /* Not 0 if it is one record that is longer than a split. */
    uint64_t first_row, rows; /* For the kinds that count their records as they cut. */
    int64_t first_number;     /* As the splitter's. */
    uint64_t title_rows;      /* Rows above the headers of its tables. */
    uint64_t probes;          /* Records that are only the header of a table with no rows. */

    bool lacks_columns; /* Its map may yet ask for one. */

    /* See guesses.h. */
    uint64_t guesses_before;
    bool ends_in_guess;        /* The guess is yet to be judged. */
    uint64_t unfinished_bytes; /* At its end, if the device has found that to lie in quotes. */

    union {
        struct {
            wm__text_format format;
            WM__ARRAY(wm__extent) extents;
            WM__ARRAY(uint32_t) starts;       /* Of each record, when the host has found them. */
            uint64_t input_start, bytes_read; /* The splitter's, while it cut the last extent. */
        } text;
        struct {
            uint64_t start, end; /* In the list of inputs. */
        } bundle;
        struct {
            const wm_data *dataset;
            const wm__batch *batch;
            uint64_t first_in_batch;
        } pairs;
        struct {
            const wm__arrow_reader *reader;
            wm__wanted_columns *wanted;
            wm__buffer slices;
            wm__arrow_layout layout; /* Once it has been fed. */
        } arrow;
        wm__parquet_cursor parquet;
    };
};

/* The keys of the run's first JSON, with which a misspelt name is compared. */
typedef struct {
    atomic_bool is_taken;
    wm__name_set names;
} wm__json_keys;

typedef struct wm__splitter {
    pthread_mutex_t lock, oversize_lock;
    pthread_cond_t oversize_freed;
    uint64_t oversize_bytes;
    wm__exec *exec;
    struct wm__worker *worker; /* The one that has the lock. */
    wm__bad_records *skipped;  /* The outermost run's. */
    wm__json_keys *json_keys;
    wm__wanted_columns *columns;
    wm__row_source *rows;
    wm__input_cursor inputs;
    wm__text_format format;            /* Unless a file has its own. */
    const wm__row_source *first_table; /* Whose columns earlier steps have made JSON of, or NULL. */
    bool is_inner;                     /* It cuts a bundle, or row groups. */
    uint64_t split_bytes;
    bool has_many_maps; /* Each name among the inputs has its own, and its own limit. */
    uint32_t map;
    uint64_t limit, records_left;
    uint64_t next_row, end_row;
    uint64_t splits_to_skip; /* The splits that a checkpoint covers. */
    uint64_t bytes_to_pause; /* Once so much more has been handed out, the splits stop. */

    wm__split_assigner assigner;
    wm__guesses guesses;
    wm__table_options table; /* Its strings are the run's. */

    const wm__input_kind *kind; /* Of the open input, or NULL. */
    uint64_t input_start;       /* The open input's place in the list. */
    uint64_t whole_input; /* One more than that, if one rank is to have all of the input; or 0. */
    int64_t first_number; /* For wm_record_number, which adds a record's offset to it. */
    /* If it is text. */
    wm__source source;
    wm__text_format source_format;
    wm__table_start table_start;
    wm__lent_windows lent;
    uint64_t lines; /* Before the source's position, if the source is read in order. */
    /* If it is a dataset. */
    struct {
        const wm__batch *batch;
        uint64_t next, next_in_batch;
    } pairs;
    wm__parquet_cursor parquet;

    uint64_t splits, bytes_read, bytes_skipped, bytes_counted;
    bool failed, warned, finished;
} wm__splitter;

#define WM__SPLITTER_INITIALIZER                                                                   \
    {                                                                                              \
        .lock = PTHREAD_MUTEX_INITIALIZER, .oversize_lock = PTHREAD_MUTEX_INITIALIZER,             \
        .oversize_freed = PTHREAD_COND_INITIALIZER, .bytes_to_pause = UINT64_MAX,                  \
        .guesses = WM__GUESSES_INITIALIZER                                                         \
    }

/* All that one run reads. */
typedef struct {
    wm__exec *exec;
    wm__input_list list; /* The inputs, and after them the side data's files. */
    wm__strings side_names;
    bool reads_datasets;
    wm__splitter splitter;
    wm__json_keys json_keys;
    bool reads_parquet;
    wm__wanted_columns columns;
    wm__row_source rows;
} wm__run_inputs;

/* What a generated row counts as, to size splits and show progress. */
enum { WM__ROW_BYTES = 100 };
/* What a compressed file is taken to expand by. */
enum { WM__USUAL_COMPRESSION = 4 };
enum { WM__PLACE_BYTES = 1024 };

/* What --limit allows of the latest input, or WM__UNSET. */
static inline uint64_t wm__records_left(const wm__splitter *splitter) {
    return splitter->inputs.input.is_unlimited ? WM__UNSET : splitter->records_left;
}

static inline void wm__count_against_limit(wm__splitter *splitter, uint64_t records) {
    splitter->records_left -= wm__records_left(splitter) == WM__UNSET ? 0 : records;
}

/* From any thread. At the end or a pause, the split is empty. Sets its number even if it fails. */
wm_status wm__next_split(wm__splitter *splitter, struct wm__worker *worker, wm__split *split);
/* Between feeding a split and mapping it, whatever `*status` has been so far. False if it is to be
 * dropped, because it follows a wrong guess; an error that may have come of that is then cleared.
 */
bool wm__confirm_split(wm__splitter *splitter, wm__split *split, wm_status *status);
/* For a worker that cuts a split further. The splitter has no inputs yet. */
void wm__begin_inner_splitter(const wm__splitter *outer, const wm__split *split,
                              wm__splitter *inner);
/* How many workers may be reading such an input at once. */
uint64_t wm__readers_like(const wm__splitter *splitter, const wm__input *input);
void wm__splitter_close(wm__splitter *splitter);
/* After the assigner's sample, while no worker is in it: starts again from the first split. */
void wm__splitter_rewind(wm__splitter *splitter);
void wm__splitter_free(wm__splitter *splitter);
/* Waits until the budget has room for a split that is one long record. */
void wm__wait_for_oversize_room(wm__splitter *splitter, wm__split *split, uint64_t bytes);
void wm__split_free(wm__splitter *splitter, wm__split *split);

#endif
