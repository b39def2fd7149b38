/* Compiles a job for all that its tasks may meet, and archives it with the runtime. */
#include "base/files.h"
#include "base/libraries.h"
#include "compile/compilers.h"
#include "engine/run/conversions.h"
#include "engine/run/run.h"
#include "format/tar.h"

#include <string.h>

// One for each generation, since its code runs on the others of that generation.
static const unsigned usual_architectures[] = {75, 80, 90, 100, 120};

typedef struct {
    wm_engine *engine;
    unsigned architectures[WM__MOST_ARCHITECTURES + 1];
    size_t narchitectures;
    wm__buffer tar;
} packer;

static wm_status check_gpu_target(unsigned architecture) {
    char plugin[PATH_MAX];
    int major, minor;
    WM__TRY(wm__find_cuda_backend(plugin));
    return wm__check_nvrtc(architecture, &major, &minor);
}

static wm_status add_target(packer *work, unsigned architecture) {
    for (size_t i = 0; i < work->narchitectures; i++)
        if (work->architectures[i] == architecture)
            return WM_OK;
    if (work->narchitectures == WM__MOST_ARCHITECTURES)
        return wm__fail(WM_EARGUMENT, "a pack has up to %d GPU targets", WM__MOST_ARCHITECTURES);
    WM__TRY(check_gpu_target(architecture));
    work->architectures[work->narchitectures++] = architecture;
    return WM_OK;
}

static wm_status choose_targets(packer *work, const char *const *targets) {
    for (const char *const *target = targets; *target; target++) {
        WM__TRY(wm__find_compiler(*target, &(const wm__compiler *){NULL}));
        const unsigned architecture = wm__parse_architecture(*target);
        WM__TRY(architecture ? add_target(work, architecture) : WM_OK);
    }
    // Targets that this NVRTC cannot make are left out.
    for (size_t i = 0; !*targets && i < WM__COUNT(usual_architectures); i++)
        (void)add_target(work, usual_architectures[i]);
    if (!*targets && !work->narchitectures)
        wm__engine_say(work->engine, WM_NOTICE, "packing for the CPU only: %s", wm_last_error());
    return WM_OK;
}

static wm_status add_binaries(packer *work, wm_job *job, wm__pack_entry entry) {
    wm__binary binaries[WM__GPU_HALVES] = {0};
    const wm__compiler *compiler;
    char target[WM__TARGET_BYTES];
    wm__name_target(entry.architecture, target);
    WM__TRY(wm__find_compiler(target, &compiler));
    wm_status status = wm__job_binaries(job, entry.variant, compiler, target, binaries);
    for (; entry.half < WM__GPU_HALVES; entry.half++) {
        char name[WM__ENTRY_BYTES];
        wm__name_entry(entry, name);
        if (status == WM_OK && *binaries[entry.half].path)
            status = wm__tar_add_file(&work->tar, name, binaries[entry.half].path, false);
        wm__buffer_free(&binaries[entry.half].bytes);
    }
    return status;
}

static wm_status add_variant(packer *work, wm_job *job, uint64_t helper, wm__variant variant) {
    WM__TRY(add_binaries(work, job, (wm__pack_entry){helper, variant, 0, 0}));
    for (const unsigned *architecture = work->architectures; *architecture; architecture++)
        WM__TRY(add_binaries(work, job, (wm__pack_entry){helper, variant, *architecture, 0}));
    return WM_OK;
}

// Side data of the same types is read by the same job.
static wm_status add_side_readers(packer *work, const wm__job_info *info) {
    wm_job *readers[WM__MOST_PORTS];
    for (uint32_t side = 0, earlier; side < info->nsides; side++) {
        wm__pair_type type = {0};
        wm_status status = wm__read_pair_type(&info->sides[side], &type);
        if (status == WM_OK)
            status = wm__parsing_job(work->engine, &type, true, &readers[side]);
        wm__pair_type_free(&type);
        WM__TRY(status);
        wm_job *reader = readers[side];
        for (earlier = 0; readers[earlier] != reader;)
            earlier++;
        if (earlier == side)
            WM__TRY(add_variant(work, reader, wm__hash_helper(&reader->place, &reader->macros),
                                (wm__variant){.keeps_pairs = true}));
    }
    return WM_OK;
}

