#include "engine/checkpoint/checkpoint.h"

#include "base/files.h"
#include "base/hash.h"
#include "engine/call/messages.h"
#include "engine/checkpoint/encrypt.h"
#include "engine/checkpoint/folder.h"
#include "engine/checkpoint/format.h"
#include "engine/run/run.h"

#include <inttypes.h>
#include <string.h>
#include <unistd.h>

static wm_status refuse_damage(const wm__checkpoint *checkpoint) {
    return wm__checkpoint_refuse(checkpoint, "its state file is damaged");
}

// Leaves a state of today's version, without its hash.
static wm_status check_state(const wm_run *run, wm__buffer *file) {
    const wm__checkpoint *checkpoint = &run->checkpoint;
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
    WM__TRY(state->version == FIRST_VERSION ? wm__checkpoint_migrate(run, file) : WM_OK);
    state = (const saved_state *)file->data;
    const uint64_t lists =
        state->nruns * sizeof(saved_run) + state->ncounters * sizeof(saved_counter);
    return file->size == sizeof *state + lists ? WM_OK : refuse_damage(checkpoint);
}

static uint32_t count_files(const saved_state *state) {
    uint64_t files = 0;
    for (const saved_run *each = (const saved_run *)(state + 1), *end = each + state->nruns;
         each < end; each++)
        files = wm__max(files, wm__max(each->pairs_file.number, each->offsets_file.number) + 1);
    return (uint32_t)files;
}

// Text stays in the order of its splits. Pairs are sent on anyway, and a fold's have no split.
static wm_status take_share_of_runs(wm_run *run, const saved_state *state) {
    const wm__seat seat = wm__seat_in(run->team);
    wm__disk *disk = &run->checkpoint.disk;
    const saved_run *saved = (const saved_run *)(state + 1);
    for (uint64_t i = 0; i < state->nruns; i++, saved++) {
        wm__batch batch = {.pairs.start = saved->pairs_start,
                           .offsets.start = saved->offsets_start,
                           .tier = WM__ON_DISK,
                           .count = saved->count,
                           .bytes = saved->bytes,
                           .split = saved->split,
                           .sequence = saved->sequence};
        if (seat.rank != (run->info.groups ? i * seat.ranks / state->nruns
                                           : saved->split * seat.ranks / state->splits))
            continue;
        if (wm__disk_reopen(disk, saved->pairs_file.number, saved->pairs_file.salt,
                            &batch.pairs.file) != WM_OK ||
            wm__disk_reopen(disk, saved->offsets_file.number, saved->offsets_file.salt,
                            &batch.offsets.file) != WM_OK)
            return wm__checkpoint_refuse(&run->checkpoint, wm_last_error());
        wm__append(&run->runs, &batch, sizeof batch);
    }
    return wm__buffer_status(&run->runs);
}

wm_status wm__checkpoint_deal_again(wm_run *run) {
    wm__free_runs(&run->runs);
    return take_share_of_runs(run, (const saved_state *)run->checkpoint.saved.data);
}

// NULL if nothing has changed.
static const char *describe_change(const wm_run *run, const saved_state *state) {
    const wm__identity_hashes *now = &run->checkpoint.identity;
    if (state->identity.job != now->job)
        return "the job has changed";
    if (state->identity.settings != now->settings)
        return "its parameters or options have changed";
    return state->identity.inputs != now->inputs
               ? "its inputs have changed, or have been touched or replaced"
               : NULL;
}

static wm_status restore(wm_run *run, const saved_state *state) {
    run->splitter.split_bytes = state->split_bytes;
    run->splitter.splits_to_skip = state->splits;
    run->checkpoint.disk.files_made = count_files(state);
    if (wm__seat_in(run->team).rank)
        return take_share_of_runs(run, state);
    if (describe_change(run, state))
        return wm__checkpoint_refuse(&run->checkpoint, describe_change(run, state));
    WM__TRY(take_share_of_runs(run, state));
    const saved_run *runs = (const saved_run *)(state + 1);
    for (uint64_t i = 0; i < state->nruns; i++)
        run->totals.spilled_pairs += runs[i].count;
    for (uint64_t i = 0; i < state->ncounters; i++) {
        const saved_counter *from = (const saved_counter *)(runs + state->nruns) + i;
        wm__counter counter = {.value = from->value};
        memcpy(counter.name, from->name, sizeof from->name);
        wm__append(&run->counters, &counter, sizeof counter);
    }
    run->totals.records = state->records;
    run->totals.pairs = state->pairs;
    run->totals.lines = state->lines;
    wm__add_carries(&run->sums, &state->carries);
    wm__engine_say(run->job->engine, WM_NOTICE,
                   "resuming from the checkpoint, after %" PRIu64 " records", state->records);
    return wm__buffer_status(&run->counters);
}

