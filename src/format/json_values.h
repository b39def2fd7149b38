/* Reads and writes JSON on the host, by the rules that jobs have: see job_json.h. */
#ifndef WM_FORMAT_JSON_VALUES_H
#define WM_FORMAT_JSON_VALUES_H

#include "format/codecs/decoder.h"

/* The first problem moves `end` to the byte to blame, so that all reading stops. A NUL must follow
 * the text, as in a wm__buffer, since libc converts its numbers. */
typedef struct {
    const char *at, *end, *problem;
} wm__json_cursor;

/* Returns `holds`. */
bool wm__require(wm__json_cursor *in, bool holds, const char *otherwise);
/* The next byte that is not blank, or NUL at the end. */
char wm__peek_json(wm__json_cursor *in);

/* A string, a number or a literal, as it is written. */
wm__slice wm__take_json_scalar(wm__json_cursor *in);
/* Any value, as it is written. */
wm__slice wm__take_json_value(wm__json_cursor *in);
/* Appends what a string stands for. */
void wm__take_json_text(wm__json_cursor *in, wm__buffer *to);

/* Walks an array or an object, from its opening bracket: true before each item, and false after the
 * closing one. `count` is the number of items so far. */
bool wm__next_json_item(wm__json_cursor *in, char closing, size_t count);
/* Replaces `key` by the member's, and leaves the cursor at its value. */
void wm__take_json_key(wm__json_cursor *in, wm__buffer *key);

bool wm__is_utf8(const char *text, size_t size);
/* Appends a string, and is false if the text is not UTF-8. With `is_binary` any bytes will do: a
 * backslash, and each byte that is not UTF-8, becomes the text \xNN. */
bool wm__put_json_string(wm__buffer *to, wm__slice text, bool is_binary);

#endif
