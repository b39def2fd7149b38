// The token of each byte, in their order.
#include <warpmill/job.h>

WM_PAIRS(uint8_t, int32_t);

static void keep_byte(wm_task *task, wm_bytes text, int32_t token) {
    if (text.size == 1)
        wm_emit(task, (uint8_t)*text.data, token);
}

WM_INPUT(tokens, keep_byte);
WM_JOB(.sorted = true);
