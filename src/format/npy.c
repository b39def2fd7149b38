#include "format/npy.h"

#include "format/codecs/decoder.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

#define MAGIC "\x93NUMPY"

enum { MAGIC_BYTES = sizeof MAGIC - 1, ALIGNMENT = 64 };

// The header is a Python dictionary.
typedef struct {
    const char *at, *end;
} cursor;

static bool take(cursor *text, const char *token) {
    while (text->at < text->end && isspace((unsigned char)*text->at))
        text->at++;
    const size_t size = strlen(token);
    const bool has = (size_t)(text->end - text->at) >= size && memcmp(text->at, token, size) == 0;
    text->at += has ? size : 0;
    return has;
}

static bool take_string(cursor *text, char *string, size_t room) {
    if (!take(text, "'") && !take(text, "\""))
        return false;
    const char *end = memchr(text->at, text->at[-1], (size_t)(text->end - text->at));
    if (!end || (size_t)(end - text->at) >= room)
        return false;
    *(char *)mempcpy(string, text->at, (size_t)(end - text->at)) = '\0';
    text->at = end + 1;
    return true;
}

static bool take_size(cursor *text, int64_t *size) {
    const char *start = (take(text, ""), text->at);
    for (*size = 0; text->at < text->end && isdigit((unsigned char)*text->at); text->at++)
        if (__builtin_mul_overflow(*size, 10, size) ||
            __builtin_add_overflow(*size, *text->at - '0', size))
            return false;
    return text->at > start && (take(text, "L"), true); // Python 2 wrote that.
}

static wm_status refuse_damage(void) {
    return wm__fail(WM_EINPUT, "its header is damaged or cut short" WM__REPLACE_IT);
}

static wm_status take_shape(cursor *text, wm_shape *shape) {
    *shape = (wm_shape){0, {1}};
    if (!take(text, "("))
        return refuse_damage();
    for (int64_t size; !take(text, ")"); take(text, ",")) {
        if (!take_size(text, &size))
            return refuse_damage();
        if (shape->dimensions == 3)
            return wm__fail(WM_EINPUT, "it has over 3 dimensions; reshape it");
        shape->size[shape->dimensions++] = size;
    }
    shape->dimensions += !shape->dimensions;
    return WM_OK;
}

static wm_status take_type(cursor *text, wm__npy *found) {
    static const char known[] = "b1 i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8";
    char type[32] = "records";
    if (!take_string(text, type, sizeof type) || strlen(type) != 3 || !strchr("<>|=", *type) ||
        !isalpha((unsigned char)type[1]) || !strstr(known, type + 1))
        return wm__fail(WM_EINPUT,
                        "it holds %s; convert it with astype, to bool, integers or floats", type);
    found->is_big_endian = *type == '>';
    found->kind = type[1] == 'b' ? 'u' : type[1];
    found->element_bytes = (unsigned)(type[2] - '0');
    return WM_OK;
}

static wm_status take_entries(cursor *text, wm__npy *found) {
    bool has_order = false;
    if (!take(text, "{"))
        return refuse_damage();
    for (char key[16]; take_string(text, key, sizeof key) && take(text, ":"); take(text, ",")) {
        if (strcmp(key, "descr") == 0)
            WM__TRY(take_type(text, found));
        else if (strcmp(key, "shape") == 0)
            WM__TRY(take_shape(text, &found->shape));
        else if (strcmp(key, "fortran_order") == 0)
            has_order = (found->is_by_columns = take(text, "True")) || take(text, "False");
    }
    return take(text, "}") && has_order && found->kind && found->shape.dimensions ? WM_OK
                                                                                  : refuse_damage();
}

wm_status wm__parse_npy(const char *bytes, size_t size, wm__npy *found) {
    *found = (wm__npy){0};
    if (size >= 2 && memcmp(bytes, "PK", 2) == 0)
        return wm__fail(WM_EINPUT,
                        "it is an archive such as .npz; unzip it, and name one .npy file");
    if (size < MAGIC_BYTES || memcmp(bytes, MAGIC, MAGIC_BYTES) != 0)
        return wm__fail(WM_EINPUT, "it is not a .npy file; write it with numpy.save, uncompressed");
    if (size < MAGIC_BYTES + 6)
        return refuse_damage();
    const int version = (unsigned char)bytes[MAGIC_BYTES];
    if (version < 1 || version > 3)
        return wm__fail(WM_EINPUT, "it has version %d of .npy; save it in version 1, 2 or 3",
                        version);
    const size_t count_bytes = version == 1 ? 2 : 4, start = MAGIC_BYTES + 2 + count_bytes;
    found->header_bytes = start + wm__load_little(bytes + start - count_bytes, count_bytes);
    return found->header_bytes > size
               ? refuse_damage()
               : take_entries(&(cursor){bytes + start, bytes + found->header_bytes}, found);
}

wm_status wm__write_npy_header(char kind, unsigned element_bytes, wm_shape shape, wm__buffer *to) {
    enum { START = MAGIC_BYTES + 4 };
    wm__append(to, MAGIC "\1\0\0\0", START);
    wm__appendf(to, "{'descr': '%c%c%u', 'fortran_order': False, 'shape': (",
                element_bytes > 1 ? '<' : '|', kind, element_bytes);
    for (int d = 0; d < shape.dimensions; d++)
        wm__appendf(to, "%s%" PRId64, d ? ", " : "", shape.size[d]);
    wm__appendf(to, "%s), }", shape.dimensions == 1 ? "," : "");
    wm__appendf(to, "%*s", (int)(ALIGNMENT - to->size % ALIGNMENT), "\n");
    WM__TRY(wm__buffer_status(to));
    to->data[START - 2] = (char)(to->size - START);
    return WM_OK;
}
