#include <warpmill/job.h>

enum { BANDS = 32, HASHES_PER_BAND = 4, HASHES = BANDS * HASHES_PER_BAND };

// Two documents agree on each least hash as often as they share shingles.
typedef struct {
    uint32_t least[HASHES];
} signature;

typedef struct {
    uint64_t first, second;
} document_pair;
