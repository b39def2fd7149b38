#include "compile/cache.h"

#include "base/common.h"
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

static wm_status make_writable(const char *folder) {
    WM__TRY(wm__make_private_folder(folder));
    return access(folder, W_OK) == 0 ? WM_OK : wm__fail_errno("write to the cache", folder);
}

static wm_status choose_folder(char *folder) {
    const char *chosen = wm__variable("WARPMILL_CACHE"), *caches = wm__variable("XDG_CACHE_HOME");
    const char *home = wm__variable("HOME"), *temporary = wm__variable("TMPDIR");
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

// NVRTC and Clang know a header by its inode, and skip one that has taken over the number of a
// replaced one. So this writes in place, where runs that meet all write the same bytes.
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
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (fd < 0)
        return wm__fail_errno("create", path);
    wm_status status = wm__write_all(fd, path, file->text, file->size, 0);
    if (status == WM_OK && ftruncate(fd, (off_t)file->size) != 0)
        status = wm__fail_errno("write", path);
    return wm__close_written(fd, path, status);
}

uint64_t wm__hash_runtime(void) {
    uint64_t hash = 0;
    for (const wm__embedded_file *file = wm__embedded_files; file->path; file++)
        hash = XXH3_64bits_withSeed(file->text, file->size, hash);
    return hash;
}

wm_status wm__cache_open(wm__cache *cache) {
    if (cache->is_open)
        return WM_OK;
    char chosen[PATH_MAX];
    WM__TRY(choose_folder(chosen));
    // No link that someone could later redirect stays in the path.
    if (!realpath(chosen, cache->folder))
        return wm__fail_errno("open", chosen);
    // Whoever can write here chooses the code that this user runs.
    if (wm__check_private(cache->folder, "the cache", "set WARPMILL_CACHE to another") != WM_OK)
        return WM_ECOMPILE;
    WM__TRY(wm__format_path(cache->sources, "%s/sources-%016" PRIx64, cache->folder,
                            wm__hash_runtime()));
    for (const wm__embedded_file *file = wm__embedded_files; file->path; file++)
        WM__TRY(extract(cache->sources, file));
    cache->is_open = true;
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
        if (memcmp(&checksum, bytes->data + size, sizeof checksum) == 0) {
            wm__resize(bytes, size);
            return true;
        }
    }
    wm__buffer_free(bytes);
    return false;
}

wm_status wm__add_checksum(wm__buffer *bytes) {
    XXH128_hash_t checksum = XXH3_128bits(bytes->data, bytes->size);
    return wm__allocated(wm__append(bytes, &checksum, sizeof checksum));
}

wm_status wm__cache_store(const char *path, wm__buffer *bytes) {
    size_t size = bytes->size;
    WM__TRY(wm__add_checksum(bytes));
    wm_status status = wm__replace_file(path, bytes->data, bytes->size, 0600);
    wm__resize(bytes, size);
    return status;
}

// A run that is killed while it compiles leaves one.
static void remove_old_temporaries(const char *path) {
    const time_t an_hour_ago = time(NULL) - 3600;
    DIR *folder = opendir(path);
    for (struct dirent *entry; folder && (entry = readdir(folder));) {
        struct stat file;
        if (strlen(entry->d_name) == strlen(WM__UNFINISHED "XXXXXX") &&
            wm__starts_with(entry->d_name, WM__UNFINISHED) &&
            fstatat(dirfd(folder), entry->d_name, &file, 0) == 0 && file.st_mtime < an_hour_ago)
            unlinkat(dirfd(folder), entry->d_name, 0);
    }
    if (folder)
        closedir(folder);
}

wm_status wm__cache_make_temporary(const wm__cache *cache, char *path) {
    int fd;
    remove_old_temporaries(cache->folder);
    WM__TRY(wm__create_beside(cache->sources, 0600, path, &fd));
    return wm__close_written(fd, path, WM_OK);
}
