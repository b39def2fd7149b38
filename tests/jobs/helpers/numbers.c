// Parses and prints numbers and times. -D call=NAME says how, and each record has the arguments.
#include "../arguments.h"

enum { UNTOUCHED = 77 };

static void parse(wm_task *task, wm_bytes call, wm_bytes rest) {
    wm_bytes text = take_text(task, &rest);
    int64_t number = UNTOUCHED;
    bool parsed;
    if (wm_equal(call, "parse_int")) {
        parsed = wm_parse_int(text, &number);
    } else if (wm_equal(call, "parse_fixed")) {
        parsed = wm_parse_fixed(text, (int)take_int(task, &rest), &number);
    } else if (wm_equal(call, "parse_time")) {
        parsed = wm_parse_time(text, &number);
    } else if (wm_equal(call, "parse_time_ns")) {
        parsed = wm_parse_time_ns(text, &number);
    } else {
        double real;
        memcpy(&real, &number, sizeof real);
        parsed = wm_parse_double(text, &real);
        memcpy(&number, &real, sizeof real);
    }
    if (!parsed && number != UNTOUCHED)
        wm_fail(task, "a parser that failed changed its result");
    if (parsed)
        wm_printf(task, "%d", number);
    else
        wm_printf(task, "refused");
}

static void print(wm_task *task, wm_bytes call, wm_bytes rest) {
    const char *format = take_text(task, &rest).data;
    if (wm_equal(call, "int64")) {
        wm_printf(task, format, take_int(task, &rest));
    } else if (wm_equal(call, "widths")) {
        int64_t n = take_int(task, &rest);
        wm_printf(task, format, (int8_t)n, (uint8_t)n, (int16_t)n, (uint16_t)n, (int32_t)n,
                  (uint32_t)n, (uint64_t)n);
    } else if (wm_equal(call, "double")) {
        wm_printf(task, format, take_double(task, &rest));
    } else if (wm_equal(call, "float")) {
        wm_printf(task, format, (float)take_double(task, &rest));
    } else if (wm_equal(call, "bytes")) {
        wm_printf(task, "%s", wm_format(task, format, take_text(task, &rest)));
    } else if (wm_equal(call, "string")) {
        wm_printf(task, format, take_text(task, &rest).data);
    } else if (wm_equal(call, "bool_and_char")) {
        int64_t n = take_int(task, &rest);
        wm_printf(task, format, n % 2 == 1, (char)n);
    } else {
        int width = (int)take_int(task, &rest), precision = (int)take_int(task, &rest);
        wm_printf(task, format, width, precision, take_double(task, &rest));
    }
}

static void answer(wm_task *task, wm_bytes rest) {
    wm_bytes call = wm_param(task, "call");
    if (wm_starts_with(call, "parse_")) {
        parse(task, call, rest);
    } else if (wm_equal(call, "calendar")) {
        int64_t seconds = take_int(task, &rest);
        wm_calendar at = wm_calendar_of(seconds);
        wm_printf(task, "%d %d %d %d %d %d %d %d %D %T", at.year, at.month, at.day, at.hour,
                  at.minute, at.second, at.weekday, wm_seconds_of(at), seconds, seconds);
    } else {
        print(task, call, rest);
    }
    wm_printf(task, "\n");
}

WM_JOB(.map = answer);
