#include "engine/stages/reduce.h"

#include "engine/batch/merge.h"
#include "engine/exec/worker.h"
#include "engine/output/unit_writer.h"

#include <stdlib.h>

typedef struct {
    wm__reduce_stage *stage;
    wm__unit_writer writer;
    bool inside_group; /* The pieces are of one group, which has been counted. */
    bool holds_oversize;
} range_state;

typedef struct {
    range_state *range;
    const wm__item *items;
    const wm__long_group *next_long, *end_long;
} piece_state;

typedef struct {
    wm__lone_group group;
    const wm__batch *batch;
} mapped_group;

static void forget_pages(const wm__lone_group *group) {
    const wm__batch *batch = ((const mapped_group *)group)->batch;
    wm__spill_forget(&batch->pairs, group->pairs.pairs);
    wm__spill_forget(&batch->offsets, (const char *)group->pairs.offsets);
}

// Reduces one group on the CPU, and frees it.
static void reduce_alone(range_state *range, wm__batch *batch) {
    wm__lane *lane = wm__lane_of(range->writer.worker, WM__CPU_FALLBACK);
    const char *pairs = NULL, *offsets = NULL;
    WM__DO(lane, wm__spill_map(&batch->pairs, &pairs));
    WM__DO(lane, wm__spill_map(&batch->offsets, &offsets));
    mapped_group mapped = {{{pairs, (const uint64_t *)offsets, batch->count},
                            batch->tier == WM__ON_DISK ? forget_pages : NULL},
                           batch};
    wm__attempt attempt = {lane,
                           WM__REDUCE,
                           {.lone = &mapped.group},
                           .end = 1,
                           .work_bytes = batch->bytes,
                           .consume = wm__print_log,
                           .context = &range->writer,
                           .inputs = range->stage->inputs};
    wm__make_calls(&attempt);
    wm__spill_unmap(&batch->pairs, pairs);
    wm__spill_unmap(&batch->offsets, offsets);
    wm__batch_free(batch);
}

static void reduce_long_group(wm__lane *lane, const piece_state *piece, wm__long_group group) {
    wm__acquire_stream(lane);
    wm__batch batch = wm__pack(lane, piece->items + group.first, group.end - group.first, false);
    wm__release_stream(lane);
    wm__batch_writer writer;
    wm__batch_writer_begin(&writer, lane, batch.count, batch.bytes,
                           wm__for_mapping(lane->worker->exec),
                           wm__highest_tier(lane->worker->exec));
    wm__write_batch(&writer, &batch);
    batch = wm__batch_writer_end(&writer);
    reduce_alone(piece->range, &batch);
}

// Prints an attempt's text, with that of its long groups in their places.
static void print_around_long_groups(wm__attempt *attempt) {
    wm__lane *lane = attempt->lane;
    piece_state *piece = attempt->context;
    wm__text text = wm__collect_text(piece->range->stage->output, attempt);
    uint32_t first = attempt->args.first;
    WM__ARRAY(wm__position) gaps = {0};
    for (const wm__long_group *at = piece->next_long;
         at != piece->end_long && at->group < first + attempt->args.calls; at++)
        WM__PUSH(gaps, wm__text_before_call(&text, at->group - first));
    wm__release_stream(lane);

    wm__position printed = {0};
    WM__DO(lane, wm__buffer_status(&gaps.buffer));
    WM__FOR (gap, gaps) {
        if (!wm__ok(lane))
            break;
        wm__write_text(&piece->range->writer, &text, printed, gap);
        reduce_long_group(lane, piece, *piece->next_long++);
        printed = *gap;
    }
    wm__write_text(&piece->range->writer, &text, printed, NULL);
    wm__buffer_free(&gaps.buffer);
}

static int by_group(const void *a, const void *b) {
    return wm__order(((const wm__long_group *)a)->group, ((const wm__long_group *)b)->group);
}

static void find_long_groups(wm__attempt *attempt, uint64_t nitems, wm__buffer *found) {
    wm__lane *lane = attempt->lane;
    uint64_t long_bytes = lane->executor->tuning.long_bytes;
    uint64_t *sizes = WM__STREAM_ARRAY(lane, uint64_t, nitems + 1);
    WM__LAUNCH(lane, measure_pairs, nitems, {attempt->args.items, NULL, sizes});
    uint64_t bytes = wm__scan_total(lane, sizes, nitems);
    if (bytes <= long_bytes)
        return;
    wm__list_long_groups_args args = {
        .groups = attempt->args.groups, .bytes_before = sizes, .long_bytes = long_bytes};
    attempt->args.skipped = args.is_long = WM__UNIT_ARRAY(lane, uint8_t, attempt->end);
    args.count = wm__stream_zeros(lane, sizeof *args.count);
    args.list = WM__STREAM_ARRAY(lane, wm__long_group, bytes / long_bytes);
    WM__LAUNCH(lane, list_long_groups, attempt->end, args);
    uint32_t count;
    wm__read(lane, &count, args.count, sizeof count);
    size_t size = count * sizeof(wm__long_group);
    if (WM__DO(lane, wm__allocated(wm__reserve(found, size)))) {
        wm__read(lane, found->data, args.list, size);
        wm__resize(found, size);
        wm__buffer_sort(found, sizeof(wm__long_group), by_group);
    }
}

