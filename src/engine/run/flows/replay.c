#include "engine/run/flows/replay.h"

#include "base/hash.h"
#include "engine/checkpoint/datasets.h"
#include "engine/checkpoint/folder.h"
#include "engine/checkpoint/sources.h"
#include "engine/run/budgets.h"
#include "engine/run/run.h"

#include <inttypes.h>
#include <stdio.h>

// Asking waits for all launches, so it is done about this often.
enum { POLL_NS = 250000000 };

// NULL if the flow keeps no journal, or has failed.
static wm__replay *replay_of(const wm_flow *flow) {
    wm__replay *replay = flow ? flow->run->replay : NULL;
    return replay && !replay->is_over && flow->status == WM_OK ? replay : NULL;
}

// ---- What saves hold ----

static uint64_t count_data_bytes(const void *data) {
    return ((const wm_data *)data)->bytes;
}

static wm_status store_data(wm__checkpoint *checkpoint, void *data, wm__buffer *places) {
    return wm__store_data(checkpoint, data, places);
}

static wm_status load_data(wm__checkpoint *checkpoint, const wm__buffer *places, void *data) {
    return wm__load_data(checkpoint, places, data);
}

static const wm__saved_kind saved_data = {count_data_bytes, store_data, wm__keep_stored_data,
                                          load_data};

// The others keep their order, which is the same on every rank.
static void remove_thing(wm__replay *replay, wm__saved_thing *gone) {
    if (gone->kind == &saved_data)
        wm__release_data(gone->thing);
    wm__buffer_free(&gone->places);
    memmove(gone, gone + 1, (size_t)(WM__LAST(replay->things) - gone) * sizeof *gone);
    (void)WM__POP(replay->things);
}

// `ended` is a flow whose main.c has returned; or NULL.
static void drop_unused_data(wm__replay *replay, const wm_flow *ended) {
    for (size_t i = WM__SIZE(replay->things); i--;) {
        wm__saved_thing *each = &replay->things.items[i];
        const wm_data *data = each->kind == &saved_data ? each->thing : NULL;
        if (data && (data->references == 1 || (ended && data->flow == ended)))
            remove_thing(replay, each);
    }
}

void wm__forget_flow(wm_flow *flow) {
    if (flow->run->replay)
        drop_unused_data(flow->run->replay, flow);
}

void wm__stop_saving(wm__replay *replay) {
    replay->is_over = true;
    while (replay->things.buffer.size)
        remove_thing(replay, WM__LAST(replay->things));
}

bool wm__has_journal(const wm_flow *flow) {
    return flow && flow->run->replay;
}

static wm__saved_thing *find_thing(const wm_flow *flow, const void *thing) {
    if (wm__has_journal(flow))
        WM__FOR (each, flow->run->replay->things)
            if (each->thing == thing)
                return each;
    return NULL;
}

void wm__add_saved(wm_flow *flow, const wm__saved_kind *kind, void *thing) {
    wm__replay *replay = replay_of(flow);
    if (replay)
        wm__keep_in_flow(
            flow, wm__allocated(WM__PUSH(replay->things, {kind, thing, .number = replay->calls})));
}

uint64_t wm__saved_number(const wm_flow *flow, const void *thing) {
    const wm__saved_thing *found = find_thing(flow, thing);
    return found ? found->number : 0;
}

void wm__note_change(wm_flow *flow, const void *thing) {
    wm__saved_thing *found = find_thing(flow, thing);
    if (found)
        found->is_stored = false;
}

void wm__forget_saved(wm_flow *flow, const void *thing) {
    wm__saved_thing *found = find_thing(flow, thing);
    if (found)
        remove_thing(flow->run->replay, found);
}

void wm__note_array_file(wm_flow *flow, const char *path, bool is_written) {
    if (wm__has_journal(flow) && flow->status == WM_OK &&
        !wm__rank_info_of(flow->run->exec.comm).rank)
        wm__keep_in_flow(flow,
                         wm__note_file(flow->run->replay->journal.checkpoint, path, is_written));
}

// ---- Calls ----

bool wm__is_replaying(const wm_flow *flow) {
    return wm__has_journal(flow) && flow->run->replay->is_replaying;
}

static wm_status refuse_path(const wm__replay *replay, const char *how, const char *what) {
    char cause[WM__ERROR_BYTES / 2];
    snprintf(cause, sizeof cause,
             "%.200s takes another path than before: after %" PRIu64 " steps and %" PRIu64
             " launches it %s%.200s",
             replay->journal.checkpoint->exec->job->name, replay->steps, replay->launches, how,
             what);
    return wm__checkpoint_refuse(replay->journal.checkpoint, cause);
}

