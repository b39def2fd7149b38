/* One call of a job in Python: its record or group, its results, and giving it up.
 *
 * A call that gives up logs a request. The engine then drops the attempt, has CPython answer, and
 * makes the attempt again, in which the call only repeats the reply. worker.py has both layouts. */
#ifndef WM_JOB_PYTHON_CALL_H
#define WM_JOB_PYTHON_CALL_H

#include "cases.h"
#include "encoding.h"
#include "matching.h"
#include "rows.h"

#define WM__MAKES_REQUESTS 1

namespace wm__py {

// ---- Pairs ----

// With wm__folds, only small ints are folded. Any other value lies in its key, after its place in
// the input, and so reaches the combiner in reduce. So does a key's type. A job that is
// known to have neither has only the sorted bytes as its key.
template <class Key = wm__key, class Value = wm__value>
WM__IN_LINE static void emit_pair(wm_task *task, wm_bytes key, wm_bytes rest, int64_t folded) {
    if constexpr (wm__same<Value, int64_t> && wm__same<Key, wm_bytes>)
        wm__emit(task, key, folded);
    else if constexpr (wm__same<Value, int64_t>)
        wm__emit(task, Key{key, rest}, folded);
    else if constexpr (wm__same<Value, wm_bytes>)
        wm__emit(task, key, rest);
}

constexpr bool folds = wm__same<wm__value, int64_t>;
constexpr uint32_t place_bytes = 13;

WM__OUT_OF_LINE static void put_place(context *c, builder *to) {
    put_byte(c, to, NO_STR);
    put_big_endian(c, to, wm_record_number(&c->task), 8);
    put_big_endian(c, to, c->yields++, 4);
}

WM__IN_LINE static bool is_folded(value x) {
    return folds && x.tag() == INT &&
           (WM__FIELDS.combine.builtin != wm_sum || x.bits + (1ul << 31) < 1ul << 32);
}

struct encoded_pair {
    wm_bytes key, rest;
};

WM__OUT_OF_LINE static encoded_pair encode_pair(context *c, value key, value item) {
    builder head = {}, rest = {};
    if (folds && !is_folded(item))
        put_place(c, &rest);
    if (key.tag() != STR) {
        put_byte(c, &head, NO_STR);
        if (encode(c, &head, key, false)) {
            put_byte(c, &rest, A_TYPED_KEY);
            encode(c, &rest, key, true);
        }
    }
    if (!is_folded(item))
        encode(c, &rest, item, true);
    return {key.tag() == STR ? bytes_of(key) : wm_bytes{head.data, head.size},
            {rest.data, rest.size}};
}

// ---- The record ----

WM__IN_LINE static value py_record(context *c) {
    if constexpr (WM__FIELDS.table)
        return c->listed = read_row(c);
    return decoded(c, c->subject);
}

static inline wm_bytes file_name_of(context *c) {
    const wm__attempt_args *args = c->task.args;
    const bool has_file = wm__has_columns(&c->task)
                              ? ((const wm__table_head *)args->columns)->file_name.bytes
                              : args->nsegments;
    return c->task.mapping && has_file ? wm_file_name(&c->task) : "";
}

static inline value py_file_name(context *c) {
    return decoded(c, file_name_of(c));
}

// ---- The group ----

struct grouped_pair {
    wm_bytes rest;
    int64_t folded;
};

template <class Key = wm__key, class Value = wm__value>
WM__OUT_OF_LINE static grouped_pair pair_at(context *c, uint64_t index) {
    Key key;
    Value item;
    wm_seek_value(c->group, index);
    wm_next_pair(c->group, folds ? &key : nullptr, &item);
    if constexpr (wm__same<Value, int64_t> && wm__same<Key, wm_bytes>)
        return {"", item};
    else if constexpr (wm__same<Value, int64_t>)
        return {key.rest, item};
    else if constexpr (wm__same<Value, wm_bytes>)
        return {item, 0};
    return {};
}

static inline wm_bytes without_place(wm_bytes rest) {
    return wm_slice(rest, rest.size && *rest.data == NO_STR ? place_bytes : 0, rest.size);
}

// Of equal keys, the first one's types count.
WM__OUT_OF_LINE static value py_key(context *c) {
    wm_bytes key = c->subject;
    if (!wm__take(&key, NO_STR))
        return decoded(c, key);
    wm_bytes rest = without_place(pair_at(c, 0).rest);
    return wm__take(&rest, A_TYPED_KEY) ? decode(c, &rest, true) : decode(c, &key, false);
}

static inline value py_group_size(context *c) {
    return py_integer(
        (int64_t)(c->listed.tag() ? object_of(c->listed)->count : wm_value_count(c->group)));
}

WM__OUT_OF_LINE static value decode_item(context *c, uint64_t index) {
    const grouped_pair pair = pair_at(c, index);
    wm_bytes rest = without_place(pair.rest);
    if (wm__take(&rest, A_TYPED_KEY))
        decode(c, &rest, true);
    return rest.size ? decode(c, &rest, true) : py_integer(pair.folded);
}

WM__OUT_OF_LINE static value py_group_list(context *c) {
    if (c->listed.tag())
        return c->listed;
    const value list = make(c, LIST, wm_value_count(c->group));
#pragma unroll 1
    for (uint64_t i = 0; i < wm_value_count(c->group); i++)
        push(c, list, decode_item(c, i));
    return c->listed = list;
}

static inline bool may_change(value x) {
    bool holds_container = false;
#pragma unroll 1
    for (uint32_t i = 0; x.tag() == TUPLE && i < object_of(x)->count; i++)
        holds_container |= py_at(x, i).tag() >= TUPLE;
    return holds_container || x.tag() > TUPLE;
}

// A value that may change must be the same object in every walk.
WM__OUT_OF_LINE static value py_group_item(context *c, value index) {
    if (!c->listed.tag()) {
        const value item = decode_item(c, index.bits);
        if (!may_change(item))
            return item;
    }
    return py_at(py_group_list(c), (uint32_t)index.bits);
}

// ---- Results ----

WM__IN_LINE static void print_line(wm_task *task, wm_bytes line) {
    if constexpr (WRITES_ROWS || wm__writes_table)
        WM__LEAVE_MARK(wm__makes_rows, line);
    wm_printf(task, "%s\n", line);
}

WM__IN_LINE static value py_write(context *c, wm_task *task, value result) {
    print_line(task, line_of(c, result));
    return py_none();
}

WM__IN_LINE static value py_emit(context *c, wm_task *task, value key, value item) {
    if constexpr (!wm__groups)
        return py_write(c, task, py_make(c, TUPLE, key, item));
    const encoded_pair pair = key.tag() == STR && is_folded(item) ? encoded_pair{bytes_of(key), ""}
                                                                  : encode_pair(c, key, item);
    emit_pair(task, pair.key, pair.rest, is_folded(item) ? (int64_t)item.bits : 0);
    return py_none();
}

static inline value py_add_to_counter(context *c, value name, value amount) {
    require(c, name.tag() == STR);
    wm_count(&c->task, bytes_of(name), whole_of(c, amount));
    return py_none();
}

// ---- Giving up ----

enum : uint32_t { OF_TEXT, OF_JSON, OF_CELLS, OF_GROUP };
enum : uint32_t { PRINTS = 1, WRITES_TABLE = 2, HAS_TYPES = 4, KEEPS_ROW = 8 };

// Without data, it only measures. A builder would not do, since one can give up.
struct request {
    char *data;
    uint64_t size;
};

WM__OUT_OF_LINE static void put_word(request *to, uint64_t number, uint32_t bytes) {
    if (to->data)
        store_big_endian(to->data + to->size, number, bytes);
    to->size += bytes;
}

WM__OUT_OF_LINE static void put_field(request *to, wm_bytes field) {
    put_word(to, field.size, 4);
    if (to->data)
        copy_bytes(to->data + to->size, field);
    to->size += field.size;
}

WM__OUT_OF_LINE static void put_request(context *c, request *to) {
    const bool is_row = WM__FIELDS.table && c->task.mapping;
    const uint32_t kind = !c->task.mapping ? OF_GROUP
                          : !is_row        ? OF_TEXT
                          : has_cells(c)   ? OF_CELLS
                                           : OF_JSON;
    put_word(to, c->task.args->first + c->task.call, 4);
    put_word(to, kind, 2);
    put_word(to,
             PRINTS * c->task.printing | WRITES_TABLE * wm__writes_table |
                 HAS_TYPES * (is_row && has_types(c)) | KEEPS_ROW * (is_row && keeps_row(c)),
             2);
    put_field(to, columns_of(c));
    put_field(to, file_name_of(c));
    put_field(to, c->subject);
    if constexpr (WM__FIELDS.table)
        if (kind == OF_CELLS)
            each_cell(c, [&](wm_bytes name, wm_bytes text) {
                put_field(to, name);
                put_field(to, text);
            });
#pragma unroll 1
    for (uint64_t i = 0; kind == OF_GROUP && i < wm_value_count(c->group); i++) {
        const grouped_pair pair = pair_at(c, i);
        put_field(to, without_place(pair.rest));
        if (folds)
            put_word(to, pair.folded, 8);
    }
    put_word(to, UINT32_MAX, 4);
}

[[noreturn]] WM__OUT_OF_LINE static void give_up(context *c) {
    const wm__attempt_args *args = c->task.args;
    request made = {};
    put_request(c, &made);
    if (made.size > 1 << 30)
        wm__fail_with(&c->task, "this record or key needs CPython, but is over its limit of 1 GiB; "
                                "use smaller records, a combiner, or more keys");
    made = {(char *)wm__raw_scratch(&c->task, made.size), 0};
    put_request(c, &made);
    const uint64_t index = wm__claim_one(&args->outcome->requests);
    args->requests[index] = made.data;
    args->request_sizes[index] = made.size;
    wm__leave_call();
}

static inline const char *find_reply(const wm_task *task) {
    const wm__reply *all = task->args->replies;
    const uint32_t call = task->args->first + task->call;
    const uint32_t count = count_up_to(&all->call, task->args->nreplies, sizeof *all / 4, call);
    return count && all[count - 1].call == call ? task->args->reply_bytes + all[count - 1].offset
                                                : nullptr;
}

enum : char {
    REPLY_END,
    REPLY_PAIR,
    REPLY_PLACED_PAIR,
    REPLY_LINE,
    REPLY_ROW,
    REPLY_COUNT,
    REPLY_ERROR
};

WM__OUT_OF_LINE static wm_task repeat_reply(context *c, wm_task task, const char *at) {
    wm_count(&task, task.mapping ? "Records run in Python" : "Groups run in Python", 1);
#pragma unroll 1
    while (const char kind = *at) {
        const wm_bytes first = {at + 17, wm__load(at + 1, 4)};
        const wm_bytes second = {first.data + first.size, wm__load(at + 5, 4)};
        const int64_t number = (int64_t)wm__load(at + 9, 8);
        builder rest = {};
        at = second.data + second.size;
        if (kind == REPLY_ERROR)
            wm_reject(&task, "%s", first);
        if (kind == REPLY_PLACED_PAIR) {
            put_place(c, &rest);
            put(c, &rest, second);
        }
        if (kind == REPLY_COUNT)
            wm_count(&task, first, number);
        else if (kind >= REPLY_LINE)
            print_line(&task, kind == REPLY_ROW ? c->subject : first);
        else if constexpr (wm__groups)
            emit_pair(&task, first, rest.size ? wm_bytes{rest.data, rest.size} : second, number);
    }
    return task;
}

// False if CPython has made the call.
WM__IN_LINE static bool py_begin(context *c, wm_task *task, wm_bytes subject, wm_values *group) {
    constexpr uint64_t usual_bytes = 64 << 20, bytes_per_byte = 1024;
    *c = {*task, task->args->python_constants};
    if (!wm__on_gpu) {
        c->next = task->args->outcome->spare;
        c->end = task->args->outcome->spare_end;
    }
    c->subject = subject;
    c->group = group;
    c->most_taken =
        usual_bytes + bytes_per_byte * (subject.size + (group ? wm_value_count(group) : 0));
    const char *reply = task->args->nreplies ? find_reply(task) : nullptr;
    if (reply)
        *task = repeat_reply(c, *task, reply);
    return !reply;
}

template <class Key> WM__IN_LINE static wm_bytes py_grouped_by(Key key) {
    if constexpr (!wm__same<Key, wm_bytes>)
        return key.grouped;
    else
        return key;
}

} // namespace wm__py

#endif
