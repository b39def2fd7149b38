#include "base/fs/scratch.h"

#include "base/common.h"
#include "base/crypto.h"
#include "base/files.h"
#include "base/host/host.h"

#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { RECORD_BYTES = 64 << 10 };

// What was sealed in one piece. Its offset is its nonce.
typedef struct {
    uint64_t offset, size;
    uint8_t tag[WM__TAG_BYTES];
} record;

struct wm__scratch {
    int fd;
    bool is_secret;
    wm__bits256 key;
    char name[PATH_MAX];

    pthread_mutex_t lock;
    uint64_t end;
    wm__buffer records;
    bool is_sorted;

    const char *folder;
    atomic_int_fast64_t *room;
    wm__buffer pages; // Their memory, or NULL for those in the file.
};

wm_status wm__scratch_open(const char *folder, bool is_secret, wm__scratch **scratch) {
    wm__scratch *made = *scratch = malloc(sizeof *made);
    WM__TRY(wm__allocated(made));
    *made = (wm__scratch){-1, is_secret && folder, .lock = PTHREAD_MUTEX_INITIALIZER};
    WM__TRY(wm__name_temporary(made->name, folder ? folder : "memory"));
    WM__TRY(made->is_secret ? wm__random(&made->key, sizeof made->key) : WM_OK);
    if (folder)
        return wm__open_temporary(folder, &made->fd);
    made->fd = memfd_create("warpmill", MFD_CLOEXEC);
    return made->fd < 0 ? wm__fail_errno("create", made->name) : WM_OK;
}

wm_status wm__scratch_hold(const char *folder, atomic_int_fast64_t *room, wm__scratch **scratch) {
    if (!(*scratch = malloc(sizeof **scratch)))
        return wm__fail_memory();
    **scratch =
        (wm__scratch){-1, .lock = PTHREAD_MUTEX_INITIALIZER, .folder = folder, .room = room};
    return wm__name_temporary((*scratch)->name, folder);
}

uint64_t wm__scratch_bytes(const wm__scratch *scratch) {
    return scratch->end;
}

// A file system that cannot do it only keeps the room longer.
void wm__scratch_forget(wm__scratch *scratch, uint64_t offset, uint64_t size) {
    (void)fallocate(scratch->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, (off_t)offset,
                    (off_t)size);
}

static wm_status add_page(wm__scratch *scratch) {
    WM__TRY(wm__allocated(wm__reserve(&scratch->pages, sizeof(char *))));
    char *page = atomic_fetch_sub(scratch->room, WM__HELD_PAGE_BYTES) >= WM__HELD_PAGE_BYTES
                     ? wm__map_huge(WM__HELD_PAGE_BYTES)
                     : NULL;
    wm__append(&scratch->pages, &page, sizeof page);
    return page || scratch->fd >= 0 ? WM_OK : wm__open_temporary(scratch->folder, &scratch->fd);
}

// Gives NULL for a byte in the file, and lowers `*size` to what lies in the same place.
static wm_status find_byte(wm__scratch *scratch, uint64_t offset, size_t *size, char **byte) {
    wm_status status = WM_OK;
    *byte = NULL;
    if (!scratch->room)
        return WM_OK;
    pthread_mutex_lock(&scratch->lock);
    while (status == WM_OK && WM__LENGTH(scratch->pages, char *) <= offset / WM__HELD_PAGE_BYTES)
        status = add_page(scratch);
    char *page =
        status == WM_OK ? ((char **)scratch->pages.data)[offset / WM__HELD_PAGE_BYTES] : NULL;
    pthread_mutex_unlock(&scratch->lock);
    *size = wm__min(*size, WM__HELD_PAGE_BYTES - offset % WM__HELD_PAGE_BYTES);
    *byte = page ? page + offset % WM__HELD_PAGE_BYTES : NULL;
    return status;
}

static wm_status store(wm__scratch *scratch, uint64_t offset, const char *bytes, size_t left) {
    for (size_t size; (size = left); offset += size, bytes += size, left -= size) {
        char *held;
        WM__TRY(find_byte(scratch, offset, &size, &held));
        if (held)
            memcpy(held, bytes, size);
        else
            WM__TRY(wm__write_all(scratch->fd, scratch->name, bytes, size, (int64_t)offset));
    }
    return WM_OK;
}

void wm__scratch_close(wm__scratch *scratch) {
    if (!scratch)
        return;
    WM__EACH (char *, page, scratch->pages)
        if (*page)
            munmap(*page, WM__HELD_PAGE_BYTES);
    wm__buffer_free(&scratch->pages);
    if (scratch->fd >= 0)
        close(scratch->fd);
    explicit_bzero(&scratch->key, sizeof scratch->key);
    wm__buffer_free(&scratch->records);
    free(scratch);
}

