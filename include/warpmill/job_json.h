/* The part of job.h that reads JSON. */
#ifndef WARPMILL_JOB_JSON_H
#define WARPMILL_JOB_JSON_H

enum wm_json_kind { WM_ABSENT, WM_NULL, WM_BOOLEAN, WM_NUMBER, WM_STRING, WM_ARRAY, WM_OBJECT };

/* The value at a path such as `user.tags[0]`, or the whole for an empty path. `["a.b"]` spells any
 * key as a JSON string. If the path leads nowhere, a top-level key equal to all of it counts. So
 * does the last of duplicate keys.
 *
 * `text`, which may be NULL, gets a string without its quotes and escapes (a lone surrogate becomes
 * U+FFFD), any other value as it is written, or nothing if the value is absent.
 *
 * Each call checks all of `json`, and calls wm_reject unless it is UTF-8,
 * follows RFC 8259 and nests at most 256 deep. NaN, Infinity and -Infinity count as numbers. */
static wm_json_kind wm_json(wm_task *task, wm_bytes json, wm_bytes path, wm_bytes *text);

/* Walks an array's elements or an object's members, in order:
 *
 *     wm_json_items tags = wm_json_open(task, json);
 *     for (wm_bytes tag; wm_json_next(&tags, NULL, &tag);)
 *
 * `json` is what wm_json or wm_field gives for an array or object. It is checked once, and has no
 * items if it is empty or null. Any other value calls wm_reject. */
struct wm_json_items {
    wm_task *wm__task;
    wm_bytes wm__rest;
    bool wm__has_keys;
};
template <class = void> static wm_json_items wm_json_open(wm_task *task, wm_bytes json);
/* WM_ABSENT, which is 0, after the last. `key` is empty in an array, and `text` is as in wm_json.
 * Either may be NULL. */
template <class = void>
static wm_json_kind wm_json_next(wm_json_items *items, wm_bytes *key, wm_bytes *text);

#endif
