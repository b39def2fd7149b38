/* XXH3's 64 bits. Stored formats hold these hashes. */
#ifndef WM_BASE_HASH_H
#define WM_BASE_HASH_H

#include "base/common.h"

uint64_t wm__hash(const void *bytes, size_t size, uint64_t seed);

/* Each of these makes `*hash` depend on one more thing. */
static inline void wm__mix(uint64_t *hash, const void *bytes, size_t size) {
    *hash = wm__hash(bytes, size, *hash);
}

static inline void wm__mix_text(uint64_t *hash, const char *text) {
    wm__mix(hash, text, strlen(text));
}

static inline void wm__mix_number(uint64_t *hash, uint64_t number) {
    wm__mix(hash, &number, sizeof number);
}

#endif
