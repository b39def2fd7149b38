/* Saves a run's finished work, so that a run that was killed can go on from there.
 *
 * The map phase is cut into epochs. After each, every pair so far is in a run in the checkpoint's
 * files, and rank 0 replaces the file `state`. docs/checkpoints.md has the format. */
#ifndef WM_ENGINE_CHECKPOINT_CHECKPOINT_H
#define WM_ENGINE_CHECKPOINT_CHECKPOINT_H

#include "base/catalog.h"
#include "engine/batch/sorted_runs.h"
#include "engine/distributed/identity.h"
#include "engine/input/splits.h"
#include "engine/output/parts.h"
#include "memory/spill.h"

#include <limits.h>

/* What follows a state's counters. The numbers are stored. */
enum {
    WM__SOURCES_SECTION, /* See sources.h. */
    WM__FILES_SECTION,   /* The numbers of the files that the sections below name. */
    WM__SKIPPED_SECTION,
    WM__RANGES_SECTION,
    WM__JOURNAL_SECTION,
    WM__THINGS_SECTION, /* A flow's data and arrays. */
    WM__SECTIONS
};

typedef struct {
    const wm_job *job;
    uint64_t digest;
} wm__known_source;

typedef struct {
    wm__exec *exec;
    wm__run_inputs *input;
    wm__run_output *output;
    wm__sorted_runs *runs;

    char folder[PATH_MAX];
    int folder_fd, lock_fd;
    wm__identity_hashes identity;
    wm__bits256 salt; /* If it is encrypted. */
    wm__disk disk;
    wm__buffer saved; /* The state as last saved, without its sections and its hash. */
    wm__buffer sections[WM__SECTIONS];
    WM__ARRAY(wm__known_source) sources;
    wm__catalog array_files;
} wm__checkpoint;

/* Locks the folder and takes up what it holds. `*finished` says that `output` is this job's. */
wm_status wm__checkpoint_open(wm__checkpoint *checkpoint, const char *output, bool *finished);
/* Once the output has begun: enters what earlier runs have skipped. */
wm_status wm__checkpoint_restore_skipped(wm__checkpoint *checkpoint);
/* On all ranks: after an epoch of map; after one of reduce; and for a flow, with its sections. */
wm_status wm__checkpoint_save(wm__checkpoint *checkpoint);
wm_status wm__checkpoint_save_reduce(wm__checkpoint *checkpoint);
wm_status wm__checkpoint_save_flow(wm__checkpoint *checkpoint);
/* Whether WM__FILES_SECTION has the file. */
bool wm__checkpoint_keeps(const wm__checkpoint *checkpoint, uint64_t file);
/* After the last save: gives each rank, in place of its own runs, a stretch of all in their order.
 */
wm_status wm__checkpoint_redistribute(wm__checkpoint *checkpoint);
/* Before the output is committed: notes which folder it will be. */
wm_status wm__checkpoint_note_output(wm__checkpoint *checkpoint);
/* After that: removes the runs. */
wm_status wm__checkpoint_finish(wm__checkpoint *checkpoint);
void wm__checkpoint_close(wm__checkpoint *checkpoint);

#endif
