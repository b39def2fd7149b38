/* Gives a kernel's annotation the numbers of a launch, and refuses one whose threads would meet. */
#include "array/main_calls.h"
#include "array/queue.h"
#include "base/hash.h"
#include "engine/run/run.h"

#include <inttypes.h>
#include <string.h>

#define MOST_THREADS 0x1p50

static const char *name_of(wm__parameter_type type) {
    for (wm_type each = WM_INT8; each <= WM_FLOAT64; each++) {
        const wm__parameter_type known = wm__element_types[each].as;
        if (known.bytes == type.bytes && known.is_float == type.is_float &&
            known.is_signed == type.is_signed)
            return wm__element_types[each].name;
    }
    return "another type";
}

static bool fits(wm__parameter_type type, bool is_negative, uint64_t size) {
    const uint64_t greatest = UINT64_MAX >> (64 - 8 * type.bytes + type.is_signed);
    return type.is_float ||
           (is_negative ? type.is_signed && size - 1 <= greatest : size <= greatest);
}

// ---- The arguments ----

static wm_status take_grid(const wm_kernel *kernel, wm_shape shape, wm__work *work) {
    const wm__annotation *annotation = &kernel->source.annotation;
    const bool has_blocks =
        kernel->source.is_cuda || annotation->binds[WM__BLOCK] || annotation->binds[WM__LOCAL];
    wm__grid *grid = &work->grid;
    double threads = 1;
    if (shape.dimensions != annotation->dimensions)
        return wm__fail(WM_EARGUMENT, "the annotation binds %d dimensions, but the grid has %d",
                        annotation->dimensions, shape.dimensions);
    grid->shares_in_blocks = kernel->source.is_cuda && annotation->binds[WM__BLOCK];
    for (int d = 0; d < WM__AXES; d++) {
        const int64_t size = d < shape.dimensions ? shape.size[d] : 1;
        if (size < 0 || (threads *= (double)wm__greater(size, 1)) > MOST_THREADS)
            return wm__fail(WM_EARGUMENT,
                            "a grid's sizes are from 0, and it has up to 2^50 threads");
        work->args.grid[d] = grid->size[d] = size;
        work->args.block[d] = grid->block[d] = has_blocks ? kernel->block[d] : 1;
        work->args.blocks[d] = (size + grid->block[d] - 1) / grid->block[d];
        if (kernel->source.is_cuda && work->args.blocks[d] > UINT32_MAX)
            return wm__fail(WM_EARGUMENT, "blockIdx counts under 2^32 blocks; make them larger");
    }
    return WM_OK;
}

static bool is_changed(const wm__kernel_source *source, const wm_argument *given,
                       const wm_array *array) {
    for (int i = 0; i < source->annotation.nparameters; i++) {
        if (source->annotation.parameters[i].binding != WM__UNBOUND)
            continue;
        if (given->kind == WM_AN_ARRAY && given->as.array == array && !source->types[i].is_const)
            return true;
        given++;
    }
    return false;
}

// One that is only read is fetched for each parameter, and not in one box around them all.
static int find_operand(wm__work *work, wm_array *array, bool is_single) {
    for (int i = 0; is_single && i < work->noperands; i++)
        if (work->operands[i].array == array)
            return i;
    return wm__add_operand(work, array);
}

static wm_status take_array(const wm__kernel_source *source, int index, const wm_argument *all,
                            const wm_argument *given, wm__work *work) {
    const char *name = source->annotation.parameters[index].name;
    const wm__parameter_type type = source->types[index];
    wm_array *array = given->kind == WM_AN_ARRAY ? given->as.array : NULL;
    if (!array || array->queue != work->queue)
        return wm__fail(WM_EARGUMENT, "%s takes an array of the kernel's queue", name);
    const char *held = wm__element_types[array->type].name;
    if (strcmp(held, name_of(type)) != 0 || array->shape.dimensions != type.dimensions)
        return wm__fail(WM_EARGUMENT,
                        "%s takes a %d-dimensional array of %s, not a %d-dimensional one of %s",
                        name, type.dimensions, name_of(type), array->shape.dimensions, held);
    work->operand_of[index] = find_operand(work, array, is_changed(source, all, array));
    memcpy(work->args.arguments[index].sizes, array->whole.to, sizeof array->whole.to);
    return WM_OK;
}

