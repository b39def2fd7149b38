#include "codecs.h"

#include <isa-l/igzip_lib.h>
#include <stdbool.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

#include "support.h"

// Small enough for both to stay in a core's own cache.
enum { PACKED_BYTES = 128 << 10, PLAIN_BYTES = 512 << 10 };
static _Thread_local char packed[PACKED_BYTES], plain[PLAIN_BYTES];

static size_t read_some(int file, char *into, size_t most) {
    ssize_t bytes = read(file, into, most);
    if (bytes < 0)
        die_of_errno("read", "an input file");
    return (size_t)bytes;
}

static gzFile open_gzip(int file, const char *mode) {
    gzFile stream = gzdopen(dup(file), mode);
    if (!stream || gzbuffer(stream, PACKED_BYTES) != 0)
        die_of_errno("open", "a gzip file");
    return stream;
}

void compress_gzip(int from, int to) {
    gzFile stream = open_gzip(to, "w");
    for (size_t bytes; (bytes = read_some(from, plain, sizeof plain));)
        if (gzwrite(stream, plain, (unsigned)bytes) == 0)
            die_of_errno("write", "a gzip file");
    if (gzclose(stream) != Z_OK)
        die_of_errno("write", "a gzip file");
}

uint64_t decompress_gzip(int from) {
    struct inflate_state state;
    uint64_t total = 0;
    isal_inflate_init(&state);
    state.crc_flag = ISAL_GZIP;
    while (state.block_state != ISAL_BLOCK_FINISH) {
        if (!state.avail_in) {
            state.next_in = (uint8_t *)packed;
            state.avail_in = (uint32_t)read_some(from, packed, sizeof packed);
        }
        const bool has_input = state.avail_in;
        state.next_out = (uint8_t *)plain;
        state.avail_out = sizeof plain;
        if (isal_inflate(&state) != ISAL_DECOMP_OK ||
            (!has_input && state.avail_out == sizeof plain))
            die("a gzip file is damaged");
        total += sizeof plain - state.avail_out;
    }
    return total;
}

static size_t check_zstd(size_t result) {
    if (ZSTD_isError(result))
        die("zstd: %s", ZSTD_getErrorName(result));
    return result;
}

void compress_zstd(int from, int to) {
    ZSTD_CCtx *context = ZSTD_createCCtx();
    if (!context)
        die_of_errno("allocate", "memory");
    check_zstd(ZSTD_CCtx_setParameter(context, ZSTD_c_checksumFlag, 1));
    for (bool more = true; more;) {
        ZSTD_inBuffer in = {plain, read_some(from, plain, sizeof plain), 0};
        more = in.size > 0;
        for (size_t held = 1; more ? in.pos < in.size : held > 0;) {
            ZSTD_outBuffer out = {packed, sizeof packed, 0};
            held = check_zstd(
                ZSTD_compressStream2(context, &out, &in, more ? ZSTD_e_continue : ZSTD_e_end));
            write_part(to, packed, out.pos);
        }
    }
    ZSTD_freeCCtx(context);
}

uint64_t decompress_zstd(int from) {
    ZSTD_DCtx *context = ZSTD_createDCtx();
    if (!context)
        die_of_errno("allocate", "memory");
    uint64_t total = 0;
    size_t wanted = 0;
    for (size_t bytes; (bytes = read_some(from, packed, sizeof packed));) {
        // zstd leaves a frame's last byte untaken until all of its output has been.
        for (ZSTD_inBuffer in = {packed, bytes, 0}; in.pos < in.size;) {
            ZSTD_outBuffer out = {plain, sizeof plain, 0};
            wanted = check_zstd(ZSTD_decompressStream(context, &out, &in));
            total += out.pos;
        }
    }
    if (wanted > 0)
        die("a zstd file is cut short");
    ZSTD_freeDCtx(context);
    return total;
}
