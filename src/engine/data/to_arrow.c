/* Gives a result away as an Arrow stream. That has a copy, since its reader knows nothing of the
 * engine's life or of its one thread at a time. */
#include "base/files.h"
#include "engine/data/column_names.h"
#include "engine/data/data.h"
#include "engine/exec/exec.h"
#include "format/arrow/writer.h"

#include <stdlib.h>

enum { COPY_BYTES = 8 << 20, MOST_BYTES_IN_MEMORY = 64 << 20 };

// `batch` is NULL for a text.
static wm_status copy_part(const wm_data *data, const wm__batch *batch, char *space,
                           wm__scratch *to) {
    const uint64_t bytes = batch ? batch->bytes : data->bytes;
    for (uint64_t at = 0, size; (size = wm__min(bytes - at, COPY_BYTES)); at += size) {
        WM__TRY(batch ? wm__read_spill(data->engine, 0, batch->tier == WM__ON_DEVICE, &batch->pairs,
                                       at, space, size)
                      : wm__scratch_read(data->file, at, space, size));
        WM__TRY(wm__scratch_write(to, space, size, WM__AT_END));
    }
    return WM_OK;
}

static wm_status copy_all(const wm_data *data, wm__scratch **copy) {
    const bool to_disk = data->bytes > MOST_BYTES_IN_MEMORY && data->disk.folders.buffer.size;
    char *space = malloc(wm__min(data->bytes, COPY_BYTES) + 1);
    wm_status status = wm__allocated(space);
    if (status == WM_OK)
        status = wm__scratch_open(to_disk ? *data->disk.folders.items : NULL,
                                  data->engine->has_secrets, copy);
    if (status == WM_OK && data->kind == WM__TEXT)
        status = copy_part(data, NULL, space, *copy);
    WM__FOR (batch, data->batches)
        status = status == WM_OK ? copy_part(data, batch, space, *copy) : status;
    free(space);
    return status;
}

wm_status wm_data_to_arrow(const wm_data *data, bool as_binary, struct ArrowArrayStream *stream) {
    wm__scratch *copy = NULL;
    stream->release = NULL;
    if (data->is_spread)
        return wm__fail(WM_EARGUMENT, "%s is spread over the ranks; collect it as text",
                        data->name);
    if (data->kind == WM__PAIRS && !data->type.value.name.size)
        return wm__fail(
            WM_EARGUMENT,
            "an array's values have no type to become columns of; fetch them as an array");
    if (data->kind != WM__PAIRS && !data->is_plain)
        return wm__fail(WM_EARGUMENT,
                        "%s is not pairs or lines that a job has made; collect a run's result with "
                        "no compression, format or recipient, or for rows, read the bytes of the "
                        "format parquet",
                        data->name);
    WM__TRY(wm__take_engine_back(data->engine));
    const bool has_pairs = data->kind == WM__PAIRS;
    wm__field columns = {0};
    wm_status status = has_pairs
                           ? wm__add_pair_columns(&data->type, data->columns.data, NULL, &columns)
                           : wm__add_named_columns("line", &columns);
    if (status == WM_OK)
        status = copy_all(data, &copy);
    if (status == WM_OK)
        status = wm__write_arrow(copy, has_pairs ? &data->type.key : NULL,
                                 has_pairs ? &data->type.value : NULL, &columns, as_binary, stream);
    else
        wm__scratch_close(copy);
    wm__field_free(&columns);
    return status;
}
