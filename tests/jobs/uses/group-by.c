// SELECT region, year, count(*), sum(cents) from CSV files of date,region,price with a header.
#include <warpmill/job.h>

typedef struct {
    wm_bytes region;
    int year;
} group;

typedef struct {
    int64_t rows, cents;
} totals;

WM_PAIRS(group, totals);

static void read_sale(wm_task *task, wm_bytes line) {
    enum { DATE, REGION, PRICE, FIELDS };
    wm_bytes field[FIELDS];
    int64_t time;
    totals sale = {1, 0};
    // A header is not always at offset 0, since a byte order mark counts.
    if (wm_starts_with(line, "date,"))
        return;
    if (wm_split(line, ',', field, FIELDS) != FIELDS || !wm_parse_time(field[DATE], &time) ||
        !wm_parse_fixed(field[PRICE], 2, &sale.cents))
        wm_fail(task, "expected date,region,price but found \"%s\"", line);
    group key = {field[REGION], wm_calendar_of(time).year};
    wm_emit(task, key, sale);
}

WM_JOB(.map = read_sale, .combine = wm_sum);
