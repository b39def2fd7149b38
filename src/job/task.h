/* One call of map or reduce: the record that it is given, and its log of output. */
#ifndef WM_JOB_TASK_H
#define WM_JOB_TASK_H

#include "cells.h"
#include "format.h"
#include "numbers/parse.h"
#include "pairs.h"
#include "quoting.h"

// What it prints are pairs for a reduce task to read.
constexpr bool wm__hands_on = wm__this_stage == WM__MAP_TASK && WM__FIELDS.groups();
constexpr bool wm__groups =
    wm__hands_on ? WM__FIELDS.combine.set : WM__FIELDS.groups() && wm__this_stage != WM__MAP_ONLY;
constexpr bool wm__reduces = WM__FIELDS.reduce.set && wm__groups && !wm__hands_on;

// The pairs that leave the job.
template <bool Written> struct wm__choose_result : wm__pairs<0> {};
template <> struct wm__choose_result<true> : wm__output<0> {};
using wm__result = wm__choose_result<wm__reduces || !wm__pairs<0>::declared>;
constexpr bool wm__result_has_fields =
    wm__contents<wm__result::key>() || wm__contents<wm__result::value>();
constexpr bool wm__keeps_pairs = WM__KEEP_PAIRS && wm__result_has_fields;
constexpr bool wm__writes_columns = WM__WRITES_TABLE && wm__result_has_fields;

// Such a job is compiled before its format is chosen, and its rows need no escapes.
constexpr bool wm__writes_table = WM__WRITES_TABLE || WM__FIELDS.keeps_format;

constexpr bool wm__escapes = WM__WRITES_ESCAPED && !WM__FIELDS.keeps_format &&
                             !WM__FIELDS.raw_output && !WM__FIELDS.binary_output &&
                             !wm__keeps_pairs;

// A table's field may hold a line ending, which in plain text would forge a record.
constexpr bool wm__guards_lines = WM__FIELDS.table && !WM__FIELDS.multiline && !wm__escapes &&
                                  !WM__FIELDS.raw_output && !WM__FIELDS.binary_output &&
                                  !wm__hands_on;

template <bool Named> struct wm__folder {};
template <> struct wm__folder<true> { wm_bytes name; };

// The row of a table that map has been called for: see rows.h.
struct wm__row;
template <bool Table> struct wm__row_link {};
template <> struct wm__row_link<true> { wm__row *row; };

// Functions that are not inlined take a task by value, so that the caller's stays in registers.
struct wm_task {
    const wm__attempt_args *args;
    uint32_t call, pieces, lines;
    bool mapping, printing;
    wm__folder<WM__FIELDS.named_outputs> folder;
    // Not [[no_unique_address]], with which NVRTC gives the struct two different sizes.
    wm__row_link<WM__FIELDS.table> table;
};

// The engine will discard the attempt and make it again with more room or fewer calls.
[[noreturn]] static inline void wm__out_of_room(const wm_task *task, uint32_t what) {
    if (!(*(volatile uint32_t *)&task->args->outcome->full & what))
        wm__set_flags(&task->args->outcome->full, what);
    wm__abandon_call();
}

[[noreturn]] static inline void wm__fail_with(const wm_task *task, wm_bytes message) {
    wm__call_status *outcome = task->args->outcome;
    wm__atomic_keep<false, true>(&outcome->failed_inverse, ~task->call);
    if (task->args->calls == 1)
        outcome->failure = {message.data, (uint32_t)message.size, 0};
    wm__abandon_call();
}

static inline bool wm__streams(const wm_task *task) {
    return !wm__on_gpu && task->args->flusher;
}

// Makes sure of room for an entry with so many words of heap.
static inline void wm__stream_log(const wm_task *task, uint64_t words) {
    const wm__attempt_args *args = task->args;
    if ((args->outcome->entries == args->entry_capacity ||
         args->outcome->heap_words + words > args->heap_capacity) &&
        !args->flusher->empty_log(args->flusher->context, words))
        wm__abandon_call();
}

// Output belongs to the next entry of the log. Scratch memory must outlast the call.
enum wm__purpose { WM__FOR_OUTPUT, WM__FOR_SCRATCH };

