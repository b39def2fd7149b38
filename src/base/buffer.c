#include "base/buffer.h"

#include "base/common.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

char *wm__reserve(wm__buffer *buffer, size_t bytes) {
    if (!buffer->failed && bytes >= buffer->capacity - buffer->size) {
        size_t capacity = wm__max(buffer->size + bytes + 1, 2 * buffer->capacity + 64);
        char *data = realloc(buffer->data, capacity);
        buffer->failed = !data;
        if (data) {
            buffer->data = data;
            buffer->capacity = capacity;
            data[buffer->size] = '\0';
        }
    }
    return buffer->failed ? NULL : buffer->data + buffer->size;
}

void wm__resize(wm__buffer *buffer, size_t size) {
    buffer->size = size;
    if (buffer->data)
        buffer->data[size] = '\0';
}

bool wm__append(wm__buffer *buffer, const void *bytes, size_t size) {
    char *room = wm__reserve(buffer, size);
    if (room && size) {
        memcpy(room, bytes, size);
        wm__resize(buffer, buffer->size + size);
    }
    return room;
}

bool wm__appendf(wm__buffer *buffer, const char *format, ...) {
    char *text;
    va_list args;
    va_start(args, format);
    int size = vasprintf(&text, format, args);
    va_end(args);
    if (size < 0)
        return !(buffer->failed = true);
    bool appended = wm__append(buffer, text, (size_t)size);
    free(text);
    return appended;
}

void wm__buffer_sort(wm__buffer *buffer, size_t element_bytes,
                     int (*compare)(const void *, const void *)) {
    if (buffer->size)
        qsort(buffer->data, buffer->size / element_bytes, element_bytes, compare);
}

void wm__buffer_free(wm__buffer *buffer) {
    free(buffer->data);
    *buffer = (wm__buffer){0};
}

wm_status wm__add_string(wm__strings *strings, const char *text) {
    char *copy = strdup(text);
    if (copy && WM__PUSH(*strings, copy))
        return WM_OK;
    free(copy);
    return wm__fail_memory();
}

wm_status wm__add_strings(wm__strings *strings, const wm__strings *more) {
    WM__FOR (text, *more)
        WM__TRY(wm__add_string(strings, *text));
    return WM_OK;
}

void wm__strings_free(wm__strings *strings) {
    WM__FOR (text, *strings)
        free(*text);
    wm__buffer_free(&strings->buffer);
}

int wm__compare_strings(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}
