/* A compiled regular expression, which src/regex/ writes and regex.h runs, and the steps that both
 * take. Valid as C and C++.
 *
 * Automata read classes: sets of characters that the pattern does not tell apart. */
#ifndef WM_JOB_REGEX_PROGRAM_H
#define WM_JOB_REGEX_PROGRAM_H

#include "abi.h"

#define WM__RE_NOWHERE UINT32_MAX

/* ---- Characters ---- */

enum {
    WM__RE_REPLACEMENT = 0xfffd,
    WM__RE_LAST_CHARACTER = 0x10ffff,
    /* Added to a line break that ends the text, so that `$` needs to see only one character. */
    WM__RE_AT_END = 0x110000,
};

typedef struct {
    uint32_t value, bytes;
} wm__re_character;

/* Invalid bytes are U+FFFD, as many times as Java makes them. `size` is not 0. */
WM__SHARED_FUNCTION wm__re_character wm__re_decode(const char *text, uint32_t size) {
    uint32_t lead = (uint8_t)text[0];
    wm__re_character found = {lead, 1};
    if (lead < 0x80)
        return found;
    uint32_t bytes = lead < 0xc2 || lead > 0xf4 ? 0 : lead < 0xe0 ? 2 : lead < 0xf0 ? 3 : 4;
    uint32_t low = lead == 0xe0 ? 0xa0 : lead == 0xf0 ? 0x90 : 0x80;
    uint32_t high = lead == 0xf4 ? 0x8f : 0xbf;
    found.value &= 0x7fu >> bytes;
    for (; found.bytes < bytes && found.bytes < size; found.bytes++, low = 0x80, high = 0xbf) {
        uint32_t byte = (uint8_t)text[found.bytes];
        if (byte < low || byte > high)
            break;
        found.value = found.value << 6 | (byte & 0x3f);
    }
    if (found.bytes != bytes || found.value >> 11 == 0xd800 >> 11)
        found.value = WM__RE_REPLACEMENT;
    return found;
}

/* Tells a U+FFFD that was decoded from `text` from one that stands for invalid bytes. */
WM__SHARED_FUNCTION bool wm__re_is_valid(const char *text, wm__re_character found) {
    return found.value != WM__RE_REPLACEMENT || (found.bytes == 3 && (uint8_t)*text == 0xef);
}

WM__SHARED_FUNCTION bool wm__re_is_break(uint32_t value) {
    return value == '\n' || value == '\r' || value == 0x85 || value == 0x2028 || value == 0x2029;
}

/* ---- Assertions ---- */

/* What they may ask of a class. */
enum {
    WM__RE_IS_EDGE = 1,
    WM__RE_IS_WORD = 2,
    WM__RE_IS_BREAK = 4,
    WM__RE_IS_CR = 8,
    WM__RE_IS_LF = 16,
    WM__RE_IS_AT_END = 32,
    /* From this bit on: whether each set that is looked for ahead or behind has it. */
    WM__RE_FIRST_LOOK_TRAIT = 6,
    WM__RE_MOST_LOOKS = 10,
};

enum {
    WM__RE_TEXT_START,
    WM__RE_TEXT_END,
    WM__RE_LAST_LINE_END,
    WM__RE_LINE_START,
    WM__RE_LINE_END,
    WM__RE_BOUNDARY,
    WM__RE_NO_BOUNDARY,
    WM__RE_BEHIND, /* One for each of those sets. */
    WM__RE_AHEAD = WM__RE_BEHIND + WM__RE_MOST_LOOKS,
    WM__RE_NOT = 32, /* Added to any of them. */
};

/* A bit for each assertion that holds between characters with these traits. */
WM__SHARED_FUNCTION uint32_t wm__re_truths(uint32_t before, uint32_t after) {
    uint32_t truths =
        1u << ((before ^ after) & WM__RE_IS_WORD ? WM__RE_BOUNDARY : WM__RE_NO_BOUNDARY) |
        before >> WM__RE_FIRST_LOOK_TRAIT << WM__RE_BEHIND |
        after >> WM__RE_FIRST_LOOK_TRAIT << WM__RE_AHEAD;
    if (before & WM__RE_IS_CR && after & WM__RE_IS_LF)
        return truths;
    if (before & WM__RE_IS_EDGE)
        truths |= 1u << WM__RE_TEXT_START;
    if (after & WM__RE_IS_EDGE)
        truths |= 1u << WM__RE_TEXT_END;
    else if (before & (WM__RE_IS_EDGE | WM__RE_IS_BREAK))
        truths |= 1u << WM__RE_LINE_START;
    if (after & (WM__RE_IS_EDGE | WM__RE_IS_AT_END))
        truths |= 1u << WM__RE_LAST_LINE_END;
    if (after & (WM__RE_IS_EDGE | WM__RE_IS_BREAK))
        truths |= 1u << WM__RE_LINE_END;
    return truths;
}

/* ---- The program ---- */

enum {
    WM__RE_TAKE,   /* A character of the set `operand`. */
    WM__RE_FORK,   /* Prefers `next` to `operand`. */
    WM__RE_SAVE,   /* The position, as the start (even) or end (odd) of group `operand` / 2. */
    WM__RE_ASSERT, /* That `operand` holds. */
    WM__RE_ACCEPT,
};