static inline uint64_t *wm__allocate(const wm_task *task, uint64_t bytes, wm__purpose purpose) {
    const wm__attempt_args *args = task->args;
    if (bytes > INT32_MAX)
        wm__fail_with(task, "one pair, text or scratch array is over the limit of 2 GiB; "
                            "produce it in smaller pieces");
    if (wm__streams(task) && purpose == WM__FOR_SCRATCH) {
        uint64_t *words = args->flusher->scratch(args->flusher->context, wm__words(bytes));
        if (!words)
            wm__abandon_call();
        return words;
    }
    if (wm__streams(task))
        wm__stream_log(task, wm__words(bytes));
    uint64_t word = wm__claim(&args->outcome->heap_words, wm__words(bytes));
    if (word + wm__words(bytes) > args->heap_capacity)
        wm__out_of_room(task, WM__HEAP_FULL);
    if (purpose == WM__FOR_SCRATCH && bytes >= WM__LEAST_COUNTED_SCRATCH)
        wm__atomic_add<false>(&args->outcome->scratch_words, wm__words(bytes));
    return args->heap + word;
}

static inline void *wm__raw_scratch(const wm_task *task, uint64_t bytes) {
    return wm__allocate(task, bytes, WM__FOR_SCRATCH);
}

static inline char *wm__add_entry(const wm_task *task, size_t entry_bytes) {
    if (wm__streams(task))
        wm__stream_log(task, 0);
    uint64_t index = wm__claim_one(&task->args->outcome->entries);
    if (index >= task->args->entry_capacity)
        wm__out_of_room(task, WM__ENTRIES_FULL);
    return task->args->entries + index * entry_bytes;
}

static inline void wm__add_piece(wm_task *task, const void *bytes, uint64_t size) {
    uint32_t word = (uint32_t)((const uint64_t *)bytes - task->args->heap);
    uint32_t nth = wm__streams(task) ? (uint32_t)task->args->outcome->entries : task->pieces++;
    *(wm__piece *)wm__add_entry(task, sizeof(wm__piece)) = {task->call, nth, (uint32_t)size, word};
}

static inline void wm__count_line(wm_task *task) {
    if (wm__streams(task))
        task->args->outcome->streamed_lines++;
    else
        task->lines++;
}

static inline void wm__put_label(wm__sink *, wm__folder<false>, uint64_t) {}
static inline void wm__put_label(wm__sink *sink, wm__folder<true> folder, uint64_t all_bytes) {
    wm__put_word(sink, folder.name.size << 32 | all_bytes, sizeof(wm__output_label));
    wm__put_bytes(sink, folder.name);
}

// The loop makes both passes with one copy of the writer.
template <class Write>
static inline wm_bytes wm__write_to_heap(const wm_task *task, wm__purpose purpose, Write write) {
    wm__sink sink = {};
    uint64_t *text = nullptr, bytes = 0;
#pragma unroll 1
    for (;; sink = {text, 0, 0}) {
        if (purpose == WM__FOR_OUTPUT)
            wm__put_label(&sink, task->folder, bytes);
        write(&sink);
        if (text)
            break;
        text = wm__allocate(task, bytes = sink.bytes, purpose);
    }
    wm__finish(&sink);
    if (wm__escapes && purpose == WM__FOR_OUTPUT &&
        wm__find_byte((const char *)text, sink.bytes, WM__ESCAPE) < sink.bytes)
        task->args->outcome->has_escapes = 1;
    return {(const char *)text, sink.bytes};
}

// One message from several texts. It needs no format, which would cost every job compile time.
[[noreturn]] WM__OUT_OF_LINE static void wm__fail_about(wm_task task, wm_bytes before,
                                                        wm_bytes name, wm_bytes after) {
    const wm_bytes parts[] = {before, name, after};
    wm__fail_with(&task, wm__write_to_heap(&task, WM__FOR_SCRATCH, [&](wm__sink *sink) {
#pragma unroll 1
        for (wm_bytes part : parts)
#pragma unroll 1
            for (size_t i = 0; i < part.size; i++)
                wm__put_char(sink, part.data[i]);
    }));
}

static void *wm__scratch(wm_task *task, size_t element_bytes, size_t count) {
    uint64_t bytes = count > INT32_MAX ? count : count * element_bytes;
    uint64_t *words = wm__allocate(task, bytes, WM__FOR_SCRATCH);
    for (uint64_t i = 0; i < wm__words(bytes); i++)
        words[i] = 0;
    return words;
}

