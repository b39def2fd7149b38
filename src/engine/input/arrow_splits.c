/* Tables that come as Arrow streams: as data, as splits, and on a lane's device. */
#include "engine/input/arrow_splits.h"

#include "engine/exec/exec.h"
#include "engine/input/location.h"
#include "engine/input/text_splits.h"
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

bool wm__any_has_columns(const wm__buffer *sources) {
    WM__EACH (wm_data *const, source, *sources)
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
    if (port->spell_key || exec->info.reads_tables ||
        (WM__LENGTH(*columns, wm__arrow_column) == 1 &&
         ((const wm__arrow_column *)columns->data)->type.kind == WM__TEXT_CELLS))
        return WM_OK;
    return wm__fail(WM_EARGUMENT,
                    "%s reads lines, but %s is not a single column of text; select one, or add "
                    ".table = true to its WM_JOB and use wm_field",
                    exec->job->name, data->name);
}

wm_status wm__open_columns(wm__splitter *splitter, const wm_data *data) {
    if (data->arrow->is_taken)
        return wm__fail(WM_EARGUMENT,
                        "%s is a stream, and has been read already; export the table again, or "
                        "read it into pairs once and use those",
                        data->name);
    data->arrow->is_taken = true;
    splitter->columns = data;
    return WM_OK;
}

wm_status wm__add_columns(wm__splitter *splitter, wm__split *split) {
    wm__arrow_reader *reader = splitter->columns->arrow;
    const uint64_t first = reader->next_row;
    WM__TRY(wm__cut_arrow(reader, wm__records_left(splitter), splitter->split_bytes, &split->slices,
                          &split->size));
    if (!split->size) {
        wm__splitter_close(splitter);
        return WM_OK;
    }
    split->dataset = splitter->columns;
    split->first_row = first;
    split->rows = reader->next_row - first;
    splitter->records_left -= wm__records_left(splitter) == WM__UNSET ? 0 : split->rows;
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

const char *wm__bring_columns(wm__lane *lane, const wm__split *split, bool *any_long) {
    WM__DOING(WM__ARRANGING);
    wm__arrow_layout layout = {0};
    char *table = NULL;
    WM__DO(lane, wm__lay_out_arrow(split->dataset->arrow, &split->slices,
                                   lane->worker->exec->settings.table.decimal, &layout));
    *any_long = layout.longest_text > lane->executor->tuning.long_bytes && wm__has_fallback(lane);
    if (!*any_long) {
        table = wm__unit_memory(lane, layout.bytes);
        wm__upload_from(lane, table, layout.bytes, wm__read_arrow_layout, &layout);
    }
    wm__arrow_layout_free(&layout);
    return table;
}
