#include "engine/stages/governor.h"

#include "job/regex_program.h"

// For a byte. A worker that feeds a GPU at the speed of the link takes well under the first. A
// worker's first split also pays for starting, so it counts only from the second.
static const double slow_ns = 0.8, slow_at_first_ns = 4;
// While the GPU is less than so many times slower, one worker goes on timing it.
static const double hopeless_ratio = 4;

void wm__governor_init(wm__governor *governor, const wm__call_inputs *inputs) {
    const wm__exec *exec = inputs->exec;
    const bool has_choice =
        exec->job->engine->settings.backend == WM__AUTO &&
        exec->executors[WM__PRIMARY].device != exec->executors[WM__CPU_FALLBACK].device;
    *governor =
        (wm__governor){PTHREAD_MUTEX_INITIALIZER, .is_on = has_choice && !inputs->has_fixed_routes};
    for (size_t i = 0; exec->info.regexes[i].name; i++)
        governor->doubts_primary |=
            !((const wm__re_program *)inputs->regexes[i].program.data)->forward;
}

// A split on the CPU is also read, and its log is folded or sorted there.
static double guess_fallback_ns(const wm__call_inputs *inputs) {
    return 1.3 * inputs->speeds[WM__MAP].host_ns;
}

static wm__split_route choose(wm__governor *governor, const wm__call_inputs *inputs) {
    const double primary = governor->ns[WM__PRIMARY], timed = governor->ns[WM__CPU_FALLBACK];
    const double fallback = timed > 0 ? timed : guess_fallback_ns(inputs);
    if (primary == 0)
        return governor->doubts_primary && governor->on_primary ? WM__TO_FALLBACK : WM__TO_PRIMARY;
    if (primary < slow_ns && timed == 0)
        return WM__TO_PRIMARY;
    if (fallback == 0)
        return governor->has_begun_trial ? WM__TO_PRIMARY : WM__TO_TRIAL;
    const bool keeps_timing = !governor->on_primary && primary < hopeless_ratio * fallback;
    return primary <= fallback || keeps_timing ? WM__TO_PRIMARY : WM__TO_FALLBACK;
}

wm__split_route wm__route_split(wm__governor *governor, const wm__call_inputs *inputs,
                                uint64_t number) {
    if (inputs->exec->settings.test.routes == WM__TEST_GOVERNOR)
        return (wm__split_route)(number % 3);
    if (!governor->is_on)
        return WM__TO_PRIMARY;
    pthread_mutex_lock(&governor->lock);
    const wm__split_route route = choose(governor, inputs);
    governor->has_begun_trial |= route == WM__TO_TRIAL;
    governor->on_primary += route != WM__TO_FALLBACK;
    pthread_mutex_unlock(&governor->lock);
    return route;
}

bool wm__has_few_calls(const wm__governor *governor, uint64_t calls) {
    enum { THREADS_PER_CORE = 32 };
    return governor->is_on && calls < THREADS_PER_CORE;
}

void wm__time_split(wm__governor *governor, const wm__exec *exec, int role, double ns_per_byte) {
    if (!governor->is_on)
        return;
    pthread_mutex_lock(&governor->lock);
    double *known = &governor->ns[role];
    const bool is_first = role == WM__PRIMARY && governor->timed++ < exec->nworkers;
    if (!is_first || ns_per_byte > slow_at_first_ns || governor->doubts_primary)
        *known = *known == 0 ? ns_per_byte : (3 * *known + ns_per_byte) / 4;
    pthread_mutex_unlock(&governor->lock);
}

void wm__end_split_route(wm__governor *governor, wm__split_route route) {
    if (!governor->is_on || route == WM__TO_FALLBACK)
        return;
    pthread_mutex_lock(&governor->lock);
    governor->on_primary--;
    pthread_mutex_unlock(&governor->lock);
}
