#include "format/codecs/gzip/chunk.h"

#include "format/codecs/gzip/header.h"

#include <isa-l/crc.h>
#include <string.h>

static wm__slice rest_of(const wm__bit_reader *in) {
    return (wm__slice){(const char *)in->bytes + in->bit / 8, in->size - in->bit / 8};
}

static wm__inflate_result pass_header(wm__gzip_chunk *chunk) {
    wm__bit_reader *in = &chunk->place.in;
    size_t size;
    while (rest_of(in).size && !*rest_of(in).data)
        in->bit += 8;
    if ((chunk->problem = wm__measure_gzip_header(rest_of(in), &size)))
        return WM__BAD_DEFLATE;
    in->bit += 8 * size;
    chunk->out.first = chunk->out.size;
    return size ? WM__INFLATED : WM__LACKS_INPUT;
}

static wm__inflate_result pass_trailer(wm__gzip_chunk *chunk) {
    wm__bit_reader *in = &chunk->place.in;
    in->bit += -in->bit % 8;
    const wm__slice rest = rest_of(in);
    if (rest.size < WM__GZIP_TRAILER_BYTES)
        return WM__LACKS_INPUT;
    if (chunk->nsegments == WM__MOST_CHUNK_MEMBERS)
        return WM__LACKS_ROOM;
    in->bit += 8 * (uint64_t)WM__GZIP_TRAILER_BYTES;
    chunk->segments[chunk->nsegments++] = (wm__gzip_segment){
        wm__chunk_bytes(chunk), .stated_crc = (uint32_t)wm__load_little(rest.data, 4),
        .stated_size = (uint32_t)wm__load_little(rest.data + 4, 4), .trailer = in->bit / 8};
    return WM__INFLATED;
}

static wm__inflate_result pass_stage(wm__gzip_chunk *chunk) {
    wm__gzip_place *place = &chunk->place;
    const wm__inflate_result result =
        place->stage == WM__AT_MEMBER  ? pass_header(chunk)
        : place->stage == WM__AT_BLOCK ? wm__begin_block(&place->in, &place->block)
        : place->stage == WM__IN_BLOCK
            ? wm__inflate_block(&place->in, &place->block, &chunk->out, NULL)
            : pass_trailer(chunk);
    if (result == WM__INFLATED)
        place->stage = place->stage == WM__AT_TRAILER                          ? WM__AT_MEMBER
                       : place->stage == WM__IN_BLOCK && !place->block.is_last ? WM__AT_BLOCK
                                                                               : place->stage + 1;
    return result;
}

void wm__inflate_chunk(wm__gzip_chunk *chunk, uint64_t end_bit) {
    const wm__gzip_place *place = &chunk->place;
    wm__inflate_result result = WM__INFLATED;
    chunk->start_bit = place->in.bit;
    chunk->out.size = WM__DEFLATE_WINDOW;
    chunk->out.first = chunk->nsegments = 0;
    chunk->problem = NULL;
    while (result == WM__INFLATED && !(place->stage == WM__AT_BLOCK && place->in.bit >= end_bit &&
                                       wm__starts_dynamic_block(place->in)))
        result = pass_stage(chunk);
    if (result == WM__BAD_DEFLATE && !chunk->problem)
        chunk->problem = WM__BAD_BLOCK;
    chunk->lacks_room = result == WM__LACKS_ROOM;
    chunk->segments[chunk->nsegments++] = (wm__gzip_segment){.end = wm__chunk_bytes(chunk)};
}

void wm__inflate_guessed_chunk(wm__gzip_chunk *chunk, wm__bit_reader in, uint64_t end_bit) {
    // The search goes on after a failure, so no bit is inflated twice.
    while (wm__guess_block(&in, end_bit)) {
        chunk->place.stage = WM__AT_BLOCK;
        chunk->place.in = in;
        wm__inflate_chunk(chunk, end_bit);
        if (!chunk->problem)
            return;
        in.bit = wm__max(in.bit + 1, chunk->place.in.bit);
    }
    chunk->start_bit = UINT64_MAX;
}

static void translate(const uint8_t *restrict meanings, const uint16_t *restrict symbols,
                      size_t count, uint8_t *restrict to) {
#pragma GCC unroll 8
    for (size_t i = 0; i < count; i++)
        to[i] = meanings[symbols[i]];
}

void wm__pass_window(wm__gzip_chunk *chunk, uint8_t window[WM__DEFLATE_WINDOW]) {
    memcpy(chunk->meanings + WM__FIRST_MARKER, window, WM__DEFLATE_WINDOW);
    translate(chunk->meanings, chunk->out.symbols + wm__chunk_bytes(chunk), WM__DEFLATE_WINDOW,
              window);
}

bool wm__reaches_before(const wm__gzip_chunk *chunk, uint64_t known) {
    if (known >= WM__DEFLATE_WINDOW)
        return false;
    // Any later marker is a copy of one of these.
    const size_t count = wm__min(chunk->segments->end, WM__DEFLATE_WINDOW);
    const uint16_t *symbols = chunk->out.symbols + WM__DEFLATE_WINDOW;
    for (size_t i = 0; i < count; i++)
        if (symbols[i] >= WM__FIRST_MARKER &&
            symbols[i] + known < WM__FIRST_MARKER + WM__DEFLATE_WINDOW)
            return true;
    return false;
}

void wm__resolve_chunk(wm__gzip_chunk *chunk, uint8_t *to) {
    enum { CACHED_BYTES = 16 << 10 };
    const uint16_t *symbols = chunk->out.symbols + WM__DEFLATE_WINDOW;
    size_t at = 0;
    for (wm__gzip_segment *each = chunk->segments; each != chunk->segments + chunk->nsegments;
         each++) {
        for (size_t count; (count = wm__min(each->end - at, CACHED_BYTES)); at += count) {
            translate(chunk->meanings, symbols + at, count, to + at);
            each->crc = crc32_gzip_refl(each->crc, to + at, count);
        }
    }
}
