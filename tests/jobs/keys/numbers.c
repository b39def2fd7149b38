// Sorts keys that hold every kind of number. The value is the record's first argument.
#include "../arguments.h"

typedef enum { BELOW = -1, LEVEL, ABOVE } side;

typedef struct {
    int8_t i8;
    uint64_t u64;
    uint8_t u8;
    int16_t i16;
    double real;
    uint16_t u16;
    int32_t i32;
    bool flag;
    uint32_t u32;
    side where;
    float single;
    int64_t i64;
} numbers;

WM_PAIRS(numbers, int32_t);

static void read_key(wm_task *task, wm_bytes rest) {
    int32_t row = (int32_t)take_int(task, &rest);
    numbers key;
    memset(&key, row, sizeof key); // junk in the padding
    key.i8 = (int8_t)take_int(task, &rest);
    key.u64 = (uint64_t)take_int(task, &rest);
    key.u8 = (uint8_t)take_int(task, &rest);
    key.i16 = (int16_t)take_int(task, &rest);
    key.real = take_double(task, &rest);
    key.u16 = (uint16_t)take_int(task, &rest);
    key.i32 = (int32_t)take_int(task, &rest);
    key.flag = take_int(task, &rest) != 0;
    key.u32 = (uint32_t)take_int(task, &rest);
    key.where = (side)take_int(task, &rest);
    key.single = (float)take_double(task, &rest);
    key.i64 = take_int(task, &rest);
    wm_emit(task, key, row);
}

WM_JOB(.descending = WM_FIELD(3) | WM_FIELD(7) | WM_FIELD(11), .sorted = true, .map = read_key);
