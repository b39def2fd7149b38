#include "format/arrow/writer.h"

#include "base/common.h"
#include "format/arrow/nodes.h"
#include "format/json_values.h"
#include "format/leaves.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { BATCH_BYTES = 8 << 20, KEY = 0, VALUE = 1 };

typedef struct {
    wm__scratch *file;
    uint64_t position, rows_before;
    bool has_lines, as_binary;
    wm__leaves types[2]; // A line counts as a key.
    size_t columns;
    wm__strings names;
    wm__buffer window;
    char error[WM__ERROR_BYTES];
} writer;

static size_t count_leaves(const writer *self, int half) {
    return WM__LENGTH(self->types[half].leaves, wm__leaf);
}

static const wm__leaf *leaf_of(const writer *self, size_t column) {
    const int half = column >= count_leaves(self, KEY);
    return (const wm__leaf *)self->types[half].leaves.data +
           (column - half * count_leaves(self, KEY));
}

static const char *format_of(const writer *self, const wm__leaf *leaf) {
    return leaf->kind == WM__TEXT_CELLS && self->as_binary ? "z" : wm__format_of_leaf(leaf);
}

static int to_errno(writer *self, wm_status status) {
    if (status != WM_OK)
        strcpy(self->error, wm_last_error());
    return status == WM_OK ? 0 : status == WM_ENOMEM ? ENOMEM : status == WM_EIO ? EIO : EINVAL;
}

static int get_schema(ArrowArrayStream *stream, ArrowSchema *schema) {
    writer *self = stream->private_data;
    wm_status status = wm__make_arrow_field("+s", "", &(wm__buffer){0}, self->columns, schema);
    schema->flags = 0;
    for (size_t i = 0; status == WM_OK && i < self->columns; i++)
        status = wm__make_arrow_field(format_of(self, leaf_of(self, i)), self->names.items[i],
                                      &(wm__buffer){0}, 0, schema->children[i]);
    if (status != WM_OK && schema->release)
        schema->release(schema);
    return to_errno(self, status);
}

// ---- Batches ----

// A text has been appended to the column's.
static wm_status end_text(const writer *self, size_t column, ArrowArray *batch) {
    wm__buffer *buffers = wm__buffers_of(batch->children[column]);
    const uint32_t start = batch->length ? ((uint32_t *)wm__buffer_end(&buffers[0]))[-1] : 0;
    const char *text = wm__buffer_text(&buffers[1]);
    if (!batch->length)
        wm__append(&buffers[0], &start, sizeof start);
    WM__TRY(wm__allocated(wm__append(&buffers[0], &(uint32_t){buffers[1].size}, sizeof start)));
    if (self->as_binary || wm__is_utf8(text + start, buffers[1].size - start))
        return WM_OK;
    return wm__fail(WM_EINPUT,
                    "in row %" PRIu64 ", the %s is not UTF-8, as Arrow's strings must be; ask for "
                    "binary columns",
                    self->rows_before + batch->length, self->names.items[column]);
}

static wm_status add_row(const writer *self, wm__leaf_cursor halves[2], ArrowArray *batch) {
    for (size_t i = 0; i < self->columns; i++) {
        const wm__leaf *leaf = leaf_of(self, i);
        const bool is_text = leaf->kind == WM__TEXT_CELLS;
        wm__buffer *to = wm__buffers_of(batch->children[i]) + is_text;
        if (i < count_leaves(self, KEY))
            wm__take_key_leaf(&self->types[KEY], leaf, false, &halves[KEY], to);
        else
            wm__take_value_leaf(&self->types[VALUE], leaf, &halves[VALUE], to);
        WM__TRY(is_text ? end_text(self, i, batch) : WM_OK);
    }
    batch->length++;
    return WM_OK;
}

static wm__leaf_cursor cursor_on(const void *start, size_t size) {
    return (wm__leaf_cursor){start, start, (const char *)start + size};
}

// The size of the row at `at`, or 0 if the window does not hold all of it.
static size_t find_row(const writer *self, size_t at, wm__leaf_cursor halves[2]) {
    const char *start = self->window.data + at;
    const size_t left = self->window.size - at;
    if (self->has_lines) {
        const char *end = memchr(start, '\n', left);
        halves[KEY] = cursor_on(start, end ? (size_t)(end - start) : left);
        return end ? (size_t)(end - start) + 1
               : self->position + self->window.size == wm__scratch_bytes(self->file) ? left
                                                                                     : 0;
    }
    const wm__pair *pair = (const wm__pair *)start;
    if (left < sizeof *pair || left < wm__pair_bytes(pair->key_bytes, pair->value_bytes))
        return 0;
    halves[KEY] = cursor_on(wm__pair_key(pair), pair->key_bytes);
    halves[VALUE] = cursor_on(wm__pair_value(pair), pair->value_bytes);
    return wm__pair_bytes(pair->key_bytes, pair->value_bytes);
}