static wm_status take_number(const char *name, wm__parameter_type type, const wm_argument *given,
                             wm__argument *taken) {
    if (given->kind == WM_AN_ARRAY || (given->kind == WM_A_FLOAT && !type.is_float))
        return wm__fail(WM_EARGUMENT, "%s takes %s, not %s", name,
                        type.is_float ? "a number" : "an integer",
                        given->kind == WM_AN_ARRAY ? "an array" : "a float");
    const bool is_negative = given->kind == WM_AN_INTEGER && given->as.integer < 0;
    const uint64_t size = is_negative ? -given->as.natural : given->as.natural;
    if (!fits(type, is_negative, size))
        return wm__fail(WM_EARGUMENT, "%s%" PRIu64 " does not fit %s, which is %s; change its type",
                        is_negative ? "-" : "", size, name, name_of(type));
    if (!type.is_float)
        taken->as.integer = given->as.integer;
    else if (given->kind == WM_A_FLOAT)
        taken->as.real = given->as.real;
    else
        taken->as.real = is_negative ? -(double)size : (double)size;
    return WM_OK;
}

static wm_status check_index(const wm__work *work, const wm__kernel_parameter *bound,
                             wm__parameter_type type) {
    const int d = bound->dimension;
    const int64_t counts[] = {work->args.blocks[d] * work->grid.block[d], work->args.blocks[d],
                              work->grid.block[d]};
    return fits(type, false, (uint64_t)wm__greater(counts[bound->binding] - 1, 0))
               ? WM_OK
               : wm__fail(WM_EARGUMENT,
                          "the grid is too large for %s, which is %s; make it int64_t", bound->name,
                          name_of(type));
}

static wm_status take_arguments(const wm__kernel_source *source, const wm_argument *all,
                                size_t count, wm__work *work) {
    const wm_argument *given = all;
    const wm__annotation *annotation = &source->annotation;
    size_t wanted = 0;
    for (int i = 0; i < annotation->nparameters; i++)
        wanted += annotation->parameters[i].binding == WM__UNBOUND;
    if (count != wanted)
        return wm__fail(WM_EARGUMENT, "it takes %zu arguments beside its indices, not %zu", wanted,
                        count);
    for (int i = 0; i < annotation->nparameters; i++) {
        const wm__kernel_parameter *parameter = &annotation->parameters[i];
        if (parameter->binding != WM__UNBOUND)
            WM__TRY(check_index(work, parameter, source->types[i]));
        else if (parameter->is_array)
            WM__TRY(take_array(source, i, all, given++, work));
        else
            WM__TRY(
                take_number(parameter->name, source->types[i], given++, &work->args.arguments[i]));
    }
    return WM_OK;
}

// ---- The annotation ----

// Adds a multiple of one form to another. False if that overflows.
static bool add_multiple(wm__linear *sum, const wm__linear *form, int64_t times) {
    int64_t *to = (int64_t *)sum, product;
    const int64_t *from = (const int64_t *)form;
    for (size_t i = 0; i < sizeof *sum / sizeof *to; i++)
        if (__builtin_mul_overflow(from[i], times, &product) ||
            __builtin_add_overflow(to[i], product, &to[i]))
            return false;
    return true;
}

