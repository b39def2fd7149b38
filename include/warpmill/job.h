/* Everything a warpmill job can use. A whole job:
 *
 *     #include <warpmill/job.h>
 *
 *     WM_PAIRS(wm_bytes, int64_t);
 *
 *     static void split_words(wm_task *task, wm_bytes line) {
 *         for (wm_bytes word; wm_next_word(&line, &word);)
 *             wm_emit(task, word, 1);
 *     }
 *
 *     WM_JOB(.map = split_words, .combine = wm_sum);
 *
 * A job is written in the part of C that C++ shares, because GPUs compile C++. Its functions run
 * many at a time, in any order, and may run again for the same record, so they keep no state
 * between calls. Every pointer a function is given is valid until it returns.
 */
#ifndef WARPMILL_JOB_H
#define WARPMILL_JOB_H

#include <stddef.h>
#include <stdint.h>

// Declarations below are numbered with __COUNTER__.
#if __clang_major__ >= 22
#pragma clang diagnostic ignored "-Wc2y-extensions"
#endif

/* ---- Types ---- */

/* A view of bytes, with no terminator. `{pointer, size}` and any C string convert to it. */
struct wm_bytes {
    const char *data;
    size_t size;

    wm_bytes() = default;
    template <class Size>
    constexpr wm_bytes(const char *first, Size count) : data(first), size((size_t)count) {}
    // A loop would hide the size of a literal from the compiler.
    constexpr wm_bytes(const char *text) : data(text), size(text ? __builtin_strlen(text) : 0) {}
};

/* The type of a key or value that is absent. It prints nothing, not even a separator. */
struct wm_none {};
#define WM_NONE (wm_none{})

struct wm_task;   /* One call of map or reduce. */
struct wm_values; /* The values of one group. */

#include "job_detail.h"
#include "job_text.h"

/* ---- Declaring a job ---- */

/* WM_PAIRS(Key, Value) declares what map emits. Each is an integer, enum, float, double, wm_bytes,
 * wm_none, or a struct of up to 16 of these, arrays of them or such structs. Keys sort field by
 * field. It provides:
 *
 *     void wm_emit(wm_task *task, Key key, Value value);   In map. Copies the key and value.
 *     bool wm_next_value(wm_values *values, Value *value); In reduce. False after the last value.
 *     bool wm_next_pair(wm_values *values, Key *key, Value *value);
 *                              Also gives the value's whole key. Either pointer may be NULL.
 *
 * Here and in wm_write, a floating value where an integer is declared does not compile, and an
 * integer that does not fit a narrower signed type stops the job. A cast says that it is meant.
 */
#define WM_PAIRS(Key, Value) WM__PAIRS(Key, Value)

/* WM_OUTPUT(Key, Value) declares what reduce writes, if it writes pairs. It provides:
 *
 *     void wm_write(wm_task *task, Key key, Value value);  One line, fields separated by tabs.
 */
#define WM_OUTPUT(Key, Value) WM__OUTPUT(Key, Value)

/* WM_INPUT(name, map) takes the place of .map in a job that reads pairs, or has up to 8 inputs with
 * a map each. It follows the function, which is one of:
 *
 *     void map(wm_task *task, wm_bytes record)
 *     void map(wm_task *task, Key key, Value value)   For an earlier job's pairs, printed or not.
 *
 * WM_INPUT(name) has no map: its pairs have the types of WM_PAIRS, and are passed on as they are.
 */
#define WM_INPUT(name, ...) WM__INPUT(name, WM__MAP_OF(__VA_ARGS__), __COUNTER__)

/* WM_SIDE(name, Key, Value) declares read-only pairs that map and reduce can look at; up to 8. They
 * come from --side name=PATH, sorted by key, or from a dataset, in its order. It provides:
 *
 *     bool wm_lookup(wm_task *task, name, Key key, Value *value);   The key's first value.
 *     int64_t wm_side_find(wm_task *task, name, Key key);           That pair's index, or -1.
 *     bool wm_side_at(wm_task *task, name, uint64_t index, Key *key, Value *value);
 *     uint64_t wm_side_count(wm_task *task, name);
 *
 * Where there is no such pair they return false and store nothing. Any pointer may be NULL. */
