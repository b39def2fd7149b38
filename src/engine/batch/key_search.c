#include "engine/batch/key_search.h"

#include "engine/batch/sort.h"
#include "engine/exec/exec.h"

#include <stdlib.h>
#include <string.h>

// Reads one run a little at a time. A binary search ends within one page of each of its halves.
typedef struct {
    wm__lane *lane;
    const wm__batch *batch;
    wm__page_cache offsets, pairs;
} prober;

static void start_probing(prober *probe, wm__lane *lane, const wm__batch *batch) {
    probe->lane = lane;
    probe->batch = batch;
    probe->offsets.file = probe->pairs.file = NULL;
}

static void read_batch(prober *probe, const wm__spill *from, uint64_t offset, void *to,
                       size_t size) {
    wm__lane *lane = probe->lane;
    if (probe->batch->tier == WM__ON_DEVICE) {
        wm__acquire_stream(lane);
        wm__read(lane, to, from->block.at + offset, size);
        wm__release_stream(lane);
    } else if (!WM__DO(lane, wm__spill_read(from, offset, to, size,
                                            from == &probe->batch->pairs ? &probe->pairs
                                                                         : &probe->offsets))) {
        memset(to, 0, size);
    }
}

static uint64_t read_offset(prober *probe, uint64_t index) {
    uint64_t offset;
    read_batch(probe, &probe->batch->offsets, index * sizeof offset, &offset, sizeof offset);
    return offset;
}

// Returns the key's size, and where it starts.
static uint32_t find_key(prober *probe, uint64_t index, uint64_t *start) {
    wm__pair header;
    *start = read_offset(probe, index);
    read_batch(probe, &probe->batch->pairs, *start, &header, sizeof header);
    *start += sizeof header;
    return header.key_bytes;
}

static bool sorts_before(prober *probe, uint64_t index, const char *key, uint64_t key_bytes) {
    char bytes[4096];
    uint64_t start, size = find_key(probe, index, &start), common = wm__min(size, key_bytes);
    // Most keys differ early, so the first look is a short one.
    for (uint64_t at = 0, count; at < common; at += count) {
        count = wm__min(at ? sizeof bytes : 32, common - at);
        read_batch(probe, &probe->batch->pairs, start + at, bytes, count);
        int order = memcmp(bytes, key + at, count);
        if (order)
            return order < 0;
    }
    return size < key_bytes;
}

// Each probe far from the last costs a read or misses the cache, so a search spreads out from a
// guess.
typedef struct {
    uint64_t low, high, at, stride;
} search;

// Runs tend to be alike, so the key lies about as far beyond `near` in each, as a share of the run.
static search begin_search(const wm__batch *batch, wm__position near, double share) {
    enum { FIRST_STRIDE = 16 };
    double guess = (double)near.index + share * (double)batch->count;
    return (search){0, batch->count, wm__min(guess > 0 ? (uint64_t)guess : 0, batch->count - 1),
                    FIRST_STRIDE};
}

static double share_between(const wm__batch *batch, wm__position near, wm__position found) {
    return ((double)found.index - (double)near.index) / (double)batch->count;
}

static void narrow(search *self, bool probe_sorts_before) {
    enum { STRIDE_GROWTH = 4 };
    const uint64_t at = self->at, stride = self->stride;
    self->low = probe_sorts_before ? at + 1 : self->low;
    self->high = probe_sorts_before ? self->high : at;
    const uint64_t middle = (self->low + self->high) / 2;
    self->at = wm__min(wm__max(middle, at - wm__min(at, stride)), at + stride);
    self->stride = wm__min(stride * STRIDE_GROWTH, self->high);
}

static void search_on_disk(wm__lane *lane, const wm__batch_set *set, const char *key,
                           uint64_t key_bytes, const wm__position *near, wm__position *positions) {
    double share = 0;
    for (uint64_t i = 0; i < set->nbatches && wm__ok(lane); i++) {
        const wm__batch *batch = &set->batches[i];
        if (batch->tier == WM__ON_DISK) {
            prober probe;
            start_probing(&probe, lane, batch);
            search place = begin_search(batch, near[i], share);
            while (place.low < place.high)
                narrow(&place, sorts_before(&probe, place.at, key, key_bytes));
            positions[i] = (wm__position){place.low, read_offset(&probe, place.low)};
        }
        share = share_between(batch, near[i], positions[i]);
    }
}

// Searches in memory wait for their cache misses together.
enum { SEARCHES_AT_ONCE = 16 };

typedef struct {
    wm__batch_view batch;
    search place;
    wm__position *found;
} host_search;

