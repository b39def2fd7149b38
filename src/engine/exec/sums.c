#include "engine/exec/sums.h"

void wm__add_carries(wm__sums *sums, const wm__carries *carries) {
    for (int width = 0; width < WM__INTEGER_WIDTHS; width++)
        if (carries->of_width[width])
            sums->carries[width] += carries->of_width[width];
}

wm__carries wm__carries_so_far(const wm__sums *sums) {
    wm__carries carries;
    for (int width = 0; width < WM__INTEGER_WIDTHS; width++)
        carries.of_width[width] = sums->carries[width];
    return carries;
}

// 0 if there is none.
static int widest_overflow_bits(const wm__sums *sums) {
    for (int width = WM__INTEGER_WIDTHS; width--;)
        if (sums->carries[width])
            return 8 << width;
    return 0;
}

bool wm__all_sums_fit(const wm__sums *sums) {
    return widest_overflow_bits(sums) == 0;
}

wm_status wm__check_sums(const wm__sums *sums, const char *job) {
    const int bits = widest_overflow_bits(sums);
    if (!bits)
        return WM_OK;
    return wm__fail(WM_EJOB, "%s: a sum from wm_sum does not fit int%d_t; declare it as %s", job,
                    bits,
                    bits < 64 ? "int64_t in WM_PAIRS"
                              : "double in WM_PAIRS, or as uint64_t if it is meant to wrap");
}
