#include "compile/tokens.h"

#include "base/common.h"

#include <ctype.h>
#include <stdio.h>

enum { MOST_STRING_BYTES = 256, MOST_NESTING = 64 };

typedef struct {
    const char *start, *end; // Both are the text's end after the last token.
} token;

static bool is_word_byte(char byte) {
    return isalnum((unsigned char)byte) || byte == '_' || (unsigned char)byte >= 0x80;
}

static token next_token(const char *at) {
    for (at += strspn(at, " \t\n"); *at == '#'; at += strspn(at, " \t\n"))
        at += strcspn(at, "\n");
    const char *end = at + (*at != '\0');
    if (is_word_byte(*at)) {
        while (is_word_byte(*end))
            end++;
    } else if (*at == '"' || *at == '\'') {
        while (*end && *end != *at && *end != '\n')
            end += 1 + (*end == '\\' && end[1]);
        end += *end == *at;
    } else if ((*at == '-' && *end == '>') || (*at == '<' && (*end == '<' || *end == '='))) {
        end++;
    }
    return (token){at, end};
}

static bool is(token word, const char *text) {
    return (size_t)(word.end - word.start) == strlen(text) && wm__starts_with(word.start, text);
}

void wm__list_string_arguments(const char *text, const char *function, wm__name_set *strings) {
    int depth = 0;
    token last = {text, text};
    for (token each = next_token(text); *each.start; each = next_token(each.end)) {
        if (is(each, "(") &&
            (depth || (last.start != each.start && wm__starts_with(last.start, function))))
            depth++;
        depth -= depth && is(each, ")");
        if (depth && *each.start == '"') {
            char string[MOST_STRING_BYTES];
            snprintf(string, sizeof string, "%.*s", (int)(each.end - each.start - 2),
                     each.start + 1);
            wm__add_name(strings, string);
        }
        last = each;
    }
}

// Appends the text from `*copied` up to an operand, and that in parentheses.
static void enclose(wm__buffer *unit, const char **copied, const char *start, const char *end) {
    if (start < *copied)
        return;
    wm__appendf(unit, "%.*s(%.*s)", (int)(start - *copied), *copied, (int)(end - start), start);
    *copied = end;
}

void wm__append_for_nvrtc(wm__buffer *unit, const char *text) {
    const char *operands[MOST_NESTING] = {0}; // Where the latest starts, at each depth of a head.
    const char *copied = text;
    token last = {text, text}, before_last = last;
    int depth = 0;
    for (token each = next_token(text); *each.start; each = next_token(each.end)) {
        const bool opens = is(each, "(") || is(each, "[");
        const bool is_member = is(last, ".") || is(last, "->");
        const bool goes_on =
            is_member || (opens && (is_word_byte(*last.start) || is(last, ")") || is(last, "]")));
        const char **operand = depth && depth < MOST_NESTING ? &operands[depth] : NULL;
        if (operand && !goes_on && (opens || is_word_byte(*each.start)))
            *operand = each.start;
        if (operand && *operand && is(each, "<") && !isdigit((unsigned char)*last.start) &&
            (is(before_last, ".") || is(before_last, "->")))
            enclose(unit, &copied, *operand, last.end);
        depth += opens && (depth || is(last, "for"));
        depth -= depth && (is(each, ")") || is(each, "]"));
        before_last = last;
        last = each;
    }
    wm__append(unit, copied, strlen(copied));
}
