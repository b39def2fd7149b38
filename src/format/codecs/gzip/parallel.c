/* Decodes one gzip stream on several threads, in rounds. A round's first chunk goes on from where
 * the last round ended, and the others start where a block seems to. A chunk counts only if the one
 * before it has ended exactly there, so a wrong guess costs time and nothing else. */
#include "base/threads.h"
#include "format/codecs/codecs.h"
#include "format/codecs/gzip/chunk.h"
#include "format/codecs/gzip/header.h"

#include <stdlib.h>
#include <zlib.h>

// Each byte of a chunk is held as a symbol, as output, and at most once as input.
enum { HELD_PER_BYTE = 4, FIRST_RATIO = 4, LEAST_STRIDE = 256 };

typedef struct {
    wm__gzip_chunk *chunks;
    size_t nchunks, chunk_bytes;
    uint64_t stride; // The input that a chunk should fill most of its room from.
    wm__gzip_place place;
    uint8_t window[WM__DEFLATE_WINDOW];
    uint64_t member_bytes;
    uint32_t crc;

    // The round, from when it is inflated until the caller has room for it.
    WM__ARRAY(wm__gzip_chunk *) counted;
    size_t made;
    uint8_t *out;
} decoder;

static void release(void *state) {
    decoder *self = state;
    for (size_t i = 0; i < self->nchunks; i++)
        free(self->chunks[i].out.symbols);
    free(self->chunks);
    wm__buffer_free(&self->counted.buffer);
}

static wm_status prepare(decoder *self, const wm__parallel_gzip_settings *settings) {
    self->chunks = calloc(settings->threads, sizeof *self->chunks);
    WM__TRY(wm__allocated(self->chunks));
    self->nchunks = settings->threads;
    self->chunk_bytes =
        settings->buffer_bytes / settings->threads / HELD_PER_BYTE + WM__INFLATE_SLACK;
    self->stride = self->chunk_bytes / FIRST_RATIO;
    return WM_OK;
}

static wm_status prepare_chunk(wm__gzip_chunk *chunk, size_t bytes) {
    chunk->out.capacity = WM__DEFLATE_WINDOW + bytes;
    chunk->out.symbols = malloc(chunk->out.capacity * sizeof(uint16_t));
    WM__TRY(wm__allocated(chunk->out.symbols));
    for (size_t i = 0; i < WM__DEFLATE_WINDOW; i++)
        chunk->out.symbols[i] = (uint16_t)(WM__FIRST_MARKER + i);
    for (size_t i = 0; i < WM__FIRST_MARKER; i++)
        chunk->meanings[i] = (uint8_t)i;
    return WM_OK;
}

// ---- Inflating ----

static wm_status inflate_chunk(void *context, size_t index) {
    const decoder *self = context;
    wm__gzip_chunk *chunk = self->chunks + index;
    const wm__bit_reader in = {self->place.in.bytes, self->place.in.size, 8 * index * self->stride};
    const uint64_t end_bit = in.bit + 8 * self->stride;
    WM__TRY(chunk->out.symbols ? WM_OK : prepare_chunk(chunk, self->chunk_bytes));
    if (index) {
        wm__inflate_guessed_chunk(chunk, in, wm__min(end_bit, 8 * in.size));
    } else {
        chunk->place = self->place;
        wm__inflate_chunk(chunk, end_bit);
    }
    return WM_OK;
}

static bool follows(const wm__gzip_chunk *chunk, const wm__gzip_chunk *before) {
    return !before->problem && before->place.stage == WM__AT_BLOCK &&
           before->place.in.bit == chunk->start_bit;
}

// A chunk that runs out of room ends its round, so there is some to spare.
static void adjust_stride(decoder *self) {
    const wm__gzip_chunk *last = *WM__LAST(self->counted);
    const uint64_t taken = last->place.in.bit / 8, wanted = self->chunk_bytes / 8 * 5;
    uint64_t stride = wm__min(wanted * taken / (self->made + 1), wanted);
    stride = wm__min(stride, last->lacks_room ? self->stride / 4 * 3 : self->stride / 4 * 5);
    self->stride = wm__max(stride, LEAST_STRIDE);
}

