/* The checking mode: holds each access to the annotation. */
#ifndef WM_JOB_KERNELS_CHECKS_H
#define WM_JOB_KERNELS_CHECKS_H

static inline int64_t wm__evaluate(const wm__linear &form, const wm__thread_index &thread) {
    int64_t sum = form.constant;
    for (int d = 0; d < WM__AXES; d++)
        sum += form.block[d] * thread.block[d] + form.local[d] * thread.local[d];
    return sum;
}

static inline bool wm__is_annotated(const wm__context &context, const int64_t *index) {
    const wm__check *check = context.args->check;
    for (const wm__access_range *range = check->ranges; range < check->ranges + check->count;
         range++) {
        bool is_inside = range->parameter == context.parameter;
        for (int axis = 0; is_inside && axis < WM__AXES; axis++)
            is_inside = index[axis] >= wm__evaluate(range->from[axis], *context.thread) &&
                        index[axis] < wm__evaluate(range->to[axis], *context.thread);
        if (is_inside)
            return true;
    }
    return false;
}

// The lowest thread's first is kept, so that every run reports the same one.
static inline void wm__report_stray(const wm__context &context, const int64_t *index,
                                    const wm__index &where) {
    volatile wm__stray_access *first = &context.args->check->first;
    uint32_t *lock = &context.args->check->first.lock;
    uint64_t thread = 0;
    for (int d = 0; d < WM__AXES; d++)
        thread =
            thread * (context.args->grid[d] + context.args->block[d]) + context.thread->global[d];
    for (bool is_done = false; !is_done && thread < first->thread;) {
        if (!(is_done = wm__swap_if<true>(lock, 0u, 1u)))
            continue;
        if (thread < first->thread) {
            const char *name = where.file;
            for (const char *at = name; *at; at++)
                name = *at == '/' ? at + 1 : name;
            for (int i = 0; i < WM__FILE_NAME_BYTES - 1; i++, name += *name != '\0')
                first->file[i] = *name;
            for (int axis = 0; axis < WM__AXES; axis++)
                first->index[axis] = index[axis],
                first->global[axis] = context.thread->global[axis];
            first->thread = thread, first->parameter = context.parameter, first->line = where.line;
        }
        wm__release<true>(lock, 0);
    }
}

WM__OUT_OF_LINE static bool wm__check_access(const wm__context &context, const int64_t *index,
                                             bool reduces, const wm__index &where) {
    const auto &array = context.args->check->arrays[context.parameter];
    bool is_allowed = reduces == (context.operation >= 0) && wm__is_annotated(context, index);
    int64_t element = 0;
    for (int axis = 0; axis < WM__AXES; axis++) {
        const int64_t from = array.held.from[axis], to = array.held.to[axis];
        is_allowed &= index[axis] >= from && index[axis] < to;
        element = is_allowed ? element * (to - from) + index[axis] - from : 0;
    }
    if (!is_allowed)
        wm__report_stray(context, index, where);
    else if (array.touched)
        array.touched[element] = 1;
    return is_allowed;
}

#endif
