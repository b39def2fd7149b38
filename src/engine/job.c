#include "engine/engine.h"

#include <stdlib.h>
#include <string.h>

wm_status wm_job_create(wm_engine *engine, const char *name, wm_job **job) {
    *job = NULL;
    WM__TRY(wm__check_job_name(name));
    wm_job *made = calloc(1, sizeof *made);
    if (!made || !(made->name = strdup(name))) {
        free(made);
        return wm__fail_memory();
    }
    made->engine = engine;
    *job = made;
    return WM_OK;
}

static void unload(const wm__device *device, void *program) {
    if (program)
        device->backend->unload(device->handle, program);
}

void wm_job_destroy(wm_job *job) {
    if (!job)
        return;
    for (int variant = 0; variant < 2; variant++) {
        unload(&job->engine->cpu, job->programs[variant].cpu);
        unload(&job->engine->gpu, job->programs[variant].gpu);
    }
    wm__buffer_free(&job->source.text);
    wm__buffer_free(&job->source.own_text);
    free(job->name);
    free(job);
}

static wm_status read_source(wm_job *job) {
    WM__TRY(wm__engine_start(job->engine));
    return job->source.text.size ? WM_OK
                                 : wm__preprocess(&job->engine->cache, job->name, &job->source);
}

typedef struct {
    wm_job *job;
    wm__variant variant;
} job_variant;

static wm_status load_on_cpu(void *context) {
    const job_variant *wanted = context;
    wm__device *cpu = &wanted->job->engine->cpu;
    void **program = &wanted->job->programs[wanted->variant.map_only].cpu;
    if (*program)
        return WM_OK;
    wm__binary binary = {0};
    wm_status status = wm__compile_for_cpu(&wanted->job->source, wanted->variant, &binary);
    wm__buffer_free(&binary.bytes);
    WM__TRY(status);
    return cpu->backend->load(cpu->handle, &(wm__job_code){.library = binary.path}, program);
}

// With no program to fill in, this only compiles.
static wm_status load_on_gpu(job_variant wanted, unsigned architecture, void **program) {
    wm__device *gpu = &wanted.job->engine->gpu;
    wm__binary halves[WM__GPU_HALVES] = {0};
    wm_status status =
        wm__compile_for_gpu(&wanted.job->source, wanted.variant, architecture, halves);
    wm__job_code code = {0};
    for (int half = 0; status == WM_OK && half < WM__GPU_HALVES; half++) {
        code.images[half] = halves[half].bytes.data;
        code.needs_deep_stack |= wm__may_recurse(&halves[half].bytes);
    }
    if (status == WM_OK && program)
        status = gpu->backend->load(gpu->handle, &code, program);
    for (int half = 0; half < WM__GPU_HALVES; half++)
        wm__buffer_free(&halves[half].bytes);
    return status;
}

wm_status wm__job_load(wm_job *job, bool map_only, const wm__programs **programs) {
    wm_engine *engine = job->engine;
    job_variant wanted = {job, {map_only, engine->settings.debug}};
    void **on_gpu = &job->programs[map_only].gpu;
    *programs = &job->programs[map_only];
    WM__TRY(read_source(job));

    wm__thread cpu_loader;
    WM__TRY(wm__thread_start(&cpu_loader, load_on_cpu, &wanted));
    wm_status status = wm__engine_choose(engine);
    if (status == WM_OK && engine->chosen == &engine->gpu && !*on_gpu)
        status = load_on_gpu(wanted, engine->gpu.info.architecture, on_gpu);
    // A mistake gets the system compiler's message, whatever the back end.
    WM__TRY(wm__thread_join(&cpu_loader, WM_OK));
    return status;
}

wm_status wm_job_compile(wm_job *job, const char *target) {
    char *end = NULL;
    unsigned architecture =
        strncmp(target, "sm_", 3) == 0 ? (unsigned)strtoul(target + 3, &end, 10) : 0;
    if (strcmp(target, "cpu") != 0 && (!architecture || *end))
        return wm__fail(WM_EARGUMENT, "a target is cpu or an architecture such as sm_90, not %s",
                        target);
    job_variant wanted = {job, {.debug = job->engine->settings.debug}};
    WM__TRY(read_source(job));
    WM__TRY(load_on_cpu(&wanted));
    return architecture ? load_on_gpu(wanted, architecture, NULL) : WM_OK;
}
