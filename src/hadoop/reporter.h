/* What a program writes to standard error: counters, a status, and its log. */
#ifndef WM_HADOOP_REPORTER_H
#define WM_HADOOP_REPORTER_H

#include "engine/exec/exec.h"
#include "format/codecs/decoder.h"

typedef struct {
    char group[WM__COUNTER_NAME_BYTES + 1], name[WM__COUNTER_NAME_BYTES + 1];
    uint64_t value;
} wm__reported;

typedef struct {
    const char *prefix;
    wm__buffer line, counters;
    wm__buffer log, tail; /* The first lines, each with a NUL, and the last. */
    size_t log_lines;
    char status[256];
} wm__reporter;

/* In pieces of any size. An empty one is the end. */
wm_status wm__take_errors(wm__reporter *reporter, wm__slice text);
void wm__reporter_free(wm__reporter *reporter);

wm_status wm__add_reported(wm__buffer *counters, const wm__reported *added);
void wm__show_log(wm__exec *exec, const wm__reporter *reporter);
/* Appends the status and the last lines, for a message about a failure. */
void wm__describe_ending(const wm__reporter *reporter, wm__buffer *message);

#endif