template <bool Floats>
WM__OUT_OF_LINE static wm_bytes wm__format(wm_task task, wm__purpose purpose, const char *format,
                                           const wm__argument *first, const wm__argument *end) {
    wm__escaping escaping = WM__AS_IT_IS;
    // The format's line endings end the records. With none, the arguments bring their own.
    if (wm__escapes && purpose == WM__FOR_OUTPUT)
        escaping = wm_contains(format, "\n") ? WM__ESCAPE_ALL : WM__ESCAPE_ALL_BUT_LF;
    return wm__write_to_heap(&task, purpose, [&](wm__sink *sink) {
        if (!wm__put_format<Floats>(sink, format, first, end, escaping))
            wm__fail_about(task, "the format \"", format,
                           "\" does not match its arguments, or job.h lacks one of its forms; use "
                           "%d for an integer, %f for a float and %s for text");
    });
}

template <class... Args>
static inline wm_bytes wm__format_for(wm__purpose purpose, wm_task *task, const char *format,
                                      Args... args) {
    const wm__argument arguments[] = {wm__make_argument(args)..., {}};
    return wm__format<(wm__is_float<Args> || ...)>(*task, purpose, format, arguments,
                                                   arguments + sizeof...(Args));
}

template <class... Args>
static wm_bytes wm_format(wm_task *task, const char *format, Args... args) {
    return wm__format_for(WM__FOR_SCRATCH, task, format, args...);
}

template <class... Args> static void wm_fail(wm_task *task, const char *format, Args... args) {
    wm__fail_with(task, wm_format(task, format, args...));
}

template <class... Args> static void wm_reject(wm_task *task, const char *format, Args... args) {
    wm_bytes message = wm_format(task, format, args...);
    task->args->outcome->rejected = task->mapping;
    wm__fail_with(task, message);
}

static inline void wm__check_printing(const wm_task *task) {
    if (!task->printing)
        wm__fail_with(task, "map cannot write output in a job that sorts, combines or reduces; "
                            "use wm_emit for results and wm_log for debugging");
}

static inline bool wm__is_folder_name(wm_bytes name) {
    bool fits = name.size <= 200;
    unsigned depth = 0;
    for (wm_bytes part; fits && wm_next_field(&name, '/', &part);) {
        fits = ++depth <= 8 && part.size && *part.data != '.' && *part.data != '_' &&
               !wm_starts_with(part, "part-");
        for (size_t i = 0; i < part.size; i++)
            fits &= (uint8_t)part.data[i] >= ' ';
    }
    return fits;
}

template <class Unused> static void wm_output_to(wm_task *task, wm_bytes name) {
    constexpr bool named = WM__FIELDS.named_outputs && wm__same<Unused, void>;
    static_assert(named, "add .named_outputs = true to WM_JOB to use wm_output_to");
    wm__check_printing(task);
    if (wm__keeps_pairs)
        wm__fail_with(
            task, "named outputs are for text in a folder, not for a dataset or a SequenceFile");
    if (name.size && !wm__is_folder_name(name))
        wm_reject(
            task,
            "\"%.250s\" cannot name an output: it has up to 8 parts and 200 bytes, with no control "
            "character, and no part is empty or starts with ., _ or part-",
            name);
    // The name may lie in a local array.
    ((wm__folder<named> &)task->folder).name = wm_format(task, "%s", name);
}

template <class... Args> static void wm_log(wm_task *task, const char *format, Args... args) {
    uint64_t index = wm__claim_one(&task->args->outcome->messages);
    if (index < WM__MOST_MESSAGES) {
        task->args->messages[index] = {};
        wm_bytes text = wm_format(task, format, args...);
        task->args->messages[index] = {text.data, (uint32_t)text.size, task->call};
    }
}

[[noreturn]] static inline void wm__refuse_other_output(const wm_task *task) {
    wm__fail_with(task, "the result is kept as pairs of one type, so the job can write nothing "
                        "else; use only wm_write, or only wm_emit, or keep the result as text");
}

static inline bool wm__is_whole_row(wm_task *task, wm_bytes text, bool is_alone);

WM__OUT_OF_LINE static void wm__refuse_line_ending(wm_task task, wm_bytes text) {
    bool has_ending = false;
    wm__each_word(text, [&](uint64_t word, uint32_t) {
        has_ending |= (wm__bytes_equal(word, '\n') | wm__bytes_equal(word, '\r')) != 0;
    });
    if (has_ending)
        wm__fail_about(
            task, "the text \"", wm_slice(text, 0, 100),
            "\" has a line ending, so in plain text it would forge a record; write pairs "
            "or rows with --format csv, jsonl or parquet, or if it is meant, add "
            ".multiline = true to WM_JOB");
}

