/* A pattern in Java's syntax, parsed. Flags and escapes are settled here, so that the automata and
 * PCRE2 are given the same meaning. */
#ifndef WM_REGEX_TREE_H
#define WM_REGEX_TREE_H

#include "base/buffer.h"
#include "job/regex_program.h"

#define WM__RE_UNBOUNDED UINT32_MAX

typedef enum {
    WM__RE_SET,       /* `value` is its index. */
    WM__RE_ASSERTION, /* `value` says which. */
    WM__RE_SEQUENCE,
    WM__RE_CHOICE, /* Among sequences. A group, with its number or 0 in `value`. */
    WM__RE_REPEAT,
    /* Only PCRE2 has these. */
    WM__RE_REFERENCE, /* To the group `value`. */
    WM__RE_GRAPHEME,
} wm__re_kind;

typedef struct wm__re_node {
    wm__re_kind kind;
    uint32_t value, least, most;
    /* As PCRE2 spells it: what follows a group's parenthesis or a repeat's count, or the flags of
     * a reference. */
    const char *manner;
    bool may_be_empty;
    struct wm__re_node *first, *last, *previous, *next; /* Children, and siblings. */
} wm__re_node;

typedef struct {
    wm__re_node *root;
    wm__buffer nodes; /* Pointers, to free. */
    wm__buffer sets;  /* Of sets, all different. Set 0 has every character. */
    wm__buffer names; /* As the program has them. */
    uint32_t ngroups;
    uint32_t assertions;                       /* A bit for each that is used. */
    uint32_t looks[WM__RE_MOST_LOOKS], nlooks; /* The sets that assertions look for. */
    const char *needs_cpu;
} wm__re_tree;

/* Fills a zeroed tree. Free it even after a failure. */
wm_status wm__re_parse(const char *name, const char *pattern, wm__re_tree *tree);
void wm__re_tree_free(wm__re_tree *tree);

#endif
