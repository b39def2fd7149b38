/* Brings what a job's calls leave beside their output, counters and messages, to the host. */
#ifndef WM_ENGINE_CALL_MESSAGES_H
#define WM_ENGINE_CALL_MESSAGES_H

#include "engine/call/attempt.h"
#include "engine/exec/lane.h"

enum { WM__MESSAGE_BYTES = 2048 };

/* All of these need the stream held. */

void wm__prepare_notes(wm__lane *lane, wm__attempt_args *args);

/* Adds the attempt's counts to the run's if `keep`, and clears them. */
void wm__settle_counters(wm__lane *lane, const wm__attempt_args *args,
                         const wm__call_status *outcome, bool keep);

/* Passes on what the attempt's calls logged, in their order. */
void wm__show_messages(const wm__attempt *attempt);

/* Cuts the text to fit, and shows control characters as `?`, since it may quote any input. */
void wm__read_message(wm__lane *lane, wm__message message, char text[WM__MESSAGE_BYTES]);

/* Replaces control characters, and ends the text with a NUL after `size` bytes. */
void wm__make_printable(char *text, size_t size);
/* Counts one more of the job's messages. False, with one notice, past the limit. */
bool wm__may_log(wm__exec *exec);

#endif
