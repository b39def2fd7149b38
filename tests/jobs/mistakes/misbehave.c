// Counts lines, but goes wrong as a line tells it to: "map null", "reduce loop" and so on.
// It is one job so that the tests compile it once.
#include <warpmill/job.h>

WM_PAIRS(wm_bytes, int64_t);
WM_OUTPUT(wm_bytes, int64_t);

enum { POISON = -1 };

// The volatiles keep compilers from seeing, and removing, what is wrong.
static int64_t read_null(void) {
    volatile int64_t *volatile nowhere = NULL;
    return *nowhere; // The line of "null".
}

static int64_t recurse(int64_t depth) {
    volatile int64_t frame[32];
    frame[depth % 32] = depth;
    return depth < 0 ? 0 : recurse(depth + 1) + frame[depth % 32]; // The line of "recurse".
}

static int64_t misbehave(wm_task *task, wm_bytes line, wm_bytes stage) {
    wm_bytes where, how;
    volatile int64_t zero = 0;
    if (!wm_next_word(&line, &where) || !wm_equal(where, stage) || !wm_next_word(&line, &how))
        return 1;
    if (wm_equal(how, "null"))
        return read_null();
    if (wm_equal(how, "recurse"))
        return recurse(zero);
    if (wm_equal(how, "divide"))
        return (int64_t)how.size / zero; // The line of "divide".
    if (wm_equal(how, "overrun")) {
        volatile int64_t few[4] = {0};
        return few[zero + 4]; // The line of "overrun".
    }
    if (wm_equal(how, "fail"))
        wm_fail(task, "cannot make sense of %s", how);
    if (wm_equal(how, "log"))
        wm_log(task, "seen in %s", stage);
    while (wm_equal(how, "loop") && zero == 0) {
    }
    return 1;
}

static void map_line(wm_task *task, wm_bytes line) {
    wm_count(task, "Lines seen", 1);
    wm_emit(task, line, wm_equal(line, "combine null") ? POISON : misbehave(task, line, "map"));
}

static void add(int64_t *into, const int64_t *from) {
    *into += *from == POISON ? read_null() : *from;
}

static void reduce_line(wm_task *task, wm_bytes line, wm_values *values) {
    int64_t total = 0;
    for (int64_t count; wm_next_value(values, &count);)
        total += count;
    wm_write(task, line, total * misbehave(task, line, "reduce"));
}

WM_JOB(.map = map_line, .combine = add, .reduce = reduce_line);
