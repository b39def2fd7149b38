/* A job's programs for an engine's devices; or a flow or chain, and the jobs that it has used. */
#ifndef WM_ENGINE_CORE_JOB_H
#define WM_ENGINE_CORE_JOB_H

#include "compile/python.h"
#include "engine/core/engine.h"

#include <warpmill/flow.h>

/* Every job is compiled for the CPU, which also takes what is too long for a GPU's thread. */
typedef struct {
    void *cpu, *gpu;
    bool has_inexact_math; /* It calls exp or the like, which the two may round differently. */
} wm__programs;

struct wm_job {
    wm_engine *engine;
    char *name;
    wm__job_place place;
    bool is_packed; /* The job is that of the engine's pack, and has no place. */
    wm__strings macros;
    wm__job_source source;
    wm__programs programs[64 * WM__STAGES]; /* By variant. */

    wm__python *python; /* While a job in Python is translated. */
    wm__strings links;  /* A chain's names. */
    void *library;      /* A flow's. */
    void (*main)(wm_flow *flow);
    wm_status (*run_streaming)(wm_run *run); /* Runs a Streaming job's steps. */
    /* If so: makes bare paths those of the default file system. */
    wm_status (*qualify)(wm_run *run, const char **output);
    wm__jobs steps;
};

static inline bool wm__has_steps(const wm_job *job) {
    return job->place.is_flow || job->links.buffer.size || job->run_streaming;
}

/* A job with nothing but its name. Destroy it even after a failure. */
wm_status wm__job_create(wm_engine *engine, const char *name, wm_job **job);
/* Preprocesses the file, which may also be one of kernels. */
wm_status wm__read_source(wm_job *job);
/* Chooses the device, and compiles and loads the job for it. */
wm_status wm__job_load(wm_job *job, wm__variant variant, const wm__programs **programs);
/* Loads it for the CPU alone, to learn what kind of job it is. */
wm_status wm__job_inspect(wm_job *job, wm__variant variant, const wm__job_info **info);
/* From the pack, or compiled. The caller frees the binaries. */
wm_status wm__job_binaries(wm_job *job, wm__variant variant, const wm__compiler *compiler,
                           const char *target, wm__binary binaries[WM__GPU_HALVES]);

/* Drops its source and its programs. */
void wm__unload_job(wm_job *job);

wm_status wm__load_flow(wm_job *job);

wm_status wm__set_constant(wm__strings *macros, const char *name, int64_t value);
wm_status wm__set_macro(wm__strings *macros, const char *name, const char *text);

/* These jobs belong to the flow or chain, or to the engine, which keep them for later runs. */
wm_status wm__step_job(wm_job *parent, const char *name, const wm__strings *macros, wm_job **job);
wm_status wm__builtin_job(wm_engine *engine, const char *file, const char *shown,
                          const wm__strings *macros, wm_job **job);
void wm__destroy_jobs(wm__jobs *jobs);

#endif
