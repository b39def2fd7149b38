/* What a run tells of itself, for --trace and --report. */
#ifndef WM_REPORT_FACTS_H
#define WM_REPORT_FACTS_H

#include "base/trace.h"
#include "job/abi.h"

typedef struct {
    const char *name, *colour;
    const char *remedy; /* If it is what limits a job. */
} wm__activity_notes;

extern const wm__activity_notes wm__activities[WM__ACTIVITIES];

typedef struct {
    wm__activity activity;
    double seconds;
} wm__time_share;

typedef struct {
    const char *group;
    char name[WM__COUNTER_NAME_BYTES + 1];
    int64_t value;
} wm__summary_row;

#define WM__FRAMEWORK_COUNTERS "Map-Reduce Framework"
#define WM__INPUT_COUNTERS "File Input Format Counters"
#define WM__OUTPUT_COUNTERS "File Output Format Counters"

enum { WM__HOST_GAUGE, WM__GPU_GAUGE, WM__DISK_GAUGE, WM__GAUGES };

typedef struct {
    uint64_t time, bytes[WM__GAUGES];
} wm__gauge_reading;

typedef struct {
    uint64_t pairs, samples; /* They are equal if the count is exact. */
    uint64_t bytes;
    char job[64], text[256];
} wm__hot_key;

typedef struct {
    uint64_t track, busy_ns;
} wm__worker_time;

enum { WM__MAP_PHASE, WM__REDUCE_PHASE, WM__PHASES };

typedef struct {
    double seconds[WM__PHASES];
    uint64_t records[WM__PHASES], bytes_sent;
} wm__rank_share;

typedef struct {
    uint64_t start, end;
    char job[256];
} wm__step;

/* The same on every rank, but for the steps' times. */
typedef struct {
    WM__ARRAY(wm__step) steps;
    WM__ARRAY(wm__rank_share) of_steps; /* Each rank's, step after step. */
    wm__rank_share *sums;               /* For each rank. */
    unsigned nranks;
    double skew_seconds, straggler_seconds;
} wm__step_log;

/* One rank's. Times are nanoseconds from its start. The buffers are borrowed. */
typedef struct {
    wm__buffer events; /* Track after track. */
    wm__buffer workers, readings;
    wm__buffer traffic;   /* The bytes sent to each rank; or empty. */
    uint64_t millijoules; /* 0 if it is unknown. */
} wm__rank_facts;

/* The report has no matrix of traffic for more. */
enum { WM__MOST_SHOWN_RANKS = 128 };

/* The track of the thread that runs the job, in a wm__event. */
#define WM__MAIN_TRACK UINT32_MAX

typedef struct {
    const char *job, *device;
    uint64_t nanoseconds;
    const wm__time_share *shares; /* One for each activity, the largest first. */
    wm__buffer counters;
    wm__strings input_names; /* The first few. */
    uint64_t inputs;
    wm__buffer keys; /* The largest first. */
    bool hides_keys;
    wm__rank_facts *ranks;
    const wm__step_log *by_rank;
    unsigned nranks;
} wm__facts;

#define WM__TRACE_OPENING "{\"traceEvents\":[\n"
#define WM__TRACE_START                                                                            \
    WM__TRACE_OPENING                                                                              \
    "{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":1,\"args\":{\"name\":\"rank 0\"}}"
#define WM__PAGE_START "<!DOCTYPE html>\n<html lang=en>\n<meta name=generator content=warpmill>\n"

/* The caller checks the text. */
void wm__print_trace(const wm__facts *facts, wm__buffer *text);
void wm__print_page(const wm__facts *facts, wm__buffer *text);

#endif
