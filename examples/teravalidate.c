// Prints the checksum of terasort's rows, after an error line if they are out of order.
#include "tera.h"

#include <string.h>

typedef struct {
    uint8_t key[KEY_BYTES];
    uint32_t crc;
} row_summary;

// With no key there is one group, whose values come in input order.
WM_PAIRS(wm_none, row_summary);

static void summarise(wm_task *task, wm_bytes row) {
    row_summary summary;
    memcpy(summary.key, row.data, KEY_BYTES);
    summary.crc = crc32(row);
    wm_emit(task, WM_NONE, summary);
}

static void check_order(wm_task *task, wm_none none, wm_values *rows) {
    row_summary row, previous = {};
    uint64_t high = 0, low = 0, misplaced = 0, first_misplaced = 0;
    for (uint64_t number = 0; wm_next_value(rows, &row); previous = row, number++) {
        low += row.crc;
        high += low < row.crc;
        if (memcmp(row.key, previous.key, KEY_BYTES) < 0 && misplaced++ == 0)
            first_misplaced = number;
    }
    if (misplaced)
        wm_printf(task, "error\t%d rows sort before the row above them; the first is row %d\n",
                  misplaced, first_misplaced);
    wm_printf(task, "checksum\t%.0x%.*x\n", high, high ? 16 : 1, low);
}

WM_JOB(.record_bytes = ROW_BYTES, .map = summarise, .reduce = check_order);
