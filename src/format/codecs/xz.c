#include "format/codecs/codecs.h"

#include <lzma.h>

// Beside its window.
enum { STATE_BYTES = 1 << 20 };

static wm_status explain(lzma_ret result, const lzma_stream *stream) {
    switch (result) {
    case LZMA_MEM_ERROR:
        return wm__fail_memory();
    case LZMA_MEMLIMIT_ERROR:
        return wm__refuse_window("xz", lzma_memusage(stream) / STATE_BYTES * STATE_BYTES);
    case LZMA_OPTIONS_ERROR:
    case LZMA_UNSUPPORTED_CHECK:
        return wm__fail_damaged("xz data", "it has an unknown filter or check");
    default:
        return wm__fail_damaged("xz data", "a header or a check does not match");
    }
}

static wm_status step(wm__decoding *decoding) {
    lzma_stream *stream = decoding->state;
    if (!decoding->in_member && stream->internal && wm__skip_padding(decoding))
        return WM_OK;
    lzma_ret result = decoding->in_member
                          ? LZMA_OK
                          : lzma_stream_decoder(stream, wm__most_window(decoding) + STATE_BYTES,
                                                LZMA_TELL_UNSUPPORTED_CHECK);
    if (result != LZMA_OK)
        return explain(result, stream);
    stream->next_in = (const uint8_t *)decoding->in.data;
    stream->avail_in = decoding->in.size;
    stream->next_out = (uint8_t *)decoding->out;
    stream->avail_out = decoding->room;
    result = lzma_code(stream, LZMA_RUN);
    wm__advance(decoding, decoding->in.size - stream->avail_in, decoding->room - stream->avail_out);
    decoding->in_member = result != LZMA_STREAM_END;
    return result == LZMA_OK || result == LZMA_STREAM_END || result == LZMA_BUF_ERROR
               ? WM_OK
               : explain(result, stream);
}

static void release(void *stream) {
    lzma_end(stream);
}

static bool recognises(wm__slice head) {
    return WM__STARTS_WITH(head, "\xfd\x37\x7a\x58\x5a\0");
}

const wm__codec wm__xz = {
    .name = "xz",
    .suffix = ".xz",
    .recognises = recognises,
    .decoder = {WM__CUT_SHORT("xz data"), sizeof(lzma_stream), step, release, NULL},
};
