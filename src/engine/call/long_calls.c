#include "engine/call/long_calls.h"

#include "engine/call/host_calls.h"

#include <math.h>

enum { WARP = 32, CLASS_BITS = 3, CLASSES = 32 << CLASS_BITS };
// The warps of one launch that may have idle threads. More would crowd out other workers' launches.
enum { MOST_SPARSE_WARPS = 384 };
// A byte of a group is less work than one of a record, since most are its key's.
enum { ROUTED_RECORD_BYTES = 1 << 10, ROUTED_GROUP_BYTES = 32 << 10 };
enum { LISTED_RECORD_BYTES = 512, LISTED_GROUP_BYTES = 4 << 10, FIXED_ROUTE_BYTES = 64 << 10 };
// A shorter launch is not worth shortening, and no call should hold a GPU for longer than the
// other.
static const double least_launch_ns = 1e6, most_launch_ns = 250e6;
static const double first_device_ratio = 64, least_device_ratio = 0.25;

uint64_t wm__routed_bytes(const wm__lane *lane, wm__entry entry) {
    const uint64_t usual = entry == WM__MAP ? ROUTED_RECORD_BYTES : ROUTED_GROUP_BYTES;
    return wm__has_fallback(lane) ? wm__min(usual, lane->executor->tuning.long_bytes / 2)
                                  : UINT32_MAX;
}

// A longer call always goes to the host.
static uint64_t most_on_device(const wm__attempt *attempt) {
    const uint64_t most = attempt->lane->executor->tuning.long_bytes;
    return attempt->inputs->has_fixed_routes ? wm__min(most, FIXED_ROUTE_BYTES) : most;
}

// Eight to a doubling, from the longest.
static unsigned class_of(uint32_t bytes, uint64_t most) {
    const int top = 31 - __builtin_clz(bytes | 1 << CLASS_BITS);
    return bytes > most ? 0
                        : CLASSES - ((unsigned)(top - CLASS_BITS) << CLASS_BITS) -
                              (bytes >> (top - CLASS_BITS)) - 1;
}

// A sort by comparing would take as long as the split's upload.
static void sort_by_class(const wm__long_call *from, size_t count, uint64_t most,
                          wm__long_call *to) {
    size_t places[CLASSES + 1] = {0};
    for (size_t i = 0; i < count; i++)
        places[class_of(from[i].bytes, most) + 1]++;
    for (size_t i = 1; i < CLASSES; i++)
        places[i] += places[i - 1];
    for (size_t i = 0; i < count; i++)
        to[places[class_of(from[i].bytes, most)]++] = from[i];
}

void wm__find_long_calls(wm__attempt *attempt, wm__call_sizes sizes, uint64_t bytes) {
    wm__lane *lane = attempt->lane;
    const uint64_t routed = wm__routed_bytes(lane, attempt->entry);
    const uint64_t least =
        wm__min(attempt->entry == WM__MAP ? LISTED_RECORD_BYTES : LISTED_GROUP_BYTES, routed / 2);
    const wm__list_long_calls_args args = {
        sizes, least, WM__UNIT_ARRAY(lane, uint8_t, attempt->end),
        wm__stream_zeros(lane, sizeof(uint32_t)),
        WM__STREAM_ARRAY(lane, wm__long_call, wm__min(attempt->end, bytes / (least + 1)))};
    uint32_t count;
    WM__LAUNCH(lane, list_long_calls, attempt->end, args);
    wm__read(lane, &count, args.count, sizeof count);
    const size_t size = count * sizeof(wm__long_call);
    if (!count || !WM__DO(lane, wm__allocated(wm__reserve(&attempt->long_calls.buffer, 2 * size))))
        return;
    wm__long_call *calls = attempt->long_calls.items;
    wm__read(lane, calls + count, args.list, size);
    sort_by_class(calls + count, count, most_on_device(attempt), calls);
    wm__resize(&attempt->long_calls.buffer, size);
    if (calls->bytes > routed)
        attempt->args.is_long = args.is_long;
    else
        wm__buffer_free(&attempt->long_calls.buffer);
}

// ---- The host's share ----

static wm__speeds *speeds_of(const wm__attempt *attempt) {
    return &attempt->inputs->speeds[attempt->entry];
}

// Until the host has made a call, nothing tells how long the longest would hold the GPU.
static bool needs_timing(const wm__attempt *attempt, const wm__call_routes *routes) {
    return !attempt->inputs->has_fixed_routes && speeds_of(attempt)->host_ns == 0 &&
           (attempt->work_bytes >= WM__MIB || routes->calls.items->bytes >= FIXED_ROUTE_BYTES / 2);
}

static size_t count_for_host(const wm__attempt *attempt, const wm__call_routes *routes) {
    const double host_ns = attempt->inputs->has_fixed_routes ? 0 : speeds_of(attempt)->host_ns;
    const double device_ns = host_ns * speeds_of(attempt)->device_ratio;
    const uint64_t most = most_on_device(attempt);
    double busy_ns = 0;
    size_t count = routes->made;
    for (; count < WM__SIZE(routes->calls); count++) {
        const uint32_t bytes = routes->calls.items[count].bytes;
        const double launch_ns = device_ns * bytes;
        busy_ns += host_ns * bytes;
        if (bytes <= most && launch_ns < most_launch_ns &&
            launch_ns < fmax(busy_ns, least_launch_ns))
            break;
    }
    return count;
}

