#include "compile/compilers.h"

#include "compile/pack.h"

#include <stdio.h>
#include <string.h>

static bool is_cpu(const char *target) {
    return strcmp(target, "cpu") == 0;
}

static wm_status compile_for_cpu(const wm__job_source *source, wm__variant variant,
                                 const char *target, wm__binary *binaries) {
    (void)target;
    return wm__compile_for_cpu(source, variant, binaries);
}

static wm__job_code library_of(const wm__binary *binaries, int count) {
    (void)count;
    return (wm__job_code){.library = binaries->path};
}

const wm__compiler wm__cpu_compiler = {1, is_cpu, compile_for_cpu, library_of};

static bool is_architecture(const char *target) {
    return wm__parse_architecture(target);
}

static wm_status compile_for_gpu(const wm__job_source *source, wm__variant variant,
                                 const char *target, wm__binary *binaries) {
    return wm__compile_for_gpu(source, variant, wm__parse_architecture(target), binaries);
}

static wm__job_code images_of(const wm__binary *binaries, int count) {
    wm__job_code code = {0};
    for (int i = 0; i < count; i++) {
        code.images[i] = binaries[i].bytes.data;
        code.needs_deep_stack |= wm__may_recurse(&binaries[i].bytes);
    }
    return code;
}

const wm__compiler wm__cuda_compiler = {WM__GPU_HALVES, is_architecture, compile_for_gpu,
                                        images_of};

void wm__name_target(unsigned architecture, char target[WM__TARGET_BYTES]) {
    snprintf(target, WM__TARGET_BYTES, architecture ? "sm_%u" : "cpu", architecture);
}

wm_status wm__find_compiler(const char *target, const wm__compiler **compiler) {
    static const wm__compiler *const all[] = {&wm__cpu_compiler, &wm__cuda_compiler, NULL};
    for (const wm__compiler *const *each = all; *each; each++) {
        *compiler = *each;
        if ((*each)->knows(target))
            return WM_OK;
    }
    return wm__fail(WM_EARGUMENT, "a target is cpu or an architecture such as sm_90, not %s",
                    target);
}
