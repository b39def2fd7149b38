#include "hadoop/writer.h"

#include "base/files.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// Each encoded piece is a stream of its own, so those are larger.
enum { PLAIN_PIECE_BYTES = 256 << 10, ENCODED_PIECE_BYTES = 2 << 20 };

static wm_status put(wm__writer *writer, const char *bytes, size_t size) {
    writer->bytes_written += size;
    return wm__output_append(writer->folder, writer->name, bytes, size);
}

wm_status wm__writer_open(wm__writer *writer) {
    const wm__buffer *header = &writer->output->encoding.header;
    const bool is_part = writer->how.form == WM__AS_OUTPUT;
    WM__TRY(is_part ? wm__name_part(writer->output, "", (uint32_t)writer->part, writer->name)
                    : wm__format_path(writer->name, "task-%010" PRIu64, writer->part));
    WM__TRY(wm__output_drop(writer->folder, writer->name));
    return put(writer, header->data, is_part ? header->size : 0);
}

static bool encodes(const wm__writer *writer) {
    return writer->how.form == WM__AS_OUTPUT && writer->output->encoding.is_used;
}

static wm_status put_piece(wm__writer *writer, const wm__encoded *piece) {
    WM__TRY(wm__add_to_checksum(&writer->output->encoding, piece, &writer->checksum));
    return put(writer, wm__buffer_text(&piece->bytes), piece->bytes.size);
}

// Frees the pieces.
static wm_status put_encoded(wm__writer *writer, wm__encoded_list *encoded, wm_status status) {
    WM__FOR (each, *encoded)
        status = status == WM_OK ? put_piece(writer, each) : status;
    wm__encoded_free(writer->output, encoded);
    return status;
}

static wm_status flush(wm__writer *writer) {
    wm__buffer *held = &writer->held;
    wm__encoded_list encoded = {0};
    WM__TRY(wm__buffer_status(held));
    if (!held->size)
        return WM_OK;
    const wm_status status =
        encodes(writer) ? put_encoded(writer, &encoded, wm__encode(writer->output, held, &encoded))
                        : put(writer, held->data, held->size);
    wm__resize(held, 0);
    return status;
}

// A line with too few separators is all key.
static wm__slice take_key(const wm__cut *cut, wm__slice *line) {
    const size_t width = strlen(cut->separator);
    wm__slice key = {line->data, 0};
    for (uint64_t field = 0; field < cut->key_fields; field++) {
        const char *end = cut->is_key_only ? NULL
                          : width == 1     ? memchr(line->data, *cut->separator, line->size)
                                           : memmem(line->data, line->size, cut->separator, width);
        size_t size = end ? (size_t)(end - line->data) : line->size;
        key.size = (size_t)(line->data - key.data) + size;
        wm__skip(line, size + (end ? width : 0));
        if (!end)
            break;
    }
    return key;
}

// As a dataset has a pair of two wm_bytes.
static void hold_pair(wm__buffer *held, wm__slice key, wm__slice value) {
    uint32_t size = (uint32_t)value.size;
    wm__append(held, &(wm__pair){(uint32_t)key.size, sizeof size + size}, sizeof(wm__pair));
    wm__append(held, key.data, key.size);
    wm__append(held, &(uint64_t){0}, -held->size % 8);
    wm__append(held, &size, sizeof size);
    wm__append(held, value.data, value.size);
    wm__append(held, &(uint64_t){0}, -held->size % 8);
}

static void hold_place(wm__writer *writer, wm__slice group) {
    char digits[WM__PLACE_DIGITS];
    if (group.size != writer->group.size ||
        memcmp(group.data, wm__buffer_text(&writer->group), group.size) != 0) {
        wm__resize(&writer->group, 0);
        writer->held.failed |= !wm__append(&writer->group, group.data, group.size);
        writer->groups++;
    }
    uint64_t place = writer->part << (64 - 8 * WM__PARTITION_BYTES) | writer->groups;
    for (size_t i = sizeof digits; i--; place >>= 4)
        digits[i] = "0123456789abcdef"[place & 15];
    wm__append(&writer->held, digits, sizeof digits);
}

