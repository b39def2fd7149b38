/* Calls the job's map and reduce, and takes what they emit. It follows the job's own text, and
 * with the headers it includes it defines all that job.h declares. */
#ifndef WM_JOB_CALLS_H
#define WM_JOB_CALLS_H

#include "datasets.h"
#include "fold.h"
#include "parse_pair.h"
#if WM__READS_COLUMNS
#include "table/columns.h"
#endif
#include "regex.h"
#include "table/patches.h"
#include "task/counters.h"
#include "task/parameters.h"
#include "texts/normal_forms.h"
#include "texts/replace.h"
#include "texts/tally.h"

template <class PutKey> static inline wm__slot wm__make_entry(wm_task *task, PutKey put_key) {
    wm__slot entry = {};
    uint64_t bytes = wm__measure(put_key), hash = bytes;
    if (bytes <= WM__INLINE_KEY_BYTES) {
        uint64_t words[2] = {};
        wm__write_to(words, put_key);
        entry.key[0] = words[0], entry.key[1] = words[1];
        hash = wm__hash_more(wm__hash_more(hash << 56, words[0]), words[1]);
    } else {
        uint64_t *words = wm__allocate(task, bytes, WM__FOR_OUTPUT);
        wm__note_key(task, bytes);
        wm__write_to(words, put_key);
        entry.key[0] = words[0], entry.key[1] = (uint64_t)words;
#pragma unroll 8
        for (uint64_t i = 0; i < wm__words(bytes); i++)
            hash = wm__hash_more(hash, words[i]);
    }
    entry.key_bytes = (uint32_t)bytes;
    entry.state = wm__slot_state(hash);
    return entry;
}

// The commonest key of all, a short text, goes straight into registers. The first `prefix` bytes of
// `place` come before it: none, or wm__prefix_bytes.
static inline wm__slot wm__make_short_entry(wm_bytes key, uint64_t place, uint32_t prefix) {
    uint64_t first = wm__load(key.data, key.size < 8 ? key.size : 8);
    uint64_t second = key.size > 8 ? wm__load(key.data + 8, key.size - 8) : 0;
    if (prefix) {
        // In two steps, because a shift by all 64 bits is undefined.
        constexpr uint32_t half = 4 * wm__prefix_bytes;
        second = second << half << half | first >> (64 - 2 * half);
        first = first << half << half | wm__swap(place);
    }
    uint64_t bytes = prefix + key.size;
    uint64_t hash = wm__hash_more(wm__hash_more(bytes << 56, first), second);
    return {wm__slot_state(hash), (uint32_t)bytes, {first, second}};
}

template <class Key, class Value>
static inline void wm__emit_for_grouping(wm_task *task, const Key &key, const Value &value,
                                         uint64_t place = 0) {
    if (!task->mapping)
        wm__fail_with(task, "wm_emit is for map; reduce uses wm_write or wm_printf");
    bool partitioned = task->args->parts > 0;
    if (partitioned && !wm__has_places)
        place = (uint64_t)wm__part_of(task, key, task->args->parts)
                << (64 - 8 * WM__PARTITION_BYTES);
    auto put_key = [&](wm__sink *sink) {
        if (partitioned)
            wm__put_word(sink, wm__swap(place), wm__prefix_bytes);
        wm__put_key<true>(sink, key);
    };
    if constexpr (wm__folds) {
        wm__slot entry;
        const uint32_t prefix = partitioned ? wm__prefix_bytes : 0;
        if constexpr (wm__is_raw<Key, true>)
            entry = key.size <= WM__INLINE_KEY_BYTES - prefix
                        ? wm__make_short_entry(key, place, prefix)
                        : wm__make_entry(task, put_key);
        else
            entry = wm__make_entry(task, put_key);
        wm__slot *logged = (wm__slot *)wm__add_entry(task, wm__slot_bytes);
        *logged = entry;
        wm__write_value((uint64_t *)(logged + 1), value);
    } else {
        wm__add_pair(task, put_key, value);
    }
}

template <class Key, class Value>
static inline void wm__emit(wm_task *task, const Key &key, const Value &value) {
    if constexpr (wm__groups)
        wm__emit_for_grouping(task, key, value);
    else
        wm__print_pair(task, key, value);
}

static inline void wm_emit(wm_task *task, const wm__key &key, const wm__value &value) {
    wm__emit(task, key, value);
}

template <int Zero>
static inline void wm__pass_on(wm_task *task, typename wm__pairs<Zero>::key key,
                               typename wm__pairs<Zero>::value value) {
    wm__emit(task, key, value);
}

// The one input of a job that has no map at all.
template <int Zero> struct wm__plain_input {
    static constexpr auto wm__map = wm__pass_on<Zero>;
    using wm__types = wm__pairs<Zero>;
};
constexpr bool wm__has_no_map =
    !WM__FIELDS.map.set && !WM__FIELDS.generate.set && !wm__count_before<WM__AN_INPUT>();

static inline void wm_write(wm_task *task, const wm__output<0>::key &key,
                            const wm__output<0>::value &value) {
    wm__check_printing(task);
    wm__print_pair(task, key, value);
}