static wm_status compare_call(wm__replay *replay, const char *what, uint64_t hash) {
    uint64_t earlier = ~hash;
    WM__TRY(replay->journal.unread ? wm__journal_read(&replay->journal, &earlier, sizeof earlier)
                                   : WM_OK);
    return earlier == hash
               ? WM_OK
               : refuse_path(replay, "has changed its code, arguments or order at ", what);
}

bool wm__replays(wm_flow *flow, const char *what, uint64_t hash, wm_job *source) {
    wm__replay *replay = flow ? flow->run->replay : NULL;
    uint64_t digest = 0;
    if (replay && source && flow->status == WM_OK)
        wm__keep_in_flow(flow, wm__note_source(replay->journal.checkpoint, source, &digest));
    if (!replay_of(flow))
        return wm__is_replaying(flow);
    drop_unused_data(replay, NULL);
    replay->calls++;
    replay->began = wm__now_ns();
    wm__mix_number(&hash, digest);
    wm__mix_text(&hash, source ? "" : what);
    wm__keep_in_flow(flow, replay->is_replaying
                               ? compare_call(replay, what, hash)
                               : wm__journal_write(&replay->journal, &hash, sizeof hash));
    return replay->is_replaying;
}

bool wm__answer(wm_flow *flow, void *bytes, size_t size) {
    wm__replay *replay = replay_of(flow);
    if (replay)
        wm__keep_in_flow(flow, replay->is_replaying
                                   ? wm__journal_read(&replay->journal, bytes, size)
                                   : wm__journal_write(&replay->journal, bytes, size));
    return !flow || flow->status == WM_OK;
}

bool wm__answer_buffer(wm_flow *flow, wm__buffer *bytes) {
    uint64_t size = bytes->size;
    if (!wm__keep_in_flow(flow, wm__buffer_status(bytes)) || !wm__answer(flow, &size, sizeof size))
        return false;
    if (!wm__keep_in_flow(flow, wm__allocated(wm__reserve(bytes, size - bytes->size))))
        return false;
    wm__resize(bytes, size);
    return wm__answer(flow, bytes->data, size);
}

bool wm__answer_data(wm_flow *flow, wm_data **data) {
    wm__replay *replay = replay_of(flow);
    wm__buffer kind = {0};
    if (!replay)
        return !flow || flow->status == WM_OK;
    if (!replay->is_replaying)
        wm__put_data_kind(&kind, *data);
    if (wm__answer_buffer(flow, &kind) && replay->is_replaying) {
        wm__fields fields = wm__fields_of(&kind);
        wm__keep_in_flow(flow, wm__make_hollow_data(&flow->run->exec, &fields, data));
    }
    wm__buffer_free(&kind);
    wm__add_saved(flow, &saved_data, *data);
    if (flow->status != WM_OK)
        return false;
    (*data)->references++;
    return true;
}

wm_status wm__get_flow_values(wm_flow *flow, const wm_data *data, void *values, size_t size,
                              uint64_t count) {
    const uint64_t facts[] = {wm__saved_number(flow, data), size, count};
    WM__TRY(wm__check_values(data, size, count));
    if (!wm__replays(flow, "getting values", wm__hash(facts, sizeof facts, 0), NULL))
        WM__TRY(wm__get_values(data, values, size, count));
    return wm__answer(flow, values, size * count) ? WM_OK : wm__flow_status(flow);
}

// ---- Saving and loading ----

static uint64_t count_unsaved_bytes(const wm__replay *replay) {
    uint64_t bytes = 0;
    WM__FOR (each, replay->things)
        bytes += each->is_stored ? 0 : each->kind->bytes(each->thing);
    return bytes;
}

static wm_status save(wm__replay *replay) {
    WM__DOING(WM__SPILLING);
    wm__checkpoint *checkpoint = replay->journal.checkpoint;
    wm__buffer *list = &checkpoint->sections[WM__THINGS_SECTION];
    const uint64_t began = wm__now_ns(), bytes = count_unsaved_bytes(replay);
    wm__resize(list, 0);
    wm__resize(&checkpoint->sections[WM__FILES_SECTION], 0);
    WM__FOR (each, replay->things) {
        if (!each->is_stored) {
            wm__resize(&each->places, 0);
            WM__TRY(each->kind->store(checkpoint, each->thing, &each->places));
            each->is_stored = true;
        }
        each->kind->keep(checkpoint, &each->places);
        wm__put_number(list, each->number);
        wm__put_buffer(list, &each->places);
    }
    wm__journal_keep(&replay->journal);
    WM__TRY(wm__checkpoint_save_flow(checkpoint));
    wm__note_save(&replay->pace, bytes, began);
    return WM_OK;
}

