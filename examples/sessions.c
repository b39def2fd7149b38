// Cuts each visitor's requests in an access log into sessions.
// A pause of over -D gap=SECONDS (1800) ends one.
// Prints visitor, start, seconds, requests, first URL and last URL.
#include "access-log.h"

typedef struct {
    wm_bytes visitor;
    int64_t time;
} visit;

WM_PAIRS(visit, wm_bytes);

static void note_visit(wm_task *task, wm_bytes line) {
    request found;
    if (read_request(task, line, &found)) {
        visit key = {found.visitor, found.time};
        wm_emit(task, key, found.url);
    }
}

// The group is one visitor, and the key's second field has put the requests in order of time.
static void print_sessions(wm_task *task, visit key, wm_values *urls) {
    int64_t gap = wm_param_int(task, "gap", 1800);
    wm_bytes url;
    for (bool more = wm_next_pair(urls, &key, &url); more;) {
        int64_t start = key.time, end, requests = 0;
        wm_bytes first = url, last;
        do {
            end = key.time, last = url, requests++;
            more = wm_next_pair(urls, &key, &url);
        } while (more && key.time - end <= gap);
        wm_printf(task, "%s\t%T\t%d\t%d\t%s\t%s\n", key.visitor, start, end - start, requests,
                  first, last);
        wm_count(task, "Sessions", 1);
    }
}

WM_JOB(.map = note_visit, .reduce = print_sessions, .group_fields = 1);
