#include "engine/checkpoint/pace.h"

#include <math.h>

static const double least_interval_ns = 1e9, work_per_save = 40;
// One long step is worth a larger share, since a flow may have no other.
static const double long_step_ns = 10e9, long_step_per_save = 4;
static const double first_fixed_ns = 1e7, first_ns_per_byte = 2;

wm__pace wm__begin_pace(const wm__exec *exec) {
    return (wm__pace){wm__now_ns(), first_fixed_ns, first_ns_per_byte, exec->settings.test.saves};
}

static double cost_of(const wm__pace *pace, uint64_t bytes) {
    return pace->fixed_ns + pace->ns_per_byte * (double)bytes;
}

uint64_t wm__saving_interval(const wm__pace *pace, uint64_t bytes) {
    return pace->is_eager ? 0
                          : (uint64_t)fmax(least_interval_ns, work_per_save * cost_of(pace, bytes));
}

bool wm__is_save_due(const wm__pace *pace, uint64_t bytes, uint64_t latest_ns) {
    return wm__now_ns() - pace->saved_at >= wm__saving_interval(pace, bytes) ||
           (double)latest_ns >= fmax(long_step_ns, long_step_per_save * cost_of(pace, bytes));
}

void wm__note_save(wm__pace *pace, uint64_t bytes, uint64_t began) {
    pace->saved_at = wm__now_ns();
    const double taken = (double)(pace->saved_at - began);
    if (bytes >= 16 * WM__MIB)
        pace->ns_per_byte = taken / (double)bytes;
    else
        pace->fixed_ns = taken;
}
