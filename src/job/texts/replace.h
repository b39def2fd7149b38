/* job_regex.h's replacing. */
#ifndef WM_JOB_TEXTS_REPLACE_H
#define WM_JOB_TEXTS_REPLACE_H

#include "builder.h"
#include "regex.h"

// From after a dollar sign. As in Java, a number takes digits while it names a group.
template <class = void> static inline wm_bytes wm__take_group(wm_matches *matches, wm_bytes *rest) {
    if (const int64_t end = wm_starts_with(*rest, "{") ? wm_find(*rest, "}") : -1; end > 0) {
        const wm_bytes name = wm_slice(*rest, 1, end);
        wm__skip(rest, end + 1);
        return wm_match_group(matches, name);
    }
    int64_t number = -1;
#pragma unroll 1
    for (; rest->size && wm__is_digit(*rest->data); wm__skip(rest, 1)) {
        const int64_t longer = (number < 0 ? 0 : 10 * number) + *rest->data - '0';
        if (number >= 0 && longer >= matches->wm__state.program->ngroups)
            break;
        number = longer;
    }
    if (number < 0)
        wm__fail_with(
            matches->wm__task,
            "a $ in a replacement names no group; write $1 or ${name}, or \\$ for the sign");
    return wm_match_group(matches, number);
}

template <class>
static wm_bytes wm_replace_all(wm_task *task, wm_regex regex, wm_bytes text, wm_bytes replacement) {
    wm_matches matches = wm_find_matches(task, regex, text);
    wm__rewrite rewrite = {{matches.wm__state.original, text.size}, 0, {}};
#pragma unroll 1
    for (wm_bytes match; wm_next_match(&matches, &match);) {
        wm__cut_out(task, &rewrite, match);
#pragma unroll 1
        for (wm_bytes rest = replacement; rest.size;) {
            if (wm__take(&rest, '$')) {
                wm_append(task, &rewrite.builder, wm__take_group(&matches, &rest));
                continue;
            }
            if (wm__take(&rest, '\\') && !rest.size)
                wm__fail_with(task, "a replacement ends in a backslash; write \\\\ for one");
            wm__append_word(task, &rewrite.builder, (uint8_t)*rest.data, 1);
            wm__skip(&rest, 1);
        }
    }
    return wm__rewritten(task, &rewrite);
}

#endif
