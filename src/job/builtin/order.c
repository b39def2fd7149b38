// Sorts pairs by their values, the largest first, and then by key. The engine defines KEY and
// VALUE.
#include <warpmill/job.h>

typedef KEY key_type;
typedef VALUE value_type;

typedef struct {
    value_type value;
    key_type key;
} place;

// A key keeps only what it sorts by, so the value travels as a value too.
WM_PAIRS(place, value_type);
WM_OUTPUT(key_type, value_type);

static void by_value(wm_task *task, key_type key, value_type value) {
    place own = {value, key};
    wm_emit(task, own, value);
}

static void restore(wm_task *task, place own, wm_values *values) {
    for (value_type value; wm_next_value(values, &value);)
        wm_write(task, own.key, value);
}

WM_INPUT(pairs, by_value);
WM_JOB(.reduce = restore, .descending = WM_FIELD(1), .columns = "");
