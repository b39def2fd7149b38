/* A reader's part for age files. Their chunks stand alone, so any stretch of a file can be read. */
#include "storage/reader.h"

#include "base/common.h"
#include "base/trace.h"
#include "storage/age/age.h"

#include <inttypes.h>
#include <string.h>

// From a disk, few enough to stay in the processor's cache.
enum { LOCAL_CHUNKS = 4, REMOTE_CHUNKS = 64 };

static wm_status open_chunk(wm__reader *reader, uint64_t index, bool is_last, const char *sealed,
                            size_t size, char *to) {
    return wm__open_age_chunk(reader->cipher, index, is_last, sealed, size, to)
               ? WM_OK
               : wm__fail(WM_EINPUT,
                          "%s, byte %" PRIu64 ": the encrypted data is damaged%s; fetch or write "
                          "the file again",
                          reader->input.path,
                          reader->input.payload.start + index * WM__SEALED_CHUNK_BYTES,
                          is_last ? " or cut short" : "");
}

static wm_status open_chunk_into(wm__reader *reader, uint64_t index, bool is_last,
                                 const char *sealed, size_t size, wm__buffer *to) {
    char *room = wm__reserve(to, size);
    WM__TRY(wm__allocated(room));
    WM__TRY(open_chunk(reader, index, is_last, sealed, size, room));
    wm__resize(to, to->size + size - WM__TAG_BYTES);
    return WM_OK;
}

static uint64_t start_of(const wm__input *input, uint64_t index) {
    return wm__min(input->payload.start + index * WM__SEALED_CHUNK_BYTES, input->payload.end);
}

// Decrypts those that lie wholly within `room` bytes to `to`, and one other into the reader's
// chunk.
static wm_status read_chunks(wm__reader *reader, uint64_t first, uint64_t count, char *to,
                             size_t room) {
    const wm__input *input = &reader->input;
    const uint64_t start = start_of(input, first), size = start_of(input, first + count) - start;
    const char *sealed = wm__reserve(&reader->sealed, size);
    WM__TRY(wm__allocated(sealed));
    WM__TRY(wm__read_stored(reader, start, reader->sealed.data, size));
    for (uint64_t i = 0; i < count; i++, sealed += WM__SEALED_CHUNK_BYTES) {
        const uint64_t index = first + i, end = start_of(input, index + 1);
        const size_t bytes = end - start_of(input, index);
        const bool is_last = end == input->payload.end;
        if ((i + 1) * WM__AGE_CHUNK_BYTES <= room) {
            WM__TRY(
                open_chunk(reader, index, is_last, sealed, bytes, to + i * WM__AGE_CHUNK_BYTES));
        } else {
            wm__resize(&reader->chunk, 0);
            reader->chunk_index = index;
            WM__TRY(open_chunk_into(reader, index, is_last, sealed, bytes, &reader->chunk));
        }
    }
    return WM_OK;
}

wm_status wm__read_decrypted(wm__reader *reader, uint64_t offset, char *to, size_t size) {
    WM__DOING(WM__DECRYPTING);
    const uint64_t most_chunks = reader->input.store ? REMOTE_CHUNKS : LOCAL_CHUNKS;
    for (size_t done; size; offset += done, to += done, size -= done) {
        const uint64_t index = offset / WM__AGE_CHUNK_BYTES, skipped = offset % WM__AGE_CHUNK_BYTES;
        if (reader->chunk.size && reader->chunk_index == index) {
            done = wm__min(size, WM__AGE_CHUNK_BYTES - skipped);
            memcpy(to, reader->chunk.data + skipped, done);
            continue;
        }
        const uint64_t count =
            skipped ? 1 : wm__min(wm__divide_up(size, WM__AGE_CHUNK_BYTES), most_chunks);
        done = skipped ? 0 : wm__min(size / WM__AGE_CHUNK_BYTES, count) * WM__AGE_CHUNK_BYTES;
        WM__TRY(read_chunks(reader, index, count, to, done));
    }
    return WM_OK;
}

static void drop(wm__buffer *bytes, size_t count) {
    memmove(bytes->data, bytes->data + count, bytes->size - count);
    wm__resize(bytes, bytes->size - count);
}

wm_status wm__next_decrypted(wm__reader *reader, wm__buffer *to, bool *ended) {
    WM__DOING(WM__DECRYPTING);
    wm__buffer *held = &reader->sealed;
    while (held->size <= WM__SEALED_CHUNK_BYTES && !reader->has_ended)
        WM__TRY(wm__next_stored(reader, held, WM__SEALED_CHUNK_BYTES + 1 - held->size));
    const size_t size = wm__min(held->size, WM__SEALED_CHUNK_BYTES);
    *ended = size == held->size;
    WM__TRY(open_chunk_into(reader, reader->chunk_index++, *ended, held->data, size, to));
    drop(held, size);
    return WM_OK;
}

static wm_status blame(const wm__reader *reader, wm_status status) {
    return status == WM_OK
               ? WM_OK
               : wm__fail(status, "cannot decrypt %s: %s", reader->input.path, wm_last_error());
}

static wm_status read_header(wm__reader *reader, wm__age_header *header) {
    wm__buffer *text = &reader->sealed;
    for (;; wm__buffer_free(&header->stanzas)) {
        WM__TRY(blame(reader, wm__parse_age_header(wm__buffer_text(text), text->size, header)));
        if (header->bytes)
            return blame(reader,
                         wm__open_age_header(text->data, header, &reader->input.access->identities,
                                             &reader->input.payload.key));
        if (reader->has_ended)
            return blame(reader, wm__fail(WM_EINPUT, "it is cut short, or its age header is "
                                                     "damaged; fetch or write the file again"));
        for (size_t wanted = 2 * text->size + 1; text->size < wanted && !reader->has_ended;)
            WM__TRY(wm__next_stored(reader, text, wanted - text->size));
    }
}

wm_status wm__reader_decrypt(wm__reader *reader, wm__buffer *head) {
    wm__input *input = &reader->input;
    wm__age_header header;
    reader->sealed = *head;
    *head = (wm__buffer){0};
    wm_status status = read_header(reader, &header);
    wm__buffer_free(&header.stanzas);
    WM__TRY(status);
    WM__TRY(wm__cipher_open(WM__CHACHA20_POLY1305, &input->payload.key, &reader->cipher));
    input->payload.start = header.bytes;
    input->payload.end = input->size;
    drop(&reader->sealed, reader->is_sequential ? header.bytes : reader->sealed.size);
    if (reader->is_sequential)
        return WM_OK;
    // Only the last chunk shows that the size is right.
    const uint64_t bytes = input->size - header.bytes;
    const uint64_t last = (wm__max(bytes, 1) - 1) / WM__SEALED_CHUNK_BYTES;
    WM__TRY(read_chunks(reader, last, 1, NULL, 0));
    input->size = last * WM__AGE_CHUNK_BYTES + reader->chunk.size;
    reader->taken = 0;
    reader->has_ended = false;
    return WM_OK;
}
