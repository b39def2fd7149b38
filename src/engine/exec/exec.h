/* One execution of a job: what every stage of it needs. */
#ifndef WM_ENGINE_EXEC_EXEC_H
#define WM_ENGINE_EXEC_EXEC_H

#include "base/common.h"
#include "engine/core/job.h"
#include "engine/exec/gauges.h"
#include "engine/exec/lane.h"
#include "engine/exec/sums.h"

/* A device as one run uses it. */
struct wm__executor {
    wm__device *device;
    void *program;
    wm__tuning tuning;
    uint64_t most_split_bytes;   /* What the budget allows. */
    uint64_t most_held_bytes;    /* Of one unit's text, before that is written. */
    uint64_t reduce_range_bytes; /* After map, ranges also have the memory of a GPU's fold. */
    uint64_t least_ranges;       /* What keeps the device busy. */
};

typedef struct {
    atomic_uint_fast64_t records, pairs, groups, grouped_pairs, lines, bytes_written;
    atomic_uint_fast64_t spilled_pairs, runs_placed, copied_bytes, bundled_bytes, gpu_direct_pairs;
    atomic_uint_fast64_t host_calls, host_splits, escaping_attempts, runs_in_tier[WM__ON_DISK + 1];
    atomic_uint_fast64_t inflated_bytes;  /* By the device. */
    atomic_int_fast64_t inflating_misses; /* The files that it gave up, less those it finished. */
    atomic_bool has_huge_keys;
} wm__totals;

typedef struct {
    char name[WM__COUNTER_NAME_BYTES + 1];
    int64_t value;
} wm__counter;

/* Under the execution's lock, but for `unit`. */
typedef struct {
    wm_status status;
    char error[WM__ERROR_BYTES];
    atomic_uint_fast64_t
        unit;            /* The earliest to fail. Units before it go on, to find any earlier. */
    wm__buffer suspects; /* What the job's code was working on when the GPU crashed. */
    void (*describe_work)(const wm__lane *lane, char *text, size_t size);
} wm__failure;

typedef struct {
    atomic_int phase;
    atomic_uint_fast64_t done_bytes, total_bytes;
    wm__progress others;  /* The other ranks', under the execution's lock. */
    pthread_mutex_t lock; /* Held during the callback. */
    void (*on_progress)(void *context, wm_phase phase, uint64_t done_bytes, uint64_t total_bytes);
    void *context;
} wm__meter;

/* Where the time goes. A flow's steps use the outermost run's. */
typedef struct {
    wm__track *tracks;
    uint64_t start, nanoseconds;
    wm__time_share shares[WM__ACTIVITIES]; /* The largest first. */
    wm__gauges gauges;
    WM__ARRAY(wm__hot_key) hot_keys;
    wm__step_log ranks;
} wm__timeline;

/* The track of the thread that runs the job, after those of the workers. */
enum { WM__CALLER = WM__MOST_WORKERS };

struct wm__exec {
    wm_job *job;
    wm__run_settings settings;
    wm__exec *parent;             /* The execution that this is a step of, if any. */
    wm__comm *comm;               /* NULL if this process runs it alone. */
    wm__access access;            /* Steps use the outermost run's. */
    const wm__buffer *recipients; /* Of what this run writes. NULL if that is not encrypted. */
    wm__disk disk;                /* For temporary files. */

    /* Fixed once the workers start. */
    wm__job_info info;
    uint32_t reducers;      /* 0 when the engine cuts the parts. */
    wm__buffer inputs_name; /* For messages. */
    uint64_t input_bytes;   /* UINT64_MAX if a pipe makes it unknown. */
    uint64_t record_bytes;  /* The limit on one record. */
    bool limited_by_budget; /* record_bytes is less than was asked for. */
    wm__executor executors[WM__ROLES];
    wm__worker *workers;
    unsigned nworkers;
    uint64_t least_workers; /* Of any rank. */

    /* The one lock for `step`, `failure`, `counters`, the sorted runs and the output's order. */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    wm__exec *step; /* The step under way. */
    wm__failure failure;
    atomic_bool stop;
    atomic_uint_fast64_t units_taken;

    wm__meter progress;
    wm__timeline timeline;
    struct {
        uint64_t start, sent_before;
        wm__rank_share so_far;
    } share;
    wm__totals totals;
    wm__sums sums;
    WM__ARRAY(wm__counter) counters;
    WM__ARRAY(wm__summary_row) summary;
    wm__strings group_names; /* Strings that the summary borrows. */
    uint64_t *traffic;       /* The bytes sent to each rank, steps included. */
    atomic_uint_fast64_t messages_shown;
    atomic_uint_fast32_t parameters_read; /* As in wm__call_status. */
};

/* Free the execution even after a failure. */
wm_status wm__exec_init(wm__exec *exec, wm_job *job);
void wm__exec_free(wm__exec *exec);

/* The execution that this is a step of, at any depth; or itself. */
wm__exec *wm__outermost(wm__exec *exec);
/* Where temporary files go; NULL if there is no such folder on a disk. */
const char *wm__temp_dir(const wm__exec *exec);
/* NULL if the run has no timeline. */
wm__track *wm__track_of(wm__exec *exec, unsigned worker);
const char *wm__device_name(const wm__exec *exec);

#endif