static void search_together(host_search *searches, size_t count, const uint64_t *key,
                            uint32_t key_bytes) {
    const wm__pair *probes[SEARCHES_AT_ONCE];
    for (bool any = true; any;) {
        any = false;
        for (size_t i = 0; i < count; i++) {
            probes[i] = wm__batch_pair(&searches[i].batch, searches[i].place.at);
            __builtin_prefetch(probes[i]);
        }
        for (size_t i = 0; i < count; i++) {
            search *place = &searches[i].place;
            if (place->low == place->high)
                continue;
            narrow(place, wm__compare_keys(wm__pair_key(probes[i]), probes[i]->key_bytes, key,
                                           key_bytes) < 0);
            __builtin_prefetch(&searches[i].batch.offsets[place->at]);
            any |= place->low < place->high;
        }
    }
    for (host_search *each = searches; each < searches + count; each++)
        *each->found = (wm__position){each->place.low, each->batch.offsets[each->place.low]};
}

static wm__batch_view view_of(const wm__batch *batch) {
    return (wm__batch_view){batch->pairs.block.at, (const uint64_t *)batch->offsets.block.at,
                            batch->count};
}

static void search_on_host(const wm__batch_set *set, const uint64_t *key, uint32_t key_bytes,
                           const wm__position *near, wm__position *positions) {
    host_search searches[SEARCHES_AT_ONCE];
    size_t count = 0;
    double share = 0;
    for (uint64_t i = 0; i < set->nbatches; i++) {
        const wm__batch *batch = &set->batches[i];
        if (batch->tier == WM__ON_HOST)
            searches[count++] =
                (host_search){view_of(batch), begin_search(batch, near[i], share), &positions[i]};
        if (count == SEARCHES_AT_ONCE || i + 1 == set->nbatches) {
            search_together(searches, count, key, key_bytes);
            count = 0;
            share = share_between(batch, near[i], positions[i]);
        }
    }
}

wm__position wm__position_at(wm__lane *lane, const wm__batch *batch, uint64_t index) {
    prober probe;
    start_probing(&probe, lane, batch);
    return (wm__position){index, read_offset(&probe, index)};
}

void wm__read_key(wm__lane *lane, const wm__batch *batch, uint64_t index, bool group_only,
                  uint64_t most, wm__buffer *key) {
    prober probe;
    start_probing(&probe, lane, batch);
    uint64_t start;
    uint32_t size = find_key(&probe, index, &start);
    if (group_only && lane->worker->exec->info.has_group_fields && wm__ok(lane))
        read_batch(&probe, &batch->pairs, start + size - sizeof size, &size, sizeof size);
    size = (uint32_t)wm__min(size, most);
    wm__resize(key, 0);
    char *space = wm__reserve(key, size + 2 * sizeof(uint64_t));
    if (!WM__DO(lane, wm__buffer_status(key)))
        return;
    read_batch(&probe, &batch->pairs, start, space, size);
    wm__resize(key, size);
    memset(space + size, 0, 2 * sizeof(uint64_t));
}

wm__batch_view wm__device_view(const wm__batch *batch) {
    return batch->tier == WM__ON_DEVICE ? view_of(batch) : (wm__batch_view){0};
}

wm__batch_set wm__open_batches(wm__lane *lane, const wm__batch *batches, uint64_t nbatches) {
    wm__batch_set set = {batches, nbatches, {0}};
    wm__buffer views = {0};
    bool any = false;
    for (uint64_t i = 0; i < nbatches; i++) {
        wm__batch_view view = wm__device_view(&batches[i]);
        wm__append(&views, &view, sizeof view);
        any |= view.count > 0;
    }
    if (WM__DO(lane, wm__buffer_status(&views)) && any) {
        set.views = wm__own_memory(lane, views.size);
        wm__upload(lane, set.views.at, views.data, views.size);
    }
    wm__buffer_free(&views);
    return set;
}

wm__position *wm__new_positions(wm__lane *lane, const wm__batch_set *set, bool at_end) {
    wm__position *positions = calloc(set->nbatches, sizeof *positions);
    WM__DO(lane, wm__allocated(positions));
    for (uint64_t i = 0; positions && at_end && i < set->nbatches; i++)
        positions[i] = (wm__position){set->batches[i].count, set->batches[i].bytes};
    return positions;
}

