#include "format/codec.h"

#include "format/codecs/codecs.h"
#include "storage/age/age.h"

#include <strings.h>

// Of two with one suffix, the first is what the suffix means.
static const wm__codec *const codecs[] = {
    &wm__gzip, &wm__deflate,   &wm__bzip2, &wm__zstd,   &wm__snappy,
    &wm__lz4,  &wm__lz4_frame, &wm__xz,    &wm__brotli,
};

const wm__codec *wm__codec_named(const char *name) {
    if (wm__starts_with(name, WM__HADOOP_CODECS))
        name += strlen(WM__HADOOP_CODECS);
    for (size_t i = 0; i < WM__COUNT(codecs); i++) {
        const wm__codec *codec = codecs[i];
        if (!codec->compress)
            continue;
        if (strcasecmp(name, codec->name) == 0 ||
            strcasecmp(name + (*name == '.'), codec->suffix + 1) == 0 ||
            (codec->hadoop_class && strcasecmp(name, codec->hadoop_class) == 0))
            return codec;
    }
    return strcasecmp(name, "DeflateCodec") == 0 ? &wm__deflate : NULL;
}

const wm__codec *wm__codec_of_path(const char *path) {
    const char *end = strchr(path, '\0') - (wm__has_age_suffix(path) ? strlen(WM__AGE_SUFFIX) : 0);
    const char *suffix = memrchr(path, '.', (size_t)(end - path));
    for (size_t i = 0; suffix && i < WM__COUNT(codecs); i++)
        if (suffix + strlen(codecs[i]->suffix) == end &&
            strncasecmp(suffix, codecs[i]->suffix, (size_t)(end - suffix)) == 0)
            return codecs[i];
    return NULL;
}

const wm__codec *wm__codec_of_head(wm__slice head, const wm__codec *likely) {
    if (likely && likely->recognises(head))
        return likely;
    for (size_t i = 0; i < WM__COUNT(codecs); i++)
        if (codecs[i]->recognises(head))
            return codecs[i];
    if (!wm__is_all_skippable(head))
        return NULL;
    return likely == &wm__lz4 ? &wm__lz4_frame : &wm__zstd;
}

bool wm__looks_like_text(wm__slice head) {
    int owed = 0;
    for (size_t i = 0; i < head.size; i++) {
        uint8_t byte = (uint8_t)head.data[i];
        if (!byte || byte > 0xf4 || (byte >> 6 == 2) != (owed > 0))
            return false;
        owed = owed ? owed - 1 : (byte >= 0xc0) + (byte >= 0xe0) + (byte >= 0xf0);
    }
    return true;
}

bool wm__has_control_bytes(wm__slice head) {
    for (const char *at = head.data; at != head.data + head.size; at++)
        if ((uint8_t)*at < ' ' && (*at < '\t' || *at > '\r') && *at != '\x1b')
            return true;
    return false;
}

const char *wm__codec_name(const wm__codec *codec) {
    return codec->name;
}

const char *wm__codec_suffix(const wm__codec *codec) {
    return codec->suffix;
}

bool wm__has_suffix_of_texts(const wm__codec *codec) {
    return codec->has_suffix_of_texts;
}

const wm__joining *wm__joining_of(const wm__codec *codec) {
    return codec->joining ? codec->joining() : NULL;
}

wm_status wm__compress(const wm__codec *codec, const char *bytes, size_t size, wm__buffer *out) {
    if (!size)
        return codec->compress("", 0, out);
    for (size_t at = 0; at < size; at += codec->member_bytes)
        WM__TRY(codec->compress(bytes + at, wm__min(size - at, codec->member_bytes), out));
    return WM_OK;
}