static bool evaluate(const wm__work *work, const wm__term *terms, int index, wm__linear *forms) {
    const wm__term *term = &terms[index];
    wm__linear *form = &forms[index];
    *form = (wm__linear){term->kind == WM__SCALAR ? work->args.arguments[term->left].as.integer
                                                  : term->number,
                         {0},
                         {0}};
    if (term->kind == WM__BOUND) {
        form->block[term->right] =
            term->left == WM__GLOBAL ? work->grid.block[term->right] : term->left == WM__BLOCK;
        form->local[term->right] = term->left != WM__BLOCK;
    }
    if (term->kind < WM__SUM)
        return true;
    const wm__linear *left = &forms[term->left], *right = &forms[term->right];
    if (term->kind == WM__PRODUCT)
        return terms[term->left].varies ? add_multiple(form, left, right->constant)
                                        : add_multiple(form, right, left->constant);
    return add_multiple(form, left, 1) && add_multiple(form, right, term->kind == WM__SUM ? 1 : -1);
}

static wm_status find_ranges(const wm__annotation *annotation, wm__work *work) {
    wm__linear forms[WM__MOST_TERMS];
    for (int i = 0; i < annotation->nterms; i++) {
        if (!evaluate(work, annotation->terms, i, forms) ||
            !wm__is_modest(&forms[i], &work->grid)) {
            wm__point_at(annotation, annotation->terms[i].column,
                         "with these arguments, an index passes 2^59");
            return WM_EARGUMENT;
        }
    }
    for (work->nranges = 0; work->nranges < annotation->nmentions; work->nranges++) {
        const wm__mention *mention = &annotation->mentions[work->nranges];
        const wm_array *array = work->operands[work->operand_of[mention->parameter]].array;
        wm__access_range *range = &work->ranges[work->nranges];
        range->parameter = (uint32_t)mention->parameter;
        range->mode = mention->mode;
        for (int axis = 0; axis < WM__AXES; axis++) {
            const int own = mention->axes ? axis - wm__first_axis(array) : -1;
            if (own >= 0 && mention->from[own] != WM__OPEN_END)
                range->from[axis] = forms[mention->from[own]];
            if (own >= 0 && mention->to[own] != WM__OPEN_END)
                range->to[axis] = forms[mention->to[own]];
            else
                range->to[axis].constant = array->whole.to[axis];
        }
    }
    return WM_OK;
}

// NULL if one thread's use of the first does not meet another's use of the second.
static const char *find_conflict(const wm__work *work, const wm__access_range *a,
                                 const wm__access_range *b) {
    const int operand = work->operand_of[a->parameter];
    if (operand != work->operand_of[b->parameter] || a->mode == WM__READS)
        return NULL;
    if (a->mode == WM__REDUCES || b->mode == WM__REDUCES)
        return a->parameter == b->parameter
                   ? NULL
                   : "an array that is reduced cannot be another argument too; use a second array";
    if (wm__are_apart(a, b, &work->grid, &work->operands[operand].array->whole))
        return NULL;
    return b->mode == WM__READS
               ? "a thread may read here what another writes, so the result would depend on their "
                 "order; write to a second array"
               : "two threads may write the same element here; give each its own, or use reduce";
}

static wm_status settle_operands(const wm__annotation *annotation, wm__work *work) {
    const wm__box all = {.to = {work->grid.size[0], work->grid.size[1], work->grid.size[2]}};
    for (int i = 0; i < work->nranges; i++) {
        const wm__access_range *range = &work->ranges[i];
        wm__operand *operand = &work->operands[work->operand_of[range->parameter]];
        for (int other = 0; other < work->nranges; other++) {
            const char *conflict = find_conflict(work, range, &work->ranges[other]);
            if (conflict) {
                wm__point_at(annotation, annotation->mentions[other].column, "%s", conflict);
                return WM_EARGUMENT;
            }
        }
        operand->operation = annotation->mentions[i].operation;
        if ((operand->is_reduced = range->mode == WM__REDUCES))
            continue;
        operand->is_read |=
            range->mode != WM__WRITES || operand->is_written || !wm__is_dense(range, &work->grid);
        operand->is_written |= range->mode != WM__READS;
        operand->replaced =
            operand->is_read ? (wm__box){0}
                             : wm__accessed_box(range, &work->grid, &all, &operand->array->whole);
    }
    return WM_OK;
}

