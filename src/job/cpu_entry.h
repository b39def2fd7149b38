/* The symbols that the CPU back end looks up in a compiled job. */
#include "ports.h"

#define WM__EXPORT extern "C" __attribute__((visibility("default")))

WM__EXPORT const wm__job_info wm__info = wm__describe_job();

template <void (*Call)(const wm__attempt_args *, uint32_t)>
WM__OUT_OF_LINE static void wm__make_calls(const wm__attempt_args *args, uint64_t threads,
                                           volatile uint64_t *next) {
    uint32_t *const is_pulse_asked = args->is_pulse_asked;
    for (uint64_t thread = *next; thread < threads; thread++) {
        const uint32_t call = wm__call_of_thread(args, thread);
        if (call == WM__NO_CALL)
            continue;
        *(volatile uint32_t *)&args->outcome->running = call;
        if (is_pulse_asked && __atomic_load_n(is_pulse_asked, __ATOMIC_RELAXED))
            __atomic_store_n(is_pulse_asked, 0, __ATOMIC_RELAXED);
#ifdef WM__MAKES_REQUESTS
        *next = thread + 1;
#endif
        Call(args, call);
    }
}

template <void (*Call)(const wm__attempt_args *, uint32_t)>
static void wm__make_attempt(const wm__attempt_args *args, uint64_t threads) {
    volatile uint64_t next = 0;
    switch (_setjmp(wm__attempt_exit)) {
    case 0:
    case WM__ONLY_THE_CALL_ENDS:
        wm__make_calls<Call>(args, threads, &next);
    }
}

WM__EXPORT void wm__map(const wm__attempt_args *args, uint64_t threads) {
    wm__make_attempt<wm__call_map>(args, threads);
}

WM__EXPORT void wm__reduce(const wm__attempt_args *args, uint64_t threads) {
    wm__make_attempt<wm__call_reduce>(args, threads);
}

WM__EXPORT void wm__fold(const wm__fold_args *args, uint64_t entries) {
    uint64_t cache[wm__cache_bytes / 8];
    if (args->private_table.slots)
        entries = wm__fold_into_private_table(args, entries);
    if (entries)
        wm__fold_entries(args, entries, (char *)cache);
}

WM__EXPORT void wm__combine(const wm__combine_args *args, uint64_t groups) {
    for (uint32_t group = 0; group < groups; group++)
        wm__combine_group(args, group);
}
