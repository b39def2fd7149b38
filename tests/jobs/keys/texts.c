// Groups keys of texts, arrays and nested structs by their first two fields. Writes each group
// backwards, then starts over and writes its first pair.
#include "../arguments.h"

typedef struct {
    int8_t small;
    wm_bytes names[2];
} inner;

typedef struct {
    wm_bytes falling;
    char tag[4];
    inner nested;
    int16_t pair[2];
} texts;

typedef struct {
    uint8_t small;
    wm_bytes first;
    double real;
    wm_bytes second;
    int32_t row;
} mixture;

WM_PAIRS(texts, mixture);
WM_OUTPUT(texts, mixture);

static void read_pair(wm_task *task, wm_bytes rest) {
    texts key;
    key.falling = take_text(task, &rest);
    memcpy(key.tag, take_text(task, &rest).data, sizeof key.tag);
    key.nested.small = (int8_t)take_int(task, &rest);
    for (int i = 0; i < 2; i++)
        key.nested.names[i] = take_text(task, &rest);
    for (int i = 0; i < 2; i++)
        key.pair[i] = (int16_t)take_int(task, &rest);
    mixture value;
    value.small = (uint8_t)take_int(task, &rest);
    value.first = take_text(task, &rest);
    value.real = take_double(task, &rest);
    value.second = take_text(task, &rest);
    value.row = (int32_t)take_int(task, &rest);
    wm_emit(task, key, value);
}

static void write_backwards(wm_task *task, texts key, wm_values *values) {
    uint64_t count = wm_value_count(values);
    mixture value;
    wm_seek_value(values, count);
    if (wm_next_value(values, &value))
        wm_fail(task, "there is a value after the last");
    for (uint64_t left = count; left > 0; left--) {
        texts whole;
        wm_seek_value(values, left - 1);
        wm_next_pair(values, &whole, &value);
        wm_write(task, whole, value);
    }
    wm_seek_value(values, 0);
    wm_next_pair(values, NULL, &value);
    wm_write(task, key, value);
}

WM_JOB(.map = read_pair, .reduce = write_backwards, .group_fields = 2,
       .descending = WM_FIELD(1) | WM_FIELD(4));
