/* Takes the line endings inside quotes off the marks of a split of CSV, by job/dialect.h's rule.
 */
#ifndef WM_BACKEND_KERNELS_QUOTES_H
#define WM_BACKEND_KERNELS_QUOTES_H

#include "backend/kernels/records.h"
#include "job/dialect.h"

typedef struct {
    wm__mark_lines_args lines;
    wm__dialect dialect;
    /* Per chunk: 2^32 if it leaves the text outside, plus 1 if what follows that in it opens or
     * closes. Scanned between the two kernels. */
    uint64_t *effects;
} wm__weigh_quotes_args, wm__unmark_quoted_args;

/* A bit for each byte of the chunk that is inside quotes. A run counts where it ends. */
WM__SHARED_FUNCTION uint64_t wm__quoted_bytes(const wm__weigh_quotes_args *a, uint64_t chunk,
                                              bool starts_inside, bool *is_settled) {
    const char *text = (const char *)a->lines.text, *own = text + chunk * WM__CHUNK_BYTES;
    uint64_t quotes = wm__match_bytes((const uint64_t *)own, '"'),
             inside = starts_inside ? ~(uint64_t)0 : 0;
    uint64_t ends = quotes & ~(quotes >> 1 | (uint64_t)(own[WM__CHUNK_BYTES] == '"') << 63);
    for (; ends; ends &= ends - 1) {
        const wm__quote_effect effect =
            wm__effect_of_quotes(a->dialect, text, own + wm__lowest_bit(ends));
        const uint64_t rest =
            effect == WM__CHANGES_NOTHING ? 0 : ~(uint64_t)0 << wm__lowest_bit(ends);
        inside = effect == WM__OPENS_OR_CLOSES ? inside ^ rest : inside & ~rest;
        *is_settled |= effect == WM__LEAVES_OUTSIDE;
    }
    return inside;
}

WM__KERNEL(weigh_quotes) {
    bool is_settled = false;
    uint64_t ends_inside = wm__quoted_bytes(a, i, false, &is_settled) >> 63;
    a->effects[i] = (uint64_t)is_settled << 32 | ends_inside;
}

WM__KERNEL(unmark_quoted) {
    if (!a->lines.marks[i])
        return;
    // What counts starts with the last chunk that settled the matter, which is usually close.
    uint64_t settled = a->effects[i] >> 32 << 32, from = 0, back = 1;
    if (settled) {
        while (back < i && a->effects[i - back] >= settled)
            back *= 2;
        from = back < i ? i - back : 0;
        from += wm__find_place(a->effects + from, i - from, settled - 1);
    }
    bool unused = false;
    a->lines.marks[i] &= ~wm__quoted_bytes(a, i, (a->effects[i] - a->effects[from]) % 2, &unused);
    const char *text = (const char *)a->lines.text;
    for (uint64_t left = a->lines.marks[i]; a->dialect.quoting == WM__BACKSLASH_QUOTES && left;
         left &= left - 1)
        if (wm__is_escaped(a->dialect, text, text + i * WM__CHUNK_BYTES + wm__lowest_bit(left)))
            a->lines.marks[i] ^= left & -left;
    a->lines.counts[i] = (uint64_t)wm__count_bits(a->lines.marks[i]);
}

#endif
