// The added tokens' texts, as values of one size, which main.c can read.
#include "settings.h"

#include <string.h>
#include <warpmill/job.h>

WM_PAIRS(wm_none, added_text);

static void copy_text(wm_task *task, wm_bytes text, int32_t token) {
    added_text copy = {};
    memcpy(copy.text, text.data, text.size);
    wm_emit(task, WM_NONE, copy);
}

WM_INPUT(added, copy_text);
WM_JOB();
