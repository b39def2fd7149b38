/* The part of job.h for text in any script, and for building and counting texts. docs/text.md
 * gives Unicode's version. A job that uses none of this pays nothing for it. */
#ifndef WARPMILL_JOB_TEXT_H
#define WARPMILL_JOB_TEXT_H

/* ---- Characters ----
 *
 * A character is a code point, and text is UTF-8. Invalid bytes are read as U+FFFD. A function that
 * changes a text leaves them as they are. */

/* Takes the next character off `rest`. False at its end. */
template <class = void> static bool wm_next_character(wm_bytes *rest, uint32_t *character);
template <class = void> static size_t wm_count_characters(wm_bytes text);

/* The general categories, a bit for each, so that `category & WM_GC_P` asks for any punctuation. */
// clang-format off
enum wm_category : uint32_t {
    WM_GC_LU = 1 << 0, WM_GC_LL = 1 << 1, WM_GC_LT = 1 << 2, WM_GC_LM = 1 << 3, WM_GC_LO = 1 << 4,
    WM_GC_MN = 1 << 5, WM_GC_MC = 1 << 6, WM_GC_ME = 1 << 7,
    WM_GC_ND = 1 << 8, WM_GC_NL = 1 << 9, WM_GC_NO = 1 << 10,
    WM_GC_PC = 1 << 11, WM_GC_PD = 1 << 12, WM_GC_PS = 1 << 13, WM_GC_PE = 1 << 14,
    WM_GC_PI = 1 << 15, WM_GC_PF = 1 << 16, WM_GC_PO = 1 << 17,
    WM_GC_SM = 1 << 18, WM_GC_SC = 1 << 19, WM_GC_SK = 1 << 20, WM_GC_SO = 1 << 21,
    WM_GC_ZS = 1 << 22, WM_GC_ZL = 1 << 23, WM_GC_ZP = 1 << 24,
    WM_GC_CC = 1 << 25, WM_GC_CF = 1 << 26, WM_GC_CS = 1 << 27, WM_GC_CO = 1 << 28,
    WM_GC_CN = 1 << 29,
    WM_GC_L = 0x1f, WM_GC_M = 7 << 5, WM_GC_N = 7 << 8, WM_GC_P = 0x7f << 11, WM_GC_S = 0xf << 18,
    WM_GC_Z = 7 << 22, WM_GC_C = 0x1f << 25,
};
// clang-format on
template <class = void> static wm_category wm_category_of(wm_task *task, uint32_t character);

/* These are \p{L}, and under (?U) \d, \s and \w. Words have letters, marks, digits and _. */
template <class = void> static bool wm_is_letter(wm_task *task, uint32_t character);
template <class = void> static bool wm_is_digit(wm_task *task, uint32_t character);
template <class = void> static bool wm_is_space(wm_task *task, uint32_t character);
template <class = void> static bool wm_is_word(wm_task *task, uint32_t character);

/* Takes the next run of such characters off `rest`. Scripts without spaces are not cut further. */
template <class = void>
static bool wm_next_unicode_word(wm_task *task, wm_bytes *rest, wm_bytes *word);

/* ---- Changing a text ----
 *
 * Each gives a text in scratch memory. A normal form may be the argument itself. */

/* As Python's lower and casefold, with no regard to a language. The size may change. */
template <class = void> static wm_bytes wm_lower_case(wm_task *task, wm_bytes text);
template <class = void> static wm_bytes wm_fold_case(wm_task *task, wm_bytes text);
/* The normal forms. */
template <class = void> static wm_bytes wm_nfc(wm_task *task, wm_bytes text);
template <class = void> static wm_bytes wm_nfkc(wm_task *task, wm_bytes text);

/* ---- Building a text ----
 *
 * Start from `wm_builder text = {};`. It grows in scratch memory. */
struct wm_builder {
    uint64_t *wm__words, wm__pending;
    size_t size, wm__capacity;
};

/* Makes room for so many more bytes. It only saves time and memory. */
template <class = void> static void wm_reserve(wm_task *task, wm_builder *builder, size_t bytes);
template <class = void> static void wm_append(wm_task *task, wm_builder *builder, wm_bytes text);
/* A number that is no character becomes U+FFFD. */
template <class = void>
static void wm_append_character(wm_task *task, wm_builder *builder, uint32_t character);
/* The text so far. It stays valid while more is appended. */
template <class = void> static wm_bytes wm_built(const wm_builder *builder);

/* ---- Counting within a call ----
 *
 * A hash table from texts to counts, in scratch memory. Start from `wm_tally words = {};`. It does
 * not copy a key, so that must stay as it is. */
struct wm_tally {
    struct wm__tallied *wm__entries;
    uint32_t *wm__slots;
    uint32_t size, wm__capacity; /* `size` is the number of keys. */
};

/* Returns the key's new count. */
template <class = void>
static int64_t wm_tally_add(wm_task *task, wm_tally *tally, wm_bytes key, int64_t amount);
/* 0 for a key that was never added. */
template <class = void> static int64_t wm_tally_get(const wm_tally *tally, wm_bytes key);
/* The keys in the order that they were first added. False from `size` on. */
template <class = void>
static bool wm_tally_at(const wm_tally *tally, size_t index, wm_bytes *key, int64_t *count);
/* Forgets the keys, and keeps the memory. */
template <class = void> static void wm_tally_clear(wm_tally *tally);

#endif
