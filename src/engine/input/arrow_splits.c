/* Tables that come as Arrow streams: as data, as splits, and on a lane's device. */
#include "engine/input/arrow_splits.h"

#include "engine/exec/exec.h"
#include "engine/input/kinds.h"
#include "engine/input/location.h"
#include "format/arrow/layout.h"

#include <inttypes.h>

wm_status wm_data_from_arrow(wm_engine *engine, const char *name, struct ArrowArrayStream *stream,
                             wm_data **data) {
    wm_status status = wm__data_create(engine, WM__COLUMNS, name, data);
    if (status == WM_OK)
        status = wm__open_arrow(stream, (*data)->name, &(*data)->arrow);
    else if (stream->release)
        stream->release(stream);
    if (status != WM_OK) {
        wm__release_data(*data);
        *data = NULL;
    }
    return status;
}

bool wm__any_has_columns(const wm__data_list *sources) {
    WM__FOR (source, *sources)
        if ((*source)->kind == WM__COLUMNS)
            return true;
    return false;
}

wm_status wm__fit_columns(const wm__exec *exec, const wm_data *data, const wm__port *port) {
    const wm__buffer *columns = &data->arrow->schema.columns;
    const wm__run_settings *settings = &exec->settings;
    if (exec->info.record_bytes || exec->info.lines_per_record > 1 ||
        settings->lines_per_record > 1 || settings->delimiter.size ||
        settings->stage >= WM__REDUCE_TASK)
        return wm__fail(WM_EARGUMENT,
                        "each row of %s is one record, but %s is set to cut records out of bytes; "
                        "give it a file",
                        data->name, exec->job->name);
    if (port->key_type || exec->info.reads_tables ||
        (WM__LENGTH(*columns, wm__arrow_column) == 1 &&
         ((const wm__arrow_column *)columns->data)->type.kind == WM__TEXT_CELLS))
        return WM_OK;
    return wm__fail(WM_EARGUMENT,
                    "%s reads lines, but %s is not a single column of text; select one, or add "
                    ".table = true to its WM_JOB and use wm_field",
                    exec->job->name, data->name);
}

static bool is_table(const wm__splitter *splitter, const wm__input *input) {
    (void)splitter;
    return input->pairs && input->pairs->kind == WM__COLUMNS;
}

static wm_status open_table(wm__splitter *splitter) {
    const wm_data *data = splitter->inputs.input.pairs;
    if (data->arrow->is_taken)
        return wm__fail(WM_EARGUMENT,
                        "%s is a stream, and has been read already; export the table again, or "
                        "read it into pairs once and use those",
                        data->name);
    data->arrow->is_taken = true;

    return WM_OK;
}

static wm_status add_rows(wm__splitter *splitter, wm__split *split, bool *full) {
    split->arrow.table = splitter->inputs.input.pairs;
    *full = true;
    wm__arrow_reader *reader = split->arrow.table->arrow;
    const uint64_t first = reader->next_row;
    WM__TRY(wm__cut_arrow(reader, wm__records_left(splitter), splitter->split_bytes,
                          &split->arrow.slices, &split->size));
    if (!split->size) {
        wm__splitter_close(splitter);
        return WM_OK;
    }

    split->first_row = first;
    split->rows = reader->next_row - first;
    wm__count_against_limit(splitter, split->rows);
    if (split->size <= splitter->split_bytes)
        return WM_OK;
    if (split->size > splitter->exec->record_bytes)
        return wm__fail(WM_EINPUT,
                        "%s, row %" PRIu64 " has %" PRIu64 " bytes, and the limit is %" PRIu64
                        "; raise %s",
                        reader->name, first, split->size, splitter->exec->record_bytes,
                        wm__long_record_remedy(splitter->exec));
    wm__wait_for_oversize_room(splitter, split, split->size);
    return WM_OK;
}

static uint64_t feed_rows(wm__lane *lane, wm__split *split, wm__attempt_args *args,
                          wm__record_sizes *sizes) {
    WM__DOING(WM__ARRANGING);
    wm__arrow_layout layout = {0};
    WM__DO(lane, wm__lay_out_arrow(split->arrow.table->arrow, &split->arrow.slices,
                                   lane->worker->exec->settings.table.decimal, &layout));
    char *table = wm__unit_memory(lane, layout.bytes);
    // The column with the longest text stands for the size of each row.
    if (wm__upload_from(lane, table, layout.bytes, wm__read_arrow_layout, &layout) &&
        layout.longest_text > sizes->long_bytes)
        *sizes = (wm__record_sizes){
            sizes->long_bytes,
            {(const uint32_t *)(table + WM__HEAD_AT + layout.longest_edges), NULL},
            layout.bytes};
    wm__arrow_layout_free(&layout);
    args->columns = table ? table + WM__HEAD_AT : NULL;
    args->first_row = split->first_row;
    return wm__ok(lane) ? split->rows : 0;
}

static void name_row(const wm__split *split, uint64_t index, char place[WM__PLACE_BYTES]) {
    wm__name_rows(split->arrow.table->name, "row", split->first_row + index, 0, place,
                  WM__PLACE_BYTES);
}

static void name_rows(const wm__split *split, char *text, size_t size) {
    wm__name_rows(split->arrow.table->name, "rows", split->first_row, split->rows, text, size);
}

static bool skip_row(wm__lane *lane, wm__bad_records *list, const wm__attempt_args *args,
                     const char *cause) {
    const wm__input table = {.path = lane->worker->split->arrow.table->name};
    bool skipped = false;
    WM__DO(lane,
           wm__skip_record(list, &table, args->first_row + args->first, cause, "", 0, &skipped));
    return skipped;
}

static void free_slices(wm__split *split) {
    wm__free_arrow_slices(&split->arrow.slices);
}

const wm__input_kind wm__arrow_input = {.takes = is_table,
                                        .open = open_table,
                                        .cut = add_rows,
                                        .feed = feed_rows,
                                        .name_record = name_row,
                                        .name_split = name_rows,
                                        .skip_record = skip_row,
                                        .free = free_slices};
