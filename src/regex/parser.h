/* What the files that parse a pattern share. The first error sticks, and makes the pattern seem to
 * end there. */
#ifndef WM_REGEX_PARSER_H
#define WM_REGEX_PARSER_H

#include "regex/tree.h"

enum { MOST_NAME_BYTES = 64 };
// A token is a character, or one that \Q has made plain, or the end.
enum { QUOTED = 1 << 24, END = 1 << 25 };
// In the order of parse.c's flag_letters.
enum { ANY_CASE = 1, MULTILINE = 2, DOT_ALL = 4, UNICODE_CASE = 8, COMMENTS = 16, UNICODE = 32 };

typedef struct {
    uint32_t value, offset;
} token;

typedef struct {
    const char *name, *pattern;
    wm__re_tree *tree;
    const token *at;
    unsigned flags, depth;
    wm_status status;
    wm__buffer all_characters;
    uint32_t highest_reference;
    const token *highest_reference_at;
    wm__re_node spare; // Stands in for a node that could not be allocated.
} parser;

/* ---- tokens.c ---- */

void wm__re_refuse(parser *p, const token *where, const char *problem);
void wm__re_check_memory(parser *p, bool allocated);
void wm__re_make_tokens(parser *p, wm__buffer *tokens);
bool wm__re_is_one_of(uint32_t value, const char *characters);
bool wm__re_is_letter(uint32_t value);
/* The exact functions serve inside an escape or a name, where (?x) skips nothing. */
uint32_t wm__re_peek_exact(const parser *p);
uint32_t wm__re_next_exact(parser *p);
bool wm__re_take_exact(parser *p, uint32_t value);
uint32_t wm__re_peek(parser *p);
bool wm__re_take(parser *p, uint32_t value);
uint32_t wm__re_digit_value(uint32_t value);
/* Takes digits while the number stays within `limit`. False if they were fewer than `least`. */
bool wm__re_take_number(parser *p, uint32_t base, unsigned least, unsigned most, uint32_t limit,
                        uint32_t *number);
bool wm__re_take_name(parser *p, const char *others, char close, char *name);
void wm__re_descend(parser *p, const token *start);

/* ---- classes.c ---- */

/* Fills the empty set with a named set, a character, or in a class a range. */
void wm__re_parse_member(parser *p, bool in_class, wm__buffer *set);
/* Fills the empty set. The opening bracket has been taken. */
void wm__re_parse_class(parser *p, wm__buffer *set);

#endif
