#include "engine/output/commit.h"

#include <string.h>

uint64_t wm__upload_memory(const wm__exec *exec) {
    return wm__min(exec->job->engine->cpu.budget / 4, 256 * WM__MIB);
}

// Without --reducers, the engine cuts parts long before they have too many pieces.
static uint64_t likely_part_bytes(const wm__exec *exec) {
    const uint64_t reducers = exec->settings.reducers;
    return reducers && reducers != WM__UNSET && exec->input_bytes != UINT64_MAX
               ? exec->input_bytes / reducers
               : 0;
}

wm_status wm__begin_output_together(wm__exec *exec, wm__output *output, const char *path,
                                    const wm__input_list *inputs, const wm__buffer *recipients,
                                    bool is_final) {
    const wm__output_options options = {
        .overwrite = exec->settings.overwrite,
        .mark_success = exec->settings.mark_success,
        .sync = exec->settings.sync && is_final,
        .inputs = inputs,
        .recipients = recipients,
        .list_recipients = &exec->settings.recipients,
        .remote = {&wm__outermost(exec)->access, wm__upload_memory(exec), wm__temp_dir(exec),
                   exec->disk.is_secret, .likely_bytes = likely_part_bytes(exec)}};
    const bool leads = !wm__rank_info_of(exec->comm).rank;
    WM__TRY(leads ? wm__output_begin(output, path, options) : WM_OK);
    wm__staging staging = output->staging;
    WM__TRY(wm__broadcast(exec->comm, &staging, sizeof staging));
    return leads ? WM_OK : wm__output_join(output, path, &staging, options);
}

// No rank may fail once the output has its name, or its _SUCCESS.
wm_status wm__finish_output_together(wm__exec *exec, wm__output *output) {
    WM__TRY(wm__output_finish(output));
    WM__TRY(wm__barrier(exec->comm));
    if (!wm__output_publishes(output))
        return WM_OK;
    WM__TRY(wm__rank_info_of(exec->comm).rank ? WM_OK : wm__output_clear(output));
    WM__TRY(wm__barrier(exec->comm));
    WM__TRY(wm__output_publish(output));
    return wm__barrier(exec->comm);
}
