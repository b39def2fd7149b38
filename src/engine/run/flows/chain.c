/* Jobs of which each reads the result of the one before. */
#include "base/files.h"
#include "engine/run/flows/flow.h"
#include "engine/run/inputs.h"
#include "engine/run/python_run.h"
#include "engine/run/run.h"

#include <string.h>

static bool is_last(const wm_flow *flow, char *const *link) {
    return (const char *)(link + 1) == wm__buffer_end(&flow->run->exec.job->links.buffer);
}

static wm__variant variant_of(const wm_flow *flow, char *const *link, const wm__output_kind *kind,
                              bool gets_pairs) {
    const wm_run *run = flow->run;
    const bool is_first = (const char *)link == run->exec.job->links.buffer.data;
    wm__variant variant = wm__choose_variant(
        is_last(flow, link) ? &run->exec.settings : &(wm__run_settings){.reducers = WM__UNSET},
        kind, gets_pairs, is_first && wm__reads_columns(run));
    variant.writes_escaped = !is_last(flow, link) || run->output.is_for_step;
    variant.debug = run->exec.job->engine->settings.debug;
    return variant;
}

// A link's result stays pairs if the next link takes pairs.
static wm_status plan_link(wm_flow *flow, char *const *link, wm_job **job,
                           const wm__output_kind **kind) {
    wm_job *next;
    const wm__output_kind *next_kind;
    const wm__job_info *info;
    WM__TRY(wm__step_job(flow->run->exec.job, *link, &flow->macros, job));
    WM__TRY(wm__translate_for(flow->run, *job));
    *kind = is_last(flow, link) ? flow->run->output.kind : &wm__to_text;
    if (is_last(flow, link))
        return WM_OK;
    WM__TRY(plan_link(flow, link + 1, &next, &next_kind));
    if (next->place.is_flow)
        return WM_OK;
    WM__TRY(wm__job_inspect(next, variant_of(flow, link + 1, next_kind, false), &info));
    *kind = info->inputs[0].key_type ? &wm__to_pairs : &wm__to_text;
    return WM_OK;
}

// A mistake in the last job should not wait for the first to finish.
static wm_status compile_links(wm_flow *flow) {
    const wm__strings *links = &flow->run->exec.job->links;
    bool gets_pairs = false;
    WM__FOR (link, *links) {
        wm_job *job;
        const wm__output_kind *kind;
        const wm__programs *programs = NULL;
        WM__TRY(plan_link(flow, link, &job, &kind));
        const wm__variant variant = variant_of(flow, link, kind, gets_pairs);
        WM__TRY(job->place.is_flow ? wm__load_flow(job) : wm__job_load(job, variant, &programs));
        gets_pairs = programs && wm__cpu_job_info(programs->cpu)->output.key_type;
    }
    return WM_OK;
}

wm_status wm__run_chain(wm_flow *flow) {
    const wm__strings *links = &flow->run->exec.job->links;
    char from[PATH_MAX] = WM__INPUT_NAME, to[PATH_MAX];
    WM__TRY(compile_links(flow));
    WM__FOR (link, *links) {
        wm_job *job;
        const wm__output_kind *kind;
        WM__TRY(plan_link(flow, link, &job, &kind));
        WM__TRY(is_last(flow, link) ? wm__format_path(to, WM__OUTPUT_NAME)
                                    : wm__format_path(to, "the result of %s", *link));
        if (!wm__run_step(flow, job, (const char *[]){from, to, NULL}, kind))
            break;
        if (strcmp(from, to) != 0 && strcmp(from, WM__INPUT_NAME) != 0)
            wm_flow_drop(flow, from);
        strcpy(from, to);
    }
    return WM_OK;
}
