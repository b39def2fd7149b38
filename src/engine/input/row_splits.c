/* The two kinds of input whose records are numbered rows: a dataset's pairs, and generated rows. */
#include "engine/input/kinds.h"
#include "engine/input/location.h"

static bool is_dataset(const wm__splitter *splitter, const wm__input *input) {
    (void)splitter;
    return input->pairs && input->pairs->kind == WM__PAIRS;
}

static wm_status open_dataset(wm__splitter *splitter) {
    splitter->pairs.batch = splitter->inputs.input.pairs->batches.items;
    splitter->pairs.next = splitter->pairs.next_in_batch = 0;
    return WM_OK;
}

// A split has pairs of one batch.
static wm_status add_pairs(wm__splitter *splitter, wm__split *split, bool *full) {
    const wm_data *dataset = splitter->inputs.input.pairs;
    const wm__batch *batch = splitter->pairs.batch;
    split->pairs.dataset = dataset;
    split->pairs.batch = batch;
    split->pairs.first_in_batch = splitter->pairs.next_in_batch;
    split->holder = dataset->is_spread ? batch->rank + 1 : 0;
    split->first_row = splitter->pairs.next;
    split->rows =
        wm__min(wm__pairs_within(batch, splitter->split_bytes * 2),
                wm__min(batch->count - split->pairs.first_in_batch, wm__records_left(splitter)));
    split->size = batch->bytes / batch->count * split->rows;
    wm__count_against_limit(splitter, split->rows);
    splitter->pairs.next += split->rows;
    splitter->pairs.next_in_batch += split->rows;
    if (splitter->pairs.next_in_batch == batch->count) {
        splitter->pairs.batch++;
        splitter->pairs.next_in_batch = 0;
    }
    if (splitter->pairs.next == dataset->count)
        wm__splitter_close(splitter);
    *full = true;
    return WM_OK;
}

static uint64_t feed_rows(wm__lane *lane, wm__split *split, wm__attempt_args *args,
                          wm__record_sizes *sizes) {
    (void)sizes;
    args->first_row = split->first_row;
    args->first_number = split->first_number;
    return wm__ok(lane) ? split->rows : 0;
}

static uint64_t feed_pairs(wm__lane *lane, wm__split *split, wm__attempt_args *args,
                           wm__record_sizes *sizes) {
    args->dataset =
        wm__bring_pairs(lane, split->pairs.batch, split->pairs.first_in_batch, split->rows);
    // To look at each size would slow the many small steps of a flow over numbers.
    const bool may_be_long = split->pairs.dataset->type.value_bytes == WM__VARYING_BYTES ||
                             split->size / split->rows > sizes->long_bytes / 8;
    if (may_be_long && split->pairs.batch->bytes > sizes->long_bytes)
        *sizes = (wm__record_sizes){
            sizes->long_bytes, {NULL, args->dataset.offsets}, split->pairs.batch->bytes};
    return feed_rows(lane, split, args, sizes);
}

static void name_pair(const wm__split *split, uint64_t index, char place[WM__PLACE_BYTES]) {
    wm__name_rows(split->pairs.dataset->name, "pair", split->first_row + index, 0, place,
                  WM__PLACE_BYTES);
}

static void name_pairs(const wm__split *split, char *text, size_t size) {
    wm__name_rows(split->pairs.dataset->name, "pairs", split->first_row, split->rows, text, size);
}

const wm__input_kind wm__dataset_input = {.takes = is_dataset,
                                          .open = open_dataset,
                                          .cut = add_pairs,
                                          .feed = feed_pairs,
                                          .name_record = name_pair,
                                          .name_split = name_pairs};

static wm_status add_rows(wm__splitter *splitter, wm__split *split, bool *full) {
    split->first_row = splitter->next_row;
    split->rows = wm__min(splitter->end_row - splitter->next_row,
                          wm__divide_up(splitter->split_bytes, WM__ROW_BYTES));
    split->size = split->rows * WM__ROW_BYTES;
    splitter->next_row += split->rows;
    *full = true;
    return WM_OK;
}

static void name_row(const wm__split *split, uint64_t index, char place[WM__PLACE_BYTES]) {
    wm__name_rows(NULL, "row", split->first_row + index, 0, place, WM__PLACE_BYTES);
}

static void name_rows(const wm__split *split, char *text, size_t size) {
    wm__name_rows(NULL, "rows", split->first_row, split->rows, text, size);
}

const wm__input_kind wm__generated_input = {
    .cut = add_rows, .feed = feed_rows, .name_record = name_row, .name_split = name_rows};
