/* Compression formats. Streams of one codec may follow each other in a file. */
#ifndef WM_FORMAT_CODEC_H
#define WM_FORMAT_CODEC_H

#include "base/buffer.h"
#include "format/codecs/decoder.h"

typedef struct wm__codec wm__codec;

#define WM__CODEC_NAMES "gzip, deflate, bzip2, zstd, snappy, lz4 or lz4-frame"

/* By one of those names or a suffix, in any letter case, or by Hadoop's class. NULL if none. */
const wm__codec *wm__codec_named(const char *name);
const wm__codec *wm__codec_of_path(const char *path);
const char *wm__codec_name(const wm__codec *codec);
/* With its dot. */
const char *wm__codec_suffix(const wm__codec *codec);
/* Whether a plain file may well end in it too. */
bool wm__has_suffix_of_texts(const wm__codec *codec);

/* From any thread: appends one whole stream. With no bytes, that is an empty file's content. */
wm_status wm__compress(const wm__codec *codec, const char *bytes, size_t size, wm__buffer *out);

/* Makes one stream of pieces that were compressed side by side. */
typedef struct {
    wm__slice start;
    wm_status (*compress)(const char *bytes, size_t size, wm__buffer *out); /* From any thread. */
    /* Takes each piece's plain bytes in turn. `*checksum` starts as NULL, and is from malloc. */
    wm_status (*add_to_checksum)(void **checksum, const char *bytes, size_t size);
    wm_status (*end)(const void *checksum, wm__buffer *out);
} wm__joining;

/* NULL if a file of this codec may be streams that follow each other. */
const wm__joining *wm__joining_of(const wm__codec *codec);

#endif
