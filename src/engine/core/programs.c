/* Compiles and loads a job for the engine's devices, or a flow for the host. */
#include "base/files.h"
#include "base/trace.h"
#include "compile/compilers.h"
#include "compile/kernels.h"
#include "engine/core/python_job.h"
#include "regex/regex.h"

#include <dirent.h>
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>

wm_status wm__read_source(wm_job *job) {
    WM__TRY(wm__engine_start(job->engine));
    WM__TRY(wm__cache_open(&job->engine->cache));
    return job->source.text.size
               ? WM_OK
               : wm__preprocess(&job->engine->cache, &job->place, &job->macros, &job->source);
}

static wm_status read_job(wm_job *job) {
    if (wm__is_python(job) && !job->python)
        return wm__fail(WM_EARGUMENT,
                        "%s is in Python, and this takes a job in C; use `warpmill run`",
                        job->name);
    WM__TRY(wm__read_source(job));
    return wm__check_is_job(&job->source);
}

typedef struct {
    wm_job *job;
    wm__variant variant;
} job_variant;

static wm__programs *programs_of(job_variant wanted) {
    wm__variant variant = wanted.variant;
    return &wanted.job->programs[64 * variant.stage + 32 * variant.writes_table +
                                 16 * variant.writes_escaped + 8 * variant.reads_escaped +
                                 4 * variant.reads_columns + 2 * variant.keeps_pairs +
                                 variant.only_pairs];
}

// A pack also has the built-in jobs that its own needs.
static bool is_in_pack(const wm_job *job, wm__variant variant, wm__pack_entry *entry) {
    uint64_t helper = job->is_packed ? 0 : wm__hash_helper(&job->place, &job->macros);
    *entry = (wm__pack_entry){helper, variant, 0, 0};
    return job->is_packed || (job->place.is_embedded && wm__pack_has(&job->engine->pack, *entry));
}

static wm_status prepare(wm_job *job, wm__variant variant) {
    if (!is_in_pack(job, variant, &(wm__pack_entry){0}))
        return read_job(job);
    bool is_task = variant.stage >= WM__MAP_ONLY && variant.stage <= WM__REDUCE_TASK;
    if (job->is_packed &&
        (!is_task || variant.keeps_pairs || variant.only_pairs || variant.reads_columns ||
         variant.debug || variant.writes_escaped || variant.reads_escaped || variant.writes_table))
        return wm__fail(WM_EARGUMENT,
                        "%s is packed for `warpmill task` and Pipes, with text as output and no "
                        "--debug; for anything else, name the job's source",
                        job->name);
    return wm__engine_start(job->engine);
}

wm_status wm__job_binaries(wm_job *job, wm__variant variant, const wm__compiler *compiler,
                           const char *target, wm__binary binaries[WM__GPU_HALVES]) {
    const wm__job_pack *pack = &job->engine->pack;
    wm__pack_entry entry;
    WM__TRY(prepare(job, variant));
    if (!is_in_pack(job, variant, &entry))
        return compiler->compile_job(&job->source, variant, target, binaries);
    entry.architecture = wm__parse_architecture(target);
    WM__TRY(entry.architecture ? wm__pack_match(pack, &entry.architecture) : WM_OK);
    for (; entry.half < compiler->binaries; entry.half++)
        WM__TRY(wm__pack_load(pack, entry, &binaries[entry.half]));
    return WM_OK;
}

static void free_binaries(wm__binary binaries[WM__GPU_HALVES]) {
    for (int half = 0; half < WM__GPU_HALVES; half++)
        wm__buffer_free(&binaries[half].bytes);
}

static wm_status load(job_variant wanted, const wm__device *device, void **program) {
    wm__binary binaries[WM__GPU_HALVES] = {0};
    if (*program)
        return WM_OK;
    WM__TRY(prepare(wanted.job, wanted.variant));
    const wm__compiler *compiler = device->backend->compiler;
    wm_status status =
        wm__job_binaries(wanted.job, wanted.variant, compiler, device->target, binaries);
    if (status == WM_OK) {
        const wm__job_code code = compiler->code_of(binaries, compiler->binaries);
        status = device->backend->load(device->handle, &code, program);
        if (device->backend->is_host)
            programs_of(wanted)->has_inexact_math = wm__calls_inexact_math(&binaries->bytes);
    }
    free_binaries(binaries);
    return status;
}

static wm_status load_on_cpu(void *context) {
    const job_variant *wanted = context;
    return load(*wanted, &wanted->job->engine->cpu, &programs_of(*wanted)->cpu);
}

wm_status wm__job_load(wm_job *job, wm__variant variant, const wm__programs **programs) {
    WM__DOING(WM__STARTING);
    wm_engine *engine = job->engine;
    variant.debug = engine->settings.debug;
    job_variant wanted = {job, variant};
    void **on_gpu = &programs_of(wanted)->gpu;
    *programs = programs_of(wanted);
    if ((*programs)->cpu && (*on_gpu || engine->chosen == &engine->cpu))
        return WM_OK;
    WM__TRY(prepare(job, variant));

    wm__thread cpu_loader;
    WM__TRY(wm__thread_start(&cpu_loader, load_on_cpu, &wanted));
    wm_status status = wm__engine_choose(engine);
    if (status == WM_OK && engine->chosen == &engine->gpu && !wm__why_host_only(job))
        status = load(wanted, &engine->gpu, on_gpu);
    // A mistake gets the system compiler's message, whatever the back end.
    WM__TRY(wm__thread_join(&cpu_loader, WM_OK));
    return status;
}

