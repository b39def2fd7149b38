#include "report/charts.h"

#include "base/common.h"
#include "report/html.h"

#include <string.h>

enum { LEFT = 130, COLUMNS = 760, RIGHT = 30, TOP = 8, AXIS = 22, LANE = 16, PLOT = 160 };

void wm__put_swatch(wm__buffer *page, const char *colour, const char *name) {
    wm__appendf(page, "<span class=swatch><i style=\"background:%s\"></i>%s</span> ", colour, name);
}

void wm__put_thread_name(wm__buffer *page, const wm__facts *facts, unsigned rank, uint32_t track) {
    if (facts->nranks > 1)
        wm__appendf(page, "rank %u, ", rank);
    wm__appendf(page, track == WM__MAIN_TRACK ? "main" : "worker %u", track);
}

// The least of 1, 2, 5, 10 and so on that covers `range` in so many steps.
static uint64_t round_step(uint64_t range, uint64_t steps) {
    for (uint64_t power = 1;; power *= 10)
        for (const char *digit = "\1\2\5"; *digit; digit++)
            if (*digit * power * steps >= range)
                return *digit * power;
}

static double column_of(const wm__facts *facts, uint64_t time) {
    return COLUMNS * (double)wm__min(time, facts->nanoseconds) / (double)facts->nanoseconds;
}

static void begin_chart(const wm__facts *facts, const char *label, int height, wm__buffer *page) {
    wm__appendf(page, "<svg role=img aria-label=\"%s\" viewBox=\"0 0 %d %d\">\n", label,
                LEFT + COLUMNS + RIGHT, TOP + height + AXIS);
    for (uint64_t time = 0; time <= facts->nanoseconds; time += round_step(facts->nanoseconds, 8)) {
        const int x = LEFT + (int)column_of(facts, time);
        wm__appendf(page, "<path class=grid d=\"M%d %dv%d\"/><text class=under x=%d y=%d>", x, TOP,
                    height + 4, x, TOP + height + AXIS - 4);
        wm__put_seconds(page, 1e-9 * (double)time);
        wm__appendf(page, "</text>\n");
    }
}

// ---- The timeline ----

// Each column shows the activity that the columns so far owe the most time, so that short ones
// keep their share of the width.
static void choose_colours(const wm__facts *facts, const wm__event *event, const wm__event *end,
                           uint8_t shown[COLUMNS]) {
    double owed[WM__ACTIVITIES] = {0};
    for (int column = 0; column < COLUMNS; column++) {
        double spent[WM__ACTIVITIES] = {[WM__BETWEEN] = 1};
        for (; event != end && column_of(facts, event->start) < column + 1; event++) {
            const double from = column_of(facts, event->start), to = column_of(facts, event->end);
            const double part =
                (to < column + 1 ? to : column + 1) - (from > column ? from : column);
            spent[event->activity] += part;
            spent[WM__BETWEEN] -= part;
            if (to > column + 1)
                break;
        }
        int best = -1;
        for (int i = 0; i < WM__ACTIVITIES; i++) {
            owed[i] += spent[i];
            best = spent[i] > 1e-6 && (best < 0 || owed[i] > owed[best]) ? i : best;
        }
        owed[shown[column] = wm__max(best + 1, 1) - 1] -= 1;
    }
}

static void draw_lane(const uint8_t shown[COLUMNS], int y, wm__buffer *page) {
    for (int activity = WM__BETWEEN + 1; activity < WM__ACTIVITIES; activity++) {
        if (!memchr(shown, activity, COLUMNS))
            continue;
        wm__appendf(page, "<path class=lane stroke=\"%s\" d=\"", wm__activities[activity].colour);
        for (int from = 0, to; from < COLUMNS; from = to) {
            for (to = from; to < COLUMNS && shown[to] == shown[from];)
                to++;
            if (shown[from] == activity)
                wm__appendf(page, "M%d %dh%d", LEFT + from, y, to - from);
        }
        wm__appendf(page, "\"><title>%s</title></path>\n", wm__activities[activity].name);
    }
}

// Returns how many threads there are. With no page, it only counts them.
static int draw_lanes(const wm__facts *facts, wm__buffer *page) {
    int count = 0;
    for (unsigned rank = 0; rank < facts->nranks; rank++) {
        const wm__buffer *events = &facts->ranks[rank].events;
        const wm__event *end = (const wm__event *)wm__buffer_end(events), *next;
        for (const wm__event *first = (const wm__event *)events->data; first != end; first = next) {
            for (next = first; next != end && next->track == first->track;)
                next++;
            const int y = TOP + LANE * count + LANE / 2;
            if (count++ >= WM__MOST_SHOWN_THREADS || !page)
                continue;
            uint8_t shown[COLUMNS];
            choose_colours(facts, first, next, shown);
            draw_lane(shown, y, page);
            wm__appendf(page, "<text class=beside x=%d y=%d>", LEFT - 8, y + 4);
            wm__put_thread_name(page, facts, rank, first->track);
            wm__appendf(page, "</text>\n");
        }
    }
    return count;
}