static wm_status note_output(wm_run *run, const char *folder, saved_state *state) {
    wm__fingerprint print;
    WM__TRY(wm__fingerprint_output(&run->access, folder, &print));
    state->has_output = true;
    state->output_hash = print.hash;
    return WM_OK;
}

// An output without parts has the hash 0, as a missing one has.
static wm_status check_output(wm_run *run, const saved_state *state, const char *output,
                              bool *is_ours) {
    wm__fingerprint print;
    if (!state->has_output || describe_change(run, state) || run->parts.target != WM__TO_FOLDER)
        return WM_OK;
    WM__TRY(wm__fingerprint_output(&run->access, output, &print));
    *is_ours = print.hash == state->output_hash && (print.hash || print.has_success) &&
               print.has_success == run->settings.mark_success;
    return WM_OK;
}

static wm_status take_up(wm_run *run, wm__buffer *file, const char *output, bool *finished) {
    WM__TRY(wm__checkpoint_unseal(run, file));
    WM__TRY(check_state(run, file));
    const saved_state *state = (const saved_state *)file->data;
    WM__TRY(check_output(run, state, output, finished));
    return *finished || state->is_finished ? wm__checkpoint_set_salt(run, NULL)
                                           : restore(run, state);
}

static saved_state finished_state(const saved_state *last) {
    return (saved_state){
        .has_output = last->has_output, .output_hash = last->output_hash, .is_finished = true};
}

static wm_status write_state(wm_run *run, saved_state state);

// Leaves the state in `file`, if there is one.
static wm_status open_folder(wm_run *run, const char *output, wm__buffer *file, bool *finished) {
    wm__checkpoint *checkpoint = &run->checkpoint;
    char path[PATH_MAX];
    WM__TRY(wm__identify_for_checkpoint(run, &checkpoint->identity));
    WM__TRY(wm__checkpoint_set_salt(run, NULL));
    WM__TRY(wm__checkpoint_lock_folder(checkpoint, run->settings.checkpoint.data));
    WM__TRY(wm__checkpoint_tidy_folder(checkpoint, ULONG_MAX));
    WM__TRY(wm__format_path(path, "%s/state", checkpoint->folder));
    if (access(path, F_OK) != 0) {
        WM__TRY(write_state(run, (saved_state){.is_finished = true})); // Nothing to take up yet.
    } else {
        WM__TRY(wm__read_file(path, file));
        WM__TRY(take_up(run, file, output, finished));
        if (*finished)
            WM__TRY(write_state(run, finished_state((const saved_state *)file->data)));
    }
    return wm__checkpoint_tidy_folder(checkpoint, checkpoint->disk.files_made);
}

// Rank 0 gives the state, or one byte if the job has finished.
static wm_status share_state(wm_run *run, const wm__buffer *file, bool *finished) {
    const wm__seat seat = wm__seat_in(run->team);
    wm__disk *disk = &run->checkpoint.disk;
    wm__gathering all;
    WM__TRY(wm__team_gather(run->team, file->data, *finished ? 1 : file->size, &all));
    const wm__gift gift = wm__gift_of(&all, 0);
    const saved_state *state = (const saved_state *)gift.bytes;
    wm_status status =
        seat.rank ? wm__checkpoint_find_folder(&run->checkpoint, run->settings.checkpoint.data)
                  : WM_OK;
    *finished = gift.size == 1;
    if (status == WM_OK && seat.rank && gift.size > 1 && !state->is_finished)
        status = restore(run, state);
    wm__gathering_free(&all);
    disk->files_made += seat.rank, disk->numbers_skipped = seat.ranks - 1;
    return status;
}

wm_status wm__checkpoint_open(wm_run *run, const char *output, bool *finished) {
    wm__buffer file = {0};
    if (run->recipients && !run->settings.identities.size)
        return wm__fail(WM_EARGUMENT,
                        "a checkpoint is encrypted like the output, and needs a key to "
                        "resume with; add --identity FILE, with any key from age-keygen");
    wm_status status =
        wm__seat_in(run->team).rank ? WM_OK : open_folder(run, output, &file, finished);
    if (status == WM_OK && run->team && (status = wm__checkpoint_share_salt(run)) == WM_OK)
        status = share_state(run, &file, finished);
    wm__buffer_free(&file);
    return status;
}

