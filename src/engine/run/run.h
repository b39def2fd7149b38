/* One execution of a job: what its stages share. */
#ifndef WM_ENGINE_RUN_RUN_H
#define WM_ENGINE_RUN_RUN_H

#include "base/common.h"
#include "engine/batch/batch.h"
#include "engine/batch/merge_passes.h"
#include "engine/checkpoint/checkpoint.h"
#include "engine/core/job.h"
#include "engine/data/side_table.h"
#include "engine/distributed/agree.h"
#include "engine/distributed/shuffle.h"
#include "engine/exec/sums.h"
#include "engine/input/bad_records.h"
#include "engine/input/splits.h"
#include "engine/output/encoding.h"
#include "engine/output/parts.h"
#include "engine/profile/hot_keys.h"
#include "engine/profile/timeline.h"
#include "engine/stages/fold.h"
#include "engine/stages/ranges.h"
#include "regex/regex.h"
#include "storage/output.h"

/* A device as one run uses it. */
struct wm__side {
    wm__device *device;
    void *program;
    wm__tuning tuning;
    uint64_t most_split_bytes; /* What the budget allows. */
    uint64_t least_ranges;     /* What keeps the device busy. */
    atomic_bool has_settings;
    wm__block settings;
    wm__lookup_table lookups[WM__MOST_PORTS];
    wm__fold fold;
};

typedef struct {
    atomic_uint_fast64_t records, pairs, groups, grouped_pairs, lines, bytes_written;
    atomic_uint_fast64_t spilled_pairs, runs_placed, copied_bytes, bundled_bytes, straight_pairs;
    atomic_uint_fast64_t escaping_attempts, runs_in_tier[WM__ON_DISK + 1];
} wm__totals;

struct wm_run {
    wm_job *job;
    wm__run_settings settings;
    wm__buffer sources;    /* Data. */
    wm__buffer unlimited;  /* In a step: for each source, whether --limit spares it. */
    wm__buffer output_url; /* If a bare path has been made one. */
    wm__buffer side_names, side_sources; /* Strings, and the data for each. */
    bool executed;
    wm_run *whole;                /* The run that this is a step of, if any. */
    wm__team *team;               /* NULL if this process runs it alone. */
    wm__access access;            /* Steps use the outermost run's. */
    const wm__buffer *recipients; /* Of what this run writes. NULL if that is not encrypted. */
    wm_data *result;
    wm_data *copied;   /* The dataset that WM__TO_COPY is for. */
    uint64_t *traffic; /* The bytes sent to each rank, steps included. */

    pthread_mutex_t report_lock;
    void (*report)(void *context, wm_phase phase, uint64_t done_bytes, uint64_t total_bytes);
    void *report_context;

    /* Called, if set, once the inputs are no longer needed. */
    struct {
        wm_status (*call)(void *context);
        void *context;
    } after_map;

    /* Fixed once the workers start. */
    wm__input_list inputs;
    uint64_t input_bytes; /* UINT64_MAX if a stream makes it unknown. */
    uint64_t sample_bytes;
    wm__job_info info;
    uint32_t reducers;    /* 0 when the engine cuts the parts. */
    wm__buffer side_data; /* The pairs for each WM_SIDE. */
    bool reads_datasets;
    wm__buffer packed_settings;
    uint32_t nparameters;
    wm__span separator, regex_spans[WM__MOST_PORTS];
    wm__regex regexes[WM__MOST_PORTS];
    wm__side sides[WM__SIDES];
    wm__worker *workers;
    unsigned nworkers;
    uint64_t least_workers; /* Of any rank. */

    wm__splitter splitter;
    wm__encoding encoding;
    wm__skipped skipped;
    wm__shuffle shuffle;
    wm__regrouping regrouping;
    wm__plan plan;
    wm__output output;
    wm__disk disk;
    wm__checkpoint checkpoint;
    pthread_mutex_t settings_lock; /* Held while a side gets them. */
    pthread_mutex_t oversize_lock; /* Held while reduce has a piece that is over its share. */

    pthread_mutex_t lock; /* For the members from here to `suspects`. */
    pthread_cond_t changed;
    wm_run *step; /* The one under way. */
    struct {
        void (*call)(void *context);
        void *context;
    } on_abandon;
    wm__parts parts;
    wm__buffer runs, counters;
    wm_status failure;
    char error[WM__ERROR_BYTES];
    wm__buffer suspects; /* What the job's code was working on when the GPU crashed. */

    atomic_uint_fast64_t
        failed_unit; /* The earliest; units before it go on, to find any earlier. */
    atomic_uint_fast64_t units_taken;
    atomic_bool stop;
    atomic_int phase;
    atomic_uint_fast64_t done_bytes, total_bytes, messages_shown;
    wm__progress others; /* The other ranks', under the lock. */
    wm__totals totals;
    wm__sums sums;
    atomic_uint_fast32_t parameters_read; /* As in wm__report. */
    size_t given_parameters;              /* Those after them are a flow's own. */
    wm__name_set known_parameters;        /* Steps use the outermost run's. */
    wm__name_set json_keys;
    atomic_bool has_json_keys;
    wm__timeline timeline;
    wm__key_sample key_sample;
    wm__buffer summary, group_names;
};

