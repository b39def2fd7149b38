#ifndef WM_BASE_COMMON_H
#define WM_BASE_COMMON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define WM__COUNT(array) (sizeof(array) / sizeof *(array))
#define WM__KIB ((uint64_t)1 << 10)
#define WM__MIB ((uint64_t)1 << 20)
#define WM__GIB ((uint64_t)1 << 30)
#define WM__UTF8_MARK "\xef\xbb\xbf"

static inline uint64_t wm__min(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

static inline uint64_t wm__max(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

static inline uint64_t wm__divide_up(uint64_t amount, uint64_t unit) {
    return (amount + unit - 1) / unit;
}

static inline uint64_t wm__round_up(uint64_t amount, uint64_t unit) {
    return wm__divide_up(amount, unit) * unit;
}

/* For qsort. */
static inline int wm__order(uint64_t a, uint64_t b) {
    return (a > b) - (a < b);
}

static inline bool wm__bytes_start_with(const char *bytes, size_t size, const char *prefix) {
    return size >= strlen(prefix) && memcmp(bytes, prefix, strlen(prefix)) == 0;
}

static inline bool wm__starts_with(const char *text, const char *prefix) {
    return wm__bytes_start_with(text, strnlen(text, strlen(prefix)), prefix);
}

static inline bool wm__ends_with(const char *text, const char *suffix) {
    const size_t size = strlen(text);
    return size >= strlen(suffix) && strcmp(text + size - strlen(suffix), suffix) == 0;
}

/* Moves `*text` past `prefix`, if it starts so. */
static inline bool wm__take_prefix(const char **text, const char *prefix) {
    const bool starts = wm__starts_with(*text, prefix);
    *text += starts ? strlen(prefix) : 0;
    return starts;
}

static inline size_t wm__utf8_mark_size(const char *text) {
    return wm__take_prefix(&text, WM__UTF8_MARK) ? strlen(WM__UTF8_MARK) : 0;
}

/* From the environment. NULL if it is not set, or empty. */
static inline const char *wm__variable(const char *name) {
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

#endif
