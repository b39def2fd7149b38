#include "engine/checkpoint/checkpoint.h"

#include "base/files.h"
#include "base/hash.h"
#include "engine/checkpoint/encrypt.h"
#include "engine/checkpoint/fields.h"
#include "engine/checkpoint/folder.h"
#include "engine/checkpoint/format.h"
#include "engine/checkpoint/sources.h"
#include "engine/exec/counters.h"
#include "engine/exec/exec.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

static wm_status refuse_damage(const wm__checkpoint *checkpoint) {
    return wm__checkpoint_refuse(checkpoint, "its state file is damaged");
}

static uint64_t bytes_before_sections(const saved_state *state) {
    return sizeof *state + state->nbatches * sizeof(saved_batch) +
           state->ncounters * sizeof(saved_counter);
}

static wm__fields sections_of(const wm__buffer *file) {
    return (wm__fields){file->data + bytes_before_sections((const saved_state *)file->data),
                        wm__buffer_end(file)};
}

// Leaves a state of today's version, without its hash.
static wm_status check_state(const wm__checkpoint *checkpoint, wm__buffer *file) {
    const saved_state *state = (const saved_state *)file->data;
    uint64_t hash;
    if (file->size >= 16 && memcmp(state->magic, MAGIC, 8) == 0 && state->version > VERSION)
        return wm__checkpoint_refuse(checkpoint, "a later version of warpmill wrote it");
    if (file->size < offsetof(saved_state, carries) + sizeof hash)
        return refuse_damage(checkpoint);
    const size_t size = file->size - sizeof hash;
    hash = wm__hash(file->data, size, 0);
    if (memcmp(&hash, file->data + size, sizeof hash) != 0)
        return refuse_damage(checkpoint);
    wm__resize(file, size);
    WM__TRY(state->version == FIRST_VERSION ? wm__checkpoint_migrate(checkpoint, file) : WM_OK);
    state = (const saved_state *)file->data;
    return file->size >= bytes_before_sections(state) ? WM_OK : refuse_damage(checkpoint);
}

bool wm__checkpoint_keeps(const wm__checkpoint *checkpoint, uint64_t file) {
    WM__EACH (const uint64_t, kept, checkpoint->sections[WM__FILES_SECTION])
        if (*kept == file)
            return true;
    return false;
}

static uint32_t count_files(const wm__checkpoint *checkpoint, const saved_state *state) {
    uint64_t files = 0;
    WM__EACH (const uint64_t, kept, checkpoint->sections[WM__FILES_SECTION])
        files = wm__max(files, *kept + 1);
    for (const saved_batch *each = (const saved_batch *)(state + 1), *end = each + state->nbatches;
         each < end; each++)
        files = wm__max(files, wm__max(each->pairs_file.number, each->offsets_file.number) + 1);
    return (uint32_t)files;
}

// Text stays in the order of its splits. Pairs are sent on anyway, and a fold's have no split.
static wm_status take_share_of_batches(wm__checkpoint *checkpoint, const saved_state *state) {
    const wm__rank_info rank_info = wm__rank_info_of(checkpoint->exec->comm);
    wm__disk *disk = &checkpoint->disk;
    const saved_batch *saved = (const saved_batch *)(state + 1);
    for (uint64_t i = 0; i < state->nbatches; i++, saved++) {
        wm__batch batch = {.pairs.start = saved->pairs_start,
                           .offsets.start = saved->offsets_start,
                           .tier = WM__ON_DISK,
                           .count = saved->count,
                           .bytes = saved->bytes,
                           .split = saved->split,
                           .sequence = saved->sequence};
        if (rank_info.rank != (checkpoint->exec->info.groups
                                   ? i * rank_info.ranks / state->nbatches
                                   : saved->split * rank_info.ranks / state->splits))
            continue;
        if (wm__disk_reopen(disk, saved->pairs_file.number, saved->pairs_file.salt,
                            &batch.pairs.file) != WM_OK ||
            wm__disk_reopen(disk, saved->offsets_file.number, saved->offsets_file.salt,
                            &batch.offsets.file) != WM_OK)
            return wm__checkpoint_refuse(checkpoint, wm_last_error());
        WM__PUSH(checkpoint->runs->batches, batch);
    }
    return wm__buffer_status(&checkpoint->runs->batches.buffer);
}

