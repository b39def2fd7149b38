/* All that touches PCRE2. */
#ifndef WM_REGEX_PCRE_H
#define WM_REGEX_PCRE_H

#include "job/regex_program.h"
#include "regex/tree.h"

/* These append PCRE2's syntax. */
void wm__pcre_spell(const wm__re_tree *tree, const wm__re_node *node, wm__buffer *pattern);
void wm__pcre_spell_set(const wm__buffer *set, wm__buffer *pattern);

/* WM_EARGUMENT comes with PCRE2's own words, for the caller to add to. */
wm_status wm__pcre_compile(const wm__buffer *pattern, void **code);
void wm__pcre_free(void *code);
/* Such as \p{Alphabetic}. */
bool wm__pcre_has_binary_properties(void);

/* A program's call_pcre2. Any thread may call it. */
const char *wm__pcre_find(const void *code, const char *text, uint32_t size, uint32_t from,
                          uint32_t group, wm__re_span *span);

#endif
