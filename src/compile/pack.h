/* A pack: a folder with a job that is already compiled, and the runtime that it was compiled for.
 * docs/hadoop-tasks.md has the format. Its binaries are the cache's entries under other names. */
#ifndef WM_COMPILE_PACK_H
#define WM_COMPILE_PACK_H

#include "compile/compile.h"

#define WM__PACK_DEFINITION "job/definition"

enum { WM__MOST_ARCHITECTURES = 32, WM__ENTRY_BYTES = 128 };

typedef struct {
    char folder[PATH_MAX];                              /* Empty if there is no pack. */
    unsigned architectures[WM__MOST_ARCHITECTURES + 1]; /* They end with 0. */
    wm__strings definition; /* Strings: the job's name, then each parameter's name and value. */
} wm__job_pack;

/* One binary of a pack. */
typedef struct {
    /* A built-in job that the packed one needs, by a hash of its path and macros; or 0. */
    uint64_t helper;
    wm__variant variant;
    unsigned architecture; /* 0 for the CPU. */
    int half;
} wm__pack_entry;

/* 90 for sm_90, and 0 for anything that is not of that form. */
unsigned wm__parse_architecture(const char *text);
uint64_t wm__hash_helper(const wm__job_place *place, const wm__strings *macros);
/* Its path within the pack. */
void wm__name_entry(wm__pack_entry entry, char name[WM__ENTRY_BYTES]);
/* The text of WM_PACK_FILE. */
wm_status wm__describe_pack(const unsigned *architectures, wm__buffer *text);

bool wm__is_pack(const char *folder);
/* Refuses another version of the format, or of the runtime. Free the pack even then. */
wm_status wm__pack_open(const char *folder, wm__job_pack *pack);
void wm__pack_free(wm__job_pack *pack);

/* Changes a GPU's architecture to the best packed one that it can run. */
wm_status wm__pack_match(const wm__job_pack *pack, unsigned *architecture);
bool wm__pack_has(const wm__job_pack *pack, wm__pack_entry entry);
wm_status wm__pack_load(const wm__job_pack *pack, wm__pack_entry entry, wm__binary *binary);

#endif
