/* job_text.h's characters, and letter case. */
#ifndef WM_JOB_TEXTS_CHARACTERS_H
#define WM_JOB_TEXTS_CHARACTERS_H

#include "builder.h"
#include "tables.h"

// The engine gives the tables only to a job that has left this mark.
static inline const wm__unicode_tables *wm__unicode(const wm_task *task) {
    wm_bytes tables = wm__spanned(task->args->settings, task->args->unicode);
    WM__LEAVE_MARK(wm__uses_unicode, tables);
    return (const wm__unicode_tables *)tables.data;
}

template <class T>
static inline const T *wm__in_tables(const wm__unicode_tables *tables, uint32_t at) {
    return (const T *)((const char *)tables + at);
}

static inline const wm__character_facts &wm__facts_of(const wm__unicode_tables *tables,
                                                      uint32_t character) {
    const uint32_t unassigned = WM__CHARACTERS - 1;
    const uint32_t known = character < WM__CHARACTERS ? character : unassigned;
    const uint32_t place = tables->blocks[known / WM__BLOCK_CHARACTERS] * WM__BLOCK_CHARACTERS +
                           known % WM__BLOCK_CHARACTERS;
    const uint32_t index = wm__in_tables<uint16_t>(tables, tables->indexes)[place];
    return wm__in_tables<wm__character_facts>(tables, tables->facts)[index];
}

// Calls `visit` for each character of a mapping that is not 0.
template <class Visit>
static inline void wm__each_mapped(const wm__unicode_tables *tables, uint32_t place, Visit visit) {
    const uint32_t *sequence = wm__in_tables<uint32_t>(tables, tables->sequences) + place;
#pragma unroll 1
    for (uint32_t i = 1; i <= *sequence; i++)
        visit(sequence[i]);
}

static inline wm__re_character wm__character_at(wm_bytes text, size_t at) {
    return wm__re_decode(text.data + at, text.size - at < 4 ? (uint32_t)(text.size - at) : 4);
}

// The count of the bytes from `at` on that are ASCII.
static inline size_t wm__ascii_bytes(wm_bytes text, size_t at) {
    const size_t start = at;
#pragma unroll 1
    for (; text.size >= wm__far_bytes && at + 16 <= text.size; at += 8)
        if (const uint64_t high = wm__peek(text.data + at) & 0x8080808080808080)
            return at + wm__trailing_zeros(high) / 8 - start;
    while (at < text.size && text.data[at] >= 0)
        at++;
    return at - start;
}

template <class> static inline bool wm_next_character(wm_bytes *rest, uint32_t *character) {
    if (!rest->size)
        return false;
    const wm__re_character found = wm__character_at(*rest, 0);
    wm__skip(rest, found.bytes);
    *character = found.value;
    return true;
}

template <class> static inline size_t wm_count_characters(wm_bytes text) {
    size_t count = 0;
#pragma unroll 1
    for (size_t at = 0; at < text.size;) {
        const size_t plain = text.data[at] >= 0 ? wm__ascii_bytes(text, at) : 0;
        count += plain ? plain : 1;
        at += plain ? plain : wm__character_at(text, at).bytes;
    }
    return count;
}

template <class> static inline wm_category wm_category_of(wm_task *task, uint32_t character) {
    return (wm_category)(1u << wm__facts_of(wm__unicode(task), character).category);
}

template <class> static inline bool wm_is_letter(wm_task *task, uint32_t character) {
    return character < 0x80 ? (character | 32) - 'a' < 26
                            : wm_category_of(task, character) & WM_GC_L;
}

template <class> static inline bool wm_is_digit(wm_task *task, uint32_t character) {
    return character < 0x80 ? character - '0' < 10 : wm_category_of(task, character) == WM_GC_ND;
}

template <class> static inline bool wm_is_space(wm_task *task, uint32_t character) {
    return character < 0x80 ? character == ' ' || character - '\t' < 5
                            : wm__facts_of(wm__unicode(task), character).flags & WM__IS_SPACE;
}

