/* The record that map has been called for, and where it lies. */
#ifndef WM_JOB_TASK_RECORD_H
#define WM_JOB_TASK_RECORD_H

#include "task.h"

static inline const wm__segment *wm__find_segment(const wm_task *task) {
    const wm__attempt_args *args = task->args;
    if (!args->nsegments)
        wm__fail_with(task, "only map has a file and an offset, and a dataset has no file; emit "
                            "them from where the file is read");
    uint32_t start = args->starts[args->first + task->call], low = 0, high = args->nsegments;
    while (high - low > 1)
        if (uint32_t middle = (low + high) / 2; args->segments[middle].start <= start)
            low = middle;
        else
            high = middle;
    return &args->segments[low];
}

static inline wm_bytes wm__current_record(const wm_task *task) {
    const wm__attempt_args *args = task->args;
    const uint32_t *start = args->starts + args->first + task->call;
    if (const wm__pair *pair = (const wm__pair *)(args->text + *start); args->is_framed)
        return {(const char *)wm__pair_value(pair), pair->value_bytes};
    return {args->text + *start, wm__record_bytes(args->text, start, args->ending_bytes)};
}

static inline wm_bytes wm_file_name(wm_task *task) {
    if (const auto *head = (const wm__table_head *)task->args->columns;
        wm__has_columns(task) && head->file_name.bytes)
        return wm__spanned(task->args->columns, head->file_name);
    return wm__spanned(task->args->text, wm__find_segment(task)->name);
}

static inline uint64_t wm_offset(wm_task *task) {
    if (task->args->dataset.offsets || wm__has_columns(task))
        return task->args->first_row + task->args->first + task->call;
    const wm__segment *segment = wm__find_segment(task);
    return segment->file_offset + task->args->starts[task->args->first + task->call] -
           segment->start;
}

static inline int64_t wm_record_number(wm_task *task) {
    const bool has_text = !task->args->dataset.offsets && !wm__has_columns(task);
    return (int64_t)wm_offset(task) +
           (has_text ? wm__find_segment(task)->first_number : task->args->first_number);
}

#endif
