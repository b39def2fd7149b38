#include "engine/call/log.h"

#include "engine/call/json_names.h"
#include "engine/call/messages.h"
#include "engine/call/requests.h"

// Putting a piece in order takes several times its own size.
enum { CAPACITY_PER_PIECE = 64 };

bool wm__folds(const wm__attempt *attempt) {
    return attempt->entry == WM__MAP && attempt->lane->worker->exec->info.combines;
}

uint64_t wm__entry_bytes(const wm__attempt *attempt) {
    return wm__folds(attempt) ? wm__slot_bytes(attempt->lane->worker->exec) : sizeof(wm__piece);
}

uint64_t wm__capacity_per_entry(const wm__attempt *attempt) {
    return wm__folds(attempt) ? wm__entry_bytes(attempt) : CAPACITY_PER_PIECE;
}

uint64_t wm__usual_capacity(const wm__attempt *attempt) {
    const wm__tuning *tuning = &attempt->lane->executor->tuning;
    return wm__folds(attempt) ? tuning->fold_capacity : tuning->capacity;
}

void wm__make_log(const wm__attempt *attempt, wm__lane *lane, wm__attempt_args *args,
                  wm__log_size size, void *(*allocate)(wm__lane *, size_t)) {
    wm__pulse *pulse = lane->backend->is_host ? wm__pulse_of(lane->worker->exec->comm) : NULL;
    args->is_pulse_asked = pulse ? (uint32_t *)&pulse->is_asked : NULL;
    wm__prepare_notes(lane, args);
    wm__prepare_requests(attempt, lane, args, allocate);
    args->entry_capacity = wm__divide_up(size.entries, wm__capacity_per_entry(attempt));
    args->entries = allocate(lane, args->entry_capacity * wm__entry_bytes(attempt));
    args->heap_capacity = size.heap / 8;
    args->heap = allocate(lane, size.heap);
    args->outcome = allocate(lane, sizeof(wm__call_status));
    wm__zero(lane, args->outcome, sizeof(wm__call_status));
}

void wm__take_notes(wm__lane *lane, const wm__attempt_args *args, const wm__call_status *outcome,
                    bool keep) {
    wm__exec *exec = lane->worker->exec;
    if (outcome->has_escapes)
        exec->totals.escaping_attempts++;
    if (outcome->has_huge_keys)
        exec->totals.has_huge_keys = true;
    if (outcome->parameters_read & ~exec->parameters_read)
        exec->parameters_read |= outcome->parameters_read;
    if (outcome->has_json_names)
        wm__collect_json_names(lane, args);
    wm__settle_counters(lane, args, outcome, keep);
}
