// A job in Python. Its functions follow the runtime, as the translator has written them.
#include <warpmill/job.h>

#ifndef TABLE
#define TABLE 0
#define ROWS 0
#define BIG_INTS 1
#define COUNTERS 1
#define GROUPS 1
#define FOLD wm_sum
#endif

constexpr bool WRITES_ROWS = ROWS, HAS_BIG_INTS = BIG_INTS, HAS_COUNTERS = COUNTERS;

static void wm__python_map(wm_task *task, wm_bytes record);

#if !GROUPS
WM_JOB(.map = wm__python_map, .table = TABLE, .multiline = true, .keeps_format = TABLE && ROWS);
#elif defined FOLDS_ALL
WM_PAIRS(wm_bytes, int64_t);
static void wm__python_reduce(wm_task *task, wm_bytes key, wm_values *values);
WM_JOB(.map = wm__python_map, .table = TABLE, .multiline = true, .reduce = wm__python_reduce,
       .combine = FOLD);
#elif defined FOLD
struct folded_key {
    wm_bytes grouped, rest;
};
WM_PAIRS(folded_key, int64_t);
static void wm__python_reduce(wm_task *task, folded_key key, wm_values *values);
WM_JOB(.map = wm__python_map, .table = TABLE, .multiline = true, .reduce = wm__python_reduce,
       .combine = FOLD, .group_fields = 1);
#else
WM_PAIRS(wm_bytes, wm_bytes);
static void wm__python_reduce(wm_task *task, wm_bytes key, wm_values *values);
WM_JOB(.map = wm__python_map, .table = TABLE, .multiline = true, .reduce = wm__python_reduce);
#endif
