#include <warpmill/kernel.h>

WM_KERNEL(shift, "global i => write out[i*step], read in[i+by]", int i, wm_vector(int32_t) out,
          wm_vector(const int32_t) in, int step, int16_t by) {
    out[i * step] = i + by >= 0 && i + by < wm_size(in, 0) ? in[i + by] : -1;
}

WM_KERNEL(red_black, "global i => write a[2*i+odd], read a[2*i+odd-1], read a[2*i+odd+1]", int i,
          wm_vector(int32_t) a, int odd) {
    int at = 2 * i + odd;
    a[at] = (at > 0 ? a[at - 1] : 0) + (at + 1 < wm_size(a, 0) ? a[at + 1] : 0);
}

WM_KERNEL(flat, "global [i, j] => write out[i*n + j]", int i, int j, wm_vector(int32_t) out,
          int64_t n) {
    out[i * n + j] = 1000 * i + j;
}

WM_KERNEL(extremes,
          "global i => read in[i], reduce(min) least, reduce(max) most, reduce(*) product, "
          "reduce(min) whole",
          int i, wm_vector(const float) in, wm_vector(float) least, wm_vector(float) most,
          wm_vector(double) product, wm_vector(int32_t) whole) {
    wm_reduce(least, in[i]);
    wm_reduce(most, in[i]);
    wm_reduce(product, in[i] < -90 ? 2 : 1);
    wm_reduce(whole, i - 5);
}

static void add_one(wm_vector(int32_t) plain) {
    plain[0] += 1; // The line of 3.
}

WM_KERNEL(misbehave, "global [i, j] => write out[i, j], read in[i-1 : i+2, j], reduce(+) total",
          int i, int j, wm_matrix(int32_t) out, wm_matrix(const int32_t) in,
          wm_vector(int32_t) total, int how) {
    if (how == 1 && i >= 70 && j >= 3)
        out[i][j] = in[i - 2][j]; // The line of 1.
    if (how == 2)
        out[i][j] = in[i + 1][j]; // The line of 2.
    if (how == 3)
        add_one(total);
    if (how != 4 || i != 90 || j != 2)
        out[i][j] = in[i][j];
}

WM_KERNEL(spin, "global i => readwrite state[i]", int i, wm_vector(uint64_t) state,
          int64_t rounds) {
    for (int64_t round = 0; round < rounds; round++)
        state[i] = (state[i] ^ state[i] >> 7) * 0x9e3779b97f4a7c15 + 1;
}

WM_KERNEL(visit_1, "global i => readwrite counts[i]", int i, wm_vector(int8_t) counts) {
    counts[i]++;
}

WM_KERNEL(visit_2, "global [i, j] => readwrite counts[i, j]", int i, int j,
          wm_matrix(int8_t) counts) {
    counts[i][j]++;
}

WM_KERNEL(visit_3, "global [i, j, k] => readwrite counts[i, j, k]", int i, int j, int k,
          wm_volume(int8_t) counts) {
    counts[i][j][k]++;
}
