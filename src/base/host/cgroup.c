#include "base/host/cgroup.h"

#include "base/host/kernel_files.h"

#include <limits.h>
#include <stdio.h>

typedef struct {
    bool is_version_2;
    char folder[2 * PATH_MAX];
    size_t mount_bytes; // Of the folder's path, those that name the top of the hierarchy.
} group;

static bool lists(const char *list, const char *word) {
    for (size_t size; *list; list += size + (list[size] == ',')) {
        size = strcspn(list, ",");
        if (size == strlen(word) && strncmp(list, word, size) == 0)
            return true;
    }
    return false;
}

// Lines are ID:CONTROLLERS:PATH. Version 2 names none, and has those that version 1 does not.
static bool find_own_path(const char *controller, char *path, bool *is_version_2) {
    FILE *file = fopen("/proc/self/cgroup", "re");
    char line[PATH_MAX];
    *path = '\0';
    *is_version_2 = true;
    while (file && *is_version_2 && fgets(line, sizeof line, file)) {
        char *rest = line;
        strsep(&rest, ":");
        const char *controllers = strsep(&rest, ":");
        if (!rest || (*controllers && !lists(controllers, controller)))
            continue;
        *is_version_2 = !*controllers;
        snprintf(path, PATH_MAX, "%.*s", (int)strcspn(rest, "\n"), rest);
    }
    if (file)
        fclose(file);
    return *path;
}

// Blanks and backslashes in a mount's paths are three octal digits after a backslash.
static void unescape(char *path) {
    char *to = path;
    for (const char *at = path; *at; to++) {
        const bool is_escape = *at == '\\' && strspn(at + 1, "01234567") >= 3;
        *to = (char)(is_escape ? (at[1] - '0') << 6 | (at[2] - '0') << 3 | (at[3] - '0') : *at);
        at += is_escape ? 4 : 1;
    }
    *to = '\0';
}

// A container sees only the part of the hierarchy below the mount's root.
static bool lies_in_mount(const char *line, const char *controller, const char *path, group *own) {
    char root[4096], mount[4096], type[16], options[256];
    const char *dash = strstr(line, " - ");
    if (!dash || sscanf(line, "%*s %*s %*s %4095s %4095s", root, mount) != 2 ||
        sscanf(dash, " - %15s %*s %255s", type, options) != 2 ||
        strcmp(type, own->is_version_2 ? "cgroup2" : "cgroup") != 0 ||
        (!own->is_version_2 && !lists(options, controller)))
        return false;
    unescape(root);
    unescape(mount);
    if (strcmp(root, "/") != 0 && (!wm__take_prefix(&path, root) || (*path && *path != '/')))
        return false;
    own->mount_bytes = strlen(mount);
    snprintf(own->folder, sizeof own->folder, "%s%s", mount, strcmp(path, "/") == 0 ? "" : path);
    return true;
}

static bool find_group(const char *controller, group *own) {
    char path[PATH_MAX], line[2 * PATH_MAX];
    if (!find_own_path(controller, path, &own->is_version_2))
        return false;
    FILE *file = fopen("/proc/self/mountinfo", "re");
    bool is_found = false;
    while (file && !is_found && fgets(line, sizeof line, file))
        is_found = lies_in_mount(line, controller, path, own);
    if (file)
        fclose(file);
    return is_found;
}

static uint64_t least_limit(const char *controller, uint64_t (*limit_of)(const group *)) {
    group at;
    uint64_t least = UINT64_MAX;
    if (!find_group(controller, &at))
        return least;
    for (char *end = strchr(at.folder, '\0'); end; end = strrchr(at.folder + at.mount_bytes, '/')) {
        *end = '\0';
        least = wm__min(least, limit_of(&at));
    }
    return least;
}

typedef struct {
    char text[sizeof(group) + 64];
} file_path;

static file_path path_of(const group *at, const char *name) {
    file_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", at->folder, name);
    return path;
}

static uint64_t number_in(const group *at, const char *name, const char *prefix) {
    const file_path path = path_of(at, name);
    return wm__find_number(path.text, prefix, 1);
}

// Past memory.high, a process that cannot give memory back all but stops.
static uint64_t memory_left(const group *at) {
    const bool is_2 = at->is_version_2;
    const uint64_t limit =
        is_2 ? wm__min(number_in(at, "memory.max", ""), number_in(at, "memory.high", ""))
             : number_in(at, "memory.limit_in_bytes", "");
    // Version 1 writes no limit as a number just under 2^63.
    if (limit >= (uint64_t)1 << 62)
        return UINT64_MAX;
    const uint64_t own = number_in(at, "memory.stat", is_2 ? "anon " : "total_rss ");
    const uint64_t shared = number_in(at, "memory.stat", is_2 ? "shmem " : "total_shmem ");
    const uint64_t used = (own == UINT64_MAX ? 0 : own) + (shared == UINT64_MAX ? 0 : shared);
    return limit - wm__min(limit, used);
}

// cpu.max holds the quota, and then the period.
static uint64_t cores_allowed(const group *at) {
    const uint64_t quota = number_in(at, at->is_version_2 ? "cpu.max" : "cpu.cfs_quota_us", "");
    char prefix[32];
    if (quota == UINT64_MAX)
        return UINT64_MAX;
    snprintf(prefix, sizeof prefix, "%lu ", (unsigned long)quota);
    const uint64_t period = at->is_version_2 ? number_in(at, "cpu.max", prefix)
                                             : number_in(at, "cpu.cfs_period_us", "");
    return period && period != UINT64_MAX ? wm__divide_up(quota, period) : UINT64_MAX;
}

uint64_t wm__cgroup_memory(void) {
    return least_limit("memory", memory_left);
}

uint64_t wm__cgroup_cores(void) {
    return least_limit("cpu", cores_allowed);
}
