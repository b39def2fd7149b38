// Lists of distinct made-up keys. They last as long as the process.
#ifndef BENCH_VOCABULARY_H
#define BENCH_VOCABULARY_H

#include "random.h"

// A fixed size lets a writer copy a whole word without looking at its length.
typedef struct {
    char text[31];
    uint8_t length;
} word;

// Lower-case words, most frequent first. Lengths grow from 2 or 3 letters to about 9, and about
// one in a hundred of the rare words is longer than 16.
const word *make_words(random_stream *random, uint32_t count);

// Capitalised names of 3 to 26 bytes, some with spaces and two-byte UTF-8 letters.
const word *make_place_names(random_stream *random, uint32_t count);

#endif
