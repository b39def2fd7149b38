#include "engine/distributed/identity.h"

#include "base/hash.h"
#include "engine/exec/exec.h"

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

wm_status wm__hash_lasting_inputs(const wm__input_list *list, uint64_t *hash) {
    return wm__each_input(list, mix_lasting_input, hash);
}

wm_status wm__hash_shared_inputs(const wm__input_list *list, uint64_t *hash) {
    return wm__each_input(list, mix_shared_input, hash);
}

static wm__identity_hashes identify_without_inputs(const wm__run_inputs *input) {
    const wm__buffer *text = &input->exec->job->source.own_text;
    wm__identity_hashes identity = {.job = wm__hash(text->data, text->size, 0),
                                    .settings = wm__hash_settings(&input->exec->settings)};
    // The settings also have recipients when only the lists of what was skipped are encrypted.
    wm__mix_number(&identity.settings, input->exec->recipients != NULL);
    WM__FOR (name, input->side_names)
        wm__mix_text(&identity.settings, *name);
    return identity;
}

wm_status wm__identify_for_checkpoint(const wm__run_inputs *input, wm__identity_hashes *identity) {
    *identity = identify_without_inputs(input);
    return wm__hash_lasting_inputs(&input->list, &identity->inputs);
}

wm_status wm__identify_for_ranks(const wm__run_inputs *input, const wm__run_output *output,
                                 wm__identity_hashes *identity) {
    const wm_engine *engine = input->exec->job->engine;
    const uint64_t course[] = {wm__hash(output->kind->name, strlen(output->kind->name), 0),
                               output->prints,
                               input->exec->settings.checkpoint.size > 0,
                               input->exec->settings.traffic.size > 0,
                               engine->settings.is_two_level,
                               engine->policy_hash};
    *identity = identify_without_inputs(input);
    wm__mix(&identity->settings, course, sizeof course);
    return wm__hash_shared_inputs(&input->list, &identity->inputs);
}
