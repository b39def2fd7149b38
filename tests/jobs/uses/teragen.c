// Prints TeraGen's rows. Each record is the number of a first row, and how many to make from it.
#include <warpmill/job.h>

typedef struct {
    uint64_t high, low;
} wide;

// Returns a * b + c, modulo 2^128.
static wide multiply_add(wide a, wide b, wide c) {
    uint64_t a0 = (uint32_t)a.low, a1 = a.low >> 32, b0 = (uint32_t)b.low, b1 = b.low >> 32;
    uint64_t first = a1 * b0 + (a0 * b0 >> 32), second = a0 * b1 + (uint32_t)first;
    wide sum = {a1 * b1 + (first >> 32) + (second >> 32), a.low * b.low + c.low};
    sum.high += a.high * b.low + a.low * b.high + c.high + (sum.low < c.low);
    return sum;
}

static wide advance(wide state, uint64_t steps) {
    wide factor = {0x2360ed051fc65da4, 0x4385df649fccf645}, zero = {0, 0};
    wide addend = {0x4a696d4772617952, 0x4950202020202001};
    for (; steps; steps >>= 1) {
        if (steps & 1)
            state = multiply_add(factor, state, addend);
        addend = multiply_add(factor, addend, addend);
        factor = multiply_add(factor, factor, zero);
    }
    return state;
}

static void print_row(wm_task *task, int64_t number, wide state) {
    char key[10], filler[48];
    for (int i = 0; i < 10; i++)
        key[i] = (char)((i < 8 ? state.high : state.low) >> (56 - 8 * (i % 8)));
    for (int i = 0; i < 48; i++)
        filler[i] = "0123456789ABCDEF"[state.low >> (44 - i / 4 * 4) & 15];
    wm_bytes key_bytes = {key, sizeof key}, filler_bytes = {filler, sizeof filler};
    wm_printf(task, "%s%c\x11%032X\x88\x99\xaa\xbb%s\xcc\xdd\xee\xff", key_bytes, 0, number,
              filler_bytes);
}

static void make_rows(wm_task *task, wm_bytes line) {
    wm_bytes word;
    int64_t first, count;
    if (!wm_next_word(&line, &word) || !wm_parse_int(word, &first) || !wm_parse_int(line, &count))
        wm_fail(task, "expected a first row and a count");
    wide state = {0, 0};
    state = advance(state, (uint64_t)first);
    for (int64_t row = first; row < first + count; row++) {
        state = advance(state, 1);
        print_row(task, row, state);
    }
}

WM_JOB(.map = make_rows);
