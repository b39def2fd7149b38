#include "compile/compile.h"

#include "base/common.h"
#include "base/files.h"
#include "base/libraries.h"
#include "base/process.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// These make a job mean on the CPU what it means on a GPU.
static const char *const job_language[] = {
    "-x",
    "c++",
    "-std=c++20",
    "-pedantic-errors",
    "-nostdinc",
    "-fsigned-char",
    "-ffp-contract=off",
    "-Werror=return-type",
    "-fno-strict-aliasing",
    "-fno-exceptions",
    "-fno-threadsafe-statics",
    "-fno-math-errno",
    NULL,
};

// The C++ compiler's driver compiles C too.
static const char *const host_language[] = {"-x", "c", "-std=gnu11", NULL};

static const char *const plugin_language[] = {"-x", "c++", "-std=c++20", NULL};

static const char *compiler(void) {
    const char *chosen = wm__variable("WARPMILL_CXX");
    return chosen ? chosen : "c++";
}

static wm_status run(const char *const *argv, const char *input, wm__outcome *outcome) {
    wm_status status = wm__run_program(
        argv, input,
        "jobs need a C++ compiler: install g++ (apt install g++), or with the wheel its extra "
        "(pip install 'warpmill[compiler]'), or name one in WARPMILL_CXX",
        outcome);
    return status == WM_OK || status == WM_ENOMEM ? status : WM_ECOMPILE;
}

// What is compiled: a job, or else something for the host alone.
typedef struct {
    const wm__cache *cache;
    const char *const *language;
    const wm__job_source *job;
    const char *name;
} subject;

enum { MOST_ARGUMENTS = 64 };

// These lists end with NULL. Returns the new end.
static const char **add_flags(const char **end, const char *const *flags) {
    while ((*end = *flags++))
        end++;
    return end;
}

static wm_status run_compiler(subject what, const char *const *flags, const char *input,
                              wm__buffer *output) {
    char libc[PATH_MAX];
    WM__TRY(wm__format_path(libc, "-I%s/src/job/libc", what.cache->sources));
    const char *argv[MOST_ARGUMENTS] = {compiler(), "-fdiagnostics-color=never", libc};
    add_flags(add_flags(argv + (what.job ? 3 : 2), what.language), flags);
    wm__outcome outcome;
    wm_status status = run(argv, input, &outcome);
    if (status == WM_OK && !outcome.succeeded)
        status = what.job ? wm__report_errors(what.job, outcome.errors.data)
                          : wm__fail(WM_ECOMPILE, "%s does not compile:\n%.*s", what.name,
                                     (int)wm__max(outcome.errors.size, 1) - 1, outcome.errors.data);
    if (status == WM_OK && output) {
        *output = outcome.output;
        outcome.output = (wm__buffer){0};
    }
    wm__outcome_free(&outcome);
    return status;
}

