/* A stream is a header, blocks and a trailer. A mark of 48 bits comes before each block and before
 * the trailer, at any bit, and may also occur by chance inside a block.
 *
 * Each of the three is a member here, and takes the mark that follows it. libbz2 gets every block
 * as the start of a stream of its own, so the CRC of the whole stream is checked here. */
#include "format/codecs/codecs.h"

#include <bzlib.h>
#include <limits.h>

#define BLOCK_MARK UINT64_C(0x314159265359)
#define END_MARK UINT64_C(0x177245385090)

enum {
    MARK_BITS = 48,
    MARK_BYTES = 6,
    HEADER_BYTES = 4 + MARK_BYTES,
    CRC_BYTES = 4,
    LEVEL_BYTES = 100000, // What a block holds for each level.
    AMPLE_RATIO = 64,
    STAGED_BYTES = 16 << 10,
};

enum { HEADER, BLOCK, TRAILER };

typedef union {
    uint64_t carry;
    struct {
        uint32_t crc; // Of the stream's blocks so far.
        uint8_t level, next;
        uint8_t last_byte,
            spare_bits; // The latest byte taken, and how many of its bits are unread.
    };
} place;

typedef struct {
    uint64_t end; // In bits of the input. 0 for none.
    bool ends_stream;
} mark;

typedef struct {
    bz_stream stream;
    mark met; // The one that the staged bytes end in.
    char staged[STAGED_BYTES];
} reader;

static wm_status compress_member(const char *bytes, size_t size, wm__buffer *out) {
    unsigned written = (unsigned)(size + size / 100 + 600);
    char *room = wm__reserve(out, written);
    if (!room ||
        BZ2_bzBuffToBuffCompress(room, &written, (char *)bytes, (unsigned)size, 9, 0, 0) != BZ_OK)
        return wm__fail_memory();
    wm__resize(out, out->size + written);
    return WM_OK;
}

static void release(void *state) {
    BZ2_bzDecompressEnd(&((reader *)state)->stream);
}

static wm_status damaged(const char *cause) {
    return wm__fail_damaged("bzip2 data", cause);
}

// ---- What lies between the blocks ----

static bool is_mark(uint64_t bits) {
    return bits == BLOCK_MARK || bits == END_MARK;
}

// The MARK_BITS before a bit of the input.
static uint64_t load_mark(wm__slice in, uint64_t end) {
    size_t first = (end - MARK_BITS) / 8, beyond = wm__divide_up(end, 8);
    uint64_t bits = wm__load_big(in.data + first, beyond - first) >> (8 * beyond - end);
    return bits & ((UINT64_C(1) << MARK_BITS) - 1);
}

static bool starts_stream(wm__slice in) {
    return in.size >= HEADER_BYTES && WM__STARTS_WITH(in, "BZh") && in.data[3] >= '1' &&
           in.data[3] <= '9' && is_mark(wm__load_big(in.data + 4, MARK_BYTES));
}

// The first that lies wholly in `in`.
static mark find_mark(wm__slice in) {
    // A mark fills its second and third byte wherever it starts, which rules out most places.
    uint8_t second[256] = {0}, third[256] = {0};
    for (unsigned shift = 0; shift < 8; shift++) {
        for (int is_end = 0; is_end < 2; is_end++) {
            uint64_t bits = (is_end ? END_MARK : BLOCK_MARK) >> shift;
            second[bits >> 32 & 0xff] |= 1 << shift;
            third[bits >> 24 & 0xff] |= 1 << shift;
        }
    }
    const uint8_t *bytes = (const uint8_t *)in.data;
    for (size_t at = 0; at + MARK_BYTES <= in.size; at++) {
        unsigned shifts = second[bytes[at + 1]] & third[bytes[at + 2]];
        for (unsigned shift = 0; shifts >> shift; shift++) {
            uint64_t end = 8 * at + shift + MARK_BITS;
            uint64_t bits = end <= 8 * in.size ? load_mark(in, end) : 0;
            if (is_mark(bits))
                return (mark){end, bits == END_MARK};
        }
    }
    return (mark){0};
}

// Moves past a mark that ends in `in`. Returns the bytes that this takes.
static size_t pass_mark(place *at, wm__slice in, mark passed) {
    size_t size = wm__divide_up(passed.end, 8);
    at->last_byte = (uint8_t)in.data[size - 1];
    at->spare_bits = (uint8_t)(8 * size - passed.end);
    at->next = passed.ends_stream ? TRAILER : BLOCK;
    return size;
}

static size_t pass_header(place *at, wm__slice in) {
    at->level = (uint8_t)(in.data[3] - '0');
    return pass_mark(at, in,
                     (mark){8 * HEADER_BYTES, wm__load_big(in.data + 4, MARK_BYTES) == END_MARK});
}

// One follows each mark: the block's own, or the stream's.
static uint32_t read_crc(const place *at, wm__slice in) {
    return (uint32_t)(((uint64_t)at->last_byte << 32 | wm__load_big(in.data, CRC_BYTES)) >>
                      at->spare_bits);
}

static void add_block_crc(place *at, wm__slice in) {
    at->crc = (at->crc << 1 | at->crc >> 31) ^ read_crc(at, in);
}

static size_t least_bytes(const place *at) {
    return at->next == HEADER ? HEADER_BYTES : CRC_BYTES;
}