template <class> static inline bool wm_is_word(wm_task *task, uint32_t character) {
    return character < 0x80
               ? (character | 32) - 'a' < 26 || character - '0' < 10 || character == '_'
               : wm__facts_of(wm__unicode(task), character).flags & WM__IS_WORD;
}

// One loop, since a warp would not keep in step through two.
template <class>
static inline bool wm_next_unicode_word(wm_task *task, wm_bytes *rest, wm_bytes *word) {
    size_t start = 0, end = 0;
#pragma unroll 1
    while (end < rest->size) {
        const wm__re_character found = wm__character_at(*rest, end);
        const bool is_word = wm_is_word(task, found.value);
        if (!is_word && end > start)
            break;
        end += found.bytes;
        start = is_word ? start : end;
    }
    const wm_bytes found = {rest->data + start, end - start};
    wm__skip(rest, end);
    *word = found;
    return found.size;
}

// ---- Letter case ----

// Whether the nearest character that case does not ignore, from `at` on or back, has a case.
template <class = void>
WM__OUT_OF_LINE static bool wm__is_cased_next(const wm__unicode_tables *tables, wm_bytes text,
                                              size_t at, bool goes_back) {
#pragma unroll 1
    while (goes_back ? at > 0 : at < text.size) {
        size_t start = at - goes_back;
        while (goes_back && start && at - start < 4 && (text.data[start] & 0xc0) == 0x80)
            start--;
        const wm__re_character found = wm__character_at(text, start);
        const uint32_t flags = wm__facts_of(tables, found.value).flags;
        if (goes_back && start + found.bytes != at)
            return false;
        if (!(flags & WM__IGNORES_CASE))
            return flags & WM__IS_CASED;
        at = goes_back ? start : at + found.bytes;
    }
    return false;
}

template <class = void>
WM__OUT_OF_LINE static wm_bytes wm__map_case(wm_task task, wm_bytes text, wm__mapping mapping) {
    constexpr uint32_t sigma = 0x3a3, final_sigma = 0x3c2;
    const wm__unicode_tables *tables = wm__unicode(&task);
    wm_builder mapped = {};
    wm_reserve(&task, &mapped, text.size + text.size / 16 + 16);
#pragma unroll 1
    for (size_t at = 0; at < text.size;) {
        const uint32_t most = text.size - at < 8 ? (uint32_t)(text.size - at) : 8;
        const uint64_t word = wm__load(text.data + at, most), high = word & 0x8080808080808080;
        if (const uint32_t plain = high ? wm__trailing_zeros(high) / 8 : most) {
            const uint64_t lower = wm__flip_case(word, 'A');
            wm__append_word(&task, &mapped, lower & ~0ul >> (64 - 8 * plain), plain);
            at += plain;
            continue;
        }
        const wm__re_character found = wm__character_at(text, at);
        const uint32_t place = wm__facts_of(tables, found.value).mapped[mapping];
        if (!place)
            wm__append_word(&task, &mapped, word & ~0ul >> (64 - 8 * found.bytes), found.bytes);
        else if (found.value == sigma && mapping == WM__TO_LOWER &&
                 wm__is_cased_next(tables, text, at, true) &&
                 !wm__is_cased_next(tables, text, at + found.bytes, false))
            wm_append_character(&task, &mapped, final_sigma);
        else
            wm__each_mapped(tables, place,
                            [&](uint32_t each) { wm_append_character(&task, &mapped, each); });
        at += found.bytes;
    }
    return wm_built(&mapped);
}

template <class> static inline wm_bytes wm_lower_case(wm_task *task, wm_bytes text) {
    return wm__map_case(*task, text, WM__TO_LOWER);
}

template <class> static inline wm_bytes wm_fold_case(wm_task *task, wm_bytes text) {
    return wm__map_case(*task, text, WM__TO_FOLDED);
}

#endif
