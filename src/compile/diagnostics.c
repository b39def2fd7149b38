/* Reads the logs of GCC, Clang and NVRTC. An error inside warpmill's headers is moved to the line
 * of the user's that led there, and one about C that is not C++ gains the rewrite. */
#include "compile/compile.h"

#include "base/common.h"
#include "base/files.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_ERRORS = 8 };

#define SIGNATURES                                                                                 \
    "WM_JOB takes .map = void f(wm_task *, wm_bytes), .combine = void f(Value *, const Value *), " \
    ".reduce = void f(wm_task *, Key, wm_values *) and .partition = uint32_t f(Key, uint32_t), "   \
    "with the types of WM_PAIRS"
#define LIBRARY "a job has no C library, since a GPU has none; "

// An error gets the first hint whose texts it has. `replaces` hides a message full of our names.
static const struct {
    const char *texts[2], *hint;
    bool replaces;
} hints[] = {
    {{"no member named", "wm__job_fields"},
     "WM_JOB has no such field; it has .map, .combine, .reduce, .sorted, .group_fields, "
     ".descending and .partition",
     true},
    {{"hook<"}, "a function has the wrong type; " SIGNATURES, true},
    {{"conversion from", "(*)("}, SIGNATURES, false},
    {{"compound", "literal"},
     "name the value: write `point p = {1, 2};` for `(point){1, 2}`",
     false},
    {{"from 'void*'"}, "add a cast: `int *p = (int *)pointer;`", false},
    {{"of type 'void *'"}, "add a cast: `int *p = (int *)pointer;`", false},
    {{"from 'const void*'"}, "add a cast: `const int *p = (const int *)pointer;`", false},
    {{"designat", "wm_bytes"}, "write `wm_bytes text = {pointer, size};`", false},
    {{"designat"},
     "name the fields in the order they are declared, or assign them one by one",
     false},
    {{"variable length array"},
     "use a fixed size, or `int *array = wm_scratch(task, int, n);`",
     false},
    {{"narrow"}, "add a cast inside the braces: `{(int32_t)wide}`", false},
    {{"string constant to 'char*'"}, "write `const char *`", false},
    {{"invalid conversion from", "to 'char*'"},
     "write `const char *`: a record is read-only",
     false},
    {{"invalid conversion from"}, "C++ needs a cast here: `(Type)value`", false},
    {{"jump to"}, "put braces around the declarations that the jump passes", false},
    {{"'wm_emit'", "declared"}, "add WM_PAIRS(key type, value type); above", false},
    {{"'wm_next_", "declared"}, "wm_next_value and wm_next_pair need WM_PAIRS above", false},
    {{"'wm_write'", "declared"}, "add WM_OUTPUT(key type, value type); above", false},
    {{"stdio.h"}, LIBRARY "use wm_printf, wm_format and wm_log", false},
    {{"printf'", "declared"}, LIBRARY "use wm_printf, wm_format or wm_log", false},
    {{"alloc'", "declared"}, LIBRARY "use wm_scratch", false},
    {{"'qsort'", "declared"}, LIBRARY "use wm_sort", false},
    {{"'ato", "declared"}, LIBRARY "use wm_parse_int or wm_parse_double", false},
    {{"'strto", "declared"}, LIBRARY "use wm_parse_int, wm_parse_double or wm_split", false},
    {{"'strstr'", "declared"}, LIBRARY "use wm_find", false},
    {{"'rand'", "declared"}, LIBRARY "use wm_random", false},
    {{"assert.h"}, LIBRARY "use wm_fail", false},
    {{"time.h"}, LIBRARY "use wm_parse_time and wm_calendar_of", false},
    {{".h: No such file"},
     "a job can include its own headers, in quotes, and ctype.h, float.h, inttypes.h, limits.h, "
     "math.h, stdbool.h, stddef.h, stdint.h, stdlib.h and string.h",
     false},
    {{"before 'new'"}, "`new` is a keyword in C++; choose another name", false},
    {{"before 'class'"}, "`class` is a keyword in C++; choose another name", false},
    {{"before 'this'"}, "`this` is a keyword in C++; choose another name", false},
    {{"before 'delete'"}, "`delete` is a keyword in C++; choose another name", false},
};

typedef struct {
    const char *file, *rest;
    int file_size;
    long line;
    bool is_users;
} place;

