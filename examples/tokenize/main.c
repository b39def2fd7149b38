// Turns each -D field=text into binary tokens, by byte-level BPE from --side tokenizer=FILE.json.
// The token -D end=TEXT (<|endoftext|>) follows each document.
#include "settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <warpmill/flow.h>

static int in_byte_order(const void *a, const void *b) {
    return strcmp(((const added_text *)a)->text, ((const added_text *)b)->text);
}

static size_t character_bytes(const char *text) {
    size_t size = 1;
    while ((text[size] & 0xc0) == 0x80)
        size++;
    return size;
}

// Writes a pattern for sorted texts, less the `shared` bytes that all start with. Each start is
// written once, since a tokenizer may have thousands of reserved tokens. The longest match wins.
static char *put_choices(char *end, const added_text *texts, size_t count, size_t shared) {
    size_t first = 0;
    while (first < count && !texts[first].text[shared])
        first++;
    if (first == count)
        return end;
    const bool is_choice = first || strncmp(texts[0].text + shared, texts[count - 1].text + shared,
                                            character_bytes(texts[0].text + shared)) != 0;
    end = stpcpy(end, is_choice ? "(?:" : "");
    for (size_t from = first, to; from < count; from = to) {
        const char *next = texts[from].text + shared;
        const size_t size = character_bytes(next);
        for (to = from + 1; to < count && strncmp(texts[to].text + shared, next, size) == 0;)
            to++;
        end += sprintf(end, "%s%s%.*s", from > first ? "|" : "",
                       strchr("\\^$.|?*+()[]{}", *next) ? "\\" : "", (int)size, next);
        end = put_choices(end, texts + from, to - from, shared + size);
    }
    return stpcpy(end, first ? ")?" : is_choice ? ")" : "");
}

// Added tokens are found in the text before it is cut into pieces.
static void define_added(wm_flow *flow) {
    const uint64_t count = wm_flow_count(flow, "added_texts");
    added_text *texts = calloc(count + 1, sizeof *texts);
    char *pattern = calloc(count + 1, 2 * MOST_ADDED_BYTES + sizeof "(?:|)?");
    if (!texts || !pattern)
        wm_flow_fail(flow, "out of memory");
    else if (wm_flow_get_values(flow, "added_texts", texts, sizeof *texts, count)) {
        qsort(texts, count, sizeof *texts, in_byte_order);
        put_choices(pattern, texts, count, 0);
        wm_flow_define(flow, "added_text", "%s", *pattern ? pattern : "[^\\s\\S]");
    }
    free(texts);
    free(pattern);
}

void wm_main(wm_flow *flow) {
    settings found = {0};
    wm_step(flow, "check.c", "tokenizer", "settings");
    if (wm_flow_count(flow, "settings") != 1)
        wm_flow_fail(flow, "--side tokenizer must be one tokenizer.json");
    wm_flow_get_values(flow, "settings", &found, sizeof found, 1);
    wm_flow_define(flow, "piece", "(?U)%s", found.pattern);
    wm_flow_constant(flow, "USES_NFC", found.uses_nfc);
    wm_flow_constant(flow, "ADDS_SPACE", found.adds_space);
    wm_flow_constant(flow, "IGNORES_MERGES", found.ignores_merges);
    wm_flow_constant(flow, "END_TOKEN", found.end_token);
    wm_flow_constant(flow, "TOKEN_BYTES",
                     wm_flow_param_int(flow, "bytes", found.last_token > UINT16_MAX ? 4 : 2,
                                       found.last_token > UINT16_MAX ? 4 : 2, 4));

    wm_step(flow, "vocabulary.c", "tokenizer", "vocabulary");
    wm_step(flow, "merges.c", "tokenizer", "merges");
    wm_step(flow, "bytes.c", "vocabulary", "bytes");
    wm_step(flow, "whole.c", "vocabulary", "whole");
    wm_step(flow, "added.c", "tokenizer", "added");
    wm_step(flow, "list-added.c", "added", "added_texts");
    define_added(flow);
    wm_step(flow, "encode.c", "input", "output");
}