static wm_status load(wm__replay *replay) {
    WM__DOING(WM__SPILLING);
    wm__checkpoint *checkpoint = replay->journal.checkpoint;
    wm_engine *engine = checkpoint->exec->job->engine;
    wm__fields list = wm__fields_of(&checkpoint->sections[WM__THINGS_SECTION]);
    wm__set_lasting_budgets(&engine->cpu);
    WM__FOR (each, replay->things) {
        uint64_t number = 0;
        while (wm__has_fields(&list) && (number = wm__take_number(&list)) < each->number)
            wm__take_bytes(&list);
        if (number != each->number)
            return refuse_path(replay, "keeps a dataset or an array that it dropped", "");
        WM__TRY(wm__take_copy(&list, &each->places));
        WM__TRY(each->kind->load(checkpoint, &each->places, each->thing));
        each->is_stored = true;
    }
    replay->is_replaying = false;
    replay->pace.saved_at = replay->polled_at = wm__now_ns();
    replay->next_poll = replay->launches;
    wm__engine_say(engine, WM_NOTICE,
                   "resuming from the checkpoint, after %" PRIu64 " steps and %" PRIu64 " launches",
                   replay->steps, replay->launches);
    return WM_OK;
}

// Rank 0's clock decides for all.
static wm_status save_if_due(wm__replay *replay, bool is_launch) {
    const uint64_t now = wm__now_ns();
    const bool is_too_often = now - replay->polled_at < POLL_NS && !replay->pace.is_eager;
    struct {
        uint64_t is_due, poll_every;
    } decision = {wm__is_save_due(&replay->pace, count_unsaved_bytes(replay), now - replay->began),
                  is_too_often ? 2 * replay->poll_every : (replay->poll_every + 1) / 2};
    WM__TRY(wm__broadcast(replay->journal.checkpoint->exec->comm, &decision, sizeof decision));
    WM__TRY(decision.is_due ? save(replay) : WM_OK);
    if (is_launch) {
        replay->polled_at = wm__now_ns();
        replay->poll_every = decision.poll_every;
        replay->next_poll = replay->launches + decision.poll_every;
    }
    return WM_OK;
}

static bool reach_save_point(wm_flow *flow, wm__replay *replay, bool is_launch) {
    drop_unused_data(replay, NULL);
    if (!replay->is_replaying)
        return wm__keep_in_flow(flow, save_if_due(replay, is_launch));
    return replay->journal.unread || wm__keep_in_flow(flow, load(replay));
}

bool wm__after_step(wm_flow *flow) {
    wm__replay *replay = replay_of(flow);
    if (!replay)
        return flow->status == WM_OK;
    replay->steps++;
    return reach_save_point(flow, replay, false);
}

bool wm__after_launch(wm_flow *flow, bool (*finish)(struct wm_queue *queue)) {
    wm__replay *replay = replay_of(flow);
    if (!replay)
        return !flow || flow->status == WM_OK;
    replay->launches++;
    if (!replay->is_replaying && replay->launches < replay->next_poll)
        return true;
    return (replay->is_replaying || finish(flow->queue)) && reach_save_point(flow, replay, true);
}

wm_status wm__begin_replay(wm_run *run, wm__replay *replay) {
    *replay = (wm__replay){.pace = wm__begin_pace(&run->exec), .poll_every = 1};
    replay->polled_at = replay->pace.saved_at;
    run->replay = replay;
    WM__TRY(wm__journal_open(&run->checkpoint, &replay->journal));
    replay->is_replaying = replay->has_replayed = replay->journal.unread;
    // The steps that are left out would have read some.
    if (replay->is_replaying)
        run->exec.settings.known_parameters = NULL;
    return wm__note_source(&run->checkpoint, run->exec.job, &(uint64_t){0});
}

wm_status wm__end_replay(wm_run *run, wm_status status) {
    wm__replay *replay = run->replay;
    if (status == WM_OK && replay->is_replaying)
        status = refuse_path(replay, "ends", "");
    wm__stop_saving(replay);
    wm__buffer_free(&replay->things.buffer);
    wm__journal_free(&replay->journal);
    run->replay = NULL;
    return status;
}
