#include "format/parquet/file.h"

#include "base/common.h"
#include "base/trace.h"
#include "format/source.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>

enum { LEAST_LOCAL_READ_BYTES = 16 << 10, LEAST_REMOTE_READ_BYTES = 1 << 20 };

wm_status wm__hold_parquet(const wm__parquet_plugin *plugin, const wm__input *input,
                           wm__parquet_input **file) {
    wm__input *copy = wm__copy_input(input);
    *file = copy ? malloc(sizeof **file) : NULL;
    if (!*file) {
        free(copy);
        return wm__fail_memory();
    }
    **file = (wm__parquet_input){1, plugin, copy, .stored_bytes = input->size};
    return WM_OK;
}

void wm__release_parquet(wm__parquet_input *file) {
    if (!file || --file->holders)
        return;
    if (file->footer)
        file->plugin->close(file->footer);
    free(file->input);
    free(file);
}

// ---- Bytes ----

// Storage's own message is better than what the library makes of it.
typedef struct {
    wm__reader reader;
    wm_status status;
    char error[WM__ERROR_BYTES];
} stored_bytes;

static bool read_bytes(void *context, uint64_t offset, char *to, size_t size) {
    stored_bytes *from = context;
    if (from->status == WM_OK &&
        (from->status = wm__reader_read(&from->reader, offset, to, size)) != WM_OK)
        snprintf(from->error, sizeof from->error, "%s", wm_last_error());
    return from->status == WM_OK;
}

static wm__parquet_source source_of(stored_bytes *bytes) {
    return (wm__parquet_source){bytes, bytes->reader.input.size, read_bytes};
}

static wm_status refuse(const stored_bytes *bytes, const char *cause) {
    if (bytes->status != WM_OK)
        return wm__fail(bytes->status, "%s", bytes->error);
    return wm__fail(
        WM_EINPUT,
        "%s is damaged, or is not Parquet that can be read (%.600s); fetch or write the file again",
        bytes->reader.input.path, cause);
}

// Gives the file the size and the key of what it decrypts to.
static wm_status unlock(wm__parquet_input *file) {
    wm__source source;
    const wm_status status =
        wm__source_open(&source, file->input, (wm__reading){.as = WM__READ_PLAIN});
    if (status == WM_OK) {
        file->input->size = source.input->size;
        file->input->payload = source.input->payload;
    }
    wm__source_close(&source);
    return status;
}

wm_status wm__read_footer(wm__parquet_input *file) {
    WM__DOING(WM__DECODING);
    stored_bytes bytes = {0};
    char cause[WM__PARQUET_ERROR_BYTES];
    if (file->footer)
        return WM_OK;
    WM__TRY(unlock(file));
    wm_status status = wm__reader_open(&bytes.reader, file->input);
    if (status == WM_OK && !file->plugin->open(source_of(&bytes), &file->footer, cause))
        status = refuse(&bytes, cause);
    wm__reader_close(&bytes.reader);
    WM__TRY(status);
    file->groups = file->plugin->count_groups(file->footer);
    for (int i = 0; i < file->groups; i++)
        file->rows += file->plugin->describe_group(file->footer, i).rows;
    return WM_OK;
}

// ---- Partitions ----

// As Hive writes them: %XX for a byte that a name cannot have.
static void decode_in_place(char *text) {
    for (const char *from = text; (*text = *from); text++, from++) {
        if (*from == '%' && isxdigit((uint8_t)from[1]) && isxdigit((uint8_t)from[2])) {
            *text = (char)strtol((char[]){from[1], from[2], '\0'}, NULL, 16);
            from += 2;
        }
    }
}

// They point into `path`, which this cuts up. Of two with one name, the inner one counts.
static wm_status list_partitions(char *path, wm__buffer *partitions) {
    for (char *folder = strsep(&path, "/"); path; folder = strsep(&path, "/")) {
        char *value = folder;
        strsep(&value, "=");
        if (!value || !*folder)
            continue;
        decode_in_place(folder);
        decode_in_place(value);
        const wm__partition found = {
            folder, strcmp(value, "__HIVE_DEFAULT_PARTITION__") != 0 ? value : NULL};
        WM__EACH (wm__partition, outer, *partitions)
            *outer = strcmp(outer->name, folder) == 0 ? found : *outer;
        wm__append(partitions, &found, sizeof found);
    }
    return wm__buffer_status(partitions);
}