#define WM_SIDE(name, Key, Value) WM__SIDE(name, Key, Value, __COUNTER__)

/* WM_JOB(...) ends the file. Its fields come in any order, and none is required. A job with no
 * .map, .generate or WM_INPUT reads pairs of the types of WM_PAIRS, and passes them on.
 *
 *     .map = f          void f(wm_task *task, wm_bytes record)
 *     .combine = f      void f(Value *into, const Value *from), associative and commutative, or
 *                       wm_sum, wm_min or wm_max, which work on each number of a struct or array.
 *                       A signed sum that does not fit its type stops the job
 *     .reduce = f       void f(wm_task *task, Key key, wm_values *values)
 *     .sorted = true    sort the pairs, though there is no combine or reduce
 *     .group_fields = n keys whose first n fields are equal form one group (a secondary sort)
 *     .descending = WM_FIELD(2) | ...   these fields of the key, from 1, sort largest first
 *     .partition = f    uint32_t f(Key key, uint32_t parts): the part for a key, with --reducers
 *     .generate = f     void f(wm_task *task, uint64_t row), in place of .map for a job with no
 *                       input: it is called for rows 0 to N - 1, given -D rows=N
 *     .record_bytes = n the input is binary records of n bytes each, not lines
 *     .lines_per_record = n  a record is n lines, unless --lines-per-record says otherwise
 *     .table = true     the input is CSV, TSV, JSON, WARC, Parquet or Arrow: see wm_field
 *     .keeps_format = true  the job prints rows, which without --format are written as its input's
 *                       are: CSV, Parquet, or else JSON Lines
 *     .needs_fields = true  a name that no JSON record has is an error, and not only a notice
 *     .same_columns = true  the files of each input must have the same columns, in one order
 *     .header_param = "p"   the table has a header only if -D p is given; otherwise its rows may
 *                       have any width, as a job's own output has
 *     .separator_param = "p"  without a header, -D p=BYTE names the separator. --format reads
 *                       what the job prints as CSV with that separator, or a tab
 *     .named_outputs = true  the job calls wm_output_to
 *     .raw_output = true  pairs are written with no separators and no line ending
 *     .binary_output = true  the same, and numbers as their bytes, the least significant first
 *     .columns = "a,b"  names the numbers and texts of the result's pairs, for --format and Arrow
 *     .multiline = true  a table's job may print texts that hold line endings
 */
#define WM_JOB(...) WM__JOB(__VA_ARGS__)
#define WM_FIELD(number) (1u << ((number)-1))

/* ---- In reduce ---- */

static uint64_t wm_value_count(const wm_values *values);
/* Makes the value at `index` the next one; 0 starts over. Takes constant time. */
static void wm_seek_value(wm_values *values, uint64_t index);

/* ---- Printing ----
 *
 * Formats are printf's (%d %i %u %x %X %o %c %s %f %e %g %%, flags but #, width, precision and
 * `*`), but the argument's own type decides its size, so %d prints any integer. Also:
 *
 *     %s  takes wm_bytes, a C string, or a number, which prints as it would in a pair
 *     %x  on wm_bytes gives `61 0a ff`
 *     %D  seconds since 1970 as 2026-01-31          %T  as 2026-01-31T23:59:59Z
 */

/* Adds text to the output, from reduce or from the map of a map-only job. */
template <class... Args> static void wm_printf(wm_task *task, const char *format, Args... args);
/* Returns the text, in scratch memory. */
template <class... Args> static wm_bytes wm_format(wm_task *task, const char *format, Args... args);
/* Shows a line on standard error. A run shows the first 1,000. */
template <class... Args> static void wm_log(wm_task *task, const char *format, Args... args);
/* Stops the job. From map, the message gains the record's file, offset and line. */
template <class... Args>
[[noreturn]] static void wm_fail(wm_task *task, const char *format, Args... args);

/* In map, the same for a bad record, except that --skip-bad can set that aside and go on. The call
 * then leaves no pairs, output or counts. */
template <class... Args>
[[noreturn]] static void wm_reject(wm_task *task, const char *format, Args... args);

