#include "regex/unicode.h"

#include "base/common.h"
#include "job/regex_program.h"
#include "regex/pcre.h"
#include "regex/sets.h"

#include <string.h>

enum { LAST_WITH_CASE = 0x1ffff };

// Each string has the first and last character of each range. It may start with NUL.
static const struct {
    const char *name, *ranges;
} named_sets[] = {
    {"d", "09"},
    {"h", "\t\t  \xc2\xa0\xc2\xa0\u1680\u1680\u180e\u180e\u2000\u200a\u202f\u202f\u205f\u205f"
          "\u3000\u3000"},
    {"s", "\t\r  "},
    {"v", "\n\r\xc2\x85\xc2\x85\u2028\u2029"},
    {"w", "09AZ__az"},
    {"ASCII", "\0\x7f"},
    {"Alnum", "09AZaz"},
    {"Alpha", "AZaz"},
    {"Blank", "\t\t  "},
    {"Cntrl", "\0\x1f\x7f\x7f"},
    {"Digit", "09"},
    {"Graph", "!~"},
    {"Lower", "az"},
    {"Print", " ~"},
    {"Punct", "!/:@[`{~"},
    {"Space", "\t\r  "},
    {"Upper", "AZ"},
    {"XDigit", "09AFaf"},
};

// Java's names that PCRE2 lacks.
static const char *const synonyms[][2] = {
    {"LC", "L&"},   {"Letter", "L"},      {"Digit", "Nd"},
    {"Punct", "P"}, {"Punctuation", "P"}, {"Control", "Cc"},
};

// By Unicode's technical standard 18, as in Java.
static const char *const unicode_sets[][2] = {
    {"d", "\\p{Nd}"},
    {"s", "\\p{White_Space}"},
    {"w", "[\\p{Alphabetic}\\p{M}\\p{Nd}\\p{Pc}\\p{Join_Control}]"},
    {"Alnum", "[\\p{Alphabetic}\\p{Nd}]"},
    {"Alpha", "\\p{Alphabetic}"},
    {"Blank", "[\\t\\p{Zs}]"},
    {"Cased", "\\p{Cased}"},
    {"Cntrl", "\\p{Cc}"},
    {"Digit", "\\p{Nd}"},
    {"Graph", "[^\\p{White_Space}\\p{Cc}\\p{Cn}]"},
    {"Lower", "\\p{Lowercase}"},
    {"Print", "[^\\p{Zl}\\p{Zp}\\p{Cc}\\p{Cn}]"},
    {"Punct", "\\p{P}"},
    {"Space", "\\p{White_Space}"},
    {"Upper", "\\p{Uppercase}"},
    {"XDigit", "[\\p{Nd}\\p{Hex_Digit}]"},
};

static uint32_t take_character(const char **text) {
    wm__re_character found = wm__re_decode(*text, 4);
    *text += found.bytes;
    return found.value;
}

static bool find_named_set(const char *name, wm__buffer *set) {
    for (size_t i = 0; i < WM__COUNT(named_sets); i++) {
        if (strcmp(name, named_sets[i].name) != 0)
            continue;
        const char *text = named_sets[i].ranges;
        do {
            uint32_t first = take_character(&text);
            wm__re_add(set, first, take_character(&text));
        } while (*text);
        return true;
    }
    return false;
}

bool wm__re_shorthand(uint32_t letter, wm__buffer *set) {
    return letter < 0x80 && find_named_set((char[]){(char)letter, '\0'}, set);
}

// The size of the characters below this one, in order, without the surrogates.
static uint32_t offset_of(uint32_t character) {
    static const uint32_t longer_from[] = {0, 0x80, 0x800, 0x10000};
    uint32_t offset = 0;
    for (size_t i = 0; i < WM__COUNT(longer_from); i++)
        offset += character > longer_from[i] ? character - longer_from[i] : 0;
    return offset - (character >= 0xe000 ? 3 * 0x800 : 0);
}

