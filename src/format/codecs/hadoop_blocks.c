/* Hadoop's .snappy and .lz4. A member is its decoded size, then chunks until they make that much.
 * A chunk is its stored size and a raw block. There is no magic and no checksum. */
#include "format/codecs/codecs.h"

#include <lz4.h>
#include <snappy-c.h>

enum {
    HADOOP_BUFFER_BYTES = 262144,
    SNAPPY_CHUNK_BYTES = HADOOP_BUFFER_BYTES - (HADOOP_BUFFER_BYTES / 6 + 32),
    LZ4_CHUNK_BYTES = HADOOP_BUFFER_BYTES - (HADOOP_BUFFER_BYTES / 255 + 16),
    // No writer's buffer is outside these.
    LEAST_LIKELY_CHUNK = 512,
    MOST_LIKELY_CHUNK = 16 << 20,
};

// `pack` returns the size of the block, or 0.
static wm_status compress_member(size_t (*pack)(const char *, size_t, char *), const char *bytes,
                                 size_t size, wm__buffer *out) {
    char *room = wm__reserve(out, 8 + HADOOP_BUFFER_BYTES);
    size_t stored = room && size ? pack(bytes, size, room + 8) : 0;
    if (!room || (size && !stored))
        return wm__fail_memory();
    wm__store_big(room, size, 4);
    wm__store_big(room + 4, stored, 4);
    wm__resize(out, out->size + (size ? 8 + stored : 4));
    return WM_OK;
}

static size_t pack_snappy(const char *bytes, size_t size, char *to) {
    size_t stored = HADOOP_BUFFER_BYTES;
    return snappy_compress(bytes, size, to, &stored) == SNAPPY_OK ? stored : 0;
}

static size_t pack_lz4(const char *bytes, size_t size, char *to) {
    return (size_t)LZ4_compress_default(bytes, to, (int)size, HADOOP_BUFFER_BYTES);
}

static wm_status compress_snappy(const char *bytes, size_t size, wm__buffer *out) {
    return compress_member(pack_snappy, bytes, size, out);
}

static wm_status compress_lz4(const char *bytes, size_t size, wm__buffer *out) {
    return compress_member(pack_lz4, bytes, size, out);
}

typedef struct {
    const char *what;
    uint64_t (*most_bytes)(wm__slice block);
    // Returns the decoded size, or 0 if the block is damaged or does not fit.
    size_t (*unpack)(wm__slice block, char *to, size_t room);
} block_format;

static uint64_t snappy_bytes(wm__slice block) {
    size_t size;
    return snappy_uncompressed_length(block.data, block.size, &size) == SNAPPY_OK ? size : 0;
}

static size_t unpack_snappy(wm__slice block, char *to, size_t room) {
    return snappy_uncompress(block.data, block.size, to, &room) == SNAPPY_OK ? room : 0;
}

static uint64_t most_lz4_bytes(wm__slice block) {
    return 255 * (uint64_t)block.size;
}

static size_t unpack_lz4(wm__slice block, char *to, size_t room) {
    int size = LZ4_decompress_safe(block.data, to, (int)block.size, (int)room);
    return size < 0 ? 0 : (size_t)size;
}

static wm_status refuse_chunk(const block_format *format) {
    return wm__fail(WM_EINPUT,
                    "the %s is damaged, or has a chunk over the limit of 64 MiB" WM__REPLACE_IT,
                    format->what);
}

// Hadoop stops at an empty member, and so loses the rest of files that were joined. This goes on.
static wm_status step(const block_format *format, wm__decoding *decoding) {
    uint64_t *owed = decoding->state;
    if (decoding->in.size < 4)
        return WM_OK;
    uint64_t size = wm__load_big(decoding->in.data, 4);
    if (!decoding->in_member) {
        decoding->in_member = (*owed = size) > 0;
        wm__skip(&decoding->in, 4);
        return WM_OK;
    }
    if (size > WM__MOST_BLOCK_BYTES)
        return refuse_chunk(format);
    if (decoding->in.size - 4 < size)
        return WM_OK;
    wm__slice block = {decoding->in.data + 4, size};
    uint64_t most = wm__min(*owed, format->most_bytes(block)),
             room = wm__min(most, WM__MOST_BLOCK_BYTES);
    if (room > decoding->room) {
        decoding->room_needed = room;
        return WM_OK;
    }
    size_t made = format->unpack(block, decoding->out, room);
    if (!made)
        return room < most ? refuse_chunk(format)
                           : wm__fail_damaged(format->what, "a chunk cannot be decoded");
    wm__advance(decoding, 4 + size, made);
    decoding->in_member = (*owed -= made) > 0;
    return WM_OK;
}

static wm_status step_snappy(wm__decoding *decoding) {
    return step(&(block_format){"snappy data", snappy_bytes, unpack_snappy}, decoding);
}

static wm_status step_lz4(wm__decoding *decoding) {
    return step(&(block_format){"lz4 data", most_lz4_bytes, unpack_lz4}, decoding);
}

