/* Whole reads and writes. `path` only names the file in messages where a descriptor is given. */
#ifndef WM_BASE_FILES_H
#define WM_BASE_FILES_H

#include "base/buffer.h"

#include <time.h>

#define WM__AT_END (-1)

/* Appends the file's bytes from its start. */
wm_status wm__read_descriptor(int fd, const char *path, wm__buffer *bytes);
wm_status wm__read_file(const char *path, wm__buffer *bytes);

/* `*got` is less than `size` only at the end of the file. */
wm_status wm__read_all(int fd, const char *path, void *bytes, size_t size, uint64_t offset,
                       size_t *got);

/* `offset` may be WM__AT_END. A closed pipe gives WM_EPIPE. */
wm_status wm__write_all(int fd, const char *path, const void *bytes, size_t size, int64_t offset);

/* Closes a file that was written, and keeps an earlier failure. */
wm_status wm__close_written(int fd, const char *path, wm_status status);

/* Creates a file in the folder of `beside`, named WM__UNFINISHED and six more characters. Fills a
 * PATH_MAX array. The dot keeps a file that a kill leaves from being a job's input. */
#define WM__UNFINISHED ".warpmill-unfinished-"
wm_status wm__create_beside(const char *beside, unsigned mode, char *path, int *fd);

/* Writes a file by rename, so that it is never seen unfinished. */
wm_status wm__replace_file(const char *path, const void *bytes, size_t size, unsigned mode);

/* A file without a name, so that it vanishes with the process, however that ends. */
wm_status wm__open_temporary(const char *folder, int *fd);
/* What messages call it. Fills a PATH_MAX array. */
wm_status wm__name_temporary(char *name, const char *folder);

/* Creates the folders that hold `path`. */
wm_status wm__make_parents(const char *path, unsigned mode);

/* Creates the folder, and those that hold it, for this user alone. */
wm_status wm__make_private_folder(const char *folder);

static inline int64_t wm__nanoseconds(struct timespec time) {
    return time.tv_sec * 1000000000 + time.tv_nsec;
}

/* Refuses a folder that another user could write to, or move aside and replace. */
wm_status wm__check_private(const char *real_path, const char *what, const char *alternative);

/* Fills a PATH_MAX array. */
wm_status wm__format_path(char *path, const char *format, ...);

/* Or is that folder. If the folder does not exist, only the spelling counts. */
bool wm__lies_inside(const char *path, const char *folder);

const char *wm__base_name(const char *path);

#endif
