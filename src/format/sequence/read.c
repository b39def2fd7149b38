/* A member is a sync marker, a record, or a block with its marker. */
#include "format/sequence/read.h"

#include "format/codecs/codecs.h"
#include "job/abi.h"

#include <inttypes.h>

enum { MARKER_BYTES = 20, RECORD_HEADER_BYTES = 8 };
enum { KEY_SIZES, KEYS, VALUE_SIZES, VALUES, COLUMNS };

typedef struct {
    wm__decoding codec;
    wm__buffer decoded; // A record's value, or a block's columns.
    // What is left of the block. Its stored bytes are taken last, so that a failure names it.
    wm__slice columns[COLUMNS];
    uint64_t records, stored;
} reader;

static wm_status damaged(const char *cause) {
    return wm__fail_damaged("SequenceFile", cause);
}

static wm_status refuse_record(const wm__sequence_reading *how) {
    return wm__fail(WM_EINPUT,
                    "a record is longer than the limit of %" PRIu64
                    " bytes, or the SequenceFile is damaged; raise --max-record (up to 1G)",
                    how->record_bytes);
}

static wm_status refuse_block(void) {
    return wm__fail(WM_EINPUT, "a block is more than 64 MiB over the limit for a record, or the "
                               "SequenceFile is damaged; raise --max-record (up to 1G)");
}

static bool has_blocks(const wm__sequence_format *format) {
    return format->codec && !format->by_record;
}

static bool starts_marker(wm__slice in) {
    return WM__STARTS_WITH(in, "\xff\xff\xff\xff");
}

static wm_status check_marker(const wm__sequence_format *format, wm__slice in) {
    return starts_marker(in) && memcmp(in.data + 4, format->sync, sizeof format->sync) == 0
               ? WM_OK
               : damaged("a sync marker is wrong");
}

// The rest of a word after `size` bytes.
static void pad(char *start, size_t size) {
    if (size % 8)
        memset(start + size, 0, 8 - size % 8);
}

static size_t print_line(const wm__sequence_reading *how, wm__slice key, wm__slice value,
                         char *line) {
    const wm__sequence_format *format = &how->format;
    bool has_key = how->as == WM__READ_DECODED || format->key->kind != WM__NULL,
         has_value = how->as == WM__READ_DECODED || format->value->kind != WM__NULL;
    char *end = has_key ? wm__print_writable(format->key, key, line) : line;
    if (has_key && has_value)
        *end++ = '\t';
    return (size_t)((has_value ? wm__print_writable(format->value, value, end) : end) - line);
}

static size_t print_field(const wm__sequence_reading *how, const wm__writable *writable,
                          wm__slice field, char *to) {
    if (how->as == WM__READ_BYTES && writable->kind == WM__BYTES) {
        memcpy(to, field.data, field.size);
        return field.size;
    }
    return (size_t)(wm__print_writable(writable, field, to) - to);
}

// Does nothing but set `room_needed` if the pair may not fit.
static wm_status put_pair(wm__decoding *decoding, wm__slice key, wm__slice value) {
    const wm__sequence_reading *how = decoding->settings;
    const wm__sequence_format *format = &how->format;
    if (!wm__unwrap_writable(format->key, &key) || !wm__unwrap_writable(format->value, &value))
        return damaged("a key or value does not have the size that it states");
    if (key.size + value.size > how->record_bytes)
        return refuse_record(how);
    const bool prints = how->as != WM__READ_PAIRS;
    const bool apart = how->as == WM__READ_FIELDS || how->as == WM__READ_BYTES;
    size_t key_bytes = apart    ? wm__most_printed_bytes(format->key, key)
                       : prints ? 0
                                : wm__loaded_bytes(format->key, key, true);
    size_t value_bytes = prints ? wm__most_printed_bytes(format->key, key) + 1 +
                                      wm__most_printed_bytes(format->value, value)
                                : wm__loaded_bytes(format->value, value, false);
    if (wm__pair_bytes(key_bytes, value_bytes) > decoding->room) {
        decoding->room_needed = wm__pair_bytes(key_bytes, value_bytes);
        return WM_OK;
    }
    char *key_at = decoding->out + sizeof(wm__pair);
    if (apart)
        key_bytes = print_field(how, format->key, key, key_at);
    char *value_at = key_at + 8 * wm__words(key_bytes);
    if (apart) {
        value_bytes = print_field(how, format->value, value, value_at);
    } else if (!prints) {
        wm__load_writable(format->key, key, true, key_at);
        wm__load_writable(format->value, value, false, value_at);
    } else if ((value_bytes = print_line(how, key, value, value_at)) > how->record_bytes) {
        return refuse_record(how);
    }
    pad(key_at, key_bytes);
    pad(value_at, value_bytes);
    memcpy(decoding->out, &(wm__pair){(uint32_t)key_bytes, (uint32_t)value_bytes},
           sizeof(wm__pair));
    wm__advance(decoding, 0, wm__pair_bytes(key_bytes, value_bytes));
    return WM_OK;
}

// Appends to `decoded`, which has more than `*most` bytes afterwards if it gave up.
static wm_status decompress(wm__decoding *decoding, wm__slice stored, uint64_t *most) {
    const wm__sequence_reading *how = decoding->settings;
    reader *state = decoding->state;
    if (decoding->most_held)
        *most = wm__min(*most, decoding->most_held);
    state->codec.decoder = &how->format.codec->decoder;
    return wm__decode_whole(&state->codec, stored, &state->decoded, *most);
}

static uint64_t record_or_marker_bytes(wm__slice in) {
    return in.size < 4         ? RECORD_HEADER_BYTES
           : starts_marker(in) ? MARKER_BYTES
                               : RECORD_HEADER_BYTES + wm__load_big(in.data, 4);
}

