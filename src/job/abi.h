/* The memory layouts that the engine, its kernels and a compiled job share, on every back end.
 * Valid as C, C++ and CUDA. Pointers are addresses on the device that runs the kernel. */
#ifndef WM_JOB_ABI_H
#define WM_JOB_ABI_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __NVCC__
#define WM__SHARED_FUNCTION static inline __host__ __device__
#else
#define WM__SHARED_FUNCTION static inline
#endif

enum {
    WM__INLINE_KEY_BYTES = 16,
    WM__LONG_KEY_BYTES = 1024, /* From this size on, a key is copied by a whole warp. */
    WM__PARTITION_BYTES = 2,
    WM__MOST_COUNTERS = 120,
    WM__COUNTER_SLOTS = 128,
    WM__COUNTER_NAME_BYTES = 96,
    WM__COUNTER_STRIPES = 16,
    WM__MOST_MESSAGES = 1000,
    WM__MOST_PORTS = 8,
    WM__WATCHED_PARAMETERS = 32,
};

/* How much of a job is compiled. Pairs pass from one task to the next as lines. */
typedef enum {
    WM__WHOLE_JOB,
    WM__MAP_ONLY,    /* --reducers 0 */
    WM__MAP_TASK,    /* Map and combine. */
    WM__REDUCE_TASK, /* All that follows map. */
    /* The same, but each line starts with its group's place in the output, in hexadecimal: the part
     * in the top bytes, and below that a count. */
    WM__REDUCE_IN_PLACES,
    WM__STAGES
} wm__stage;

enum { WM__PLACE_DIGITS = 16 };

WM__SHARED_FUNCTION uint64_t wm__words(uint64_t bytes) {
    return (bytes + 7) / 8;
}

/* A pair: this header, the key, then the value, each padded to 8 bytes (the key with zeros).
 * Keys sort as unsigned bytes. With --reducers a key starts with its part's number, big-endian;
 * with .group_fields it ends with a uint32_t, the size of the prefix that its group shares. */
typedef struct {
    uint32_t key_bytes, value_bytes;
} wm__pair;

WM__SHARED_FUNCTION const uint64_t *wm__pair_key(const wm__pair *pair) {
    return (const uint64_t *)(pair + 1);
}

WM__SHARED_FUNCTION const uint64_t *wm__pair_value(const wm__pair *pair) {
    return wm__pair_key(pair) + wm__words(pair->key_bytes);
}

/* A GPU's thread would hold up its launch to compare keys of this size, so a warp does. */
enum { WM__HUGE_KEY_BYTES = 16 << 10 };

/* The index of the first of `count` words that differs, or `count`. With no branch between its
 * loads, a GPU's thread waits for many at once. */
WM__SHARED_FUNCTION uint64_t wm__same_words(const uint64_t *a, const uint64_t *b, uint64_t count) {
    enum { AT_ONCE = 8 };
    uint64_t same = 0;
    for (; same + AT_ONCE <= count; same += AT_ONCE) {
        uint64_t differing = 0;
        for (int i = 0; i < AT_ONCE; i++)
            differing |= a[same + i] ^ b[same + i];
        if (differing)
            break;
    }
    while (same < count && a[same] == b[same])
        same++;
    return same;
}

WM__SHARED_FUNCTION uint64_t wm__pair_bytes(uint64_t key_bytes, uint64_t value_bytes) {
    return sizeof(wm__pair) + 8 * (wm__words(key_bytes) + wm__words(value_bytes));
}

/* Pairs that follow each other. */
typedef struct {
    const char *pairs;
    const uint64_t *offsets; /* One more than `count`. */
    uint64_t count;
} wm__batch_view;

WM__SHARED_FUNCTION const wm__pair *wm__batch_pair(const wm__batch_view *batch, uint64_t index) {
    return (const wm__pair *)(batch->pairs + batch->offsets[index]);
}

WM__SHARED_FUNCTION uint64_t wm__hash_more(uint64_t hash, uint64_t word) {
    return (hash ^ hash >> 29 ^ word) * 0x9e3779b97f4a7c15;
}

/* Side data. A slot is empty, or has the top of a key's hash over one more than its pair's index.
 */
typedef struct {
    wm__batch_view pairs;
    uint64_t *slots;
    uint64_t slot_mask;
} wm__lookup_table;

enum { WM__LOOKUP_INDEX_BITS = 40 };

