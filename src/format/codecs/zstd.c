#include "format/codecs/codecs.h"

#define XXH_INLINE_ALL
#include <endian.h>
#include <stdlib.h>
#include <xxhash.h>
#include <zstd.h>
#include <zstd_errors.h>

#define MAGIC "\x28\xb5\x2f\xfd"

static wm_status compress_member(const char *bytes, size_t size, wm__buffer *out) {
    size_t most = ZSTD_compressBound(size), written = 0;
    char *room = wm__reserve(out, most);
    ZSTD_CCtx *context = ZSTD_createCCtx();
    bool done = room && context &&
                !ZSTD_isError(ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1)) &&
                !ZSTD_isError(written = ZSTD_compress2(context, room, most, bytes, size));
    if (done)
        wm__resize(out, out->size + written);
    ZSTD_freeCCtx(context);
    return wm__allocated(done);
}

// ---- One frame of many pieces, since Hadoop before HDFS-14099 reads only a file's first ----

enum { WINDOW_BITS = 21, NO_OVERLAP = 1 };

static bool feed(ZSTD_CCtx *context, const char *bytes, size_t size, wm__buffer *out) {
    const size_t most = ZSTD_compressBound(size) + ZSTD_CStreamOutSize();
    ZSTD_inBuffer in = {bytes, size, 0};
    ZSTD_outBuffer to = {wm__reserve(out, most), most, 0};
    size_t left = 1;
    while (to.dst && to.pos < most && (left || in.pos < size) && !ZSTD_isError(left))
        left = ZSTD_compressStream2(context, &to, &in, ZSTD_e_flush);
    if (to.dst)
        wm__resize(out, out->size + to.pos);
    return !left && in.pos == size;
}

// With a worker and no overlap, the library compresses what follows a flush without any knowledge
// of what came before, its repeated offsets included. So those blocks fit into any frame. The byte
// before them only draws out the frame's header.
static wm_status compress_blocks(const char *bytes, size_t size, wm__buffer *out) {
    if (!size)
        return WM_OK;
    ZSTD_CCtx *context = ZSTD_createCCtx();
    const size_t start = out->size;
    bool done = context && !ZSTD_isError(ZSTD_CCtx_setParameter(context, ZSTD_c_nbWorkers, 1)) &&
                !ZSTD_isError(ZSTD_CCtx_setParameter(context, ZSTD_c_overlapLog, NO_OVERLAP)) &&
                !ZSTD_isError(ZSTD_CCtx_setParameter(context, ZSTD_c_jobSize, 1 << WINDOW_BITS)) &&
                !ZSTD_isError(ZSTD_CCtx_setParameter(context, ZSTD_c_windowLog, WINDOW_BITS)) &&
                feed(context, "", 1, out);
    wm__resize(out, start);
    done = done && feed(context, bytes, size, out);
    ZSTD_freeCCtx(context);
    return wm__allocated(done);
}

static wm_status add_to_checksum(void **checksum, const char *bytes, size_t size) {
    if (!*checksum) {
        *checksum = malloc(sizeof(XXH64_state_t));
        WM__TRY(wm__allocated(*checksum));
        XXH64_reset(*checksum, 0);
    }
    XXH64_update(*checksum, bytes, size);
    return WM_OK;
}

// An empty last block, and the low half of the checksum.
static wm_status end_frame(const void *checksum, wm__buffer *out) {
    const uint32_t sum = htole32((uint32_t)XXH64_digest(checksum));
    wm__append(out, "\x01\x00\x00", 3);
    wm__append(out, &sum, sizeof sum);
    return wm__buffer_status(out);
}

// The header gives only the window, and that there is a checksum (RFC 8878, 3.1.1.1). Before
// version 1.5 the shared library has no workers.
static const wm__joining *joining(void) {
    static const wm__joining blocks = {
        {MAGIC "\x04\x58", 6}, compress_blocks, add_to_checksum, end_frame};
    return ZSTD_cParam_getBounds(ZSTD_c_nbWorkers).upperBound > 0 ? &blocks : NULL;
}

