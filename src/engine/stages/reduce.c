#include "engine/stages/reduce.h"

#include "engine/batch/merge.h"
#include "engine/call/long_calls.h"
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
    wm__lone_group lone; // The group that the host reduces.
    size_t host_mark;    // Of the host's unit memory, before that group.
} piece_state;

typedef struct {
    wm__lone_group group;
    const wm__batch *batch;
} mapped_group;

static void forget_pages(const wm__lone_group *group) {
    // The change of activity also shows other ranks that a long call is getting on.
    WM__DOING(WM__SPILLING);
    const wm__batch *batch = ((const mapped_group *)group)->batch;
    wm__spill_forget(&batch->pairs, group->pairs.pairs);
    wm__spill_forget(&batch->offsets, (const char *)group->pairs.offsets);
}

static void write_log(range_state *range, wm__attempt *attempt) {
    wm__reduce_stage *stage = range->stage;
    if (!stage->saved_text) {
        wm__write_log(&range->writer, attempt);
        return;
    }
    const wm__text text = wm__collect_text(stage->output, attempt);
    wm__release_stream(attempt->lane);
    wm__keep_sorted_run(stage->saved_text, attempt->lane,
                        &(wm__batch){.pairs = text.batch.pairs,
                                     .bytes = text.batch.bytes,
                                     .split = stage->first_range + attempt->lane->worker->unit,
                                     .sequence = range->writer.batches_kept});
    range->writer.batches_kept += text.batch.bytes > 0;
}

static void print_lone_log(wm__attempt *attempt) {
    write_log(attempt->context, attempt);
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
                           .consume = print_lone_log,
                           .context = range,
                           .inputs = range->stage->inputs};
    wm__make_calls(&attempt);
    wm__spill_unmap(&batch->pairs, pairs);
    wm__spill_unmap(&batch->offsets, offsets);
    wm__batch_free(batch);
}

// With the stream released.
static wm__batch pack_group(const wm__attempt *attempt, uint32_t from, uint32_t to) {
    wm__acquire_stream(attempt->lane);
    const wm__batch batch =
        wm__pack(attempt->lane, attempt->args.items + from, to - from, WM__AS_GROUP);
    wm__release_stream(attempt->lane);
    return batch;
}

static void bring_group(wm__attempt *attempt, const wm__long_call *group) {
    piece_state *piece = attempt->context;
    wm__lane *host = attempt->host.lane;
    wm__batch batch = pack_group(attempt, group->from, group->to);
    wm__give_back_since(&host->unit_blocks, piece->host_mark);
    char *pairs = wm__unit_memory(host, batch.bytes);
    uint64_t *offsets = WM__UNIT_ARRAY(host, uint64_t, batch.count + 1);
    wm__download_to(attempt->lane, pairs, batch.pairs.block.at, batch.bytes);
    wm__download_to(attempt->lane, offsets, batch.offsets.block.at,
                    (batch.count + 1) * sizeof *offsets);
    piece->lone = (wm__lone_group){{pairs, offsets, batch.count}, NULL};
    attempt->host.args.lone = &piece->lone;
    wm__batch_free(&batch);
}

// For the call that the attempt has stopped at, whose output fits no log.
static void reduce_streaming(const wm__attempt *attempt, range_state *range) {
    wm__lane *lane = attempt->lane;
    wm__exec *exec = lane->worker->exec;
    uint32_t edges[] = {attempt->args.first, attempt->args.first + 1};
    if (attempt->args.groups)
        wm__download_to(lane, edges, attempt->args.groups + attempt->args.first, sizeof edges);
    wm__batch batch = pack_group(attempt, edges[0], edges[1]);
    wm__move_batch(lane, &batch, wm__for_mapping(exec), wm__highest_tier(exec));
    reduce_alone(range, &batch);
}

static void print_log(wm__attempt *attempt) {
    write_log(((piece_state *)attempt->context)->range, attempt);
}

static void find_long_groups(wm__attempt *attempt, uint64_t nitems) {
    wm__lane *lane = attempt->lane;
    uint64_t *offsets = WM__STREAM_ARRAY(lane, uint64_t, nitems + 1);
    WM__LAUNCH(lane, measure_pairs, nitems, {attempt->args.items, NULL, offsets, nitems});
    wm__scan(lane, offsets, nitems);
    wm__find_long_calls(attempt, (wm__call_sizes){attempt->args.groups, offsets},
                        attempt->work_bytes);
}

static void reduce_piece(wm__walk *walk, const wm__item *items, wm__size size) {
    wm__lane *lane = walk->lane;
    uint64_t count = size.count;
    wm__exec *exec = lane->worker->exec;
    range_state *range = walk->context;
    piece_state piece = {range,
                         .host_mark = wm__mark(&lane->worker->lanes[WM__CPU_FALLBACK].unit_blocks)};
    wm__attempt attempt = {lane,
                           WM__REDUCE,
                           {.items = items},
                           .work_bytes = size.bytes,
                           .consume = print_log,
                           .bring = bring_group,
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
    if (wm__has_fallback(lane) && size.bytes > wm__routed_bytes(lane, WM__REDUCE))
        find_long_groups(&attempt, count);
    wm__release_stream(lane);
    for (; wm__make_calls(&attempt); attempt.args.first++)
        reduce_streaming(&attempt, range);
    wm__attempt_free(&attempt);
    wm__give_back_since(&lane->worker->lanes[WM__CPU_FALLBACK].unit_blocks, piece.host_mark);
}

static void reduce_giant_group(wm__walk *walk, wm__key_slice group) {
    wm__exec *exec = walk->lane->worker->exec;
    range_state *range = walk->context;
    exec->totals.groups++;
    if (exec->info.reduces) {
        wm__batch batch = wm__merge_group(walk->lane, walk->set, group);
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
    if (!range->holds_oversize &&
        (range->stage->saved_text || WM__DO(walk->lane, wm__wait_for_turn(&range->writer)))) {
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
    wm__position *from, *to;
    wm__bound_range(lane, &stage->plan, range, *latest, &from, &to);
    wm__walk walk = {lane,  &stage->plan.set, reduce_piece, reduce_giant_group, hold_oversize,
                     &state};
    wm__walk_groups(&walk, (wm__key_slice){from, to});
    if (!stage->saved_text)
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
    while (wm__take_unit(worker, WM__SIZE(plan->ranges) - stage->first_range)) {
        reduce_range(stage, lane, plan->ranges.items + stage->first_range + worker->unit, &latest);
        wm__end_unit(worker);
        if (stage->saved_text && wm__now_ns() >= stage->deadline)
            break;
    }
    free(latest);
    wm__write_parked(stage->output, worker);
}
