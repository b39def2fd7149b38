#include "engine/exec/gauges.h"

#include "base/host/energy.h"
#include "base/host/host.h"
#include "engine/exec/exec.h"

enum { LEAST_INTERVAL_NS = 1000000, MOST_READINGS = 512 };

// Keeps the peaks, and shows none before it came.
static void halve(wm__gauges *gauges) {
    wm__gauge_reading *readings = gauges->readings.items;
    for (size_t i = 0; i < MOST_READINGS / 2; i++) {
        readings[i].time = readings[2 * i + 1].time;
        for (int gauge = 0; gauge < WM__GAUGES; gauge++)
            readings[i].bytes[gauge] =
                wm__max(readings[2 * i].bytes[gauge], readings[2 * i + 1].bytes[gauge]);
    }
    wm__resize(&gauges->readings.buffer, MOST_READINGS / 2 * sizeof *readings);
    gauges->interval_ns = readings[MOST_READINGS / 2 - 1].time / (MOST_READINGS / 2);
}

// Without memory, the reading is left out.
static void take_reading(wm__exec *exec, wm__timeline *timeline) {
    wm__gauges *gauges = &timeline->gauges;
    wm_engine *engine = exec->job->engine;
    const bool on_gpu = engine->chosen == &engine->gpu;
    if (on_gpu && !gauges->has_seen_gpu)
        gauges->first_millijoules = wm__gpu_millijoules(engine->gpu.info.bus_id);
    gauges->has_seen_gpu = on_gpu;
    if (WM__SIZE(gauges->readings) == MOST_READINGS)
        halve(gauges);
    const wm__gauge_reading reading = {wm__now_ns() - timeline->start,
                                       {wm__resident_bytes(),
                                        on_gpu ? wm__device_held(&engine->gpu, false) : 0,
                                        exec->disk.bytes}};
    WM__PUSH(gauges->readings, reading);
}

static bool is_due(const wm__timeline *timeline) {
    const wm__gauges *gauges = &timeline->gauges;
    if (!gauges->readings.buffer.size)
        return true;
    const wm__gauge_reading *last = WM__END(gauges->readings) - 1;
    return wm__now_ns() - timeline->start - last->time >
           wm__max(gauges->interval_ns, LEAST_INTERVAL_NS);
}

void wm__read_gauges(wm__exec *exec) {
    wm__exec *outermost = wm__outermost(exec);
    wm__timeline *timeline = &outermost->timeline;
    if (!outermost->settings.report.size || !timeline->tracks)
        return;
    pthread_mutex_lock(&outermost->progress.lock);
    if (is_due(timeline))
        take_reading(exec, timeline);
    pthread_mutex_unlock(&outermost->progress.lock);
}

uint64_t wm__finish_gauges(wm__exec *exec) {
    const wm__gauges *gauges = &exec->timeline.gauges;
    const bool has_start = gauges->first_millijoules;
    if (!exec->settings.report.size)
        return 0;
    take_reading(exec, &exec->timeline);
    const uint64_t last = has_start ? wm__gpu_millijoules(exec->job->engine->gpu.info.bus_id) : 0;
    return last - wm__min(last, gauges->first_millijoules);
}
