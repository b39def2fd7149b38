#include "engine/call/attempt.h"

#include "engine/call/host_calls.h"
#include "engine/call/json_names.h"
#include "engine/call/messages.h"
#include "engine/call/requests.h"
#include "engine/exec/exec.h"
#include "engine/input/kinds.h"
#include "engine/input/location.h"

#include <math.h>
#include <stdlib.h>

// Each call has a count.
enum { CAPACITY_PER_CALL = 32 };
enum { SCRATCH_BLOCK_BYTES = 64 << 10, FIRST_STRIDE = 4096 };

// With the stream held.
static void make_log(wm__attempt *attempt, wm__log_size size,
                     void *(*allocate)(wm__lane *, size_t)) {
    wm__attempt_args *args = &attempt->args;
    wm__make_log(attempt, attempt->lane, args, size, allocate);
    args->counts =
        wm__folds(attempt) ? NULL : allocate(attempt->lane, (args->calls + 1ul) * sizeof(uint64_t));
}

static void call(wm__attempt *attempt) {
    wm__attempt_args *args = &attempt->args;
    wm__call_job(attempt->lane, attempt->entry, (uint64_t)args->nordered + args->calls, args);
    wm__read(attempt->lane, &attempt->outcome, args->outcome, sizeof(wm__call_status));
}

// The host makes its calls while the device makes the rest.
static void call_aside(wm__attempt *attempt, wm__log_size size, wm__call_routes *routes) {
    wm__lane *lane = attempt->lane;
    wm__attempt_args *args = &attempt->args;
    wm__acquire_stream(lane);
    make_log(attempt, size, wm__unit_memory);
    wm__release_stream(lane);
    const uint64_t launched = wm__now_ns();
    wm__call_job_aside(lane, attempt->entry, (uint64_t)args->nordered + args->calls, args);
    wm__make_host_calls(attempt, routes, size);
    const uint64_t idle = wm__now_ns();
    wm__wait_aside(lane);
    wm__note_device_time(attempt, routes, wm__now_ns() - launched, wm__now_ns() - idle);
    wm__acquire_stream(lane);
    wm__read(lane, &attempt->outcome, args->outcome, sizeof(wm__call_status));
}

// Only a lane with a stream may have a log, so the host makes its calls first.
static void call_in_turn(wm__attempt *attempt, wm__log_size size, wm__call_routes *routes) {
    wm__make_host_calls(attempt, routes, size);
    wm__acquire_stream(attempt->lane);
    make_log(attempt, size, wm__stream_memory);
    const uint64_t launched = wm__now_ns();
    call(attempt);
    wm__note_device_time(attempt, routes, wm__now_ns() - launched, wm__now_ns() - launched);
}

static bool has_requests(const wm__attempt *attempt) {
    return attempt->outcome.requests || attempt->host.outcome.requests;
}

static void take_notes(wm__attempt *attempt) {
    const wm__host_calls *host = &attempt->host;
    const bool keep = !attempt->outcome.full && !attempt->outcome.failed_inverse &&
                      !has_requests(attempt) && !attempt->is_rehearsal;
    wm__take_notes(attempt->lane, &attempt->args, &attempt->outcome, keep);
    if (host->lane)
        wm__take_notes(host->lane, &host->args, &host->outcome, keep);
}

// Leaves the stream held, and the outcome that of the host's calls too.
static void make_attempt(wm__attempt *attempt, wm__log_size size) {
    wm__call_routes routes = {0};
    wm__route_calls(attempt, size, &routes);
    (attempt->is_aside ? call_aside : call_in_turn)(attempt, size, &routes);
    wm__buffer_free(&routes.calls.buffer);
    wm__add_host_outcome(attempt);
    take_notes(attempt);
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
    wm__show_messages(attempt);
    if (attempt->host.outcome.failed_inverse)
        wm__read_message(attempt->host.lane, attempt->host.outcome.failure, text);
    else if (attempt->outcome.failed_inverse)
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
                    !is_skippable || exec->settings.is_inner_step ? ""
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
    if (!attempt->is_rehearsal) {
        attempt->has_streamed = true;
        consume_streamed(attempt);
        wm__acquire_stream(attempt->lane);
    }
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
    make_log(attempt, (wm__log_size){wm__usual_capacity(attempt), wm__usual_capacity(attempt)},
             wm__unit_memory);
    call(attempt);
    take_notes(attempt);
    if (attempt->is_rehearsal)
        wm__fetch_requests(attempt);
    else if (attempt->outcome.failed_inverse)
        report_failure(attempt);
    else if (wm__ok(lane)) {
        wm__show_messages(attempt);
        lane->worker->exec->totals.lines += attempt->outcome.streamed_lines;
        consume_streamed(attempt);
    }
    wm__release_stream(lane);
    wm__give_back_since(&lane->unit_blocks, mark);
    attempt->args.flusher = NULL;
    attempt->has_streamed = false;
}

