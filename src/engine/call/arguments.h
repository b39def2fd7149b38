/* What a job's calls are given beside their records: parameters, patterns and side data. */
#ifndef WM_ENGINE_CALL_ARGUMENTS_H
#define WM_ENGINE_CALL_ARGUMENTS_H

#include "engine/data/data.h"
#include "engine/exec/exec.h"
#include "engine/input/bad_records.h"
#include "regex/regex.h"

/* What the long calls of map, or of reduce, have been seen to take. Workers race to update it. */
typedef struct {
    _Atomic double host_ns; /* For a byte; 0 until it is known. */
    _Atomic double
        device_ratio; /* How many times as long a GPU's launch takes for its longest call. */
    atomic_uint_fast64_t heap_bytes;
} wm__speeds;

/* The copy on one device. */
typedef struct {
    atomic_bool has_settings;
    wm__block settings;
    wm__lookup_table lookups[WM__MOST_PORTS];
    bool has_allowance; /* See wm__allow_long_log. */
    uint64_t allowance;
} wm__device_inputs;

typedef struct {
    wm__exec *exec;
    wm__bad_records *skipped; /* The outermost run's. */
    wm__data_list side_data;  /* The pairs for each WM_SIDE. */
    wm__pair_style style;
    const wm__buffer *labels; /* For that style. */
    wm__span label_span;
    wm__buffer packed_settings;
    uint32_t nparameters;
    wm__span separator, column_names, unicode, python_constants, regex_spans[WM__MOST_PORTS];
    wm__regex regexes[WM__MOST_PORTS];
    pthread_mutex_t settings_lock; /* Held while a device gets its copy. */
    wm__device_inputs on_device[WM__ROLES];
    wm__speeds speeds[WM__ENTRY_COUNT];
    bool has_fixed_routes; /* Where a call is made may not depend on any timing. */
} wm__call_inputs;

wm_status wm__compile_regexes(wm__call_inputs *inputs);
wm_status wm__pack_settings(wm__call_inputs *inputs);
/* With the stream released. The first call for a device brings the parameters and the side data
 * there. */
void wm__give_settings(wm__call_inputs *inputs, wm__lane *lane, wm__attempt_args *args);
void wm__call_inputs_free(wm__call_inputs *inputs);

#endif