bool wm__is_mostly_for_host(const wm__attempt *attempt) {
    const wm__call_routes routes = {.calls.buffer = attempt->long_calls.buffer};
    uint64_t bytes = 0;
    for (size_t i = count_for_host(attempt, &routes); i > 0; i--)
        bytes += routes.calls.items[i - 1].bytes;
    return !attempt->inputs->has_fixed_routes && attempt->work_bytes >= WM__MIB &&
           bytes > attempt->work_bytes / 4 * 3;
}

void wm__note_host_time(const wm__attempt *attempt, uint64_t bytes, uint64_t ns) {
    wm__speeds *speeds = speeds_of(attempt);
    const double known = speeds->host_ns, seen = (double)(ns + 1) / (double)(bytes + 1);
    if (known == 0)
        speeds->device_ratio = first_device_ratio;
    speeds->host_ns = known == 0 ? seen : (3 * known + seen) / 4;
}

void wm__note_device_time(const wm__attempt *attempt, const wm__call_routes *routes, uint64_t ns,
                          uint64_t waited) {
    wm__speeds *speeds = speeds_of(attempt);
    const double host_ns = speeds->host_ns, known = speeds->device_ratio;
    if (host_ns == 0 || !routes->calls.items)
        return;
    const bool has_long_call = routes->for_host < WM__SIZE(routes->calls);
    const double seen =
        has_long_call ? (double)ns / routes->calls.items[routes->for_host].bytes / host_ns : known;
    // If the worker has not had to wait, the launch ended at some time before.
    const double likely = has_long_call && 16 * waited > ns ? seen : fmin(seen, known * 0.6);
    speeds->device_ratio = fmax((3 * known + likely) / 4, least_device_ratio);
}

// ---- The device's order ----

typedef WM__ARRAY(uint32_t) call_order;

// A warp takes about as many times as long as the root of its number of calls. So it gets as many
// as lets it finish with one call of `span` bytes. Returns the number of warps with idle threads.
static size_t fill_warps(const wm__long_call *next, const wm__long_call *end, uint32_t first,
                         double span, call_order *order) {
    size_t sparse_warps = 0;
    wm__resize(&order->buffer, 0);
    while (next != end && sparse_warps <= MOST_SPARSE_WARPS) {
        const double times = span / next->bytes;
        const size_t calls = (size_t)fmin(fmax(times * times, 1), WARP);
        uint32_t warp[WARP];
        for (size_t thread = 0; thread < WARP; thread++)
            warp[thread] = thread < calls && next != end ? next++->index - first : WM__NO_CALL;
        wm__append(&order->buffer, warp, sizeof warp);
        sparse_warps += calls < WARP;
    }
    return sparse_warps;
}

static void give_order(wm__attempt *attempt, const wm__call_routes *routes) {
    wm__lane *lane = attempt->lane;
    const wm__long_call *longest = routes->calls.items + routes->for_host,
                        *end = WM__END(routes->calls);
    call_order order = {0};
    if (longest == end)
        return;
    for (double span = longest->bytes;
         fill_warps(longest, end, attempt->args.first, span, &order) > MOST_SPARSE_WARPS;)
        span *= 1.25;
    WM__DO(lane, wm__buffer_status(&order.buffer));
    uint32_t *on_device = wm__unit_memory(lane, order.buffer.size);
    wm__upload(lane, on_device, order.items, order.buffer.size);
    attempt->args.order = on_device;
    attempt->args.nordered = (uint32_t)WM__SIZE(order);
    wm__buffer_free(&order.buffer);
}

void wm__route_calls(wm__attempt *attempt, wm__log_size size, wm__call_routes *routes) {
    attempt->args.nordered = 0;
    WM__FOR (call, attempt->long_calls)
        if (call->index - attempt->args.first < attempt->args.calls)
            WM__PUSH(routes->calls, *call);
    if (!WM__DO(attempt->lane, wm__buffer_status(&routes->calls.buffer)) || !routes->calls.items)
        return;
    if (needs_timing(attempt, routes)) {
        routes->for_host = 1;
        wm__make_host_calls(attempt, routes, size);
    }
    routes->for_host = count_for_host(attempt, routes);
    give_order(attempt, routes);
}

uint64_t wm__allow_long_log(const wm__attempt *attempt, const wm__lane *lane) {
    enum { MOST_USUAL_LOGS = 8 };
    wm__call_inputs *inputs = attempt->inputs;
    const wm__exec *exec = inputs->exec;
    wm__device_inputs *own = &inputs->on_device[lane->executor - exec->executors];
    wm__pool *kept = &lane->executor->device->kept;
    // A lane that holds a stream also packs the log's output.
    const uint64_t shares = exec->nworkers + lane->executor->device->info.streams;
    if (exec->settings.test.routes == WM__TEST_IN_TURN)
        return 0;
    pthread_mutex_lock(&kept->lock);
    if (!own->has_allowance) {
        const uint64_t spare = kept->budget - wm__min(kept->budget, kept->held_bytes);
        own->allowance = wm__min(spare / 2 / shares, MOST_USUAL_LOGS * wm__usual_capacity(attempt));
        own->has_allowance = true;
        kept->budget -= own->allowance * shares;
    }
    pthread_mutex_unlock(&kept->lock);
    return own->allowance;
}
