#include "format/arrow/reader.h"

#include "base/common.h"
#include "base/trace.h"
#include "format/arrow/cells.h"
#include "format/arrow/to_json.h"

#include <stdlib.h>

// Rows are measured so many at a time. A batch takes memory of its own, however few its rows.
enum { STRIDE_ROWS = 1 << 16, MOST_SLICES = 4096 };

static wm_status check_call(wm__arrow_reader *reader, int error) {
    if (!error)
        return WM_OK;
    const char *cause = reader->stream.get_last_error(&reader->stream);
    if (reader->is_file)
        return wm__fail(WM_EINPUT, "%s", cause);
    return wm__fail(WM_EINPUT, "the source of %s failed: %.4000s", reader->name,
                    cause ? cause : strerror(error));
}

wm_status wm__open_arrow(ArrowArrayStream *stream, const char *name, wm__arrow_reader **reader) {
    ArrowSchema schema = {0};
    *reader = NULL;
    if (!stream->release)
        return wm__fail(WM_EARGUMENT, "the stream of %s has been released; export it again", name);
    if (!(*reader = malloc(sizeof **reader))) {
        stream->release(stream);
        return wm__fail_memory();
    }
    **reader = (wm__arrow_reader){*stream, name, .next_row = 0};
    stream->release = NULL;
    stream = &(*reader)->stream;
    WM__TRY(check_call(*reader, stream->get_schema(stream, &schema)));
    const wm_status status = wm__read_arrow_schema(&schema, name, &(*reader)->schema);
    schema.release(&schema);
    return status;
}

static void let_go(wm__arrow_batch *batch) {
    if (!batch || --batch->holders)
        return;
    batch->array.release(&batch->array);
    free(batch);
}

void wm__replace_stream(wm__arrow_reader *reader, ArrowArrayStream *stream, uint64_t first_row) {
    let_go(reader->rest.batch);
    reader->rest = (wm__arrow_slice){0};
    if (reader->stream.release)
        reader->stream.release(&reader->stream);
    reader->stream = stream ? *stream : (ArrowArrayStream){0};
    reader->next_row = first_row;
}

void wm__close_arrow(wm__arrow_reader *reader) {
    if (!reader)
        return;
    wm__replace_stream(reader, NULL, 0);
    wm__arrow_schema_free(&reader->schema);
    free(reader);
}

wm_status wm__give_rows(wm__arrow_reader *reader, bool gives_rows) {
    const wm__field *unreadable = wm__find_unreadable(&reader->schema.root);
    reader->gives_rows = gives_rows;
    return gives_rows && unreadable
               ? wm__fail(
                     WM_EINPUT,
                     "the job takes whole rows, but in %s the column \"%.200s\" has a type that "
                     "jobs cannot read, such as a union or an interval; leave it out",
                     reader->name, unreadable->name)
               : WM_OK;
}

void wm__free_arrow_slices(wm__buffer *slices) {
    WM__EACH (const wm__arrow_slice, slice, *slices)
        let_go(slice->batch);
    wm__buffer_free(slices);
}

wm_status wm__refuse_broken_batch(const wm__arrow_reader *reader, const wm__arrow_column *column) {
    return wm__fail(WM_EINPUT,
                    "in %s, the column \"%.*s\" is not valid Arrow data of its type; validate the "
                    "table where it is made",
                    reader->name, (int)wm__min(column->name.bytes, 200),
                    wm__buffer_text(&reader->schema.names) + column->name.start);
}

// Leaves rows in `rest`, unless the stream has ended.
static wm_status refill(wm__arrow_reader *reader) {
    WM__DOING(WM__READING);
    while (!reader->rest.rows && reader->stream.release) {
        ArrowArray array = {0};
        let_go(reader->rest.batch);
        reader->rest.batch = NULL;
        WM__TRY(check_call(reader, reader->stream.get_next(&reader->stream, &array)));
        if (!array.release) {
            reader->stream.release(&reader->stream);
            reader->stream.release = NULL;
        } else if ((reader->rest.batch = malloc(sizeof(wm__arrow_batch)))) {
            *reader->rest.batch = (wm__arrow_batch){array, 1};
            reader->rest.first = 0;
            reader->rest.rows = array.length;
        } else {
            array.release(&array);
            return wm__fail_memory();
        }
    }
    return WM_OK;
}

