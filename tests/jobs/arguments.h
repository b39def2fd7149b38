// Takes arguments off a record, as reference.py's `rows` writes them: between tabs, with integers
// in decimal, doubles as the integer with their bits, and texts in hex.
#include <string.h>
#include <warpmill/job.h>

static inline wm_bytes take_field(wm_task *task, wm_bytes *rest) {
    wm_bytes field;
    if (!wm_next_field(rest, '\t', &field))
        wm_fail(task, "an argument is missing");
    return field;
}

// It wraps, so a cast recovers any uint64_t.
static inline int64_t take_int(wm_task *task, wm_bytes *rest) {
    wm_bytes field = take_field(task, rest);
    bool negative = field.data[0] == '-';
    uint64_t size = 0;
    for (size_t i = negative; i < field.size; i++)
        size = size * 10 + (uint64_t)(field.data[i] - '0');
    return (int64_t)(negative ? 0 - size : size);
}

static inline double take_double(wm_task *task, wm_bytes *rest) {
    int64_t bits = take_int(task, rest);
    double number;
    memcpy(&number, &bits, sizeof number);
    return number;
}

static inline int hex_digit(char digit) {
    return digit <= '9' ? digit - '0' : digit - 'a' + 10;
}

// A NUL follows the text, so its data is a C string too.
static inline wm_bytes take_text(wm_task *task, wm_bytes *rest) {
    wm_bytes hex = take_field(task, rest);
    char *bytes = wm_scratch(task, char, hex.size / 2 + 1);
    for (size_t i = 0; i < hex.size / 2; i++)
        bytes[i] = (char)(16 * hex_digit(hex.data[2 * i]) + hex_digit(hex.data[2 * i + 1]));
    wm_bytes text = {bytes, hex.size / 2};
    return text;
}
