/* Growing host memory, for text and arrays alike. A zeroed buffer is empty. Its data is followed by
 * a NUL. Once an allocation fails, appends do nothing, so one check covers a series of them. */
#ifndef WM_BASE_BUFFER_H
#define WM_BASE_BUFFER_H

#include "base/error.h"

typedef struct {
    char *data;
    size_t size, capacity;
    bool failed;
} wm__buffer;

#define WM__LENGTH(buffer, Type) ((buffer).size / sizeof(Type))
#define WM__EACH(Type, element, buffer)                                                            \
    for (Type *element = (Type *)(buffer).data;                                                    \
         (const char *)element != wm__buffer_end(&(buffer)); element++)

static inline char *wm__buffer_end(const wm__buffer *buffer) {
    return buffer->data ? buffer->data + buffer->size : NULL;
}

static inline const char *wm__buffer_text(const wm__buffer *buffer) {
    return buffer->data ? buffer->data : "";
}

/* Drops the last bytes, and returns them. */
static inline char *wm__shorten(wm__buffer *buffer, size_t bytes) {
    buffer->size -= bytes;
    return buffer->data + buffer->size;
}

/* Makes room for `bytes` more and returns it, or NULL. The size stays as it is. */
char *wm__reserve(wm__buffer *buffer, size_t bytes);
/* Sets the size, to no more than has been reserved. */
void wm__resize(wm__buffer *buffer, size_t size);
bool wm__append(wm__buffer *buffer, const void *bytes, size_t size);
bool wm__appendf(wm__buffer *buffer, const char *format, ...);
void wm__buffer_sort(wm__buffer *buffer, size_t element_bytes,
                     int (*compare)(const void *, const void *));
void wm__buffer_free(wm__buffer *buffer);

static inline wm_status wm__buffer_status(const wm__buffer *buffer) {
    return wm__allocated(!buffer->failed);
}

/* A buffer of one type. The macros take the array itself, and not its address. */
#define WM__ARRAY(Type)                                                                            \
    union {                                                                                        \
        wm__buffer buffer;                                                                         \
        Type *items;                                                                               \
    }
#define WM__ITEM(array) __typeof__(*(array).items)
#define WM__SIZE(array) ((array).buffer.size / sizeof(WM__ITEM(array)))
#define WM__END(array) ((WM__ITEM(array) *)wm__buffer_end(&(array).buffer))
#define WM__LAST(array) (WM__END(array) - 1)
#define WM__FOR(item, array)                                                                       \
    for (WM__ITEM(array) *item = (array).items; item != WM__END(array); item++)
#define WM__PUSH(array, ...)                                                                       \
    wm__append(&(array).buffer, (WM__ITEM(array)[]){__VA_ARGS__}, sizeof(WM__ITEM(array)))
#define WM__POP(array) (*(WM__ITEM(array) *)wm__shorten(&(array).buffer, sizeof(WM__ITEM(array))))
#define WM__SORT(array, compare) wm__buffer_sort(&(array).buffer, sizeof(WM__ITEM(array)), compare)

/* It owns them. */
typedef WM__ARRAY(char *) wm__strings;

wm_status wm__add_string(wm__strings *strings, const char *text);
wm_status wm__add_strings(wm__strings *strings, const wm__strings *more);
void wm__strings_free(wm__strings *strings);
/* For sorting pointers to strings. */
int wm__compare_strings(const void *a, const void *b);

#endif
