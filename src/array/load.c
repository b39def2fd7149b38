/* Reads arrays from files. Each rank reads its own chunks, from wherever a job's inputs can lie. */
#include "array/main_calls.h"
#include "array/queue.h"
#include "engine/run/flows/replay.h"
#include "engine/run/run.h"
#include "format/codecs/decoder.h"
#include "format/npy.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

typedef struct {
    wm_queue *queue;
    wm__input *input;
    wm__npy stored;
    wm_array *array;
} loading;

// ---- The file ----

typedef struct {
    uint32_t position; // ANY_POSITION for all of the list.
    wm__input *found;
} search;

#define ANY_POSITION UINT32_MAX

static wm_status keep_if_wanted(void *context, const wm__input *input) {
    search *wanted = context;
    if (wanted->position != ANY_POSITION && input->position != wanted->position)
        return WM_OK;
    if (wanted->found)
        return wm__fail(WM_EINPUT, "an array is one file, but there are %s and %s; name one",
                        wanted->found->path, input->path);
    if (input->is_stream || input->pairs)
        return wm__fail(
            WM_EINPUT,
            "an array is read out of order, which %s does not allow; save it to a file first",
            input->path);
    return wm__allocated((wanted->found = wm__copy_input(input)) != NULL);
}

static wm_status find_input(wm_queue *queue, const char *path, search *wanted) {
    wm_run *run = queue->run;
    wm__input_list list = {.most_held = UINT64_MAX, .access = &wm__outermost(&run->exec)->access};
    unsigned long number;
    wm_status status = WM_OK;
    if (queue->flow && wm__names_input(path, &number)) {
        wanted->position = (uint32_t)number - 1;
        WM__TRY(wm__check_input_count(queue->flow, wm__max(number, 1)));
        status = wm__each_input(&run->input.list, keep_if_wanted, wanted);
    } else if ((status = wm__list_inputs(path, WM__REFUSE_FOLDERS, &list)) == WM_OK) {
        status = wm__each_input(&list, keep_if_wanted, wanted);
    }
    wm__input_list_free(&list);
    WM__TRY(status);
    return wanted->found ? WM_OK : wm__fail(WM_EINPUT, "%s has no file; name the array's", path);
}

// An encrypted file's input gains its key, and the size of what it holds.
static wm_status open_file(loading *self, const char *path) {
    search wanted = {ANY_POSITION, NULL};
    wm__source source = {0};
    wm_status status = find_input(self->queue, path, &wanted);
    if (status == WM_OK)
        status =
            wm__source_open(&source, wanted.found,
                            (wm__reading){WM__READ_PLAIN, 1, .stop = &self->queue->exec->stop});
    if (status == WM_OK)
        status = wm__allocated((self->input = wm__copy_input(source.input)) != NULL);
    wm__source_close(&source);
    free(wanted.found);
    return status;
}

static wm_status read_header(loading *self) {
    const size_t size = wm__min(self->input->size, WM__MOST_NPY_HEADER_BYTES);
    char *bytes = malloc(size + 1);
    wm__reader reader = {0};
    wm_status status = wm__allocated(bytes);
    if (status == WM_OK && (status = wm__reader_open(&reader, self->input)) == WM_OK &&
        (status = size ? wm__reader_read(&reader, 0, bytes, size) : WM_OK) == WM_OK &&
        (status = wm__parse_npy(bytes, size, &self->stored)) != WM_OK)
        wm__describe("%s: %s", self->input->path, wm_last_error());
    wm__reader_close(&reader);
    free(bytes);
    return status;
}

// ---- Its elements ----

static char kind_of(wm_type type) {
    return *wm__element_types[type].name;
}

// Arrays have no such type, and float32 holds each of its values.
static bool is_float16(const wm__npy *stored) {
    return stored->kind == 'f' && stored->element_bytes == 2;
}

static float widen_float16(uint64_t bits) {
    const int exponent = bits >> 10 & 31, fraction = bits & 1023;
    const float size = exponent == 31  ? (fraction ? NAN : INFINITY)
                       : exponent == 0 ? ldexpf((float)fraction, -24)
                                       : ldexpf((float)(1024 + fraction), exponent - 25);
    return bits >> 15 ? -size : size;
}

static wm_type type_of(const wm__npy *stored) {
    wm_type type = WM_INT8;
    if (is_float16(stored))
        return WM_FLOAT32;
    while (kind_of(type) != stored->kind ||
           wm__element_types[type].as.bytes != stored->element_bytes)
        type++;
    return type;
}

