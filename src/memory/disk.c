/* The files that hold spills. */
#include "memory/spill.h"

#include "base/common.h"
#include "base/files.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/statfs.h>
#include <unistd.h>

// Mapping a spill, or freeing its space, works in whole pages of the largest size in use.
enum { ALIGNMENT = 64 << 10 };

bool wm__is_on_disk(const char *folder) {
    struct statfs system;
    return statfs(folder, &system) != 0 ||
           (system.f_type != TMPFS_MAGIC && system.f_type != RAMFS_MAGIC);
}

bool wm__is_writable_folder(const char *path) {
    struct stat found;
    if (stat(path, &found) == 0 && !S_ISDIR(found.st_mode)) {
        errno = ENOTDIR;
        return false;
    }
    return access(path, W_OK | X_OK) == 0;
}

const char *wm__usual_temp_dir(void) {
    const char *usual[] = {getenv("TMPDIR"), "/tmp", "/var/tmp", "."};
    for (size_t i = 0; i < WM__COUNT(usual); i++)
        if (usual[i] && wm__is_writable_folder(usual[i]) && wm__is_on_disk(usual[i]))
            return usual[i];
    return NULL;
}

wm_status wm__blame_temp_dir(wm_status status) {
    return status == WM_EIO ? wm__fail(status, "%s (--temp-dir)", wm_last_error()) : status;
}

// A salt of 0 asks for a new one.
static wm_status choose_key(const wm__disk *disk, uint32_t number, uint32_t *salt,
                            wm__bits256 *key) {
    if (!disk->named)
        return wm__random(key, sizeof *key);
    while (!*salt)
        WM__TRY(wm__random(salt, sizeof *salt));
    return wm__hkdf(&disk->key, sizeof disk->key, (uint32_t[]){number, *salt}, 2 * sizeof number,
                    "runs", key);
}

static wm_status add_file(wm__disk *disk, const char *folder, uint32_t number, uint32_t salt,
                          int flags, wm__spill_file **added) {
    char path[PATH_MAX];
    wm__bits256 key = {{0}};
    int fd;
    WM__TRY(disk->is_secret ? choose_key(disk, number, &salt, &key) : WM_OK);
    WM__TRY(disk->named ? wm__format_path(path, "%s/runs-%u", folder, number)
                        : wm__name_temporary(path, folder));
    if (!disk->named)
        WM__TRY(wm__open_temporary(folder, &fd));
    else if ((fd = open(path, flags | O_CLOEXEC | O_NOFOLLOW, 0600)) < 0)
        return wm__fail_errno("open", path);
    wm__spill_file *file = malloc(sizeof *file);
    char *name = strdup(path);
    if (!file || !name || !WM__PUSH(disk->files, file)) {
        free(file);
        free(name);
        close(fd);
        return wm__fail_memory();
    }
    *file = (wm__spill_file){fd, number, salt, disk->is_secret, key,
                             0,  0,      name, !disk->named,    &disk->bytes};
    *added = file;
    return WM_OK;
}

wm_status wm__disk_reopen(wm__disk *disk, uint32_t number, uint32_t salt, wm__spill_file **file) {
    WM__FOR (open_file, disk->files) {
        if ((*open_file)->number == number) {
            *file = *open_file;
            return WM_OK;
        }
    }
    return add_file(disk, *disk->folders.items, number, salt, O_RDONLY, file);
}

static uint64_t room_for(const wm__spill_file *file, const wm__spill *spill) {
    return spill->plain ? wm__round_up(spill->bytes, ALIGNMENT)
                        : wm__divide_up(spill->bytes, wm__page_data_bytes(file)) * WM__PAGE_BYTES;
}

static bool allocate_up_to(wm__spill_file *file, uint64_t end) {
    if (fallocate(file->fd, 0, (off_t)file->allocated, (off_t)(end - file->allocated)) != 0 &&
        errno != EOPNOTSUPP && errno != EINTR)
        return false;
    file->allocated = end;
    return true;
}

// Small spills of several writers would cut the files into pieces that take long to free.
static wm_status make_space(wm__spill_file *file, uint64_t end) {
    uint64_t ahead =
        file->is_temporary ? wm__min(end / 8, 16 * WM__MIB) / WM__PAGE_BYTES * WM__PAGE_BYTES : 0;
    if (end <= file->allocated || (ahead && allocate_up_to(file, end + ahead)) ||
        allocate_up_to(file, end))
        return WM_OK;
    return wm__fail_errno("write", file->path);
}

