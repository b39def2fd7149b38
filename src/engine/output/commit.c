/* Gives a run's output folder what it needs, and takes all ranks through its steps. */
#include "engine/run/run.h"

#include "storage/age/age.h"

#include <string.h>

wm_status wm__take_keys(wm_run *run) {
    wm__run_settings *settings = &run->settings;
    wm_engine *engine = run->job->engine;
    engine->has_secrets |= settings->identities.size || settings->recipients.size;
    run->disk.is_secret = engine->has_secrets;
    if (run->whole)
        return WM_OK;
    run->recipients = settings->recipients.size ? &settings->recipients : NULL;
    if (run->recipients && run->parts.target != WM__TO_FOLDER &&
        run->parts.target != WM__TO_STANDARD_OUTPUT)
        return wm__fail(WM_EARGUMENT,
                        "a collected result is not encrypted; leave out the recipient");
    // Whoever could read the input may read what was skipped of it.
    WM__TRY(run->recipients ? WM_OK
                            : wm__add_recipients_of(&settings->identities, &settings->recipients));
    return wm__allocated(
        wm__append(&run->access.identities, settings->identities.data, settings->identities.size));
}

uint64_t wm__upload_memory(const wm_run *run) {
    return wm__min(run->job->engine->cpu.budget / 4, 256 * WM__MIB);
}

wm_status wm__begin_output_together(wm_run *run, wm__output *output, const char *path,
                                    const wm__buffer *recipients) {
    // Any other output is the text between the stages of a Streaming job.
    const bool is_final = output == &wm__outermost(run)->output;
    const wm__output_options options = {.overwrite = run->settings.overwrite,
                                        .mark_success = run->settings.mark_success,
                                        .sync = run->settings.sync && is_final,
                                        .inputs = &run->inputs,
                                        .recipients = recipients,
                                        .list_recipients = &run->settings.recipients,
                                        .remote = {&wm__outermost(run)->access,
                                                   wm__upload_memory(run), wm__temp_dir(run),
                                                   .is_secret = run->disk.is_secret}};
    const bool leads = !wm__seat_in(run->team).rank;
    wm__gathering all;
    WM__TRY(leads ? wm__output_begin(output, path, options) : WM_OK);
    if (!run->team)
        return WM_OK;
    WM__TRY(wm__team_gather(run->team, &output->staging, leads ? sizeof output->staging : 0, &all));
    const wm__staging *staging = (const wm__staging *)wm__gift_of(&all, 0).bytes;
    const wm_status status = leads ? WM_OK : wm__output_join(output, path, staging, options);
    wm__gathering_free(&all);
    return status;
}

// No rank may fail once the output has its name, or its _SUCCESS.
wm_status wm__finish_output_together(wm_run *run, wm__output *output) {
    WM__TRY(wm__output_finish(output));
    WM__TRY(wm__team_meet(run->team));
    if (!wm__output_publishes(output))
        return WM_OK;
    WM__TRY(wm__seat_in(run->team).rank ? WM_OK : wm__output_clear(output));
    WM__TRY(wm__team_meet(run->team));
    WM__TRY(wm__output_publish(output));
    return wm__team_meet(run->team);
}
