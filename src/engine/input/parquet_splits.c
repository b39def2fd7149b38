/* A split of a Parquet file is some row groups. Its worker decodes them, and cuts their rows into
 * splits of Arrow's with a splitter of its own. */
#include "engine/exec/exec.h"
#include "engine/input/arrow_splits.h"

// Until a split has been mapped without asking for another column, little is decoded ahead.
enum { TRIAL_ROWS = 4096 };
enum { MOST_BUFFER_BYTES = 8 << 20 };

static wm__row_groups all_groups(const wm__splitter *splitter, const wm__parquet_input *file) {
    return (wm__row_groups){0, file->groups, 0,
                            wm__min(splitter->split_bytes / 2, MOST_BUFFER_BYTES)};
}

static void close_file(wm__splitter *splitter) {
    wm__close_arrow(splitter->parquet.reader);
    wm__release_parquet(splitter->parquet.file);
    splitter->parquet = (wm__parquet_cursor){0};
}

static wm_status open_reader(wm__splitter *splitter) {
    wm__parquet_cursor *cursor = &splitter->parquet;
    WM__TRY(wm__read_footer(cursor->file));
    WM__TRY(wm__open_parquet(cursor->file, &cursor->reader));
    return wm__prepare_columns(splitter, cursor->reader);
}

// ---- The worker's splits ----

static wm_status start_decoding(wm__splitter *splitter) {
    wm__parquet_cursor *cursor = &splitter->parquet;
    if (!cursor->reader)
        WM__TRY(open_reader(splitter));
    if (cursor->is_whole) {
        cursor->groups = all_groups(splitter, cursor->file);
        cursor->end_row = cursor->file->rows;
    }
    WM__TRY(wm__read_row_groups(cursor->file, cursor->groups, splitter->columns, cursor->reader));
    return wm__skip_to_row(cursor->reader, cursor->next_row);
}

static uint64_t stored_before(const wm__parquet_input *file, uint64_t row) {
    return row == file->rows
               ? file->stored_bytes
               : (uint64_t)((double)file->stored_bytes * (double)row / (double)file->rows);
}

static wm_status add_rows(wm__splitter *splitter, wm__split *split, bool *full) {
    wm__parquet_cursor *cursor = &splitter->parquet;
    const bool is_trial =
        !cursor->is_decoding && (cursor->reader || !wm__wants_any(splitter->columns));
    WM__TRY(cursor->is_decoding ? WM_OK : start_decoding(splitter));
    cursor->is_decoding = true;
    const uint64_t left = cursor->end_row - cursor->reader->next_row;
    *full = true;
    WM__TRY(wm__add_arrow_rows(splitter, cursor->reader,
                               is_trial ? wm__min(left, TRIAL_ROWS) : left, split));
    splitter->bytes_read =
        stored_before(cursor->file, cursor->reader->next_row) -
        (cursor->groups.first_row ? stored_before(cursor->file, cursor->groups.first_row) : 0);
    if (!split->size)
        wm__splitter_close(splitter);
    return WM_OK;
}

static wm_status add_column(wm__splitter *splitter, wm__split *split, uint32_t column,
                            uint64_t mapped, bool *is_over) {
    const wm__arrow_schema *schema = &split->arrow.reader->schema;
    WM__TRY(wm__arrow_input.add_column(splitter, split, column, mapped, is_over));
    *is_over =
        (column == WM__ALL_COLUMNS ? WM__LAST(schema->columns) : schema->columns.items + column)
            ->is_left_out;
    splitter->parquet.is_decoding = !*is_over;
    splitter->parquet.next_row = split->first_row + mapped;
    return WM_OK;
}

static wm__input_kind decoded_input;
static pthread_once_t decoded_input_once = PTHREAD_ONCE_INIT;

// Once they are cut, the splits are Arrow's.
static void describe_decoded_input(void) {
    decoded_input = wm__arrow_input;
    decoded_input.cut = add_rows;
    decoded_input.close = close_file;
    decoded_input.add_column = add_column;
}

static void open_groups(const wm__splitter *outer, const wm__split *split, wm__splitter *inner) {
    pthread_once(&decoded_input_once, describe_decoded_input);
    wm__begin_inner_splitter(outer, split, inner);
    inner->kind = &decoded_input;
    inner->parquet = split->parquet;
    inner->parquet.file->holders++;
}

