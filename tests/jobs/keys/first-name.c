// wm_min over a char array, which is one text.
#include "../arguments.h"

typedef struct {
    char text[6];
} name;

WM_PAIRS(wm_none, name);

static void read_name(wm_task *task, wm_bytes line) {
    name found = {};
    memcpy(found.text, line.data, line.size);
    wm_emit(task, WM_NONE, found);
}

WM_JOB(.map = read_name, .combine = wm_min);
