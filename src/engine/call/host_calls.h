/* The calls of an attempt that the host makes. Their log is spliced into the device's, so all that
 * follows sees one log, in which each call has its place. */
#ifndef WM_ENGINE_CALL_HOST_CALLS_H
#define WM_ENGINE_CALL_HOST_CALLS_H

#include "engine/call/long_calls.h"

/* With the stream released: makes those of the host's calls that have not been made. The host's log
 * is no larger than `size`. */
void wm__make_host_calls(wm__attempt *attempt, wm__call_routes *routes, wm__log_size size);
/* Makes the attempt's outcome tell of a failure on the host too, and of a log that cannot take the
 * host's. */
void wm__add_host_outcome(wm__attempt *attempt);
/* With the stream held, after the messages have been shown. */
void wm__splice_host_log(wm__attempt *attempt);
void wm__end_host_calls(wm__attempt *attempt);

#endif