static wm_status inflate_round(decoder *self, wm__slice in) {
    const size_t count = wm__min(self->nchunks, in.size / self->stride + 1);
    self->place.in = (wm__bit_reader){(const uint8_t *)in.data, in.size, self->place.in.bit % 8};
    WM__TRY(wm__in_parallel(count, count, inflate_chunk, self));
    self->made = 0;
    for (wm__gzip_chunk *chunk = self->chunks; chunk != self->chunks + count; chunk++) {
        if (chunk != self->chunks && !follows(chunk, *WM__LAST(self->counted)))
            continue;
        WM__TRY(wm__allocated(WM__PUSH(self->counted, chunk)));
        wm__pass_window(chunk, self->window);
        self->made += wm__chunk_bytes(chunk);
    }
    adjust_stride(self);
    return WM_OK;
}

// ---- Delivering ----

static wm_status resolve_chunk(void *context, size_t index) {
    const decoder *self = context;
    uint8_t *to = self->out;
    for (size_t i = 0; i < index; i++)
        to += wm__chunk_bytes(self->counted.items[i]);
    wm__resolve_chunk(self->counted.items[index], to);
    return WM_OK;
}

static wm_status refuse(wm__decoding *decoding, uint64_t offset, const char *cause) {
    wm__skip(&decoding->in, offset);
    return wm__fail_damaged("gzip data", cause);
}

static wm_status check_chunk(decoder *self, const wm__gzip_chunk *chunk, wm__decoding *decoding) {
    size_t start = 0;
    if (wm__reaches_before(chunk, self->member_bytes))
        return refuse(decoding, chunk->start_bit / 8, WM__BAD_BLOCK);
    for (const wm__gzip_segment *each = chunk->segments; each != chunk->segments + chunk->nsegments;
         each++) {
        self->crc = self->member_bytes ? (uint32_t)crc32_combine(self->crc, each->crc,
                                                                 (z_off_t)(each->end - start))
                                       : each->crc;
        self->member_bytes += each->end - start;
        start = each->end;
        if (!each->trailer)
            continue;
        if (self->crc != each->stated_crc || (uint32_t)self->member_bytes != each->stated_size)
            return refuse(decoding, each->trailer, WM__BAD_TRAILER);
        self->member_bytes = 0;
    }
    return chunk->problem ? refuse(decoding, chunk->place.in.bit / 8, chunk->problem) : WM_OK;
}

static wm_status deliver_round(decoder *self, wm__decoding *decoding) {
    const size_t count = WM__SIZE(self->counted);
    self->out = (uint8_t *)decoding->out;
    WM__TRY(wm__in_parallel(count, count, resolve_chunk, self));
    WM__FOR (chunk, self->counted)
        WM__TRY(check_chunk(self, *chunk, decoding));
    self->place = (*WM__LAST(self->counted))->place;
    wm__advance(decoding, self->place.in.bit / 8, self->made);
    decoding->in_member = self->place.stage != WM__AT_MEMBER;
    wm__resize(&self->counted.buffer, 0);
    return WM_OK;
}

static wm_status step(wm__decoding *decoding) {
    decoder *self = decoding->state;
    WM__TRY(self->chunks ? WM_OK : prepare(self, decoding->settings));
    if (!WM__SIZE(self->counted)) {
        // The last chunk needs some more, to finish its block.
        if (decoding->in.size < (self->nchunks + 1) * self->stride && !decoding->has_all_input)
            return WM_OK;
        WM__TRY(inflate_round(self, decoding->in));
    }
    if (self->made <= decoding->room)
        return deliver_round(self, decoding);
    decoding->room_needed = self->made;
    return WM_OK;
}

const wm__decoder wm__parallel_gzip = {WM__CUT_SHORT("gzip data"), sizeof(decoder), step, release,
                                       NULL};
