// Writes each document's tokens, the least significant byte first.
#include "../corpus-headers/document.h"
#include "bpe.h"

// main.c sets these.
#ifndef END_TOKEN
#define END_TOKEN 0
#define TOKEN_BYTES 2
#define USES_NFC 0
#define ADDS_SPACE 0
#endif

WM_SIDE(whole, wm_bytes, int32_t);
WM_SIDE(added, wm_bytes, int32_t);
WM_REGEX(added_text, NULL);
WM_REGEX(piece, NULL);
WM_PAIRS(wm_bytes, wm_none);

typedef struct {
    wm_builder tokens;
    merger merging;
} encoder;

static void put_token(wm_task *task, encoder *out, int32_t token) {
    wm_append(task, &out->tokens, {(const char *)&token, TOKEN_BYTES});
}

static void put_piece(wm_task *task, encoder *out, wm_bytes text) {
    int32_t tokens[SHORT_BYTES];
    bool is_whole = wm_lookup(task, whole, text, tokens);
    if (is_whole || text.size <= SHORT_BYTES) {
        int count = is_whole ? 1 : merge_short_piece(task, text, tokens);
        for (int i = 0; i < count; i++)
            put_token(task, out, tokens[i]);
        return;
    }
    merge_long_piece(task, &out->merging, text);
    for (uint32_t place = 0; place < text.size; place = out->merging.symbols[place].next)
        put_token(task, out, out->merging.symbols[place].token);
}

// Takes off `rest` what lies before the next match, or else that match. A pattern need not match
// all of a text.
typedef struct {
    wm_matches matches;
    wm_bytes rest, match;
} cutter;

static bool next_part(cutter *from, wm_bytes *part, bool *is_match) {
    if (!from->rest.size)
        return false;
    while (!from->match.size && from->match.data != from->rest.data + from->rest.size)
        if (!wm_next_match(&from->matches, &from->match))
            from->match = wm_slice(from->rest, from->rest.size, from->rest.size);
    *is_match = from->match.data == from->rest.data;
    *part = *is_match ? from->match : wm_slice(from->rest, 0, from->match.data - from->rest.data);
    from->rest = wm_slice(from->rest, part->size, from->rest.size);
    if (*is_match)
        from->match = {};
    return true;
}

static void put_plain_text(wm_task *task, encoder *out, wm_bytes text) {
    text = USES_NFC ? wm_nfc(task, text) : text;
    text = ADDS_SPACE && *text.data != ' ' ? wm_format(task, " %s", text) : text;
    cutter pieces = {wm_find_matches(task, piece, text), text, {}};
    bool is_match;
    for (wm_bytes part; next_part(&pieces, &part, &is_match);)
        put_piece(task, out, part);
}

static void encode(wm_task *task, wm_bytes row) {
    wm_bytes text;
    if (!read_text(task, &text)) {
        wm_count(task, "Rows with no text", 1);
        return;
    }
    encoder out = {};
    cutter parts = {wm_find_matches(task, added_text, text), text, {}};
    wm_reserve(task, &out.tokens, text.size / 3 * TOKEN_BYTES + 16);
    bool is_added;
    int32_t token = 0;
    for (wm_bytes part; next_part(&parts, &part, &is_added);) {
        if (is_added && wm_lookup(task, added, part, &token))
            put_token(task, &out, token);
        else
            put_plain_text(task, &out, part);
    }
    put_token(task, &out, END_TOKEN);
    wm_count(task, "Tokens", (int64_t)out.tokens.size / TOKEN_BYTES);
    wm_emit(task, wm_built(&out.tokens), WM_NONE);
}

WM_JOB(.table = true, .needs_fields = true, .binary_output = true, .map = encode);
