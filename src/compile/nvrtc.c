#include "compile/compile.h"

#include "base/common.h"
#include "base/files.h"
#include "base/threads.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

// NVRTC is loaded by name, so a build needs no CUDA toolkit. Each call returns 0 on success.
typedef struct nvrtc_program *program;
#define NVRTC_FUNCTIONS(X)                                                                         \
    X(Version, int *, int *)                                                                       \
    X(GetNumSupportedArchs, int *)                                                                 \
    X(GetSupportedArchs, int *)                                                                    \
    X(CreateProgram, program *, const char *, const char *, int, const char **, const char **)     \
    X(CompileProgram, program, int, const char **)                                                 \
    X(GetProgramLogSize, program, size_t *)                                                        \
    X(GetProgramLog, program, char *)                                                              \
    X(GetCUBINSize, program, size_t *)                                                             \
    X(GetCUBIN, program, char *)                                                                   \
    X(DestroyProgram, program *)

static struct {
#define DECLARE(name, ...) int (*name)(__VA_ARGS__);
    NVRTC_FUNCTIONS(DECLARE)
    int major, minor;
    char problem[PATH_MAX + 256];
} nvrtc;

static void *open_library(void) {
    static const char *const usual[] = {
        WM__NVRTC_BUILT_WITH,
        "libnvrtc.so.13",
        "/usr/local/cuda/lib64/libnvrtc.so.13",
        "libnvrtc.so.12",
        "/usr/local/cuda/lib64/libnvrtc.so.12",
    };
    const char *chosen = wm__variable("WARPMILL_NVRTC");
    if (chosen)
        return dlopen(chosen, RTLD_LAZY);
    void *library = NULL;
    for (size_t i = 0; !library && i < WM__COUNT(usual); i++)
        library = *usual[i] ? dlopen(usual[i], RTLD_LAZY) : NULL;
    return library;
}

// NVRTC asks for these by name, and in some of NVIDIA's wheels does not look beside itself. Where
// they lie elsewhere, it finds them or says so.
static void load_builtins(void *library) {
    char folder[PATH_MAX], path[PATH_MAX];
    if (dlinfo(library, RTLD_DI_ORIGIN, folder) == 0 &&
        wm__format_path(path, "%s/libnvrtc-builtins.so.%d.%d", folder, nvrtc.major, nvrtc.minor) ==
            WM_OK)
        (void)dlopen(path, RTLD_LAZY);
}

static void load(void) {
    void *library = open_library();
    bool whole = library;
#define LOOK_UP(name, ...) whole = whole && (*(void **)&nvrtc.name = dlsym(library, "nvrtc" #name));
    NVRTC_FUNCTIONS(LOOK_UP)
    if (!whole || nvrtc.Version(&nvrtc.major, &nvrtc.minor) != 0) {
        const char *cause = dlerror();
        snprintf(nvrtc.problem, sizeof nvrtc.problem, "%s", cause ? cause : "it gives no version");
    } else {
        load_builtins(library);
    }
}

static bool supports(unsigned architecture) {
    int count, known[256];
    if (nvrtc.GetNumSupportedArchs(&count) != 0 || count > (int)WM__COUNT(known) ||
        nvrtc.GetSupportedArchs(known) != 0)
        return false;
    while (count > 0 && known[count - 1] != (int)architecture)
        count--;
    return count > 0;
}

wm_status wm__check_nvrtc(unsigned architecture, int *major, int *minor) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    if (*nvrtc.problem)
        return wm__fail(WM_EDEVICE,
                        "cannot load NVRTC (%s); install the CUDA toolkit, or set WARPMILL_NVRTC "
                        "to the path of libnvrtc.so",
                        nvrtc.problem);
    *major = nvrtc.major;
    *minor = nvrtc.minor;
    if (architecture && !supports(architecture))
        return wm__fail(WM_EDEVICE,
                        "NVRTC %d.%d cannot compile for sm_%u; install a CUDA toolkit that knows "
                        "this GPU",
                        *major, *minor, architecture);
    return WM_OK;
}

typedef struct {
    const wm__job_source *source;
    const char *unit;
    bool is_kernel, is_cuda;
    char runtime[PATH_MAX], libc[PATH_MAX], architecture[32], half[32];
    const char *flags[12];
    int nflags;
    wm__binary *binary;
    wm__thread thread;
} compilation;

