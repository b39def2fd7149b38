#include "engine/exec/counters.h"

#include <stdio.h>
#include <string.h>

wm_status wm__keep_group_name(wm__exec *exec, const char **name) {
    WM__FOR (known, exec->group_names) {
        if (strcmp(*known, *name) == 0) {
            *name = *known;
            return WM_OK;
        }
    }
    WM__TRY(wm__add_string(&exec->group_names, *name));
    *name = *WM__LAST(exec->group_names);
    return WM_OK;
}

// A new row follows the last of its group.
void wm__add_row(wm__exec *exec, const char *group, const char *name, uint64_t value) {
    size_t at = exec->summary.buffer.size;
    WM__FOR (row, exec->summary) {
        if (strcmp(row->group, group) != 0)
            continue;
        if (strcmp(row->name, name) == 0) {
            row->value = (int64_t)((uint64_t)row->value + value);
            return;
        }
        at = (size_t)((char *)(row + 1) - exec->summary.buffer.data);
    }
    wm__summary_row added = {group, .value = (int64_t)value};
    snprintf(added.name, sizeof added.name, "%s", name);
    if (!WM__PUSH(exec->summary, added))
        return;
    memmove(exec->summary.buffer.data + at + sizeof added, exec->summary.buffer.data + at,
            exec->summary.buffer.size - sizeof added - at);
    memcpy(exec->summary.buffer.data + at, &added, sizeof added);
}

wm_status wm__add_to_counter(wm__exec *exec, const wm__counter *added) {
    size_t shown = 0;
    WM__FOR (counter, exec->counters) {
        shown += !wm__is_hidden_counter(counter);
        if (strcmp(counter->name, added->name) == 0) {
            counter->value = (int64_t)((uint64_t)counter->value + (uint64_t)added->value);
            return WM_OK;
        }
    }
    if (shown == WM__MOST_COUNTERS && !wm__is_hidden_counter(added))
        return wm__fail(WM_EJOB, "%s has over %d counters; emit pairs to count more things",
                        exec->job->name, WM__MOST_COUNTERS);
    return wm__allocated(WM__PUSH(exec->counters, *added));
}

static int by_name(const void *a, const void *b) {
    return strcmp(((const wm__counter *)a)->name, ((const wm__counter *)b)->name);
}

void wm__sort_counters(wm__exec *exec) {
    WM__SORT(exec->counters, by_name);
}
