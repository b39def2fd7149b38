/* Routes each long call of an attempt by itself.
 *
 * A launch lasts as long as its longest call, and a thread is several times as fast with a warp to
 * itself. So the longer a call is, the earlier it starts and the fewer it shares its warp with. The
 * longest go to the worker's own core, which takes as many as it can make while the GPU makes the
 * rest. How many that is follows from the speeds that earlier attempts have measured. */
#ifndef WM_ENGINE_CALL_LONG_CALLS_H
#define WM_ENGINE_CALL_LONG_CALLS_H

#include "engine/call/log.h"

/* No call is worth routing unless one is longer than this. UINT32_MAX on a lane with no fallback.
 */
uint64_t wm__routed_bytes(const wm__lane *lane, wm__entry entry);
/* With the stream held: fills in `long_calls`, of which there are at most `bytes` together. */
void wm__find_long_calls(wm__attempt *attempt, wm__call_sizes sizes, uint64_t bytes);

/* Whether so little would be left for the device that the host had better take the whole unit. */
bool wm__is_mostly_for_host(const wm__attempt *attempt);

/* The long calls among `args.calls`, the longest first. */
typedef struct {
    WM__ARRAY(wm__long_call) calls;
    size_t made, for_host; /* The first so many. */
} wm__call_routes;

/* With the stream released: gives the device its `order`, in unit memory. */
void wm__route_calls(wm__attempt *attempt, wm__log_size size, wm__call_routes *routes);
/* `waited` is how long the worker had nothing else to do. */
void wm__note_device_time(const wm__attempt *attempt, const wm__call_routes *routes, uint64_t ns,
                          uint64_t waited);
void wm__note_host_time(const wm__attempt *attempt, uint64_t bytes, uint64_t ns);

/* The bytes that each worker may have for a log on the lane's device, without holding a stream.
 * They come out of the budget for sorted runs, once a run has long calls. */
uint64_t wm__allow_long_log(const wm__attempt *attempt, const wm__lane *lane);

#endif