WM__SHARED_FUNCTION uint64_t wm__hash_key(const uint64_t *key, uint64_t bytes) {
    uint64_t hash = bytes;
    for (uint64_t i = 0; i < wm__words(bytes); i++)
        hash = wm__hash_more(hash ^ key[i] >> 32, key[i]);
    hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93;
    return hash ^ hash >> 32;
}

WM__SHARED_FUNCTION uint64_t wm__index_in_slot(uint64_t slot) {
    return (slot & (((uint64_t)1 << WM__LOOKUP_INDEX_BITS) - 1)) - 1;
}

WM__SHARED_FUNCTION bool wm__has_key(const wm__pair *pair, const uint64_t *key, uint64_t bytes) {
    bool same = pair->key_bytes == bytes;
    for (uint64_t i = 0; same && i < wm__words(bytes); i++)
        same = wm__pair_key(pair)[i] == key[i];
    return same;
}

/* What sorts move. `head` is the key's first 15 bytes and min(size, 16), as big-endian numbers.
 * A sort may start all its heads after the bytes that every key shares. */
typedef struct {
    uint64_t head[2];
    const wm__pair *pair;
} wm__item;

/* A pair that will be folded, in a map's log or in a hash table. The value follows it. A key over
 * WM__INLINE_KEY_BYTES keeps its first word in key[0] and the address of all its words in key[1].
 */
typedef struct {
    uint32_t state, key_bytes;
    uint64_t key[2];
} wm__slot;

/* Any other state is the key's hash with WM__SLOT_USED set. Its top bits are the home slot. */
enum { WM__SLOT_EMPTY = 0, WM__SLOT_FILLING = 1, WM__SLOT_LOCKED = 1, WM__SLOT_USED = 2 };

typedef struct {
    char *slots;
    uint32_t slot_bytes, bits;
} wm__table;

WM__SHARED_FUNCTION wm__slot *wm__slot_at(const char *slots, uint64_t slot_bytes, uint64_t index) {
    return (wm__slot *)(slots + index * slot_bytes);
}

WM__SHARED_FUNCTION wm__slot *wm__table_slot(const wm__table *table, uint32_t state,
                                             uint32_t probe) {
    uint32_t index = ((state >> (32 - table->bits)) + probe) & ((1u << table->bits) - 1);
    return wm__slot_at(table->slots, table->slot_bytes, index);
}

WM__SHARED_FUNCTION const uint64_t *wm__slot_key(const wm__slot *slot) {
    return slot->key_bytes > WM__INLINE_KEY_BYTES ? (const uint64_t *)slot->key[1] : slot->key;
}

/* The `nth` pair or stretch of text that a call produced, `word` words into the log's heap. */
typedef struct {
    uint32_t call, nth, bytes, word;
} wm__piece;

typedef struct {
    uint32_t start, bytes;
} wm__span;

/* In place of the size of every record's ending. */
#define WM__LINE_ENDINGS UINT32_MAX

/* The size of the record at text[start[0]] up to text[start[1]], without its ending. */
WM__SHARED_FUNCTION uint32_t wm__record_bytes(const char *text, const uint32_t *start,
                                              uint32_t ending_bytes) {
    uint32_t bytes = start[1] - start[0];
    if (ending_bytes != WM__LINE_ENDINGS)
        return bytes - ending_bytes;
    return bytes - 1 - (bytes > 1 && text[start[1] - 2] == '\r' && text[start[1] - 1] == '\n');
}

/* Where one file's stretch of a split starts. `name` counts from the start of the split's text. */
typedef struct {
    uint64_t start, file_offset;
    int64_t first_number; /* For wm_record_number: that of the file's first byte. */
    wm__span name;
    uint64_t head; /* So does this, for a table. */
} wm__segment;

/* In a job that names its outputs, this and the name come before each stretch of text. */
typedef struct {
    uint32_t all_bytes, name_bytes;
} wm__output_label;

typedef struct {
    wm__span name, value;
} wm__parameter;

typedef struct {
    const char *text;
    uint32_t bytes, call;
} wm__message;

enum { WM__ENTRIES_FULL = 1, WM__HEAP_FULL = 2, WM__COLUMN_WANTED = 4 };
enum { WM__LEAST_COUNTED_SCRATCH = 256 };

/* What an attempt reports. It starts as zeros. The cursors have a GPU cache line each, since
 * atomics on one line take turns. */
