/* Days since 1970 and dates of the Gregorian calendar. Valid as C, C++ and CUDA. */
#ifndef WM_JOB_NUMBERS_DAYS_H
#define WM_JOB_NUMBERS_DAYS_H

#include <stdint.h>

typedef struct {
    int64_t year;
    int month, day;
} wm__date;

static inline int64_t wm__floor_divide(int64_t top, int64_t bottom) {
    return top / bottom - (top % bottom < 0);
}

// Counting years from March puts the leap day last.
static inline int64_t wm__days_to_march(int64_t year) {
    return 365 * year + wm__floor_divide(year, 4) - wm__floor_divide(year, 100) +
           wm__floor_divide(year, 400) - 719468;
}

static inline int wm__days_from_march(int months) {
    return (153 * months + 2) / 5;
}

// The month and the day may lie outside their ranges.
static inline int64_t wm__days_of(wm__date date) {
    const int64_t months = date.year * 12 + date.month - 3, year = wm__floor_divide(months, 12);
    return wm__days_to_march(year) + wm__days_from_march((int)(months - 12 * year)) + date.day - 1;
}

static inline wm__date wm__date_of(int64_t days) {
    // The estimate is the year or one of the two after it.
    int64_t year = wm__floor_divide((days + 719468) * 400, 146097) + 1;
    year -= wm__days_to_march(year) > days;
    year -= wm__days_to_march(year) > days;
    const int day = (int)(days - wm__days_to_march(year)), months = (5 * day + 2) / 153;
    const wm__date date = {year + (months >= 10), (months + 2) % 12 + 1,
                           day - wm__days_from_march(months) + 1};
    return date;
}

#endif
