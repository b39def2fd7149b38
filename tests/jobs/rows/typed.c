// Emits a pair with every kind of field, from each record's text and number.
#include "../arguments.h"

typedef struct {
    wm_bytes text;
    int8_t id;
} label;

typedef struct {
    uint64_t id;
    double real;
    float halves[2];
    bool is_odd;
    char code[4], letter;
} facts;

WM_PAIRS(label, facts);

static void emit(wm_task *task, wm_bytes rest) {
    label key = {take_text(task, &rest), 0};
    int64_t number = take_int(task, &rest);
    facts value = {
        (uint64_t)number, take_double(task, &rest), {0.1f, -2}, number % 2 != 0, "a\"", ','};
    key.id = (int8_t)(number % 100);
    wm_emit(task, key, value);
}

WM_JOB(.map = emit);
