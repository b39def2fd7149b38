// A libFuzzer target for wm__source. An input is a byte that picks the file's name and how it is
// read, then the file. One thread and several must agree on it, and so must its compressed forms.
// bzip2, whose streams we take apart, must also agree with libbz2 alone.
#include "format/codecs/codecs.h"
#include "format/codec.h"
#include "format/source.h"

#include <bzlib.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_TEXT_BYTES = 1 << 20, LOOK_BYTES = 5000 };

static void expect(bool holds) {
    if (!holds)
        abort();
}

static bool same(const wm__buffer *a, const wm__buffer *b) {
    return a->size == b->size && memcmp(wm__buffer_text(a), wm__buffer_text(b), a->size) == 0;
}

static wm_status read_all(const char *path, const char *bytes, size_t size, wm__read_as as,
                          unsigned threads, wm__buffer *text) {
    static const atomic_bool never;
    static wm__access access = WM__ACCESS_INITIALIZER(&never);
    wm__input input = {.path = path, .size = size, .memory = bytes, .access = &access};
    wm__source source;
    wm_status status = wm__source_open(
        &source, &input, (wm__reading){as, threads, 40000, 10000, &never, .enters_archives = true});
    for (bool more = true; status == WM_OK && more && text->size < MOST_TEXT_BYTES;) {
        const char *seen;
        uint64_t end = source.position + LOOK_BYTES;
        if ((status = wm__source_reach(&source, &end)) != WM_OK)
            break;
        if ((more = end > source.position)) {
            expect(wm__source_view(&source, source.position, end, &seen) == WM_OK);
            expect(wm__append(text, seen, end - source.position));
        }
        source.position = end;
        if (!more)
            status = wm__source_next(&source, &more);
        expect(more || status != WM_OK || wm__source_bytes_read(&source) == size ||
               !wm__source_bytes_read(&source));
    }
    wm__source_close(&source);
    expect(status == WM_OK || (status == WM_EINPUT && strstr(wm_last_error(), path)));
    return status;
}

static void compare_threads(const char *path, const char *bytes, size_t size, wm__read_as as) {
    wm__buffer alone = {0}, together = {0};
    wm_status first = read_all(path, bytes, size, as, 1, &alone),
              second = read_all(path, bytes, size, as, 4, &together);
    // Either may have read ahead into damage.
    if (alone.size < MOST_TEXT_BYTES && together.size < MOST_TEXT_BYTES)
        expect(first == second && (first != WM_OK || same(&alone, &together)));
    wm__buffer_free(&alone), wm__buffer_free(&together);
}

// False if it is damaged. Stops at MOST_TEXT_BYTES.
static bool read_with_libbz2(const char *bytes, size_t size, wm__buffer *text) {
    bz_stream stream = {.next_in = (char *)bytes,
                        .avail_in = (unsigned)size,
                        .next_out = wm__reserve(text, MOST_TEXT_BYTES),
                        .avail_out = MOST_TEXT_BYTES};
    int result = BZ_STREAM_END;
    while (result == BZ_STREAM_END && stream.avail_in) {
        expect(stream.next_out && BZ2_bzDecompressInit(&stream, 0, 0) == BZ_OK);
        result = BZ2_bzDecompress(&stream);
        BZ2_bzDecompressEnd(&stream);
    }
    wm__resize(text, MOST_TEXT_BYTES - stream.avail_out);
    return result == BZ_STREAM_END;
}

static void compare_with_libbz2(const char *bytes, size_t size) {
    wm__buffer theirs = {0}, ours = {0};
    bool is_whole = read_with_libbz2(bytes, size, &theirs);
    wm_status status = read_all("in.bz2", bytes, size, WM__READ_BINARY, 3, &ours);
    if (theirs.size < MOST_TEXT_BYTES)
        expect(is_whole == (status == WM_OK) && (!is_whole || same(&theirs, &ours)));
    wm__buffer_free(&theirs), wm__buffer_free(&ours);
}

static void round_trip(const char *path, const wm__codec *codec, const char *bytes, size_t size) {
    wm__buffer stored = {0}, expected = {0}, text = {0};
    // A head that looks like another format would be decoded again, or refused.
    char head[WM__HEAD_BYTES];
    memset(head, 'x', sizeof head);
    expect(wm__compress(codec, head, sizeof head, &stored) == WM_OK);
    expect(wm__append(&expected, head, sizeof head));
    for (int i = 0; i < 3; i++) {
        expect(wm__compress(codec, bytes, size, &stored) == WM_OK);
        expect(wm__append(&expected, bytes, size));
    }
    expect(read_all(path, stored.data, stored.size, WM__READ_BINARY, 3, &text) == WM_OK);
    expect(same(&text, &expected));
    wm__buffer_free(&stored), wm__buffer_free(&expected), wm__buffer_free(&text);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    static const char *const paths[] = {"in",     "in.gz",     "in.deflate", "in.bz2",
                                        "in.zst", "in.snappy", "in.lz4",     "in.lz4"};
    if (!size)
        return 0;
    const char *path = paths[data[0] % 8], *bytes = (const char *)data + 1;
    compare_threads(path, bytes, size - 1, (wm__read_as)(data[0] / 8 % 4));
    if (size > 3 && memcmp(bytes, "BZh", 3) == 0)
        compare_with_libbz2(bytes, size - 1);
    if (data[0] >= 224 && data[0] % 8 && size < MOST_TEXT_BYTES / 4)
        round_trip(path, data[0] % 8 == 7 ? wm__codec_named("lz4-frame") : wm__codec_of_path(path),
                   bytes, size - 1);
    return 0;
}