// Fills in the rest of `state`. The runs are those of the last save, since regrouping uses them up.
static wm_status write_state(wm_run *run, saved_state state) {
    wm__buffer file = {0};
    memcpy(state.magic, MAGIC, sizeof state.magic);
    state.version = VERSION;
    state.identity = run->checkpoint.identity;
    wm__append(&file, &state, sizeof state);
    if (!state.is_finished)
        wm__append(&file, run->checkpoint.saved.data + sizeof state,
                   run->checkpoint.saved.size - sizeof state);
    wm__append(&file, &(uint64_t){wm__hash(file.data, file.size, 0)}, sizeof(uint64_t));
    wm_status status = wm__buffer_status(&file);
    if (status == WM_OK && run->checkpoint.disk.is_secret)
        status = wm__checkpoint_seal(&run->checkpoint, &file);
    if (status == WM_OK)
        status = wm__checkpoint_replace_state(run, &file);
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
static wm_status merge_states(wm_run *run, wm__buffer *saved) {
    saved_state whole = *(const saved_state *)saved->data;
    wm__buffer counters = {0};
    wm__gathering all;
    WM__TRY(wm__disk_sync(&run->checkpoint.disk));
    WM__TRY(wm__team_gather(run->team, saved->data, saved->size, &all));
    whole.records = whole.pairs = whole.lines = whole.nruns = 0;
    whole.carries = (wm__carries){0};
    wm__resize(saved, sizeof whole);
    for (unsigned rank = 0; rank < wm__seat_in(run->team).ranks; rank++) {
        const saved_state *part = (const saved_state *)wm__gift_of(&all, rank).bytes;
        const saved_run *runs = (const saved_run *)(part + 1);
        whole.records += part->records, whole.pairs += part->pairs, whole.lines += part->lines;
        whole.nruns += part->nruns;
        for (int width = 0; width < WM__INTEGER_WIDTHS; width++)
            whole.carries.of_width[width] += part->carries.of_width[width];
        wm__append(saved, runs, part->nruns * sizeof *runs);
        for (uint64_t i = 0; i < part->ncounters; i++)
            add_saved_counter(&counters, (const saved_counter *)(runs + part->nruns) + i);
    }
    wm__gathering_free(&all);
    whole.ncounters = WM__LENGTH(counters, saved_counter);
    memcpy(saved->data, &whole, sizeof whole);
    wm__append(saved, counters.data, counters.size);
    saved->failed |= counters.failed;
    wm__buffer_free(&counters);
    return wm__buffer_status(saved);
}

wm_status wm__checkpoint_save(wm_run *run) {
    wm__buffer *saved = &run->checkpoint.saved;
    saved_state state = {.split_bytes = run->splitter.split_bytes,
                         .splits = run->splitter.splits,
                         .records = run->totals.records,
                         .pairs = run->totals.pairs,
                         .lines = run->totals.lines,
                         .nruns = WM__LENGTH(run->runs, wm__batch),
                         .ncounters = WM__LENGTH(run->counters, wm__counter),
                         .carries = wm__carries_so_far(&run->sums)};
    wm__resize(saved, 0);
    wm__append(saved, &state, sizeof state);
    WM__EACH (const wm__batch, batch, run->runs) {
        saved_run each = {{batch->pairs.file->number, batch->pairs.file->salt},
                          batch->pairs.start,
                          {batch->offsets.file->number, batch->offsets.file->salt},
                          batch->offsets.start,
                          batch->count,
                          batch->bytes,
                          batch->split,
                          batch->sequence};
        wm__append(saved, &each, sizeof each);
    }
    WM__EACH (const wm__counter, counter, run->counters) {
        saved_counter each = {.value = counter->value};
        memcpy(each.name, counter->name, sizeof each.name);
        wm__append(saved, &each, sizeof each);
    }
    WM__TRY(wm__buffer_status(saved));
    WM__TRY(run->team ? merge_states(run, saved) : WM_OK);
    return wm__seat_in(run->team).rank ? WM_OK
                                       : write_state(run, *(const saved_state *)saved->data);
}

wm_status wm__checkpoint_note_output(wm_run *run) {
    saved_state *state = (saved_state *)run->checkpoint.saved.data;
    // On S3 the parts already have their own names.
    WM__TRY(note_output(
        run, wm__output_publishes(&run->output) ? run->output.path : run->output.staging.path,
        state));
    return write_state(run, *state);
}

wm_status wm__checkpoint_finish(wm_run *run) {
    WM__TRY(write_state(run, finished_state((const saved_state *)run->checkpoint.saved.data)));
    return wm__checkpoint_tidy_folder(&run->checkpoint, 0);
}

void wm__checkpoint_close(wm__checkpoint *checkpoint) {
    wm__disk_free(&checkpoint->disk);
    wm__buffer_free(&checkpoint->saved);
    if (checkpoint->lock_fd >= 0)
        close(checkpoint->lock_fd);
    checkpoint->lock_fd = -1;
}
