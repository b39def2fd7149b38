/* Writes numbers and texts as CSV and JSON have them. */
#ifndef WM_JOB_QUOTING_H
#define WM_JOB_QUOTING_H

#include "cells.h"
#include "format.h"
#include "regex_program.h"

// The top bit of the first byte that a text in JSON or CSV cannot simply have.
static inline uint64_t wm__special_bytes(uint64_t word, bool in_json) {
    const uint64_t quotes = wm__bytes_equal(word, '"');
    return in_json ? quotes | wm__bytes_equal(word, '\\') | wm__bytes_below(word, ' ') |
                         (word & 0x8080808080808080)
                   : quotes;
}

// Takes the next character off the text. False if it is not UTF-8.
template <class = void>
WM__OUT_OF_LINE static bool wm__put_json_character(wm__sink *sink, wm_bytes *text) {
    // The letters of the short escapes, from byte 8 on.
    constexpr uint64_t letters = 0x7266006e7462;
    const uint8_t byte = *text->data;
    const char letter = byte == '"' || byte == '\\' ? byte
                        : byte >= 8 && byte < 14    ? (char)(letters >> 8 * (byte - 8))
                                                    : '\0';
    const wm__re_character found = wm__re_decode(text->data, text->size < 4 ? text->size : 4);
    const bool is_valid = wm__re_is_valid(text->data, found);
    if (byte >= 0x80) {
        wm__put_word(sink, wm__load(text->data, found.bytes), found.bytes);
    } else if (letter) {
        wm__put_word(sink, '\\' | letter << 8, 2);
    } else {
        wm__put_word(sink, '\\' | 'u' << 8, 2);
        wm__put_unsigned(sink, byte, 16, 4);
    }
    wm__skip(text, found.bytes);
    return is_valid;
}

// False if JSON is wanted, and the text is not UTF-8.
template <class = void>
WM__OUT_OF_LINE static bool wm__put_quoted(wm__sink *to, wm_bytes text, wm__pair_style style) {
    const bool is_far = text.size >= wm__far_bytes;
    wm__sink sink = *to;
    bool is_utf8 = true;
    wm__put_byte(&sink, '"');
    if (style == WM__AS_EXCEL_CSV && wm__could_be_formula(text.data, text.size))
        wm__put_byte(&sink, '\'');
#pragma unroll 1
    while (text.size) {
        uint32_t count = text.size < 8 ? (uint32_t)text.size : 8;
        const uint64_t word =
            is_far && text.size >= 16 ? wm__peek(text.data) : wm__load(text.data, count);
        if (const uint64_t special = wm__special_bytes(word, style == WM__AS_JSON))
            count =
                wm__trailing_zeros(special) / 8 < count ? wm__trailing_zeros(special) / 8 : count;
        if (count) {
            wm__put_word(&sink, word & ~0ul >> (64 - 8 * count), count);
            wm__skip(&text, count);
        } else if (style == WM__AS_JSON) {
            *to = sink;
            is_utf8 &= wm__put_json_character(to, &text);
            sink = *to;
        } else {
            wm__put_word(&sink, '"' | '"' << 8, 2);
            wm__skip(&text, 1);
        }
    }
    wm__put_byte(&sink, '"');
    *to = sink;
    return is_utf8;
}

template <class T>
static inline bool wm__put_column(wm__sink *sink, const T &leaf, wm__pair_style style) {
    if constexpr (wm__is_text<T>)
        return wm__put_quoted(sink, wm__text_of(leaf), style);
    else if constexpr (wm__same<T, char>)
        return wm__put_quoted(sink, {&leaf, 1}, style);
    else
        wm__put_leaf(sink, leaf);
    return true;
}

// A label is words that each have a count of bytes in their last. One of under 7 ends it. Returns
// the next label.
static inline const char *wm__put_label_text(wm__sink *sink, const char *label) {
#pragma unroll 1
    for (uint32_t count = 7; count == 7; label += 8) {
        const uint64_t word = *(const uint64_t *)label;
        count = (uint32_t)(word >> 56);
        wm__put_word(sink, word << 8 >> 8, count);
    }
    return label;
}

#endif
