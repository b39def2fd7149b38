#include "engine/call/attempt.h"

#include "engine/call/json_names.h"
#include "engine/call/messages.h"
#include "engine/exec/exec.h"
#include "engine/input/kinds.h"
#include "engine/input/location.h"

#include <stdlib.h>

// Putting a piece in order takes several times its own size, and a call has a count.
enum {
    CAPACITY_PER_PIECE = 64,
    CAPACITY_PER_CALL = 32,
    SCRATCH_BLOCK_BYTES = 64 << 10,
    FIRST_STRIDE = 4096
};

static bool folds(const wm__attempt *attempt) {
    return attempt->entry == WM__MAP && attempt->lane->worker->exec->info.combines;
}

static uint64_t entry_bytes(const wm__attempt *attempt) {
    return folds(attempt) ? wm__slot_bytes(attempt->lane->worker->exec) : sizeof(wm__piece);
}

static uint64_t capacity_per_entry(const wm__attempt *attempt) {
    return folds(attempt) ? entry_bytes(attempt) : CAPACITY_PER_PIECE;
}

static uint64_t usual_capacity(const wm__attempt *attempt) {
    const wm__tuning *tuning = &attempt->lane->executor->tuning;
    return folds(attempt) ? tuning->fold_capacity : tuning->capacity;
}

// With the stream held.
static void make_log(wm__attempt *attempt, uint64_t capacity,
                     void *(*allocate)(wm__lane *, size_t)) {
    wm__lane *lane = attempt->lane;
    wm__attempt_args *args = &attempt->args;
    wm__prepare_notes(lane, args);
    args->entry_capacity = wm__divide_up(capacity, capacity_per_entry(attempt));
    args->entries = allocate(lane, args->entry_capacity * entry_bytes(attempt));
    args->heap_capacity = capacity / 8;
    args->heap = allocate(lane, capacity);
    args->counts = folds(attempt) ? NULL : allocate(lane, (args->calls + 1ul) * sizeof(uint64_t));
    args->outcome = allocate(lane, sizeof(wm__call_status));
    wm__zero(lane, args->outcome, sizeof(wm__call_status));
}

static void call(wm__attempt *attempt) {
    wm__attempt_args *args = &attempt->args;
    const wm__call_status *outcome = &attempt->outcome;
    wm__call_job(attempt->lane, attempt->entry, args->calls, args);
    wm__read(attempt->lane, &attempt->outcome, args->outcome, sizeof(wm__call_status));
    wm__exec *exec = attempt->lane->worker->exec;
    if (outcome->has_escapes)
        exec->totals.escaping_attempts++;
    if (outcome->parameters_read & ~exec->parameters_read)
        exec->parameters_read |= outcome->parameters_read;
    if (outcome->has_json_names)
        wm__collect_json_names(attempt->lane, args);
    wm__settle_counters(attempt->lane, args, outcome, !outcome->full && !outcome->failed_inverse);
}

// The call for a table with no rows serves only to find a column missing.
static bool is_spent_probe(const wm__attempt *attempt) {
    uint32_t edge = 0;
    if (attempt->entry != WM__MAP || !attempt->lane->worker->split->probes ||
        attempt->outcome.lacks_column)
        return false;
    wm__read(attempt->lane, &edge, attempt->args.starts + attempt->args.first, sizeof edge);
    return wm__find_extent(attempt->lane->worker->split, &(uint64_t){edge})->is_probe;
}

// For an attempt of one call. The worker fails, unless the record is skipped.
static void report_failure(const wm__attempt *attempt) {
    wm__lane *lane = attempt->lane;
    const wm__exec *exec = lane->worker->exec;
    char text[WM__MESSAGE_BYTES] =
        "it failed once but not when tried again; look for an uninitialised variable";
    if (is_spent_probe(attempt))
        return;
    wm__show_messages(lane, &attempt->args, &attempt->outcome, 1);
    if (attempt->outcome.failed_inverse)
        wm__read_message(lane, attempt->outcome.failure, text);
    if (attempt->entry == WM__REDUCE) {
        WM__DO(lane, wm__fail(WM_EJOB, "%s failed in reduce: %s", exec->job->name, text));
        return;
    }
    // What a streaming call has produced cannot be taken back.
    const wm__input_kind *kind = lane->worker->split->kind;
    bool is_skippable = attempt->outcome.rejected && kind->skip_record && !attempt->has_streamed &&
                        exec->settings.stage != WM__REDUCE_IN_PLACES;
    if (is_skippable && exec->settings.most_bad_records &&
        kind->skip_record(lane, attempt->inputs->skipped, &attempt->args, text))
        return;
    uint32_t start = attempt->args.first;
    char place[WM__PLACE_BYTES];
    if (attempt->args.starts)
        wm__read(lane, &start, attempt->args.starts + attempt->args.first, sizeof start);
    wm__describe_record(lane->worker->split, start, place);
    WM__DO(lane,
           wm__fail(WM_EJOB, "%s failed on %s: %s%s", exec->job->name, place, text,
                    !is_skippable                     ? ""
                    : exec->settings.most_bad_records ? " (one more than --skip-bad allows)"
                                                      : " (--skip-bad N sets such records aside)"));
}

// A streaming call's scratch memory is the host's, and lasts while its log is emptied.
typedef struct {
    wm__attempt *attempt;
    uint64_t *scratch, scratch_words;
} stream_state;

static void consume_streamed(wm__attempt *attempt) {
    attempt->outcome = *attempt->args.outcome;
    if (attempt->args.counts)
        attempt->args.counts[0] = attempt->outcome.entries;
    attempt->consume(attempt);
}