wm_status wm__checkpoint_redistribute(wm__checkpoint *checkpoint) {
    wm__free_batches(&checkpoint->runs->batches);
    return take_share_of_batches(checkpoint, (const saved_state *)checkpoint->saved.data);
}

// NULL if nothing has changed.
static const char *describe_change(const wm__checkpoint *checkpoint, const saved_state *state) {
    const wm__identity_hashes *now = &checkpoint->identity;
    if (state->identity.job != now->job)
        return "the job has changed";
    if (state->identity.settings != now->settings)
        return "its parameters or options have changed";
    return state->identity.inputs != now->inputs
               ? "its inputs have changed, or have been touched or replaced"
               : NULL;
}

static wm__buffer sources_of(const wm__buffer *file) {
    wm__fields sections = sections_of(file);
    return wm__take_bytes(&sections);
}

// A rerun lists its sources anew.
static wm_status take_sections(wm__checkpoint *checkpoint, wm__fields sections) {
    wm__take_bytes(&sections);
    for (int i = WM__SOURCES_SECTION + 1; i < WM__SECTIONS; i++)
        WM__TRY(wm__take_copy(&sections, &checkpoint->sections[i]));
    return WM_OK;
}

static wm_status restore(wm__checkpoint *checkpoint, const wm__buffer *file) {
    const saved_state *state = (const saved_state *)file->data;
    WM__TRY(take_sections(checkpoint, sections_of(file)));
    checkpoint->input->splitter.split_bytes = state->split_bytes;
    checkpoint->input->splitter.splits_to_skip = state->splits;
    checkpoint->disk.files_made = count_files(checkpoint, state);
    if (wm__rank_info_of(checkpoint->exec->comm).rank)
        return take_share_of_batches(checkpoint, state);
    if (describe_change(checkpoint, state))
        return wm__checkpoint_refuse(checkpoint, describe_change(checkpoint, state));
    if (wm__has_steps(checkpoint->exec->job)) {
        const wm__buffer sources = sources_of(file);
        return wm__resume_sources(checkpoint, &sources);
    }
    WM__TRY(take_share_of_batches(checkpoint, state));
    const saved_batch *runs = (const saved_batch *)(state + 1);
    for (uint64_t i = 0; i < state->nbatches; i++)
        checkpoint->exec->totals.spilled_pairs += runs[i].count;
    for (uint64_t i = 0; i < state->ncounters; i++) {
        const saved_counter *from = (const saved_counter *)(runs + state->nbatches) + i;
        wm__counter counter = {.value = from->value};
        memcpy(counter.name, from->name, sizeof from->name);
        WM__PUSH(checkpoint->exec->counters, counter);
    }
    checkpoint->exec->totals.records = state->records;
    checkpoint->exec->totals.pairs = state->pairs;
    checkpoint->exec->totals.lines = state->lines;
    wm__add_carries(&checkpoint->exec->sums, &state->carries);
    wm__engine_say(checkpoint->exec->job->engine, WM_NOTICE,
                   "resuming from the checkpoint, after %" PRIu64 " records%s", state->records,
                   checkpoint->sections[WM__RANGES_SECTION].size ? " and part of reduce" : "");
    return wm__buffer_status(&checkpoint->exec->counters.buffer);
}

static wm_status note_output(wm__exec *exec, const char *folder, saved_state *state) {
    wm__fingerprint print;
    WM__TRY(wm__fingerprint_output(&exec->access, folder, &print));
    state->has_output = true;
    state->output_hash = print.hash;
    return WM_OK;
}

// An output without parts has the hash 0, as a missing one has.
static wm_status check_output(wm__checkpoint *checkpoint, const wm__buffer *file,
                              const char *output, bool *is_ours) {
    const saved_state *state = (const saved_state *)file->data;
    const wm__buffer sources = sources_of(file);
    wm__fingerprint print;
    if (!state->has_output || describe_change(checkpoint, state) ||
        !checkpoint->output->kind->has_parts)
        return WM_OK;
    if (state->is_finished && checkpoint->exec->settings.overwrite &&
        wm__may_read_own_files(checkpoint, &sources))
        return WM_OK;
    WM__TRY(wm__fingerprint_output(&checkpoint->exec->access, output, &print));
    *is_ours = print.hash == state->output_hash && (print.hash || print.has_success) &&
               print.has_success == checkpoint->exec->settings.mark_success &&
               wm__are_sources_unchanged(checkpoint, &sources);
    return wm__allocated(!*is_ours || wm__append(&checkpoint->sections[WM__SOURCES_SECTION],
                                                 sources.data, sources.size));
}