typedef struct {
    uint64_t entries, after_entries[15];
    uint64_t heap_words, after_heap_words[15];
    uint64_t
        scratch_words; /* Of the heap's, but only in arrays of WM__LEAST_COUNTED_SCRATCH bytes. */
    uint64_t messages;
    uint64_t requests; /* The calls that CPython must make. */
    uint64_t streamed_lines;
    char *spare, *spare_end; /* On the CPU: scratch memory that each call in Python starts with. */
    wm__message failure;     /* Filled in only when the attempt is a single call. */
    uint32_t failed_inverse; /* ~call of the first call that failed, or 0. */
    uint32_t full, counted;
    uint32_t has_escapes; /* See escapes.h. */
    uint32_t has_huge_keys;
    uint32_t parameters_read; /* A bit for each, in the order of `settings`. */
    uint32_t rejected;        /* A failure was a bad record. */
    uint32_t wanted_column;   /* With WM__COLUMN_WANTED: one of those that were asked for. */
    uint32_t lacks_column;    /* A failure was that a table has no such column. */
    uint32_t has_json_names;  /* The lane's wm__json_names have changed. */
    uint32_t running;         /* The call under way. CPU only, for crash reports. */
} wm__call_status;

typedef struct {
    uint64_t hash;
    uint32_t bytes;
    char text[WM__COUNTER_NAME_BYTES];
} wm__counter_name;

/* A counter is the sum of its stripes, which spread a GPU's atomics. */
typedef struct {
    int64_t amounts[WM__COUNTER_STRIPES][WM__COUNTER_SLOTS];
    wm__counter_name names[WM__COUNTER_SLOTS];
} wm__counters;

enum { WM__JSON_NAME_SLOTS = 64, WM__NAME_ASKED = 1, WM__NAME_FOUND = 2 };

/* The names that a lane's calls have asked JSON records for. The last of `known` has no name, and
 * is set once the slots have run out. */
typedef struct {
    wm__counter_name names[WM__JSON_NAME_SLOTS];
    uint32_t known[WM__JSON_NAME_SLOTS + 1];
} wm__json_names;

/* A single call on the CPU can stream: its log is emptied as it fills, so it may produce any
 * amount. Each function returns false or NULL after a failure. */
typedef struct {
    bool (*empty_log)(void *context, uint64_t heap_words_needed);
    uint64_t *(*scratch)(void *context, uint64_t words);
    void *context;
} wm__log_flusher;

/* One group that the CPU reduces by itself. Without .group_fields, all its pairs but the first are
 * only their values. */
typedef struct wm__lone_group {
    wm__batch_view pairs;
    /* If the pairs lie in a mapped file: drops the pages that have been read. */
    void (*forget)(const struct wm__lone_group *group);
} wm__lone_group;

#define WM__NO_CALL UINT32_MAX

/* Where CPython's reply for a record or a group lies. */
typedef struct {
    uint32_t call;
    uint64_t offset;
} wm__reply;

/* How a job writes its result for --format. */
typedef enum {
    WM__AS_LINES, /* The host makes any table of them. */
    WM__AS_CSV,
    WM__AS_EXCEL_CSV,
    WM__AS_JSON,
} wm__pair_style;

/* An attempt makes calls of map or reduce, numbered from 0, for records or groups from `first`. */
typedef struct {
    char *entries; /* wm__slot for a fold, else wm__piece. */
    uint64_t *heap;
    uint64_t entry_capacity, heap_capacity; /* In entries, and in words. */
    uint64_t *counts;                       /* Per call: lines << 32 | pieces. Not for a fold. */
    wm__call_status *outcome;
    wm__counters *counters;
    wm__message *messages;
    wm__json_names *json_names;
    const wm__log_flusher *flusher; /* Or NULL. */
    uint32_t *is_pulse_asked;       /* On the CPU, each call clears it: see wm__pulse. Or NULL. */

    const char *settings; /* The parameters, then the text that the spans point into. */
    uint32_t nparameters;
    wm__span separator, column_names;
    uint32_t style;    /* A wm__pair_style. */
    wm__span labels;   /* What comes before each field, and after the last: see quoting.h. */
    uint32_t has_rows; /* The job uses or makes whole rows. */
    wm__span regexes[WM__MOST_PORTS]; /* Their programs, aligned to 8. */
    wm__span unicode;                 /* Its tables, likewise, if the job uses them. */
    uint32_t parts;                   /* --reducers, or 0. */
    uint32_t task_parts;              /* How many a map task's lines are labelled for, or 0. */
    uint32_t first, calls;
    /* The first `nordered` threads make these calls, or none for WM__NO_CALL. The threads after
     * them make every call in turn, but for those that are marked in `is_long`. */
    const uint32_t *order;
    uint32_t nordered;
    const uint8_t *is_long; /* By record or group; or NULL. */
    wm__lookup_table lookups[WM__MOST_PORTS];

    /* Map. */
    uint32_t input;         /* Which of the job's maps. */
    wm__batch_view dataset; /* In place of the text, if it has offsets. */
    const char *text;
    const uint32_t *starts;
    const wm__segment *segments;
    uint32_t nsegments;
    uint32_t ending_bytes;
    uint32_t
        is_framed; /* Each record is a wm__pair: as a dataset's, or with the text as its value. */
    uint32_t is_escaped;
    uint64_t first_row;   /* For generate or a dataset. */
    int64_t first_number; /* For wm_record_number, without text: that of the input's first row. */

    /* Reduce. Group g is items[groups[g]] up to items[groups[g + 1]]; or item g, if NULL. */
    const wm__item *items;
    const uint32_t *groups;
    const wm__lone_group *lone; /* In place of those two, or NULL. */

    const char *columns; /* For map, in place of the text: a wm__table_head with typed columns. */

    /* For a job in Python. */
    const char *python_constants;
    const void **requests;
    uint64_t *request_sizes;
    const wm__reply *replies; /* In the order of their calls. */
    const char *reply_bytes;
    uint32_t nreplies;
} wm__attempt_args;

