#include "engine/attempt.h"

#include "engine/notes.h"
#include "engine/run.h"

#include <inttypes.h>

// Pieces count a heap's words, and scans their own number, in 32 bits.
#define MOST_ROOM (16 * WM__GIB)

typedef struct {
    uint64_t entries, heap; /* In bytes. */
} room;

static bool folds(const wm__attempt *attempt) {
    return attempt->entry == WM__MAP && attempt->lane->worker->run->info.combines;
}

static uint64_t entry_bytes(const wm__attempt *attempt) {
    return folds(attempt) ? attempt->lane->side->fold.slot_bytes : sizeof(wm__piece);
}

static uint64_t usual_room(const wm__attempt *attempt) {
    const wm__tuning *tuning = &attempt->lane->side->tuning;
    return folds(attempt) ? tuning->fold_room : tuning->room;
}

static void make_calls(wm__attempt *attempt, room given) {
    wm__lane *lane = attempt->lane;
    wm__attempt_args *args = &attempt->args;
    wm__enter(lane);
    wm__prepare_notes(lane, args);
    args->entries = wm__step_memory(lane, given.entries);
    args->entry_capacity = given.entries / entry_bytes(attempt);
    args->heap = wm__step_memory(lane, given.heap);
    args->heap_capacity = given.heap / 8;
    args->tallies = folds(attempt) ? NULL : WM__STEP_ARRAY(lane, uint64_t, args->calls + 1ul);
    args->report = wm__step_zeros(lane, sizeof(wm__report));
    wm__call_job(lane, attempt->entry, args->calls, args);
    wm__read(lane, &attempt->report, args->report, sizeof(wm__report));
}

// Prefixes the message with the job and, for map, the place of the attempt's first record.
static void fail_call(const wm__attempt *attempt, const char *message) {
    wm__lane *lane = attempt->lane;
    const char *job = lane->worker->run->job->name;
    if (attempt->entry == WM__REDUCE) {
        WM__DO(lane, wm__fail(WM_EJOB, "%s failed in reduce: %s", job, message));
        return;
    }
    uint32_t start;
    uint64_t offset;
    wm__read(lane, &start, attempt->args.starts + attempt->args.first, sizeof start);
    const wm__input *input = wm__locate(lane->worker->split, start, &offset);
    WM__DO(lane, wm__fail(WM_EJOB, "%s failed on %s, byte %" PRIu64 ": %s", job, input->path,
                          offset, message));
}

static void make_more_room(wm__attempt *attempt, room *given) {
    uint64_t *full = attempt->report.full & WM__ENTRIES_FULL ? &given->entries : &given->heap;
    if (*full < usual_room(attempt))
        *full = wm__min(4 * *full, usual_room(attempt));
    else if (attempt->args.calls > 1)
        attempt->lane->most_calls[attempt->entry] = attempt->args.calls / 2;
    else if (*full < MOST_ROOM)
        *full = wm__min(4 * *full, MOST_ROOM);
    else
        fail_call(attempt, "one call produced over 16 GiB; check it for an endless loop");
}

// Aims the next attempt at three quarters of the room.
static void adjust_calls(const wm__attempt *attempt) {
    uint64_t *most = &attempt->lane->most_calls[attempt->entry], usual = usual_room(attempt);
    uint64_t used =
        wm__max(attempt->report.entries * entry_bytes(attempt), attempt->report.heap_words * 8);
    if (*most == attempt->args.calls && 2 * used < usual)
        *most = wm__min(*most * (3 * usual / 4) / wm__max(used, usual / 16 + 1) + 1, UINT32_MAX);
}

static void report_failure(const wm__attempt *attempt) {
    char text[WM__MESSAGE_BYTES];
    wm__show_messages(attempt->lane, &attempt->args, &attempt->report, 1);
    wm__read_message(attempt->lane, attempt->report.failure, text);
    fail_call(attempt, attempt->report.failed_inverse
                           ? text
                           : "it failed once but not when tried again; look for an uninitialised "
                             "variable");
}

static void fill_in_settings(wm__attempt *attempt) {
    const wm_run *run = attempt->lane->worker->run;
    attempt->args.settings = attempt->lane->side->settings.at;
    attempt->args.nparameters = run->nparameters;
    attempt->args.separator = run->separator;
    attempt->args.parts = run->reducers;
}

bool wm__next_attempt(wm__attempt *attempt) {
    wm__lane *lane = attempt->lane;
    wm__attempt_args *args = &attempt->args;
    const wm__report *report = &attempt->report;
    fill_in_settings(attempt);
    args->first += args->calls;
    uint64_t guess = wm__min(usual_room(attempt), 16 * attempt->work_bytes + 64 * WM__KIB);
    room given = {guess, guess};
    for (; args->first < attempt->end && wm__ok(lane); wm__leave(lane)) {
        // Calls that fail at once would garble the message, so the first of them is repeated alone.
        // Those before it finish first, since a long group among them has yet to run.
        uint64_t end = attempt->has_failed ? attempt->failed_call : attempt->end;
        bool alone = args->first == end;
        uint64_t most = lane->most_calls[attempt->entry];
        args->calls = alone ? 1 : (uint32_t)wm__min(end - args->first, most ? most : UINT32_MAX);
        make_calls(attempt, given);
        wm__settle_counters(lane, args, report, !report->full && !report->failed_inverse);
        if (report->full) {
            make_more_room(attempt, &given);
        } else if (report->failed_inverse && args->calls > 1) {
            attempt->has_failed = true;
            attempt->failed_call = args->first + ~report->failed_inverse;
        } else if (report->failed_inverse || alone) {
            report_failure(attempt);
        } else if (wm__ok(lane)) {
            wm__show_messages(lane, args, report, args->calls);
            adjust_calls(attempt);
            return true;
        }
    }
    return false;
}

wm__log wm__scan_log(const wm__attempt *attempt) {
    const wm__attempt_args *args = &attempt->args;
    wm__scan(attempt->lane, args->tallies, args->calls);
    return (wm__log){(const wm__piece *)args->entries, args->heap, args->tallies};
}
