/* Tells whether a local file still has the bytes that it had when it was listed.
 *
 * Its times show any write, but not whether that only added to its end. So a few places in each
 * file are hashed when it is listed, and compared once it has grown. */
#ifndef WM_STORAGE_CHANGES_H
#define WM_STORAGE_CHANGES_H

#include "storage/inputs.h"

/* Fills in the input's sample_hash. A file that is written meanwhile is listed anew. */
wm_status wm__sample_file(wm__input *input);

/* After opening the file: fails if the path now leads to another. */
wm_status wm__check_same_file(const wm__input *input, int fd);
/* After reading from it: fails if it has been rewritten. `size` is what it had when listed. */
wm_status wm__check_unchanged(const wm__input *input, uint64_t size, int fd);

#endif
