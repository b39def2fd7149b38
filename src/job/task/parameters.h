/* job.h's parameters: what -D gives a job. */
#ifndef WM_JOB_TASK_PARAMETERS_H
#define WM_JOB_TASK_PARAMETERS_H

#include "task.h"

static inline wm_bytes wm_param(wm_task *task, wm_bytes name, wm_bytes fallback) {
    const char *settings = task->args->settings;
#pragma unroll 1
    for (uint32_t i = 0; i < task->args->nparameters; i++) {
        const wm__parameter *parameter = (const wm__parameter *)settings + i;
        if (!wm_equal(wm__spanned(settings, parameter->name), name))
            continue;
        if (i < WM__WATCHED_PARAMETERS && !(task->args->outcome->parameters_read >> i & 1))
            wm__set_flags(&task->args->outcome->parameters_read, 1u << i);
        return wm__spanned(settings, parameter->value);
    }
    return fallback;
}

static inline wm_bytes wm_param(wm_task *task, wm_bytes name) {
    wm_bytes value = wm_param(task, name, {});
    if (!value.data)
        wm__fail_about(*task, "the job needs a parameter; add -D ", name, "=VALUE");
    return value;
}

template <class Number>
WM__OUT_OF_LINE static Number wm__param_as(wm_task task, wm_bytes name, Number number) {
    const wm_bytes value = wm_param(&task, name, {});
    if constexpr (wm__is_float<Number>) {
        if (value.data && !wm_parse_double(value, &number))
            wm__fail_about(task, "-D ", name, " must be a number");
    } else if (value.data && !wm_parse_int(value, &number)) {
        wm__fail_about(task, "-D ", name, " must be a whole number");
    }
    return number;
}

static inline int64_t wm_param_int(wm_task *task, wm_bytes name, int64_t fallback) {
    return wm__param_as(*task, name, fallback);
}

static inline double wm_param_double(wm_task *task, wm_bytes name, double fallback) {
    return wm__param_as(*task, name, fallback);
}

#endif
