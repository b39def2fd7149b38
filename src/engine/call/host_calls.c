#include "engine/call/host_calls.h"

#include <string.h>

static void begin(wm__attempt *attempt, wm__log_size size) {
    wm__host_calls *host = &attempt->host;
    wm__lane *lane = host->lane = wm__lane_of(attempt->lane->worker, WM__CPU_FALLBACK);
    const uint64_t most =
        wm__max(wm__allow_long_log(attempt, lane), 2 * lane->executor->tuning.capacity);
    size.entries = wm__min(size.entries, most / 2);
    size.heap = wm__min(size.heap, most - size.entries);
    host->args.first = attempt->args.first;
    host->args.calls = attempt->args.calls;
    host->args.input = attempt->args.input;
    wm__give_settings(attempt->inputs, lane, &host->args);
    // The stream's memory lasts until the attempt ends, and that of the unit is left to `bring`.
    wm__acquire_stream(lane);
    wm__make_log(attempt, lane, &host->args, size, wm__stream_memory);
}

static void make_call(wm__attempt *attempt, const wm__long_call *call) {
    wm__host_calls *host = &attempt->host;
    const uint32_t number = call->index - attempt->args.first;
    uint64_t count = 0;
    attempt->bring(attempt, call);
    // The job looks only at the call's own place in these.
    wm__attempt_args args = host->args;
    args.order = &number;
    args.nordered = 1;
    args.is_long = attempt->args.is_long;
    args.counts = (uint64_t *)((uintptr_t)&count - number * sizeof count);
    wm__call_job(host->lane, attempt->entry, 1, &args);
    wm__read(host->lane, &host->outcome, args.outcome, sizeof host->outcome);
    host->overflowing = host->outcome.full && !host->counts.buffer.size ? number + 1ul : 0;
    host->bytes += call->bytes;
    WM__DO(host->lane, wm__allocated(WM__PUSH(host->counts, {number, count})));
}

void wm__make_host_calls(wm__attempt *attempt, wm__call_routes *routes, wm__log_size size) {
    const wm__host_calls *host = &attempt->host;
    if (routes->made == routes->for_host)
        return;
    if (!host->lane)
        begin(attempt, size);
    const uint64_t began = wm__now_ns(), bytes_before = host->bytes;
    while (routes->made < routes->for_host && wm__ok(host->lane) && !host->outcome.full &&
           !host->outcome.failed_inverse)
        make_call(attempt, &routes->calls.items[routes->made++]);
    if (!host->outcome.full && !host->outcome.failed_inverse)
        wm__note_host_time(attempt, host->bytes - bytes_before, wm__now_ns() - began);
}

void wm__add_host_outcome(wm__attempt *attempt) {
    const wm__call_status *host = &attempt->host.outcome;
    wm__call_status *all = &attempt->outcome;
    const uint64_t output_words = wm__output_words(all) + wm__output_words(host);
    all->full |= host->full;
    if (host->full & WM__COLUMN_WANTED)
        all->wanted_column = host->wanted_column;
    if (all->entries + host->entries > attempt->args.entry_capacity)
        all->full |= WM__ENTRIES_FULL;
    if (all->heap_words + wm__output_words(host) > attempt->args.heap_capacity)
        all->full |= WM__HEAP_FULL;
    // A larger heap is for scratch memory alone, since the output is copied on a shared stream.
    if (8 * output_words > wm__usual_capacity(attempt))
        all->full |= WM__ENTRIES_FULL | WM__HEAP_FULL;
    all->failed_inverse = (uint32_t)wm__max(all->failed_inverse, host->failed_inverse);
    all->rejected |= host->rejected;
    all->lacks_column |= host->lacks_column;
}

// Moves the output together over the scratch memory, and points the entries to where it will lie on
// the device. Returns its words.
static uint64_t compact(const wm__attempt *attempt) {
    const wm__attempt_args *log = &attempt->host.args;
    const uint64_t base = attempt->outcome.heap_words,
                   slot_bytes = wm__folds(attempt) ? wm__entry_bytes(attempt) : 0;
    uint64_t used = 0;
    for (uint64_t i = 0; i < attempt->host.outcome.entries; i++) {
        wm__slot *slot = wm__slot_at(log->entries, slot_bytes, i);
        wm__piece *piece = (wm__piece *)log->entries + i;
        if (slot_bytes && slot->key_bytes <= WM__INLINE_KEY_BYTES)
            continue;
        const uint64_t words = wm__words(slot_bytes ? slot->key_bytes : piece->bytes);
        memmove(log->heap + used, slot_bytes ? wm__slot_key(slot) : log->heap + piece->word,
                8 * words);
        if (slot_bytes)
            slot->key[1] = (uintptr_t)(attempt->args.heap + base + used);
        else
            piece->word = (uint32_t)(base + used);
        used += words;
    }
    return used;
}

void wm__splice_host_log(wm__attempt *attempt) {
    wm__lane *lane = attempt->lane;
    const wm__host_calls *host = &attempt->host;
    const wm__attempt_args *args = &attempt->args;
    wm__call_status *all = &attempt->outcome;
    if (!host->lane)
        return;
    // Other lanes may use the stream meanwhile, unless the log lies in its memory.
    if (attempt->is_aside)
        wm__release_stream(lane);
    const uint64_t words =
        wm__output_words(&host->outcome) || !wm__folds(attempt) ? compact(attempt) : 0;
    const size_t counts_size = args->counts ? host->counts.buffer.size : 0;
    wm__call_count *counts = wm__unit_memory(lane, counts_size);
    wm__upload(lane, counts, host->counts.items, counts_size);
    wm__upload(lane, args->entries + all->entries * wm__entry_bytes(attempt), host->args.entries,
               host->outcome.entries * wm__entry_bytes(attempt));
    wm__upload(lane, args->heap + all->heap_words, host->args.heap, 8 * words);
    all->entries += host->outcome.entries;
    all->heap_words += words;
    if (attempt->is_aside)
        wm__acquire_stream(lane);
    WM__LAUNCH(lane, set_counts, counts_size / sizeof *counts, {counts, args->counts});
    lane->worker->exec->totals.host_calls += WM__SIZE(host->counts);
}

void wm__end_host_calls(wm__attempt *attempt) {
    wm__host_calls *host = &attempt->host;
    if (!host->lane)
        return;
    wm__release_stream(host->lane);
    wm__buffer_free(&host->counts.buffer);
    *host = (wm__host_calls){.args = host->args, .is_fed = host->is_fed};
}