static wm_status add_job(packer *work, wm_job *job) {
    const wm__job_info *info;
    WM__TRY(wm__job_inspect(job, (wm__variant){.stage = WM__MAP_TASK}, &info));
    if (info->generates || info->ninputs > 1 || info->names_outputs)
        return wm__fail(WM_EARGUMENT,
                        "a task has one input and one output, but %s %s; use "
                        "`warpmill run` for it",
                        job->name,
                        info->generates       ? "makes its own input"
                        : info->names_outputs ? "names its outputs"
                                              : "has several inputs");
    for (wm__stage stage = WM__MAP_ONLY; stage <= WM__REDUCE_TASK; stage++)
        WM__TRY(add_variant(work, job, 0, (wm__variant){.stage = stage}));
    return add_side_readers(work, info);
}

static wm_status add_texts(packer *work, const wm_run *run) {
    wm__buffer description = {0}, definition = {0};
    const char *name = wm__base_name(run->exec.job->name);
    wm__append(&definition, name, strlen(name) + 1);
    WM__FOR (each, run->exec.settings.parameters) {
        wm__append(&definition, each->name, strlen(each->name) + 1);
        wm__append(&definition, each->value, strlen(each->value) + 1);
    }
    wm_status status = wm__add_checksum(&definition);
    if (status == WM_OK &&
        (status = wm__describe_pack(work->architectures, &description)) == WM_OK &&
        (status = wm__tar_add(&work->tar, WM_PACK_FILE, &description, false)) == WM_OK)
        status = wm__tar_add(&work->tar, WM__PACK_DEFINITION, &definition, false);
    wm__buffer_free(&description);
    wm__buffer_free(&definition);
    return status;
}

static wm_status add_library(packer *work, const char *path) {
    char name[PATH_MAX];
    WM__TRY(wm__format_path(name, "lib/%s", wm__base_name(path)));
    return wm__tar_add_file(&work->tar, name, path, true);
}

static wm_status add_runtime(packer *work) {
    char plugin[PATH_MAX];
    wm__strings libraries = {0};
    WM__TRY(wm__tar_add_file(&work->tar, "bin/warpmill", "/proc/self/exe", true));
    // With it, even a pack for the CPU can say which target a node's GPU needs.
    if (wm__find_cuda_backend(plugin) == WM_OK)
        WM__TRY(add_library(work, plugin));
    wm_status status = wm__list_libraries(&libraries);
    WM__FOR (path, libraries)
        if (status == WM_OK)
            status = add_library(work, *path);
    wm__strings_free(&libraries);
    return status;
}

wm_status wm_run_pack(wm_run *run, const char *archive, const char *const *targets) {
    wm_job *job = run->exec.job;
    if (wm__has_steps(job) || job->is_packed)
        return wm__fail(WM_EARGUMENT,
                        "only one job's source can be packed, and %s is not that; name a .c file, "
                        "or an example that is one",
                        job->name);
    if (!wm__ends_with(archive, ".tgz") && !wm__ends_with(archive, ".tar.gz"))
        return wm__fail(WM_EARGUMENT,
                        "Hadoop and Spark unpack an archive by its suffix; name it %s.tgz",
                        archive);
    packer work = {.engine = job->engine};
    wm_status status = choose_targets(&work, targets);
    if (status == WM_OK && (status = add_texts(&work, run)) == WM_OK &&
        (status = add_job(&work, job)) == WM_OK && (status = add_runtime(&work)) == WM_OK)
        status = wm__tar_save(&work.tar, archive);
    wm__buffer_free(&work.tar);
    return status;
}
