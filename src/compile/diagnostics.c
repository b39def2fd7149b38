/* Reads the logs of GCC, Clang and NVRTC. An error inside warpmill's headers is moved to the line
 * of the user's that led there, and one about C that is not C++ gains the rewrite. */
#include "base/common.h"
#include "base/files.h"
#include "compile/compile.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ERRORS = 8 };

#define SIGNATURES                                                                                 \
    "WM_JOB takes .map = void f(wm_task *, wm_bytes), .combine = void f(Value *, const Value *), " \
    ".reduce = void f(wm_task *, Key, wm_values *) and .partition = uint32_t f(Key, uint32_t), "   \
    "with the types of WM_PAIRS"
#define PAIR_TYPES "a key and a value must have the types that WM_PAIRS or WM_OUTPUT declares"
#define UNDEFINED "undefined reference to `"
#define MUTABLE "is a global or static variable that can change"
#define LIBRARY "a job has only a small C library, since a GPU has none; "

typedef struct {
    const char *texts[2], *advice;
} hint;

// An error gets the first hint whose texts it has. These replace a message full of our names.
static const hint rewordings[] = {
    {{"annotated with reduce"},
     "this array is annotated with reduce, so its elements cannot be assigned or read; write "
     "wm_reduce(array, INDEX..., value)"},
    {{"no member named", "wm__job_fields"},
     "WM_JOB has no such field; it has .map, .combine, .reduce, .sorted, .table and the others "
     "that job.h lists"},
    {{"hook<"}, "a function has the wrong type; " SIGNATURES},
    {{"wm__map_hook"}, "a function has the wrong type; " SIGNATURES},
    {{"wm__declaration"}, "WM_JOB comes once, outside any function, at the end of the file"},
    {{"wm__pairs"}, "WM_PAIRS comes once, outside any function, above WM_JOB"},
    {{"wm__output"}, "WM_OUTPUT comes once, outside any function, above WM_JOB"},
    {{"wm__numbered"}, "WM_INPUT and WM_SIDE come outside any function, above WM_JOB"},
    {{"read-only", "wm__view"},
     "this array is read-only; for the kernel to change it, annotate it with write or readwrite, "
     "and leave out const"},
    {{"wm__view"},
     "an array takes an integer for each dimension, as in a[i][j] or wm_reduce(a, i, j, value); "
     "see kernel.h"},
    {{"wm__"}, "a name from job.h is given the wrong arguments here; see its description there"},
};

