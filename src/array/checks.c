/* The host's side of the checking mode. job/kernels/checks.h is the kernel's. */
#include "array/queue.h"

#include <string.h>

static const wm__kernel_source *source_of(const wm__task *task) {
    return &((const wm_kernel *)task->work->context)->source;
}

static wm__place as_bytes(void *at, size_t size, bool is_on_device) {
    return (wm__place){at, {.to = {1, 1, (int64_t)size}}, is_on_device};
}

wm_status wm__begin_check(wm__array_worker *worker, const wm__task *task, wm__checker *checker) {
    const wm__work *work = task->work;
    const wm__annotation *annotation = &source_of(task)->annotation;
    wm__check check = {.first.thread = UINT64_MAX, .count = (uint32_t)work->nranges};
    memcpy(check.ranges, work->ranges, sizeof check.ranges);
    for (int i = 0; i < annotation->nparameters; i++) {
        if (!annotation->parameters[i].is_array)
            continue;
        const wm__operand *operand = &work->operands[work->operand_of[i]];
        const wm__box *held = &task->shares[work->operand_of[i]].needed;
        wm__block *touched = &checker->touched[i];
        // What is only written has not been fetched, so all of it must be.
        if (operand->is_written && !operand->is_read && wm__volume(held)) {
            WM__TRY(wm__take_room(worker, wm__volume(held), touched));
            WM__TRY(wm__fill_box(worker, 0, held, 1, &(wm__place){touched->at, *held, true}));
        }
        check.arrays[i].held = *held;
        check.arrays[i].touched = (uint8_t *)touched->at;
    }
    WM__TRY(wm__take_room(worker, sizeof check, &checker->block));
    const wm__place from = as_bytes(&check, sizeof check, false);
    return wm__copy_box(worker, &from, &from.box, 1,
                        &(wm__place){checker->block.at, from.box, true});
}

static wm_status report_stray(const wm__task *task, const wm__stray_access *stray) {
    const wm__kernel_source *source = source_of(task);
    const wm__operand *operand = &task->work->operands[task->work->operand_of[stray->parameter]];
    const wm_array *array = operand->array;
    char index[WM__SHAPE_BYTES], thread[WM__SHAPE_BYTES], shape[WM__SHAPE_BYTES];
    bool is_in_array = true;
    for (int axis = 0; axis < WM__AXES; axis++)
        is_in_array &= stray->index[axis] >= 0 && stray->index[axis] < array->whole.to[axis];
    return wm__fail(
        WM_EJOB, "%s:%u: thread (%s) of the kernel %s touches %s[%s], %s(%s)%s\n    %s",
        stray->file, stray->line,
        wm__print_numbers(stray->global, source->annotation.dimensions, thread), source->name,
        source->annotation.parameters[stray->parameter].name,
        wm__print_numbers(stray->index + wm__first_axis(array), array->shape.dimensions, index),
        is_in_array ? "of an array of the shape " : "outside that array's shape ",
        wm__print_numbers(array->shape.size, array->shape.dimensions, shape),
        !is_in_array          ? "; test the index first"
        : operand->is_reduced ? ", outside its annotation or without wm_reduce; mend one of them"
                              : ", outside its annotation; mend the kernel, or widen that",
        source->annotation.text);
}

static wm_status find_untouched(wm__array_worker *worker, const wm__task *task, int parameter,
                                char *touched) {
    const wm__work *work = task->work;
    const wm_array *array = work->operands[work->operand_of[parameter]].array;
    const wm__place from = {touched, task->shares[work->operand_of[parameter]].needed, true};
    WM__TRY(wm__open_staging_buffer(worker));
    WM__EACH_SLICE (slice, &from.box, worker->queue->staging_bytes) {
        char text[WM__SHAPE_BYTES];
        int64_t index[WM__AXES];
        WM__TRY(wm__copy_box(worker, &from, &slice, 1,
                             &(wm__place){worker->staging_buffer, slice, false}));
        const char *missed = memchr(worker->staging_buffer, 0, wm__volume(&slice));
        if (!missed)
            continue;
        wm__index_in(&slice, (uint64_t)(missed - worker->staging_buffer), index);
        wm__describe(
            "it never writes %s[%s]; write every element that the annotation names, or "
            "say readwrite to keep the others",
            source_of(task)->annotation.parameters[parameter].name,
            wm__print_numbers(index + wm__first_axis(array), array->shape.dimensions, text));
        return wm__blame_kernel(source_of(task), WM_EJOB);
    }
    return WM_OK;
}

wm_status wm__end_check(wm__array_worker *worker, const wm__task *task, wm__checker *checker,
                        wm_status status) {
    wm__stray_access stray = {0};
    const wm__place to = as_bytes(&stray, sizeof stray, false);
    if (status == WM_OK)
        status =
            wm__copy_box(worker, &(wm__place){checker->block.at, to.box, true}, &to.box, 1, &to);
    if (status == WM_OK && stray.thread != UINT64_MAX)
        status = report_stray(task, &stray);
    for (int i = 0; i < WM__MOST_PARAMETERS; i++) {
        if (status == WM_OK && checker->touched[i].at)
            status = find_untouched(worker, task, i, checker->touched[i].at);
        wm__give_back(&checker->touched[i]);
    }
    wm__give_back(&checker->block);
    return status;
}
