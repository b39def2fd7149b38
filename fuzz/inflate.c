// A libFuzzer target for gzip on several threads. An input is a byte that sizes the chunks, and
// deflate data. It must be taken just if zlib takes it, and then give the same text.
#include "format/codecs/codecs.h"

#include "require.h"

#define ZLIB_CONST
#include <zlib.h>

enum { MOST_TEXT_BYTES = 1 << 20 };

// Cuts `*size` down to the stream. False if that is damaged, or makes too much.
static bool inflate_with_zlib(const uint8_t *data, size_t *size, wm__buffer *text) {
    z_stream stream = {.next_in = data,
                       .avail_in = (uInt)*size,
                       .next_out = (Bytef *)wm__reserve(text, MOST_TEXT_BYTES),
                       .avail_out = MOST_TEXT_BYTES};
    require(stream.next_out && inflateInit2(&stream, -MAX_WBITS) == Z_OK);
    const bool is_whole = inflate(&stream, Z_FINISH) == Z_STREAM_END;
    *size = is_whole ? stream.total_in : *size;
    wm__resize(text, stream.total_out);
    inflateEnd(&stream);
    return is_whole;
}

static void add_member(wm__buffer *file, const uint8_t *data, size_t size, const wm__buffer *text) {
    const uint32_t trailer[] = {(uint32_t)crc32_z(0, (const Bytef *)text->data, text->size),
                                (uint32_t)text->size};
    wm__append(file, "\x1f\x8b\x08\0\0\0\0\0\0\xff", 10);
    wm__append(file, data, size);
    require(wm__append(file, trailer, sizeof trailer));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    enum { MEMBERS = 3 };
    if (!size--)
        return 0;
    const wm__parallel_gzip_settings settings = {4, 4096 + 256 * (uint64_t)data[0] * data[0]};
    wm__decoding decoding = {&wm__parallel_gzip, .settings = &settings};
    wm__buffer theirs = {0}, file = {0}, ours = {0};
    const bool is_whole = inflate_with_zlib(data + 1, &size, &theirs);
    for (int i = 0; i < MEMBERS; i++)
        add_member(&file, data + 1, size, &theirs);
    if (theirs.size < MOST_TEXT_BYTES / 16) {
        const wm_status status =
            wm__decode_whole(&decoding, (wm__slice){file.data, file.size}, &ours, WM__GIB);
        require(is_whole ? status == WM_OK && ours.size == MEMBERS * theirs.size
                         : status == WM_EINPUT);
        for (size_t i = 0; is_whole && i < MEMBERS; i++)
            require(memcmp(ours.data + i * theirs.size, theirs.data, theirs.size) == 0);
    }
    wm__decoding_free(&decoding);
    wm__buffer_free(&theirs);
    wm__buffer_free(&file);
    wm__buffer_free(&ours);
    return 0;
}
