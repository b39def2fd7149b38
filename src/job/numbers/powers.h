/* The double nearest to a decimal of up to 19 digits, by Eisel and Lemire's method: one product
 * with 128 bits of a power of five decides the rounding, unless the number lies next to a tie. */
#ifndef WM_JOB_NUMBERS_POWERS_H
#define WM_JOB_NUMBERS_POWERS_H

// About (high * 2^64 + low) * 2^exponent, and never more.
struct wm__wide_float {
    uint64_t high, low;
    int exponent;
};

// 5^(27 i), from i = -13. The powers between come from one more product, which spares every job
// compiling 651 of these.
constexpr int wm__power_stride = 27, wm__least_power = -13 * wm__power_stride;
static const wm__wide_float wm__powers_of_five[] = {
    {0x8049a4ac0c5811ae, 0x205b896d777d6278, -942}, {0xcf42894a5dce35ea, 0x52064cac828675b9, -880},
    {0xa76c582338ed2621, 0xaf2af2b80af6f24e, -817}, {0x873e4f75e2224e68, 0x5a7744a6e804a291, -754},
    {0xda7f5bf590966848, 0xaf39a475506a899e, -692}, {0xb080392cc4349dec, 0xbd8d794d96aacfb3, -629},
    {0x8e938662882af53e, 0x547eb47b7282ee9c, -566}, {0xe65829b3046b0afa, 0x0cb4a5a3112a5112, -504},
    {0xba121a4650e4ddeb, 0x92f34d62616ce413, -441}, {0x964e858c91ba2655, 0x3a6a07f8d510f86f, -378},
    {0xf2d56790ab41c2a2, 0xfae27299423fb9c3, -316}, {0xc428d05aa4751e4c, 0xaa97e14c3c26b886, -253},
    {0x9e74d1b791e07e48, 0x775ea264cf55347d, -190}, {0x8000000000000000, 0x0000000000000000, -127},
    {0xcecb8f27f4200f3a, 0x0000000000000000, -65},  {0xa70c3c40a64e6c51, 0x999090b65f67d924, -2},
    {0x86f0ac99b4e8dafd, 0x69a028bb3ded71a3, 61},   {0xda01ee641a708de9, 0xe80e6f4820cc9495, 123},
    {0xb01ae745b101e9e4, 0x5ec05dcff72e7f8f, 186},  {0x8e41ade9fbebc27d, 0x14588f13be847307, 249},
    {0xe5d3ef282a242e81, 0x8f1668c8a86da5fa, 311},  {0xb9a74a0637ce2ee1, 0x6d953e2bd7173692, 374},
    {0x95f83d0a1fb69cd9, 0x4abdaf101564f98e, 437},  {0xf24a01a73cf2dccf, 0xbc633b39673c8cec, 499},
    {0xc3b8358109e84f07, 0x0a862f80ec4700c8, 562}};

// The top bit of `number` is set, and so is that of the result. It is short by under 2 in its last
// place, beside four times what `number` was. `factor` is not 0.
static inline wm__wide_float wm__multiply_wide(wm__wide_float number, uint64_t factor) {
    const int zeros = wm__leading_zeros(factor);
    factor <<= zeros;
    const uint64_t carry = wm__high_product(number.low, factor), low = number.high * factor + carry;
    const uint64_t high = wm__high_product(number.high, factor) + (low < carry);
    const int exponent = number.exponent + 64 - zeros;
    return high >> 63 ? wm__wide_float{high, low, exponent}
                      : wm__wide_float{high << 1 | low >> 63, low << 1, exponent - 1};
}

// The bits of digits * 10^power. 0 if that is too near a tie to tell, or is no normal double.
WM__OUT_OF_LINE static uint64_t wm__round_quickly(uint64_t digits, int64_t power) {
    constexpr uint64_t most_error = 32, half = 1 << 10;
    if (!digits || power < wm__least_power || power > 308)
        return 0;
    const int steps = (int)power - wm__least_power;
    uint64_t small_power = 1;
#pragma unroll 1
    for (int i = steps % wm__power_stride; i; i--)
        small_power *= 5;
    const wm__wide_float product = wm__multiply_wide(
        wm__multiply_wide(wm__powers_of_five[steps / wm__power_stride], small_power), digits);
    const uint64_t dropped = product.high % (2 * half);
    const int64_t biased = product.exponent + power + 127 + 1023;
    if ((dropped == half && !product.low) || (dropped == half - 1 && product.low > ~most_error) ||
        biased < 1 || biased > 2045)
        return 0;
    // The leading bit, and any carry out of the rounding, add to the exponent.
    return ((uint64_t)(biased - 1) << 52) + (product.high >> 11) + (dropped >= half);
}

#endif
