/* The hash table by which jobs find a table's columns: see job/cells.h. */
#ifndef WM_FORMAT_COLUMN_INDEX_H
#define WM_FORMAT_COLUMN_INDEX_H

#include "job/cells.h"

size_t wm__column_index_bytes(uint32_t columns);
/* Once the head has its names, and that many zeros at `offset`, which is aligned. */
void wm__index_columns(wm__table_head *head, uint32_t offset);

#endif
