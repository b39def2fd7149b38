#include "engine/input/arrow_splits.h"

#include "engine/exec/exec.h"
#include "engine/input/location.h"
#include "engine/input/same_columns.h"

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

wm_status wm__fit_columns(const wm__exec *exec, const char *name) {
    const wm__run_settings *settings = &exec->settings;
    if (exec->info.record_bytes || exec->info.lines_per_record > 1 ||
        settings->lines_per_record > 1 || settings->delimiter.size ||
        settings->stage >= WM__REDUCE_TASK)
        return wm__fail(WM_EARGUMENT,
                        "each row of %s is one record, but %s is set to cut records out of bytes; "
                        "give it a file of text",
                        name, exec->job->name);
    return WM_OK;
}

// A job that reads lines gets a table's only text, or else each row's JSON.
wm_status wm__prepare_columns(wm__splitter *splitter, wm__arrow_reader *reader) {
    const wm__job_info *info = &splitter->exec->info;
    const bool takes_pairs = info->inputs[splitter->map].key_type;
    const bool is_one_text =
        !takes_pairs && !info->reads_tables && wm__is_one_text(&reader->schema);
    WM__TRY(wm__fit_columns(splitter->exec, reader->name));
    WM__TRY(wm__give_rows(reader,
                          !takes_pairs && (info->reads_tables ? info->uses_row : !is_one_text)));
    if (is_one_text || (takes_pairs && !info->reads_tables))
        WM__TRY(wm__want_column(splitter->columns, NULL));
    WM__TRY(wm__check_typed_columns(splitter, reader->name, &reader->schema.root));
    return wm__note_typed_table(splitter->rows, reader->name, &reader->schema.root);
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
                        "for a flow that reads it twice, save it as Parquet and give that file",
                        data->name);
    data->arrow->is_taken = true;
    return wm__prepare_columns(splitter, data->arrow);
}

wm_status wm__add_arrow_rows(wm__splitter *splitter, wm__arrow_reader *reader, uint64_t most_rows,
                             wm__split *split) {
    split->arrow.reader = reader;
    split->arrow.wanted = splitter->columns;
    split->first_row = reader->next_row;
    WM__TRY(wm__cut_arrow(reader, most_rows, splitter->split_bytes, &split->arrow.slices,
                          &split->size));
    split->rows = reader->next_row - split->first_row;
    if (split->size <= splitter->split_bytes)
        return WM_OK;
    if (split->size > splitter->exec->record_bytes)
        return wm__fail(WM_EINPUT,
                        "%s, row %" PRIu64 " has %" PRIu64 " bytes, and the limit is %" PRIu64
                        "; raise %s",
                        reader->name, split->first_row, split->size, splitter->exec->record_bytes,
                        wm__long_record_remedy(splitter->exec));
    wm__wait_for_oversize_room(splitter, split, split->size);
    return WM_OK;
}

static wm_status add_rows(wm__splitter *splitter, wm__split *split, bool *full) {
    *full = true;
    WM__TRY(wm__add_arrow_rows(splitter, splitter->inputs.input.pairs->arrow,
                               wm__records_left(splitter), split));
    wm__count_against_limit(splitter, split->rows);
    if (!split->size)
        wm__splitter_close(splitter);
    return WM_OK;
}

typedef struct {
    const wm__arrow_layout *layout;
    uint64_t done;
} layout_reader;

static wm_status read_layout(void *context, char *to, size_t size) {
    layout_reader *from = context;
    wm__read_arrow_layout(from->layout, from->done, size, to);
    from->done += size;
    return WM_OK;
}

// Room for the layout in unit memory.
static char *place_table(wm__lane *lane, const wm__split *split, wm__attempt_args *args) {
    char *table = wm__unit_memory(lane, split->arrow.layout.bytes);
    args->columns = table ? table + WM__HEAD_AT : NULL;
    args->first_row = split->first_row;
    args->first_number = split->first_number;
    return table;
}

static uint64_t feed_rows(wm__lane *lane, wm__split *split, wm__attempt_args *args,
                          wm__record_sizes *sizes) {
    WM__DOING(WM__ARRANGING);
    wm__arrow_layout *layout = &split->arrow.layout;
    if (!layout->bytes)
        WM__DO(lane, wm__lay_out_arrow(split->arrow.reader, &split->arrow.slices,
                                       lane->worker->exec->settings.table.decimal,
                                       split->arrow.wanted, layout));
    split->lacks_columns = layout->lacks_columns;
    char *table = place_table(lane, split, args);
    // The column with the longest text stands for the size of each row.
    if (wm__upload_from(lane, table, layout->bytes, read_layout, &(layout_reader){layout, 0}) &&
        layout->longest_text > sizes->long_bytes)
        *sizes = (wm__record_sizes){
            sizes->long_bytes,
            {(const uint32_t *)(table + WM__HEAD_AT + layout->longest_edges), NULL},
            layout->bytes};
    return wm__ok(lane) ? split->rows : 0;
}

// The host gets room for all of the layout, so that places hold, but only its own rows are put
// there.
static void feed_row(wm__lane *host, const wm__split *split, const wm__fed_split *device,
                     const wm__long_call *row, wm__attempt_args *args) {
    (void)device;
    char *table = args->columns ? (char *)args->columns - WM__HEAD_AT : NULL;
    if (!table && (table = place_table(host, split, args)))
        wm__copy_arrow_head(&split->arrow.layout, table);
    if (table)
        wm__copy_arrow_row(&split->arrow.layout, row->index, table);
}

static wm_status add_column(wm__splitter *splitter, wm__split *split, uint32_t column,
                            uint64_t mapped, bool *is_over) {
    const wm__arrow_schema *schema = &split->arrow.reader->schema;
    (void)mapped;
    *is_over = false;
    wm__arrow_layout_free(&split->arrow.layout);
    return wm__want_column(splitter->columns,
                           column == WM__ALL_COLUMNS
                               ? NULL
                               : wm__name_of_column(schema, schema->columns.items + column));
}

static void name_row(const wm__split *split, uint64_t index, char place[WM__PLACE_BYTES]) {
    wm__name_rows(split->arrow.reader->name, "row", split->first_row + index, 0, place,
                  WM__PLACE_BYTES);
}

static void name_rows(const wm__split *split, char *text, size_t size) {
    wm__name_rows(split->arrow.reader->name, "rows", split->first_row, split->rows, text, size);
}

static bool skip_row(wm__lane *lane, wm__bad_records *list, const wm__attempt_args *args,
                     const char *cause) {
    const wm__input table = {.path = lane->worker->split->arrow.reader->name};
    bool skipped = false;
    WM__DO(lane,
           wm__skip_record(list, &table, args->first_row + args->first, cause, "", 0, &skipped));
    return skipped;
}

static void free_rows(wm__split *split) {
    wm__arrow_layout_free(&split->arrow.layout);
    wm__free_arrow_slices(&split->arrow.slices);
}

const wm__input_kind wm__arrow_input = {.takes = is_table,
                                        .open = open_table,
                                        .cut = add_rows,
                                        .feed = feed_rows,
                                        .feed_record = feed_row,
                                        .add_column = add_column,
                                        .name_record = name_row,
                                        .name_split = name_rows,
                                        .skip_record = skip_row,
                                        .free = free_rows};
