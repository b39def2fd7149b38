#include "compile/annotation.h"

#include "base/common.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum { MOST_NESTING = 32 };

typedef struct {
    wm__annotation *made;
    const char *at;
    char bound[WM__UNBOUND][WM__AXES][WM__NAME_BYTES];
    int nesting;
} parser;

void wm__point_at(const wm__annotation *annotation, size_t column, const char *format, ...) {
    char cause[1024];
    va_list args;
    va_start(args, format);
    vsnprintf(cause, sizeof cause, format, args);
    va_end(args);
    wm__describe("%s\n    %s\n    %*s^", cause, annotation->text, (int)column, "");
}

static size_t column_of(parser *from) {
    while (*from->at == ' ')
        from->at++;
    return (size_t)(from->at - from->made->text);
}

#define refuse_at(from, column, ...) (wm__point_at((from)->made, column, __VA_ARGS__), WM_ECOMPILE)
#define refuse(from, ...) refuse_at(from, column_of(from), __VA_ARGS__)

static size_t name_bytes(const char *text) {
    size_t size = 0;
    while (isalpha((unsigned char)text[size]) || text[size] == '_' ||
           (size && isdigit((unsigned char)text[size])))
        size++;
    return size;
}

static bool take(parser *from, const char *token) {
    column_of(from);
    const size_t size = strlen(token);
    const bool has =
        strncmp(from->at, token, size) == 0 && (!name_bytes(token) || name_bytes(from->at) == size);
    from->at += has ? size : 0;
    return has;
}

// The index of the token that comes next, or -1. The list ends with NULL.
static int take_one_of(parser *from, const char *const *tokens) {
    for (int i = 0; tokens[i]; i++)
        if (take(from, tokens[i]))
            return i;
    return -1;
}

static wm_status expect(parser *from, const char *token) {
    return take(from, token) ? WM_OK : refuse(from, "expected %s", token);
}

static wm_status take_name(parser *from, const char *expected, char name[WM__NAME_BYTES]) {
    column_of(from);
    const size_t size = name_bytes(from->at);
    if (!size)
        return refuse(from, "expected %s", expected);
    if (size >= WM__NAME_BYTES)
        return refuse(from, "a name has up to %d letters", WM__NAME_BYTES - 1);
    *(char *)mempcpy(name, from->at, size) = '\0';
    from->at += size;
    return WM_OK;
}

static int find_parameter(const parser *from, const char *name) {
    int index = from->made->nparameters;
    while (index-- && strcmp(from->made->parameters[index].name, name) != 0)
        continue;
    return index;
}

static bool find_bound(const parser *from, const char *name, wm__term *term) {
    for (term->left = 0; term->left < WM__UNBOUND; term->left++)
        for (term->right = 0; term->right < WM__AXES; term->right++)
            if (strcmp(from->bound[term->left][term->right], name) == 0)
                return true;
    return false;
}

// ---- Bindings ----

static wm_status bind_name(parser *from, wm__binding binding, int dimension) {
    char name[WM__NAME_BYTES];
    const size_t column = column_of(from);
    if (dimension == WM__AXES)
        return refuse(from, "a grid has up to three dimensions");
    WM__TRY(take_name(from, "a name for the index", name));
    if (find_bound(from, name, &(wm__term){0}))
        return refuse_at(from, column, "%s is already bound; choose another name", name);
    strcpy(from->bound[binding][dimension], name);
    const int index = find_parameter(from, name);
    if (index < 0)
        return WM_OK;
    wm__kernel_parameter *parameter = &from->made->parameters[index];
    parameter->binding = binding;
    parameter->dimension = dimension;
    return parameter->is_array
               ? refuse_at(from, column, "%s is an array; choose another name for the index", name)
               : WM_OK;
}

static wm_status parse_binding(parser *from) {
    wm__annotation *made = from->made;
    const size_t column = column_of(from);
    const int binding = take_one_of(from, (const char *[]){"global", "block", "local", NULL});
    if (binding < 0)
        return refuse(from, "expected global, block or local");
    if (made->binds[binding])
        return refuse_at(from, column, "this index is already bound; use its first name");
    const bool is_list = take(from, "[");
    int count = 0;
    do
        WM__TRY(bind_name(from, (wm__binding)binding, count++));
    while (is_list && take(from, ","));
    WM__TRY(is_list ? expect(from, "]") : WM_OK);
    if (made->dimensions && count != made->dimensions)
        return refuse_at(from, column, "give each binding %d names, as the first has",
                         made->dimensions);
    made->binds[binding] = true;
    made->dimensions = count;
    return WM_OK;
}