wm_status wm__job_inspect(wm_job *job, wm__variant variant, const wm__job_info **info) {
    job_variant wanted = {job, variant};
    WM__TRY(load_on_cpu(&wanted));
    *info = wm__cpu_job_info(programs_of(wanted)->cpu);
    return WM_OK;
}

wm_status wm__need_parquet(wm_engine *engine) {
    WM__DOING(WM__STARTING);
    if (engine->parquet)
        return WM_OK;
    WM__TRY(wm__cache_open(&engine->cache));
    return wm__load_parquet(&engine->cache, &engine->parquet);
}

wm_status wm__load_flow(wm_job *job) {
    WM__DOING(WM__STARTING);
    char path[PATH_MAX];
    if (job->main)
        return WM_OK;
    WM__TRY(wm__engine_start(job->engine));
    WM__TRY(wm__cache_open(&job->engine->cache));
    WM__TRY(
        wm__compile_host_c(&job->engine->cache, &job->place, job->engine->settings.debug, path));
    if (!job->library)
        job->library = dlopen(path, RTLD_NOW);
    if (!job->library)
        return wm__fail(WM_ECOMPILE,
                        "cannot load the flow %s: %s; it is linked with the C library alone",
                        job->name, dlerror());
    if (!(*(void **)&job->main = dlsym(job->library, "wm_main")))
        return wm__fail(WM_ECOMPILE,
                        "%s is not a flow: its main.c must include <warpmill/flow.h> and define "
                        "void wm_main(wm_flow *flow)",
                        job->name);
    return WM_OK;
}

static wm_status check_regexes(wm_job *job, const wm__job_info *info) {
    wm_status status = WM_OK;
    for (size_t i = 0; status == WM_OK && info->regexes[i].name; i++) {
        wm__regex regex = {0};
        if (info->regexes[i].pattern)
            status = wm__compile_regex(info->regexes[i].name, info->regexes[i].pattern, &regex);
        if (status == WM_OK && regex.needs_cpu)
            wm__engine_say(
                job->engine, WM_NOTICE,
                "%s can run only on the CPU, since its regular expression %s needs PCRE2: %s",
                job->name, info->regexes[i].name, regex.needs_cpu);
        wm__regex_free(&regex);
    }
    return status;
}

static wm_status compile(wm_job *job, wm__variant variant, const char *target);

static wm_status compile_step(wm_job *parent, const char *name, const char *target) {
    wm_job *job;
    WM__TRY(wm__step_job(parent, name, &parent->macros, &job));
    return compile(job,
                   (wm__variant){.keeps_pairs = parent->place.is_flow,
                                 .writes_escaped = parent->place.is_flow},
                   target);
}

// Which jobs a flow uses is known only as it runs, so this takes those in its folder.
static wm_status compile_flow(wm_job *job, const char *target) {
    char path[PATH_MAX];
    WM__TRY(wm__load_flow(job));
    WM__TRY(wm__job_path(&job->engine->cache, &job->place, path));
    *strrchr(path, '/') = '\0';
    DIR *folder = opendir(path);
    if (!folder)
        return wm__fail_errno("list", path);
    wm_status status = WM_OK;
    for (struct dirent *entry; status == WM_OK && (entry = readdir(folder));) {
        const char *name = entry->d_name, *suffix = strrchr(name, '.');
        if (suffix && (strcmp(suffix, ".c") == 0 || wm__is_cuda_file(name)) && *name != '.' &&
            strcmp(name, "main.c") != 0)
            status = compile_step(job, name, target);
    }
    closedir(folder);
    return status;
}

static wm_status compile(wm_job *job, wm__variant variant, const char *target) {
    WM__FOR (link, job->links)
        WM__TRY(compile_step(job, *link, target));
    if (wm__has_steps(job))
        return job->place.is_flow ? compile_flow(job, target) : WM_OK;
    variant.debug = job->engine->settings.debug;
    WM__TRY(wm__translate_without_run(job));
    if (wm__why_host_only(job))
        wm__engine_say(job->engine, WM_NOTICE, "%s can run only on the CPU: %s", job->name,
                       wm__why_host_only(job));
    WM__TRY(job->is_packed ? WM_OK : wm__read_source(job));
    if (wm__has_kernels(&job->source))
        return wm__compile_all_kernels(&job->source, wm__parse_architecture(target));
    job_variant wanted = {job, variant};
    WM__TRY(load_on_cpu(&wanted));
    if (wm__why_host_only(job))
        return WM_OK;
    const wm__compiler *compiler;
    wm__binary binaries[WM__GPU_HALVES] = {0};
    WM__TRY(wm__find_compiler(target, &compiler));
    WM__TRY(compiler == &wm__cpu_compiler
                ? check_regexes(job, wm__cpu_job_info(programs_of(wanted)->cpu))
                : WM_OK);
    const wm_status status = wm__job_binaries(job, variant, compiler, target, binaries);
    free_binaries(binaries);
    return status;
}

wm_status wm_job_compile(wm_job *job, const char *target) {
    WM__TRY(wm__find_compiler(target, &(const wm__compiler *){NULL}));
    const wm_status status = compile(job, (wm__variant){0}, target);
    wm__end_python(job);
    return status;
}
