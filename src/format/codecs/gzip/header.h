/* What stands around the deflate data of a gzip member (RFC 1952). */
#ifndef WM_FORMAT_CODECS_GZIP_HEADER_H
#define WM_FORMAT_CODECS_GZIP_HEADER_H

#include "format/codecs/decoder.h"

enum { WM__GZIP_TRAILER_BYTES = 8, WM__BGZF_HEADER_BYTES = 18 };

#define WM__BAD_BLOCK "a block is not valid"
#define WM__BAD_TRAILER "the CRC or the length does not match"

/* Sets the size of the header that starts `in`, or 0 if more input is needed. Returns what is wrong
 * with it, or NULL. */
const char *wm__measure_gzip_header(wm__slice in, size_t *size);

/* The size of the member that starts `in`, if it is BGZF, which alone tells that; or 0. */
uint64_t wm__bgzf_member_bytes(wm__slice in);

#endif
