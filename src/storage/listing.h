/* Turns what the user named into files, by Hadoop's rules, and reads them. */
#ifndef WM_STORAGE_LISTING_H
#define WM_STORAGE_LISTING_H

#include "base/buffer.h"

#include <sys/types.h>

typedef struct {
    char *path;
    uint64_t size; /* When listed; 0 for a stream. */
    dev_t device;
    ino_t inode;
    int64_t modified_ns, changed_ns;
    bool is_stream, is_standard_input;
} wm__input;

typedef enum { WM__REFUSE_FOLDERS, WM__ENTER_FOLDERS, WM__SKIP_FOLDERS } wm__subfolders;

bool wm__is_url(const char *name);

/* Appends wm__input elements, those of each folder or glob in byte order of their paths. */
wm_status wm__list_inputs(const char *names, wm__subfolders subfolders, wm__buffer *inputs);
void wm__inputs_free(wm__buffer *inputs);

/* Fails if the path now leads to another file. A stream may be non-blocking. */
wm_status wm__input_open(const wm__input *input, int *fd);
/* Fails if the file has shrunk. */
wm_status wm__input_read(const wm__input *input, int fd, uint64_t offset, char *to, size_t size);

#endif