static wm__long_group group_of_call(const wm__attempt *attempt) {
    uint32_t call = attempt->args.first, edges[] = {call, call + 1};
    if (attempt->args.groups) {
        wm__acquire_stream(attempt->lane);
        wm__read(attempt->lane, edges, attempt->args.groups + call, sizeof edges);
        wm__release_stream(attempt->lane);
    }
    return (wm__long_group){call, edges[0], edges[1]};
}

static void reduce_piece(wm__walk *walk, const wm__item *items, wm__size size) {
    wm__lane *lane = walk->lane;
    uint64_t count = size.count;
    wm__exec *exec = lane->worker->exec;
    range_state *range = walk->context;
    piece_state piece = {range, items, NULL, NULL};
    wm__attempt attempt = {lane,
                           WM__REDUCE,
                           {.items = items},
                           .work_bytes = size.bytes,
                           .consume = print_around_long_groups,
                           .context = &piece,
                           .inputs = range->stage->inputs};
    // Combining has left one pair of each key.
    uint64_t groups = exec->info.combines && !exec->info.has_group_fields
                          ? count
                          : wm__find_groups(lane, items, count, exec->info.has_group_fields,
                                            exec->info.reduces ? &attempt.args.groups : NULL);
    attempt.end = exec->info.reduces ? groups : count;
    exec->totals.groups += range->inside_group ? 0 : groups;
    exec->totals.grouped_pairs += count;
    wm__buffer long_groups = {0};
    if (wm__has_fallback(lane) && size.bytes > lane->executor->tuning.long_bytes)
        find_long_groups(&attempt, count, &long_groups);
    wm__release_stream(lane);

    piece.next_long = (const wm__long_group *)long_groups.data;
    piece.end_long = (const wm__long_group *)wm__buffer_end(&long_groups);
    for (; wm__make_calls(&attempt); attempt.args.first++)
        reduce_long_group(lane, &piece, group_of_call(&attempt));
    wm__buffer_free(&long_groups);
}

static void reduce_giant_group(wm__walk *walk, wm__key_slice group) {
    wm__exec *exec = walk->lane->worker->exec;
    range_state *range = walk->context;
    exec->totals.groups++;
    if (exec->info.reduces) {
        wm__batch batch = wm__merge(walk->lane, walk->set, group, wm__for_mapping(exec));
        exec->totals.grouped_pairs += batch.count;
        reduce_alone(range, &batch);
    } else {
        range->inside_group = true;
        wm__walk_inside_group(walk, group);
        range->inside_group = false;
    }
}

// The budget has room for one oversize piece at a time. The worker that holds the piece has its
// turn to write, so it never waits.
static void hold_oversize(wm__walk *walk) {
    range_state *range = walk->context;
    if (!range->holds_oversize && WM__DO(walk->lane, wm__wait_for_turn(&range->writer))) {
        pthread_mutex_lock(&range->stage->oversize_lock);
        range->holds_oversize = true;
    }
}

// `*latest` is where the worker's last range ended, and becomes where this one does.
static void reduce_range(wm__reduce_stage *stage, wm__lane *lane, const wm__range *range,
                         wm__position **latest) {
    wm__exec *exec = lane->worker->exec;
    range_state state = {stage, .writer = {stage->output, lane->worker, range->series, range->turn,
                                           .block = wm__first_block(exec)}};
    wm__position *from = wm__bound_range(lane, &stage->plan, range, false, *latest),
                 *to = wm__bound_range(lane, &stage->plan, range, true, from);
    wm__walk walk = {lane,  &stage->plan.set, reduce_piece, reduce_giant_group, hold_oversize,
                     &state};
    wm__walk_groups(&walk, (wm__key_slice){from, to});
    wm__unit_writer_finish(&state.writer);
    if (state.holds_oversize)
        pthread_mutex_unlock(&stage->oversize_lock);
    if (wm__ok(lane))
        exec->progress.done_bytes += wm__measure_slice(walk.set, (wm__key_slice){from, to}).bytes;
    free(from);
    free(*latest);
    *latest = to;
}

void wm__reduce_ranges(wm__worker *worker, void *context) {
    wm__reduce_stage *stage = context;
    wm__plan *plan = &stage->plan;
    wm__lane *lane = wm__lane_of(worker, WM__PRIMARY);
    wm__position *latest = wm__new_positions(lane, &plan->set, false);
    while (wm__take_unit(worker, WM__SIZE(plan->ranges))) {
        reduce_range(stage, lane, plan->ranges.items + worker->unit, &latest);
        wm__end_unit(worker);
    }
    free(latest);
}
