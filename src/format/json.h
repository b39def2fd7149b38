/* Finds JSON objects in a text, by their braces alone. Jobs check the rest. */
#ifndef WM_FORMAT_JSON_H
#define WM_FORMAT_JSON_H

#include "base/names.h"

typedef enum {
    WM__UNKNOWN_JSON,
    WM__JSON_LINES,
    WM__JSON_OBJECTS, /* One after another, with any blanks or commas between them. */
    WM__JSON_ARRAY,   /* The same in brackets. */
} wm__json_layout;

/* Where the next record starts, or 0. A record is an object with the blanks, commas and brackets
 * after it, or else all that stands before the next object. */
size_t wm__first_object_ending(const char *text, size_t size);

/* Judges by the start of a file, which `more` text may follow. False if that is too short to tell.
 * Text that is not JSON gets WM__UNKNOWN_JSON. */
bool wm__find_json_layout(const char *text, size_t size, bool more, wm__json_layout *layout);

/* The keys of objects at any depth, as they are written. */
void wm__list_json_keys(const char *text, size_t size, wm__name_set *keys);

#endif
