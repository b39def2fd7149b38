/* Bytes that are written once and then read in pieces, in host memory or on disk.
 *
 * On disk they lie in pages of 4096 bytes: 4088 of data, then their XXH3 hash, seeded with the
 * page's offset in its file plus 2^48 times the file's number. So any piece can be checked without
 * reading the rest. An encrypted page has 4080 bytes of data and their tag. */
#ifndef WM_MEMORY_SPILL_H
#define WM_MEMORY_SPILL_H

#include "base/crypto.h"
#include "memory/pool.h"

#include <stdatomic.h>

typedef enum { WM__ON_DEVICE, WM__ON_HOST, WM__ON_DISK } wm__tier;

typedef struct {
    int fd;
    uint32_t number,
        salt; /* The salt tells an encrypted file from an earlier one of that number. */
    bool is_secret;
    wm__bits256 key;
    uint64_t end, allocated;
    char *path; /* For messages: a temporary file has only its folder's. */
    bool is_temporary;
    const atomic_uint_fast64_t *disk_bytes;
} wm__spill_file;

typedef struct {
    wm__block block; /* If there is no file. */
    wm__spill_file *file;
    uint64_t start, bytes;
    bool plain; /* Without pages, so that it can be mapped. Not on a secret disk. */
} wm__spill;

/* The folders that take spills. Each writer has a file of its own, because Linux writes to one file
 * at a time. */
typedef struct {
    pthread_mutex_t lock;
    wm__strings folders;
    bool named; /* For a checkpoint: the files are runs-0, runs-1 and so on. */
    bool is_secret;
    wm__bits256 key; /* For a secret checkpoint. Other files get random ones. */
    WM__ARRAY(wm__spill_file *) files;
    uint32_t files_made;        /* The next one's number. */
    uint32_t numbers_skipped;   /* After each, for the other ranks. */
    atomic_uint_fast64_t bytes; /* All that has been set aside. */
} wm__disk;

#define WM__DISK_INITIALIZER                                                                       \
    { .lock = PTHREAD_MUTEX_INITIALIZER }

/* One writer's place on a wm__disk. It starts with no file, and a number that spreads writers. */
typedef struct {
    wm__spill_file *file;
    uint32_t folder;
} wm__disk_writer;

/* False for tmpfs and ramfs, where a spill would take memory all the same. */
bool wm__is_on_disk(const char *folder);
/* Sets errno. */
bool wm__is_writable_folder(const char *path);
/* The first of $TMPDIR and the like that is both; or NULL. */
const char *wm__usual_temp_dir(void);
/* Adds the option's name to the message of a failure to write. Returns `status`. */
wm_status wm__blame_temp_dir(wm_status status);

/* Sets aside room, moving on to the next folder when one is full. */
wm_status wm__disk_reserve(wm__disk *disk, wm__disk_writer *writer, uint64_t bytes, bool plain,
                           wm__spill *spill);
/* Opens a named file of an earlier run. */
wm_status wm__disk_reopen(wm__disk *disk, uint32_t number, uint32_t salt, wm__spill_file **file);
wm_status wm__disk_sync(const wm__disk *disk);
/* Empties the writer's temporary file ahead of closing it, once no spill will be read again. */
void wm__disk_discard(const wm__disk_writer *writer);
/* Closes a file of which no spill is left. The last file takes its place in the list. */
void wm__disk_close_file(wm__disk *disk, size_t index);
void wm__disk_free(wm__disk *disk);

/* Frees the memory or, if it is getting scarce, a temporary file's disk space. */
void wm__spill_free(wm__spill *spill);

enum { WM__PAGE_BYTES = 4096, WM__WRITER_PAGES = 32 };

static inline size_t wm__page_data_bytes(const wm__spill_file *file) {
    return WM__PAGE_BYTES - (file->is_secret ? WM__TAG_BYTES : sizeof(uint64_t));
}

typedef struct {
    const wm__spill *spill;
    uint64_t done, flushed;
    char pages[WM__WRITER_PAGES][WM__PAGE_BYTES];
} wm__spill_writer;

void wm__spill_begin(wm__spill_writer *writer, const wm__spill *spill);
/* A wm__drain. */
wm_status wm__spill_write(void *writer, const char *bytes, size_t size);
wm_status wm__spill_end(wm__spill_writer *writer);

/* The page that a series of small reads touched last. It starts with no file. */
typedef struct {
    const wm__spill_file *file;
    uint64_t start;
    char bytes[WM__PAGE_BYTES];
} wm__page_cache;

/* `cache` may be NULL. */
wm_status wm__spill_read(const wm__spill *spill, uint64_t offset, void *to, size_t size,
                         wm__page_cache *cache);

/* The bytes of a plain spill, read-only, until wm__spill_unmap. */
wm_status wm__spill_map(const wm__spill *spill, const char **bytes);
/* Takes the mapped pages out of this process's memory. They come back when they are read. */
void wm__spill_forget(const wm__spill *spill, const char *bytes);
void wm__spill_unmap(const wm__spill *spill, const char *bytes);

#endif