static const hint hints[] = {
    {{"conversion from", "(*)("}, SIGNATURES},
    {{"compound", "literal"}, "name the value: write `point p = {1, 2};` for `(point){1, 2}`"},
    {{"from 'void*'"}, "add a cast: `int *p = (int *)pointer;`"},
    {{"of type 'void *'"}, "add a cast: `int *p = (int *)pointer;`"},
    {{"from 'const void*'"}, "add a cast: `const int *p = (const int *)pointer;`"},
    {{"designat", "wm_bytes"}, "write `wm_bytes text = {pointer, size};`"},
    {{"designat"}, "name the fields in the order they are declared, or assign them one by one"},
    {{"variable length array"}, "use a fixed size, or `int *array = wm_scratch(task, int, n);`"},
    {{"narrowing"}, "add a cast inside the braces: `{(int32_t)wide}`"},
    {{"be narrowed"}, "add a cast inside the braces: `{(int32_t)wide}`"},
    {{"string constant to 'char*'"}, "write `const char *`"},
    {{"invalid conversion from 'const", "to 'char*'"},
     "write `const char *`: a record is read-only"},
    {{"invalid conversion from 'const char*' to 'char'"}, "one byte goes in single quotes: `','`"},
    {{"invalid conversion from"}, "C++ needs a cast here: `(Type)value`"},
    {{"jump to"}, "put braces around the declarations that the jump passes"},
    {{MUTABLE},
     "make it const with a constant value, or use a local variable, wm_count or a -D parameter"},
    {{"control reaches end"}, "return a value on every path through the function"},
    {{UNDEFINED}, "a job is linked with nothing else; define it here, or in a header you include"},
    {{"no match for 'operator", "wm_bytes"}, "compare text with wm_equal or wm_compare"},
    {{"read-only", "wm_bytes::data"}, "a record is read-only; copy it to an array or wm_scratch"},
    {{"'wm_bytes' to 'const char*'"},
     "wm_bytes has no terminator; use job.h's text functions, or its .data and .size"},
    {{"to 'wm_task*'"}, "the first argument is the task"},
    {{"invalid initialization of reference"}, PAIR_TYPES},
    {{"no matching function", "'wm_emit"}, PAIR_TYPES},
    {{"no matching function", "'wm_write"}, PAIR_TYPES},
    {{"call to 'wm_field"}, "it takes no row, as in `wm_field(task, \"city\", &city)`"},
    {{"call to 'wm_", "(wm_task*&, wm_bytes"},
     "a format comes first, as in `wm_log(task, \"%s\", text);`"},
    {{"'wm_next_value' was not"}, "add WM_PAIRS(key type, value type); above"},
    {{"'wm_next_pair' was not"}, "add WM_PAIRS(key type, value type); above"},
    {{"stdio.h"}, LIBRARY "use wm_printf, wm_format and wm_log"},
    {{"printf' was not"}, LIBRARY "use wm_printf, wm_format or wm_log"},
    {{"alloc' was not"}, LIBRARY "use wm_scratch"},
    {{"'free' was not"}, LIBRARY "memory from wm_scratch frees itself"},
    {{"'qsort' was not"}, LIBRARY "use wm_sort"},
    {{"'atoi' was not"}, LIBRARY "use wm_parse_int"},
    {{"'atol", "was not"}, LIBRARY "use wm_parse_int"},
    {{"'atof' was not"}, LIBRARY "use wm_parse_double"},
    {{"'strto", "was not"}, LIBRARY "use wm_parse_int, wm_parse_double or wm_split"},
    {{"'strstr' was not"}, LIBRARY "use wm_find"},
    {{"'rand' was not"}, LIBRARY "use wm_random"},
    {{"'exit' was not"}, LIBRARY "use wm_fail"},
    {{"assert.h"}, LIBRARY "use wm_fail"},
    {{"time.h"}, LIBRARY "use wm_parse_time and wm_calendar_of"},
    {{".h: No such file"},
     "a job can include its own headers, in quotes, and ctype.h, float.h, inttypes.h, limits.h, "
     "math.h, stdbool.h, stddef.h, stdint.h, stdlib.h and string.h"},
    {{"before 'new'"}, "`new` is a keyword in C++; choose another name"},
    {{"before 'class'"}, "`class` is a keyword in C++; choose another name"},
    {{"before 'this'"}, "`this` is a keyword in C++; choose another name"},
    {{"before 'delete'"}, "`delete` is a keyword in C++; choose another name"},
};

typedef struct {
    const char *file, *rest;
    int file_size;
    long line;
    bool is_users;
} place;

static bool is_users_file(const wm__job_source *source, const char *path) {
    size_t size = strlen(source->cache->sources);
    return *path != '<' && (strncmp(path, source->cache->sources, size) != 0 ||
                            wm__starts_with(path + size, "/examples/"));
}

// Reads "FILE:12:3: ", "FILE:12: " or "FILE(12): ". `rest` is the whole line if there is none.
static place read_place(const wm__job_source *source, const char *line) {
    for (const char *at = line; *at; at++) {
        char *end;
        if ((*at != ':' && *at != '(') || !isdigit((unsigned char)at[1]))
            continue;
        long number = strtol(at + 1, &end, 10);
        end += *at == '(' && *end == ')';
        // The space tells a place from a time of day in a folder's name.
        if (*end != ':' || end[strspn(end, ":0123456789")] != ' ')
            continue;
        return (place){line, end + strspn(end, ":0123456789 "), (int)(at - line), number,
                       is_users_file(source, line)};
    }
    return (place){.rest = line};
}

