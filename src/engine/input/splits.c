#include "engine/input/splits.h"

#include "base/common.h"
#include "engine/exec/exec.h"
#include "engine/input/kinds.h"
#include "engine/input/location.h"

#include <stdlib.h>

static const wm__input_kind *const kinds[] = {&wm__arrow_input, &wm__dataset_input,
                                              &wm__parquet_groups_input, &wm__bundle_input,
                                              &wm__text_input};

void wm__begin_inner_splitter(const wm__splitter *outer, const wm__split *split,
                              wm__splitter *inner) {
    *inner = (wm__splitter)WM__SPLITTER_INITIALIZER;
    inner->exec = outer->exec;
    inner->skipped = outer->skipped;
    inner->json_keys = outer->json_keys;
    inner->columns = outer->columns;
    inner->rows = outer->rows;
    inner->is_inner = true;
    inner->format = outer->format;
    inner->split_bytes = outer->split_bytes;
    inner->table = outer->table;
    inner->map = split->map;
    inner->first_number = split->first_number;
    inner->records_left = WM__UNSET;
}

uint64_t wm__readers_like(const wm__splitter *splitter, const wm__input *input) {
    const uint64_t alike = splitter->exec->input_bytes / wm__max(input->size, 1);
    return splitter->is_inner ? wm__max(wm__min(splitter->exec->nworkers, alike), 1) : 1;
}

void wm__splitter_close(wm__splitter *splitter) {
    if (splitter->kind && splitter->kind->close)
        splitter->kind->close(splitter);
    splitter->bytes_read += wm__source_bytes_read(&splitter->source);
    wm__source_close(&splitter->source);
    splitter->lines = splitter->whole_input = 0;
    splitter->kind = NULL;
}

void wm__splitter_free(wm__splitter *splitter) {
    wm__splitter_close(splitter);
    wm__lent_windows_free(&splitter->lent);
    wm__input_cursor_free(&splitter->inputs);
    wm__buffer_free(&splitter->table_start.head);
}

void wm__splitter_rewind(wm__splitter *splitter) {
    wm__splitter_close(splitter);
    splitter->inputs.next = splitter->next_row = splitter->map = 0;
    splitter->splits = splitter->bytes_read = splitter->bytes_counted = 0;
    splitter->finished = false;
    splitter->assigner.walk.blocks = splitter->assigner.walk.splits_left = 0;
    splitter->assigner.walk.whole_input = 0;
}

// The inputs get equal shares of the numbers. Even a million of them leave each 8 TB.
static int64_t first_number_of(const wm__splitter *splitter, const wm__input *input) {
    return (int64_t)(input->index * (INT64_MAX / wm__max(splitter->inputs.list->own_count, 1)));
}

static wm_status open_next_input(wm__splitter *splitter) {
    splitter->input_start = splitter->inputs.next;
    const wm__input *input = &splitter->inputs.input;
    WM__TRY(wm__next_input(&splitter->inputs));
    splitter->first_number = first_number_of(splitter, input);
    if (splitter->has_many_maps && input->position != splitter->map) {
        splitter->map = input->position;
        splitter->records_left = splitter->limit;
    }
    if (!wm__records_left(splitter))
        return WM_OK;
    const wm__input_kind *const *kind = kinds;
    while (!(*kind)->takes(splitter, input))
        kind++;
    splitter->kind = *kind;
    return (*kind)->open ? (*kind)->open(splitter) : WM_OK;
}

// A split is for one map, and of one kind.
static bool needs_own_split(const wm__splitter *splitter, const wm__split *split) {
    const wm__input_kind *kind = splitter->kind;
    return splitter->map != split->map || splitter->whole_input != split->whole_input ||
           (kind && (kind != split->kind || !kind->can_join || !kind->can_join(splitter, split)));
}

static void free_contents(wm__split *split) {
    if (split->kind && split->kind->free)
        split->kind->free(split);
}

static wm_status cut(wm__splitter *splitter, const wm__input_kind *kind, wm__split *split,
                     bool *full) {
    // An empty input may have left the split empty.
    if (split->kind != kind) {
        free_contents(split);
        *split = (wm__split){kind, split->number, .map = splitter->map,
                             .guesses_before = split->guesses_before};
    }
    split->whole_input = splitter->whole_input;
    split->first_number = splitter->first_number;
    return kind->cut(splitter, split, full);
}

