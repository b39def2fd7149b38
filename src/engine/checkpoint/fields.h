/* Writes and reads a checkpoint's lists of numbers and texts. Each field fills whole words. */
#ifndef WM_ENGINE_CHECKPOINT_FIELDS_H
#define WM_ENGINE_CHECKPOINT_FIELDS_H

#include "base/buffer.h"
#include "base/common.h"

static inline void wm__put_number(wm__buffer *to, uint64_t number) {
    wm__append(to, &number, sizeof number);
}

/* Their size, themselves, and 1 to 8 NULs. */
static inline void wm__put_bytes(wm__buffer *to, const void *bytes, size_t size) {
    wm__put_number(to, size);
    wm__append(to, bytes, size);
    wm__append(to, &(uint64_t){0}, 8 - size % 8);
}

static inline void wm__put_buffer(wm__buffer *to, const wm__buffer *bytes) {
    wm__put_bytes(to, bytes->data, bytes->size);
}

static inline void wm__put_name(wm__buffer *to, const char *text) {
    wm__put_bytes(to, text, strlen(text));
}

/* Past its end it gives zeros and empty texts. */
typedef struct {
    const char *at, *end;
} wm__fields;

static inline wm__fields wm__fields_of(const wm__buffer *bytes) {
    return (wm__fields){bytes->data, wm__buffer_end(bytes)};
}

static inline bool wm__has_fields(const wm__fields *from) {
    return from->at != from->end;
}

static inline uint64_t wm__take_number(wm__fields *from) {
    uint64_t number = 0;
    const bool is_whole = wm__has_fields(from) && (size_t)(from->end - from->at) >= sizeof number;
    if (is_whole)
        memcpy(&number, from->at, sizeof number);
    from->at = is_whole ? from->at + sizeof number : from->end;
    return number;
}

/* The buffer borrows its bytes. */
static inline wm__buffer wm__take_bytes(wm__fields *from) {
    const uint64_t size = wm__take_number(from);
    if (!wm__has_fields(from) || size / 8 >= (uint64_t)(from->end - from->at) / 8) {
        from->at = from->end;
        return (wm__buffer){.data = ""};
    }
    const wm__buffer taken = {.data = (char *)from->at, .size = size};
    from->at += size / 8 * 8 + 8;
    return taken;
}

static inline wm_status wm__take_copy(wm__fields *from, wm__buffer *to) {
    const wm__buffer taken = wm__take_bytes(from);
    return wm__allocated(!taken.size || wm__append(to, taken.data, taken.size));
}

#endif