// Guesses that the writer had Hadoop's usual buffer.
static wm__member measure(wm__slice in, uint64_t chunk_bytes) {
    uint64_t decoded = in.size >= 4 ? wm__load_big(in.data, 4) : 0, at = 4;
    for (uint64_t chunks = wm__divide_up(decoded, chunk_bytes); chunks && at <= in.size; chunks--)
        at += 4 + (at + 4 <= in.size ? wm__load_big(in.data + at, 4) : 0);
    return (wm__member){at, decoded};
}

static wm__member measure_snappy(wm__decoding *ahead) {
    return measure(ahead->in, SNAPPY_CHUNK_BYTES);
}

static wm__member measure_lz4(wm__decoding *ahead) {
    return measure(ahead->in, LZ4_CHUNK_BYTES);
}

typedef struct {
    uint64_t member_bytes, stored;
    wm__slice block; // As much of it as the head has.
} first_chunk;

static bool find_first_chunk(wm__slice head, first_chunk *chunk) {
    while (WM__STARTS_WITH(head, "\0\0\0\0"))
        wm__skip(&head, 4);
    if (head.size < 10)
        return false;
    uint64_t stored = wm__load_big(head.data + 4, 4);
    *chunk = (first_chunk){
        wm__load_big(head.data, 4), stored, {head.data + 8, wm__min(stored, head.size - 8)}};
    return chunk->member_bytes <= INT32_MAX && stored >= 2 && stored < MOST_LIKELY_CHUNK &&
           stored <= snappy_max_compressed_length(chunk->member_bytes);
}

static bool is_likely_size(const first_chunk *chunk, uint64_t size) {
    return size == chunk->member_bytes ||
           (size < chunk->member_bytes && size >= LEAST_LIKELY_CHUNK && size < MOST_LIKELY_CHUNK);
}

static bool is_snappy(wm__slice head) {
    first_chunk chunk;
    if (!find_first_chunk(head, &chunk))
        return false;
    uint64_t size = snappy_bytes(chunk.block);
    if (!is_likely_size(&chunk, size) || chunk.stored > snappy_max_compressed_length(size))
        return false;
    if (chunk.block.size == chunk.stored)
        return snappy_validate_compressed_buffer(chunk.block.data, chunk.stored) == SNAPPY_OK;
    // An lz4 block can start like a size, but hardly like one of these.
    uint64_t buffer_bytes = (size + 32) * 6 / 5, nearest = wm__round_up(buffer_bytes - 2, 1024);
    return size == chunk.member_bytes || nearest <= buffer_bytes + 2;
}

static uint64_t take_lz4_length(wm__slice block, uint64_t *at, uint64_t length) {
    for (uint8_t more = length == 15 ? 255 : 0; more == 255 && *at < block.size; length += more)
        more = (uint8_t)block.data[(*at)++];
    return length;
}

// Walks the block, since the library cannot check a part of one. Matches must lie in what is made.
static bool is_lz4(wm__slice head) {
    first_chunk chunk;
    if (!find_first_chunk(head, &chunk))
        return false;
    uint64_t at = 0, made = 0, matches = 0;
    while (at < chunk.block.size) {
        uint8_t token = (uint8_t)chunk.block.data[at++];
        uint64_t literals = take_lz4_length(chunk.block, &at, token >> 4);
        at += literals;
        made += literals;
        if (at + 2 > chunk.block.size)
            break;
        uint64_t distance = wm__load_little(chunk.block.data + at, 2);
        if (!distance || distance > made)
            return false;
        at += 2;
        matches++;
        made += 4 + take_lz4_length(chunk.block, &at, token & 15);
    }
    if (chunk.block.size == chunk.stored)
        return at == chunk.stored && is_likely_size(&chunk, made);
    // Almost any bytes pass for a few long stretches, unless the chunk has the size of just those.
    uint64_t plain = wm__min(chunk.member_bytes, LZ4_CHUNK_BYTES);
    bool is_incompressible = chunk.stored > plain && chunk.stored <= plain + plain / 255 + 16;
    return at <= chunk.stored && made <= chunk.member_bytes && chunk.block.size >= 64 &&
           (matches >= 4 || is_incompressible);
}

const wm__codec wm__snappy = {
    .name = "snappy",
    .suffix = ".snappy",
    .hadoop_class = "SnappyCodec",
    .member_bytes = SNAPPY_CHUNK_BYTES,
    .compress = compress_snappy,
    .recognises = is_snappy,
    .decoder = {WM__CUT_SHORT("snappy data"), sizeof(uint64_t), step_snappy, NULL, measure_snappy},
};

const wm__codec wm__lz4 = {
    .name = "lz4",
    .suffix = ".lz4",
    .hadoop_class = "Lz4Codec",
    .member_bytes = LZ4_CHUNK_BYTES,
    .compress = compress_lz4,
    .recognises = is_lz4,
    .decoder = {WM__CUT_SHORT("lz4 data"), sizeof(uint64_t), step_lz4, NULL, measure_lz4},
};