static wm_status write_sealed(wm__scratch *scratch, wm__cipher *cipher, const char *bytes,
                              record piece) {
    char sealed[RECORD_BYTES];
    WM__TRY(wm__seal(cipher, (wm__nonce){piece.offset, 0}, bytes, piece.size, sealed, piece.tag));
    WM__TRY(store(scratch, piece.offset, sealed, piece.size));
    pthread_mutex_lock(&scratch->lock);
    scratch->is_sorted = scratch->is_sorted && scratch->records.size &&
                         ((record *)wm__buffer_end(&scratch->records))[-1].offset < piece.offset;
    bool is_kept = wm__append(&scratch->records, &piece, sizeof piece);
    pthread_mutex_unlock(&scratch->lock);
    return wm__allocated(is_kept);
}

wm_status wm__scratch_write(wm__scratch *scratch, const void *bytes, size_t size, int64_t offset) {
    pthread_mutex_lock(&scratch->lock);
    const uint64_t start = offset == WM__AT_END ? scratch->end : (uint64_t)offset;
    scratch->end = wm__max(scratch->end, start + size);
    pthread_mutex_unlock(&scratch->lock);
    if (!scratch->is_secret)
        return store(scratch, start, bytes, size);
    wm__cipher *cipher;
    wm_status status = wm__cipher_open(WM__AES_256_GCM, &scratch->key, &cipher);
    for (size_t at = 0; status == WM_OK && at < size; at += RECORD_BYTES)
        status = write_sealed(scratch, cipher, (const char *)bytes + at,
                              (record){start + at, wm__min(size - at, RECORD_BYTES), {0}});
    wm__cipher_close(cipher);
    return status;
}

// Records do not overlap, so one of a single byte equals the one that holds that byte.
static int by_place(const void *a, const void *b) {
    const record *x = a, *y = b;
    return (x->offset >= y->offset + y->size) - (y->offset >= x->offset + x->size);
}

static bool find_record(wm__scratch *scratch, uint64_t offset, record *piece) {
    pthread_mutex_lock(&scratch->lock);
    if (!scratch->is_sorted) {
        wm__buffer_sort(&scratch->records, sizeof(record), by_place);
        scratch->is_sorted = true;
    }
    const record *found = bsearch(&(record){offset, 1, {0}}, wm__buffer_text(&scratch->records),
                                  WM__LENGTH(scratch->records, record), sizeof(record), by_place);
    if (found)
        *piece = *found;
    pthread_mutex_unlock(&scratch->lock);
    return found;
}

static wm_status refuse_damage(const wm__scratch *scratch) {
    return wm__fail(WM_EIO, "%s is damaged; check that disk, or choose another --temp-dir",
                    scratch->name);
}

static wm_status read_stored(wm__scratch *scratch, uint64_t offset, char *to, size_t left) {
    for (size_t size, got; (size = left); offset += size, to += size, left -= size) {
        char *held;
        WM__TRY(find_byte(scratch, offset, &size, &held));
        if (held) {
            memcpy(to, held, size);
            continue;
        }
        WM__TRY(wm__read_all(scratch->fd, scratch->name, to, size, offset, &got));
        WM__TRY(got == size ? WM_OK : refuse_damage(scratch));
    }
    return WM_OK;
}

static wm_status read_sealed(wm__scratch *scratch, wm__cipher *cipher, uint64_t offset, char *to,
                             size_t size) {
    for (const uint64_t end = offset + size; offset < end; offset += size, to += size) {
        char bytes[RECORD_BYTES];
        record piece;
        if (!find_record(scratch, offset, &piece))
            return refuse_damage(scratch);
        WM__TRY(read_stored(scratch, piece.offset, bytes, piece.size));
        if (!wm__unseal(cipher, (wm__nonce){piece.offset, 0}, bytes, piece.size, bytes, piece.tag))
            return refuse_damage(scratch);
        size = wm__min(end, piece.offset + piece.size) - offset;
        memcpy(to, bytes + (offset - piece.offset), size);
    }
    return WM_OK;
}

wm_status wm__scratch_read(wm__scratch *scratch, uint64_t offset, void *to, size_t size) {
    if (!scratch->is_secret)
        return read_stored(scratch, offset, to, size);
    wm__cipher *cipher;
    wm_status status = wm__cipher_open(WM__AES_256_GCM, &scratch->key, &cipher);
    if (status == WM_OK)
        status = read_sealed(scratch, cipher, offset, to, size);
    wm__cipher_close(cipher);
    return status;
}

wm_status wm__scratch_map(wm__scratch *scratch, size_t size, const char **bytes) {
    void *mapped = scratch->is_secret ? mmap(NULL, size, PROT_READ | PROT_WRITE,
                                             MAP_PRIVATE | MAP_ANONYMOUS, -1, 0)
                                      : mmap(NULL, size, PROT_READ, MAP_SHARED, scratch->fd, 0);
    if (mapped == MAP_FAILED)
        return wm__fail_errno("map", scratch->name);
    wm_status status = scratch->is_secret ? wm__scratch_read(scratch, 0, mapped, size) : WM_OK;
    if (status == WM_OK)
        *bytes = mapped;
    else
        munmap(mapped, size);
    return status;
}