/* Where wm_printf may be called: sends the rest of this call's output to a subfolder, such as
 * "2026/01-31"; "" is the output itself. A name has up to 8 parts and 200 bytes, and no part starts
 * with `.`, `_` or `part-`. */
template <class = void> static void wm_output_to(wm_task *task, wm_bytes folder);

/* ---- In the map of a table ----
 *
 * `name` is a column's, in any letter case, or in JSON a path as wm_json takes it. A file
 * that has no such column stops the job. For the types of Arrow's columns, see docs/files.md. */

/* The field without quotes or escapes. False for a null, for what --missing names, and where the
 * row has nothing. */
template <class = void> static bool wm_field(wm_task *task, wm_bytes name, wm_bytes *text);
/* Also false if it is empty, NA, #N/A, NULL or the like. Takes the file's decimal mark, and rejects
 * what is not a number. */
template <class = void> static bool wm_field_number(wm_task *task, wm_bytes name, double *number);
/* The same for a whole number, of which no digit is lost. */
template <class = void> static bool wm_field_int(wm_task *task, wm_bytes name, int64_t *number);

/* Walks a row's columns, or a JSON object's members, in order, from `wm_columns all = {};`. A null
 * is empty. */
struct wm_columns {
    uint32_t wm__index;
    bool is_json; /* After the first call. */
};
template <class = void>
static bool wm_next_column(wm_task *task, wm_columns *columns, wm_bytes *name, wm_bytes *text);

/* The field as JSON, so with its type. False where wm_field is. */
template <class = void> static bool wm_field_json(wm_task *task, wm_bytes name, wm_bytes *json);

/* ---- Rows ----
 *
 * With --format, a row that a job prints or emits by itself is written with all its columns. Each
 * of these gives a changed row, as a JSON object in scratch memory. `row` is map's, or any JSON
 * object, or "" for a new one. `name` is a whole column's or key's, and no path. */

/* Replaces the field, or adds it at the end. `value` is a number, a bool, a text, or WM_NONE for a
 * null. */
template <class Value>
static wm_bytes wm_with_field(wm_task *task, wm_bytes row, wm_bytes name, Value value);
template <class = void>
static wm_bytes wm_with_json(wm_task *task, wm_bytes row, wm_bytes name, wm_bytes json);
template <class = void>
static wm_bytes wm_without_field(wm_task *task, wm_bytes row, wm_bytes name);

/* Replaces parts of one field's text, and keeps every other byte of map's row, in CSV too. */
struct wm_patch {
    wm_bytes text; /* The field, as wm_field gives it. */
    wm_bytes wm__row, wm__name, wm__written;
    size_t wm__passed, wm__copied;
    wm_builder wm__builder;
    bool wm__is_quoted, wm__has_escapes, wm__is_binary;
};
/* False where wm_field is. The patch then leaves the row as it is. */
template <class = void>
static bool wm_patch_field(wm_task *task, wm_bytes row, wm_bytes name, wm_patch *patch);
/* `part` is a view into the patch's text, after any earlier part. In CSV, the replacement has no
 * separator, quote, backslash or line ending. */
template <class = void>
static void wm_patch_part(wm_task *task, wm_patch *patch, wm_bytes part, wm_bytes replacement);
template <class = void> static wm_bytes wm_patched_row(wm_task *task, const wm_patch *patch);

/* Whether the output is CSV, JSON Lines or Parquet. The compiler knows the answer. */
static bool wm_writes_table(wm_task *task);

/* ---- The task ---- */

/* In map: the input's path as it was listed, and the record's byte offset in it. A dataset of
 * pairs or an Arrow table has no path. There and in Parquet, the offset is the pair's or row's
 * index. */
static wm_bytes wm_file_name(wm_task *task);
static uint64_t wm_offset(wm_task *task);
/* In map: a number that no other record of the inputs has, and that grows in their order, with
 * gaps. Any job that is given the same inputs gets the same numbers. */
static int64_t wm_record_number(wm_task *task);

/* The value of -D name=value. The job fails if it was not given and there is no fallback, or if a
 * number does not parse. */
static wm_bytes wm_param(wm_task *task, wm_bytes name);
static wm_bytes wm_param(wm_task *task, wm_bytes name, wm_bytes fallback);
static int64_t wm_param_int(wm_task *task, wm_bytes name, int64_t fallback);
static double wm_param_double(wm_task *task, wm_bytes name, double fallback);