static bool convert(const wm__npy *stored, const char *from, wm__parameter_type type, char *to) {
    const unsigned bytes = stored->element_bytes;
    uint64_t bits =
        stored->is_big_endian ? wm__load_big(from, bytes) : wm__load_little(from, bytes);
    if (stored->kind == 'i' && bytes < 8 && 2 * bits >> 8 * bytes)
        bits |= UINT64_MAX << 8 * bytes;
    if (!type.is_float) {
        const uint64_t greatest = UINT64_MAX >> (64 - 8 * type.bytes + type.is_signed);
        memcpy(to, &bits, type.bytes);
        return stored->kind == 'i' && (int64_t)bits < 0 ? type.is_signed && ~bits <= greatest
                                                        : bits <= greatest;
    }
    const union {
        uint64_t bits;
        float narrow;
        double wide;
    } as = {bits};
    // It holds every 64-bit integer, so nothing is rounded twice.
    const long double real = stored->kind == 'i'   ? (long double)(int64_t)bits
                             : stored->kind == 'u' ? (long double)bits
                             : bytes == 2          ? widen_float16(bits)
                             : bytes == 4          ? as.narrow
                                                   : as.wide;
    memcpy(to, type.bytes == 4 ? (void *)&(float){(float)real} : &(double){(double)real},
           type.bytes);
    return true;
}

typedef struct {
    wm__reader reader;
    uint64_t start;
} opened_file;

static wm_status read_elements(void *context, uint64_t offset, char *to, size_t size) {
    opened_file *file = context;
    return wm__reader_read(&file->reader, file->start + offset, to, size);
}

static wm__box as_stored(const loading *self, const wm__box *box) {
    wm__box turned = *box;
    for (int axis = 0; self->stored.is_by_columns && axis < WM__AXES; axis++) {
        turned.from[axis] = box->from[2 - axis];
        turned.to[axis] = box->to[2 - axis];
    }
    return turned;
}

static wm_status read_box(const loading *self, const wm__box *box, char *to) {
    const wm__box whole = as_stored(self, &self->array->whole), part = as_stored(self, box);
    opened_file file = {.start = self->stored.header_bytes};
    wm_status status = wm__reader_open(&file.reader, self->input);
    file.reader.stop = &self->queue->exec->stop;
    if (status == WM_OK)
        status = wm__read_rows(&whole, &part, self->stored.element_bytes, to, read_elements, &file);
    wm__reader_close(&file.reader);
    return status;
}

static wm_status convert_box(const loading *self, const wm__box *box, const char *from, char *to) {
    const wm__element_type *type = &wm__element_types[self->array->type];
    const int64_t planes = wm__width(box, 0), rows = wm__width(box, 1), columns = wm__width(box, 2);
    for (int64_t i = 0; i < planes * rows * columns; i++, to += type->as.bytes) {
        const int64_t at[] = {i / columns / rows, i / columns % rows, i % columns};
        const int64_t stored =
            self->stored.is_by_columns ? (at[2] * rows + at[1]) * planes + at[0] : i;
        if (convert(&self->stored, from + stored * self->stored.element_bytes, type->as, to))
            continue;
        char text[WM__SHAPE_BYTES];
        int64_t index[WM__AXES];
        wm__index_in(box, (uint64_t)i, index);
        return wm__fail(WM_EINPUT, "%s: the element [%s] does not fit %s; load it as a wider type",
                        self->input->path,
                        wm__print_numbers(index + wm__first_axis(self->array),
                                          self->array->shape.dimensions, text),
                        type->name);
    }
    return WM_OK;
}

static wm_status supply(void *context, const wm__box *box, char *elements) {
    const loading *self = context;
    const wm__npy *stored = &self->stored;
    if (!stored->is_by_columns && !stored->is_big_endian && !is_float16(stored) &&
        type_of(stored) == self->array->type)
        return read_box(self, box, elements);
    char *raw = malloc(wm__volume(box) * stored->element_bytes);
    wm_status status = wm__allocated(raw);
    if (status == WM_OK && (status = read_box(self, box, raw)) == WM_OK)
        status = convert_box(self, box, raw, elements);
    free(raw);
    return status;
}

// ---- The whole ----

