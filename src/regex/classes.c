/* Reads what stands for a set of characters: one of them, an escape, or a class in brackets. */
#include "regex/parser.h"

#include "job/regex_program.h"
#include "regex/sets.h"
#include "regex/unicode.h"

#include <string.h>

static bool take_utf16(parser *p, uint32_t *value) {
    if (!wm__re_take_number(p, 16, 4, 4, 0xffff, value))
        return false;
    const token *after = p->at;
    uint32_t low;
    if (*value >> 10 == 0xd800 >> 10 && wm__re_take_exact(p, '\\') && wm__re_take_exact(p, 'u') &&
        wm__re_take_number(p, 16, 4, 4, 0xffff, &low) && low >> 10 == 0xdc00 >> 10)
        *value = 0x10000 + ((*value & 0x3ff) << 10 | (low & 0x3ff));
    else
        p->at = after;
    return true;
}

static uint32_t parse_character(parser *p) {
    static const char letters[] = "aefnrt", controls[] = "\a\033\f\n\r\t";
    const token *start = p->at;
    uint32_t value = wm__re_next_exact(p);
    if (value != '\\')
        return value & ~(QUOTED | END);
    value = wm__re_next_exact(p);
    if (wm__re_is_one_of(value, letters))
        return (uint8_t)controls[strchr(letters, (int)value) - letters];
    if (value == '0') {
        if (!wm__re_take_number(p, 8, 1, 3, 0377, &value))
            wm__re_refuse(p, start, "\\0 needs octal digits; write \\x00 for NUL");
    } else if (value == 'x') {
        if (wm__re_take_exact(p, '{')
                ? !wm__re_take_number(p, 16, 1, 8, WM__RE_LAST_CHARACTER, &value) ||
                      !wm__re_take_exact(p, '}')
                : !wm__re_take_number(p, 16, 2, 2, 0xff, &value))
            wm__re_refuse(p, start,
                          "\\x needs hexadecimal digits; write \\xE9, or up to \\x{10FFFF}");
    } else if (value == 'u') {
        if (!take_utf16(p, &value))
            wm__re_refuse(p, start, "\\u needs four hexadecimal digits; write \\u00E9");
    } else if (value == 'c') {
        if ((value = wm__re_next_exact(p) ^ 0x40) >= 0x80)
            wm__re_refuse(p, start, "\\c needs a letter; write \\cA");
    } else if (value == END) {
        wm__re_refuse(p, start, "nothing follows the backslash; write \\\\ to match one");
    } else if (wm__re_digit_value(value) != UINT32_MAX) {
        wm__re_refuse(p, start,
                      "this escape is not supported here; see docs/regex.md for those that are");
    }
    return value & ~(QUOTED | END);
}

static void parse_property(parser *p, const token *start, wm__buffer *set) {
    char name[MOST_NAME_BYTES + 1] = "";
    if (wm__re_is_letter(wm__re_peek_exact(p)))
        *name = (char)wm__re_next_exact(p);
    else if (!wm__re_take_exact(p, '{') || !wm__re_take_name(p, "_=", '}', name))
        *name = '\0';
    if (p->flags & UNICODE && strlen(name) > 1 &&
        wm__re_unicode_set(&p->all_characters,
                           p->flags & ANY_CASE && (!strcmp(name, "Lower") || !strcmp(name, "Upper"))
                               ? "Cased"
                               : name,
                           set))
        return;
    if (!*name || !wm__re_property(&p->all_characters, name, p->flags & ANY_CASE, set))
        wm__re_refuse(
            p, start,
            "this property is not supported; use a category such as \\p{Lu}, a script such as "
            "\\p{IsGreek}, or a range");
}

// Fills the empty set if an escape such as \d or \P{Lu} comes next.
static bool take_named_set(parser *p, wm__buffer *set) {
    const token *start = p->at;
    if (wm__re_peek_exact(p) != '\\' || !wm__re_is_letter(start[1].value))
        return false;
    uint32_t lower = start[1].value | 0x20;
    const char name[] = {(char)lower, '\0'};
    if (lower != 'p' &&
        !(p->flags & UNICODE && wm__re_unicode_set(&p->all_characters, name, set)) &&
        !wm__re_shorthand(lower, set))
        return false;
    p->at += 2;
    if (lower == 'p')
        parse_property(p, start, set);
    if (lower != start[1].value)
        wm__re_negate(set);
    return true;
}

void wm__re_parse_member(parser *p, bool in_class, wm__buffer *set) {
    if (take_named_set(p, set))
        return;
    const token *start = p->at;
    uint32_t first = parse_character(p), last = first;
    if (in_class && wm__re_peek(p) == '-' && !wm__re_is_one_of(p->at[1].value, "[]") &&
        p->at[1].value != END) {
        p->at++;
        wm__re_peek(p);
        if ((last = parse_character(p)) < first)
            wm__re_refuse(p, start,
                          "the range runs backwards; swap its ends, or write \\- for a hyphen");
    }
    if (p->status != WM_OK)
        return;
    wm__re_add(set, first, last);
    if (p->flags & ANY_CASE && p->flags & UNICODE_CASE)
        wm__re_fold_unicode(&p->all_characters, set);
    else if (p->flags & ANY_CASE)
        wm__re_fold_ascii(set);
}

// Java reads [:alpha:] as five characters, which nobody means.
static bool is_posix_class(const token *at) {
    const token *end = at + 1;
    if (at->value != ':')
        return false;
    while (wm__re_is_letter(end->value))
        end++;
    return end - at > 4 && end->value == ':' && end[1].value == ']';
}

static bool at_intersection(parser *p) {
    return wm__re_peek(p) == '&' && p->at[1].value == '&';
}

void wm__re_parse_class(parser *p, wm__buffer *set) {
    const token *start = p->at - 1;
    wm__re_descend(p, start);
    if (is_posix_class(p->at))
        wm__re_refuse(p, start,
                      "Java's syntax has no [:name:]; write \\p{Alpha}, \\p{Digit} and so on");
    bool negated = wm__re_take_exact(p, '^'), is_first = true;
    wm__re_add(set, 0, WM__RE_LAST_CHARACTER);
    do {
        wm__buffer side = {0};
        bool is_empty = true;
        for (; wm__re_peek(p) != END && !at_intersection(p) && (is_first || wm__re_peek(p) != ']');
             is_first = is_empty = false) {
            wm__buffer member = {0};
            if (wm__re_take(p, '['))
                wm__re_parse_class(p, &member);
            else
                wm__re_parse_member(p, true, &member);
            wm__re_unite(&side, &member);
        }
        if (is_empty && wm__re_peek(p) != END)
            wm__re_refuse(p, p->at, "&& needs a set on each side; write \\& to match an ampersand");
        wm__re_intersect(set, &side);
    } while (at_intersection(p) && (p->at += 2));
    if (!wm__re_take(p, ']'))
        wm__re_refuse(p, start, "the class is not closed; add ], or write \\[ to match a bracket");
    if (negated)
        wm__re_negate(set);
    p->depth--;
}
