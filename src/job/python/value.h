/* A Python value, and the state of one call of a job in Python.
 *
 * Each py_ function does exactly what CPython would, or gives the call up: see call.h. */
#ifndef WM_JOB_PYTHON_VALUE_H
#define WM_JOB_PYTHON_VALUE_H

#include "task.h"

namespace wm__py {

// values.py has the same numbers. From STR on, a value's bits are an address.
// clang-format off
enum : uint8_t {
    UNBOUND, NONE, BOOL, INT, FLOAT, STR, BYTES, BIG, PATTERN, TUPLE, LIST, DICT, SET, KEYS,
    VALUES, ITEMS, MATCH, ITERATOR, BUILDER,
};
// The exceptions that are raised here. job.py has their classes.
enum : uint32_t {
    VALUE_ERROR = 1, KEY_ERROR = 2, INDEX_ERROR = 4, ZERO_DIVISION_ERROR = 8, JSON_ERROR = 16,
    STOP_ITERATION = 32, TYPE_ERROR = 64, ATTRIBUTE_ERROR = 128,
};
// clang-format on

// It is two plain words, since a CPU's compiler would put smaller fields together in memory.
struct value {
    uint64_t bits, facts;

    value() = default;
    constexpr value(uint64_t own_bits, uint32_t size, uint32_t tag, bool is_narrow = false)
        : bits(own_bits), facts(size | (uint64_t)(tag | (uint32_t)is_narrow << 8) << 32) {}

    uint32_t size() const { return (uint32_t)facts; } // A text's bytes.
    uint32_t tag() const { return (uint8_t)(facts >> 32); }
    // Each byte is known to be a character. A str is always valid UTF-8.
    bool is_narrow() const { return facts >> 40; }
};

// The latest wide text that was indexed, so that a walk by index takes linear time.
struct place {
    uint64_t bits;
    uint32_t size, characters, index, offset;
};

struct context {
    wm_task task; // A copy, for scratch memory. The caller's own emits.
    const char *constants;
    char *next, *end;
    uint64_t taken, most_taken;
    uint32_t catching, raised;
    uint32_t yields, depth;
    place latest;
    char *grown, *grown_end;      // The room behind the latest long sum of texts.
    uint32_t *trail, trail_words; // For matching.h.
    uint32_t resume;              // Where the latest search or walk would go on.

