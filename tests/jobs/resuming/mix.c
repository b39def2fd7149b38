#include <warpmill/kernel.h>

WM_KERNEL(mix, "global i => readwrite sums[i], read more[i]", int i, wm_vector(int64_t) sums,
          wm_vector(const int64_t) more) {
    sums[i] = (5 * sums[i] + more[i]) % 1000003;
}
