#include "engine/input/splits.h"

#include "base/common.h"
#include "engine/exec/exec.h"
#include "engine/input/arrow_splits.h"
#include "engine/input/location.h"
#include "engine/input/text_splits.h"

#include <stdlib.h>

enum { MOST_EXTENTS = 4096, USUAL_COMPRESSION = 4, MOST_FETCHES = 16, MANY_OBJECTS = 64 };

void wm__splitter_close(wm__splitter *splitter) {
    splitter->bytes_read += wm__source_bytes_read(&splitter->source);
    wm__source_close(&splitter->source);
    splitter->lines = 0;
    splitter->pairs.data = splitter->columns = NULL;
}

void wm__splitter_free(wm__splitter *splitter) {
    wm__splitter_close(splitter);
    wm__input_cursor_free(&splitter->inputs);
    wm__buffer_free(&splitter->table_start.head);
}

void wm__splitter_rewind(wm__splitter *splitter) {
    wm__splitter_close(splitter);
    splitter->inputs.next = splitter->next_row = splitter->map = 0;
    splitter->splits = splitter->bytes_read = splitter->bytes_counted = 0;
    splitter->finished = splitter->is_for_bundle = false;
    wm__end_sample(&splitter->assigner);
}

void wm__open_bundle(const wm__splitter *outer, const wm__split *bundle, wm__splitter *inner) {
    *inner = (wm__splitter)WM__SPLITTER_INITIALIZER;
    inner->exec = outer->exec;
    inner->skipped = outer->skipped;
    inner->json_keys = outer->json_keys;

    inner->is_inner = true;
    inner->format = outer->format;
    inner->inputs = (wm__input_cursor){outer->inputs.list, bundle->bundle_start, bundle->bundle_end,
                                       .window_start = 0};
    inner->split_bytes = outer->split_bytes;
    inner->table = outer->table;
    inner->map = bundle->map;
    inner->records_left = WM__UNSET;
}

// Opening one costs round trips, which overlap if workers make them.
static bool is_slight_object(const wm__input *input, uint64_t input_bytes) {
    return input->store && (input->size < WM__SMALL_OBJECT_BYTES ||
                            input->size <= wm__min(input_bytes / MANY_OBJECTS, 256 * WM__MIB));
}

// One of a few files is better shared out, though only its blocks are then decompressed side by
// side.
static bool belongs_in_bundle(const wm__splitter *splitter, const wm__input *input) {
    return !splitter->is_inner && wm__records_left(splitter) == WM__UNSET && !input->is_stream &&
           input->size <= splitter->exec->input_bytes / 5 * 2 &&
           (wm__codec_of_path(input->path) || is_slight_object(input, splitter->exec->input_bytes));
}

static wm_status open_next_input(wm__splitter *splitter) {
    splitter->input_start = splitter->inputs.next;
    const wm__input *input = &splitter->inputs.input;
    WM__TRY(wm__next_input(&splitter->inputs));
    if (splitter->has_many_maps && input->position != splitter->map) {
        splitter->map = input->position;
        splitter->records_left = splitter->limit;
    }
    if (!wm__records_left(splitter))
        return WM_OK;
    if (input->pairs && input->pairs->kind == WM__COLUMNS)
        return wm__open_columns(splitter, input->pairs);
    if ((splitter->pairs.data = input->pairs)) {
        splitter->pairs.batch = (const wm__batch *)input->pairs->batches.data;
        splitter->pairs.next = splitter->pairs.next_in_batch = 0;
        return WM_OK;
    }
    splitter->is_for_bundle = belongs_in_bundle(splitter, input);
    return splitter->is_for_bundle ? WM_OK : wm__open_text(splitter);
}

