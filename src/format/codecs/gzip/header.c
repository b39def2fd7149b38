#include "format/codecs/gzip/header.h"

#include <isa-l/crc.h>
#include <string.h>

enum { FIXED_BYTES = 10, MOST_HEADER_BYTES = 1 << 20 };
enum { HAS_CRC = 2, HAS_EXTRA = 4, HAS_NAME = 8, HAS_COMMENT = 16, RESERVED = 0xe0 };

// Each of these gives a place past the input if that is too short.
static size_t skip_extra(wm__slice in, size_t at) {
    return at + 2 + (at + 2 <= in.size ? wm__load_little(in.data + at, 2) : 0);
}

static size_t skip_string(wm__slice in, size_t at) {
    return at + 1 + (at < in.size ? strnlen(in.data + at, in.size - at) : 0);
}

const char *wm__measure_gzip_header(wm__slice in, size_t *size) {
    *size = 0;
    in.size = wm__min(in.size, MOST_HEADER_BYTES);
    if (in.size && memcmp(in.data, "\x1f\x8b\x08", wm__min(in.size, 3)) != 0)
        return "no member starts here";
    if (in.size < FIXED_BYTES)
        return NULL;
    const uint8_t flags = (uint8_t)in.data[3];
    if (flags & RESERVED)
        return "a header has unknown flags";
    size_t end = FIXED_BYTES;
    end = flags & HAS_EXTRA ? skip_extra(in, end) : end;
    end = flags & HAS_NAME ? skip_string(in, end) : end;
    end = flags & HAS_COMMENT ? skip_string(in, end) : end;
    end += flags & HAS_CRC ? 2 : 0;
    if (end > in.size)
        return in.size == MOST_HEADER_BYTES ? "a header is over 1 MiB" : NULL;
    if (flags & HAS_CRC && (uint16_t)crc32_gzip_refl(0, (const uint8_t *)in.data, end - 2) !=
                               wm__load_little(in.data + end - 2, 2))
        return "a header's CRC does not match";
    *size = end;
    return NULL;
}

uint64_t wm__bgzf_member_bytes(wm__slice in) {
    const bool is_bgzf = in.size >= WM__BGZF_HEADER_BYTES &&
                         memcmp(in.data, "\x1f\x8b\x08\x04", 4) == 0 &&
                         memcmp(in.data + 12, "BC\2\0", 4) == 0;
    return is_bgzf ? wm__max(wm__load_little(in.data + 16, 2) + 1, WM__BGZF_HEADER_BYTES) : 0;
}
