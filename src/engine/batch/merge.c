#include "engine/batch/merge.h"

#include "engine/batch/sort.h"
#include "engine/exec/exec.h"

#include <stdlib.h>

typedef enum { BY_GROUP, BY_KEY, BY_VALUE } level;

uint64_t wm__find_groups(wm__lane *lane, const wm__item *items, uint64_t count,
                         bool by_group_fields, const uint32_t **groups) {
    wm__mark_groups_args args = {items,
                                 count,
                                 by_group_fields,
                                 WM__STREAM_ARRAY(lane, uint64_t, count + 1),
                                 NULL,
                                 wm__key_shift(lane)};
    WM__LAUNCH(lane, mark_groups, count << args.shift, args);
    uint64_t found = wm__scan_total(lane, args.marks, count);
    if (groups) {
        *groups = args.groups = WM__UNIT_ARRAY(lane, uint32_t, found + 1);
        WM__LAUNCH(lane, list_groups, count, args);
    }
    return found;
}

static void combine(wm__lane *lane, uint64_t keys, wm__combine_args *args) {
    wm__carries carries;
    args->carries = lane->worker->exec->info.sums ? wm__stream_zeros(lane, sizeof carries) : NULL;
    wm__call_job(lane, WM__COMBINE, keys, args);
    if (!lane->worker->exec->info.sums)
        return;
    wm__read(lane, &carries, args->carries, sizeof carries);
    wm__add_carries(&lane->worker->exec->sums, &carries);
}

static void visit_piece(wm__walk *walk, wm__key_slice slice, wm__size size, level how) {
    wm__lane *lane = walk->lane;
    uint64_t count = size.count;
    size_t mark = wm__mark(&lane->unit_blocks);
    wm__combine_args args = {.items = wm__gather(lane, walk->set, slice, count, how == BY_VALUE)};
    if (lane->worker->exec->info.combines) {
        uint64_t keys = wm__find_groups(lane, args.items, count, false, &args.groups);
        if (keys < count) {
            args.combined = WM__UNIT_ARRAY(lane, wm__item, keys);
            combine(lane, keys, &args);
            args.items = args.combined;
            count = keys;
        }
    }
    if (wm__ok(lane))
        walk->visit(walk, args.items, (wm__size){count, size.bytes});
    wm__release_stream(lane);
    wm__give_back_since(&lane->unit_blocks, mark);
}

static uint64_t weight_in(wm__key_slice slice, uint64_t batch) {
    return wm__weight((wm__size){slice.to[batch].index - slice.from[batch].index,
                                 slice.to[batch].byte - slice.from[batch].byte});
}

// The run that holds the middle of the slice's weight, when the runs are laid end to end.
static uint64_t middle_batch(wm__key_slice slice, wm__size size) {
    uint64_t batch = 0;
    for (uint64_t left = wm__weight(size) / 2; weight_in(slice, batch) <= left; batch++)
        left -= weight_in(slice, batch);
    return batch;
}

static uint64_t middle_index(wm__key_slice slice, uint64_t batch) {
    return (slice.from[batch].index + slice.to[batch].index) / 2;
}

static bool divides(const wm__walk *walk, wm__key_slice slice, wm__size size,
                    const wm__position *cut) {
    uint64_t before = wm__measure_slice(walk->set, (wm__key_slice){slice.from, cut}).count;
    return before > 0 && before < size.count;
}

// Makes the key the least that follows it; or, for a prefix, that follows all that start with it.
static bool advance_key(wm__buffer *key, bool is_prefix) {
    while (is_prefix && key->size && key->data[key->size - 1] == (char)0xff)
        key->data[--key->size] = '\0';
    if (is_prefix && key->size)
        key->data[key->size - 1]++;
    key->size += !is_prefix;
    return key->size > 0;
}

// Cuts before or after a key from the middle. False if the slice has no other key.
static bool cut_at_key(wm__walk *walk, wm__key_slice slice, wm__size size, level how,
                       wm__position *cut) {
    wm__lane *lane = walk->lane;
    uint64_t batch = middle_batch(slice, size);
    bool is_prefix = how == BY_GROUP && lane->worker->exec->info.has_group_fields, found = false;
    wm__buffer key = {0};
    wm__read_key(lane, &walk->set->batches[batch], middle_index(slice, batch), is_prefix,
                 UINT32_MAX, &key);
    for (int after = 0; after < 2 && !found && wm__ok(lane); after++) {
        if (after && !advance_key(&key, is_prefix))
            break;
        wm__seek_key(lane, walk->set, (const uint64_t *)key.data, key.size, slice.from, cut);
        for (uint64_t i = 0; i < walk->set->nbatches; i++)
            cut[i] = cut[i].index > slice.to[i].index ? slice.to[i] : cut[i];
        found = wm__ok(lane) && divides(walk, slice, size, cut);
    }
    wm__buffer_free(&key);
    return found;
}

