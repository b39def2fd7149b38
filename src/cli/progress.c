/* What a run shows on standard error: a progress bar, messages and the summary. */
#include "cli/cli.h"

#include <fnmatch.h>
#include <inttypes.h>
#include <pthread.h>
#include <string.h>
#include <sys/ioctl.h>
#include <time.h>
#include <unistd.h>

#define ERASE_LINE "\r\033[K"

enum { BAR_WIDTH = 24 };

static pthread_mutex_t screen = PTHREAD_MUTEX_INITIALIZER;
static bool bar_drawn, is_hadoop;

void log_as_hadoop(void) {
    is_hadoop = true;
}

static void begin_line(const char *logger) {
    char now[32];
    struct tm parts;
    if (is_hadoop && localtime_r(&(time_t){time(NULL)}, &parts) &&
        strftime(now, sizeof now, "%Y-%m-%d %H:%M:%S", &parts))
        fprintf(stderr, "%s,000 INFO %s: ", now, logger);
}

double seconds_now(void) {
    struct timespec now = {0};
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

const char *format_bytes(double bytes, char *text) {
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB", "PB"};
    int unit = 0;
    for (; bytes >= 999.95 && unit < 5; unit++)
        bytes /= 1000;
    snprintf(text, 16, "%.*f %s", unit > 0, bytes, units[unit]);
    return text;
}

static void describe_progress(const char *phase, uint64_t done, uint64_t total, double seconds,
                              char *line, size_t size) {
    char amount[16], speed[16], bar[BAR_WIDTH + 1] = "", left[32] = "";
    double rate = (double)done / seconds;
    format_bytes((double)done, amount);
    format_bytes(rate, speed);
    if (!total) {
        snprintf(line, size, "%-6s %s  %s/s", phase, amount, speed);
        return;
    }
    double share = (double)done / (double)total;
    for (int i = 0; i < BAR_WIDTH; i++)
        bar[i] = i < (int)(share * BAR_WIDTH) ? '#' : '.';
    if (done) {
        long wait = (long)((double)(total - done) / rate + 0.999);
        snprintf(left, sizeof left, "  %ld:%02ld left", wait / 60, wait % 60);
    }
    snprintf(line, size, "%-6s [%s] %3d%%  %s  %s/s%s", phase, bar, (int)(100 * share), amount,
             speed, left);
}

void draw_progress(const wm_run *run) {
    static wm_phase shown_phase;
    static double phase_start, last_drawn;
    uint64_t done, total;
    if (is_hadoop)
        return;
    wm_phase phase = wm_run_progress(run, &done, &total);
    double now = seconds_now();
    if (phase != shown_phase) {
        shown_phase = phase;
        phase_start = last_drawn > 0 ? last_drawn : now - 0.1;
    }
    last_drawn = now;

    char line[160] = "starting";
    if (phase == WM_MAPPING || phase == WM_REDUCING)
        describe_progress(phase == WM_MAPPING ? "map" : "reduce", done, total, now - phase_start,
                          line, sizeof line);
    // A line that wraps could not be erased.
    struct winsize window;
    int columns =
        ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col ? window.ws_col : 80;
    pthread_mutex_lock(&screen);
    if ((bar_drawn |= phase != WM_FINISHED))
        fprintf(stderr, ERASE_LINE "%.*s", phase == WM_FINISHED ? 0 : columns - 1, line);
    pthread_mutex_unlock(&screen);
}

static void replace_bar(const char *prefix, const char *text, const char *suffix) {
    pthread_mutex_lock(&screen);
    fprintf(stderr, "%s%s%s%s", bar_drawn ? ERASE_LINE : "", prefix, text, suffix);
    bar_drawn = false;
    pthread_mutex_unlock(&screen);
}

void erase_progress(void) {
    replace_bar("", "", "");
}

void print_message(void *context, wm_message_kind kind, const char *text) {
    (void)context;
    replace_bar(kind == WM_LOG ? "" : "warpmill: ", text, "\n");
    if (kind == WM_FATAL)
        end_stalled_run();
}

static void print_limit(const wm_run *run) {
    const char *activity, *limit;
    double seconds, most, all = 0;
    for (size_t i = 0; wm_run_time_at(run, i, &activity, &seconds); i++)
        all += seconds;
    if (!wm_run_time_at(run, 0, &limit, &most))
        return;
    begin_line("warpmill");
    fprintf(stderr, "Limited by %s, with %.0f%% of the time\n", limit, 100 * most / all);
}

// Scripts and tools read this layout, which is Hadoop's.
static void print_all_counters(const wm_run *run) {
    const char *group, *name, *previous = "";
    int64_t value;
    size_t count = 0;
    while (wm_run_counter_at(run, count, &group, &name, &value))
        count++;
    begin_line("mapreduce.Job");
    fprintf(stderr, "Counters: %zu\n", count);
    for (size_t i = 0; wm_run_counter_at(run, i, &group, &name, &value); previous = group, i++) {
        if (strcmp(group, previous) != 0)
            fprintf(stderr, "\t%s\n", group);
        fprintf(stderr, "\t\t%s=%" PRId64 "\n", name, value);
    }
}

static bool is_routine(const char *group, const char *name, int64_t value) {
    static const char *const routine[] = {"Combine input records", "Combine output records",
                                          "Reduce input groups", "Reduce input records"};
    if (strcmp(group, "Map-Reduce Framework") != 0)
        return fnmatch("File * Format Counters", group, 0) == 0;
    for (size_t i = 0; i < sizeof routine / sizeof *routine; i++)
        if (strcmp(name, routine[i]) == 0)
            return true;
    return value == 0 && !strstr(name, "put records");
}

static void print_main_counters(const wm_run *run) {
    const char *group, *name;
    int64_t value;
    for (size_t i = 0; wm_run_counter_at(run, i, &group, &name, &value); i++)
        if (!is_routine(group, name, value))
            fprintf(stderr, "%s: %" PRId64 "\n", name, value);
}

static int64_t count_bytes_read(const wm_run *run) {
    const char *group, *name;
    int64_t value;
    for (size_t i = 0; wm_run_counter_at(run, i, &group, &name, &value); i++)
        if (strcmp(group, "File Input Format Counters") == 0)
            return value;
    return 0;
}

void print_summary(const wm_run *run, const char *output, double seconds, bool verbose) {
    const int64_t bytes_read = count_bytes_read(run);
    if (verbose || is_hadoop || !isatty(STDERR_FILENO))
        print_all_counters(run);
    else
        print_main_counters(run);
    print_limit(run);
    char amount[16];
    bool to_folder = strcmp(output, "-") != 0;
    begin_line("warpmill");
    fprintf(stderr, "%s%s in %.2f s on %s%s%s\n", bytes_read ? "Read " : "Finished",
            bytes_read ? format_bytes((double)bytes_read, amount) : "", seconds, wm_run_device(run),
            to_folder ? "; the output is in " : "", to_folder ? output : "");
}