/* ---- run.c ---- */

wm__variant wm__choose_variant(const wm__run_settings *settings, wm__target target, bool only_pairs,
                               bool reads_columns);
wm_status wm__check_stage(const wm_job *job, wm__stage stage, const wm__job_info *info);
/* Takes its keys, starts its engine, and chooses its temporary folders. */
wm_status wm__prepare_run(wm_run *run);
/* Where temporary files go; NULL if there is no such folder on a disk. */
const char *wm__temp_dir(const wm_run *run);
/* The run that this is a step of, at any depth; or itself. */
wm_run *wm__outermost(wm_run *run);
void wm__report_progress(wm_run *run);

/* A run inside another, with its settings, which is cancelled with it. */
wm_status wm__create_step(wm_run *whole, wm_job *job, wm_run **step);
/* Runs it into the whole run's output, or else its `result`. */
wm_status wm__execute_last_step(wm_run *step);
wm_status wm__execute_step(wm_run *step, wm__target target);
/* Or into a folder of its own. */
wm_status wm__execute_step_into(wm_run *step, const char *folder);

/* ---- outputs.c ---- */

/* Hands the run's keys to those who use them. */
wm_status wm__take_keys(wm_run *run);
uint64_t wm__upload_memory(const wm_run *run);
/* These two on all ranks. `recipients` may be NULL. */
wm_status wm__begin_output_together(wm_run *run, wm__output *output, const char *path,
                                    const wm__buffer *recipients);
/* Leaves only wm__output_commit to rank 0. */
wm_status wm__finish_output_together(wm_run *run, wm__output *output);

/* ---- sources.c ---- */

/* Lists the inputs for the splitter, and after them the side data's files. */
wm_status wm__list_sources(wm_run *run);
/* Checks the inputs against the job, and prints any pairs that go to a map of text. */
wm_status wm__fit_sources(wm_run *run);
/* Gives a step all the side data of the run that it is in. */
wm_status wm__offer_sides(wm_run *step);
wm_status wm__bind_side_data(wm_run *run);

/* ---- conversions.c ---- */

/* Pairs must have the port's types, but an array is replaced by one that has. Text gets them, in
 * its `parsed`. */
wm_status wm__fit_to_port(wm_run *run, wm_data **data, const wm__port *port);
/* Replaces pairs by their text. */
wm_status wm__print_dataset(wm_run *run, wm_data **data);
/* Replaces a step's text by one without escapes. */
wm_status wm__unescape_text(wm_run *run, wm_data **text);
/* Refuses a SequenceFile whose types are not the map's. */
wm_status wm__check_sequence_types(const wm_run *run, const wm__source *source,
                                   const wm__port *port);
/* The job that turns such pairs into text, or text into such pairs. */
wm_status wm__copying_job(wm_engine *engine, const wm__pair_type *type, bool sorts,
                          const char *shown, wm_job **job);
/* The one that turns lines of side data into pairs. */
wm_status wm__parsing_job(wm_engine *engine, const wm__pair_type *type, bool reads_table,
                          wm_job **job);

/* ---- flow.c ---- */

/* Runs a flow's or a chain's steps. */
wm_status wm__run_steps(wm_run *run);

/* ---- phases.c, and what it has every worker do ---- */

wm_status wm__run_phases(wm_run *run);
void wm__begin_phase(wm_run *run, wm_phase phase, uint64_t total_bytes);
/* Makes the next of a pass's units the worker's. False after the last, or after a failure. */
bool wm__take_unit(wm__worker *worker, uint64_t units);

void wm__map_splits(wm__worker *worker);
void wm__print_saved_text(wm__worker *worker);
void wm__reduce_ranges(wm__worker *worker);

/* ---- sides.c ---- */

/* Chooses the workers and the sizes for this job, input and budget. */
wm_status wm__set_up_sides(wm_run *run, const wm__programs *programs);
void wm__free_sides(wm_run *run);
/* Those for datasets and side data. */
void wm__set_lasting_budgets(wm__device *device);

/* ---- job_settings.c ---- */

wm_status wm__compile_regexes(wm_run *run);
wm_status wm__pack_settings(wm_run *run);
/* Outside a step. A side's first call brings the parameters and the side data to its device. */
void wm__give_settings(wm__lane *lane, wm__attempt_args *args);

/* ---- failure.c ---- */

/* For wm_describe_crash, on this thread: the name of a kernel on arrays, or NULL. */
void wm__note_running_kernel(const char *name);
/* WM_ESTOPPED if an earlier unit has failed. */
wm_status wm__check_wanted(const wm__worker *worker);
/* Frees the unit's memory, and tells the run if the worker has failed. */
void wm__end_unit(wm__worker *worker);
void wm__record_failure(wm_run *run, uint64_t unit, wm_status status);
/* The run's status, whose description becomes this thread's. */
wm_status wm__run_status(wm_run *run);

/* ---- summary.c ---- */

/* `group` must last as long as the run. The caller checks the summary's buffer. */
void wm__add_row(wm_run *run, const char *group, const char *name, uint64_t value);
wm_status wm__make_summary(wm_run *run);
wm_status wm__count_skipped(wm_run *run);
wm_status wm__add_to_summary(wm_run *whole, const wm_run *step);

#endif
