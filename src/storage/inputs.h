/* The input files of a run: their list, which moves to a temporary file as it grows. */
#ifndef WM_STORAGE_INPUTS_H
#define WM_STORAGE_INPUTS_H

#include "base/crypto.h"
#include "base/fs/scratch.h"
#include "storage/access.h"

#include <sys/types.h>

enum { WM__VERSION_BYTES = 256 };

#define WM__PARQUET_MARK "PAR1"

typedef struct {
    const char *path;
    uint64_t size; /* When listed; 0 for a stream. */
    dev_t device;
    ino_t inode;
    int64_t modified_ns, changed_ns;
    bool is_stream, is_standard_input;
    bool is_plain;                 /* A job's own text, whatever its first bytes look like. */
    bool is_from_step, is_escaped; /* As its wm_data is. */
    bool is_parquet;
    bool is_unlimited; /* --limit does not count its records. */
    uint64_t index;    /* In its list. */
    uint32_t position; /* Of the name that it was listed under, among the run's. */

    /* With one of these the path is only a name. They are borrowed. */
    const char *memory;
    wm__scratch *scratch;
    const wm_data *pairs; /* Or columns. */
    /* For a stream that is no file. It gets no bytes only at the end. */
    wm_status (*read)(void *context, char *to, size_t most, size_t *got);
    void *read_context;

    uint64_t sample_hash; /* Of some of a local file's bytes when listed: see changes.h. */

    wm__access *access;                   /* Its list's. */
    const struct wm__object_store *store; /* NULL unless it is remote. */
    const char *version; /* What tells this state of a remote file from any other. */
    const char *link;    /* For https: the path with its query. */

    /* Never in a list, which may go to disk. `start` is 0 unless a reader has opened its header. */
    struct {
        uint64_t start, end;
        wm__bits256 key;
    } payload;
} wm__input;

typedef struct {
    /* Set before use. The folder is borrowed; with none, the list stays in memory. */
    const char *folder;
    uint64_t most_held;
    uint32_t position;     /* What the next inputs get. */
    bool is_plain;         /* The same, for those that are listed by name. */
    bool are_parquet;      /* The same, whatever their names. */
    const char *partition; /* A folder such as day=1, which is entered only for Parquet. */
    bool takes_hidden;     /* A remote file that is named in full may be hidden. */
    const char *standard_input_name; /* Or NULL. */
    wm__access *access;

    uint64_t input_bytes; /* UINT64_MAX if a stream makes it unknown. */
    uint64_t own_count;   /* The caller's: those of `count` that are not side data. */
    uint64_t count, remote_inputs, remote_bytes, parquet_inputs;
    int fd;
    uint64_t written; /* What the file holds, once there is one. */
    wm__buffer held;  /* What follows that. */
} wm__input_list;

/* By the first bytes of a file. */
bool wm__starts_like_parquet(const char *bytes, size_t size);

wm_status wm__add_input(wm__input_list *list, const wm__input *input);
void wm__input_list_free(wm__input_list *list);

static inline uint64_t wm__input_list_end(const wm__input_list *list) {
    return list->written + list->held.size;
}

/* Reads the inputs between two ends that the list has had. */
typedef struct {
    const wm__input_list *list;
    uint64_t next, end;
    wm__input input; /* The latest, until the next call. Its path is NULL after the last. */
    wm__buffer window;
    uint64_t window_start;
} wm__input_cursor;

wm__input_cursor wm__all_inputs(const wm__input_list *list);
wm_status wm__next_input(wm__input_cursor *cursor);
void wm__input_cursor_free(wm__input_cursor *cursor);

/* Calls `visit` for each input until it fails. */
wm_status wm__each_input(const wm__input_list *list,
                         wm_status (*visit)(void *context, const wm__input *input), void *context);

/* One block, path and version included, for free. NULL if there is no memory. */
wm__input *wm__copy_input(const wm__input *input);

#endif
