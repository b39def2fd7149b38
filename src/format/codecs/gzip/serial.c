/* gzip on one thread, by ISA-L. */
#include "format/codecs/codecs.h"
#include "format/codecs/gzip/header.h"

#include <isa-l/igzip_lib.h>

// ISA-L loses its place in a header that comes in pieces, so it is given only what follows that.
static wm_status begin_member(wm__decoding *decoding) {
    struct inflate_state *state = decoding->state;
    size_t size;
    if (state->crc_flag && wm__skip_padding(decoding))
        return WM_OK;
    const char *problem = wm__measure_gzip_header(decoding->in, &size);
    if (problem || !size)
        return problem ? wm__fail_damaged("gzip data", problem) : WM_OK;
    wm__skip(&decoding->in, size);
    isal_inflate_init(state);
    state->crc_flag = ISAL_GZIP_NO_HDR_VER;
    decoding->in_member = true;
    return WM_OK;
}

static wm_status step(wm__decoding *decoding) {
    struct inflate_state *state = decoding->state;
    if (!decoding->in_member)
        return begin_member(decoding);
    const uint32_t size = (uint32_t)wm__min(decoding->in.size, WM__GIB);
    const uint32_t room = (uint32_t)wm__min(decoding->room, WM__GIB);
    state->next_in = (uint8_t *)decoding->in.data;
    state->avail_in = size;
    state->next_out = (uint8_t *)decoding->out;
    state->avail_out = room;
    const int result = isal_inflate(state);
    wm__advance(decoding, size - wm__min(state->avail_in, size), room - state->avail_out);
    decoding->in_member = state->block_state != ISAL_BLOCK_FINISH;
    return result >= 0
               ? WM_OK
               : wm__fail_damaged("gzip data", result == ISAL_INCORRECT_CHECKSUM ? WM__BAD_TRAILER
                                                                                 : WM__BAD_BLOCK);
}

static wm__member measure(wm__decoding *ahead) {
    const wm__slice in = ahead->in;
    if (in.size < WM__BGZF_HEADER_BYTES)
        return (wm__member){WM__BGZF_HEADER_BYTES, 0};
    const uint64_t stored = wm__bgzf_member_bytes(in);
    return (wm__member){stored,
                        stored && stored <= in.size ? wm__load_little(in.data + stored - 4, 4) : 0};
}

static bool recognises(wm__slice head) {
    return WM__STARTS_WITH(head, "\x1f\x8b\x08");
}

const wm__codec wm__gzip = {
    .name = "gzip",
    .suffix = ".gz",
    .hadoop_class = "GzipCodec",
    .member_bytes = WM__GIB,
    .compress = wm__compress_gzip,
    .recognises = recognises,
    .decoder = {WM__CUT_SHORT("gzip data"), sizeof(struct inflate_state), step, NULL, measure},
};
