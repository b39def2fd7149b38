/* The two kinds of stage in a Streaming run. Each reads `*text`, and replaces it by its own. */
#ifndef WM_HADOOP_STAGES_H
#define WM_HADOOP_STAGES_H

#include "engine/exec/counters.h"
#include "engine/run/run.h"
#include "hadoop/tasks.h"

/* A folder of text, which the next stage reads. Empty for the run's own inputs, or once the output
 * is written. */
typedef struct {
    char path[PATH_MAX];
    bool is_held; /* In the job's memory, in place of that folder. */
} wm__stage_text;

static inline void wm__add_stage_total(wm_run *run, const char *name, uint64_t value) {
    wm__add_row(&run->exec, WM__FRAMEWORK_COUNTERS, name, value);
}

static inline const wm__buffer *wm__recipients_of_texts(const wm__streaming *job) {
    return job->recipients.size ? &job->recipients : NULL;
}

/* ---- host_stages.c ---- */

/* Into the folder `name`, unless the writing is for the output. */
wm_status wm__run_on_host(wm__streaming *job, const wm__command *command, wm__writing writing,
                          const char *name, wm__stage_text *text);

typedef struct {
    wm__streaming *job;
    const wm__stage_text *text;
    bool is_removed;
} wm__spent_text;

/* Takes a wm__spent_text. A second call does nothing. */
wm_status wm__remove_text(void *context);

/* ---- engine_stages.c ---- */

typedef struct {
    wm_job *job;
    wm__stage stage;
    const char *separator; /* NULL if it writes the run's output. */
} wm__engine_stage;

wm_status wm__load_stage(const wm_run *run, const wm__engine_stage *how, const wm__job_info **info);
wm_status wm__run_on_engine(wm__streaming *job, const wm__engine_stage *how, const char *name,
                            wm__stage_text *text);

#endif