static wm_status fill_split(wm__splitter *splitter, wm__split *split) {
    bool full = false;
    if (splitter->end_row)
        return cut(splitter, &wm__generated_input, split, &full);
    while (!full && split->size < splitter->split_bytes) {
        if (split->size && needs_own_split(splitter, split))
            break;
        split->map = splitter->map;
        if (!wm__records_left(splitter))
            wm__splitter_close(splitter);
        if (splitter->kind) {
            WM__TRY(cut(splitter, splitter->kind, split, &full));
            full &= split->size > 0;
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
    split->input_bytes =
        splitter->bytes_counted - counted + (split->rows && !splitter->is_inner ? split->size : 0);
}

static void pass_input(wm__splitter *splitter) {
    const uint64_t bytes_read = splitter->bytes_read + splitter->inputs.input.size;
    wm__splitter_close(splitter);
    splitter->bytes_read = splitter->bytes_counted = bytes_read;
}

// The numbers order equal keys, so the ranks must agree on them. Only one rank knows how many
// splits a whole input had, so all go on from a round number.
static void number_after_whole_input(wm__splitter *splitter, wm__split *split) {
    const uint64_t before = splitter->assigner.walk.whole_input;
    if (before && before != split->whole_input)
        split->number = splitter->splits = wm__round_up(splitter->splits, UINT64_C(1) << 32);
}

static wm_status cut_next(wm__splitter *splitter, wm__split *split) {
    for (;; wm__split_free(splitter, split)) {
        *split = (wm__split){.number = splitter->splits, .guesses_before = splitter->guesses.made};
        if (splitter->failed || splitter->finished || !splitter->bytes_to_pause)
            return WM_OK;
        WM__TRY(fill_split(splitter, split));
        number_after_whole_input(splitter, split);
        count_input(splitter, split);
        splitter->finished = split->size == 0;
        splitter->splits += !splitter->finished;
        if (splitter->finished)
            return WM_OK;
        if (split->number < splitter->splits_to_skip) {
            splitter->bytes_skipped +=
                split->input_bytes +
                (split->kind->open_inner ? split->size / WM__USUAL_COMPRESSION : 0);
            continue;
        }
        bool is_kept;
        splitter->bytes_to_pause -= wm__min(splitter->bytes_to_pause, split->size);
        WM__TRY(wm__assign_split(&splitter->assigner, split, &is_kept));
        if (is_kept)
            return WM_OK;
        if (splitter->whole_input && splitter->whole_input == split->whole_input)
            pass_input(splitter);
        if (splitter->exec->stop)
            return wm__fail(WM_ESTOPPED, "the run was stopped");
    }
}

wm_status wm__next_split(wm__splitter *splitter, wm__worker *worker, wm__split *split) {
    pthread_mutex_lock(&splitter->lock);
    splitter->worker = worker;
    wm_status status = cut_next(splitter, split);
    splitter->failed |= status != WM_OK;
    pthread_mutex_unlock(&splitter->lock);
    return status;
}

static wm_status go_back(wm__splitter *splitter, const wm__split *split) {
    const wm__extent *last = WM__END(split->text.extents) - 1;
    wm__splitter_close(splitter);
    splitter->guesses.made = split->guesses_before;
    splitter->guesses.are_over = true;
    splitter->inputs.next = split->text.input_start;
    splitter->bytes_read = split->text.bytes_read;
    splitter->finished = false;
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
    WM__FOR (extent, split->text.extents)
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
    // Workers that wait for the guess may hold what the splitter waits for, so they go first.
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
    free_contents(split);
    pthread_mutex_lock(&splitter->oversize_lock);
    splitter->oversize_bytes -= split->oversize_bytes;
    pthread_cond_signal(&splitter->oversize_freed);
    pthread_mutex_unlock(&splitter->oversize_lock);
}

// Oversize splits share the budget of the longest record. A split that holds some of it came
// earlier, so it never waits for this one.
void wm__wait_for_oversize_room(wm__splitter *splitter, wm__split *split, uint64_t bytes) {
    pthread_mutex_lock(&splitter->oversize_lock);
    while (splitter->oversize_bytes &&
           splitter->oversize_bytes + bytes > splitter->exec->record_bytes)
        pthread_cond_wait(&splitter->oversize_freed, &splitter->oversize_lock);
    splitter->oversize_bytes += split->oversize_bytes = bytes;
    pthread_mutex_unlock(&splitter->oversize_lock);
}
