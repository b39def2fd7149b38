/* Cuts a pattern into tokens, steps through them, and names the place of a mistake. */
#include "regex/parser.h"

#include "job/regex_program.h"

#include <string.h>

enum { MOST_BYTES = 64 << 10, MOST_DEPTH = 100 };

void wm__re_refuse(parser *p, const token *where, const char *problem) {
    if (p->status != WM_OK)
        return;
    // A long pattern is shown from shortly before the place.
    const char *place = p->pattern + where->offset, *shown = p->pattern;
    unsigned number = 1;
    for (const char *at = p->pattern; at < place; at++)
        if ((*at & 0xc0) != 0x80 && (number++, place - at > 100))
            shown = at;
    p->status = wm__fail(WM_EARGUMENT, "the regular expression %s=%s%.200s, at character %u: %s",
                         p->name, shown == p->pattern ? "" : "...", shown, number, problem);
}

void wm__re_check_memory(parser *p, bool allocated) {
    if (p->status == WM_OK)
        p->status = wm__allocated(allocated);
}

void wm__re_make_tokens(parser *p, wm__buffer *tokens) {
    size_t size = strlen(p->pattern);
    if (size > MOST_BYTES)
        wm__re_refuse(p, &(token){0}, "it is over 64 KiB; look long lists up in side data");
    bool quoting = false, escaped = false;
    wm__re_character found;
    for (uint32_t at = 0; at < size && p->status == WM_OK; at += found.bytes) {
        const char *text = p->pattern + at;
        found = wm__re_decode(text, size - at);
        token next = {found.value | (quoting ? QUOTED : 0), at};
        if (!wm__re_is_valid(text, found))
            wm__re_refuse(p, &next, "it is not UTF-8; write \\uFFFD to match invalid bytes");
        if (!escaped && text[0] == '\\' && text[1] == (quoting ? 'E' : 'Q')) {
            quoting = !quoting;
            found.bytes = 2;
        } else {
            escaped = !escaped && next.value == '\\';
            wm__append(tokens, &next, sizeof next);
        }
    }
    wm__re_check_memory(p, wm__append(tokens, &(token){END, size}, sizeof(token)));
}

bool wm__re_is_one_of(uint32_t value, const char *characters) {
    return value && value < 0x80 && strchr(characters, (int)value);
}

bool wm__re_is_letter(uint32_t value) {
    return (value | 0x20) >= 'a' && (value | 0x20) <= 'z';
}

uint32_t wm__re_peek_exact(const parser *p) {
    return p->status == WM_OK ? p->at->value : END;
}

uint32_t wm__re_next_exact(parser *p) {
    return wm__re_peek_exact(p) == END ? END : p->at++->value;
}

bool wm__re_take_exact(parser *p, uint32_t value) {
    return wm__re_peek_exact(p) == value && (p->at++, true);
}

uint32_t wm__re_peek(parser *p) {
    while (p->flags & COMMENTS && wm__re_is_one_of(wm__re_peek_exact(p), " \t\n\v\f\r#"))
        if (wm__re_next_exact(p) == '#')
            while (wm__re_peek_exact(p) != END && !wm__re_is_break(wm__re_peek_exact(p)))
                p->at++;
    return wm__re_peek_exact(p);
}

bool wm__re_take(parser *p, uint32_t value) {
    return wm__re_peek(p) == value && (p->at++, true);
}

uint32_t wm__re_digit_value(uint32_t value) {
    return value >= '0' && value <= '9' ? value - '0'
           : wm__re_is_letter(value)    ? (value | 0x20) - 'a' + 10
                                        : UINT32_MAX;
}

bool wm__re_take_number(parser *p, uint32_t base, unsigned least, unsigned most, uint32_t limit,
                        uint32_t *number) {
    unsigned count = 0;
    *number = 0;
    for (uint32_t digit;
         count < most && (digit = wm__re_digit_value(wm__re_peek_exact(p))) < base &&
         *number * base + digit <= limit;
         count++, p->at++)
        *number = *number * base + digit;
    return count >= least;
}

bool wm__re_take_name(parser *p, const char *others, char close, char *name) {
    size_t size = 0;
    while (size < MOST_NAME_BYTES && (wm__re_digit_value(wm__re_peek_exact(p)) != UINT32_MAX ||
                                      wm__re_is_one_of(wm__re_peek_exact(p), others)))
        name[size++] = (char)wm__re_next_exact(p);
    name[size] = '\0';
    return wm__re_is_letter((uint8_t)*name) && wm__re_take_exact(p, close);
}

void wm__re_descend(parser *p, const token *start) {
    if (++p->depth > MOST_DEPTH)
        wm__re_refuse(p, start, "groups and classes nest over 100 deep; flatten them");
}
