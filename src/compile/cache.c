#include "compile/cache.h"

#include "base/files.h"
#include "compile/embedded.h"

#include <dirent.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define TEMPORARY_PREFIX "warpmill-unfinished-"

static wm_status make_writable(const char *folder) {
    WM__TRY(wm__make_private_folder(folder));
    return access(folder, W_OK) == 0 ? WM_OK : wm__fail_errno("write to the cache", folder);
}

static const char *variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static wm_status choose_folder(char *folder) {
    const char *chosen = variable("WARPMILL_CACHE"), *caches = variable("XDG_CACHE_HOME");
    const char *home = variable("HOME"), *temporary = variable("TMPDIR");
    if (chosen) {
        WM__TRY(wm__format_path(folder, "%s", chosen));
        return make_writable(folder);
    }
    if (caches || home) {
        WM__TRY(wm__format_path(folder, "%s%s/warpmill", caches ? caches : home,
                                caches ? "" : "/.cache"));
        if (make_writable(folder) == WM_OK)
            return WM_OK;
    }
    WM__TRY(wm__format_path(folder, "%s/warpmill-cache-%u", temporary ? temporary : "/tmp",
                            (unsigned)geteuid()));
    return make_writable(folder);
}

static wm_status open_temporary(const char *beside, char *path, int *fd) {
    WM__TRY(wm__format_path(path, "%.*s" TEMPORARY_PREFIX "XXXXXX",
                            (int)(wm__base_name(beside) - beside), beside));
    return (*fd = mkostemp(path, O_CLOEXEC)) < 0 ? wm__fail_errno("create", path) : WM_OK;
}

static wm_status write_by_rename(const char *path, const char *bytes, size_t size,
                                 const XXH128_hash_t *checksum) {
    char temporary[PATH_MAX];
    int fd;
    WM__TRY(open_temporary(path, temporary, &fd));
    wm_status status = wm__write_all(fd, path, bytes, size, WM__AT_END);
    if (status == WM_OK && checksum)
        status = wm__write_all(fd, path, checksum, sizeof *checksum, WM__AT_END);
    status = wm__close_written(fd, path, status);
    if (status == WM_OK && rename(temporary, path) != 0)
        status = wm__fail_errno("create", path);
    if (status != WM_OK)
        unlink(temporary);
    return status;
}

static wm_status extract(const char *folder, const wm__embedded_file *file) {
    char path[PATH_MAX];
    WM__TRY(wm__format_path(path, "%s/%s", folder, file->path));
    wm__buffer found = {0};
    bool intact = wm__read_file(path, &found) == WM_OK && found.size == file->size &&
                  memcmp(found.data, file->text, file->size) == 0;
    wm__buffer_free(&found);
    if (intact)
        return WM_OK;
    WM__TRY(wm__make_parents(path, 0700));
    return write_by_rename(path, file->text, file->size, NULL);
}

wm_status wm__cache_open(wm__cache *cache) {
    char chosen[PATH_MAX];
    WM__TRY(choose_folder(chosen));
    // No link that someone could later redirect stays in the path.
    if (!realpath(chosen, cache->folder))
        return wm__fail_errno("open", chosen);
    // Whoever can write here chooses the code that this user runs.
    if (wm__check_private(cache->folder, "the cache", "set WARPMILL_CACHE to another") != WM_OK)
        return WM_ECOMPILE;
    uint64_t hash = 0;
    for (const wm__embedded_file *file = wm__embedded_files; file->path; file++)
        hash = XXH3_64bits_withSeed(file->text, file->size, hash);
    WM__TRY(wm__format_path(cache->sources, "%s/sources-%016" PRIx64, cache->folder, hash));
    for (const wm__embedded_file *file = wm__embedded_files; file->path; file++)
        WM__TRY(extract(cache->sources, file));
    return WM_OK;
}

wm_status wm__cache_locate(const wm__cache *cache, const char *const *inputs, const char *suffix,
                           char *path) {
    wm__buffer joined = {0};
    for (; *inputs; inputs++)
        wm__append(&joined, *inputs, strlen(*inputs) + 1);
    XXH128_hash_t hash = XXH3_128bits(joined.data, joined.size);
    wm_status status = wm__buffer_status(&joined);
    wm__buffer_free(&joined);
    WM__TRY(status);
    return wm__format_path(path, "%s/%016" PRIx64 "%016" PRIx64 "%s", cache->folder, hash.high64,
                           hash.low64, suffix);
}

bool wm__cache_load(const char *path, wm__buffer *bytes) {
    XXH128_hash_t checksum;
    if (wm__read_file(path, bytes) == WM_OK && bytes->size > sizeof checksum) {
        size_t size = bytes->size - sizeof checksum;
        checksum = XXH3_128bits(bytes->data, size);
        if (memcmp(&checksum, bytes->data + size, sizeof checksum) == 0)
            return wm__resize(bytes, size), true;
    }
    wm__buffer_free(bytes);
    return false;
}

wm_status wm__cache_store(const char *path, const wm__buffer *bytes) {
    XXH128_hash_t checksum = XXH3_128bits(bytes->data, bytes->size);
    return write_by_rename(path, bytes->data, bytes->size, &checksum);
}

// A run that is killed while it compiles leaves one.
static void remove_old_temporaries(const char *path) {
    const time_t an_hour_ago = time(NULL) - 3600;
    DIR *folder = opendir(path);
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        struct stat file;
        if (strlen(entry->d_name) == strlen(TEMPORARY_PREFIX "XXXXXX") &&
            strncmp(entry->d_name, TEMPORARY_PREFIX, strlen(TEMPORARY_PREFIX)) == 0 &&
            fstatat(dirfd(folder), entry->d_name, &file, 0) == 0 && file.st_mtime < an_hour_ago)
            unlinkat(dirfd(folder), entry->d_name, 0);
    }
    if (folder)
        closedir(folder);
}

wm_status wm__cache_make_temporary(const wm__cache *cache, char *path) {
    int fd;
    remove_old_temporaries(cache->folder);
    WM__TRY(open_temporary(cache->sources, path, &fd));
    return wm__close_written(fd, path, WM_OK);
}