// ---- Indices ----

static wm_status add_term(parser *from, wm__term term, int *index) {
    wm__annotation *made = from->made;
    if (made->nterms == WM__MOST_TERMS)
        return refuse(from, "the indices have over %d terms; simplify them", WM__MOST_TERMS);
    if (term.kind >= WM__SUM) {
        const bool left = made->terms[term.left].varies, right = made->terms[term.right].varies;
        if (term.kind == WM__PRODUCT && left && right)
            return refuse_at(from, term.column,
                             "an index must be affine, so two bindings cannot be multiplied; "
                             "name a slice that holds the element");
        term.varies = left || right;
    }
    made->terms[ *index = made->nterms++] = term;
    return WM_OK;
}

static wm_status add_number(parser *from, int64_t number, int *index) {
    return add_term(from, (wm__term){WM__NUMBER, .number = number}, index);
}

static wm_status parse_number(parser *from, int *index) {
    const size_t column = column_of(from);
    int64_t number = 0;
    for (; isdigit((unsigned char)*from->at); from->at++)
        if (__builtin_mul_overflow(number, 10, &number) ||
            __builtin_add_overflow(number, *from->at - '0', &number))
            return refuse_at(from, column, "this number does not fit 63 bits");
    return add_number(from, number, index);
}

static wm_status parse_variable(parser *from, int *index) {
    char name[WM__NAME_BYTES];
    wm__term term = {WM__BOUND, .varies = true, .column = column_of(from)};
    WM__TRY(take_name(from, "a number, a binding or a parameter", name));
    if (find_bound(from, name, &term))
        return add_term(from, term, index);
    term = (wm__term){WM__SCALAR, find_parameter(from, name), .column = term.column};
    if (term.left < 0)
        return refuse_at(from, term.column, "%s is neither a binding nor a parameter", name);
    if (from->made->parameters[term.left].is_array)
        return refuse_at(from, term.column,
                         "an index cannot come from the array %s; write [:] for the whole axis",
                         name);
    return add_term(from, term, index);
}

static wm_status parse_sum(parser *from, int *index);

static wm_status parse_factor(parser *from, int *index) {
    wm__term negated = {WM__DIFFERENCE, .column = column_of(from)};
    if (++from->nesting > MOST_NESTING)
        return refuse(from, "an index nests up to %d deep", MOST_NESTING);
    if (take(from, "-")) {
        WM__TRY(add_number(from, 0, &negated.left));
        WM__TRY(parse_factor(from, &negated.right));
        WM__TRY(add_term(from, negated, index));
    } else if (take(from, "(")) {
        WM__TRY(parse_sum(from, index));
        WM__TRY(expect(from, ")"));
    } else {
        WM__TRY(isdigit((unsigned char)*from->at) ? parse_number(from, index)
                                                  : parse_variable(from, index));
    }
    from->nesting--;
    return WM_OK;
}

static wm_status parse_product(parser *from, int *index) {
    WM__TRY(parse_factor(from, index));
    for (wm__term term = {WM__PRODUCT, .column = 0};
         term.column = column_of(from), take(from, "*");) {
        term.left = *index;
        WM__TRY(parse_factor(from, &term.right));
        WM__TRY(add_term(from, term, index));
    }
    return *from->at == '/' || *from->at == '%'
               ? refuse(from, "an index must be affine, so it cannot divide; pass the quotient as "
                              "a parameter, or name a slice that holds the element")
               : WM_OK;
}

static wm_status parse_sum(parser *from, int *index) {
    WM__TRY(parse_product(from, index));
    for (int sign; (sign = take_one_of(from, (const char *[]){"+", "-", NULL})) >= 0;) {
        wm__term term = {sign ? WM__DIFFERENCE : WM__SUM, *index, .column = column_of(from)};
        WM__TRY(parse_product(from, &term.right));
        WM__TRY(add_term(from, term, index));
    }
    return WM_OK;
}

