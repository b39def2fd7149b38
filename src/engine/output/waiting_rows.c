#include "engine/output/waiting_rows.h"

#include "engine/output/kinds.h"
#include "format/arrow/infer.h"
#include "format/rows.h"

static wm_status observe_text(const wm__run_output *output, wm__buffer *text, wm__field *seen) {
    const char *row = NULL;
    WM__TRY(wm__convert_to_json(output, text));
    const wm__slice json = {wm__buffer_text(text), text->size};
    wm__json_cursor in = {json.data, json.data + json.size, NULL};
    WM__TRY(wm__observe_rows(&in, wm__column_hints(&output->table), seen, &row));
    return wm__refuse_row(&in, row, json);
}

// Empties the text.
static wm_status observe(const wm__run_output *output, wm__buffer *text, wm__buffer *packed) {
    WM__DOING(WM__ENCODING);
    wm__encoded_list pieces = {0};
    wm__field seen = {0};
    wm_status status = wm__share_among_folders(output, text, &pieces);
    WM__FOR (piece, pieces)
        status = status == WM_OK ? observe_text(output, &piece->bytes, &seen) : status;
    wm__pack_seen(&seen, packed);
    wm__field_free(&seen);
    wm__encoded_free(output, &pieces);
    return status == WM_OK ? wm__buffer_status(packed) : status;
}

static wm_status save(wm__run_output *output, wm__waiting_text *place, const wm__buffer *text) {
    WM__DOING(WM__SPILLING);
    wm__waiting_rows *rows = &output->waiting;
    pthread_mutex_lock(&rows->lock);
    const wm_status status = rows->file
                                 ? WM_OK
                                 : wm__scratch_open(wm__temp_dir(output->exec),
                                                    output->exec->disk.is_secret, &rows->file);
    place->offset = rows->bytes;
    place->size = text->size;
    rows->bytes += text->size;
    pthread_mutex_unlock(&rows->lock);
    WM__TRY(status);
    return wm__scratch_write(rows->file, text->data, text->size, (int64_t)place->offset);
}

wm_status wm__let_rows_wait(wm__run_output *output, wm__waiting_text place, wm__buffer *text) {
    wm__waiting_rows *rows = &output->waiting;
    wm_status status = save(output, &place, text);
    if (status == WM_OK)
        status = observe(output, text, &place.seen);
    pthread_mutex_lock(&rows->lock);
    if (status == WM_OK)
        status = wm__allocated(WM__PUSH(rows->texts, place));
    pthread_mutex_unlock(&rows->lock);
    if (status != WM_OK)
        wm__buffer_free(&place.seen);
    return status;
}

static int by_turn(const void *a, const void *b) {
    const wm__waiting_text *x = a, *y = b;
    return x->turn != y->turn       ? wm__order(x->turn, y->turn)
           : x->series != y->series ? wm__order(x->series, y->series)
                                    : wm__order(x->sequence, y->sequence);
}

wm_status wm__list_waiting_rows(wm__run_output *output, wm__buffer *seen) {
    wm__field all = {0};
    wm_status status = WM_OK;
    WM__SORT(output->waiting.texts, by_turn);
    WM__FOR (series, output->all_series)
        series->turn = 0;
    WM__FOR (text, output->waiting.texts) {
        text->turn = output->all_series.items[text->series].turn++;
        status = status == WM_OK ? wm__merge_seen(&(const char *){text->seen.data}, &all) : status;
    }
    WM__FOR (series, output->all_series)
        series->turn = 0;
    wm__pack_seen(&all, seen);
    wm__field_free(&all);
    return status == WM_OK ? wm__buffer_status(seen) : status;
}

wm_status wm__add_seen_columns(wm__run_output *output, const char *seen) {
    return wm__merge_seen(&seen, &output->table.columns);
}

wm_status wm__settle_seen_columns(wm__run_output *output) {
    WM__TRY(wm__settle_types(&output->table.columns, wm__column_hints(&output->table)));
    return wm__settle_columns(output);
}

wm_status wm__read_waiting_text(const wm__waiting_rows *rows, const wm__waiting_text *place,
                                wm__buffer *text) {
    WM__DOING(WM__SPILLING);
    WM__TRY(wm__allocated(wm__reserve(text, place->size)));
    wm__resize(text, place->size);
    return wm__scratch_read(rows->file, place->offset, text->data, place->size);
}

void wm__waiting_rows_free(wm__waiting_rows *rows) {
    wm__scratch_close(rows->file);
    rows->file = NULL;
    WM__FOR (text, rows->texts)
        wm__buffer_free(&text->seen);
    wm__buffer_free(&rows->texts.buffer);
}