/* No loop of instructions is without a WM__RE_TAKE. */
typedef struct {
    uint16_t action, operand, next;
} wm__re_instruction;

/* The class of the characters from `first` up to the next range's. */
typedef struct {
    uint32_t first, class_number;
} wm__re_range;

enum {
    WM__RE_EDGE_CLASS = 0,     /* What lies before and after the text. */
    WM__RE_UNDECIDED = 0xffff, /* In place of a class, for a byte that does not settle it. */
};

/* A DFA is a table with a row for each state and a column for each class. An entry is the index of
 * the next state's row, and these flags. Row 0 gives the first state, by the character behind. */
enum {
    WM__RE_DEAD = 1 << 29,
    WM__RE_MATCHED = 1 << 30, /* Just before the character that was read. */
};

typedef struct {
    uint32_t start, end;
} wm__re_span;

/* This header is followed by the arrays whose offsets it has. */
typedef struct wm__re_program {
    /* If set, the program is for the CPU, and ends with its names. Gives a group of the first match
     * at or after `from`, or returns why it cannot. The text is valid UTF-8. */
    const char *(*call_pcre2)(const void *code, const char *text, uint32_t size, uint32_t from,
                              uint32_t group, wm__re_span *span);
    const void *pcre2_code;
    uint32_t ngroups; /* With group 0. */
    uint32_t names;   /* Strings: the expression's own, then one for each other group. */

    uint32_t nclasses, nranges, ranges;
    uint32_t traits;  /* A uint16_t for each class. */
    uint32_t members; /* Bit set * nclasses + class. */
    uint32_t ninstructions, instructions;
    uint32_t search_entry, match_entry; /* For a match anywhere, and for one right here. */
    uint32_t forward, backward;         /* DFAs for a match's end and start; both 0 if too large. */
    uint16_t byte_classes[256];
} wm__re_program;

#define WM__RE_ARRAY(Type, program, field)                                                         \
    ((const Type *)((const char *)(program) + (program)->field))

WM__SHARED_FUNCTION uint32_t wm__re_class_of(const wm__re_program *program, uint32_t character) {
    const wm__re_range *ranges = WM__RE_ARRAY(wm__re_range, program, ranges);
    uint32_t low = 0, high = program->nranges;
    while (high - low > 1) {
        uint32_t middle = (low + high) / 2;
        if (ranges[middle].first <= character)
            low = middle;
        else
            high = middle;
    }
    return ranges[low].class_number;
}

WM__SHARED_FUNCTION bool wm__re_takes(const wm__re_program *program, wm__re_instruction take,
                                      uint32_t class_number) {
    uint32_t bit = take.operand * program->nclasses + class_number;
    return WM__RE_ARRAY(uint8_t, program, members)[bit / 8] >> bit % 8 & 1;
}

/* ---- Following instructions ---- */

/* It remembers one group, which keeps it small. */
typedef struct {
    uint32_t at;
    wm__re_span group;
} wm__re_thread;

/* The threads at one position of the text. */
typedef struct {
    const wm__re_instruction *instructions;
    uint32_t *seen;               /* A bit for each instruction. */
    wm__re_thread *stack, *ready; /* Those that are ready wait at a WM__RE_TAKE, the best first. */
    uint32_t capacity, nready;
    uint32_t position, truths, group;
    bool wants_all; /* Or else a match ends all worse threads. */
    bool matched, overflowed;
    wm__re_span match;
} wm__re_threads;

WM__SHARED_FUNCTION uint32_t wm__re_seen_words(uint32_t ninstructions) {
    return (ninstructions + 31) / 32;
}

/* Adds all that the thread leads to without taking a character. */
WM__SHARED_FUNCTION void wm__re_follow(wm__re_threads *threads, wm__re_thread thread) {
    for (uint32_t depth = 0; !threads->matched || threads->wants_all;) {
        uint32_t *word = &threads->seen[thread.at / 32], bit = 1u << thread.at % 32;
        wm__re_instruction instruction = threads->instructions[thread.at];
        bool goes_on = !(*word & bit);
        *word |= bit;
        if (depth == threads->capacity || threads->nready == threads->capacity) {
            threads->overflowed = true;
            return;
        }
        if (goes_on && instruction.action == WM__RE_TAKE) {
            threads->ready[threads->nready++] = thread;
            goes_on = false;
        } else if (goes_on && instruction.action == WM__RE_FORK) {
            thread.at = instruction.operand;
            threads->stack[depth++] = thread;
        } else if (goes_on && instruction.action == WM__RE_SAVE) {
            if (instruction.operand == 2 * threads->group)
                thread.group.start = threads->position;
            if (instruction.operand == 2 * threads->group + 1)
                thread.group.end = threads->position;
        } else if (goes_on && instruction.action == WM__RE_ASSERT) {
            goes_on = (threads->truths >> instruction.operand % WM__RE_NOT & 1) !=
                      instruction.operand / WM__RE_NOT;
        } else if (goes_on) {
            threads->matched = true, threads->match = thread.group;
            goes_on = false;
        }
        if (goes_on)
            thread.at = instruction.next;
        else if (depth)
            thread = threads->stack[--depth];
        else
            return;
    }
}

#endif