void wm__seek_key(wm__lane *lane, const wm__batch_set *set, const uint64_t *key, uint64_t key_bytes,
                  const wm__position *near, wm__position *positions) {
    if (set->views.at && wm__ok(lane)) {
        wm__block on_device = wm__own_memory(lane, 8 * wm__words(key_bytes));
        wm__upload(lane, on_device.at, key, 8 * wm__words(key_bytes));
        wm__acquire_stream(lane);
        wm__position *found = WM__STREAM_ARRAY(lane, wm__position, set->nbatches);
        const uint32_t shift = wm__key_shift(lane);
        WM__LAUNCH(lane, bound_batches, set->nbatches << shift,
                   {(const wm__batch_view *)set->views.at, (const uint64_t *)on_device.at,
                    (uint32_t)key_bytes, found, shift});
        wm__read(lane, positions, found, set->nbatches * sizeof *found);
        wm__release_stream(lane);
        wm__give_back(&on_device);
    }
    if (wm__ok(lane))
        search_on_host(set, key, (uint32_t)key_bytes, near, positions);
    search_on_disk(lane, set, (const char *)key, key_bytes, near, positions);
}

wm__size wm__measure_slice(const wm__batch_set *set, wm__key_slice slice) {
    wm__size size = {0};
    for (uint64_t i = 0; i < set->nbatches; i++) {
        size.count += slice.to[i].index - slice.from[i].index;
        size.bytes += slice.to[i].byte - slice.from[i].byte;
    }
    return size;
}

typedef struct {
    const wm__spill *spill;
    uint64_t offset, size;
} portion;

static wm_status read_portions(void *context, char *to, size_t size) {
    for (portion **next = context; size;) {
        portion *from = *next;
        size_t count = wm__min(size, from->size);
        WM__TRY(wm__spill_read(from->spill, from->offset, to, count, NULL));
        to += count;
        size -= count;
        from->offset += count;
        from->size -= count;
        *next += from->size == 0;
    }
    return WM_OK;
}

static uint64_t bytes_to_bring(const wm__batch_set *set, wm__key_slice slice) {
    uint64_t bytes = 0;
    for (uint64_t i = 0; i < set->nbatches; i++)
        if (set->batches[i].tier != WM__ON_DEVICE)
            bytes += slice.to[i].byte - slice.from[i].byte +
                     (slice.to[i].index - slice.from[i].index) * sizeof(uint64_t);
    return bytes;
}

// Lists a view of each run's piece and then the pairs before each, and uploads the pieces that are
// not on the device.
static void bring_pieces(wm__lane *lane, const wm__batch_set *set, wm__key_slice slice,
                         wm__buffer *views, wm__buffer *counts_before) {
    uint64_t bytes = bytes_to_bring(set, slice), before = 0;
    char *const brought = wm__unit_memory(lane, bytes), *next = brought;
    wm__buffer portions = {0};
    for (uint64_t i = 0; i < set->nbatches && wm__ok(lane); i++) {
        const wm__batch *batch = &set->batches[i];
        wm__position from = slice.from[i], to = slice.to[i];
        wm__batch_view view = wm__device_view(batch);
        if (to.index == from.index)
            continue;
        if (batch->tier == WM__ON_DEVICE) {
            view.offsets += from.index;
        } else {
            const portion halves[] = {{&batch->offsets, from.index * sizeof(uint64_t),
                                       (to.index - from.index) * sizeof(uint64_t)},
                                      {&batch->pairs, from.byte, to.byte - from.byte}};
            wm__append(&portions, halves, sizeof halves);
            // The offsets still count from the start of the whole run.
            view.offsets = (const uint64_t *)next;
            view.pairs = (const char *)((uintptr_t)next + halves[0].size - from.byte);
            next += halves[0].size + halves[1].size;
        }
        wm__append(views, &view, sizeof view);
        wm__append(counts_before, &before, sizeof before);
        before += to.index - from.index;
    }
    portion *first = (portion *)portions.data;
    if (WM__DO(lane, wm__buffer_status(&portions)) && bytes)
        wm__upload_from(lane, brought, bytes, read_portions, &first);
    wm__buffer_free(&portions);
}

wm__item *wm__gather(wm__lane *lane, const wm__batch_set *set, wm__key_slice slice, uint64_t count,
                     bool has_one_key) {
    wm__buffer table = {0}, counts_before = {0};
    bring_pieces(lane, set, slice, &table, &counts_before);
    uint64_t npieces = WM__LENGTH(table, wm__batch_view);
    wm__append(&table, counts_before.data, counts_before.size);
    WM__DO(lane, wm__buffer_status(&table));
    WM__DO(lane, wm__buffer_status(&counts_before));
    wm__batch_view *pieces = wm__unit_memory(lane, table.size);
    wm__upload(lane, pieces, table.data, table.size);
    wm__buffer_free(&table);
    wm__buffer_free(&counts_before);

    wm__item *items = WM__UNIT_ARRAY(lane, wm__item, count);
    wm__acquire_stream(lane);
    if (wm__ok(lane))
        WM__LAUNCH(lane, gather_batches, count,
                   {pieces, (const uint64_t *)(pieces + npieces), npieces, items});
    if (npieces > 1 && !has_one_key)
        wm__sort(lane, items, count);
    return items;
}