static void hold_line(wm__writer *writer, wm__slice line) {
    const wm__writing *how = &writer->how;
    wm__slice value = line, key = take_key(&how->cut, &value), joiner = how->joiner;
    writer->lines++;
    if (how->form == WM__AS_OUTPUT && wm__writes_sequence(&writer->output->exec->settings)) {
        hold_pair(&writer->held, key, value);
        return;
    }
    if (how->form == WM__WITH_PLACES) {
        hold_place(writer, key);
        key = line;
        value.size = 0;
    }
    if (how->form == WM__WITH_PLACES || how->cut.is_key_only)
        joiner = (wm__slice){"", 0};
    size_t size = key.size + joiner.size + value.size + 1;
    char *to = wm__reserve(&writer->held, size);
    if (!to)
        return;
    to = mempcpy(mempcpy(to, key.data, key.size), joiner.data, joiner.size);
    *(char *)mempcpy(to, value.data, value.size) = '\n';
    wm__resize(&writer->held, writer->held.size + size);
}

static void hold_unended(wm__writer *writer) {
    hold_line(writer, (wm__slice){wm__buffer_text(&writer->unended), writer->unended.size});
    wm__resize(&writer->unended, 0);
}

wm_status wm__write_printed(wm__writer *writer, wm__slice text) {
    if (writer->how.form == WM__AS_PRINTED)
        return put(writer, text.data, text.size);
    // A CRLF may come in two pieces.
    wm__skip(&text, writer->follows_cr && *text.data == '\n');
    writer->follows_cr = text.size && text.data[text.size - 1] == '\r';
    for (size_t size; (size = wm__first_ending(&(wm__text_format){0}, text.data, text.size, false));
         wm__skip(&text, size)) {
        wm__slice line = {text.data, wm__record_bytes(text.data, (uint32_t[]){0, (uint32_t)size},
                                                      WM__LINE_ENDINGS)};
        if (writer->unended.size) {
            wm__append(&writer->unended, line.data, line.size);
            hold_unended(writer);
        } else {
            hold_line(writer, line);
        }
    }
    wm__append(&writer->unended, text.data, text.size);
    WM__TRY(wm__buffer_status(&writer->unended));
    if (writer->unended.size > writer->output->exec->settings.record_bytes)
        return wm__fail(WM_EJOB,
                        "%s printed a line of over %" PRIu64
                        " bytes; end its lines, or raise --max-record (up to 1G)",
                        writer->program, writer->output->exec->settings.record_bytes);
    return writer->held.size < (encodes(writer) ? ENCODED_PIECE_BYTES : PLAIN_PIECE_BYTES)
               ? wm__buffer_status(&writer->held)
               : flush(writer);
}

static wm_status end_stream(wm__writer *writer) {
    if (!writer->checksum)
        return WM_OK;
    WM__TRY(writer->output->encoding.joining->end(writer->checksum, &writer->held));
    return put(writer, writer->held.data, writer->held.size);
}

static wm_status finish(wm__writer *writer) {
    wm__run_output *output = writer->output;
    if (writer->unended.size)
        hold_unended(writer);
    WM__TRY(flush(writer));
    if (writer->how.form != WM__AS_OUTPUT || writer->lines)
        return end_stream(writer);
    if (output->exec->settings.is_lazy) {
        writer->bytes_written = 0;
        return wm__output_drop(writer->folder, writer->name);
    }
    wm__encoded_list nothing = {0};
    WM__TRY(put_encoded(writer, &nothing, wm__encode_nothing(output, &nothing)));
    return end_stream(writer);
}

wm_status wm__writer_close(wm__writer *writer, wm_status status) {
    if (status == WM_OK && (status = finish(writer)) == WM_OK)
        status = wm__output_end(writer->folder, writer->name);
    wm__buffer_free(&writer->unended);
    wm__buffer_free(&writer->held);
    wm__buffer_free(&writer->group);
    free(writer->checksum);
    writer->checksum = NULL;
    return status;
}