// ---- Reading ----

static wm_status explain(size_t error) {
    switch (ZSTD_getErrorCode(error)) {
    case ZSTD_error_memory_allocation:
        return wm__fail_memory();
    case ZSTD_error_frameParameter_windowTooLarge:
        return wm__refuse_window("zstd", 4 * WM__GIB);
    case ZSTD_error_dictionary_wrong:
        return wm__fail(WM_EINPUT, "the zstd data needs a dictionary; pipe it through `zstd -dc -D "
                                   "DICTIONARY` to the input -");
    default:
        return wm__fail_damaged("zstd data", ZSTD_getErrorName(error));
    }
}

// What the frame that starts `in` will hold at once (RFC 8878, 3.1.1.1).
static uint64_t window_of(wm__slice in) {
    enum { SINGLE_SEGMENT = 0x20 };
    const uint64_t content = ZSTD_getFrameContentSize(in.data, in.size);
    if (content == ZSTD_CONTENTSIZE_ERROR || !WM__STARTS_WITH(in, MAGIC))
        return 0;
    if (in.data[4] & SINGLE_SEGMENT)
        return content;
    const uint64_t base = WM__KIB << ((uint8_t)in.data[5] >> 3);
    return wm__min(base + base / 8 * (in.data[5] & 7), content);
}

static wm_status make_context(ZSTD_DCtx **context) {
    enum { MOST_WINDOW_BITS = 31 };
    *context = ZSTD_createDCtx();
    WM__TRY(wm__allocated(*context));
    const size_t result = ZSTD_DCtx_setParameter(*context, ZSTD_d_windowLogMax, MOST_WINDOW_BITS);
    return ZSTD_isError(result) ? explain(result) : WM_OK;
}

static wm_status step(wm__decoding *decoding) {
    enum { MOST_HEADER_BYTES = 18 };
    ZSTD_DCtx **context = decoding->state;
    WM__TRY(*context ? WM_OK : make_context(context));
    if (!decoding->in_member) {
        if (decoding->in.size < MOST_HEADER_BYTES && !decoding->has_all_input)
            return WM_OK;
        if (window_of(decoding->in) > wm__most_window(decoding))
            return wm__refuse_window("zstd", window_of(decoding->in));
    }
    ZSTD_inBuffer in = {decoding->in.data, decoding->in.size, 0};
    ZSTD_outBuffer out = {decoding->out, decoding->room, 0};
    size_t result = ZSTD_decompressStream(*context, &out, &in);
    if (ZSTD_isError(result))
        return explain(result);
    wm__advance(decoding, in.pos, out.pos);
    decoding->in_member = result != 0;
    return WM_OK;
}

static void release(void *context) {
    ZSTD_freeDCtx(*(ZSTD_DCtx **)context);
}

static wm__member measure(wm__decoding *ahead) {
    const wm__slice in = ahead->in;
    size_t stored = ZSTD_findFrameCompressedSize(in.data, in.size);
    if (ZSTD_isError(stored))
        return (wm__member){ZSTD_getErrorCode(stored) == ZSTD_error_srcSize_wrong ? in.size + 1 : 0,
                            0};
    uint64_t decoded = ZSTD_getFrameContentSize(in.data, in.size);
    return (wm__member){stored, decoded < ZSTD_CONTENTSIZE_ERROR ? decoded : WM__UNKNOWN_BYTES};
}

static bool recognises(wm__slice head) {
    return WM__STARTS_WITH(wm__after_skippable_frames(head), MAGIC);
}

const wm__codec wm__zstd = {
    .name = "zstd",
    .suffix = ".zst",
    .hadoop_class = "ZStandardCodec",
    .member_bytes = 2 * WM__MIB, // Short frames can be read side by side.
    .compress = compress_member,
    .joining = joining,
    .recognises = recognises,
    .decoder = {WM__CUT_SHORT("zstd data"), sizeof(ZSTD_DCtx *), step, release, measure},
};
