/* What a codec provides. To add one, give it a file here and a place in codec.c's table. */
#ifndef WM_FORMAT_CODECS_CODECS_H
#define WM_FORMAT_CODECS_CODECS_H

#include "format/codec.h"
#include "format/codecs/decoder.h"

#include <string.h>

#define WM__HADOOP_CODECS "org.apache.hadoop.io.compress."

/* A file's head is this much of its start, or all of a shorter file. */
enum { WM__HEAD_BYTES = 4096 };

struct wm__codec {
    const char *name, *suffix;
    const char *hadoop_class; /* Without its package. NULL if Hadoop lacks the codec. */

    bool has_suffix_of_texts; /* A plain file may well end in it too. */

    size_t member_bytes; /* The most that is compressed into one. */
    /* NULL for a codec that is only read. */
    wm_status (*compress)(const char *bytes, size_t size, wm__buffer *out);

    /* For a codec whose files must be one stream. NULL, also as its answer, for any other. */
    const wm__joining *(*joining)(void);

    bool (*recognises)(wm__slice head);
    wm__decoder decoder;
};

extern const wm__codec wm__gzip, wm__deflate, wm__bzip2, wm__zstd, wm__snappy, wm__lz4,
    wm__lz4_frame, wm__xz, wm__brotli;

wm_status wm__compress_gzip(const char *bytes, size_t size, wm__buffer *out);

/* For a long gzip file that is not BGZF. */
extern const wm__decoder wm__parallel_gzip;
typedef struct {
    unsigned threads;
    uint64_t buffer_bytes;
} wm__parallel_gzip_settings;

/* `likely`, which may be NULL, is asked first. NULL if no codec recognises the head. */
const wm__codec *wm__codec_of_head(wm__slice head, const wm__codec *likely);

static inline bool wm__has_magic(wm__slice head, wm__slice magic) {
    return head.size >= magic.size && memcmp(head.data, magic.data, magic.size) == 0;
}

#define WM__STARTS_WITH(slice, literal)                                                            \
    wm__has_magic(slice, (wm__slice){literal, sizeof(literal) - 1})

/* UTF-8 with no NUL, which compressed bytes are only by a rare chance. */
bool wm__looks_like_text(wm__slice head);
/* Other than white space and escape, which text in any encoding of single bytes may have. */
bool wm__has_control_bytes(wm__slice head);

/* zstd and lz4 share these. The size of the one that starts `in`, or 0. */
static inline uint64_t wm__skippable_frame_bytes(wm__slice in) {
    bool is_one = in.size >= 8 && wm__load_little(in.data, 4) >> 4 == 0x184d2a5;
    return is_one ? 8 + wm__load_little(in.data + 4, 4) : 0;
}

static inline wm__slice wm__after_skippable_frames(wm__slice in) {
    for (uint64_t size; (size = wm__skippable_frame_bytes(in));)
        wm__skip(&in, wm__min(size, in.size));
    return in;
}

static inline bool wm__is_all_skippable(wm__slice head) {
    const wm__slice rest = wm__after_skippable_frames(head);
    return rest.size < 8 && rest.size < head.size && !wm__looks_like_text(head);
}

#endif