template <class T> static inline void wm__guard_line(wm_task *task, const T &field, bool is_alone) {
    if constexpr (wm__guards_lines && wm__is_text<T>)
        if (!wm__is_whole_row(task, wm__text_of(field), is_alone))
            wm__refuse_line_ending(*task, wm__text_of(field));
}

// A text that is printed all by itself brings its own line endings.
template <class = void>
WM__OUT_OF_LINE static void wm__guard_format(wm_task task, const char *format,
                                             const wm__argument *next, const wm__argument *end) {
    const bool is_alone = end - next == 1;
    if (format[0] == '%' && format[1] == 's' && !format[2])
        return;
#pragma unroll 1
    for (wm__conversion how; *format;) {
        if (*format++ != '%' || (*format == '%' && format++))
            continue;
        if (!wm__read_conversion(&format, &next, end, &how))
            return;
        if (next->kind == wm__argument::TEXT && how.letter == 's')
            wm__guard_line(&task, wm_slice({next->data, next->bits}, 0, (size_t)how.precision),
                           is_alone);
        next++;
    }
}

template <class... Args> static void wm_printf(wm_task *task, const char *format, Args... args) {
    wm__check_printing(task);
    if (WM__WRITES_TABLE && task->args->style)
        wm__fail_with(task, "with --format, the pairs that the job declares are its columns, so it "
                            "can print nothing else; use only wm_write, or only wm_emit");
    if constexpr (wm__guards_lines && (wm__is_text<Args> || ...)) {
        const wm__argument arguments[] = {wm__make_argument(args)...};
        wm__guard_format(*task, format, arguments, arguments + sizeof...(Args));
    }
    if constexpr (wm__keeps_pairs)
        wm__refuse_other_output(task);
    wm_bytes text = wm__format_for(WM__FOR_OUTPUT, task, format, args...);
    wm__add_piece(task, text.data, text.size);
    while (*format)
        if (*format++ == '\n')
            wm__count_line(task);
}

static inline wm_bytes wm__spanned(const char *text, wm__span span) {
    return {text + span.start, span.bytes};
}

static inline wm_bytes wm__name_of(const wm__table_head *head, uint32_t column) {
    return wm__spanned((const char *)head, ((const wm__span *)(head + 1))[column]);
}

static inline bool wm__has_columns(const wm_task *task) {
    return WM__READS_COLUMNS && task->args->columns;
}

template <class Key>
static inline uint32_t wm__part_of(wm_task *task, const Key &key, uint32_t parts) {
    if constexpr (WM__FIELDS.partition.set) {
        constexpr auto partition = WM__FIELDS.partition.call;
        uint32_t part = partition(key, parts);
        if (part >= parts)
            wm__fail_with(task, "partition returned a number that is not below its `parts`");
        return part;
    } else {
        return (wm__hadoop_hash(key) & INT32_MAX) % parts;
    }
}

template <class Key, class Value>
static inline void wm__check_readable(wm_task *task, wm_bytes separator, Key &key, Value &value) {
    wm_bytes previous = "";
    auto check = [&](auto &leaf) {
        using Leaf = wm__plain<decltype(leaf)>;
        wm_bytes text = "";
        if constexpr (wm__is_text<Leaf>)
            text = wm__text_of(leaf);
        else if constexpr (wm__same<Leaf, char>)
            text = {&leaf, 1};
        bool ends_line = wm_contains(text, "\n") || wm_contains(text, "\r");
        if (ends_line || wm_contains(previous, separator))
            wm__fail_about(*task, "pairs pass between tasks as lines, but the field \"",
                           wm_slice(ends_line ? text : previous, 0, 200),
                           ends_line ? "\" has a line ending; leave that out of it"
                                     : "\" has the separator; make it the pair's last field");
        previous = text;
    };
    wm__each_leaf(key, check), wm__each_leaf(value, check);
}

template <class Key, class Value>
static inline wm_bytes wm__format_columns(wm_task *task, Key &key, Value &value) {
    const wm__pair_style style = (wm__pair_style)task->args->style;
    bool is_utf8 = true;
    const wm_bytes text = wm__write_to_heap(task, WM__FOR_OUTPUT, [&](wm__sink *sink) {
        const char *labels = task->args->settings + task->args->labels.start;
        auto put = [&](auto &leaf) {
            labels = wm__put_label_text(sink, labels);
            is_utf8 &= wm__put_column(sink, leaf, style);
        };
        wm__each_leaf(key, put);
        wm__each_leaf(value, put);
        wm__put_label_text(sink, labels);
    });
    if (!is_utf8)
        wm__fail_about(*task, "a text of the result is not UTF-8, as JSON and Parquet need: ",
                       wm_slice(text, 0, 200), "...; mend the input, or use --format csv");
    return text;
}

