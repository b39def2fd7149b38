/* The options of an engine and of a run, from flags or from Hadoop's names for them. */
#ifndef WM_ENGINE_CORE_OPTIONS_H
#define WM_ENGINE_CORE_OPTIONS_H

#include "backend/backend.h"
#include "base/names.h"
#include "cluster/policy.h"
#include "format/codec.h"
#include "format/table.h"
#include "storage/listing.h"

enum { WM__MOST_WORKERS = 256 };

#define WM__UNSET UINT64_MAX

typedef enum { WM__AUTO, WM__CPU, WM__CUDA } wm__backend_choice;

/* A number is WM__UNSET where the engine is to choose. */
typedef struct {
    wm__backend_choice backend;
    uint64_t threads, memory, gpu_memory;
    bool debug;
    uint64_t device;
    bool is_two_level;
    wm__buffer policy;                /* Its file. */
    uint64_t slowdown, link_delay_ms; /* What is injected, or 0. */
    wm__buffer python;                /* The program for jobs in Python. */
} wm__engine_settings;

typedef struct {
    char *name, *value;
} wm__definition;

typedef WM__ARRAY(wm__definition) wm__definitions;

typedef struct {
    const wm__codec *codec;
    bool is_on;
    bool is_declined; /* By --compress none, which matters to Parquet. */
    bool is_unknown;  /* A setting names a codec that warpmill does not have. */
} wm__compression;

/* NULL if the output is not compressed. */
const wm__codec *wm__chosen_codec(const wm__compression *compression);

/* Checkpoints store these numbers. */
typedef enum {
    WM__TEXT_FORMAT,
    WM__SEQUENCE_FORMAT,
    WM__CSV_FORMAT,
    WM__EXCEL_FORMAT,
    WM__JSONL_FORMAT,
    WM__PARQUET_FORMAT
} wm__output_format;

/* What a SequenceFile compresses. */
typedef enum { WM__BY_BLOCK, WM__BY_RECORD, WM__UNCOMPRESSED } wm__sequence_layout;

/* Each of these counts the routes taken. */
enum {
    WM__TEST_COUNTING = 1,
    WM__TEST_IN_TURN,  /* As if there were no memory for a log on each lane. */
    WM__TEST_GOVERNOR, /* Splits take each of the governor's ways in turn. */
};

/* These take small inputs down the paths that large ones go. Each is 0 unless a test sets it. */
typedef struct {
    wm__tuning tuning;
    uint64_t tier;      /* The highest wm__tier for sorted runs, or 3 for each in turn. */
    uint64_t side_tier; /* The highest for side data. */
    uint64_t routes;
    bool saves;           /* A checkpoint does so whenever it can. */
    uint64_t round_bytes; /* Any device inflates gzip files, in rounds of this size. */
    uint64_t exchange_bytes;
    uint64_t list_bytes; /* Of the list of inputs, what stays in memory. */
} wm__test_settings;

/* Each field but the last two has a row in the table of settings.c. */
typedef struct {
    uint64_t reducers, limit, split_bytes, record_bytes;
    wm__stage stage;
    uint64_t task_parts;
    bool plain_input, parquet_input;
    wm__buffer input_name; /* For standard input. */
    wm__buffer delimiter, separator;
    bool recursive, skip_subfolders, overwrite, mark_success, sync;
    uint64_t lines_per_record; /* 0 leaves it to the job. */
    wm__table_options table;
    wm__strings side_columns;
    uint64_t most_bad_records;
    bool skip_bad_files;
    bool is_inner_step; /* It reads none of the run's inputs, so those two are not for it. */
    bool checks;        /* Kernels' accesses to arrays. */

    wm__compression compression;
    wm__sequence_layout layout;
    uint8_t format; /* A wm__output_format. */
    bool is_format_given;
    wm__buffer columns;
    bool merges_columns;
    bool is_lazy; /* A part with no records is left out. */

    uint64_t timeout_seconds; /* For a rank that stalls; 0 for none. */
    wm__strings temp_dirs;
    wm__buffer checkpoint, traffic, trace, report;
    wm__buffer identities, recipients; /* As storage/age has them. */
    wm__test_settings test;

    wm__definitions parameters;
    wm__name_set *known_parameters; /* The names that anything has asked for. Borrowed, or NULL. */
} wm__run_settings;

static inline bool wm__writes_sequence(const wm__run_settings *settings) {
    return settings->format == WM__SEQUENCE_FORMAT;
}

static inline bool wm__writes_table(const wm__run_settings *settings) {
    return settings->format >= WM__CSV_FORMAT;
}

/* Which steps of a flow or chain inherit an option. */
typedef enum {
    WM__NO_STEP,
    WM__EVERY_STEP,
    WM__READING_STEPS, /* The steps that read the run's inputs. */
    WM__WRITING_STEP,  /* The one that writes its output. */
} wm__option_scope;

void wm__engine_settings_init(wm__engine_settings *settings);
wm_status wm__set_engine_option(wm__engine_settings *settings, const char *name, const char *value);

wm_status wm__run_settings_init(wm__run_settings *settings);
void wm__run_settings_free(wm__run_settings *settings);
wm_status wm__set_run_option(wm__run_settings *settings, const char *name, const char *value);
wm_status wm__define(wm__run_settings *settings, const char *name, const char *value);
/* As wm__define, but it sets no option. */
wm_status wm__add_parameter(wm__run_settings *settings, const char *name, const char *value);
/* Adds the names under which -D sets an option. */
void wm__note_option_names(wm__name_set *names);

/* Copies the options of one scope. The parameters go with WM__EVERY_STEP. */
wm_status wm__inherit(wm__run_settings *step, const wm__run_settings *parent,
                      wm__option_scope scope);
/* Of the parameters, and every option that shapes the output. Checkpoints store it. */
uint64_t wm__hash_settings(const wm__run_settings *settings);

/* The first flag that says how a table is written, without its dashes; or NULL. */
const char *wm__given_table_flag(const wm__run_settings *settings);
uint64_t wm__hash_table_options(const wm__run_settings *settings);
/* For a step that reads side data. */
wm_status wm__inherit_table_options(wm__run_settings *step, const wm__run_settings *parent);

#endif
