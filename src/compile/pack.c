#include "compile/pack.h"

#include "base/files.h"
#include "base/hash.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FORMAT_NAME "warpmill pack "
#define FORMAT FORMAT_NAME "1"
#define TARGETS "targets cpu"

unsigned wm__parse_architecture(const char *text) {
    size_t digits = wm__starts_with(text, "sm_") ? strspn(text + 3, "0123456789") : 0;
    return digits && digits < 5 && !text[3 + digits] ? (unsigned)strtoul(text + 3, NULL, 10) : 0;
}

uint64_t wm__hash_helper(const wm__job_place *place, const wm__strings *macros) {
    uint64_t hash = wm__hash(place->path, strlen(place->path), 0);
    WM__FOR (macro, *macros)
        wm__mix_text(&hash, *macro);
    return hash | 1;
}

void wm__name_entry(wm__pack_entry entry, char name[WM__ENTRY_BYTES]) {
    static const char *const stages[WM__STAGES] = {
        [WM__MAP_ONLY] = "map-only", [WM__MAP_TASK] = "map", [WM__REDUCE_TASK] = "reduce"};
    char helper[32] = "", target[32] = "so";
    wm__variant variant = entry.variant;
    if (entry.helper)
        snprintf(helper, sizeof helper, "%016" PRIx64 "-", entry.helper);
    if (entry.architecture)
        snprintf(target, sizeof target, "sm_%u-%d.cubin", entry.architecture, entry.half);
    snprintf(name, WM__ENTRY_BYTES, "job/%s%s%s%s%s%s%s.%s", helper,
             stages[variant.stage] ? stages[variant.stage] : "whole",
             variant.only_pairs      ? "-from-pairs"
             : variant.reads_columns ? "-from-columns"
                                     : "",
             variant.reads_escaped ? "-from-step" : "", variant.keeps_pairs ? "-to-pairs" : "",
             variant.writes_escaped ? "-to-step" : "", variant.debug ? "-debug" : "", target);
}

// All but the GPUs.
static wm_status describe_runtime(wm__buffer *text) {
    wm__appendf(text, FORMAT "\nruntime %s %s %016" PRIx64 "\n" TARGETS, wm_version(), WM__MACHINE,
                wm__hash_runtime());
    return wm__buffer_status(text);
}

wm_status wm__describe_pack(const unsigned *architectures, wm__buffer *text) {
    WM__TRY(describe_runtime(text));
    for (; *architectures; architectures++)
        wm__appendf(text, " sm_%u", *architectures);
    return wm__allocated(wm__append(text, "\n", 1));
}

bool wm__is_pack(const char *folder) {
    char path[PATH_MAX];
    return *folder && wm__format_path(path, "%s/" WM_PACK_FILE, folder) == WM_OK &&
           access(path, F_OK) == 0;
}

static wm_status refuse_damage(const wm__job_pack *pack, const char *name) {
    return wm__fail(WM_ECOMPILE, "%s/%s is missing or damaged; unpack or pack the job again",
                    pack->folder, name);
}

static wm_status parse_description(wm__job_pack *pack, char *text, const char *ours) {
    if (!wm__starts_with(text, FORMAT_NAME) || !strchr(text, '\n'))
        return refuse_damage(pack, WM_PACK_FILE);
    if (!wm__starts_with(text, FORMAT "\n"))
        return wm__fail(WM_ECOMPILE,
                        "%s is a \"%.*s\", and this warpmill reads only \"" FORMAT "\"; run its "
                        "own bin/warpmill, or pack the job again",
                        pack->folder, (int)strcspn(text, "\n"), text);
    if (!wm__starts_with(text, ours))
        return wm__fail(WM_ECOMPILE,
                        "%s was packed by another build of warpmill; run its own bin/warpmill, or "
                        "pack the job again",
                        pack->folder);
    char *rest = text + strlen(ours), *target;
    for (size_t count = 0; (target = strtok_r(NULL, " \n", &rest)); count++)
        if (count == WM__MOST_ARCHITECTURES ||
            !(pack->architectures[count] = wm__parse_architecture(target)))
            return refuse_damage(pack, WM_PACK_FILE);
    return WM_OK;
}

static wm_status read_description(wm__job_pack *pack) {
    char path[PATH_MAX];
    wm__buffer text = {0}, ours = {0};
    WM__TRY(wm__format_path(path, "%s/" WM_PACK_FILE, pack->folder));
    wm_status status = wm__read_file(path, &text);
    if (status == WM_OK && (status = describe_runtime(&ours)) == WM_OK)
        status = parse_description(pack, text.data, ours.data);
    wm__buffer_free(&text);
    wm__buffer_free(&ours);
    return status;
}

static wm_status load(const wm__job_pack *pack, const char *name, wm__binary *file) {
    WM__TRY(wm__format_path(file->path, "%s/%s", pack->folder, name));
    return wm__cache_load(file->path, &file->bytes) ? WM_OK : refuse_damage(pack, name);
}

static wm_status read_definition(wm__job_pack *pack) {
    wm__binary file = {0};
    wm_status status = load(pack, WM__PACK_DEFINITION, &file);
    for (size_t at = 0; status == WM_OK && at < file.bytes.size;
         at += strlen(file.bytes.data + at) + 1)
        status = wm__add_string(&pack->definition, file.bytes.data + at);
    wm__buffer_free(&file.bytes);
    if (status == WM_OK && WM__SIZE(pack->definition) % 2 == 0)
        return refuse_damage(pack, WM__PACK_DEFINITION);
    return status;
}

wm_status wm__pack_open(const char *folder, wm__job_pack *pack) {
    *pack = (wm__job_pack){.folder = ""};
    if (!realpath(folder, pack->folder))
        return wm__fail_errno("open", folder);
    WM__TRY(read_description(pack));
    return read_definition(pack);
}

void wm__pack_free(wm__job_pack *pack) {
    wm__strings_free(&pack->definition);
    *pack = (wm__job_pack){.folder = ""};
}

// Machine code runs on later GPUs of the same generation.
wm_status wm__pack_match(const wm__job_pack *pack, unsigned *architecture) {
    unsigned best = 0;
    for (const unsigned *packed = pack->architectures; *packed; packed++)
        if (*packed / 10 == *architecture / 10 && *packed <= *architecture && *packed > best)
            best = *packed;
    if (!best)
        return wm__fail(WM_EDEVICE, "%s has no code for this GPU; pack the job with sm_%u too",
                        pack->folder, *architecture);
    *architecture = best;
    return WM_OK;
}

bool wm__pack_has(const wm__job_pack *pack, wm__pack_entry entry) {
    char name[WM__ENTRY_BYTES], path[PATH_MAX];
    wm__name_entry(entry, name);
    return *pack->folder && wm__format_path(path, "%s/%s", pack->folder, name) == WM_OK &&
           access(path, F_OK) == 0;
}

wm_status wm__pack_load(const wm__job_pack *pack, wm__pack_entry entry, wm__binary *binary) {
    char name[WM__ENTRY_BYTES];
    wm__name_entry(entry, name);
    return load(pack, name, binary);
}
