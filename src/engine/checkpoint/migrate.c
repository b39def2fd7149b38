/* Reads a checkpoint of version 1, whose hashes cover less than today's. */
#include "base/hash.h"
#include "engine/checkpoint/format.h"
#include "engine/exec/exec.h"

static wm_status mix_position(void *hash, const wm__input *input) {
    wm__mix(hash, &input->position, sizeof input->position);
    return WM_OK;
}

static wm_status mix_input(void *hash, const wm__input *input) {
    const uint64_t facts[] = {input->size, (uint64_t)input->modified_ns};
    wm__mix_text(hash, input->path);
    wm__mix(hash, facts, sizeof facts);
    if (input->store)
        wm__mix_text(hash, input->version);
    return WM_OK;
}

static uint64_t hash_settings(const wm__checkpoint *checkpoint) {
    const wm__run_settings *settings = &checkpoint->exec->settings;
    const uint64_t counts[] = {settings->reducers, settings->limit};
    const uint64_t if_given[] = {settings->lines_per_record, (uint8_t)settings->table.separator,
                                 (uint8_t)settings->table.decimal, settings->table.header_line + 1,
                                 settings->format};
    const uint64_t none[WM__COUNT(if_given)] = {0};
    uint64_t hash = wm__hash(counts, sizeof counts, 0);
    wm__mix(&hash, settings->delimiter.data, settings->delimiter.size);
    wm__mix(&hash, settings->separator.data, settings->separator.size);
    WM__FOR (each, settings->parameters) {
        wm__mix_text(&hash, each->name);
        wm__mix_text(&hash, each->value);
    }
    if (memcmp(if_given, none, sizeof none) != 0)
        wm__mix(&hash, if_given, sizeof if_given);
    WM__FOR (name, checkpoint->input->side_names)
        wm__mix_text(&hash, *name);
    if (settings->recipients.size)
        wm__mix(&hash, settings->recipients.data, settings->recipients.size);
    return hash;
}

// The options that the first version did not have, and so did not hash.
static bool has_later_option(const wm__run_settings *settings) {
    const wm__table_options *table = &settings->table;
    return table->quoting || table->blanks || table->repeated_header || table->json ||
           table->has_row_names || table->has_trailing_separator || table->fills_rows ||
           table->missing.buffer.size || settings->side_columns.buffer.size;
}

wm_status wm__checkpoint_migrate(const wm__checkpoint *checkpoint, wm__buffer *file) {
    const size_t kept = offsetof(saved_state, carries), added = sizeof(saved_state) - kept;
    uint64_t inputs = 0;
    if (checkpoint->exec->info.ninputs > 1 || checkpoint->exec->info.nsides)
        WM__TRY(wm__each_input(&checkpoint->input->list, mix_position, &inputs));
    WM__TRY(wm__each_input(&checkpoint->input->list, mix_input, &inputs));
    WM__TRY(wm__allocated(wm__reserve(file, added)));
    memmove(file->data + kept + added, file->data + kept, file->size - kept);
    memset(file->data + kept, 0, added);
    wm__resize(file, file->size + added);

    saved_state *state = (saved_state *)file->data;
    if (state->identity.settings == hash_settings(checkpoint) &&
        !has_later_option(&checkpoint->exec->settings))
        state->identity.settings = checkpoint->identity.settings;
    if (state->identity.inputs == inputs)
        state->identity.inputs = checkpoint->identity.inputs;
    // Version 1 knew an output only by its first part, which is too little to vouch for one.
    state->has_output = state->output_hash = 0;
    return WM_OK;
}