// What follows "error: ", or NULL if the line is not an error.
static const char *error_text(place at) {
    static const char *const starts[] = {
        "error: ", "fatal error: ", "catastrophic error: ", "sorry, unimplemented: "};
    for (size_t i = 0; at.file && i < WM__COUNT(starts); i++)
        if (wm__starts_with(at.rest, starts[i]))
            return at.rest + strlen(starts[i]);
    return strstr(at.rest, UNDEFINED);
}

static void erase_all(char *text, const char *unwanted) {
    size_t size = strlen(unwanted);
    for (char *at = text; (at = strstr(at, unwanted));)
        memmove(at, at + size, strlen(at + size) + 1);
}

enum { QUOTE_BYTES = 200 };

static bool read_source_line(place at, char *quote) {
    char path[PATH_MAX];
    wm__buffer text = {0};
    const char *line = NULL;
    if (at.is_users && wm__format_path(path, "%.*s", at.file_size, at.file) == WM_OK &&
        wm__read_file(path, &text) == WM_OK)
        line = text.data;
    for (long number = 1; line && number < at.line; number++) {
        line = strchr(line, '\n');
        line = line ? line + 1 : NULL;
    }
    if (line)
        snprintf(quote, QUOTE_BYTES, "%.*s", (int)strcspn(line, "\r\n"), line);
    wm__buffer_free(&text);
    return line != NULL;
}

static const char *find_advice(const hint *table, size_t count, const char *text) {
    for (const hint *each = table; each < table + count; each++)
        if (strstr(text, each->texts[0]) && (!each->texts[1] || strstr(text, each->texts[1])))
            return each->advice;
    return NULL;
}

static void add_error(wm__buffer *report, const wm__job_source *source, place at,
                      const char *text) {
    char quote[QUOTE_BYTES] = "";
    bool quoted = read_source_line(at, quote);
    const char *reworded = find_advice(rewordings, WM__COUNT(rewordings), text);
    // What the compiler expected there is about the macro's expansion.
    if (wm__starts_with(quote, "WM_JOB") && wm__starts_with(text, "expected"))
        reworded = "this line or the one before it is not well formed; write "
                   "`WM_JOB(.map = f, .combine = g);` with its dots, commas and semicolon";
    const char *advice = reworded ? NULL : find_advice(hints, WM__COUNT(hints), text);
    if (at.is_users)
        wm__appendf(report, "\n%.*s:%ld", at.file_size, at.file, at.line);
    else
        wm__appendf(report, "\n%s", source->path);
    wm__appendf(report, ": error: %.600s", reworded ? reworded : text);
    if (quoted)
        wm__appendf(report, "\n%5ld | %s", at.line, quote);
    if (advice)
        wm__appendf(report, "\n  hint: %s", advice);
}

// Walks the job's preprocessed text, for the places that a compiler does not give.
typedef struct {
    const char *line, *end;
    char file[PATH_MAX];
    long number;
} cursor;

static bool next_line(const wm__job_source *source, cursor *at) {
    while (source->text.size && *(at->line = at->end ? at->end + 1 : source->text.data)) {
        at->end = strchr(at->line, '\n');
        at->number++;
        if (!wm__starts_with(at->line, "#line "))
            return true;
        char *name, *copy = at->file;
        at->number = strtol(at->line + 6, &name, 10) - 1;
        for (name += 2; name < at->end - 1 && copy < at->file + PATH_MAX - 1; name++) {
            name += *name == '\\';
            *copy++ = *name;
        }
        *copy = '\0';
    }
    return false;
}

static place place_of(const wm__job_source *source, const cursor *at) {
    return (place){at->file, "", (int)strlen(at->file), at->number,
                   is_users_file(source, at->file)};
}

// The linker knows no lines. The first to mention a name is as good as always its declaration.
static place find_declaration(const wm__job_source *source, const char *name, cursor *at) {
    size_t size = strcspn(name, "('");
    while (next_line(source, at))
        for (const char *word = at->line; word < at->end && is_users_file(source, at->file);) {
            size_t length = 0;
            while (isalnum((unsigned char)word[length]) || word[length] == '_')
                length++;
            if (length == size && memcmp(word, name, size) == 0)
                return place_of(source, at);
            word += length + 1;
        }
    return (place){0};
}

