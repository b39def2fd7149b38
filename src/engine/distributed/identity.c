#include "engine/distributed/identity.h"

#include "base/hash.h"
#include "engine/run/run.h"

// The time of the last change cannot be set, as that of the last write can.
static wm_status mix_lasting_input(void *hash, const wm__input *input) {
    if (input->is_stream || input->memory || input->scratch || input->pairs)
        return wm__fail(WM_EARGUMENT,
                        "--checkpoint cannot read %s again after a kill; save it to a file first",
                        input->path);
    const uint64_t facts[] = {input->position,
                              input->size,
                              input->inode,
                              (uint64_t)input->modified_ns,
                              (uint64_t)input->changed_ns,
                              input->sample_hash};
    wm__mix_text(hash, input->path);
    wm__mix(hash, facts, sizeof facts);
    wm__mix_text(hash, input->version);
    return WM_OK;
}

// A node may have a copy of its own, with other times.
static wm_status mix_shared_input(void *hash, const wm__input *input) {
    if (input->is_stream && strcmp(input->path, "/dev/null") != 0)
        return wm__fail(WM_EARGUMENT, "each rank reads the side data, so %s must be a file",
                        input->path);
    const uint64_t facts[] = {input->position, input->size, input->sample_hash};
    wm__mix_text(hash, input->path);
    wm__mix(hash, facts, sizeof facts);
    wm__mix_text(hash, input->version);
    return WM_OK;
}

wm_status wm__hash_shared_inputs(const wm__input_list *list, uint64_t *hash) {
    return wm__each_input(list, mix_shared_input, hash);
}

static wm__identity_hashes identify_without_inputs(const wm_run *run) {
    const wm__buffer *text = &run->job->source.own_text;
    wm__identity_hashes identity = {.job = wm__hash(text->data, text->size, 0),
                                    .settings = wm__hash_settings(&run->settings)};
    // The settings also have recipients when only the lists of what was skipped are encrypted.
    wm__mix_number(&identity.settings, run->recipients != NULL);
    WM__EACH (char *, name, run->side_names)
        wm__mix_text(&identity.settings, *name);
    return identity;
}

wm_status wm__identify_for_checkpoint(const wm_run *run, wm__identity_hashes *identity) {
    *identity = identify_without_inputs(run);
    return wm__each_input(&run->inputs, mix_lasting_input, &identity->inputs);
}

wm_status wm__identify_for_ranks(const wm_run *run, wm__identity_hashes *identity) {
    const uint64_t course[] = {run->parts.target, run->parts.prints,
                               run->settings.checkpoint.size > 0, run->settings.traffic.size > 0,
                               (uint64_t)(run->job->engine->settings.way - wm__ways)};
    *identity = identify_without_inputs(run);
    wm__mix(&identity->settings, course, sizeof course);
    return wm__hash_shared_inputs(&run->inputs, &identity->inputs);
}
