#include "format/codecs/wide_text.h"

#include "format/codecs/codecs.h"

#include <errno.h>
#include <iconv.h>
#include <string.h>

#define REMEDY "; repair or convert the file"

typedef struct {
    iconv_t converter;
    bool is_open;
} conversion;

static wm_status step(wm__decoding *decoding) {
    const wm__wide_encoding *encoding = decoding->settings;
    conversion *state = decoding->state;
    if (!state->is_open)
        state->converter = iconv_open("UTF-8", encoding->name);
    if (!(state->is_open = (intptr_t)state->converter != -1))
        return wm__fail(WM_EINPUT, "this system cannot decode %s; convert the file to UTF-8",
                        encoding->name);
    if (iconv(state->converter, (char **)&decoding->in.data, &decoding->in.size, &decoding->out,
              &decoding->room) != (size_t)-1 ||
        errno == EINVAL)
        return WM_OK;
    if (errno == E2BIG) {
        decoding->room_needed = 4;
        return WM_OK;
    }
    return wm__fail(WM_EINPUT, "the %s text has an invalid character" REMEDY, encoding->name);
}

static void release(void *state) {
    if (((conversion *)state)->is_open)
        iconv_close(((conversion *)state)->converter);
}

#define DECODER(name)                                                                              \
    { "the " name " text ends inside a character" REMEDY, sizeof(conversion), step, release, NULL }

static const wm__wide_encoding encodings[] = {
    {"UTF-32LE", {"\xff\xfe\0\0", 4}, DECODER("UTF-32LE")},
    {"UTF-32BE", {"\0\0\xfe\xff", 4}, DECODER("UTF-32BE")},
    {"UTF-16LE", {"\xff\xfe", 2}, DECODER("UTF-16LE")},
    {"UTF-16BE", {"\xfe\xff", 2}, DECODER("UTF-16BE")},
};

const wm__wide_encoding *wm__find_wide_encoding(wm__slice head) {
    for (size_t i = 0; i < WM__COUNT(encodings); i++)
        if (wm__has_magic(head, encodings[i].mark))
            return &encodings[i];
    return NULL;
}

// Mostly Latin text in UTF-16 has a NUL in every other byte.
bool wm__looks_like_utf16(wm__slice head) {
    size_t nuls[2] = {0}, pairs = wm__min(head.size / 2, 64);
    for (size_t i = 0; i < 2 * pairs; i++)
        nuls[i % 2] += head.data[i] == '\0';
    return pairs >= 4 && wm__min(nuls[0], nuls[1]) == 0 && 4 * (nuls[0] + nuls[1]) >= 3 * pairs;
}
