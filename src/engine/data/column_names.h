/* The names of the columns that a job's pairs become. */
#ifndef WM_ENGINE_DATA_COLUMN_NAMES_H
#define WM_ENGINE_DATA_COLUMN_NAMES_H

#include "engine/data/pair_type.h"
#include "engine/exec/exec.h"
#include "format/arrow/fields.h"

/* From --columns, or else from the job's .columns. NULL if neither names any. */
const char *wm__given_columns(const wm__exec *exec);
/* The byte that the job's .separator_param gives, if it is given. */
char wm__named_separator(const wm__exec *exec, char otherwise);
/* Adds a text for each name in such a list. */
wm_status wm__add_named_columns(const char *names, wm__field *columns);

/* Adds a column for each number and text. Without `names`, they are those of the structs' fields if
 * there is a `job`; and otherwise key and value, or key_1, key_2 and so on. */
wm_status wm__add_pair_columns(const wm__pair_type *type, const char *names,
                               const wm__job_info *job, wm__field *columns);

#endif
