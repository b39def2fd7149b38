#include "format/column_index.h"

#include <string.h>

size_t wm__column_index_bytes(uint32_t columns) {
    size_t slots = 2;
    while (slots < 3 * (size_t)columns)
        slots *= 2;
    return slots * sizeof(uint32_t);
}

static bool are_same(const wm__table_head *head, wm__span a, wm__span b) {
    const char *text = (const char *)head;
    return a.bytes == b.bytes && memcmp(text + a.start, text + b.start, a.bytes) == 0;
}

// Two of a name are enough to make it ambiguous, so many unnamed columns make no long chain.
void wm__index_columns(wm__table_head *head, uint32_t offset) {
    const wm__span *names = (const wm__span *)(head + 1);
    uint32_t *slots = (uint32_t *)((char *)head + offset);
    head->slots = offset;
    head->slot_mask = (uint32_t)(wm__column_index_bytes(head->columns) / sizeof *slots - 1);
    for (uint32_t column = 0; column < head->columns; column++) {
        const wm__span name = names[column];
        uint32_t slot = wm__hash_name((const char *)head + name.start, name.bytes), copies = 0;
        for (; slots[slot &= head->slot_mask]; slot++)
            copies += are_same(head, names[slots[slot] - 1], name);
        head->repeats_a_name |= copies > 0;
        if (copies < 2)
            slots[slot] = column + 1;
    }
}
