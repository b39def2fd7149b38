// Calls the C library. -D call=NAME says which part, and each record has the arguments.
#include "../arguments.h"
#include <ctype.h>
#include <float.h>
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

// CUDA has a min and a max, and ctype.h an isblank, but a job's own come first.
static int min(int a, int b) {
    return a < b ? a : b;
}

static double max(double a, double b) {
    return a > b ? a : b;
}

static int isblank(int c) {
    return c == '_';
}

static const int squares[] = {0, 1, 4, 9};

static int64_t fibonacci(int n) {
    return n < 2 ? n : fibonacci(n - 1) + fibonacci(n - 2);
}

static int sign(int number) {
    return (number > 0) - (number < 0);
}

static void call_maths(wm_task *task, double x, double y) {
    const double results[] = {
        sqrt(fabs(x)), fabs(x),    floor(x),    ceil(x),        trunc(x),        round(x),
        rint(x),       fmod(x, y), fmin(x, y),  copysign(x, y), nextafter(x, y), ldexp(x, 3),
        abs(x),        x * y + x,  exp(x),      log(fabs(x)),   log2(fabs(x)),   sin(x),
        cos(x),        tanh(x),    atan2(x, y), hypot(x, y),    pow(fabs(x), y), erf(x)};
    for (size_t i = 0; i < sizeof results / sizeof *results; i++)
        wm_printf(task, "%s ", results[i]);
}

static void call_strings(wm_task *task, const char *a, const char *b) {
    size_t size = strlen(a);
    char *copy = strcpy(wm_scratch(task, char, size + 2), a);
    const char *found = strchr(a, 'b'), *seen = (const char *)memchr(a, 0xe9, size);
    memmove(copy + 1, copy, size);
    memset(copy, '>', 1);
    wm_printf(task, "%d %d %d %d %d %s ", size, sign(strcmp(a, b)), sign(strncmp(a, b, 2)),
              found ? found - a : -1, seen ? seen - a : -1, copy);
    memmove(copy, copy + 1, size + 1);
    wm_printf(task, "%d", memcmp(copy, a, size + 1));
}

static void answer(wm_task *task, wm_bytes rest) {
    wm_bytes call = wm_param(task, "call");
    if (wm_equal(call, "maths")) {
        double x = take_double(task, &rest);
        call_maths(task, x, take_double(task, &rest));
    } else if (wm_equal(call, "strings")) {
        const char *a = take_text(task, &rest).data;
        call_strings(task, a, take_text(task, &rest).data);
    } else if (wm_equal(call, "ctype")) {
        int c = (int)take_int(task, &rest);
        wm_printf(task, "%d%d%d%d%d%d%d%d%d%d %d %d", !!isdigit(c), !!islower(c), !!isupper(c),
                  !!isalpha(c), !!isalnum(c), !!isspace(c), !!isxdigit(c), !!ispunct(c),
                  !!isprint(c), !!iscntrl(c), tolower(c), toupper(c));
    } else if (wm_equal(call, "limits")) {
        wm_printf(task, "%d %d %" PRId64 " %" PRIu64 " %s %s %s %d%d%d", CHAR_MIN, INT_MAX,
                  INT64_MIN, UINT64_MAX, DBL_MAX, DBL_EPSILON, FLT_MAX, isnan(NAN), isinf(INFINITY),
                  signbit(-0.0));
    } else {
        int n = (int)take_int(task, &rest);
        wm_printf(task, "%d %s %d %d %d", min(n, 3), max(n, 2.5), isblank(' '), squares[n % 4],
                  fibonacci(n));
    }
    wm_printf(task, "\n");
}

WM_JOB(.map = answer);