static wm_status take_up(wm__checkpoint *checkpoint, wm__buffer *file, const char *output,
                         bool *finished) {
    WM__TRY(wm__checkpoint_unseal(checkpoint, file));
    WM__TRY(check_state(checkpoint, file));
    const saved_state *state = (const saved_state *)file->data;
    WM__TRY(check_output(checkpoint, file, output, finished));
    return *finished || state->is_finished ? wm__checkpoint_set_salt(checkpoint, NULL)
                                           : restore(checkpoint, file);
}

static saved_state finished_state(const saved_state *last) {
    return (saved_state){
        .has_output = last->has_output, .output_hash = last->output_hash, .is_finished = true};
}

static wm_status write_state(wm__checkpoint *checkpoint, saved_state state);

// Leaves the state in `file`, if there is one.
static wm_status open_folder(wm__checkpoint *checkpoint, const char *output, wm__buffer *file,
                             bool *finished) {
    char path[PATH_MAX];
    WM__TRY(wm__identify_for_checkpoint(checkpoint->input, &checkpoint->identity));
    WM__TRY(wm__checkpoint_set_salt(checkpoint, NULL));
    WM__TRY(wm__checkpoint_lock_folder(checkpoint, checkpoint->exec->settings.checkpoint.data));
    WM__TRY(wm__checkpoint_tidy_folder(checkpoint, ULONG_MAX));
    WM__TRY(wm__format_path(path, "%s/state", checkpoint->folder));
    if (access(path, F_OK) != 0) {
        WM__TRY(
            write_state(checkpoint, (saved_state){.is_finished = true})); // Nothing to take up yet.
    } else {
        WM__TRY(wm__read_file(path, file));
        WM__TRY(take_up(checkpoint, file, output, finished));
        if (*finished)
            WM__TRY(write_state(checkpoint, finished_state((const saved_state *)file->data)));
    }
    return wm__checkpoint_tidy_folder(checkpoint, checkpoint->disk.files_made);
}

// Rank 0 gives the state, or one byte if the job has finished.
static wm_status share_state(wm__checkpoint *checkpoint, const wm__buffer *file, bool *finished) {
    const wm__rank_info rank_info = wm__rank_info_of(checkpoint->exec->comm);
    wm__disk *disk = &checkpoint->disk;
    wm__gathered all;
    WM__TRY(wm__allgather(checkpoint->exec->comm, file->data, *finished ? 1 : file->size, &all));
    const wm__payload payload = wm__payload_of(&all, 0);
    const saved_state *state = (const saved_state *)payload.bytes;
    wm_status status =
        rank_info.rank
            ? wm__checkpoint_find_folder(checkpoint, checkpoint->exec->settings.checkpoint.data)
            : WM_OK;
    *finished = payload.size == 1;
    if (status == WM_OK && rank_info.rank && payload.size > 1 && !state->is_finished)
        status = restore(checkpoint, &(wm__buffer){.data = (char *)state, .size = payload.size});
    wm__gathered_free(&all);
    disk->files_made += rank_info.rank;
    disk->numbers_skipped = rank_info.ranks - 1;
    return status;
}

wm_status wm__checkpoint_open(wm__checkpoint *checkpoint, const char *output, bool *finished) {
    wm__buffer file = {0};
    if (checkpoint->exec->recipients && !checkpoint->exec->settings.identities.size)
        return wm__fail(WM_EARGUMENT,
                        "a checkpoint is encrypted like the output, and needs a key to "
                        "resume with; add --identity FILE, with any key from age-keygen");
    if (output && wm__lies_inside(checkpoint->exec->settings.checkpoint.data, output))
        return wm__fail(WM_EARGUMENT,
                        "the checkpoint %s lies inside the output %s; choose a folder beside it",
                        checkpoint->exec->settings.checkpoint.data, output);
    wm_status status = wm__rank_info_of(checkpoint->exec->comm).rank
                           ? WM_OK
                           : open_folder(checkpoint, output, &file, finished);
    if (status == WM_OK && checkpoint->exec->comm &&
        (status = wm__checkpoint_share_salt(checkpoint)) == WM_OK)
        status = share_state(checkpoint, &file, finished);
    wm__buffer_free(&file);
    WM__TRY(status);
    return wm__allocated(wm__append(&checkpoint->saved, &(saved_state){0}, sizeof(saved_state)));
}

