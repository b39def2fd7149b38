#include "compile/compile.h"

#include "base/common.h"
#include "base/files.h"
#include "base/process.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// These make a job mean on the CPU what it means on a GPU.
static const char *const language_flags[] = {
    "-x",
    "c++",
    "-std=c++20",
    "-pedantic-errors",
    "-nostdinc",
    "-fsigned-char",
    "-ffp-contract=off",
    "-Werror=return-type",
    "-fwrapv",
    "-fno-strict-aliasing",
    "-fno-exceptions",
    "-fno-threadsafe-statics",
    "-fno-math-errno",
    "-fdiagnostics-color=never",
};

static const char *compiler(void) {
    const char *chosen = getenv("WARPMILL_CXX");
    return chosen && *chosen ? chosen : "c++";
}

static wm_status run(const char *const *argv, const char *input, wm__outcome *outcome) {
    if (wm__run_program(argv, input, outcome) == WM_OK)
        return WM_OK;
    return wm__fail(WM_ECOMPILE,
                    "%s; jobs need a C++ compiler: install g++ (apt install g++), or name one in "
                    "WARPMILL_CXX",
                    wm_last_error());
}

wm_status wm__run_cxx(const wm__job_source *source, const char *const *flags, const char *input,
                      wm__buffer *output) {
    char libc[PATH_MAX];
    WM__TRY(wm__format_path(libc, "-I%s/src/job/libc", source->cache->sources));
    const char *argv[WM__COUNT(language_flags) + 24] = {compiler(), libc};
    memcpy(argv + 2, language_flags, sizeof language_flags);
    for (const char **next = argv + 2 + WM__COUNT(language_flags); *flags;)
        *next++ = *flags++;

    wm__outcome outcome;
    wm_status status = run(argv, input, &outcome);
    if (status == WM_OK && !outcome.succeeded)
        status = wm__report_errors(source, outcome.errors.data);
    if (status == WM_OK && output)
        *output = outcome.output, outcome.output = (wm__buffer){0};
    wm__outcome_free(&outcome);
    return status;
}

// Appends the first line that the compiler prints for the flag.
static wm_status ask(const char *flag, wm__buffer *answer) {
    wm__outcome outcome;
    wm_status status = run((const char *[]){compiler(), flag, NULL}, "", &outcome);
    if (status == WM_OK && !outcome.succeeded)
        status = wm__fail(WM_ECOMPILE, "`%s %s` fails; install g++ again", compiler(), flag);
    if (status == WM_OK &&
        !wm__append(answer, outcome.output.data, strcspn(outcome.output.data, "\n")))
        status = wm__fail_memory();
    wm__outcome_free(&outcome);
    return status;
}

wm_status wm__describe_cxx(wm__buffer *text) {
    return ask("--version", text);
}

wm_status wm_sanitizer_path(char *path, size_t size) {
    wm__buffer found = {0};
    wm_status status = ask("-print-file-name=libasan.so", &found);
    if (status == WM_OK && (found.data[0] != '/' || found.size >= size))
        status = wm__fail(WM_ECOMPILE, "--debug needs GCC and its libasan; install g++");
    if (status == WM_OK)
        memcpy(path, found.data, found.size + 1);
    wm__buffer_free(&found);
    return status;
}

static wm_status build(const wm__job_source *source, const char *unit, bool debug,
                       wm__buffer *library) {
    char runtime[PATH_MAX], output[PATH_MAX];
    WM__TRY(wm__format_path(runtime, "-I%s/src/job", source->cache->sources));
    WM__TRY(wm__cache_make_temporary(source->cache, output));
#define COMMON runtime, "-shared", "-fPIC", "-fvisibility=hidden", "-pipe", "-o", output, "-"
    // Leaving out the C++ library saves time at every link and load.
    const char *fast[] = {COMMON, "-O2", "-nodefaultlibs", "-Wl,-z,defs",
                          "-lm",  "-lc", "-lgcc",          NULL};
    const char *checked[] = {COMMON,
                             "-Og",
                             "-g",
                             "-DWM__DEBUG",
                             "-fno-omit-frame-pointer",
                             "-fsanitize=address,undefined,float-cast-overflow",
                             "-fno-sanitize-recover=all",
                             NULL};
#undef COMMON
    wm_status status = wm__run_cxx(source, debug ? checked : fast, unit, NULL);
    if (status == WM_OK)
        status = wm__read_file(output, library);
    unlink(output);
    return status == WM_OK && !debug ? wm__refuse_mutable_globals(source, library) : status;
}

wm_status wm__compile_for_cpu(const wm__job_source *source, wm__variant variant,
                              wm__binary *binary) {
    wm__buffer unit = {0}, version = {0};
    wm_status status = wm__make_unit(source, "cpu", variant, &unit);
    if (status == WM_OK)
        status = wm__describe_cxx(&version);
    const char *inputs[] = {wm_version(), WM__MACHINE,  source->cache->sources,
                            unit.data,    version.data, variant.debug ? "debug" : "",
                            NULL};
    if (status == WM_OK)
        status = wm__cache_locate(source->cache, inputs, ".so", binary->path);
    if (status == WM_OK && !wm__cache_load(binary->path, &binary->bytes) &&
        (status = build(source, unit.data, variant.debug, &binary->bytes)) == WM_OK)
        status = wm__cache_store(binary->path, &binary->bytes);
    wm__buffer_free(&unit);
    wm__buffer_free(&version);
    return status;
}