static bool empty_log(void *context, uint64_t heap_words_needed) {
    wm__attempt *attempt = ((stream_state *)context)->attempt;
    wm__attempt_args *args = &attempt->args;
    attempt->has_streamed = true;
    consume_streamed(attempt);
    wm__acquire_stream(attempt->lane);
    args->outcome->entries = args->outcome->heap_words = 0;
    if (heap_words_needed > args->heap_capacity) {
        args->heap_capacity = wm__max(heap_words_needed, 2 * args->heap_capacity);
        args->heap = WM__UNIT_ARRAY(attempt->lane, uint64_t, args->heap_capacity);
    }
    return wm__ok(attempt->lane);
}

static uint64_t *take_scratch(void *context, uint64_t words) {
    stream_state *state = context;
    if (!state->scratch || words > state->scratch_words) {
        state->scratch_words = wm__max(words, SCRATCH_BLOCK_BYTES / 8);
        state->scratch = WM__UNIT_ARRAY(state->attempt->lane, uint64_t, state->scratch_words);
    }
    if (!state->scratch)
        return NULL;
    state->scratch += words;
    state->scratch_words -= words;
    return state->scratch - words;
}

static void stream_one_call(wm__attempt *attempt) {
    wm__lane *lane = attempt->lane;
    size_t mark = wm__mark(&lane->unit_blocks);
    stream_state state = {attempt, NULL, 0};
    const wm__log_flusher flusher = {empty_log, take_scratch, &state};
    attempt->args.calls = 1;
    attempt->args.flusher = &flusher;
    wm__acquire_stream(lane);
    make_log(attempt, usual_capacity(attempt), wm__unit_memory);
    call(attempt);
    if (attempt->outcome.failed_inverse)
        report_failure(attempt);
    else if (wm__ok(lane)) {
        wm__show_messages(lane, &attempt->args, &attempt->outcome, 1);
        lane->worker->exec->totals.lines += attempt->outcome.streamed_lines;
        consume_streamed(attempt);
    }
    wm__release_stream(lane);
    wm__give_back_since(&lane->unit_blocks, mark);
    attempt->args.flusher = NULL;
    attempt->has_streamed = false;
}

// Aims the next attempt at three quarters of the capacity.
static void adjust_calls(const wm__attempt *attempt) {
    uint64_t *most = &attempt->lane->most_calls[attempt->entry], usual = usual_capacity(attempt);
    uint64_t used = wm__max(attempt->outcome.entries * capacity_per_entry(attempt),
                            attempt->outcome.heap_words * 8);
    if (*most == attempt->args.calls && 2 * used < usual)
        *most = wm__min(*most * (3 * usual / 4) / wm__max(used, usual / 16 + 1) + 1, UINT32_MAX);
}

static uint32_t choose_calls(const wm__attempt *attempt, uint64_t end) {
    uint64_t most = attempt->lane->most_calls[attempt->entry];
    most = wm__min(most ? most : UINT32_MAX,
                   wm__divide_up(usual_capacity(attempt), CAPACITY_PER_CALL));
    return (uint32_t)wm__max(wm__min(end - attempt->args.first, most), 1);
}

bool wm__make_calls(wm__attempt *attempt) {
    wm__lane *lane = attempt->lane;
    wm__attempt_args *args = &attempt->args;
    const wm__call_status *outcome = &attempt->outcome;
    wm__give_settings(attempt->inputs, lane, args);
    uint64_t usual = usual_capacity(attempt);
    uint64_t capacity = wm__min(usual, 16 * attempt->work_bytes + 64 * WM__KIB);
    // Calls that fail at once would garble the message, so the first of them is repeated alone.
    // The calls before it finish first, since a long group among them has yet to run.
    uint64_t first_failed = attempt->end;
    // A GPU finishes an attempt that has failed, so after a bad record the attempts start small.
    uint64_t stride = UINT32_MAX;
    bool too_large = attempt->end == 1 && attempt->work_bytes > usual && !wm__has_fallback(lane);
    for (; args->first < attempt->end && wm__ok(lane); wm__release_stream(lane)) {
        if (too_large && wm__has_fallback(lane))
            return true;
        if (too_large) {
            stream_one_call(attempt);
            args->first++;
            too_large = false;
            first_failed = first_failed < args->first ? attempt->end : first_failed;
            continue;
        }
        args->calls = choose_calls(attempt, wm__min(first_failed, args->first + stride));
        wm__acquire_stream(lane);
        make_log(attempt, capacity, wm__stream_memory);
        call(attempt);
        if (outcome->full && capacity < usual) {
            capacity = wm__min(4 * capacity, usual);
        } else if (outcome->full) {
            too_large = args->calls == 1;
            lane->most_calls[attempt->entry] = wm__max(args->calls / 2, 1);
        } else if (outcome->failed_inverse && args->calls > 1) {
            first_failed = args->first + ~outcome->failed_inverse;
        } else if (outcome->failed_inverse || args->first == first_failed) {
            report_failure(attempt);
            args->first++;
            first_failed = attempt->end;
            stride = FIRST_STRIDE;
        } else if (wm__ok(lane)) {
            wm__show_messages(lane, args, outcome, args->calls);
            adjust_calls(attempt);
            attempt->consume(attempt);
            args->first += args->calls;
            stride = wm__min(8 * stride, UINT32_MAX);
        }
    }
    return false;
}

wm__log wm__scan_log(const wm__attempt *attempt) {
    const wm__attempt_args *args = &attempt->args;
    wm__scan(attempt->lane, args->counts, args->calls);
    return (wm__log){(const wm__piece *)args->entries, args->heap, args->counts};
}
