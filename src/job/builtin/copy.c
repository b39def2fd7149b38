// Turns pairs into text, or text into pairs. The engine defines KEY, VALUE and SORTED, and
// for side data from files, TABLE.
#include <warpmill/job.h>

typedef KEY key_type;
typedef VALUE value_type;

WM_PAIRS(key_type, value_type);

static void copy(wm_task *task, key_type key, value_type value) {
    wm_emit(task, key, value);
}

WM_INPUT(pairs, copy);
#ifdef TABLE
WM_JOB(.sorted = SORTED, .table = true, .needs_fields = true, .header_param = "warpmill.columns");
#else
// The types' fields have names that mean nothing.
WM_JOB(.sorted = SORTED, .columns = "");
#endif
