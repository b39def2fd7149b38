/* job.h's dates and times, in the Gregorian calendar and UTC. */
#ifndef WM_JOB_NUMBERS_CALENDAR_H
#define WM_JOB_NUMBERS_CALENDAR_H

#include "days.h"
#include "text.h"

static inline int64_t wm_seconds_of(wm_calendar moment) {
    const int64_t days = wm__days_of({moment.year, moment.month, moment.day});
    return ((days * 24 + moment.hour) * 60 + moment.minute) * 60 + moment.second;
}

WM__OUT_OF_LINE static wm_calendar wm_calendar_of(int64_t seconds) {
    const int64_t days = wm__floor_divide(seconds, 86400);
    const int clock = (int)((seconds % 86400 + 86400) % 86400);
    const wm__date date = wm__date_of(days);
    return {(int)date.year,
            date.month,
            date.day,
            clock / 3600,
            clock / 60 % 60,
            clock % 60,
            (int)((days % 7 + 10) % 7) + 1};
}

// Takes from `least` to `most` digits, or nothing.
WM__OUT_OF_LINE static bool wm__take_number(wm_bytes *text, size_t least, size_t most,
                                            int *number) {
    size_t count = 0;
    int value = 0;
#pragma unroll 1
    for (; count < most && count < text->size && wm__is_digit(text->data[count]); count++)
        value = value * 10 + (text->data[count] - '0');
    return count >= least && (wm__skip(text, count), *number = value, true);
}

// Takes one of the words in `names`, whole or its first three letters, and gives its number.
WM__OUT_OF_LINE static bool wm__take_name(wm_bytes *text, wm_bytes names, int *number) {
    if (!text->size || wm__is_digit(*text->data))
        return false;
    int index = 1;
    for (wm_bytes name; wm_next_word(&names, &name); index++) {
        if (wm__take_word(text, wm_slice(name, 0, 3))) {
            wm__take_word(text, wm_slice(name, 3, name.size));
            return *number = index, true;
        }
    }
    return false;
}

// Takes what stands between the parts of a date.
WM__OUT_OF_LINE static bool wm__take_gap(wm_bytes *text) {
    size_t before = text->size;
    (void)(wm__take(text, '-') || wm__take(text, '/') || wm__take(text, '.') ||
           wm__take(text, ','));
    wm__skip_blanks(text);
    return text->size < before;
}

static inline bool wm__take_date(wm_bytes *text, wm_calendar *date) {
    constexpr wm_bytes weekdays = "monday tuesday wednesday thursday friday saturday sunday";
    constexpr wm_bytes months = "january february march april may june july august september "
                                "october november december";
    if (wm__take_name(text, weekdays, &date->weekday))
        wm__take_gap(text);
    if (int basic;
        text->size >= 8 && wm__is_digit(text->data[4]) && wm__take_number(text, 8, 8, &basic)) {
        *date = {basic / 10000, basic / 100 % 100, basic % 100};
        return true;
    }
    if (wm__take_number(text, 4, 4, &date->year))
        return wm__take_gap(text) &&
               (wm__take_number(text, 1, 2, &date->month) ||
                wm__take_name(text, months, &date->month)) &&
               wm__take_gap(text) && wm__take_number(text, 1, 2, &date->day);
    bool day_first = wm__take_number(text, 1, 2, &date->day);
    return (!day_first || wm__take_gap(text)) && wm__take_name(text, months, &date->month) &&
           (day_first || (wm__take_gap(text) && wm__take_number(text, 1, 2, &date->day))) &&
           wm__take_gap(text) && wm__take_number(text, 4, 4, &date->year);
}

// Digits past the ninth are dropped.
static inline bool wm__take_fraction(wm_bytes *text, int *nanoseconds) {
    const size_t before = text->size;
    if (!wm__take_number(text, 1, 9, nanoseconds))
        return false;
    for (size_t digits = before - text->size; digits < 9; digits++)
        *nanoseconds *= 10;
    while (text->size && wm__is_digit(*text->data))
        wm__skip(text, 1);
    return true;
}

static inline bool wm__take_clock(wm_bytes *text, bool may_be_basic, wm_calendar *clock,
                                  int *nanoseconds) {
    if (!wm__take_number(text, 1, 2, &clock->hour))
        return false;
    const bool is_basic = !wm__take(text, ':');
    if ((is_basic && !may_be_basic) || !wm__take_number(text, 2, 2, &clock->minute))
        return false;
    if (is_basic ? text->size && wm__is_digit(*text->data) : wm__take(text, ':'))
        if (!wm__take_number(text, 2, 2, &clock->second) ||
            ((wm__take(text, '.') || wm__take(text, ',')) && !wm__take_fraction(text, nanoseconds)))
            return false;
    wm__skip_blanks(text);
    if (bool morning = wm__take_word(text, "am"); morning || wm__take_word(text, "pm")) {
        if (clock->hour < 1 || clock->hour > 12)
            return false;
        clock->hour = clock->hour % 12 + (morning ? 0 : 12);
        wm__skip_blanks(text);
    }
    return clock->hour < 24 && clock->minute < 60 && clock->second <= 60;
}

static inline bool wm__take_zone(wm_bytes *text, int *seconds_ahead) {
    (void)(wm__take_word(text, "z") || wm__take_word(text, "utc") || wm__take_word(text, "gmt"));
    bool behind = wm__take(text, '-');
    if (!behind && !wm__take(text, '+'))
        return true;
    int hours, minutes = 0;
    if (!wm__take_number(text, 2, 2, &hours) ||
        (text->size && (wm__take(text, ':'), !wm__take_number(text, 2, 2, &minutes))))
        return false;
    *seconds_ahead = (behind ? -60 : 60) * (hours * 60 + minutes);
    return hours < 24 && minutes < 60;
}

WM__OUT_OF_LINE static bool wm__parse_moment(wm_bytes text, int64_t *seconds, int *nanoseconds) {
    text = wm_trim(text);
    wm_calendar moment = {};
    int ahead = 0;
    if (!wm__take_date(&text, &moment))
        return false;
    bool leap = moment.year % 4 == 0 && (moment.year % 100 || moment.year % 400 == 0);
    int month_days = moment.month == 2 ? 28 + leap : 30 + (moment.month + moment.month / 8) % 2;
    if (moment.month < 1 || moment.month > 12 || moment.day < 1 || moment.day > month_days)
        return false;
    const bool has_clock = text.size, has_t = has_clock && (*text.data | 32) == 't';
    if (has_clock &&
        !((wm__take_word(&text, "t") || wm__take(&text, ':') || wm__take_gap(&text)) &&
          wm__take_clock(&text, has_t, &moment, nanoseconds) && wm__take_zone(&text, &ahead)))
        return false;
    return !text.size && (*seconds = wm_seconds_of(moment) - ahead, true);
}

static inline bool wm_parse_time(wm_bytes text, int64_t *seconds) {
    int nanoseconds;
    return wm__parse_moment(text, seconds, &nanoseconds);
}

static inline bool wm_parse_time_ns(wm_bytes text, int64_t *nanoseconds) {
    constexpr int64_t billion = 1000000000, most = INT64_MAX / billion;
    int64_t seconds;
    int fraction = 0;
    if (!wm__parse_moment(text, &seconds, &fraction) || seconds < -most || seconds >= most)
        return false;
    *nanoseconds = seconds * billion + fraction;
    return true;
}

#endif