template <class T> static inline void wm__put_binary(wm__sink *sink, const T &leaf) {
    if constexpr (wm__same<T, wm_bytes>)
        wm__put_bytes(sink, leaf);
    else
        wm__put_word(sink, wm__load((const char *)&leaf, sizeof leaf), sizeof leaf);
}

template <class Key, class Value>
WM__OUT_OF_LINE static wm_bytes wm__format_pair(wm_task task, Key key, Value value) {
    if constexpr (WM__WRITES_TABLE)
        if (task.args->style)
            return wm__format_columns(&task, key, value);
    if constexpr (WM__FIELDS.binary_output && !wm__hands_on)
        return wm__write_to_heap(&task, WM__FOR_OUTPUT, [&](wm__sink *sink) {
            auto put = [&](auto &leaf) { wm__put_binary(sink, leaf); };
            wm__each_leaf<false>(key, put);
            wm__each_leaf<false>(value, put);
        });
    auto guard = [&](auto &leaf) {
        wm__guard_line(&task, leaf, !wm__contents<Key>() || !wm__contents<Value>());
    };
    wm__each_leaf(key, guard);
    wm__each_leaf(value, guard);
    wm_bytes separator = wm__spanned(task.args->settings, task.args->separator);
    constexpr bool raw = wm__declaration::fields().raw_output && !wm__hands_on;
    if constexpr (wm__hands_on)
        wm__check_readable(&task, separator, key, value);
    constexpr wm__escaping escaping = wm__escapes ? WM__ESCAPE_ALL : WM__AS_IT_IS;
    uint32_t parts = 0, part = 0;
    if constexpr (wm__hands_on && wm__same<Key, wm__key>)
        if ((parts = task.args->task_parts))
            part = wm__part_of(&task, key, parts);
    return wm__write_to_heap(&task, WM__FOR_OUTPUT, [&](wm__sink *sink) {
        if (wm__hands_on && parts)
            wm__put_leaf(sink, part), wm__put_byte(sink, '\t');
        // Streaming takes the first field for the key, so an absent key is an empty one.
        bool first = !wm__hands_on || wm__contents<Key>();
        auto put = [&](auto &leaf) {
            if (!first && !raw)
                wm__put_text(sink, separator, escaping);
            first = false;
            wm__put_leaf(sink, leaf, escaping);
        };
        wm__each_leaf(key, put), wm__each_leaf(value, put);
        // Streaming would add one to some such lines.
        if (wm__hands_on && !wm__contents<Value>())
            wm__put_bytes(sink, separator);
        if (!raw)
            wm__put_byte(sink, '\n');
    });
}

static inline void wm__note_key(const wm_task *task, uint64_t key_bytes) {
    if (key_bytes >= WM__HUGE_KEY_BYTES)
        task->args->outcome->has_huge_keys = 1;
}

template <class PutKey, class Value>
static inline void wm__add_pair(wm_task *task, PutKey put_key, const Value &value) {
    uint64_t key_bytes = wm__measure(put_key), value_bytes = wm__measure_value(value);
    uint64_t bytes = wm__pair_bytes(key_bytes, value_bytes);
    uint64_t *pair = wm__allocate(task, bytes, WM__FOR_OUTPUT);
    wm__note_key(task, key_bytes);
    pair[0] = value_bytes << 32 | key_bytes;
    wm__write_to(pair + 1, put_key);
    wm__write_value(pair + 1 + wm__words(key_bytes), value);
    wm__add_piece(task, pair, bytes);
}

template <class Key, class Value>
static inline void wm__print_pair(wm_task *task, const Key &key, const Value &value) {
    if constexpr (wm__keeps_pairs && wm__same<Key, wm__result::key> &&
                  wm__same<Value, wm__result::value>) {
        wm__add_pair(
            task, [&](wm__sink *sink) { wm__put_key<false>(sink, key); }, value);
        wm__count_line(task);
    } else if constexpr (wm__keeps_pairs) {
        wm__refuse_other_output(task);
    } else if constexpr (wm__contents<Key>() || wm__contents<Value>() || wm__hands_on) {
        wm_bytes text = wm__format_pair(*task, key, value);
        wm__add_piece(task, text.data, text.size);
        wm__count_line(task);
    }
}

#endif
