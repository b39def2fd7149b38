// The added tokens, such as <|endoftext|>, and their ids.
#include "file.h"

WM_PAIRS(wm_bytes, int32_t);

static void list_added(wm_task *task, wm_bytes file) {
    wm_json_items all = wm_json_open(task, setting(task, file, "added_tokens"));
    for (wm_bytes each; wm_json_next(&all, NULL, &each);)
        wm_emit(task, setting(task, each, "content"), parse_token(task, setting(task, each, "id")));
}

WM_JOB(.table = true, .map = list_added, .sorted = true);
