/* Bytes in a checkpoint's files of runs, and how its state names them. */
#ifndef WM_ENGINE_CHECKPOINT_STORED_H
#define WM_ENGINE_CHECKPOINT_STORED_H

#include "engine/checkpoint/checkpoint.h"

/* It is stored as it is. */
typedef struct {
    uint32_t file, salt;
    uint64_t start, bytes;
} wm__stored;

/* Gives the next bytes. */
typedef wm_status wm__filler(void *context, uint64_t offset, char *to, size_t size);

/* A zeroed writer begins a new file. `stored` is zeroed for no bytes. */
wm_status wm__store(wm__checkpoint *checkpoint, wm__disk_writer *writer, uint64_t bytes,
                    wm__filler *fill, void *context, wm__stored *stored);
/* The same in halves, for a caller that writes the spill itself. */
wm_status wm__begin_storing(wm__checkpoint *checkpoint, wm__disk_writer *writer, uint64_t bytes,
                            wm__spill *spill, wm__stored *stored);
wm_status wm__open_stored(wm__checkpoint *checkpoint, wm__stored stored, wm__spill *spill);
/* For the next save, which removes all files that nothing has kept. */
void wm__keep_stored(wm__checkpoint *checkpoint, wm__stored stored);

#endif