// ---- The stream ----

typedef struct {
    stored_bytes bytes;
    ArrowArrayStream inner;
} row_stream;

static int blame(row_stream *self, int error) {
    const char *cause = error ? self->inner.get_last_error(&self->inner) : NULL;
    if (error)
        (void)refuse(&self->bytes, cause ? cause : strerror(error));
    return error;
}

static int get_schema(ArrowArrayStream *stream, ArrowSchema *schema) {
    row_stream *self = stream->private_data;
    return blame(self, self->inner.get_schema(&self->inner, schema));
}

static int get_next(ArrowArrayStream *stream, ArrowArray *batch) {
    WM__DOING(WM__DECODING);
    row_stream *self = stream->private_data;
    return blame(self, self->inner.get_next(&self->inner, batch));
}

static const char *get_last_error(ArrowArrayStream *stream) {
    (void)stream;
    return wm_last_error();
}

static void release(ArrowArrayStream *stream) {
    row_stream *self = stream->private_data;
    if (self->inner.release)
        self->inner.release(&self->inner);
    wm__reader_close(&self->bytes.reader);
    free(self);
    stream->release = NULL;
}

static wm_status open_stream(const wm__parquet_input *file, wm__parquet_reading how,
                             ArrowArrayStream *stream) {
    WM__DOING(WM__DECODING);
    char path[PATH_MAX], cause[WM__PARQUET_ERROR_BYTES];
    wm__buffer partitions = {0};
    row_stream *self = calloc(1, sizeof *self);
    WM__TRY(wm__allocated(self));
    *stream = (ArrowArrayStream){get_schema, get_next, get_last_error, release, self};
    snprintf(path, sizeof path, "%s", file->input->path);
    wm_status status = list_partitions(path, &partitions);
    how.partitions = (const wm__partition *)partitions.data;
    how.npartitions = WM__LENGTH(partitions, wm__partition);
    how.least_read_bytes = file->input->store ? LEAST_REMOTE_READ_BYTES : LEAST_LOCAL_READ_BYTES;
    if (status == WM_OK)
        status = wm__reader_open(&self->bytes.reader, file->input);
    if (status == WM_OK &&
        !file->plugin->read(file->footer, source_of(&self->bytes), &how, &self->inner, cause))
        status = refuse(&self->bytes, cause);
    wm__buffer_free(&partitions);
    if (status != WM_OK)
        release(stream);
    return status;
}

wm_status wm__open_parquet(const wm__parquet_input *file, wm__arrow_reader **reader) {
    ArrowArrayStream stream;
    *reader = NULL;
    WM__TRY(open_stream(file, (wm__parquet_reading){0}, &stream));
    WM__TRY(wm__open_arrow(&stream, file->input->path, reader));
    (*reader)->is_file = true;
    return WM_OK;
}

wm_status wm__read_row_groups(const wm__parquet_input *file, wm__row_groups groups,
                              wm__wanted_columns *wanted, wm__arrow_reader *reader) {
    wm__arrow_schema *schema = &reader->schema;
    const size_t fields = WM__SIZE(schema->root.children);
    bool *is_selected = malloc(fields + 1);
    ArrowArrayStream stream;
    WM__TRY(wm__allocated(is_selected));
    memset(is_selected, reader->gives_rows, fields + 1);
    for (const wm__arrow_column *column = schema->columns.items;
         column != WM__LAST(schema->columns); column++)
        is_selected[column->top] |= wm__is_wanted(wanted, wm__name_of_column(schema, column));
    wm__select_fields(schema, is_selected);
    wm__replace_stream(reader, NULL, 0);
    const wm_status status =
        open_stream(file,
                    (wm__parquet_reading){groups.first_group, groups.end_group, is_selected,
                                          .buffer_bytes = groups.buffer_bytes},
                    &stream);
    free(is_selected);
    WM__TRY(status);
    wm__replace_stream(reader, &stream, groups.first_row);
    return WM_OK;
}
