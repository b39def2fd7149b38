/* The layout of a checkpoint's file `state`. It is stored data: docs/checkpoints.md describes it.
 */
#ifndef WM_ENGINE_CHECKPOINT_FORMAT_H
#define WM_ENGINE_CHECKPOINT_FORMAT_H

#include "engine/call/messages.h"
#include "engine/checkpoint/checkpoint.h"

#define MAGIC "wmcheckp"
// A file of the second version holds a state of one of the others, encrypted.
enum { FIRST_VERSION = 1, SEALED_VERSION = 2, VERSION = 3 };

// The file holds this, the runs, the counters, any sections and an XXH3 hash of all that,
// little-endian.
typedef struct {
    char magic[8];
    uint64_t version;
    wm__identity_hashes identity;
    uint64_t split_bytes, splits, records, pairs, lines;
    uint64_t has_output, output_hash; // Both are 0 until the output is about to be committed.
    uint64_t is_finished;
    uint64_t nbatches, ncounters;
    wm__carries carries; // The first version ends before this.
} saved_state;

// An encrypted file holds this, all the above encrypted, and a tag.
typedef struct {
    char magic[8];
    uint64_t version;
    wm__bits256 salt, state_salt; // Of the checkpoint, and of this state.
} sealed_head;

typedef struct {
    uint32_t number, salt;
} saved_file;

typedef struct {
    saved_file pairs_file;
    uint64_t pairs_start;
    saved_file offsets_file;
    uint64_t offsets_start, count, bytes, split, sequence;
} saved_batch;

typedef struct {
    char name[WM__COUNTER_NAME_BYTES];
    int64_t value;
} saved_counter;

/* ---- migrate.c ---- */

/* Rewrites a state of the first version, without its hash, as one of today's. */
wm_status wm__checkpoint_migrate(const wm__checkpoint *checkpoint, wm__buffer *file);

#endif