struct wm_values {
    const wm__item *items;
    uint64_t count, next;
    bool partitioned;
    const wm__lone_group *lone; // In place of the items.
    uint64_t previous, bytes_read;
};

// A lone group may be larger than memory, so the pages of its file are dropped now and then.
static inline const wm__pair *wm__lone_pair(wm_values *values, uint64_t index) {
    constexpr uint64_t window_bytes = 1 << 20, bytes_per_jump = 256 << 10;
    const wm__batch_view *pairs = &values->lone->pairs;
    values->bytes_read += 8 + pairs->offsets[index + 1] - pairs->offsets[index];
    values->bytes_read += index - values->previous > 1 ? bytes_per_jump : 0;
    values->previous = index;
    if (values->bytes_read > window_bytes && values->lone->forget)
        values->lone->forget(values->lone), values->bytes_read = 0;
    return wm__batch_pair(pairs, index);
}

static inline const wm__pair *wm__pair_at(wm_values *values, uint64_t index) {
    constexpr uint64_t prefetch_distance = 8;
    if (!wm__on_gpu && values->lone)
        return wm__lone_pair(values, index);
    if (!wm__on_gpu && index + prefetch_distance < values->count)
        wm__prefetch(values->items[index + prefetch_distance].pair);
    return values->items[index].pair;
}

static inline uint64_t wm_value_count(const wm_values *values) {
    return values->count;
}

static inline void wm_seek_value(wm_values *values, uint64_t index) {
    values->next = index;
}

static inline bool wm_next_pair(wm_values *values, wm__key *key, wm__value *value) {
    if (values->next >= values->count)
        return false;
    const wm__pair *pair = wm__pair_at(values, values->next++);
    const bool is_bare = !wm__on_gpu && !wm__group_fields && values->lone && values->next > 1;
    if (key)
        wm__read_key<true>(is_bare ? wm__batch_pair(&values->lone->pairs, 0) : pair,
                           values->partitioned, key);
    if (value)
        wm__read_value(is_bare ? (const uint64_t *)pair : wm__pair_value(pair), value);
    return true;
}

static inline bool wm_next_value(wm_values *values, wm__value *value) {
    return wm_next_pair(values, nullptr, value);
}

static inline uint32_t wm__call_of_thread(const wm__attempt_args *args, uint64_t thread) {
    if (!args->is_long)
        return (uint32_t)thread;
    if (thread < args->nordered)
        return args->order[thread];
    const uint32_t call = (uint32_t)(thread - args->nordered);
    return args->is_long[args->first + call] ? WM__NO_CALL : call;
}

static inline void wm__finish_call(const wm_task *task) {
    task->args->counts[task->call] = (uint64_t)task->lines << 32 | task->pieces;
}

#if WM__READS_ESCAPED
WM__OUT_OF_LINE static wm_bytes wm__unescape_record(wm_task task, wm_bytes line) {
    if (wm__find_byte(line.data, line.size, WM__ESCAPE) == line.size)
        return line;
    char *record = (char *)wm__allocate(&task, line.size, WM__FOR_SCRATCH);
    size_t size = 0;
    for (size_t at = 0; at < line.size; at++) {
        const bool is_escape = line.data[at] == WM__ESCAPE && at + 1 < line.size;
        record[size++] = is_escape ? wm__escaped_byte(line.data[++at]) : line.data[at];
    }
    return {record, size};
}
#endif

template <class Map> static inline void wm__map_alone(wm_bytes record, Map map) {
#ifdef WM__DEBUG
    // In a block of its own, AddressSanitizer sees a read past the record's end.
    char *alone = (char *)__builtin_malloc(record.size);
    if (alone)
        record.data = (const char *)__builtin_memcpy(alone, record.data, record.size);
    map(record);
    __builtin_free(alone);
#else
    map(record);
#endif
}

template <class Map> WM__IN_LINE static void wm__map_record(wm_task *task, Map map) {
#if WM__READS_COLUMNS
    wm_bytes record =
        wm__has_columns(task) ? wm__record_in_columns(task) : wm__current_record(task);
#else
    wm_bytes record = wm__current_record(task);
#endif
#if WM__READS_ESCAPED
    if (task->args->is_escaped)
        record = wm__unescape_record(*task, record);
#endif
    if constexpr (WM__FIELDS.table)
        wm__map_row<WM__FIELDS.table>(task, record, [&](wm_bytes row) { wm__map_alone(row, map); });
    else
        wm__map_alone(record, map);
}

// A row of typed columns is made only for a job that uses it.
static inline wm_bytes wm__as_given(wm_bytes record) {
    if constexpr (WM__FIELDS.table)
        WM__LEAVE_MARK(wm__uses_row, record);
    return record;
}

template <class Key, class Value>
static inline bool wm__pair_in_line(wm_task *task, wm_bytes line, Key *key, Value *value) {
    if constexpr (WM__FIELDS.table)
        return wm__pair_in_row(task, line, key, value);
    return wm__parse_pair(task, line, key, value);
}