static wm_status fetch(program compiled, int (*get_size)(program, size_t *),
                       int (*get)(program, char *), wm__buffer *bytes) {
    size_t size;
    if (get_size(compiled, &size) != 0 ||
        (wm__reserve(bytes, size) && get(compiled, bytes->data) != 0))
        return wm__fail(WM_ECOMPILE, "NVRTC lost its result; run again, or use --backend cpu");
    WM__TRY(wm__buffer_status(bytes));
    wm__resize(bytes, size);
    return WM_OK;
}

static wm_status compile(void *context) {
    compilation *work = context;
    program compiled;
    if (nvrtc.CreateProgram(&compiled, work->unit, "<warpmill>", 0, NULL, NULL) != 0)
        return wm__fail_memory();
    wm_status status;
    if (nvrtc.CompileProgram(compiled, work->nflags, work->flags) == 0) {
        status = fetch(compiled, nvrtc.GetCUBINSize, nvrtc.GetCUBIN, &work->binary->bytes);
    } else {
        wm__buffer log = {0};
        status = fetch(compiled, nvrtc.GetProgramLogSize, nvrtc.GetProgramLog, &log);
        if (status == WM_OK)
            status = wm__report_errors(work->source, log.data);
        wm__buffer_free(&log);
    }
    nvrtc.DestroyProgram(&compiled);
    WM__TRY(status);
    return wm__cache_store(work->binary->path, &work->binary->bytes);
}

static wm_status start_half(compilation *work, unsigned architecture, int half) {
    const wm__cache *cache = work->source->cache;
    WM__TRY(wm__format_path(work->runtime, "-I%s/src/job", cache->sources));
    WM__TRY(wm__format_path(work->libc, "-I%s/src/job/libc", cache->sources));
    snprintf(work->architecture, sizeof work->architecture, "-arch=sm_%u", architecture);
    snprintf(work->half, sizeof work->half, "-DWM__HALF=%d", half);
    // --minimal skips CUDA's own declarations, and came with NVRTC 12.4.
    bool has_minimal = !work->is_cuda && nvrtc.major * 100 + nvrtc.minor >= 1204;
    // A job in Python brings much of its runtime, and this halves the wait for it.
    bool hurries = work->source->epilogue.size && nvrtc.major >= 13;
    const char *flags[] = {work->runtime,
                           work->libc,
                           work->architecture,
                           work->half,
                           "-std=c++20",
                           "-default-device",
                           work->is_kernel ? "--fmad=true" : "--fmad=false",
                           "-w"};
    memcpy(work->flags, flags, sizeof flags);
    work->nflags = WM__COUNT(flags);
    if (has_minimal)
        work->flags[work->nflags++] = "--minimal";
    if (hurries)
        work->flags[work->nflags++] = "-Xptxas=--Ofast-compile=min";

    char version[32];
    snprintf(version, sizeof version, "%d.%d", nvrtc.major, nvrtc.minor);
    const char *inputs[WM__COUNT(work->flags) + 5] = {wm_version(), cache->sources, work->unit,
                                                      version};
    memcpy(inputs + 4, work->flags, sizeof work->flags);
    WM__TRY(wm__cache_locate(cache, inputs, ".cubin", work->binary->path));
    if (wm__cache_load(work->binary->path, &work->binary->bytes))
        return WM_OK;
    return wm__thread_start(&work->thread, compile, work);
}

wm_status wm__compile_for_gpu(const wm__job_source *source, wm__variant variant,
                              unsigned architecture, wm__binary halves[WM__GPU_HALVES]) {
    int major, minor;
    WM__TRY(wm__check_nvrtc(architecture, &major, &minor));
    wm__buffer unit = {0};
    wm_status status = wm__make_unit(source, "gpu", variant, &unit);
    compilation work[WM__GPU_HALVES];
    for (int half = 0; half < WM__GPU_HALVES; half++) {
        work[half] = (compilation){.source = source, .unit = unit.data, .binary = &halves[half]};
        if (status == WM_OK)
            status = start_half(&work[half], architecture, half);
    }
    for (int half = 0; half < WM__GPU_HALVES; half++)
        status = wm__thread_join(&work[half].thread, status);
    wm__buffer_free(&unit);
    return status;
}

wm_status wm__compile_unit_for_gpu(const wm__job_source *source, const char *unit, bool is_cuda,
                                   unsigned architecture, wm__binary *binary) {
    int major, minor;
    WM__TRY(wm__check_nvrtc(architecture, &major, &minor));
    compilation work = {source, unit, true, is_cuda, .binary = binary};
    return wm__thread_join(&work.thread, start_half(&work, architecture, 0));
}