    wm_bytes subject; // Map's record, or reduce's key.
    wm_values *group;
    value listed; // The group's values, once they are needed as a list; or the record.
    bool has_changed_record;
};

[[noreturn]] WM__OUT_OF_LINE static void give_up(context *c);

WM__IN_LINE static void require(context *c, bool holds) {
    if (!holds)
        give_up(c);
}

// clang-format off
WM__IN_LINE static value py_unbound() { return {0, 0, UNBOUND}; }
WM__IN_LINE static value py_none() { return {0, 0, NONE}; }
WM__IN_LINE static value py_boolean(bool truth) { return {truth, 0, BOOL}; }
WM__IN_LINE static value py_integer(int64_t number) { return {(uint64_t)number, 0, INT}; }
WM__IN_LINE static value py_real(double number) { return {wm__same_bits<uint64_t>(number), 0, FLOAT}; }

WM__IN_LINE static bool is_whole(value x) { return x.tag() == INT || x.tag() == BOOL; }
WM__IN_LINE static bool is_number(value x) { return x.tag() >= BOOL && x.tag() <= FLOAT; }
WM__IN_LINE static bool is_text(value x) { return x.tag() == STR || x.tag() == BYTES; }
WM__IN_LINE static bool is_sequence(value x) { return x.tag() == TUPLE || x.tag() == LIST; }
WM__IN_LINE static bool is_table(value x) { return x.tag() == DICT || x.tag() == SET; }
WM__IN_LINE static wm_bytes bytes_of(value text) { return {(const char *)text.bits, text.size()}; }
// clang-format on

WM__IN_LINE static value py_constant(context *c, uint32_t tag, uint64_t at, uint32_t size,
                                     bool is_narrow) {
    return {(uint64_t)(c->constants + at), size, tag, is_narrow};
}

WM__IN_LINE static value py_bound(context *c, value variable) {
    require(c, variable.tag() != UNBOUND);
    return variable;
}

WM__IN_LINE static int64_t whole_of(context *c, value x) {
    require(c, is_whole(x));
    return (int64_t)x.bits;
}

WM__IN_LINE static value py_whole(context *c, value x) {
    return py_integer(whole_of(c, x));
}

WM__IN_LINE static double real_of(context *c, value x) {
    return x.tag() == FLOAT ? wm__same_bits<double>(x.bits) : (double)whole_of(c, x);
}

// Only an exception that the job catches stays here. CPython makes any other's traceback.
WM__IN_LINE static value raise(context *c, uint32_t exception) {
    require(c, c->catching & exception);
    c->raised = exception;
    return py_none();
}

WM__IN_LINE static value py_as_owner(context *c, value x) {
    return x.tag() == NONE ? raise(c, ATTRIBUTE_ERROR) : x;
}

// ---- Memory, none of which is freed before the call ends ----

// The CPU makes calls in turn, so each starts in the latest block, which is in its cache. Blocks
// double there, so that soon one is enough.
WM__OUT_OF_LINE static void add_block(context *c, uint64_t bytes) {
    constexpr uint64_t least = WM__LEAST_COUNTED_SCRATCH, most = 1 << 30, most_doubled = 4 << 20;
    wm__call_status *outcome = c->task.args->outcome;
    const uint64_t spare = wm__on_gpu ? 0 : outcome->spare_end - outcome->spare;
    uint64_t usual = c->taken / 4 < most ? c->taken / 32 * 8 + least : most;
    if (spare <= most_doubled && usual < 2 * spare)
        usual = 2 * spare;
    bytes = bytes > usual ? bytes : usual;
    c->taken += bytes;
    require(c, bytes <= most && c->taken <= c->most_taken);
    c->next = (char *)wm__raw_scratch(&c->task, bytes);
    c->end = c->next + bytes;
    if (!wm__on_gpu && bytes > spare) {
        outcome->spare = c->next;
        outcome->spare_end = c->end;
    }
}

static inline void *allocate(context *c, uint64_t bytes) {
    bytes = 8 * wm__words(bytes);
    if (bytes > (uint64_t)(c->end - c->next))
        add_block(c, bytes);
    c->next += bytes;
    return c->next - bytes;
}

WM__OUT_OF_LINE static void copy_bytes(char *to, wm_bytes from) {
    // A GPU's memcpy goes byte by byte.
    if (wm__on_gpu && from.size >= 24) {
#pragma unroll 1
        for (; (uint64_t)to % 8; wm__skip(&from, 1))
            *to++ = *from.data;
#pragma unroll 1
        for (; from.size >= 16; wm__skip(&from, 8), to += 8) {
            const uint64_t word = wm__peek(from.data);
            wm__libc::memcpy(__builtin_assume_aligned(to, 8), &word, 8);
        }
    }
    if (from.size)
        wm__libc::memcpy(to, from.data, from.size);
}

struct builder {
    char *data;
    uint32_t size, capacity;
};

WM__OUT_OF_LINE static void grow_builder(context *c, builder *text, uint64_t more) {
    const uint64_t capacity = 2 * (uint64_t)text->size + more + 24;
    require(c, more <= INT32_MAX);
    char *data = (char *)allocate(c, capacity);
    copy_bytes(data, {text->data, text->size});
    *text = {data, text->size, (uint32_t)capacity};
}

static inline void reserve(context *c, builder *text, uint64_t bytes) {
    if (bytes > text->capacity - text->size)
        grow_builder(c, text, bytes);
}

static inline char *extend(context *c, builder *text, uint64_t bytes) {
    reserve(c, text, bytes);
    text->size += (uint32_t)bytes;
    return text->data + text->size - bytes;
}

WM__OUT_OF_LINE static void put(context *c, builder *text, wm_bytes more) {
    copy_bytes(extend(c, text, more.size), more);
}

WM__OUT_OF_LINE static void put_byte(context *c, builder *text, char byte) {
    *extend(c, text, 1) = byte;
}

static inline value text_of(uint32_t tag, wm_bytes bytes, bool is_narrow) {
    return {(uint64_t)bytes.data, (uint32_t)bytes.size, tag, is_narrow || tag == BYTES};
}

static inline value built(const builder &text, uint32_t tag, bool is_narrow) {
    return text_of(tag, {text.data, text.size}, is_narrow);
}

} // namespace wm__py

#endif