template <class Input> static inline void wm__map_input(wm_task *task) {
    constexpr auto map = Input::wm__map;
    if constexpr (Input::wm__types::declared) {
        const wm__attempt_args *args = task->args;
        typename Input::wm__types::key key;
        typename Input::wm__types::value value;
        if constexpr (WM__FIELDS.table && WM__FIELDS.header_param && !WM__ONLY_PAIRS)
            if (wm_bytes names = wm_param(task, WM__FIELDS.header_param, {});
                names.data && !args->dataset.offsets)
                return wm__map_record(task, [&](wm_bytes) {
                    wm__pair_in_named_columns(task, names, &key, &value);
                    map(task, key, value);
                });
#if WM__READS_COLUMNS
        if (wm__has_columns(task))
            return wm__pair_in_columns(task, &key, &value), map(task, key, value);
#endif
        // WM__ONLY_PAIRS spares compiling a parser.
        if constexpr (!WM__ONLY_PAIRS) {
            if (args->is_framed) {
                wm__read_whole_pair(
                    (const wm__pair *)(args->text + args->starts[args->first + task->call]), &key,
                    &value);
                return map(task, key, value);
            }
            if (!args->dataset.offsets)
                return wm__map_record(task, [&](wm_bytes line) {
                    if (wm__pair_in_line(task, line, &key, &value))
                        map(task, key, value);
                });
        }
        wm__read_pair(&args->dataset, args->first + task->call, &key, &value);
        map(task, key, value);
    } else {
        wm__map_record(task, [&](wm_bytes record) { map(task, wm__as_given(record)); });
    }
}

// In a reduce task, this stands in for map.
template <class Key, class Value> static inline void wm__take_over_pair(wm_task *task) {
    wm_bytes line = wm__current_record(task);
    wm_bytes separator = wm__spanned(task->args->settings, task->args->separator);
    uint64_t place = 0;
    for (int i = 0; wm__has_places && i < WM__PLACE_DIGITS; i++, line.data++, line.size--)
        place = place << 4 | (uint8_t)(*line.data - (*line.data < 'a' ? '0' : 'a' - 10));
    if (!wm__contents<Value>() && wm_ends_with(line, separator))
        line.size -= separator.size;
    if (!wm__contents<Key>() && wm_starts_with(line, separator))
        line = wm_slice(line, separator.size, line.size);
    Key key;
    Value value;
    wm__parse_pair_fields(task, line, &key, &value);
    wm__emit_for_grouping(task, key, value, place);
}

// Calls `visit(index, declaration)` for each WM_INPUT, or each WM_SIDE.
template <wm__role Role, int End = WM__MOST_NUMBERS, class Visit>
static constexpr void wm__each_declared(Visit visit) {
    if constexpr (wm__count_before<Role, End>() > 0) {
        wm__each_declared<Role, End - 1>(visit);
        if constexpr (wm__numbered<End - 1>::wm__is == Role)
            visit(wm__count_before<Role, End - 1>(), wm__numbered<End - 1>{});
    }
}

template <bool Generates = WM__FIELDS.generate.set, bool Maps = WM__FIELDS.map.set,
          class Key = wm__key>
WM__IN_LINE static void wm__call_map(const wm__attempt_args *args, uint32_t call) {
    wm_task task = {args, call, 0, 0, true, !wm__groups};
    if constexpr (!wm__maps) {
        wm__take_over_pair<Key, wm__value>(&task);
    } else if constexpr (Generates) {
        constexpr auto generate = WM__FIELDS.generate.call;
        generate(&task, args->first_row + args->first + call);
    } else if constexpr (Maps) {
        constexpr auto map = WM__FIELDS.map.call;
        wm__map_record(&task, [&](wm_bytes record) { map(&task, wm__as_given(record)); });
    } else if constexpr (wm__has_no_map) {
        wm__map_input<wm__plain_input<Maps>>(&task);
    } else {
        wm__each_declared<WM__AN_INPUT>([&](unsigned index, auto input) {
            if (args->input == index)
                wm__map_input<decltype(input)>(&task);
        });
    }
    if (!wm__folds)
        wm__finish_call(&task);
}

template <bool Groups = wm__groups>
static inline void wm__call_reduce(const wm__attempt_args *args, uint32_t call) {
    if constexpr (Groups) {
        uint32_t group = args->first + call;
        wm_task task = {args, call, 0, 0, false, true};
        wm_values values = {nullptr, 1, 0, args->parts > 0, args->lone};
        if (!wm__on_gpu && args->lone) {
            values.count = args->lone->pairs.count;
        } else if (wm__reduces && args->groups) {
            values.items = args->items + args->groups[group];
            values.count = args->groups[group + 1] - args->groups[group];
        } else {
            values.items = args->items + group;
        }
        wm__key key;
        if constexpr (wm__reduces) {
            wm__read_key<true>(wm__pair_at(&values, 0), values.partitioned, &key);
            constexpr auto reduce = WM__FIELDS.reduce.call;
            reduce(&task, key, &values);
        } else {
            wm__value value;
            wm_next_pair(&values, &key, &value);
            wm__print_pair(&task, key, value);
        }
        wm__finish_call(&task);
    }
}

#endif
