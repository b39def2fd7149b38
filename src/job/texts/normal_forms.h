/* job_text.h's NFC and NFKC, by Unicode's annex 15. A segment goes from a character that nothing
 * before it can change, up to the next such. Only those that fail the quick check are rewritten. */
#ifndef WM_JOB_TEXTS_NORMAL_FORMS_H
#define WM_JOB_TEXTS_NORMAL_FORMS_H

#include "characters.h"

// Each has its combining class, its index and its character, so that a sort by it is stable.
struct wm__marks {
    uint64_t *all;
    size_t size, capacity;

    static uint32_t class_of(uint64_t mark) { return (uint32_t)(mark >> 56); }
    static uint32_t character_of(uint64_t mark) { return (uint32_t)mark & 0x1fffff; }
};

template <class = void>
WM__OUT_OF_LINE static void wm__add_mark(wm_task task, wm__marks *marks, uint32_t character) {
    if (marks->size == marks->capacity) {
        const uint64_t *old = marks->all;
        marks->capacity = 2 * marks->capacity + 32;
        marks->all = (uint64_t *)wm__raw_scratch(&task, marks->capacity * sizeof *old);
        for (size_t i = 0; i < marks->size; i++)
            marks->all[i] = old[i];
    }
    const uint64_t combining_class = wm__facts_of(wm__unicode(&task), character).combining_class;
    marks->all[marks->size] = combining_class << 56 | marks->size << 21 | character;
    marks->size++;
}

// A Hangul syllable would only be composed again, so it stays whole.
template <class = void>
static inline void wm__decompose(wm_task *task, wm_bytes segment, wm__mapping mapping,
                                 wm__marks *marks) {
    const wm__unicode_tables *tables = wm__unicode(task);
    marks->size = 0;
#pragma unroll 1
    for (uint32_t character; wm_next_character(&segment, &character);) {
        if (const uint32_t place = wm__facts_of(tables, character).mapped[mapping])
            wm__each_mapped(tables, place,
                            [&](uint32_t part) { wm__add_mark(*task, marks, part); });
        else
            wm__add_mark(*task, marks, character);
    }
#pragma unroll 1
    for (size_t start = 0, end = 0; end <= marks->size; end++) {
        if (end < marks->size && wm__marks::class_of(marks->all[end]))
            continue;
        if (end > start + 1)
            wm_sort(marks->all + start, end - start);
        start = end + 1;
    }
}

// 0 if the two make no character.
static inline uint32_t wm__compose(const wm__unicode_tables *tables, uint32_t first,
                                   uint32_t second) {
    const uint32_t lead = first - WM__FIRST_LEAD, vowel = second - WM__FIRST_VOWEL;
    const uint32_t syllable = first - WM__FIRST_SYLLABLE, tail = second - WM__NO_TAIL;
    if (lead < WM__LEADS && vowel < WM__VOWELS)
        return WM__FIRST_SYLLABLE + (lead * WM__VOWELS + vowel) * WM__TAILS;
    if (syllable < WM__SYLLABLES && syllable % WM__TAILS == 0 && tail - 1 < WM__TAILS - 1)
        return first + tail;
    const wm__composition *found = wm__in_tables<wm__composition>(tables, tables->compositions);
#pragma unroll 1
    for (uint32_t count = tables->ncompositions; count > 1; count -= count / 2) {
        const wm__composition middle = found[count / 2];
        if (middle.first < first || (middle.first == first && middle.second <= second))
            found += count / 2;
    }
    return found->first == first && found->second == second ? found->composed : 0;
}

static inline void wm__compose_marks(const wm__unicode_tables *tables, wm__marks *marks) {
    size_t kept = 0;
    uint64_t *starter = nullptr;
#pragma unroll 1
    for (size_t i = 0; i < marks->size; i++) {
        const uint64_t mark = marks->all[i];
        const bool reaches_starter =
            starter && (starter + 1 == marks->all + kept ||
                        wm__marks::class_of(marks->all[kept - 1]) < wm__marks::class_of(mark));
        if (const uint32_t composed = reaches_starter
                                          ? wm__compose(tables, wm__marks::character_of(*starter),
                                                        wm__marks::character_of(mark))
                                          : 0) {
            *starter = composed;
            continue;
        }
        starter = wm__marks::class_of(mark) ? starter : marks->all + kept;
        marks->all[kept++] = mark;
    }
    marks->size = kept;
}

template <class = void>
WM__OUT_OF_LINE static wm_bytes wm__normalise(wm_task task, wm_bytes text, wm__mapping mapping) {
    const wm__unicode_tables *tables = wm__unicode(&task);
    const uint32_t may_leave = mapping == WM__TO_NFD ? WM__MAY_LEAVE_NFC : WM__MAY_LEAVE_NFKC;
    wm__rewrite rewrite = {text, 0, {}};
    wm__marks marks = {};
    size_t start = 0;
    uint32_t last_class = 0;
    bool fails_check = false;
#pragma unroll 1
    for (size_t at = 0; at <= text.size;) {
        const wm__re_character found =
            at < text.size ? wm__character_at(text, at) : wm__re_character{0, 1};
        const wm__character_facts &facts = wm__facts_of(tables, found.value);
        if (facts.combining_class || facts.flags & may_leave) {
            fails_check |= facts.flags & may_leave || facts.combining_class < last_class;
            last_class = facts.combining_class;
            at += found.bytes;
            continue;
        }
        if (fails_check) {
            const wm_bytes segment = wm_slice(text, start, at);
            wm__decompose(&task, segment, mapping, &marks);
            wm__compose_marks(tables, &marks);
            wm__cut_out(&task, &rewrite, segment);
#pragma unroll 1
            for (size_t i = 0; i < marks.size; i++)
                wm_append_character(&task, &rewrite.builder, wm__marks::character_of(marks.all[i]));
        }
        fails_check = false;
        last_class = 0;
        at += found.value < 0x80 && at < text.size ? wm__ascii_bytes(text, at) : found.bytes;
        // Nothing combines with U+FFFD, and invalid bytes must stay as they are.
        start = found.value == WM__RE_REPLACEMENT ? at : at - found.bytes;
    }
    return wm__rewritten(&task, &rewrite);
}

template <class> static inline wm_bytes wm_nfc(wm_task *task, wm_bytes text) {
    return wm__normalise(*task, text, WM__TO_NFD);
}

template <class> static inline wm_bytes wm_nfkc(wm_task *task, wm_bytes text) {
    return wm__normalise(*task, text, WM__TO_NFKD);
}

#endif