// Streamed output cannot be taken back, so a call that may give up is first made without any.
static void rehearse_one_call(wm__attempt *attempt) {
    if (!attempt->lane->worker->exec->job->python)
        return;
    attempt->is_rehearsal = true;
    stream_one_call(attempt);
    attempt->is_rehearsal = false;
    wm__answer_requests(attempt);
}

// Aims the next attempt at three quarters of the capacity.
static void adjust_calls(const wm__attempt *attempt, wm__log_size limit) {
    const wm__call_status *outcome = &attempt->outcome;
    uint64_t *most = &attempt->lane->most_calls[attempt->entry];
    const double entries =
        (double)(outcome->entries * wm__capacity_per_entry(attempt)) / (double)limit.entries;
    const double heap =
        fmax(8 * (double)outcome->heap_words / (double)limit.heap,
             8 * (double)wm__output_words(outcome) / (double)wm__usual_capacity(attempt));
    const double used = fmax(fmax(entries, heap), 1.0 / 16);
    if (*most == attempt->args.calls && used < 0.5)
        *most = wm__min((uint64_t)((double)*most * 0.75 / used) + 1, UINT32_MAX);
}

static uint32_t choose_calls(const wm__attempt *attempt, uint64_t end) {
    uint64_t most = attempt->lane->most_calls[attempt->entry];
    most = wm__min(most ? most : UINT32_MAX,
                   wm__divide_up(wm__usual_capacity(attempt), CAPACITY_PER_CALL));
    return (uint32_t)wm__max(wm__min(end - attempt->args.first, most), 1);
}

// How far the attempts of one unit have got.
typedef struct {
    wm__log_size size, limit;
    // Calls that fail at once would garble the message, so the first of them is repeated alone.
    uint64_t first_failed;
    // A GPU finishes an attempt that has failed, so after a bad record the attempts start small.
    uint64_t stride;
    uint64_t too_large; // The call that fits no log, or UINT64_MAX.
} course;

static wm__log_size within(wm__log_size limit, uint64_t bytes) {
    return (wm__log_size){wm__min(limit.entries, bytes), wm__min(limit.heap, bytes)};
}

static course begin_course(wm__attempt *attempt) {
    const uint64_t usual = wm__usual_capacity(attempt);
    const uint64_t allowed =
        attempt->long_calls.items ? wm__allow_long_log(attempt, attempt->lane) : 0;
    attempt->is_aside = allowed && allowed >= usual / 2;
    const uint64_t entries = attempt->is_aside ? wm__min(usual, allowed / 2) : usual;
    // To give back a block that is larger than a slab waits for every stream.
    const uint64_t heap = wm__min(allowed - entries, attempt->lane->executor->tuning.slab_bytes);
    const wm__log_size limit = {entries, attempt->is_aside ? heap : usual};
    uint64_t bytes = 16 * attempt->work_bytes + 64 * WM__KIB;
    // Blocks of a few sizes are used again, where others would each need a slab.
    if (attempt->is_aside)
        bytes = wm__max((uint64_t)1 << (63 - __builtin_clzll(bytes + bytes / 2)),
                        attempt->inputs->speeds[attempt->entry].heap_bytes);
    const bool is_too_large =
        attempt->end == 1 && attempt->work_bytes > usual && !wm__has_fallback(attempt->lane);
    return (course){within(limit, bytes), limit, attempt->end, UINT32_MAX,
                    is_too_large ? 0 : UINT64_MAX};
}