static wm_status parse_axis(parser *from, int *start, int *end) {
    *start = *end = WM__OPEN_END;
    if (!take(from, ":")) {
        WM__TRY(parse_sum(from, start));
        if (!take(from, ":")) {
            wm__term next = {WM__SUM, *start, .column = 0};
            WM__TRY(add_number(from, 1, &next.right));
            return add_term(from, next, end);
        }
    }
    column_of(from);
    WM__TRY(*from->at == ',' || *from->at == ']' || *from->at == ':' ? WM_OK
                                                                     : parse_sum(from, end));
    return *from->at == ':' ? refuse(from, "a slice has no step; name all of its elements") : WM_OK;
}

// ---- Arrays ----

static wm_status parse_mode(parser *from, wm__mention *mention) {
    const int mode =
        take_one_of(from, (const char *[]){"read", "write", "readwrite", "reduce", NULL});
    if (mode < 0)
        return refuse(from, "expected read, write, readwrite or reduce");
    if ((mention->mode = (wm__mode)mode) != WM__REDUCES)
        return WM_OK;
    WM__TRY(expect(from, "("));
    const int operation =
        take_one_of(from, (const char *[]){"+", "*", "&", "|", "min", "max", NULL});
    mention->operation = (wm__operator)(operation < 0 ? 0 : operation);
    return operation < 0 ? refuse(from, "expected +, *, &, |, min or max") : expect(from, ")");
}

static wm_status check_against_earlier(parser *from, const wm__mention *mention) {
    const wm__annotation *made = from->made;
    for (const wm__mention *other = made->mentions; other < mention; other++)
        if (other->parameter == mention->parameter &&
            ((other->mode == WM__REDUCES) != (mention->mode == WM__REDUCES) ||
             other->operation != mention->operation))
            return refuse_at(from, mention->column,
                             "an array that is reduced has one operator, and is neither read nor "
                             "written; use a second array");
    return WM_OK;
}

static wm_status parse_mention(parser *from) {
    wm__annotation *made = from->made;
    char name[WM__NAME_BYTES];
    if (made->nmentions == WM__MOST_ACCESS_RANGES)
        return refuse(from, "an annotation has up to %d accesses; join some in a slice",
                      WM__MOST_ACCESS_RANGES);
    wm__mention *mention = &made->mentions[made->nmentions++];
    *mention = (wm__mention){0};
    WM__TRY(parse_mode(from, mention));
    mention->column = column_of(from);
    WM__TRY(take_name(from, "an array's name", name));
    if ((mention->parameter = find_parameter(from, name)) < 0 ||
        !made->parameters[mention->parameter].is_array)
        return refuse_at(from, mention->column, "the kernel has no array called %s", name);
    while (take(from, "[")) {
        do {
            if (mention->axes == WM__AXES)
                return refuse(from, "an array has up to three dimensions");
            WM__TRY(parse_axis(from, &mention->from[mention->axes], &mention->to[mention->axes]));
            mention->axes++;
        } while (take(from, ","));
        WM__TRY(expect(from, "]"));
    }
    return check_against_earlier(from, mention);
}

static wm_status check_all_mentioned(parser *from) {
    const wm__annotation *made = from->made;
    for (int i = 0; i < made->nparameters; i++) {
        bool is_missing = made->parameters[i].is_array;
        for (int m = 0; m < made->nmentions; m++)
            is_missing &= made->mentions[m].parameter != i;
        if (is_missing)
            return refuse(from, "say how the kernel uses the array %s", made->parameters[i].name);
    }
    return WM_OK;
}

wm_status wm__parse_annotation(wm__annotation *annotation) {
    parser from = {annotation, annotation->text, .nesting = 0};
    // On one line, a column is a place.
    for (char *at = annotation->text; *at; at++)
        if (isspace((unsigned char)*at))
            *at = ' ';
    for (int i = 0; i < annotation->nparameters; i++)
        annotation->parameters[i].binding = WM__UNBOUND;
    do
        WM__TRY(parse_binding(&from));
    while (take(&from, ","));
    WM__TRY(expect(&from, "=>"));
    do
        WM__TRY(parse_mention(&from));
    while (take(&from, ","));
    return *from.at ? refuse(&from, "expected a comma, or the end") : check_all_mentioned(&from);
}
