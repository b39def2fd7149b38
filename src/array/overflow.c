/* Stops a launch whose reduction of signed integers does not fit their type. Kernels raise a flag
 * on the device. That ends the queue, so the flag is never lowered. */
#include "array/queue.h"

static const wm__box flag_box = {.to = {1, 1, 1}};

static bool may_overflow(const wm__work *work) {
    for (const wm__operand *each = work->operands; each < work->operands + work->noperands;
         each++) {
        const wm__parameter_type type = wm__element_types[each->array->type].as;
        if (each->is_reduced && type.is_signed && !type.is_float)
            return true;
    }
    return false;
}

static wm__place flag_of(const wm__array_worker *worker) {
    return (wm__place){(char *)worker->overflow, flag_box, true};
}

wm_status wm__open_overflow_flag(wm__array_worker *worker, const wm__work *work) {
    const wm__device *device = worker->queue->device;
    if (worker->overflow || !may_overflow(work))
        return WM_OK;
    WM__TRY(device->backend->allocate(device->handle, sizeof *worker->overflow,
                                      (void **)&worker->overflow));
    const wm__place flag = flag_of(worker);
    return wm__fill_box(worker, 0, &flag_box, sizeof *worker->overflow, &flag);
}

void wm__close_overflow_flag(wm__array_worker *worker) {
    const wm__device *device = worker->queue->device;
    if (worker->overflow)
        device->backend->release(device->handle, worker->overflow, sizeof *worker->overflow);
}

static int parameter_of(const wm__work *work, const wm__annotation *annotation, int operand) {
    int parameter = 0;
    while (!annotation->parameters[parameter].is_array || work->operand_of[parameter] != operand)
        parameter++;
    return parameter;
}

wm_status wm__check_overflow(wm__array_worker *worker, const wm__work *work, int operand) {
    const wm__place flag = flag_of(worker);
    uint32_t raised = 0;
    if (!may_overflow(work))
        return WM_OK;
    WM__TRY(wm__copy_box(worker, &flag, &flag_box, sizeof raised,
                         &(wm__place){(char *)&raised, flag_box, false}));
    if (!raised)
        return WM_OK;
    const wm__kernel_source *source = &((const wm_kernel *)work->context)->source;
    const int parameter =
        operand < 0 ? (int)raised - 1 : parameter_of(work, &source->annotation, operand);
    const wm_type type = work->operands[work->operand_of[parameter]].array->type;
    wm__describe("what is reduced into %s does not fit %s; give that array the type %s",
                 source->annotation.parameters[parameter].name, wm__element_types[type].name,
                 type == WM_INT64 ? "float64" : "int64");
    return wm__blame_kernel(source, WM_EJOB);
}
