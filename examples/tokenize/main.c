// Turns each -D field=text into binary tokens, by byte-level BPE from --side tokenizer=FILE.json.
// The token -D end=TEXT (<|endoftext|>) follows each document.
#include "settings.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <warpmill/flow.h>

static int longest_first(const void *a, const void *b) {
    return (int)strlen(((const added_text *)b)->text) - (int)strlen(((const added_text *)a)->text);
}

// Added tokens are found in the text before it is cut into pieces.
static void define_added(wm_flow *flow) {
    const uint64_t count = wm_flow_count(flow, "added_texts");
    added_text *texts = calloc(count + 1, sizeof *texts);
    char *pattern = calloc(count + 1, 2 * MOST_ADDED_BYTES + 1), *end = pattern;
    if (!texts || !pattern)
        wm_flow_fail(flow, "out of memory");
    else if (wm_flow_get_values(flow, "added_texts", texts, sizeof *texts, count)) {
        qsort(texts, count, sizeof *texts, longest_first);
        for (uint64_t i = 0; i < count; i++) {
            for (const char *at = texts[i].text; *at; at++)
                end += sprintf(end, strchr("\\^$.|?*+()[]{}", *at) ? "\\%c" : "%c", *at);
            *end++ = '|';
        }
        wm_flow_define(flow, "added_text", "%s[^\\s\\S]", pattern);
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