wm_status wm__run_cxx(const wm__job_source *source, const char *const *flags, const char *input,
                      wm__buffer *output) {
    return run_compiler((subject){source->cache, job_language, .job = source}, flags, input,
                        output);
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

static wm_status build(subject what, const char *text, const char *const *flags,
                       wm__buffer *library) {
    char output[PATH_MAX];
    WM__TRY(wm__cache_make_temporary(what.cache, output));
    const char *all[MOST_ARGUMENTS];
    add_flags(
        add_flags(all, (const char *[]){"-shared", "-fPIC", "-pipe", "-o", output, "-", NULL}),
        flags);
    wm_status status = run_compiler(what, all, text, NULL);
    if (status == WM_OK)
        status = wm__read_file(output, library);
    unlink(output);
    return status;
}

// Builds a shared library, unless the cache has it.
static wm_status provide(subject what, const char *text, const char *const *flags, bool debug,
                         wm__binary *binary) {
    wm__buffer version = {0};
    wm_status status = wm__describe_cxx(&version);
    const char *inputs[MOST_ARGUMENTS] = {wm_version(), WM__MACHINE, what.cache->sources,
                                          text,         compiler(),  version.data};
    add_flags(add_flags(inputs + 6, what.language), flags);
    if (status == WM_OK)
        status = wm__cache_locate(what.cache, inputs, ".so", binary->path);
    wm__buffer_free(&version);
    if (status != WM_OK || wm__cache_load(binary->path, &binary->bytes))
        return status;
    WM__TRY(build(what, text, flags, &binary->bytes));
    if (what.job && !debug)
        WM__TRY(wm__refuse_mutable_globals(what.job, &binary->bytes));
    return wm__cache_store(binary->path, &binary->bytes);
}

// For short_run in job/python/characters.h. NULL if there is none.
static const char *vector_flag(const wm__job_source *source) {
    bool has_ssse3 = false;
#ifdef __x86_64__
    has_ssse3 = __builtin_cpu_supports("ssse3");
#endif
    return source->epilogue.size && has_ssse3 ? "-mssse3" : NULL;
}

wm_status wm__compile_unit_for_cpu(const wm__job_source *source, const char *unit, bool is_kernel,
                                   bool debug, wm__binary *binary) {
    char runtime[PATH_MAX];
    WM__TRY(wm__format_path(runtime, "-I%s/src/job", source->cache->sources));
    // Signed overflow is left undefined only where the sanitizer is to report it.
    // Leaving out the C++ library saves time at every link and load.
    // In a job, GCC would copy a text's two words as a vector, whose load waits for both stores.
    const char *fast[] = {runtime,
                          "-fvisibility=hidden",
                          is_kernel ? "-O3" : "-O2",
                          is_kernel ? "-ftree-slp-vectorize" : "-fno-tree-slp-vectorize",
                          "-fwrapv",
                          "-nodefaultlibs",
                          "-Wl,-z,defs",
                          "-lm",
                          "-lc",
                          "-lgcc",
                          vector_flag(source),
                          NULL};
    const char *checked[] = {runtime,
                             "-fvisibility=hidden",
                             "-Og",
                             "-g",
                             "-DWM__DEBUG",
                             "-fno-omit-frame-pointer",
                             "-fsanitize=address,undefined,float-cast-overflow",
                             "-fno-sanitize-recover=all",
                             "-ftrapv", // Or `x + 1 < x` is folded before it is checked.
                             NULL};
    return provide((subject){source->cache, job_language, .job = source}, unit,
                   debug ? checked : fast, debug, binary);
}

wm_status wm__compile_for_cpu(const wm__job_source *source, wm__variant variant,
                              wm__binary *binary) {
    wm__buffer unit = {0};
    wm_status status = wm__make_unit(source, "cpu", variant, &unit);
    if (status == WM_OK)
        status = wm__compile_unit_for_cpu(source, unit.data, false, variant.debug, binary);
    wm__buffer_free(&unit);
    return status;
}

wm_status wm__compile_host_c(const wm__cache *cache, const wm__job_place *place, bool debug,
                             char *library) {
    char path[PATH_MAX], include[PATH_MAX];
    WM__TRY(wm__job_path(cache, place, path));
    WM__TRY(wm__format_path(include, "-I%s/include", cache->sources));
    // The flow then finds this library by its name, even if a program opened it for itself alone.
    const char *self;
    WM__TRY(wm__own_library(&self));
    const char *flags[] = {"-g",
                           "-O2",
                           "-Werror=implicit-function-declaration",
                           "-Werror=int-conversion",
                           "-Werror=format",
                           "-Wl,--as-needed",
                           "-x",
                           "none",
                           self,
                           "-lm",
                           debug ? "-fsanitize=address,undefined" : NULL,
                           NULL};
    subject flow = {cache, host_language, .name = path};
    wm__buffer text = {0};
    wm__binary binary = {0};
    WM__TRY(run_compiler(flow, (const char *[]){"-E", include, path, NULL}, "", &text));
    wm_status status = provide(flow, text.data, flags, debug, &binary);
    strcpy(library, binary.path);
    wm__buffer_free(&text);
    wm__buffer_free(&binary.bytes);
    return status;
}

wm_status wm__compile_plugin(const wm__cache *cache, const char *name, const char *text,
                             const char *const *flags, wm__binary *binary) {
    return provide((subject){cache, plugin_language, .name = name}, text, flags, false, binary);
}