// Equal keys are in order when their runs are.
static void cut_values(wm__walk *walk, wm__key_slice slice, wm__size size, wm__position *cut) {
    uint64_t batch = middle_batch(slice, size);
    for (uint64_t i = 0; i < walk->set->nbatches; i++)
        cut[i] = i < batch ? slice.to[i] : slice.from[i];
    cut[batch] =
        wm__position_at(walk->lane, &walk->set->batches[batch], middle_index(slice, batch));
    if (wm__ok(walk->lane) && !divides(walk, slice, size, cut))
        cut[batch] = slice.to[batch];
}

// Each run has its own copy of a key, so a very long one is combined two values at a time.
static void combine_halves(const wm__walk *walk, wm__key_slice slice, const wm__position *cut) {
    wm__lane *lane = walk->lane;
    wm__batch halves[2];
    halves[0] = wm__merge(lane, walk->set, (wm__key_slice){slice.from, cut},
                          wm__for_sorted_runs(lane->worker->exec));
    halves[1] = wm__merge(lane, walk->set, (wm__key_slice){cut, slice.to},
                          wm__for_sorted_runs(lane->worker->exec));
    const wm__position from[2] = {{0}}, to[] = {{1, halves[0].bytes}, {1, halves[1].bytes}};
    wm__walk both = *walk;
    both.set = &(wm__batch_set){halves, 2, {0}};
    if (wm__ok(lane))
        visit_piece(&both, (wm__key_slice){from, to},
                    (wm__size){2, halves[0].bytes + halves[1].bytes}, BY_VALUE);
    wm__batch_free(&halves[0]);
    wm__batch_free(&halves[1]);
}

static void descend(wm__walk *walk, wm__key_slice slice, level how) {
    wm__lane *lane = walk->lane;
    wm__size size = wm__ok(lane) ? wm__measure_slice(walk->set, slice) : (wm__size){0};
    // Ranges come from samples, so some are a little over their size.
    bool fits = wm__weight(size) <= lane->executor->tuning.range_bytes * 3 / 2;
    if (size.count == 0)
        return;
    // A key that is combined has few values, and they must meet.
    bool must_meet = how == BY_VALUE && lane->worker->exec->info.combines;
    bool can_meet = size.count == 2 || size.bytes <= lane->worker->exec->record_bytes;
    if (!fits && (size.count == 1 || must_meet) && walk->expect_oversize)
        walk->expect_oversize(walk);
    if (fits || size.count == 1 || (must_meet && can_meet)) {
        visit_piece(walk, slice, size, how);
        return;
    }
    wm__position *cut = wm__new_positions(lane, walk->set, false);
    if (!cut)
        return;
    if (how == BY_VALUE)
        cut_values(walk, slice, size, cut);
    if (must_meet) {
        if (wm__ok(lane))
            combine_halves(walk, slice, cut);
    } else if (how == BY_VALUE || cut_at_key(walk, slice, size, how, cut)) {
        descend(walk, (wm__key_slice){slice.from, cut}, how);
        descend(walk, (wm__key_slice){cut, slice.to}, how);
    } else if (how == BY_KEY) {
        descend(walk, slice, BY_VALUE);
    } else if (wm__ok(lane)) {
        (walk->visit_group ? walk->visit_group : wm__walk_inside_group)(walk, slice);
    }
    free(cut);
}

void wm__walk_groups(wm__walk *walk, wm__key_slice slice) {
    descend(walk, slice, BY_GROUP);
}

void wm__walk_inside_group(wm__walk *walk, wm__key_slice group) {
    descend(walk, group, walk->lane->worker->exec->info.has_group_fields ? BY_KEY : BY_VALUE);
}

typedef struct {
    wm__batch_writer writer;
    wm__packing packing;
} merging;

static void join_piece(wm__walk *walk, const wm__item *items, wm__size size) {
    merging *state = walk->context;
    wm__batch batch = wm__pack(walk->lane, items, size.count, state->packing);
    wm__release_stream(walk->lane);
    wm__write_batch(&state->writer, &batch);
    state->packing = state->packing == WM__AS_GROUP ? WM__AS_MORE_OF_GROUP : state->packing;
}

static wm__batch merge(wm__lane *lane, const wm__batch_set *set, wm__key_slice slice,
                       wm__placement placement, wm__packing packing) {
    merging state = {.packing = packing};
    wm__walk walk = {lane, set, join_piece, .context = &state};
    const wm__size size = wm__measure_slice(set, slice);
    wm__batch_writer_begin(&state.writer, lane, size.count, size.bytes, placement,
                           wm__highest_tier(lane->worker->exec));
    (packing == WM__AS_GROUP ? wm__walk_inside_group : wm__walk_groups)(&walk, slice);
    return wm__batch_writer_end(&state.writer);
}

wm__batch wm__merge(wm__lane *lane, const wm__batch_set *set, wm__key_slice slice,
                    wm__placement placement) {
    return merge(lane, set, slice, placement, WM__AS_PAIRS);
}

wm__batch wm__merge_group(wm__lane *lane, const wm__batch_set *set, wm__key_slice group) {
    return merge(lane, set, group, wm__for_mapping(lane->worker->exec), WM__AS_GROUP);
}
