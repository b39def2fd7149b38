/* The zlib streams that Hadoop calls .deflate, and writing gzip. */
#include "format/codecs/codecs.h"

#define ZLIB_CONST
#include <isa-l/igzip_lib.h>
#include <limits.h>
#include <stdlib.h>
#include <zlib.h>

// ISA-L's best level is about nine times as fast as zlib's usual one, and an eighth larger.
static wm_status compress_member(uint16_t wrapper, const char *bytes, size_t size,
                                 wm__buffer *out) {
    // At worst it stores the bytes, in blocks of 64 KiB with a header each.
    const uint32_t room = (uint32_t)(size + size / 1024 + 1024);
    struct {
        struct isal_zstream stream;
        uint8_t tables[ISAL_DEF_LVL3_DEFAULT];
    } *state = malloc(sizeof *state);
    WM__TRY(wm__allocated(state));
    struct isal_zstream *stream = &state->stream;
    isal_deflate_stateless_init(stream);
    stream->level = 3;
    stream->level_buf = state->tables;
    stream->level_buf_size = sizeof state->tables;
    stream->gzip_flag = wrapper;
    stream->end_of_stream = true;
    stream->next_in = (uint8_t *)bytes;
    stream->avail_in = (uint32_t)size;
    stream->next_out = (uint8_t *)wm__reserve(out, room);
    stream->avail_out = room;
    const bool done = stream->next_out && isal_deflate_stateless(stream) == COMP_OK;
    if (done)
        wm__resize(out, out->size + stream->total_out);
    free(state);
    return wm__allocated(done);
}

wm_status wm__compress_gzip(const char *bytes, size_t size, wm__buffer *out) {
    return compress_member(IGZIP_GZIP, bytes, size, out);
}

static wm_status compress_zlib(const char *bytes, size_t size, wm__buffer *out) {
    return compress_member(IGZIP_ZLIB, bytes, size, out);
}

static wm_status step(wm__decoding *decoding) {
    z_stream *stream = decoding->state;
    if (!decoding->in_member &&
        (stream->state ? inflateReset(stream) : inflateInit(stream)) != Z_OK)
        return wm__fail_memory();
    const uInt size = (uInt)wm__min(decoding->in.size, UINT_MAX),
               room = (uInt)wm__min(decoding->room, UINT_MAX);
    stream->next_in = (const Bytef *)decoding->in.data;
    stream->avail_in = size;
    stream->next_out = (Bytef *)decoding->out;
    stream->avail_out = room;
    int result = inflate(stream, Z_NO_FLUSH);
    wm__advance(decoding, size - stream->avail_in, room - stream->avail_out);
    decoding->in_member = result != Z_STREAM_END;
    if (result == Z_OK || result == Z_STREAM_END || result == Z_BUF_ERROR)
        return WM_OK;
    return result == Z_MEM_ERROR
               ? wm__fail_memory()
               : wm__fail_damaged("deflate data",
                                  stream->msg ? stream->msg : "it asks for a dictionary");
}

static void release(void *stream) {
    inflateEnd(stream);
}

// Text can start with a zlib header, as "x^2" and "HK" do, so the rest of the head is tried too.
static bool is_zlib(wm__slice head) {
    uint64_t header = head.size >= 2 ? wm__load_big(head.data, 2) : 0;
    if ((header & 0x8f20) != 0x0800 || header % 31)
        return false;
    z_stream stream = {.next_in = (const Bytef *)head.data, .avail_in = (uInt)head.size};
    int result = inflateInit(&stream);
    for (Bytef ignored[WM__HEAD_BYTES]; result == Z_OK; result = inflate(&stream, Z_NO_FLUSH)) {
        stream.next_out = ignored;
        stream.avail_out = sizeof ignored;
    }
    inflateEnd(&stream);
    // With no memory for the trial, it is left to the decoder to fail.
    bool is_usual = header == 0x789c || header == 0x78da;
    return result == Z_STREAM_END ||
           ((is_usual || result != Z_DATA_ERROR) && !wm__looks_like_text(head));
}

const wm__codec wm__deflate = {
    .name = "deflate",
    .suffix = ".deflate",
    .hadoop_class = "DefaultCodec",
    .member_bytes = WM__GIB,
    .compress = compress_zlib,
    .recognises = is_zlib,
    .decoder = {WM__CUT_SHORT("deflate data"), sizeof(z_stream), step, release, NULL},
};