static wm_status check_size(const loading *self) {
    const wm__npy *stored = &self->stored;
    char shape[WM__SHAPE_BYTES];
    double bytes = stored->element_bytes;
    for (int d = 0; d < stored->shape.dimensions; d++)
        bytes *= (double)stored->shape.size[d];
    return bytes == (double)(self->input->size - stored->header_bytes)
               ? WM_OK
               : wm__fail(WM_EINPUT,
                          "%s has %" PRIu64 " bytes of elements, but the shape (%s) of %s needs "
                          "%.0f; it is cut short, or holds something else",
                          self->input->path, self->input->size - stored->header_bytes,
                          wm__print_numbers(stored->shape.size, stored->shape.dimensions, shape),
                          is_float16(stored) ? "float16" : wm__element_types[type_of(stored)].name,
                          bytes);
}

static wm_status describe_npy(loading *self, wm_type *type) {
    WM__TRY(read_header(self));
    *type = *type == WM_AS_STORED ? type_of(&self->stored) : *type;
    return self->stored.kind == 'f' && *type > WM_AS_STORED && *type < WM_FLOAT32
               ? wm__fail(WM_EINPUT,
                          "%s holds floats, where integers are wanted; convert it with astype",
                          self->input->path)
               : WM_OK;
}

static wm_status describe_raw(loading *self, wm_type type, wm_shape shape) {
    const bool is_open = shape.size[0] == -1;
    shape.size[0] = is_open ? 1 : shape.size[0];
    WM__TRY(wm__check_array(type, shape));
    uint64_t row_bytes = wm__element_types[type].as.bytes;
    for (int d = 1; d < shape.dimensions; d++)
        row_bytes *= (uint64_t)shape.size[d];
    if (is_open)
        shape.size[0] = row_bytes ? (int64_t)wm__divide_up(self->input->size, row_bytes) : 0;
    self->stored = (wm__npy){kind_of(type), wm__element_types[type].as.bytes, .shape = shape};
    return WM_OK;
}

static bool describe(loading *self, const char *path, wm_type *type, const wm_shape *shape) {
    wm_queue *queue = self->queue;
    return wm__keep(queue, open_file(self, path)) &&
           wm__keep(queue, shape ? describe_raw(self, *type, *shape) : describe_npy(self, type)) &&
           wm__keep(queue, check_size(self));
}

static bool answer_kind(wm_flow *flow, wm_type *type, wm_shape *shape) {
    int64_t numbers[] = {*type, shape->dimensions, shape->size[0], shape->size[1], shape->size[2]};
    const bool is_well = wm__answer(flow, numbers, sizeof numbers);
    *type = (wm_type)numbers[0];
    *shape = (wm_shape){(int)numbers[1], {numbers[2], numbers[3], numbers[4]}};
    return is_well;
}

// `shape` is NULL for a .npy file.
static wm_array *load(wm_queue *queue, const wm__main_call *call, wm_type type,
                      const wm_shape *shape) {
    const char *path = call->texts[0], *distribution = call->texts[1];
    const bool is_replayed = wm__replays_on(queue, call->function, call);
    loading self = {queue, .input = NULL};
    if (queue && !is_replayed && !wm__names_input(path, &(unsigned long){0}))
        wm__note_array_file(queue->flow, path, false);
    if (wm__use(queue) && (is_replayed || describe(&self, path, &type, shape)) &&
        answer_kind(queue->flow, &type, &self.stored.shape) &&
        (self.array = wm__new_array(queue, type, self.stored.shape, distribution)) && !is_replayed)
        wm__fill_array(self.array, supply, &self);
    const bool is_loaded = wm__finish(queue);
    free(self.input);
    return is_loaded ? self.array : NULL;
}

static void repeat_load(wm_flow *flow, const wm__main_call *call) {
    wm_array_load(wm_flow_queue(flow), call->texts[0], (wm_type)call->numbers[0], call->texts[1]);
}

wm_array *wm_array_load(wm_queue *queue, const char *path, wm_type type, const char *distribution) {
    WM__MAIN_CALL(wm__engine_of_queue(queue), repeat_load, .texts = {path, distribution},
                  .numbers = {type});
    return load(queue, call_scope.call, type, NULL);
}

static void repeat_load_raw(wm_flow *flow, const wm__main_call *call) {
    wm_array_load_raw(wm_flow_queue(flow), call->texts[0], (wm_type)call->numbers[0], call->shape,
                      call->texts[1]);
}

wm_array *wm_array_load_raw(wm_queue *queue, const char *path, wm_type type, wm_shape shape,
                            const char *distribution) {
    WM__MAIN_CALL(wm__engine_of_queue(queue), repeat_load_raw, .texts = {path, distribution},
                  .numbers = {type}, .shape = shape);
    return load(queue, call_scope.call, type, &shape);
}
