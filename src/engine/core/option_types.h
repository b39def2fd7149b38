/* The types of options' values: how each is parsed, copied to a step, hashed and freed. */
#ifndef WM_ENGINE_CORE_OPTION_TYPES_H
#define WM_ENGINE_CORE_OPTION_TYPES_H

#include "base/buffer.h"

#define WM__NO_LIMIT (UINT64_MAX / 4)

/* An option as the user wrote it. */
typedef struct {
    bool is_flag; /* Otherwise it came with -D. */
    const char *name, *value;
    uint64_t least, most; /* Of a number, or of a text's bytes. */
} wm__option_value;

typedef struct {
    wm_status (*parse)(wm__option_value given, void *field);
    size_t bytes;
    /* Where these are NULL, the field is its bytes and owns nothing. */
    wm_status (*copy)(void *to, const void *from);
    void (*mix)(uint64_t *hash, const void *field);
    void (*free)(void *field);
} wm__option_type;

/* Numbers are uint64_t, and switches are bool. */
extern const wm__option_type wm__count_option, wm__size_option, wm__switch_option,
    wm__negated_option;
/* These options' fields are buffers or strings. */
extern const wm__option_type wm__text_option, wm__name_option, wm__path_option, wm__paths_option,
    wm__texts_option, wm__identity_option, wm__recipient_option;
/* These options have the types of their fields in options.h. */
extern const wm__option_type wm__backend_option, wm__exchange_option, wm__task_option,
    wm__byte_option, wm__decimal_option, wm__format_option, wm__codec_option, wm__compress_option,
    wm__layout_option, wm__quoting_option, wm__blanks_option, wm__repeats_option, wm__json_option;

/* "NAME takes EXPECTED, not VALUE". */
wm_status wm__refuse_value(wm__option_value given, const char *expected);

#endif