static wm_status read_record(wm__decoding *decoding, uint64_t size) {
    const wm__sequence_reading *how = decoding->settings;
    reader *state = decoding->state;
    wm__slice value = {decoding->in.data + RECORD_HEADER_BYTES, size - RECORD_HEADER_BYTES},
              key = {value.data, wm__load_big(decoding->in.data + 4, 4)};
    if (key.size > value.size)
        return damaged("a key is longer than its record");
    wm__skip(&value, key.size);
    if (how->format.codec) {
        uint64_t most = how->record_bytes + RECORD_HEADER_BYTES;
        wm__resize(&state->decoded, 0);
        WM__TRY(decompress(decoding, value, &most));
        if (state->decoded.size > most)
            return refuse_record(how);
        value = (wm__slice){wm__buffer_text(&state->decoded), state->decoded.size};
    }
    return put_pair(decoding, key, value);
}

static wm_status step_records(wm__decoding *decoding) {
    const wm__sequence_reading *how = decoding->settings;
    // A codec can make a value longer.
    const uint64_t most_stored = how->record_bytes + how->record_bytes / 4 + WM__KIB;
    for (;;) {
        uint64_t size = record_or_marker_bytes(decoding->in);
        if (size > most_stored)
            return refuse_record(how);
        if (size > decoding->in.size)
            return WM_OK;
        WM__TRY(starts_marker(decoding->in) ? check_marker(&how->format, decoding->in)
                                            : read_record(decoding, size));
        if (decoding->room_needed)
            return WM_OK;
        wm__skip(&decoding->in, size);
    }
}

// Returns the block's size. If that is more than `in` has, it is only a lower bound.
static uint64_t find_columns(wm__slice in, uint64_t *records, wm__slice columns[COLUMNS]) {
    wm__slice rest = in;
    wm__skip(&rest, wm__min(MARKER_BYTES, in.size));
    if (!wm__take_vint(&rest, records))
        return in.size + 1;
    for (size_t i = 0; i < COLUMNS; i++) {
        uint64_t size;
        if (!wm__take_vint(&rest, &size))
            return in.size + 1;
        if (size > rest.size)
            return in.size - rest.size + wm__min(size, UINT32_MAX);
        columns[i] = (wm__slice){rest.data, size};
        wm__skip(&rest, size);
    }
    return in.size - rest.size;
}

static wm_status open_block(wm__decoding *decoding) {
    const wm__sequence_reading *how = decoding->settings;
    reader *state = decoding->state;
    uint64_t most = how->record_bytes + WM__MOST_BLOCK_BYTES;
    if (decoding->in.size < MARKER_BYTES)
        return WM_OK;
    WM__TRY(check_marker(&how->format, decoding->in));
    if ((state->stored = find_columns(decoding->in, &state->records, state->columns)) > most)
        return refuse_block();
    if (state->stored > decoding->in.size)
        return WM_OK;
    wm__resize(&state->decoded, 0);
    for (size_t i = 0; i < COLUMNS; i++) {
        size_t start = state->decoded.size;
        WM__TRY(decompress(decoding, state->columns[i], &most));
        if (state->decoded.size > most)
            return refuse_block();
        state->columns[i].size = state->decoded.size - start;
    }
    const char *at = wm__buffer_text(&state->decoded);
    for (size_t i = 0; i < COLUMNS; at += state->columns[i++].size)
        state->columns[i].data = at;
    decoding->in_member = true;
    return WM_OK;
}

static bool take_field(wm__slice *sizes, wm__slice *fields, wm__slice *field) {
    uint64_t size;
    if (!wm__take_vint(sizes, &size) || size > fields->size)
        return false;
    *field = (wm__slice){fields->data, size};
    wm__skip(fields, size);
    return true;
}

static wm_status step_block(wm__decoding *decoding) {
    reader *state = decoding->state;
    if (!decoding->in_member)
        return open_block(decoding);
    for (; state->records; state->records--) {
        wm__slice rest[COLUMNS], key, value;
        memcpy(rest, state->columns, sizeof rest);
        if (!take_field(&rest[KEY_SIZES], &rest[KEYS], &key) ||
            !take_field(&rest[VALUE_SIZES], &rest[VALUES], &value))
            return damaged("a block has fewer records than it states");
        WM__TRY(put_pair(decoding, key, value));
        if (decoding->room_needed)
            return WM_OK;
        memcpy(state->columns, rest, sizeof rest);
    }
    for (size_t i = 0; i < COLUMNS; i++)
        if (state->columns[i].size)
            return damaged("a block has more records than it states");
    wm__skip(&decoding->in, state->stored);
    decoding->in_member = false;
    return WM_OK;
}

static wm_status step(wm__decoding *decoding) {
    const wm__sequence_reading *how = decoding->settings;
    return has_blocks(&how->format) ? step_block(decoding) : step_records(decoding);
}

static void release(void *state) {
    wm__decoding_free(&((reader *)state)->codec);
    wm__buffer_free(&((reader *)state)->decoded);
}

static wm__member measure(wm__decoding *ahead) {
    const wm__sequence_reading *how = ahead->settings;
    const wm__slice in = ahead->in;
    wm__slice columns[COLUMNS];
    uint64_t records;
    return (wm__member){has_blocks(&how->format) ? find_columns(in, &records, columns)
                                                 : record_or_marker_bytes(in),
                        WM__UNKNOWN_BYTES};
}

const wm__decoder wm__sequence_decoder = {WM__CUT_SHORT("SequenceFile"), sizeof(reader), step,
                                          release, measure};