// ---- The run's splits ----

// Records of a fixed size may start with any bytes.
static bool is_parquet(const wm__splitter *splitter, const wm__input *input) {
    return input->is_parquet && !splitter->format.record_bytes;
}

static wm_status decode_all(wm__splitter *splitter) {
    wm__parquet_cursor *cursor = &splitter->parquet;
    wm__wanted_columns all = {PTHREAD_MUTEX_INITIALIZER, .has_all = true};
    WM__TRY(wm__read_footer(cursor->file));
    WM__TRY(wm__open_parquet(cursor->file, &cursor->reader));
    WM__TRY(wm__read_row_groups(cursor->file, all_groups(splitter, cursor->file), &all,
                                cursor->reader));
    WM__TRY(wm__skip_to_row(cursor->reader, UINT64_MAX));
    wm__close_arrow(cursor->reader);
    cursor->reader = NULL;
    return WM_OK;
}

static wm_status open_file(wm__splitter *splitter) {
    const wm__input *input = &splitter->inputs.input;
    wm__parquet_cursor *cursor = &splitter->parquet;
    WM__TRY(wm__hold_parquet(splitter->exec->job->engine->parquet, input, &cursor->file));
    // A file is skipped whole or not at all, so it is read once before any of it is used.
    if (splitter->exec->settings.skip_bad_files) {
        const wm_status status = decode_all(splitter);
        if (status != WM_OK) {
            wm__splitter_close(splitter);
            return status == WM_EINPUT ? wm__skip_file(splitter->skipped, input) : status;
        }
    }
    if (wm__awaits_table(splitter->rows))
        return open_reader(splitter);
    // Workers read the footers of small files side by side.
    cursor->is_whole = input->size <= splitter->split_bytes / WM__USUAL_COMPRESSION &&
                       wm__records_left(splitter) == WM__UNSET;
    return cursor->is_whole ? WM_OK : wm__read_footer(cursor->file);
}

static void take_groups(wm__splitter *splitter, wm__split *split) {
    wm__parquet_cursor *cursor = &splitter->parquet, *taken = &split->parquet;
    const wm__parquet_input *file = cursor->file;
    taken->groups = all_groups(splitter, file);
    taken->groups.first_group = cursor->groups.end_group;
    taken->groups.first_row = taken->next_row = cursor->end_row;
    while (cursor->groups.end_group < file->groups &&
           cursor->end_row - taken->next_row < wm__records_left(splitter)) {
        const wm__row_group next =
            file->plugin->describe_group(file->footer, cursor->groups.end_group);
        if (split->size && split->size + next.bytes > splitter->split_bytes)
            break;
        split->size += wm__max(next.bytes, 1);
        cursor->end_row += next.rows;
        cursor->groups.end_group++;
    }
    const uint64_t rows = wm__min(cursor->end_row - taken->next_row, wm__records_left(splitter));
    wm__count_against_limit(splitter, rows);
    taken->groups.end_group = cursor->groups.end_group;
    taken->end_row = taken->next_row + rows;
}

static wm_status add_groups(wm__splitter *splitter, wm__split *split, bool *full) {
    wm__parquet_cursor *cursor = &splitter->parquet;
    cursor->file->holders++;
    split->parquet = (wm__parquet_cursor){cursor->file, .is_whole = cursor->is_whole};
    if (!cursor->is_whole)
        take_groups(splitter, split);
    // Even a file with no rows gets a split, in which its footer is checked.
    split->size = wm__max(
        split->size, cursor->is_whole ? cursor->file->stored_bytes * WM__USUAL_COMPRESSION + 1 : 1);
    *full = true;
    if (cursor->is_whole || cursor->groups.end_group == cursor->file->groups)
        wm__splitter_close(splitter);
    return WM_OK;
}

static void free_groups(wm__split *split) {
    wm__release_parquet(split->parquet.file);
}

const wm__input_kind wm__parquet_groups_input = {.takes = is_parquet,
                                                 .open = open_file,
                                                 .cut = add_groups,
                                                 .close = close_file,
                                                 .open_inner = open_groups,
                                                 .free = free_groups};