static wm_status add_rows(writer *self, uint64_t window_bytes, ArrowArray *batch) {
    wm__leaf_cursor halves[2] = {0};
    size_t at = 0;
    window_bytes = wm__min(window_bytes, wm__scratch_bytes(self->file) - self->position);
    wm__resize(&self->window, 0);
    WM__TRY(wm__allocated(wm__reserve(&self->window, window_bytes)));
    WM__TRY(wm__scratch_read(self->file, self->position, self->window.data, window_bytes));
    wm__resize(&self->window, window_bytes);
    for (size_t size; (size = find_row(self, at, halves)); at += size)
        WM__TRY(add_row(self, halves, batch));
    self->position += at;
    self->rows_before += batch->length;
    return WM_OK;
}

static void pack_bits(wm__buffer *bytes) {
    uint8_t *bits = (uint8_t *)bytes->data;
    for (size_t i = 0; i < bytes->size; i++)
        bits[i / 8] = (i % 8 ? bits[i / 8] : 0) | (bits[i] != 0) << i % 8;
}

static wm_status fill_batch(writer *self, ArrowArray *batch) {
    WM__TRY(wm__make_arrow_array(1, self->columns, batch));
    for (size_t i = 0; i < self->columns; i++)
        WM__TRY(wm__make_arrow_array(2 + (leaf_of(self, i)->kind == WM__TEXT_CELLS), 0,
                                     batch->children[i]));
    for (uint64_t window_bytes = BATCH_BYTES; !batch->length; window_bytes *= 2) {
        if (window_bytes > 2 * WM__GIB)
            return wm__fail(WM_EINPUT,
                            "row %" PRIu64 " is over Arrow's limit of 2 GiB; write it to a file",
                            self->rows_before);
        WM__TRY(add_rows(self, wm__min(window_bytes, INT32_MAX), batch));
    }
    for (size_t i = 0; i < self->columns; i++) {
        if (leaf_of(self, i)->kind == WM__BOOL_CELLS)
            pack_bits(wm__buffers_of(batch->children[i]));
        WM__TRY(wm__finish_arrow_array(batch->children[i], batch->length));
    }
    return WM_OK;
}

static int get_next(ArrowArrayStream *stream, ArrowArray *batch) {
    writer *self = stream->private_data;
    *batch = (ArrowArray){0};
    const wm_status status =
        self->position < wm__scratch_bytes(self->file) ? fill_batch(self, batch) : WM_OK;
    if (status != WM_OK && batch->release)
        batch->release(batch);
    return to_errno(self, status);
}

// ---- The stream ----

static const char *get_last_error(ArrowArrayStream *stream) {
    return ((const writer *)stream->private_data)->error;
}

static void release(ArrowArrayStream *stream) {
    writer *self = stream->private_data;
    wm__scratch_close(self->file);
    wm__buffer_free(&self->types[KEY].leaves);
    wm__buffer_free(&self->types[VALUE].leaves);
    wm__buffer_free(&self->window);
    wm__strings_free(&self->names);
    free(self);
    stream->release = NULL;
}

wm_status wm__write_arrow(wm__scratch *file, const wm__type *key_type, const wm__type *value_type,
                          const wm__field *columns, bool as_binary, ArrowArrayStream *stream) {
    writer *self = malloc(sizeof *self);
    if (!self) {
        wm__scratch_close(file);
        return wm__fail_memory();
    }
    *self = (writer){file, .has_lines = !key_type, .as_binary = as_binary};
    *stream = (ArrowArrayStream){get_schema, get_next, get_last_error, release, self};
    wm__type line = {0};
    wm_status status = wm__make_plain_type(WM__BYTES_TYPE, 0, &line);
    if (status == WM_OK)
        status = wm__list_leaves(key_type ? key_type : &line, WM__MOST_LEAVES, &self->types[KEY]);
    wm__type_free(&line);
    if (status == WM_OK && value_type)
        status = wm__list_leaves(value_type, WM__MOST_LEAVES, &self->types[VALUE]);
    WM__FOR (column, columns->children)
        status = status == WM_OK ? wm__add_string(&self->names, column->name) : status;
    self->columns = count_leaves(self, KEY) + count_leaves(self, VALUE);
    if (status != WM_OK)
        release(stream);
    return status;
}