// Marks that would touch are left out.
static void mark_steps(const wm__facts *facts, int height, wm__buffer *page) {
    enum { LEAST_GAP = 6 };
    const wm__step_log *all = facts->by_rank;
    int last = -LEAST_GAP;
    for (size_t i = 0; WM__SIZE(all->steps) > 1 && i < WM__SIZE(all->steps); i++) {
        const int column = (int)column_of(facts, all->steps.items[i].start);
        if (column - last < LEAST_GAP)
            continue;
        last = column;
        wm__appendf(page, "<path class=step d=\"M%d 0v%d\"><title>step %zu: ", LEFT + column,
                    TOP + height, i + 1);
        wm__put_string(page, all->steps.items[i].job);
        wm__appendf(page, "</title></path>\n");
    }
}

void wm__draw_timeline(const wm__facts *facts, wm__buffer *page) {
    const int threads = draw_lanes(facts, NULL);
    const int height = LANE * (int)wm__min(threads, WM__MOST_SHOWN_THREADS);
    begin_chart(facts, "What each thread did, over time", height, page);
    draw_lanes(facts, page);
    mark_steps(facts, height, page);
    wm__appendf(page, "</svg>\n<p>");
    for (const wm__time_share *share = facts->shares; share < facts->shares + WM__ACTIVITIES;
         share++)
        if (share->seconds > 0 && share->activity < WM__SKEW)
            wm__put_swatch(page, wm__activities[share->activity].colour,
                           wm__activities[share->activity].name);
    wm__appendf(page, "<p class=note>A gap is a wait, for another thread or for memory.");
    if (WM__SIZE(facts->by_rank->steps) > 1)
        wm__appendf(page, " A dashed line starts a step.");
    if (threads > WM__MOST_SHOWN_THREADS)
        wm__appendf(page, " These are the first %d of %d threads; --trace has all.",
                    WM__MOST_SHOWN_THREADS, threads);
}

// ---- Memory ----

static const struct {
    const char *name, *colour;
} gauges[WM__GAUGES] = {
    {"host memory", "#2f6fb3"}, {"GPU memory", "#4c9a3f"}, {"spilled to disk so far", "#e8801a"}};

static uint64_t peak_of(const wm__facts *facts, int gauge) {
    uint64_t peak = 0;
    for (unsigned rank = 0; rank < facts->nranks; rank++)
        WM__EACH (const wm__gauge_reading, reading, facts->ranks[rank].readings)
            peak = wm__max(peak, reading->bytes[gauge]);
    return peak;
}

static int height_of(uint64_t bytes, uint64_t top) {
    return TOP + PLOT - (int)(PLOT * (double)bytes / (double)top);
}

static void draw_gauge(const wm__facts *facts, int gauge, uint64_t top, wm__buffer *page) {
    for (unsigned rank = 0; rank < wm__min(facts->nranks, WM__MOST_SHOWN_THREADS); rank++) {
        wm__appendf(page, "<polyline stroke=\"%s\" points=\"", gauges[gauge].colour);
        WM__EACH (const wm__gauge_reading, reading, facts->ranks[rank].readings)
            wm__appendf(page, "%d,%d ", LEFT + (int)column_of(facts, reading->time),
                        height_of(reading->bytes[gauge], top));
        wm__appendf(page, "\"><title>rank %u</title></polyline>\n", rank);
    }
}

void wm__draw_memory(const wm__facts *facts, wm__buffer *page) {
    uint64_t peaks[WM__GAUGES], highest = 1;
    for (int gauge = 0; gauge < WM__GAUGES; gauge++)
        highest = wm__max(highest, peaks[gauge] = peak_of(facts, gauge));
    const uint64_t step = round_step(highest, 4), top = wm__round_up(highest, step);
    begin_chart(facts, "Memory in use, over time", PLOT, page);
    for (uint64_t bytes = 0; bytes <= top; bytes += step) {
        const int y = height_of(bytes, top);
        wm__appendf(page, "<path class=grid d=\"M%d %dh%d\"/><text class=beside x=%d y=%d>", LEFT,
                    y, COLUMNS, LEFT - 8, y + 4);
        wm__put_amount(page, (double)bytes, "B");
        wm__appendf(page, "</text>\n");
    }
    for (int gauge = 0; gauge < WM__GAUGES; gauge++)
        if (peaks[gauge])
            draw_gauge(facts, gauge, top, page);
    wm__appendf(page, "</svg>\n<p>");
    for (int gauge = 0; gauge < WM__GAUGES; gauge++) {
        if (!peaks[gauge])
            continue;
        wm__put_swatch(page, gauges[gauge].colour, gauges[gauge].name);
        wm__appendf(page, "<span class=peak>up to ");
        wm__put_amount(page, (double)peaks[gauge], "B");
        wm__appendf(page, "</span> ");
    }
    wm__appendf(page, "<p class=note>Host memory is that of the whole process.%s",
                facts->nranks > 1 ? " Each rank has its own lines." : "");
}