wm_status wm__checkpoint_restore_skipped(wm__checkpoint *checkpoint) {
    const wm__buffer *entries = &checkpoint->sections[WM__SKIPPED_SECTION];
    return wm__take_skipped(checkpoint->input->splitter.skipped, entries->data, entries->size);
}

// Fills in the rest of `state`. The runs are those of the last save, since merging uses them up.
static wm_status write_state(wm__checkpoint *checkpoint, saved_state state) {
    wm__buffer file = {0};
    memcpy(state.magic, MAGIC, sizeof state.magic);
    state.version = VERSION;
    state.identity = checkpoint->identity;
    wm__append(&file, &state, sizeof state);
    if (!state.is_finished)
        wm__append(&file, checkpoint->saved.data + sizeof state,
                   checkpoint->saved.size - sizeof state);
    for (int i = 0; i < (state.is_finished ? WM__SOURCES_SECTION + 1 : WM__SECTIONS); i++) {
        file.failed |= checkpoint->sections[i].failed;
        wm__put_buffer(&file, &checkpoint->sections[i]);
    }
    wm__append(&file, &(uint64_t){wm__hash(file.data, file.size, 0)}, sizeof(uint64_t));
    wm_status status = wm__buffer_status(&file);
    if (status == WM_OK && checkpoint->disk.is_secret)
        status = wm__checkpoint_seal(checkpoint, &file);
    if (status == WM_OK)
        status = wm__checkpoint_replace_state(checkpoint, &file);
    wm__buffer_free(&file);
    return status;
}

static void add_saved_counter(wm__buffer *counters, const saved_counter *added) {
    WM__EACH (saved_counter, each, *counters) {
        if (memcmp(each->name, added->name, sizeof each->name) == 0) {
            each->value = (int64_t)((uint64_t)each->value + (uint64_t)added->value);
            return;
        }
    }
    wm__append(counters, added, sizeof *added);
}

// Makes one state of those of all ranks. Another node can read only what has reached the storage.
static wm_status merge_states(wm__checkpoint *checkpoint, wm__buffer *saved) {
    saved_state whole = *(const saved_state *)saved->data;
    wm__buffer counters = {0};
    wm__gathered all;
    WM__TRY(wm__disk_sync(&checkpoint->disk));
    WM__TRY(wm__allgather(checkpoint->exec->comm, saved->data, saved->size, &all));
    whole.records = whole.pairs = whole.lines = whole.nbatches = 0;
    whole.carries = (wm__carries){0};
    wm__resize(saved, sizeof whole);
    for (unsigned rank = 0; rank < wm__rank_info_of(checkpoint->exec->comm).ranks; rank++) {
        const saved_state *part = (const saved_state *)wm__payload_of(&all, rank).bytes;
        const saved_batch *runs = (const saved_batch *)(part + 1);
        whole.records += part->records;
        whole.pairs += part->pairs;
        whole.lines += part->lines;
        whole.nbatches += part->nbatches;
        for (int width = 0; width < WM__INTEGER_WIDTHS; width++)
            whole.carries.of_width[width] += part->carries.of_width[width];
        wm__append(saved, runs, part->nbatches * sizeof *runs);
        for (uint64_t i = 0; i < part->ncounters; i++)
            add_saved_counter(&counters, (const saved_counter *)(runs + part->nbatches) + i);
    }
    wm__gathered_free(&all);
    whole.ncounters = WM__LENGTH(counters, saved_counter);
    memcpy(saved->data, &whole, sizeof whole);
    wm__append(saved, counters.data, counters.size);
    saved->failed |= counters.failed;
    wm__buffer_free(&counters);
    return wm__buffer_status(saved);
}

static wm_status list_skipped(wm__checkpoint *checkpoint) {
    const wm__bad_records *skipped = checkpoint->input->splitter.skipped;
    const wm__run_settings *settings = &checkpoint->exec->settings;
    wm__buffer *entries = &checkpoint->sections[WM__SKIPPED_SECTION];
    if (!settings->most_bad_records && !settings->skip_bad_files)
        return WM_OK;
    wm__buffer_free(entries);
    if (!wm__rank_info_of(checkpoint->exec->comm).rank)
        wm__append(entries, skipped->entered.data, skipped->entered.size);
    wm__append(entries, skipped->untold.data, skipped->untold.size);
    return wm__join_payloads(checkpoint->exec->comm, entries);
}

