#include "shingles.h"

enum { BANDS = 32, BAND_HASHES = 4, HASHES = BANDS * BAND_HASHES };

#include "../corpus-headers/minhash.h"

typedef struct {
    uint32_t least[HASHES];
} signature;

// A feature is one least hash, with its place in the signature.
static uint64_t feature_of(const signature *own, int place) {
    return (uint64_t)place << 32 | own->least[place];
}

// A document, and which of its features are among its rarest and not its own alone.
typedef struct {
    uint64_t document, first_feature;
    uint64_t places[HASHES / 64];
} holder;

static int needed_hashes(wm_task *task) {
    double threshold = wm_param_double(task, "threshold", 0.8);
    int needed = BAND_HASHES;
    if (!(threshold >= 0 && threshold <= 1))
        wm_fail(task, "-D threshold must be from 0 to 1");
    while (needed < threshold * (int)HASHES)
        needed++;
    return needed;
}
