/* Unsigned integers of a fixed capacity, for exact conversions between binary and decimal. */
#ifndef WM_JOB_BIG_H
#define WM_JOB_BIG_H

template <int Capacity> struct wm__big {
    int used;
    uint32_t limbs[Capacity];

    void set(uint64_t value) {
        for (used = 0; value; value >>= 32)
            limbs[used++] = (uint32_t)value;
    }

    int bits() const { return used ? 32 * (used + 1) - wm__leading_zeros(limbs[used - 1]) : 0; }

    WM__OUT_OF_LINE void multiply(uint32_t factor, uint32_t addend = 0) {
        uint64_t carry = addend;
#pragma unroll 1
        for (int i = 0; i < used; i++, carry >>= 32)
            limbs[i] = (uint32_t)(carry += (uint64_t)limbs[i] * factor);
        if (carry)
            limbs[used++] = (uint32_t)carry;
    }

    // Multiplies by base to the power of exponent, if that is above zero.
    WM__OUT_OF_LINE void scale(uint32_t base, int exponent) {
        while (exponent > 0) {
            uint32_t factor = 1;
#pragma unroll 1
            for (; exponent > 0 && factor < 1u << 28; exponent--)
                factor *= base;
            multiply(factor);
        }
    }

    uint32_t limb(int index) const {
        return index < used ? limbs[index] : 0;
    }

    // The sign of this + addend - other.
    WM__OUT_OF_LINE int compare(const wm__big &other, const wm__big *addend = nullptr) const {
        int64_t carry = 0;
        uint32_t any = 0;
#pragma unroll 1
        for (int i = 0; i < used || i < other.used || (addend && i < addend->used); i++) {
            carry += (int64_t)limb(i) + (addend ? addend->limb(i) : 0) - other.limb(i);
            any |= (uint32_t)carry;
            carry >>= 32;
        }
        return carry ? (int)carry : any != 0;
    }

    // Leaves the remainder and returns the quotient, which the caller keeps small.
    WM__OUT_OF_LINE uint32_t divide(const wm__big &divisor) {
        uint32_t quotient = 0;
        for (; compare(divisor) >= 0; quotient++) {
            int64_t borrow = 0;
#pragma unroll 1
            for (int i = 0; i < used; i++, borrow >>= 32)
                limbs[i] = (uint32_t)(borrow += (int64_t)limbs[i] - divisor.limb(i));
            while (used && !limbs[used - 1])
                used--;
        }
        return quotient;
    }
};

#endif
