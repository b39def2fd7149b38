#include "engine/checkpoint/stored.h"

#include "engine/checkpoint/fields.h"
#include "engine/checkpoint/folder.h"

#include <stdlib.h>

wm_status wm__begin_storing(wm__checkpoint *checkpoint, wm__disk_writer *writer, uint64_t bytes,
                            wm__spill *spill, wm__stored *stored) {
    WM__TRY(wm__disk_reserve(&checkpoint->disk, writer, bytes, false, spill));
    *stored = (wm__stored){spill->file->number, spill->file->salt, spill->start, bytes};
    return WM_OK;
}

wm_status wm__store(wm__checkpoint *checkpoint, wm__disk_writer *writer, uint64_t bytes,
                    wm__filler *fill, void *context, wm__stored *stored) {
    const uint64_t most = wm__min(bytes, 4 * WM__MIB);
    wm__spill spill;
    wm__spill_writer pages;
    *stored = (wm__stored){0};
    if (!bytes)
        return WM_OK;
    WM__TRY(wm__begin_storing(checkpoint, writer, bytes, &spill, stored));
    wm__spill_begin(&pages, &spill);
    char *piece = malloc(most);
    wm_status status = wm__allocated(piece);
    for (uint64_t at = 0; status == WM_OK && at < bytes; at += most) {
        const size_t size = wm__min(bytes - at, most);
        status = fill(context, at, piece, size);
        status = status == WM_OK ? wm__spill_write(&pages, piece, size) : status;
    }
    free(piece);
    return status == WM_OK ? wm__spill_end(&pages) : status;
}

wm_status wm__open_stored(wm__checkpoint *checkpoint, wm__stored stored, wm__spill *spill) {
    *spill = (wm__spill){.start = stored.start, .bytes = stored.bytes};
    return !stored.bytes || wm__disk_reopen(&checkpoint->disk, stored.file, stored.salt,
                                            &spill->file) == WM_OK
               ? WM_OK
               : wm__checkpoint_refuse(checkpoint, wm_last_error());
}

void wm__keep_stored(wm__checkpoint *checkpoint, wm__stored stored) {
    if (stored.bytes && !wm__checkpoint_keeps(checkpoint, stored.file))
        wm__put_number(&checkpoint->sections[WM__FILES_SECTION], stored.file);
}
