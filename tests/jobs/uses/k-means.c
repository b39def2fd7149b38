// One step of k-means over lines of x,y. -D centres=x,y;x,y;... gives the old centres.
#include <warpmill/job.h>

enum { DIMENSIONS = 2 };

typedef struct {
    double sum[DIMENSIONS];
    int64_t count;
} cluster;

WM_PAIRS(int32_t, cluster);

static void read_point(wm_task *task, wm_bytes text, double *point) {
    wm_bytes field[DIMENSIONS];
    if (wm_split(text, ',', field, DIMENSIONS) != DIMENSIONS)
        wm_fail(task, "expected x,y but found \"%s\"", text);
    for (int i = 0; i < DIMENSIONS; i++)
        if (!wm_parse_double(field[i], &point[i]))
            wm_fail(task, "\"%s\" is not a number", field[i]);
}

static void assign(wm_task *task, wm_bytes line) {
    cluster point = {{0}, 1};
    read_point(task, line, point.sum);
    wm_bytes centres = wm_param(task, "centres"), text;
    int32_t nearest = 0;
    double least = 0;
    for (int32_t index = 0; wm_next_field(&centres, ';', &text); index++) {
        double centre[DIMENSIONS], distance = 0;
        read_point(task, text, centre);
        for (int i = 0; i < DIMENSIONS; i++)
            distance += (point.sum[i] - centre[i]) * (point.sum[i] - centre[i]);
        if (index == 0 || distance < least)
            nearest = index, least = distance;
    }
    wm_emit(task, nearest, point);
}

static void print_centre(wm_task *task, int32_t index, wm_values *values) {
    cluster all;
    wm_next_value(values, &all);
    wm_printf(task, "%d\t%s,%s\n", index, all.sum[0] / all.count, all.sum[1] / all.count);
}

WM_JOB(.map = assign, .combine = wm_sum, .reduce = print_centre);
