/* Divides the characters into the fewest classes that the pattern's sets and assertions allow. */
#include "regex/automata.h"

#include "base/common.h"
#include "regex/sets.h"

#include <string.h>

enum { MOST_CLASSES = 1024, MOST_SETS = 2048 };
enum { LAST_BREAK = 0x2029 };

// Traits that no assertion asks for would only make more classes and states.
static uint8_t traits_asked(uint32_t assertions) {
    enum { CRLF = WM__RE_IS_CR | WM__RE_IS_LF };
    static const uint8_t asked[] = {
        [WM__RE_TEXT_START] = WM__RE_IS_EDGE,
        [WM__RE_TEXT_END] = WM__RE_IS_EDGE,
        [WM__RE_LAST_LINE_END] = WM__RE_IS_EDGE | WM__RE_IS_AT_END | CRLF,
        [WM__RE_LINE_START] = WM__RE_IS_EDGE | WM__RE_IS_BREAK | CRLF,
        [WM__RE_LINE_END] = WM__RE_IS_EDGE | WM__RE_IS_BREAK | CRLF,
        [WM__RE_BOUNDARY] = WM__RE_IS_WORD,
        [WM__RE_NO_BOUNDARY] = WM__RE_IS_WORD,
    };
    uint8_t traits = 0;
    for (size_t i = 0; i < WM__COUNT(asked); i++)
        traits |= assertions >> i & 1 ? asked[i] : 0;
    return traits;
}

static uint8_t traits_of(uint32_t symbol) {
    uint32_t value = symbol % WM__RE_AT_END, lower = value | 0x20;
    bool is_word = (lower >= 'a' && lower <= 'z') || (value >= '0' && value <= '9') || value == '_';
    return (is_word ? WM__RE_IS_WORD : 0) | (wm__re_is_break(value) ? WM__RE_IS_BREAK : 0) |
           (value == '\r' ? WM__RE_IS_CR : 0) | (value == '\n' ? WM__RE_IS_LF : 0) |
           (value != symbol ? WM__RE_IS_AT_END : 0);
}

static int compare_numbers(const void *a, const void *b) {
    return wm__order(*(const uint32_t *)a, *(const uint32_t *)b);
}

static void add_cut(wm__buffer *cuts, uint32_t first) {
    wm__append(cuts, &first, sizeof first);
}

// The characters at which a set or a trait may change, in order, with repeats.
static void find_cuts(const wm__re_tree *tree, wm__buffer *cuts) {
    for (uint32_t value = 0; value <= LAST_BREAK + 1; value++) {
        if (value == 0 || traits_of(value) != traits_of(value - 1))
            add_cut(cuts, value);
        if (wm__re_is_break(value))
            add_cut(cuts, value + WM__RE_AT_END);
    }
    WM__EACH (const wm__buffer, set, tree->sets) {
        WM__EACH (const wm__re_interval, interval, *set) {
            add_cut(cuts, interval->first);
            if (interval->last < WM__RE_LAST_CHARACTER)
                add_cut(cuts, interval->last + 1);
        }
    }
    wm__buffer_sort(cuts, sizeof(uint32_t), compare_numbers);
}

// All that the pattern knows of a class: its traits, then whether each set has it.
static void sign(const wm__re_tree *tree, uint32_t symbol, uint8_t *signature) {
    *signature = traits_of(symbol) & traits_asked(tree->assertions);
    WM__EACH (const wm__buffer, set, tree->sets)
        *++signature = wm__re_contains(set, symbol % WM__RE_AT_END);
}

static uint16_t all_traits(const wm__re_tree *tree, const char *signature) {
    uint16_t traits = (uint8_t)*signature;
    for (uint32_t look = 0; look < tree->nlooks; look++)
        traits |= (uint16_t)(signature[1 + tree->looks[look]] << (WM__RE_FIRST_LOOK_TRAIT + look));
    return traits;
}

static void list_classes(const wm__re_tree *tree, const wm__buffer *signatures,
                         wm__re_alphabet *alphabet) {
    const size_t nsets = WM__LENGTH(tree->sets, wm__buffer);
    size_t nclasses = signatures->size / (nsets + 1), bytes = wm__divide_up(nsets * nclasses, 8);
    char *members = wm__reserve(&alphabet->members, bytes);
    if (!members)
        return;
    memset(members, 0, bytes);
    wm__resize(&alphabet->members, bytes);
    for (size_t number = 0; number < nclasses; number++) {
        const char *signature = signatures->data + number * (nsets + 1);
        wm__append(&alphabet->traits, &(uint16_t){all_traits(tree, signature)}, sizeof(uint16_t));
        for (size_t set = 0, bit = number; set < nsets; set++, bit += nclasses)
            members[bit / 8] |= (char)(signature[1 + set] << bit % 8);
    }
}

wm_status wm__re_make_alphabet(const wm__re_tree *tree, wm__re_alphabet *alphabet, bool *fits) {
    size_t nsets = WM__LENGTH(tree->sets, wm__buffer), width = nsets + 1;
    if (!(*fits = nsets <= MOST_SETS))
        return WM_OK;
    wm__buffer cuts = {0}, signatures = {0};
    uint8_t signature[MOST_SETS + 1] = {WM__RE_IS_EDGE & traits_asked(tree->assertions)};
    wm__append(&signatures, signature, width); // The edge's, which no set has.
    find_cuts(tree, &cuts);
    wm__re_range latest = {WM__RE_NOWHERE, WM__RE_EDGE_CLASS};
    WM__EACH (const uint32_t, cut, cuts) {
        if (*cut == latest.first || !*fits)
            continue;
        sign(tree, *cut, signature);
        size_t at = 0;
        while (at < signatures.size && memcmp(signatures.data + at, signature, width) != 0)
            at += width;
        if (at == signatures.size)
            wm__append(&signatures, signature, width);
        *fits = at / width < MOST_CLASSES;
        bool is_new = at / width != latest.class_number;
        latest = (wm__re_range){*cut, at / width};
        if (is_new)
            wm__append(&alphabet->ranges, &latest, sizeof latest);
    }
    list_classes(tree, &signatures, alphabet);
    bool failed = cuts.failed || signatures.failed || alphabet->ranges.failed ||
                  alphabet->traits.failed || alphabet->members.failed;
    wm__buffer_free(&cuts);
    wm__buffer_free(&signatures);
    return wm__allocated(!failed);
}
