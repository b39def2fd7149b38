// Writes -D rows=N rows for terasort, the same as Hadoop's TeraGen. It takes no input.
#include "tera.h"

typedef struct {
    uint64_t high, low;
} wide;

// a * b + c, modulo 2^128.
static wide multiply_add(wide a, wide b, wide c) {
    uint64_t a0 = (uint32_t)a.low, a1 = a.low >> 32, b0 = (uint32_t)b.low, b1 = b.low >> 32;
    uint64_t middle = a1 * b0 + (a0 * b0 >> 32), other = a0 * b1 + (uint32_t)middle;
    wide sum = {a1 * b1 + (middle >> 32) + (other >> 32), a.low * b.low + c.low};
    sum.high += a.high * b.low + a.low * b.high + c.high + (sum.low < c.low);
    return sum;
}

// The generator is x = a * x + c, from 0. Squaring that step jumps ahead.
static wide random_number(uint64_t steps) {
    wide x = {0, 0}, zero = {0, 0};
    wide a = {0x2360ed051fc65da4, 0x4385df649fccf645}, c = {0x4a696d4772617952, 0x4950202020202001};
    for (; steps; steps /= 2) {
        if (steps % 2)
            x = multiply_add(a, x, c);
        c = multiply_add(a, c, c);
        a = multiply_add(a, a, zero);
    }
    return x;
}

static char hex_digit(uint64_t number, int place) {
    return "0123456789ABCDEF"[place < 16 ? number >> 4 * place & 15 : 0];
}

WM_PAIRS(wm_bytes, wm_none);

static void make_row(wm_task *task, uint64_t number) {
    wide x = random_number(number + 1);
    char bytes[ROW_BYTES];
    for (int i = 0; i < KEY_BYTES; i++)
        bytes[i] = (char)(i < 8 ? x.high >> (56 - 8 * i) : x.low >> (120 - 8 * i));
    bytes[10] = 0x00, bytes[11] = 0x11;
    for (int i = 0; i < 32; i++)
        bytes[12 + i] = hex_digit(number, 31 - i);
    for (int i = 0; i < 48; i++)
        bytes[48 + i] = hex_digit(x.low, 11 - i / 4);
    for (int i = 0; i < 4; i++)
        bytes[44 + i] = (char)(0x88 + 0x11 * i), bytes[96 + i] = (char)(0xcc + 0x11 * i);
    wm_bytes row = {bytes, sizeof bytes};
    wm_count(task, "CHECKSUM", crc32(row));
    wm_emit(task, row, WM_NONE);
}

WM_JOB(.generate = make_row, .raw_output = true);
