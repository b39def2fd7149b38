// What the writers of data sets share: a buffered file, and a source of words.
#ifndef BENCH_WRITING_H
#define BENCH_WRITING_H

#include <string.h>

#include "datasets.h"
#include "support.h"

enum {
    FLUSH_BYTES = 1 << 20,
    SPARE_BYTES = 256, // Writers may put this much at `end` between calls of output_advance.
    BATCH_WORDS = 256,
};

typedef struct {
    int file;
    char *buffer, *end;
    uint64_t flushed_bytes;
} output;

static inline output output_open(int file) {
    char *buffer = map_huge_pages(FLUSH_BYTES + SPARE_BYTES);
    return (output){.file = file, .buffer = buffer, .end = buffer};
}

static inline uint64_t output_bytes(const output *out) {
    return out->flushed_bytes + (uint64_t)(out->end - out->buffer);
}

static inline void output_flush(output *out) {
    write_part(out->file, out->buffer, (size_t)(out->end - out->buffer));
    out->flushed_bytes = output_bytes(out);
    out->end = out->buffer;
}

static inline void output_advance(output *out, size_t bytes) {
    out->end += bytes;
    if (out->end - out->buffer >= FLUSH_BYTES)
        output_flush(out);
}

static inline void output_word(output *out, const word *text, char separator) {
    memcpy(out->end, text, sizeof *text);
    out->end[text->length] = separator;
    output_advance(out, text->length + 1u);
}

static inline void output_text(output *out, const char *text) {
    size_t bytes = strlen(text);
    memcpy(out->end, text, bytes);
    output_advance(out, bytes);
}

static inline void output_number(output *out, uint64_t number, char separator) {
    enum { MAX_DIGITS = 20 };
    char text[2 * MAX_DIGITS + 1] = {[MAX_DIGITS] = separator};
    size_t first = MAX_DIGITS;
    do
        text[--first] = (char)('0' + number % 10);
    while (number /= 10);
    memcpy(out->end, text + first, MAX_DIGITS + 1);
    output_advance(out, MAX_DIGITS + 1 - first);
}

// Words are drawn a batch at a time, so that their cache misses overlap.
typedef struct word_source word_source;
typedef void batch_drawer(word_source *source);
struct word_source {
    const part_plan *plan;
    batch_drawer *draw_batch;
    random_stream random;
    uint64_t taken;
    word batch[BATCH_WORDS];
};

// Zipf with s = 1, by rejection: pick an octave [2^k, 2^(k+1)), pick a rank in it, and keep that
// with probability 2^k / rank. Unlike an alias table, this touches no memory.
static inline void draw_zipf(word_source *source) {
    uint32_t key_count = source->plan->key_count;
    uint32_t octaves = 32 - (uint32_t)__builtin_clz(key_count);
    uint32_t ranks[BATCH_WORDS];
    for (size_t kept = 0; kept < BATCH_WORDS;) {
        uint64_t first = 1u << random_below(&source->random, octaves);
        uint64_t bits = random_bits(&source->random);
        uint64_t rank = first + (bits & (first - 1));
        ranks[kept] = (uint32_t)rank;
        kept += (rank <= key_count) & ((bits >> 32) * rank < first << 32);
    }
    for (size_t i = 0; i < BATCH_WORDS; i++)
        // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): the loop filled ranks.
        source->batch[i] = source->plan->keys[ranks[i] - 1];
}

static inline const word *take_word(word_source *source) {
    if (source->taken % BATCH_WORDS == 0)
        source->draw_batch(source);
    return &source->batch[source->taken++ % BATCH_WORDS];
}

#endif
