/* What a Streaming run's settings ask for. Its texts are borrowed from them. */
#ifndef WM_HADOOP_PLAN_H
#define WM_HADOOP_PLAN_H

#include "engine/exec/exec.h"

typedef enum { WM__IDENTITY, WM__PROGRAM, WM__C_JOB, WM__AGGREGATE } wm__command_kind;

/* Where a line's key ends. */
typedef struct {
    const char *separator;
    uint64_t key_fields;
    bool is_key_only; /* The line has no value, not even an empty one. */
} wm__cut;

typedef struct {
    const char *flag, *text;
    wm__command_kind kind;
    wm__strings words; /* Strings. Once the program is found, NULL follows them. */
    wm_job *job;
    const char *input_separator;
    wm__cut output;
    uint64_t most_attempts;
} wm__command;

typedef enum {
    WM__LINES,
    WM__KEY_VALUE_LINES,
    WM__SEQUENCES,
    WM__SEQUENCES_AS_TEXT
} wm__input_format;

typedef struct {
    wm__command mapper, combiner, reducer;
    wm__input_format input_format;
    bool gives_keys; /* To the mapper. */
    char key_value_separator[2];
    uint64_t lines_per_map;           /* For NLineInputFormat; or 0. */
    uint64_t maps, least_split_bytes; /* 0 where none is asked for. */
    uint64_t timeout_ms;              /* 0 for none. */
    bool exit_is_failure, may_leave_input;
    const char *reporter_prefix;
    wm__strings shuffle_macros; /* For job/builtin/streaming.h. */
} wm__streaming_plan;

/* Also settles the number of reducers in the run's settings. Free the plan even after a failure. */
wm_status wm__plan_streaming(wm__exec *exec, wm__streaming_plan *plan);
void wm__streaming_plan_free(wm__streaming_plan *plan);

#endif