// Reads "FILE:12:3: ", "FILE:12: " or "FILE(12): ". `rest` is the whole line if there is none.
static place read_place(const wm__job_source *source, const char *line) {
    for (const char *at = line; *at; at++) {
        char *end;
        if ((*at != ':' && *at != '(') || !isdigit((unsigned char)at[1]))
            continue;
        long number = strtol(at + 1, &end, 10);
        end += *at == '(' && *end == ')';
        if (*end != ':')
            continue;
        const char *sources = source->cache->sources;
        bool is_ours = *line == '<' || (strncmp(line, sources, strlen(sources)) == 0 &&
                                        strncmp(line + strlen(sources), "/examples/", 10) != 0);
        return (place){line, end + strspn(end, ":0123456789 "), (int)(at - line), number, !is_ours};
    }
    return (place){.rest = line};
}

// What follows "error: ", or NULL if the line is not an error.
static const char *error_text(place at) {
    static const char *const starts[] = {
        "error: ", "fatal error: ", "catastrophic error: ", "sorry, unimplemented: "};
    for (size_t i = 0; at.file && i < WM__COUNT(starts); i++)
        if (strncmp(at.rest, starts[i], strlen(starts[i])) == 0)
            return at.rest + strlen(starts[i]);
    return strstr(at.rest, "undefined reference to");
}

static void erase_all(char *text, const char *unwanted) {
    size_t size = strlen(unwanted);
    for (char *at = text; (at = strstr(at, unwanted));)
        memmove(at, at + size, strlen(at + size) + 1);
}

static void quote_source_line(wm__buffer *report, place at) {
    char path[PATH_MAX];
    wm__buffer text = {0};
    if (wm__format_path(path, "%.*s", at.file_size, at.file) == WM_OK &&
        wm__read_file(path, &text) == WM_OK) {
        const char *line = text.data;
        for (long number = 1; line && number < at.line; number++)
            line = (line = strchr(line, '\n')) ? line + 1 : NULL;
        if (line)
            wm__appendf(report, "\n%5ld | %.*s", at.line, (int)wm__min(strcspn(line, "\r\n"), 200),
                        line);
    }
    wm__buffer_free(&text);
}

static size_t find_hint(const char *text) {
    size_t i = 0;
    while (i < WM__COUNT(hints) && !(strstr(text, hints[i].texts[0]) &&
                                     (!hints[i].texts[1] || strstr(text, hints[i].texts[1]))))
        i++;
    return i;
}

static void add_error(wm__buffer *report, const wm__job_source *source, place at,
                      const char *text) {
    size_t hint = find_hint(text);
    bool hinted = hint < WM__COUNT(hints), replaced = hinted && hints[hint].replaces;
    if (at.is_users)
        wm__appendf(report, "\n%.*s:%ld", at.file_size, at.file, at.line);
    else
        wm__appendf(report, "\n%s", source->path);
    wm__appendf(report, ": error: %.600s", replaced ? hints[hint].hint : text);
    if (at.is_users)
        quote_source_line(report, at);
    if (hinted && !replaced)
        wm__appendf(report, "\n  hint: %s", hints[hint].hint);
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
    place previous = {0};
    for (size_t i = 0, shown = 0; i < count && shown < MOST_ERRORS; i++) {
        place at = read_place(source, lines[i]);
        const char *text = error_text(at);
        if (!text)
            continue;
        if (!at.is_users)
            at = find_users_place(source, lines, count, i);
        // After the first error, those about our code, or on the same line, only follow from it.
        if (shown && (!at.is_users || strstr(text, "wm__") || at.line == previous.line))
            continue;
        add_error(report, source, at, text);
        previous = at, shown++;
    }
}

wm_status wm__report_errors(const wm__job_source *source, const char *log) {
    static const char *const noise[] = {"wm__libc::wm__job::", "wm__libc::", " [-fpermissive]",
                                        " [-Wpedantic]", "static assertion failed: "};
    wm__buffer text = {0}, lines = {0}, report = {0};
    if (wm__append(&text, log, strlen(log))) {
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
        wm__describe("the compiler failed on %s; `warpmill doctor` checks it. It said:\n%.4000s",
                     source->path, log);
    wm__buffer_free(&text);
    wm__buffer_free(&lines);
    wm__buffer_free(&report);
    return WM_ECOMPILE;
}
