// Prints the ids of the documents that pass Gopher's rules on repetition (Rae et al., 2021): little
// of the text lies in repeated lines, in its commonest n-gram, or in repeated n-grams.
#include <warpmill/job.h>

typedef struct {
    uint64_t hash;
    uint32_t count;
} entry;

typedef struct {
    entry *entries;
    size_t size;
} counter;

static counter new_counter(wm_task *task, size_t items) {
    size_t size = 16;
    while (size < 2 * items)
        size *= 2;
    counter made = {wm_scratch(task, entry, size), size};
    return made;
}

static uint32_t count(counter seen, uint64_t hash) {
    size_t slot = (hash >> 20) & (seen.size - 1);
    while (seen.entries[slot].count && seen.entries[slot].hash != hash)
        slot = (slot + 1) & (seen.size - 1);
    seen.entries[slot].hash = hash;
    return ++seen.entries[slot].count;
}

static bool repeats_lines(wm_task *task, wm_bytes text) {
    size_t lines = wm_split(text, '\n', NULL, 0), repeated = 0, repeated_bytes = 0;
    counter seen = new_counter(task, lines);
    wm_bytes rest = text;
    for (wm_bytes line; wm_next_field(&rest, '\n', &line);) {
        if (count(seen, wm_hash(line, 0)) > 1) {
            repeated++;
            repeated_bytes += line.size;
        }
    }
    return 10 * repeated > 3 * lines || 5 * repeated_bytes > text.size;
}

static bool repeats_words(wm_task *task, wm_bytes text) {
    size_t words = 0;
    wm_bytes rest = text, word;
    while (wm_next_word(&rest, &word))
        words++;
    uint64_t *hashes = wm_scratch(task, uint64_t, words);
    uint32_t *sizes = wm_scratch(task, uint32_t, words);
    rest = text;
    for (size_t i = 0; wm_next_word(&rest, &word); i++) {
        hashes[i] = wm_hash(word, 0);
        sizes[i] = (uint32_t)word.size;
    }
    counter seen = new_counter(task, words);
    for (size_t n = 2; n <= 10; n++) {
        size_t commonest = 0, repeated = 0, covered = 0;
        for (size_t slot = 0; slot < seen.size; slot++)
            seen.entries[slot].count = 0;
        for (size_t first = 0; first + n <= words; first++) {
            uint64_t hash = 0;
            size_t bytes = 0;
            for (size_t i = first; i < first + n; i++) {
                hash = hash * 0x100000001b3 + hashes[i];
                bytes += sizes[i];
            }
            uint32_t times = count(seen, hash);
            commonest = times > 1 && times * bytes > commonest ? times * bytes : commonest;
            if (times > 1 && first >= covered) {
                repeated += bytes;
                covered = first + n;
            }
        }
        if (n <= 4 ? 100 * commonest > (24 - 2 * n) * text.size
                   : 100 * repeated > (20 - n) * text.size)
            return true;
    }
    return false;
}

static void keep_good(wm_task *task, wm_bytes row) {
    wm_bytes text, id;
    if (wm_field(task, "text", &text) && wm_field(task, "id", &id) && !repeats_lines(task, text) &&
        !repeats_words(task, text))
        wm_printf(task, "%s\n", id);
}

WM_JOB(.table = true, .map = keep_good);