static void add_pairs(wm__splitter *splitter, wm__split *split) {
    const wm__batch *batch = split->batch = splitter->pairs.batch;
    split->dataset = splitter->pairs.data;
    split->first_row = splitter->pairs.next;
    split->first_in_batch = splitter->pairs.next_in_batch;
    split->rows =
        wm__min(wm__pairs_within(batch, splitter->split_bytes * 2),
                wm__min(batch->count - split->first_in_batch, wm__records_left(splitter)));
    split->size = batch->bytes / batch->count * split->rows;
    splitter->records_left -= wm__records_left(splitter) == WM__UNSET ? 0 : split->rows;
    if ((splitter->pairs.next_in_batch += split->rows) == batch->count) {
        splitter->pairs.batch++;
        splitter->pairs.next_in_batch = 0;
    }
    if ((splitter->pairs.next += split->rows) == split->dataset->count)
        wm__splitter_close(splitter);
}

static void add_to_bundle(wm__splitter *splitter, wm__split *split) {
    if (!split->size)
        split->bundle_start = splitter->input_start;
    split->bundle_end = splitter->inputs.next;
    split->size +=
        wm__max(splitter->inputs.input.size * USUAL_COMPRESSION,
                splitter->inputs.input.store ? splitter->split_bytes / MOST_FETCHES + 1 : 1);
    splitter->is_for_bundle = false;
}

// A split is for one map, and holds text of one format, pairs of one batch, columns, or a bundle.
static bool needs_own_split(const wm__splitter *splitter, const wm__split *split) {
    const wm__text_format *next = &splitter->source_format;
    if (splitter->pairs.data || splitter->columns || splitter->map != split->map)
        return true;
    if (splitter->is_for_bundle)
        return split->bundle_end != splitter->input_start || split->extents.size;
    return splitter->source.input &&
           (split->bundle_end || next->is_framed != split->format.is_framed ||
            next->csv.separator != split->format.csv.separator ||
            next->csv.quoting != split->format.csv.quoting ||
            wm__has_objects(next) != wm__has_objects(&split->format) ||
            next->is_escaped != split->format.is_escaped ||
            next->delimiter_bytes != split->format.delimiter_bytes);
}

static wm_status fill_split(wm__splitter *splitter, wm__split *split) {
    for (bool full = false; !full && split->size < splitter->split_bytes &&
                            WM__LENGTH(split->extents, wm__extent) < MOST_EXTENTS;) {
        if (split->size && needs_own_split(splitter, split))
            break;
        split->map = splitter->map;
        if (!split->size)
            split->format = splitter->source_format;
        if (!wm__records_left(splitter))
            wm__splitter_close(splitter);
        if (splitter->pairs.data) {
            add_pairs(splitter, split);
            full = true;
        } else if (splitter->columns) {
            WM__TRY(wm__add_columns(splitter, split));
            full = split->size > 0;
        } else if (splitter->is_for_bundle) {
            add_to_bundle(splitter, split);
        } else if (splitter->source.input) {
            WM__TRY(wm__add_text(splitter, split, &full));
            full &= split->size > 0; // Blank lines at the end make no record.
        } else if (splitter->inputs.next != splitter->inputs.end) {
            WM__TRY(open_next_input(splitter));
        } else {
            break;
        }
    }
    return WM_OK;
}

// A bundle's bytes are counted by the splitter that opens it.
static void count_input(wm__splitter *splitter, wm__split *split) {
    uint64_t counted = splitter->bytes_counted;
    splitter->bytes_counted =
        wm__max(counted, splitter->bytes_read + wm__source_bytes_read(&splitter->source));
    split->input_bytes = splitter->bytes_counted - counted + (split->rows ? split->size : 0);
}

static void add_rows(wm__splitter *splitter, wm__split *split) {
    split->first_row = splitter->next_row;
    split->rows = wm__min(splitter->end_row - splitter->next_row,
                          wm__divide_up(splitter->split_bytes, WM__ROW_BYTES));
    split->size = split->rows * WM__ROW_BYTES;
    splitter->next_row += split->rows;
}

