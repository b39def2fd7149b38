/* The symbols that the CPU back end looks up in a compiled job. */
#include "ports.h"

#define WM__EXPORT extern "C" __attribute__((visibility("default")))

WM__EXPORT const wm__job_info wm__info = wm__describe_job();

template <void (*Call)(const wm__attempt_args *, uint32_t)>
WM__OUT_OF_LINE static void wm__make_calls(const wm__attempt_args *args, uint64_t calls) {
    for (uint32_t call = 0; call < calls; call++) {
        *(volatile uint32_t *)&args->outcome->running = call;
        Call(args, call);
    }
}

WM__EXPORT void wm__map(const wm__attempt_args *args, uint64_t calls) {
    if (!_setjmp(wm__attempt_exit))
        wm__make_calls<wm__call_map>(args, calls);
}

WM__EXPORT void wm__reduce(const wm__attempt_args *args, uint64_t calls) {
    if (!_setjmp(wm__attempt_exit))
        wm__make_calls<wm__call_reduce>(args, calls);
}

WM__EXPORT void wm__fold(const wm__fold_args *args, uint64_t entries) {
    uint64_t cache[wm__cache_bytes / 8];
    wm__fold_entries(args, entries, (char *)cache);
}

WM__EXPORT void wm__combine(const wm__combine_args *args, uint64_t groups) {
    for (uint32_t group = 0; group < groups; group++)
        wm__combine_group(args, group);
}