// A job is compiled between code of ours, so a compiler notices a wrong brace only in there.
static bool add_unmatched_brace(wm__buffer *report, const wm__job_source *source) {
    cursor at = {0}, outermost = {0};
    long depth = 0;
    while (depth >= 0 && next_line(source, &at)) {
        char quote = '\0';
        for (const char *byte = at.line; depth >= 0 && byte < at.end; byte++) {
            if (quote && *byte == '\\')
                byte++;
            else if (quote ? *byte == quote : *byte == '"' || *byte == '\'')
                quote = quote ? '\0' : *byte;
            else if (!quote && *byte == '{' && depth++ == 0)
                outermost = at;
            else
                depth -= !quote && *byte == '}';
        }
    }
    if (depth != 0)
        add_error(report, source, place_of(source, depth > 0 ? &outermost : &at),
                  depth > 0 ? "what starts here never ends; add the } that it lacks"
                            : "this } has no {; remove it, or add the { above");
    return depth != 0;
}

// GCC says how it got to an error before it, and Clang and NVRTC after.
static place find_users_place(const wm__job_source *source, char **lines, size_t count,
                              size_t error) {
    for (int step = -1; step <= 1; step += 2) {
        for (size_t i = error + (size_t)step; i < count; i += (size_t)step) {
            place at = read_place(source, lines[i]);
            if (error_text(at))
                break;
            if (at.is_users && strstr(at.rest, step < 0 ? "required from" : "requested here"))
                return at;
        }
    }
    return (place){0};
}

static void add_errors(wm__buffer *report, const wm__job_source *source, char **lines,
                       size_t count) {
    long previous_line = 0;
    for (size_t i = 0, shown = 0; i < count && shown < MOST_ERRORS; i++) {
        place at = read_place(source, lines[i]);
        const char *text = error_text(at);
        if (!text)
            continue;
        cursor declaration = {0};
        if (wm__starts_with(text, UNDEFINED))
            at = find_declaration(source, text + strlen(UNDEFINED), &declaration);
        else if (!at.is_users)
            at = find_users_place(source, lines, count, i);
        // After the first error, those about our code, or on the same line, only follow from it.
        if (shown && (!at.is_users || at.line == previous_line || strstr(text, "wm__") ||
                      strstr(text, "non-constant condition")))
            continue;
        add_error(report, source, at, text);
        previous_line = at.line;
        shown++;
    }
}

wm_status wm__report_errors(const wm__job_source *source, const char *log) {
    static const char *const noise[] = {"wm__libc::wm__job::",
                                        "wm__libc::",
                                        " [-fpermissive]",
                                        " [-Wpedantic]",
                                        " [-Wvla]",
                                        " [-Werror=return-type]",
                                        "static assertion failed: "};
    wm__buffer text = {0}, lines = {0}, report = {0};
    if (!add_unmatched_brace(&report, source) && wm__append(&text, log, strlen(log))) {
        for (size_t i = 0; i < WM__COUNT(noise); i++)
            erase_all(text.data, noise[i]);
        for (char *rest = text.data, *line; (line = strsep(&rest, "\n"));)
            if (*line != ' ')
                wm__append(&lines, &line, sizeof line);
        add_errors(&report, source, (char **)lines.data, WM__LENGTH(lines, char *));
    }
    if (report.size)
        wm__describe("%s does not compile:%s", source->path, report.data);
    else
        wm__describe("the compiler failed on %s; `warpmill doctor` checks it. It said%s%.4000s",
                     source->path, *log ? ":\n" : " nothing.", log);
    wm__buffer_free(&text);
    wm__buffer_free(&lines);
    wm__buffer_free(&report);
    return WM_ECOMPILE;
}

wm_status wm__report_mutable_global(const wm__job_source *source, const char *name) {
    char text[512];
    snprintf(text, sizeof text,
             "'%s' " MUTABLE ", but a job's functions run many at a time and share nothing", name);
    wm__buffer report = {0};
    cursor declaration = {0};
    add_error(&report, source, find_declaration(source, name, &declaration), text);
    wm__describe("%s does not compile:%s", source->path, wm__buffer_text(&report));
    wm__buffer_free(&report);
    return WM_ECOMPILE;
}
