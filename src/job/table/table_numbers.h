/* Reads the text of a table's field as a number, by the file's one decimal mark. */
#ifndef WM_JOB_TABLE_TABLE_NUMBERS_H
#define WM_JOB_TABLE_TABLE_NUMBERS_H

#include "task.h"

// Rewrites a number as C has it, or as nothing if its marks do not fit. A space between thousands
// counts as the mark that is not `decimal`.
WM__OUT_OF_LINE static wm_bytes wm__plain_number(wm_bytes text, char decimal, char (&plain)[64]) {
    size_t size = 0, kept = 0;
    char thousands = decimal == ',' ? '.' : ',';
    while (text.size && size < sizeof plain)
        plain[size++] = wm__take_word(&text, "\xe2\x88\x92") ? '-'
                        : wm__take(&text, ' ') || wm__take_word(&text, "\xc2\xa0") ||
                                wm__take_word(&text, "\xe2\x80\xaf")
                            ? thousands
                            : (wm__skip(&text, 1), text.data[-1]);
    if (text.size || !wm__fits_marks(plain, size, decimal))
        return {};
#pragma unroll 1
    for (size_t at = 0; at < size; at++)
        if (plain[at] != thousands)
            plain[kept++] = plain[at] == decimal ? '.' : plain[at];
    return {plain, kept};
}

static inline bool wm__parse_field(wm_bytes text, double *number) {
    return wm_parse_double(text, number);
}

static inline bool wm__parse_field(wm_bytes text, int64_t *number) {
    return wm_parse_fixed(text, 0, number);
}

// Where nothing has shown the mark, a point is assumed. Semicolons make 1.250 too likely a
// thousand for that.
static inline bool wm__doubts_points(const wm__table_head *head) {
    return !head->decimal && (head->has_both_marks || head->dialect.separator == ';' ||
                              head->had_semicolons || head->had_decimal_comma);
}

// The text as C would have it, or nothing if it is not a number with the file's mark.
WM__OUT_OF_LINE static wm_bytes wm__apply_decimal_mark(wm_task task, const wm__table_head *head,
                                                       wm_bytes text, char (&plain)[64]) {
    double unused;
    if (head->decimal)
        return wm__plain_number(text, head->decimal, plain);
    const bool fits_comma = wm_parse_double(wm__plain_number(text, ',', plain), &unused);
    const wm_bytes with_point = wm__plain_number(text, '.', plain);
    const bool fits_point = wm_parse_double(with_point, &unused);
    const bool has_comma = wm_contains(text, ","), has_point = wm_contains(text, ".");
    if (!(has_comma || has_point) || !(fits_comma || fits_point))
        return with_point;
    if (head->had_decimal_comma && has_comma && fits_comma)
        return wm__plain_number(text, ',', plain);
    if (head->has_both_marks)
        wm_fail(&task,
                "some numbers of this file have a decimal point and others a decimal comma, so "
                "\"%.100s\" cannot be read; add --decimal-mark point or --decimal-mark comma",
                text);
    if (fits_comma && fits_point && (has_comma || wm__doubts_points(head)))
        wm_fail(
            &task,
            "the %s in \"%.100s\" could mark decimals or thousands; add --decimal-mark comma or "
            "--decimal-mark point",
            has_comma ? "comma" : "point", text);
    if (!fits_point)
        wm_fail(&task,
                "\"%.100s\" has a decimal comma, but the first rows had none, and were read with a "
                "decimal point; add --decimal-mark comma",
                text);
    return with_point;
}

template <class Number>
static inline bool wm__number_in_text(wm_task *task, const wm__table_head *head, wm_bytes name,
                                      wm_bytes text, Number *number) {
    char plain[64];
    const bool is_as_in_c =
        head->decimal != ',' && !(wm__doubts_points(head) && wm_contains(text, "."));
    if (is_as_in_c && wm__parse_field(text, number))
        return true;
    text = wm_trim(text);
    if (wm__is_usual_missing(text.data, text.size) &&
        !(wm__is_float<Number> && wm__parse_field(text, number)))
        return false;
    if (!wm__parse_field(wm__apply_decimal_mark(*task, head, text, plain), number))
        wm_reject(task, "%s is \"%.100s\", which is not %s%s; if it means no value, add --missing",
                  name, text, wm__is_float<Number> ? "a number" : "an integer of 64 bits",
                  head->decimal == ','     ? " with the file's decimal comma (see --decimal-mark)"
                  : wm_contains(text, ",") ? " with the file's decimal point (see --decimal-mark)"
                                           : "");
    return true;
}

#endif