wm_status wm__skip_to_row(wm__arrow_reader *reader, uint64_t row) {
    for (uint64_t rows = 1; rows && reader->next_row < row; reader->next_row += rows) {
        WM__TRY(refill(reader));
        rows = wm__min(reader->rest.rows, row - reader->next_row);
        reader->rest.first += rows;
        reader->rest.rows -= rows;
    }
    return WM_OK;
}

static uint64_t text_bytes(wm__arrow_cells *cells, uint64_t first, uint64_t rows) {
    const wm__arrow_type *type = &cells->column->type;
    uint64_t bytes = 0, size, at = cells->offset + first;
    if (wm__are_in_order(cells, WM__BY_OFFSETS)) {
        const uint64_t start = wm__integer_at(cells->own->buffers[1], type, at);
        const uint64_t end = wm__integer_at(cells->own->buffers[1], type, at + rows);
        cells->is_broken |= end < start || end == UINT64_MAX;
        return end - start;
    }
    for (uint64_t row = first; row < first + rows; row++) {
        if (wm__locate_cell(cells, row, &at)) {
            wm__cell_bytes(cells, at, &size);
            bytes += size;
        }
    }
    return bytes;
}

// What the next rows take once they are laid out. Any column may need a byte that marks a null.
static wm_status measure(const wm__arrow_reader *reader, uint64_t rows, uint64_t *bytes) {
    *bytes = rows;
    const wm__arrow_schema *schema = &reader->schema;
    WM__FOR (column, schema->columns) {
        const bool counts = column == WM__LAST(schema->columns)
                                ? reader->gives_rows
                                : column < schema->columns.items + schema->leaves;
        if (!counts || column->is_left_out || column->type.kind == WM__OTHER_CELLS)
            continue;
        wm__arrow_cells cells = wm__find_cells(column, &reader->rest.batch->array);
        if (column->type.kind == WM__JSON_CELLS && !cells.is_broken)
            *bytes +=
                rows * (1 + sizeof(uint32_t)) +
                wm__estimate_json(column->field, cells.own,
                                  cells.offset - cells.own->offset + reader->rest.first, rows);
        else if (column->type.kind == WM__TEXT_CELLS && !cells.is_broken)
            *bytes += rows * (1 + sizeof(uint32_t)) + text_bytes(&cells, reader->rest.first, rows);
        else
            *bytes += rows * (1 + column->type.width);
        if (cells.is_broken)
            return wm__refuse_broken_batch(reader, column);
    }
    return WM_OK;
}

static wm_status take_rows(wm__arrow_reader *reader, uint64_t rows, wm__buffer *slices) {
    wm__arrow_slice *rest = &reader->rest;
    wm__arrow_slice *last = slices->size ? (wm__arrow_slice *)wm__buffer_end(slices) - 1 : NULL;
    if (last && last->batch == rest->batch)
        last->rows += rows;
    else if (wm__append(slices, &(wm__arrow_slice){rest->batch, rest->first, rows}, sizeof *rest))
        rest->batch->holders++;
    rest->first += rows;
    rest->rows -= rows;
    reader->next_row += rows;
    return wm__buffer_status(slices);
}

wm_status wm__cut_arrow(wm__arrow_reader *reader, uint64_t most_rows, uint64_t room,
                        wm__buffer *slices, uint64_t *bytes) {
    *bytes = 0;
    for (bool is_full = false; !is_full && most_rows && *bytes < room &&
                               WM__LENGTH(*slices, wm__arrow_slice) < MOST_SLICES;) {
        WM__TRY(refill(reader));
        uint64_t rows = wm__min(wm__min(reader->rest.rows, most_rows), STRIDE_ROWS), more = 0;
        for (; rows; rows /= 2, is_full = true) {
            WM__TRY(measure(reader, rows, &more));
            if (*bytes + more <= room || (rows == 1 && !*bytes))
                break;
        }
        if (!rows)
            break;
        WM__TRY(take_rows(reader, rows, slices));
        *bytes += more;
        most_rows -= rows;
    }
    return WM_OK;
}