/* Adds to a counter of the summary. Up to 120 names of up to 96 bytes. */
static void wm_count(wm_task *task, wm_bytes name, int64_t amount);

/* An array of `count` zeroed elements. Never NULL. */
#define wm_scratch(task, Type, count) ((Type *)wm__scratch(task, sizeof(Type), count))

/* ---- Text ---- */

/* Takes the next word off `rest`. Space, tab, CR, LF and form feed separate words. */
static bool wm_next_word(wm_bytes *rest, wm_bytes *word);
/* Takes the next field off `rest`. Empty fields count: "a,,b," has four. */
static bool wm_next_field(wm_bytes *rest, char separator, wm_bytes *field);
/* Stores the first `most` fields, and returns how many the text has. */
static size_t wm_split(wm_bytes text, char separator, wm_bytes *fields, size_t most);
/* Stores the first `most` fields of a log line, and returns how many it stored. Blanks separate
 * them; "quoted" and [bracketed] text is one field, without its marks. */
static size_t wm_split_log(wm_bytes line, wm_bytes *fields, size_t most);

/* Bytes `from` up to `to`, cut to fit the text. */
static wm_bytes wm_slice(wm_bytes text, size_t from, size_t to);
static wm_bytes wm_trim(wm_bytes text);
/* A copy in scratch memory with A to Z in lower case. */
static wm_bytes wm_lower(wm_task *task, wm_bytes text);

static bool wm_equal(wm_bytes a, wm_bytes b);
/* Negative, zero or positive, in the order that keys sort. */
static int wm_compare(wm_bytes a, wm_bytes b);
static bool wm_starts_with(wm_bytes text, wm_bytes prefix);
static bool wm_ends_with(wm_bytes text, wm_bytes suffix);
static bool wm_contains(wm_bytes text, wm_bytes part);
/* The index of the first `part`, or -1. */
static int64_t wm_find(wm_bytes text, wm_bytes part);

#include "job_json.h"
#include "job_regex.h"

/* ---- Numbers and times ----
 *
 * A parser takes the whole text, apart from blanks around it. If the text is anything else, or
 * out of range, it returns false and leaves the result alone. */

static bool wm_parse_int(wm_bytes text, int64_t *number);
/* Correctly rounded. Takes exponents, inf and nan. */
static bool wm_parse_double(wm_bytes text, double *number);
/* Exact decimals: "12.3" with 2 places is 1230. False if a digit would be lost. */
static bool wm_parse_fixed(wm_bytes text, int places, int64_t *number);

/* Seconds since 1970, from 2026-01-31, 2026/01/31, 31/Jan/2026, 31 January 2026 or Jan 31, 2026,
 * then an optional 23:59[:59[.999]] [AM|PM] and Z, UTC, GMT or +01[:00]. UTC if it names no zone.
 * Also ISO 8601's basic form, 20260131T235959Z. False for 01/02/2026, which is ambiguous. */
static bool wm_parse_time(wm_bytes text, int64_t *seconds);
/* The same in nanoseconds, with the fraction of a second. Those reach from 1678 to 2261. */
static bool wm_parse_time_ns(wm_bytes text, int64_t *nanoseconds);

/* A moment in UTC. Months and days count from 1; Monday is weekday 1 and Sunday 7. */
struct wm_calendar {
    int year, month, day, hour, minute, second, weekday;
};
static wm_calendar wm_calendar_of(int64_t seconds);
static int64_t wm_seconds_of(wm_calendar moment);

/* The same on every back end and in every release. Not for cryptography. */
static uint64_t wm_hash(wm_bytes text, uint64_t seed);
/* The next of a sequence of random numbers (SplitMix64), which `state` seeds and remembers. */
static uint64_t wm_random(uint64_t *state);

/* Sorts in place, as keys of that type sort or by `before`. Equal elements may swap. */
template <class Type> static void wm_sort(Type *array, size_t count);
template <class Type>
static void wm_sort(Type *array, size_t count, bool (*before)(const Type *a, const Type *b));

#include "job_narrowing.h"

#endif
