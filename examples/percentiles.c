// The median and 99th percentile of response size in an access log, per day and URL.
// Prints day (in UTC), URL, median and 99th percentile, each by nearest rank.
#include "access-log.h"

typedef struct {
    int64_t day;
    wm_bytes url;
    int64_t size;
} response;

WM_PAIRS(response, wm_none);

static void note_size(wm_task *task, wm_bytes line) {
    request found;
    if (read_request(task, line, &found)) {
        int64_t since_midnight = (found.time % 86400 + 86400) % 86400;
        response key = {found.time - since_midnight, found.url, found.size};
        wm_emit(task, key, WM_NONE);
    }
}

// The size is the key's last field, so a group arrives sorted by it.
static int64_t percentile(wm_values *sizes, uint64_t percent) {
    response key;
    wm_seek_value(sizes, (wm_value_count(sizes) * percent - 1) / 100);
    wm_next_pair(sizes, &key, NULL);
    return key.size;
}

static void print_percentiles(wm_task *task, response key, wm_values *sizes) {
    int64_t median = percentile(sizes, 50), high = percentile(sizes, 99);
    wm_printf(task, "%D\t%s\t%d\t%d\n", key.day, key.url, median, high);
}

WM_JOB(.map = note_size, .reduce = print_percentiles, .group_fields = 2);
