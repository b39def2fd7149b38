/* A job's file in, cached binaries out.
 *
 * The system's compiler preprocesses the file once. Both compilers get that text, so they see the
 * same job, and its hash covers every header that the job includes. */
#ifndef WM_COMPILE_COMPILE_H
#define WM_COMPILE_COMPILE_H

#include "compile/cache.h"
#include "job/abi.h"

/* Where a job's file, or a flow's main.c, is. */
typedef struct {
    char path[PATH_MAX];
    bool is_embedded; /* The path is within the cache's sources. */
    bool is_flow;
} wm__job_place;

typedef struct {
    const wm__cache *cache;
    char path[PATH_MAX];
    wm__buffer text;     /* Preprocessed, with #line directives. */
    wm__buffer own_text; /* Without those, blanks or warpmill's headers: what makes it this job. */
    wm__buffer epilogue; /* Code that follows the runtime, and is not preprocessed here. */
} wm__job_source;

typedef struct {
    char path[PATH_MAX];
    wm__buffer bytes;
} wm__binary;

enum { WM__GPU_HALVES = 2, WM__MOST_MACROS = 16 };

typedef struct {
    wm__stage stage;
    bool keeps_pairs;                   /* The result is a dataset. */
    bool only_pairs;                    /* No input is text. */
    bool debug;                         /* Under the sanitizers. CPU only. */
    bool reads_columns;                 /* An input is an Arrow table, or Parquet. */
    bool writes_escaped, reads_escaped; /* Text passes between steps: see job/escapes.h. */
    bool writes_table;                  /* As CSV, JSON Lines or Parquet. */
} wm__variant;

/* ---- places.c ---- */

/* `name` is a path or an example's name. A path starts from the folder of `flow`, if there is one.
 */
wm_status wm__find_job(const char *name, const wm__job_place *flow, wm__job_place *place);
/* Fills a PATH_MAX array. */
wm_status wm__job_path(const wm__cache *cache, const wm__job_place *place, char *path);

/* ---- source.c ---- */

/* `macros` are strings such as -DNAME=1. */
wm_status wm__preprocess(const wm__cache *cache, const wm__job_place *place,
                         const wm__strings *macros, wm__job_source *source);
wm_status wm__check_is_job(const wm__job_source *source);
/* All that is compiled for `target`, which is "cpu" or "gpu". */
wm_status wm__make_unit(const wm__job_source *source, const char *target, wm__variant variant,
                        wm__buffer *unit);

/* ---- cxx.c ---- */

/* Runs the C++ compiler with the flags that say what a job means, then `flags`. */
wm_status wm__run_cxx(const wm__job_source *source, const char *const *flags, const char *input,
                      wm__buffer *output);
/* The compiler's name and version. */
wm_status wm__describe_cxx(wm__buffer *text);
wm_status wm__compile_for_cpu(const wm__job_source *source, wm__variant variant,
                              wm__binary *binary);
wm_status wm__compile_unit_for_cpu(const wm__job_source *source, const char *unit, bool is_kernel,
                                   bool debug, wm__binary *binary);

/* Compiles a flow's main.c, or a policy, and gives the library's path (PATH_MAX). */
wm_status wm__compile_host_c(const wm__cache *cache, const wm__job_place *place, bool debug,
                             char *library);

/* Compiles C++ for the host, as a library. */
wm_status wm__compile_plugin(const wm__cache *cache, const char *name, const char *text,
                             const char *const *flags, wm__binary *binary);

/* ---- nvrtc.c ---- */

/* Loads NVRTC, once. `architecture` is 90 for sm_90, or 0 to check for none. */
wm_status wm__check_nvrtc(unsigned architecture, int *major, int *minor);
wm_status wm__compile_for_gpu(const wm__job_source *source, wm__variant variant,
                              unsigned architecture, wm__binary halves[WM__GPU_HALVES]);
/* In one piece. Full CUDA has all of CUDA's declarations, and may fuse a product with a sum. */
wm_status wm__compile_unit_for_gpu(const wm__job_source *source, const char *unit, bool is_cuda,
                                   unsigned architecture, wm__binary *binary);

/* ---- diagnostics.c ---- */

/* Describes a compiler's errors in terms of the user's own files, and returns WM_ECOMPILE. */
wm_status wm__report_errors(const wm__job_source *source, const char *log);
wm_status wm__report_mutable_global(const wm__job_source *source, const char *name);

/* ---- symbols.c ---- */

wm_status wm__refuse_mutable_globals(const wm__job_source *source, const wm__buffer *library);
/* Whether it calls a function of math.h whose result is not defined to the last bit. */
bool wm__calls_inexact_math(const wm__buffer *library);
/* Whether a function of the user's was not inlined, as one that is recursive never is. */
bool wm__may_recurse(const wm__buffer *cubin);
/* Copies a constant's first bytes. False if there is none. */
bool wm__read_symbol(const wm__buffer *elf, const char *name, void *bytes, size_t size);

#endif
