// Each token's bytes, and its id.
#include "file.h"

WM_PAIRS(wm_bytes, int32_t);

static void list_tokens(wm_task *task, wm_bytes file) {
    wm_json_items tokens = wm_json_open(task, setting(task, file, "model.vocab"));
    for (wm_bytes text, id, bytes; wm_json_next(&tokens, &text, &id);)
        if (to_bytes(task, text, &bytes))
            wm_emit(task, bytes, parse_token(task, id));
}

WM_JOB(.table = true, .map = list_tokens, .sorted = true);
