/* What a step gives, in a flow's journal: its result, its counters, and any first table. */
#include "base/hash.h"
#include "engine/checkpoint/first_table.h"
#include "engine/exec/counters.h"
#include "engine/run/flows/replay.h"
#include "engine/run/run.h"

bool wm__replays_step(wm_flow *flow, wm_run *step, uint64_t hash, const wm__output_kind *kind) {
    wm__replay *replay = flow->run->replay;
    if (!replay)
        return false;
    wm__mix_number(&hash, wm__hash_settings(&step->exec.settings));
    wm__mix_text(&hash, kind->name);
    const bool is_replayed = wm__replays(flow, step->exec.job->name, hash, step->exec.job);
    if (!is_replayed && !kind->make_result)
        wm__stop_saving(replay);
    return is_replayed;
}

// The job's own group has no name here, since the job's may change.
static void put_counters(wm__buffer *to, const wm_run *step) {
    wm__put_number(to, WM__SIZE(step->exec.summary));
    WM__FOR (row, step->exec.summary) {
        wm__put_name(to, row->group == step->exec.job->name ? "" : row->group);
        wm__put_name(to, row->name);
        wm__put_number(to, (uint64_t)row->value);
    }
}

static wm_status take_counters(wm__fields *from, wm_run *step) {
    for (uint64_t left = wm__take_number(from); left && wm__has_fields(from); left--) {
        const char *group = wm__take_bytes(from).data;
        const char *name = wm__take_bytes(from).data;
        WM__TRY(*group ? wm__keep_group_name(wm__outermost(&step->exec), &group) : WM_OK);
        wm__add_row(&step->exec, *group ? group : step->exec.job->name, name,
                    wm__take_number(from));
    }
    return wm__buffer_status(&step->exec.summary.buffer);
}

wm_status wm__answer_step(wm_flow *flow, wm_run *step, bool had_table) {
    const wm__replay *replay = flow->run->replay;
    wm__row_source *first = &wm__run_of(wm__outermost(&step->exec))->input.rows;
    wm__buffer facts = {0};
    if (!replay || replay->is_over)
        return WM_OK;
    if (!replay->is_replaying)
        put_counters(&facts, step);
    if (!replay->is_replaying && !had_table && first->kind)
        wm__put_first_table(&facts, first);
    if (wm__answer_data(flow, &step->output.result) && wm__answer_buffer(flow, &facts) &&
        replay->is_replaying) {
        wm__fields rest = wm__fields_of(&facts);
        if (wm__keep_in_flow(flow, take_counters(&rest, step)) && wm__has_fields(&rest))
            wm__keep_in_flow(flow, wm__take_first_table(&rest, first));
    }
    wm__buffer_free(&facts);
    return wm__flow_status(flow);
}
