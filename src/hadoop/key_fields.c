#include "hadoop/key_fields.h"

#include "engine/core/hadoop_options.h"
#include "engine/core/parameters.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define BLANKS " \t\n\r\f"

enum { MOST_SPECS = 32, MOST_POSITION = 1000000 };

typedef struct {
    unsigned long field, byte;
} position;

typedef struct {
    position start, end;
    bool is_numeric, is_reversed;
} spec;

typedef struct {
    spec specs[MOST_SPECS];
    size_t count;
} spec_list;

static bool take_number(const char **at, unsigned long least, unsigned long *number) {
    char *end;
    if (!isdigit((unsigned char)**at))
        return false;
    *number = strtoul(*at, &end, 10);
    *at = end;
    return *number >= least && *number <= MOST_POSITION;
}

// F[.C][nr]
static bool take_position(const char **at, unsigned long least_byte, position *to, spec *whole) {
    if (!take_number(at, 1, &to->field) ||
        (**at == '.' && (++*at, !take_number(at, least_byte, &to->byte))))
        return false;
    for (; **at == 'n' || **at == 'r'; ++*at) {
        whole->is_numeric |= **at == 'n';
        whole->is_reversed |= **at == 'r';
    }
    return true;
}

static bool take_spec(const char **at, spec *taken) {
    *taken = (spec){.start.byte = 1};
    *at += strspn(*at, BLANKS);
    return take_position(at, 1, &taken->start, taken) &&
           (**at != ',' || (++*at, take_position(at, 0, &taken->end, taken))) &&
           strchr(BLANKS, **at);
}

static bool is_word(const char *at, size_t size, const char *word) {
    return size == strlen(word) && memcmp(at, word, size) == 0;
}

static wm_status read_specs(const wm__exec *exec, const char *name, spec_list *list) {
    const char *options = wm__hadoop_setting(&exec->settings, name, "");
    spec whole = {.start = {1, 1}};
    for (const char *at = options; *(at += strspn(at, BLANKS));) {
        size_t size = strcspn(at, BLANKS);
        if (wm__starts_with(at, "-k")) {
            if (at += 2, list->count == MOST_SPECS || !take_spec(&at, &list->specs[list->count++]))
                return wm__fail(
                    WM_EARGUMENT,
                    "-D %s takes up to %d fields such as -k1,1 or -k2.3,2nr, not \"%s\"", name,
                    MOST_SPECS, options);
            continue;
        }
        bool both = is_word(at, size, "-nr"), numeric = both || is_word(at, size, "-n"),
             reversed = both || is_word(at, size, "-r");
        if (!numeric && !reversed)
            wm__engine_say(exec->job->engine, WM_NOTICE,
                           "as in Hadoop, %.*s in %s does nothing; it takes -k, -n, -r and -nr",
                           (int)size, at, name);
        whole.is_numeric |= numeric;
        whole.is_reversed |= reversed;
        at += size;
    }
    for (spec *each = list->specs; each < list->specs + list->count; each++) {
        if (!each->is_numeric && !each->is_reversed) {
            each->is_numeric = whole.is_numeric;
            each->is_reversed = whole.is_reversed;
        }
    }
    if (!list->count && *options)
        list->specs[list->count++] = whole;
    return WM_OK;
}

// Frees the text.
static wm_status define(wm__strings *macros, const char *name, wm__buffer *text) {
    wm_status status = wm__buffer_status(text);
    if (status == WM_OK)
        status = wm__set_macro(macros, name, wm__buffer_text(text));
    wm__buffer_free(text);
    return status;
}

static wm_status define_specs(wm__strings *macros, const char *name, const spec_list *list) {
    wm__buffer text = {0};
    for (const spec *each = list->specs; each < list->specs + list->count; each++)
        wm__appendf(&text, "{%lu,%lu,%lu,%lu,%d,%d},", each->start.field, each->start.byte,
                    each->end.field, each->end.byte, each->is_numeric, each->is_reversed);
    return list->count ? define(macros, name, &text) : WM_OK;
}

static wm_status define_text(wm__strings *macros, const char *name, const char *bytes) {
    wm__buffer text = {0};
    wm__appendf(&text, "\"");
    for (; *bytes; bytes++)
        wm__appendf(&text, "\\%03o", (unsigned char)*bytes);
    wm__appendf(&text, "\"");
    return define(macros, name, &text);
}

// `*chosen` is false for the usual class.
static wm_status choose_class(const wm__exec *exec, const char *name, const char *usual,
                              const char *by_fields, bool *chosen) {
    const char *given = wm__hadoop_setting(&exec->settings, name, "");
    *chosen = wm__is_hadoop_class(given, by_fields);
    return *chosen || !*given || wm__is_hadoop_class(given, usual)
               ? WM_OK
               : wm__fail(WM_EARGUMENT,
                          "warpmill does not have the Java class %s; it has %s and %s", given,
                          usual, by_fields);
}

static wm_status describe_partitioner(const wm__exec *exec, wm__strings *macros) {
    spec_list list = {0};
    uint64_t fields = 0;
    WM__TRY(wm__number_setting(&exec->settings, "num.key.fields.for.partition", 0, &fields));
    if (fields)
        list.specs[list.count++] = (spec){{1, 1}, {wm__min(fields, MOST_POSITION), 0}, 0, 0};
    else if (!wm__hadoop_setting(&exec->settings, "num.key.fields.for.partition", NULL))
        WM__TRY(read_specs(exec, "mapreduce.partition.keypartitioner.options", &list));
    WM__TRY(wm__set_constant(macros, "BY_FIELDS", 1));
    return define_specs(macros, "PARTITION_SPECS", &list);
}

wm_status wm__describe_keys(const wm__exec *exec, wm__cut cut, wm__strings *macros) {
    bool partitions, compares;
    const char *separator = "\t";
    spec_list order = {0};
    WM__TRY(define_text(macros, "LINE_SEPARATOR", cut.separator));
    WM__TRY(wm__set_constant(macros, "KEY_FIELDS", (int64_t)cut.key_fields));
    WM__TRY(choose_class(exec, "mapreduce.job.partitioner.class", "HashPartitioner",
                         "KeyFieldBasedPartitioner", &partitions));
    WM__TRY(choose_class(exec, "mapreduce.job.output.key.comparator.class", "Text$Comparator",
                         "KeyFieldBasedComparator", &compares));
    WM__TRY(partitions ? describe_partitioner(exec, macros) : WM_OK);
    WM__TRY(compares ? read_specs(exec, "mapreduce.partition.keycomparator.options", &order)
                     : WM_OK);
    if (!partitions && !order.count)
        return WM_OK;
    WM__TRY(wm__separator_setting(&exec->settings, "mapreduce.map.output.key.field.separator",
                                  &separator));
    WM__TRY(define_text(macros, "FIELD_SEPARATOR", separator));
    WM__TRY(wm__set_constant(macros, "PARTS", (int64_t)exec->settings.reducers));
    return define_specs(macros, "ORDER_SPECS", &order);
}
