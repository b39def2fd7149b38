/* Brings what a job's calls leave beside their output, counters and messages, to the host. */
#ifndef WM_ENGINE_CALL_MESSAGES_H
#define WM_ENGINE_CALL_MESSAGES_H

#include "engine/exec/lane.h"

enum { WM__MESSAGE_BYTES = 2048 };

typedef struct {
    char name[WM__COUNTER_NAME_BYTES + 1];
    int64_t value;
} wm__counter;

/* A job's own counters have printable names, so none starts with this. */
enum { WM__HIDDEN_COUNTER = 1 };

static inline bool wm__is_hidden_counter(const wm__counter *counter) {
    return *counter->name == WM__HIDDEN_COUNTER;
}

/* All of these go inside a step. */

void wm__prepare_notes(wm__lane *lane, wm__attempt_args *args);

/* Adds the attempt's counts to the run's if `keep`, and clears them. */
void wm__settle_counters(wm__lane *lane, const wm__attempt_args *args, const wm__report *report,
                         bool keep);

/* Passes on what the attempt's first `calls` calls logged, in their order. */
void wm__show_messages(wm__lane *lane, const wm__attempt_args *args, const wm__report *report,
                       uint32_t calls);

/* Cuts the text to fit, and shows control characters as `?`, since it may quote any input. */
void wm__read_message(wm__lane *lane, wm__message message, char text[WM__MESSAGE_BYTES]);

wm_status wm__add_to_counter(wm_run *run, const wm__counter *added);
void wm__sort_counters(wm_run *run);
/* Replaces control characters, and ends the text with a NUL after `size` bytes. */
void wm__make_printable(char *text, size_t size);
/* Counts one more of the job's messages. False, with one notice, past the limit. */
bool wm__may_log(wm_run *run);

#endif
