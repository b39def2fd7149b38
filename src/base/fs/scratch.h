/* A temporary file in which no byte is written twice, and which may be encrypted. Its key and its
 * tags then stay in memory, so nobody else can read or change it. */
#ifndef WM_BASE_FS_SCRATCH_H
#define WM_BASE_FS_SCRATCH_H

#include "base/buffer.h"

#include <stdatomic.h>

typedef struct wm__scratch wm__scratch;

/* Without a folder it lies in memory. Close it even after a failure. */
wm_status wm__scratch_open(const char *folder, bool is_secret, wm__scratch **scratch);
enum { WM__HELD_PAGE_BYTES = 8 << 20 };
/* Its pages stay in memory while they can take from `*room`, which several may share. The others go
 * to a plain file, which is made when it is needed. It cannot be mapped. Both are borrowed. */
wm_status wm__scratch_hold(const char *folder, atomic_int_fast64_t *room, wm__scratch **scratch);
void wm__scratch_close(wm__scratch *scratch);

/* These two from any thread. `offset` may be WM__AT_END. */
wm_status wm__scratch_write(wm__scratch *scratch, const void *bytes, size_t size, int64_t offset);
wm_status wm__scratch_read(wm__scratch *scratch, uint64_t offset, void *to, size_t size);
/* They will not be read again, so their room may go. Not for one that is held. */
void wm__scratch_forget(wm__scratch *scratch, uint64_t offset, uint64_t size);
uint64_t wm__scratch_bytes(const wm__scratch *scratch);
/* Its first bytes, for munmap. */
wm_status wm__scratch_map(wm__scratch *scratch, size_t size, const char **bytes);

#endif