static void make_room(wm__attempt *attempt, course *state) {
    const wm__attempt_args *args = &attempt->args;
    const uint32_t full = attempt->outcome.full;
    if ((!(full & WM__ENTRIES_FULL) || state->size.entries < state->limit.entries) &&
        (!(full & WM__HEAP_FULL) || state->size.heap < state->limit.heap)) {
        state->size =
            within(state->limit,
                   (full & WM__HEAP_FULL ? 4 * state->size.heap
                                         : wm__max(state->size.heap, 4 * state->size.entries)));
        if (attempt->is_aside)
            attempt->inputs->speeds[attempt->entry].heap_bytes = state->size.heap;
    } else if (attempt->host.overflowing || args->calls == 1) {
        state->too_large = args->first + (args->calls == 1 ? 0 : attempt->host.overflowing - 1);
    } else {
        attempt->lane->most_calls[attempt->entry] = args->calls / 2;
    }
}

static void take_attempt(wm__attempt *attempt, course *state) {
    wm__attempt_args *args = &attempt->args;
    const wm__call_status *outcome = &attempt->outcome;
    if (outcome->full & WM__COLUMN_WANTED) {
        attempt->wanted = outcome->wanted_column + 1;
    } else if (outcome->full) {
        make_room(attempt, state);
    } else if (has_requests(attempt)) {
        wm__fetch_requests(attempt);
    } else if (outcome->failed_inverse && args->calls > 1) {
        state->first_failed = args->first + ~outcome->failed_inverse;
    } else if (outcome->failed_inverse || args->first == state->first_failed) {
        report_failure(attempt);
        args->first++;
        state->first_failed = attempt->end;
        state->stride = FIRST_STRIDE;
    } else if (wm__ok(attempt->lane)) {
        wm__show_messages(attempt);
        wm__splice_host_log(attempt);
        adjust_calls(attempt, state->limit);
        attempt->consume(attempt);
        args->first += args->calls;
        state->stride = wm__min(8 * state->stride, UINT32_MAX);
    }
}

bool wm__make_calls(wm__attempt *attempt) {
    wm__lane *lane = attempt->lane;
    wm__attempt_args *args = &attempt->args;
    wm__give_settings(attempt->inputs, lane, args);
    course state = begin_course(attempt);
    bool needs_host = false;
    attempt->wanted = 0;
    while (args->first < attempt->end && wm__ok(lane) && !attempt->wanted) {
        wm__drop_replies(attempt, args->first);
        if ((needs_host = args->first == state.too_large && wm__has_fallback(lane)))
            break;
        // What a streaming call has produced cannot be taken back.
        if (args->first == state.too_large && attempt->entry == WM__MAP &&
            lane->worker->split->lacks_columns) {
            attempt->wanted = WM__ALL_COLUMNS + 1;
            break;
        }
        if (args->first == state.too_large) {
            rehearse_one_call(attempt);
            stream_one_call(attempt);
            args->first++;
            state.first_failed =
                state.first_failed < args->first ? attempt->end : state.first_failed;
            continue;
        }
        const uint64_t end = wm__min(state.first_failed, args->first + state.stride);
        const size_t mark = wm__mark(&lane->unit_blocks);
        args->calls = choose_calls(
            attempt, state.too_large > args->first ? wm__min(end, state.too_large) : end);
        make_attempt(attempt, state.size);
        take_attempt(attempt, &state);
        wm__release_stream(lane);
        wm__give_back_since(&lane->unit_blocks, mark);
        wm__end_host_calls(attempt);
        wm__answer_requests(attempt);
    }
    wm__drop_replies(attempt, UINT64_MAX);
    return needs_host;
}

void wm__attempt_free(wm__attempt *attempt) {
    wm__buffer_free(&attempt->long_calls.buffer);
    attempt->args.is_long = NULL;
    attempt->args.nordered = 0;
    attempt->host = (wm__host_calls){0};
}

wm__log wm__scan_log(const wm__attempt *attempt) {
    const wm__attempt_args *args = &attempt->args;
    wm__scan(attempt->lane, args->counts, args->calls);
    return (wm__log){(const wm__piece *)args->entries, args->heap, args->counts};
}
