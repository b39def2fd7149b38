/* Rows whose columns are known only once the last has been made, as those of JSON are. They wait in
 * a temporary file, and a last pass writes them in their order. */
#ifndef WM_ENGINE_OUTPUT_WAITING_ROWS_H
#define WM_ENGINE_OUTPUT_WAITING_ROWS_H

#include "engine/exec/exec.h"
#include "engine/output/encoding.h"

/* Some of a unit's text. */
typedef struct {
    uint32_t series, block;
    uint64_t turn, sequence;
    uint64_t offset, size;
    wm__buffer seen; /* See format/arrow/infer.h. */
} wm__waiting_text;

typedef struct {
    pthread_mutex_t lock;
    wm__scratch *file;
    uint64_t bytes;
    WM__ARRAY(wm__waiting_text) texts;
} wm__waiting_rows;

/* From any thread. `place` has all before its offset. */
wm_status wm__let_rows_wait(wm__run_output *output, wm__waiting_text place, wm__buffer *text);

/* After the last unit: puts the texts in order, numbers their turns anew, and packs what they have
 * shown. */
wm_status wm__list_waiting_rows(wm__run_output *output, wm__buffer *seen);
/* For what each rank has packed. */
wm_status wm__add_seen_columns(wm__run_output *output, const char *seen);
wm_status wm__settle_seen_columns(wm__run_output *output);

wm_status wm__read_waiting_text(const wm__waiting_rows *rows, const wm__waiting_text *place,
                                wm__buffer *text);
void wm__waiting_rows_free(wm__waiting_rows *rows);

#endif
