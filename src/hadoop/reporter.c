#include "hadoop/reporter.h"

#include "base/common.h"
#include "engine/call/messages.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LINE_BYTES = 2000, TAIL_BYTES = 2000 };

wm_status wm__add_reported(wm__buffer *counters, const wm__reported *added) {
    WM__EACH (wm__reported, each, *counters) {
        if (strcmp(each->name, added->name) == 0 && strcmp(each->group, added->group) == 0) {
            each->value += added->value;
            return WM_OK;
        }
    }
    if (WM__LENGTH(*counters, wm__reported) == WM__MOST_COUNTERS)
        return wm__fail(WM_EJOB, "the programs report over %d counters; print pairs to count more",
                        WM__MOST_COUNTERS);
    return wm__allocated(wm__append(counters, added, sizeof *added));
}

// GROUP,NAME,AMOUNT. Anything else goes to the log.
static bool read_counter(const char *text, wm__reported *counter) {
    const char *name = strchr(text += strspn(text, " \t"), ','),
               *amount = name ? strchr(++name, ',') : NULL;
    char *end;
    if (!amount || isspace((unsigned char)*++amount))
        return false;
    snprintf(counter->group, sizeof counter->group, "%.*s", (int)(name - 1 - text), text);
    snprintf(counter->name, sizeof counter->name, "%.*s", (int)(amount - 1 - name), name);
    errno = 0;
    counter->value = (uint64_t)strtoll(amount, &end, 10);
    return !errno && end != amount && !end[strspn(end, " \t")];
}

static wm_status log_line(wm__reporter *reporter) {
    wm__buffer *tail = &reporter->tail, *line = &reporter->line;
    // One more than is shown brings the notice about the rest.
    if (reporter->log_lines++ <= WM__MOST_MESSAGES)
        wm__append(&reporter->log, line->data, line->size + 1);
    if (tail->size > 2 * (size_t)TAIL_BYTES) {
        memmove(tail->data, wm__buffer_end(tail) - TAIL_BYTES, TAIL_BYTES);
        wm__resize(tail, TAIL_BYTES);
    }
    wm__append(tail, "\n", 1);
    wm__append(tail, line->data, line->size);
    return wm__allocated(!tail->failed && !reporter->log.failed);
}

static wm_status end_line(wm__reporter *reporter) {
    wm__reported counter;
    const char *text = reporter->line.data;
    if (!reporter->line.size)
        return wm__buffer_status(&reporter->line);
    wm__make_printable(reporter->line.data, reporter->line.size);
    bool reports = wm__take_prefix(&text, reporter->prefix);
    wm_status status = WM_OK;
    if (reports && wm__take_prefix(&text, "status:"))
        snprintf(reporter->status, sizeof reporter->status, "%s", text);
    else if (reports && wm__take_prefix(&text, "counter:") && read_counter(text, &counter))
        status = wm__add_reported(&reporter->counters, &counter);
    else
        status = log_line(reporter);
    wm__resize(&reporter->line, 0);
    return status;
}

wm_status wm__take_errors(wm__reporter *reporter, wm__slice text) {
    if (!text.size)
        return end_line(reporter);
    while (text.size) {
        size_t size = 0;
        while (size < text.size && text.data[size] != '\n' && text.data[size] != '\r')
            size++;
        wm__append(&reporter->line, text.data, wm__min(size, LINE_BYTES - reporter->line.size));
        WM__TRY(size < text.size ? end_line(reporter) : WM_OK);
        wm__skip(&text, wm__min(size + 1, text.size));
    }
    return WM_OK;
}

void wm__reporter_free(wm__reporter *reporter) {
    wm__buffer_free(&reporter->line);
    wm__buffer_free(&reporter->counters);
    wm__buffer_free(&reporter->log);
    wm__buffer_free(&reporter->tail);
}

void wm__show_log(wm__exec *exec, const wm__reporter *reporter) {
    for (const char *line = reporter->log.data;
         line != wm__buffer_end(&reporter->log) && wm__may_log(exec); line += strlen(line) + 1)
        wm__engine_say(exec->job->engine, WM_LOG, "%s", line);
}

void wm__describe_ending(const wm__reporter *reporter, wm__buffer *message) {
    const wm__buffer *tail = &reporter->tail;
    if (*reporter->status)
        wm__appendf(message, "; its status was \"%s\"", reporter->status);
    if (!tail->size)
        return;
    // The last line is no longer than the tail, so its start is in there.
    const char *from = wm__buffer_end(tail) - wm__min(tail->size, TAIL_BYTES + 1);
    wm__appendf(message, "; its standard error ends with:%s", strchr(from, '\n'));
}