static wm_status reserve_in_folder(wm__disk *disk, wm__disk_writer *writer, wm__spill *spill) {
    if (!writer->file) {
        char **folders = disk->folders.items;
        pthread_mutex_lock(&disk->lock);
        wm_status status = add_file(disk, folders[writer->folder % WM__SIZE(disk->folders)],
                                    disk->files_made, 0, O_RDWR | O_CREAT | O_TRUNC, &writer->file);
        disk->files_made += 1 + disk->numbers_skipped;
        pthread_mutex_unlock(&disk->lock);
        WM__TRY(status);
    }
    wm__spill_file *file = writer->file;
    uint64_t start = spill->plain ? wm__round_up(file->end, ALIGNMENT) : file->end;
    uint64_t room = room_for(file, spill);
    // Spills that never leave the page cache need no blocks, which a disk can take seconds to
    // discard. But a full folder must show in time to try the next, and a plain spill has no hashes
    // to show a write that fails late, as on NFS.
    if (disk->named || spill->plain || WM__SIZE(disk->folders) > 1)
        WM__TRY(make_space(file, start + room));
    spill->file = file;
    spill->start = start;
    file->end = start + room;
    disk->bytes += room;
    return WM_OK;
}

wm_status wm__disk_reserve(wm__disk *disk, wm__disk_writer *writer, uint64_t bytes, bool plain,
                           wm__spill *spill) {
    *spill = (wm__spill){.bytes = bytes, .plain = plain};
    wm_status status =
        wm__fail(WM_ENOMEM, "the job's pairs do not fit in memory, and its temporary folders "
                            "are in memory too (tmpfs); give a --temp-dir on a disk");
    for (size_t tries = WM__SIZE(disk->folders); tries > 0; tries--) {
        if ((status = reserve_in_folder(disk, writer, spill)) == WM_OK)
            return WM_OK;
        writer->file = NULL;
        writer->folder++;
    }
    return disk->named ? status : wm__blame_temp_dir(status);
}

wm_status wm__disk_sync(const wm__disk *disk) {
    WM__FOR (file, disk->files)
        if ((*file)->end && fdatasync((*file)->fd) != 0)
            return wm__fail_errno("sync", (*file)->path);
    return WM_OK;
}

// Dropping gigabytes of page cache takes seconds on one thread.
void wm__disk_discard(const wm__disk_writer *writer) {
    if (writer->file && writer->file->is_temporary)
        (void)!ftruncate(writer->file->fd, 0);
}

void wm__disk_close_file(wm__disk *disk, size_t index) {
    wm__spill_file *file = disk->files.items[index];
    disk->files.items[index] = *WM__LAST(disk->files);
    (void)WM__POP(disk->files);
    close(file->fd);
    free(file->path);
    free(file);
}

void wm__disk_free(wm__disk *disk) {
    while (disk->files.buffer.size)
        wm__disk_close_file(disk, 0);
    wm__buffer_free(&disk->files.buffer);
    wm__strings_free(&disk->folders);
}

// Freeing part of a file first writes it out, which a spill in the page cache may never need.
static bool is_short_of_space(const wm__spill_file *file) {
    struct statfs system;
    return fstatfs(file->fd, &system) != 0 ||
           system.f_bavail * (uint64_t)system.f_bsize < *file->disk_bytes;
}

void wm__spill_free(wm__spill *spill) {
    wm__give_back(&spill->block);
    // Otherwise, or where this fails, the space comes back when the file is closed.
    if (spill->file && spill->file->is_temporary && spill->bytes && is_short_of_space(spill->file))
        fallocate(spill->file->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)spill->start,
                  (off_t)room_for(spill->file, spill));
    *spill = (wm__spill){0};
}

wm_status wm__spill_map(const wm__spill *spill, const char **bytes) {
    *bytes = spill->block.at;
    if (!spill->file)
        return WM_OK;
    void *mapped =
        mmap(NULL, spill->bytes, PROT_READ, MAP_SHARED, spill->file->fd, (off_t)spill->start);
    if (mapped == MAP_FAILED)
        return wm__fail_errno("map", spill->file->path);
    *bytes = mapped;
    return WM_OK;
}

// Unlike madvise, mapping again also frees the page tables, so it stays quick. Failing only costs
// memory.
void wm__spill_forget(const wm__spill *spill, const char *bytes) {
    (void)!mmap((void *)bytes, spill->bytes, PROT_READ, MAP_SHARED | MAP_FIXED, spill->file->fd,
                (off_t)spill->start);
}

void wm__spill_unmap(const wm__spill *spill, const char *bytes) {
    if (spill->file && bytes)
        munmap((void *)bytes, spill->bytes);
}
