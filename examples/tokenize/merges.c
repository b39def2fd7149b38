// What each pair of tokens merges into, and how early.
#include "file.h"

WM_SIDE(vocabulary, wm_bytes, int32_t);
WM_PAIRS(token_pair, merge);
WM_OUTPUT(token_pair, merge);

static int32_t find_token(wm_task *task, wm_bytes spelled) {
    wm_bytes bytes;
    int32_t token = 0;
    require(task, to_bytes(task, spelled, &bytes) && wm_lookup(task, vocabulary, bytes, &token),
            "a merge has a part that is not in its vocabulary");
    return token;
}

// Each is "a b", or in newer files ["a", "b"].
static void list_merges(wm_task *task, wm_bytes file) {
    wm_json_items all = wm_json_open(task, setting(task, file, "model.merges"));
    merge made = {};
    wm_bytes each;
    for (wm_json_kind kind; (kind = wm_json_next(&all, NULL, &each)); made.rank++) {
        wm_bytes parts[2] = {};
        if (kind == WM_ARRAY) {
            parts[0] = setting(task, each, "[0]");
            parts[1] = setting(task, each, "[1]");
        } else {
            require(task, wm_split(each, ' ', parts, 2) == 2, "a merge does not have two parts");
        }
        made.token = find_token(task, wm_format(task, "%s%s", parts[0], parts[1]));
        token_pair both = {find_token(task, parts[0]), find_token(task, parts[1])};
        wm_emit(task, both, made);
    }
}

// The last counts, if a pair is listed twice.
static void take_last(wm_task *task, token_pair both, wm_values *listed) {
    merge last = {};
    wm_seek_value(listed, wm_value_count(listed) - 1);
    wm_next_value(listed, &last);
    wm_write(task, both, last);
}

WM_JOB(.table = true, .map = list_merges, .reduce = take_last);