static wm_status plan(const wm_kernel *kernel, wm_shape grid, const wm_argument *arguments,
                      size_t count, wm__work *work) {
    WM__TRY(take_grid(kernel, grid, work));
    WM__TRY(take_arguments(&kernel->source, arguments, count, work));
    WM__TRY(find_ranges(&kernel->source.annotation, work));
    WM__TRY(settle_operands(&kernel->source.annotation, work));
    WM__TRY(wm__cut(work));
    wm__plan_pieces(work);
    return WM_OK;
}

// An argument that means the same on every rank: an array is its number.
typedef struct {
    uint64_t kind, bits;
} shared_argument;

static void repeat_launch(wm_flow *flow, const wm__main_call *call) {
    const shared_argument *given = call->bytes;
    wm_argument arguments[WM__MOST_PARAMETERS] = {0};
    for (size_t i = 0; i < call->size / sizeof *given; i++) {
        arguments[i] = (wm_argument){(int)given[i].kind, {.natural = given[i].bits}};
        if (given[i].kind == WM_AN_ARRAY)
            arguments[i].as.array = wm__twin_array(flow, given[i].bits);
    }
    wm_launch_with(wm__twin_kernel(flow, call->numbers[0]), call->shape, arguments,
                   call->numbers[1]);
}

// `shared` has room for WM__MOST_PARAMETERS.
static wm__main_call describe_call(const wm_kernel *kernel, wm_shape grid,
                                   const wm_argument *arguments, size_t count,
                                   shared_argument *shared) {
    const size_t kept = wm__min(count, WM__MOST_PARAMETERS);
    for (size_t i = 0; i < kept; i++) {
        const wm_argument *each = &arguments[i];
        shared[i] = (shared_argument){each->kind, each->kind == WM_AN_ARRAY
                                                      ? wm__array_number(each->as.array)
                                                      : each->as.natural};
    }
    return (wm__main_call){"wm_launch",   repeat_launch,   .numbers = {kernel->index, count},
                           .shape = grid, .bytes = shared, .size = kept * sizeof *shared};
}

static bool replays(const wm_kernel *kernel, const wm__main_call *call) {
    wm_flow *flow = kernel->queue->flow;
    if (!wm__has_journal(flow))
        return false;
    uint64_t hash = wm__hash_call(call);
    wm__mix_text(&hash, kernel->source.name);
    wm__mix(&hash, kernel->block, sizeof kernel->block);
    return wm__replays(flow, kernel->source.name, hash, kernel->file);
}

bool wm_launch_with(wm_kernel *kernel, wm_shape grid, const wm_argument *arguments, size_t count) {
    shared_argument shared[WM__MOST_PARAMETERS];
    if (!kernel)
        return false;
    wm_queue *queue = kernel->queue;
    const wm__main_call call = describe_call(kernel, grid, arguments, count, shared);
    __attribute__((cleanup(wm__end_main_call))) const wm__call_scope scope =
        wm__begin_main_call(queue->engine, &call, queue->engine->main && wm__is_crowded(queue));
    if (replays(kernel, &call)) {
        queue->counts[WM__LAUNCHES]++;
        return wm__after_launch(queue->flow, wm__finish);
    }
    // A rank that waited alone would never learn that one which compares the next call has failed.
    if (scope.is_crowded)
        wm__finish(queue);
    wm__work *work = wm__use(queue) ? wm__begin_work_on(queue) : NULL;
    if (!work)
        return false;
    work->run = wm__call_kernel;
    work->context = kernel;
    queue->counts[WM__LAUNCHES]++;
    return wm__submit(work, wm__blame_kernel(&kernel->source,
                                             plan(kernel, grid, arguments, count, work))) &&
           wm__after_launch(queue->flow, wm__finish);
}