// `runs` are this rank's, as saved_batch. It frees them.
static wm_status save(wm__checkpoint *checkpoint, wm__buffer *runs) {
    wm__buffer *saved = &checkpoint->saved;
    const saved_state state = {.split_bytes = checkpoint->input->splitter.split_bytes,
                               .splits = checkpoint->input->splitter.splits,
                               .records = checkpoint->exec->totals.records,
                               .pairs = checkpoint->exec->totals.pairs,
                               .lines = checkpoint->exec->totals.lines,
                               .nbatches = WM__LENGTH(*runs, saved_batch),
                               .ncounters = WM__SIZE(checkpoint->exec->counters),
                               .carries = wm__carries_so_far(&checkpoint->exec->sums)};
    wm__resize(saved, 0);
    wm__append(saved, &state, sizeof state);
    wm__append(saved, runs->data, runs->size);
    saved->failed |= runs->failed;
    wm__buffer_free(runs);
    WM__FOR (counter, checkpoint->exec->counters) {
        saved_counter each = {.value = counter->value};
        memcpy(each.name, counter->name, sizeof each.name);
        wm__append(saved, &each, sizeof each);
    }
    WM__TRY(wm__buffer_status(saved));
    WM__TRY(list_skipped(checkpoint));
    WM__TRY(checkpoint->exec->comm ? merge_states(checkpoint, saved) : WM_OK);
    return wm__rank_info_of(checkpoint->exec->comm).rank
               ? WM_OK
               : write_state(checkpoint, *(const saved_state *)saved->data);
}

wm_status wm__checkpoint_save(wm__checkpoint *checkpoint) {
    wm__buffer runs = {0};
    WM__FOR (batch, checkpoint->runs->batches) {
        saved_batch each = {{batch->pairs.file->number, batch->pairs.file->salt},
                            batch->pairs.start,
                            {batch->offsets.file->number, batch->offsets.file->salt},
                            batch->offsets.start,
                            batch->count,
                            batch->bytes,
                            batch->split,
                            batch->sequence};
        wm__append(&runs, &each, sizeof each);
    }
    return save(checkpoint, &runs);
}

// The runs stay those of map's last save.
wm_status wm__checkpoint_save_reduce(wm__checkpoint *checkpoint) {
    const saved_state *last = (const saved_state *)checkpoint->saved.data;
    wm__buffer runs = {0};
    if (!wm__rank_info_of(checkpoint->exec->comm).rank)
        wm__append(&runs, last + 1, last->nbatches * sizeof(saved_batch));
    return save(checkpoint, &runs);
}

wm_status wm__checkpoint_save_flow(wm__checkpoint *checkpoint) {
    wm__disk *disk = &checkpoint->disk;
    for (size_t i = WM__SIZE(disk->files); i--;)
        if (!wm__checkpoint_keeps(checkpoint, disk->files.items[i]->number))
            wm__disk_close_file(disk, i);
    WM__TRY(save(checkpoint, &(wm__buffer){0}));
    return wm__rank_info_of(checkpoint->exec->comm).rank ? WM_OK
                                                         : wm__checkpoint_prune_folder(checkpoint);
}

wm_status wm__checkpoint_note_output(wm__checkpoint *checkpoint) {
    saved_state *state = (saved_state *)checkpoint->saved.data;
    // On S3 the parts already have their own names.
    WM__TRY(note_output(checkpoint->exec,
                        wm__output_publishes(&checkpoint->output->own_folder)
                            ? checkpoint->output->own_folder.path
                            : checkpoint->output->own_folder.staging.path,
                        state));
    return write_state(checkpoint, *state);
}

wm_status wm__checkpoint_finish(wm__checkpoint *checkpoint) {
    WM__TRY(write_state(checkpoint, finished_state((const saved_state *)checkpoint->saved.data)));
    return wm__checkpoint_tidy_folder(checkpoint, 0);
}

void wm__checkpoint_close(wm__checkpoint *checkpoint) {
    wm__disk_free(&checkpoint->disk);
    wm__buffer_free(&checkpoint->saved);
    for (int i = 0; i < WM__SECTIONS; i++)
        wm__buffer_free(&checkpoint->sections[i]);
    wm__buffer_free(&checkpoint->sources.buffer);
    wm__catalog_free(&checkpoint->array_files);
    wm__checkpoint_unlock_folder(checkpoint);
}
