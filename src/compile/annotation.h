/* What a kernel says that each of its threads touches:
 *
 *     global i => write out[i], read in[i-1 : i+2], reduce(max) change
 */
#ifndef WM_COMPILE_ANNOTATION_H
#define WM_COMPILE_ANNOTATION_H

#include "base/error.h"
#include "job/kernels/abi.h"

enum { WM__NAME_BYTES = 64, WM__MOST_TERMS = 512, WM__ANNOTATION_BYTES = 2048 };

typedef enum { WM__GLOBAL, WM__BLOCK, WM__LOCAL, WM__UNBOUND } wm__binding;

typedef struct {
    char name[WM__NAME_BYTES];
    bool is_array;
    size_t type_offset;  /* An array's: where wm__view stands in the file's text. */
    wm__binding binding; /* If it has a binding's name. */
    int dimension;
} wm__kernel_parameter;

/* A step of working out the indices. It uses only earlier ones. */
typedef struct {
    enum { WM__NUMBER, WM__BOUND, WM__SCALAR, WM__SUM, WM__DIFFERENCE, WM__PRODUCT } kind;
    int left, right; /* Terms; or a binding and its dimension; or a parameter. */
    int64_t number;
    bool varies; /* Between threads. */
    size_t column;
} wm__term;

enum { WM__OPEN_END = -1 };

typedef struct {
    wm__mode mode;
    wm__operator operation;
    int parameter;
    int axes;                         /* 0 for the whole array. */
    int from[WM__AXES], to[WM__AXES]; /* Terms. */
    size_t column;
} wm__mention;

typedef struct {
    /* Set these before parsing. */
    char text[WM__ANNOTATION_BYTES];
    wm__kernel_parameter parameters[WM__MOST_PARAMETERS];
    int nparameters;

    int dimensions;
    bool binds[WM__UNBOUND];
    wm__mention mentions[WM__MOST_ACCESS_RANGES];
    int nmentions;
    wm__term terms[WM__MOST_TERMS];
    int nterms;
} wm__annotation;

wm_status wm__parse_annotation(wm__annotation *annotation);

/* Describes a mistake, over the annotation and a caret under that column. */
void wm__point_at(const wm__annotation *annotation, size_t column, const char *format, ...);

#endif