// Takes the first mark for the block's end.
static wm__member measure(wm__decoding *ahead) {
    const wm__slice in = ahead->in;
    place at = {ahead->carry};
    wm__member member = {least_bytes(&at), 0};
    if (member.stored > in.size)
        return member;
    if (at.next == HEADER) {
        member.stored = starts_stream(in) ? pass_header(&at, in) : 0;
    } else if (at.next == TRAILER) {
        at.carry = 0;
    } else {
        mark next = find_mark(in);
        if (!next.end)
            return (wm__member){in.size + 1, 0};
        add_block_crc(&at, in);
        member.stored = pass_mark(&at, in, next);
        // All but a stream's last block are full. Runs of a byte, which count short, add to that.
        member.decoded = at.level * (uint64_t)(LEVEL_BYTES + LEVEL_BYTES / 8);
        if (next.ends_stream)
            member.decoded = wm__min(member.decoded, member.stored * AMPLE_RATIO);
    }
    ahead->carry = at.carry;
    return member;
}

// ---- Blocks ----

static wm_status begin_block(wm__decoding *decoding, place *at) {
    reader *block = decoding->state;
    if (BZ2_bzDecompressInit(&block->stream, 0, 0) != BZ_OK)
        return wm__fail_memory();
    wm__store_big(block->staged, wm__load_big("BZh0", 4) + at->level, 4);
    wm__store_big(block->staged + 4, BLOCK_MARK, MARK_BYTES);
    block->stream.next_in = block->staged;
    block->stream.avail_in = HEADER_BYTES;
    block->met = (mark){0};
    add_block_crc(at, decoding->in);
    decoding->in_member = true;
    return WM_OK;
}

// Takes input, and shifts it so that the block starts at a byte.
static void stage(wm__decoding *decoding, place *at, size_t size) {
    reader *block = decoding->state;
    const uint8_t *bytes = (const uint8_t *)decoding->in.data;
    unsigned before = at->last_byte, shift = at->spare_bits;
    for (size_t i = 0; i < size; before = bytes[i++])
        block->staged[i] = (char)((before << 8 | bytes[i]) >> shift);
    block->stream.next_in = block->staged;
    block->stream.avail_in = (unsigned)size;
    at->last_byte = (uint8_t)before;
    wm__skip(&decoding->in, size);
}

// Goes just past the start of the next mark, or as far as none can start. No other mark can start
// there, since marks overlap by a few bits at most. False if it needs more input.
static bool stage_to_mark(wm__decoding *decoding, place *at) {
    reader *block = decoding->state;
    wm__slice seen = {decoding->in.data, wm__min(decoding->in.size, STAGED_BYTES)};
    block->met = find_mark(seen);
    if (!block->met.end && seen.size <= MARK_BYTES)
        return false;
    size_t size = block->met.end ? (block->met.end - MARK_BITS) / 8 + 2 : seen.size - MARK_BYTES;
    block->met.end -= block->met.end ? 8 * size : 0;
    stage(decoding, at, size);
    return true;
}

// Unless this uses up the room, libbz2 has made all that it can of what was staged.
static wm_status decode_staged(wm__decoding *decoding) {
    bz_stream *stream = &((reader *)decoding->state)->stream;
    const unsigned room = (unsigned)wm__min(decoding->room, UINT_MAX);
    stream->next_out = decoding->out;
    stream->avail_out = room;
    int result = BZ2_bzDecompress(stream);
    wm__advance(decoding, 0, room - stream->avail_out);
    return result == BZ_OK          ? WM_OK
           : result == BZ_MEM_ERROR ? wm__fail_memory()
                                    : damaged("a block fails its check");
}

// With the rest of the mark, libbz2 checks that it follows the block with no bit between.
static wm_status end_block(wm__decoding *decoding, place *at) {
    reader *block = decoding->state;
    place before = *at;
    stage(decoding, &before, pass_mark(at, decoding->in, block->met));
    WM__TRY(decode_staged(decoding));
    release(block);
    decoding->in_member = false;
    return WM_OK;
}

// A block makes nothing until its last bit is in. So a mark is real if something has come by then.
static wm_status continue_block(wm__decoding *decoding, place *at) {
    reader *block = decoding->state;
    do {
        WM__TRY(decode_staged(decoding));
        if (!block->stream.avail_out)
            return WM_OK;
        if (block->met.end && block->stream.total_out_lo32)
            return end_block(decoding, at);
    } while (stage_to_mark(decoding, at));
    return WM_OK;
}

static wm_status step_from(wm__decoding *decoding, place *at) {
    if (decoding->in_member)
        return continue_block(decoding, at);
    if (decoding->in.size < least_bytes(at))
        return WM_OK;
    if (at->next == BLOCK)
        return begin_block(decoding, at);
    if (at->next == HEADER) {
        if (!starts_stream(decoding->in))
            return damaged("no stream starts here");
        wm__skip(&decoding->in, pass_header(at, decoding->in));
    } else {
        if (read_crc(at, decoding->in) != at->crc)
            return damaged("a stream fails its check");
        wm__skip(&decoding->in, CRC_BYTES);
        at->carry = 0;
    }
    return WM_OK;
}

static wm_status step(wm__decoding *decoding) {
    place at = {decoding->carry};
    wm_status status = step_from(decoding, &at);
    decoding->carry = at.carry;
    return status;
}

static bool recognises(wm__slice head) {
    return starts_stream(head) && !wm__looks_like_text(head);
}

const wm__codec wm__bzip2 = {
    .name = "bzip2",
    .suffix = ".bz2",
    .hadoop_class = "BZip2Codec",
    .member_bytes = WM__GIB,
    .compress = compress_member,
    .recognises = recognises,
    .decoder = {WM__CUT_SHORT("bzip2 data"), sizeof(reader), step, release, measure},
};