static wm_status cut_next(wm__splitter *splitter, wm__split *split) {
    for (;; wm__split_free(splitter, split)) {
        *split = (wm__split){.number = splitter->splits, .guesses_before = splitter->guesses.made};
        if (splitter->failed || splitter->finished || !splitter->bytes_to_pause ||
            wm__has_assigned_sample(&splitter->assigner))
            return WM_OK;
        if (splitter->end_row)
            add_rows(splitter, split);
        else
            WM__TRY(fill_split(splitter, split));
        count_input(splitter, split);
        splitter->finished = split->size == 0;
        splitter->splits += !splitter->finished;
        if (splitter->finished)
            return WM_OK;
        if (split->number < splitter->splits_to_skip) {
            splitter->bytes_skipped +=
                split->input_bytes + (split->bundle_end ? split->size / USUAL_COMPRESSION : 0);
            continue;
        }
        bool is_kept;
        splitter->bytes_to_pause -= wm__min(splitter->bytes_to_pause, split->size);
        WM__TRY(wm__assign_split(&splitter->assigner, split, &is_kept));
        if (is_kept)
            return WM_OK;
        if (splitter->exec->stop)
            return wm__fail(WM_ESTOPPED, "the run was stopped");
    }
}

wm_status wm__next_split(wm__splitter *splitter, wm__split *split) {
    pthread_mutex_lock(&splitter->lock);
    wm_status status = cut_next(splitter, split);
    splitter->failed |= status != WM_OK;
    pthread_mutex_unlock(&splitter->lock);
    return status;
}

static wm_status go_back(wm__splitter *splitter, const wm__split *split) {
    const wm__extent *last = (const wm__extent *)wm__buffer_end(&split->extents) - 1;
    wm__splitter_close(splitter);
    splitter->guesses.made = split->guesses_before;
    splitter->guesses.are_over = true;
    splitter->inputs.next = split->origin.input_start;
    splitter->bytes_read = split->origin.bytes_read;
    splitter->finished = splitter->is_for_bundle = false;
    splitter->failed = true;
    WM__TRY(open_next_input(splitter));
    splitter->failed = false;
    splitter->source.position = last->offset + last->size + last->ending - split->unfinished_bytes;
    splitter->table_start.title_rows = 0;
    return WM_OK;
}

// Ranks cut for themselves, so none can go back.
static wm_status refuse_unfinished(const wm__split *split) {
    char place[WM__PLACE_BYTES];
    uint64_t bytes = 0;
    WM__EACH (const wm__extent, extent, split->extents)
        bytes += extent->size + extent->ending;
    wm__describe_record(split, bytes - split->unfinished_bytes, place);
    return wm__fail(
        WM_EINPUT,
        "%s: a quote of this row is not closed, or its field is very long; for that, add "
        "--csv-quotes double, with which each rank follows the quotes from the start",
        place);
}

bool wm__confirm_split(wm__splitter *splitter, wm__split *split, wm_status *status) {
    const bool is_guess = split->ends_in_guess;
    const uint64_t unfinished = split->unfinished_bytes;
    split->ends_in_guess = false;
    if (!wm__await_guesses(&splitter->guesses, split->guesses_before)) {
        *status = *status == WM_EINPUT ? WM_OK : *status;
        return false;
    }
    // Those who wait may hold what the splitter waits for, so they go first.
    if (is_guess)
        wm__judge_guess(&splitter->guesses, *status == WM_OK && !unfinished);
    if (*status != WM_OK || !unfinished)
        return true;
    pthread_mutex_lock(&splitter->lock);
    *status = is_guess ? go_back(splitter, split) : refuse_unfinished(split);
    pthread_mutex_unlock(&splitter->lock);
    return true;
}

void wm__split_free(wm__splitter *splitter, wm__split *split) {
    WM__EACH (wm__extent, extent, split->extents) {
        free(extent->input);
        free(extent->bytes);
        wm__buffer_free(&extent->head);
    }
    wm__buffer_free(&split->extents);
    wm__buffer_free(&split->starts);
    wm__free_arrow_slices(&split->slices);
    pthread_mutex_lock(&splitter->oversize_lock);
    splitter->oversize_bytes -= split->oversize_bytes;
    pthread_cond_signal(&splitter->oversize_freed);
    pthread_mutex_unlock(&splitter->oversize_lock);
}