enum { WM__INTEGER_WIDTHS = 4 };

/* wm_sum wraps, since the order of its additions varies and only the whole sum has to fit. Each
 * time a signed sum wraps, a hash of its key and field is added here, or subtracted if it wraps
 * downward. So these are 0 in the end only if every sum fits. They are for 1, 2, 4 and 8 bytes. */
typedef struct {
    uint64_t of_width[WM__INTEGER_WIDTHS];
} wm__carries;

typedef struct {
    uint64_t new_slots, key_words;
    uint64_t new_private_slots,
        sent; /* With a private table. `sent` are the entries that missed it. */
    wm__carries carries;
} wm__fold_status;

typedef struct {
    const char *entries;
    wm__table table;
    uint64_t *key_store; /* For the long keys of new slots. */
    wm__fold_status *outcome;
    wm__table private_table; /* On the CPU, for short keys; or no slots. */
    uint64_t private_room;   /* How many more of its slots may be filled. */
} wm__fold_args;

/* Folds each group of equal keys into its first pair, and lists those in `combined`. */
typedef struct {
    const wm__item *items;
    const uint32_t *groups;
    wm__item *combined;
    wm__carries *carries; /* NULL unless the job combines with wm_sum. */
} wm__combine_args;

typedef enum {
    WM__NO_TYPE,
    WM__SIGNED_TYPE,
    WM__UNSIGNED_TYPE,
    WM__FLOAT_TYPE,
    WM__BOOL_TYPE,
    WM__CHAR_TYPE,
    WM__BYTES_TYPE,
    WM__ARRAY_TYPE, /* The type of its elements follows. */
    WM__STRUCT_TYPE /* The types of its fields follow. */
} wm__type_kind;

typedef struct {
    wm__type_kind kind;
    uint32_t size; /* A number's bytes, an array's length, or a struct's number of fields. */
} wm__type_node;

/* Gives the nodes of a type to `add`, one by one. */
typedef void wm__type_lister(void (*add)(void *list, wm__type_node node), void *list);

#define WM__VARYING_BYTES UINT32_MAX

/* A place where records enter or leave a job. */
typedef struct {
    const char *name;
    wm__type_lister *key_type, *value_type; /* NULL for text. */
    uint32_t value_bytes;
} wm__port;

typedef struct {
    uint32_t groups, combines, reduces, has_group_fields, has_partition, value_bytes;
    uint32_t generates, record_bytes, lines_per_record, reads_tables, names_outputs;
    uint32_t hands_on, ninputs, nsides, descending, sums, needs_fields, keeps_format;
    uint32_t same_columns;
    uint32_t uses_row, makes_rows,
        uses_unicode; /* The back end fills these in: see WM__LEAVE_MARK. */
    const char *header_param, *separator_param, *columns; /* Or NULL. */
    /* For --format: a text that ends in the name of that field of the output's key or value. */
    const char *(*spell_field)(bool of_value, uint32_t field);
    uint32_t (*count_group_columns)(void); /* For WM__REDUCE_IN_PLACES: as a line has them. */
    wm__port inputs[WM__MOST_PORTS], sides[WM__MOST_PORTS], emitted, output;
    struct {
        const char *name, *pattern; /* The pattern may be NULL; so is the name, after the last. */
    } regexes[WM__MOST_PORTS + 1];
} wm__job_info;

#endif