static bool list_characters(wm__buffer *all, uint32_t last) {
    uint32_t size = offset_of(last + 1);
    if (all->size >= size)
        return true;
    wm__resize(all, 0);
    char *to = wm__reserve(all, size);
    if (!to)
        return false;
    for (uint32_t value = 0; value <= last; value = value == 0xd7ff ? 0xe000 : value + 1) {
        int more = (value >= 0x80) + (value >= 0x800) + (value >= 0x10000);
        *to++ = (char)((more ? 0xf80u >> more : 0) | value >> 6 * more);
        while (more--)
            *to++ = (char)(0x80 | (value >> 6 * more & 0x3f));
    }
    wm__resize(all, size);
    return true;
}

// Adds the characters up to `last` that the pattern matches runs of, and frees the pattern. False
// if PCRE2 refuses it.
static bool add_matches(wm__buffer *all, wm__buffer *pattern, uint32_t last, wm__buffer *set) {
    void *code = NULL;
    wm_status status = wm__pcre_compile(pattern, &code);
    wm__buffer_free(pattern);
    if (status == WM_EARGUMENT)
        return false;
    set->failed |= status != WM_OK || !list_characters(all, last);
    for (wm__re_span run = {0}; !set->failed;) {
        set->failed = wm__pcre_find(code, all->data, offset_of(last + 1), run.end, 0, &run);
        if (set->failed || run.end == WM__RE_NOWHERE)
            break;
        const char *final = all->data + run.end - 1;
        while ((*final & 0xc0) == 0x80)
            final--;
        wm__re_add(set, wm__re_decode(all->data + run.start, 4).value,
                   wm__re_decode(final, 4).value);
    }
    wm__pcre_free(code);
    wm__re_tidy(set);
    return true;
}

static bool add_property(wm__buffer *all, const char *kind, const char *name, wm__buffer *set) {
    wm__buffer pattern = {0};
    wm__appendf(&pattern, "\\p{%s%s}++", kind, name);
    return add_matches(all, &pattern, WM__RE_LAST_CHARACTER, set);
}

bool wm__re_unicode_set(wm__buffer *all, const char *name, wm__buffer *set) {
    for (size_t i = 0; i < WM__COUNT(unicode_sets); i++) {
        if (strcmp(name, unicode_sets[i][0]) != 0)
            continue;
        wm__buffer pattern = {0};
        wm__appendf(&pattern, "%s++", unicode_sets[i][1]);
        return add_matches(all, &pattern, WM__RE_LAST_CHARACTER, set);
    }
    return false;
}

bool wm__re_property(wm__buffer *all, const char *name, bool any_case, wm__buffer *set) {
    if (strlen(name) > 1 && find_named_set(name, set)) {
        if (any_case)
            wm__re_fold_ascii(set);
        return true;
    }
    static const char *const prefixes[] = {"Is", "sc=", "script=", "gc=", "general_category="};
    for (size_t i = 0; i < WM__COUNT(prefixes); i++)
        if (wm__starts_with(name, prefixes[i]))
            name += strlen(prefixes[i]);
    static const char *const cased[] = {"Ll",        "Lt",    "Lu",       "Lower",
                                        "Lowercase", "Upper", "Uppercase"};
    for (size_t i = 0; any_case && i < WM__COUNT(cased); i++)
        if (strcmp(name, cased[i]) == 0)
            name = i < 3 ? "LC" : "Cased";
    for (size_t i = 0; i < WM__COUNT(synonyms); i++)
        if (strcmp(name, synonyms[i][0]) == 0)
            name = synonyms[i][1];
    // To PCRE2, a script's bare name includes what it shares with others.
    return add_property(all, "sc:", name, set) || add_property(all, "", name, set);
}

void wm__re_fold_unicode(wm__buffer *all, wm__buffer *set) {
    wm__buffer pattern = {0};
    wm__appendf(&pattern, "(?i)");
    wm__pcre_spell_set(set, &pattern);
    wm__appendf(&pattern, "++");
    add_matches(all, &pattern, LAST_WITH_CASE, set);
}
