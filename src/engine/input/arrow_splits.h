/* Splits of typed columns, from an Arrow stream or from Parquet. */
#ifndef WM_ENGINE_INPUT_ARROW_SPLITS_H
#define WM_ENGINE_INPUT_ARROW_SPLITS_H

#include "engine/input/kinds.h"

bool wm__any_has_columns(const wm__data_list *sources);
/* Refuses a table that this job cannot read. */
wm_status wm__fit_columns(const wm__exec *exec, const char *name);

/* Before the reader's first rows: settles what the open input's map gets of them. */
wm_status wm__prepare_columns(wm__splitter *splitter, wm__arrow_reader *reader);
/* Leaves the split empty at the reader's end. */
wm_status wm__add_arrow_rows(wm__splitter *splitter, wm__arrow_reader *reader, uint64_t most_rows,
                             wm__split *split);

#endif
