// Gopher's rules for repetition (Rae and others, 2021). A part's first occurrence is no duplicate.
#include "words.h"

typedef struct {
    wm_tally seen;
    int64_t all, duplicates, characters; // The last are the duplicates'.
} parts;

static void add_part(wm_task *task, parts *kind, wm_bytes part) {
    kind->all++;
    if (wm_tally_add(task, &kind->seen, part, 1) > 1) {
        kind->duplicates++;
        kind->characters += (int64_t)wm_count_characters(part);
    }
}

static const char *check_parts(wm_task *task, wm_bytes text, int64_t size) {
    parts lines = {}, paragraphs = {};
    wm_bytes paragraph = {};
    bool follows_blank;
    for (wm_bytes line; next_line(&text, &line, &follows_blank);) {
        if (follows_blank && paragraph.data)
            add_part(task, &paragraphs, paragraph);
        if (follows_blank || !paragraph.data)
            paragraph.data = line.data;
        paragraph.size = line.data + line.size - paragraph.data;
        add_part(task, &lines, line);
    }
    add_part(task, &paragraphs, paragraph);
    const char *rule =
        above(task, share(paragraphs.duplicates, paragraphs.all), "max_duplicate_paragraphs", 0.3);
    rule = either(
        rule, above(task, share(paragraphs.characters, size), "max_in_duplicate_paragraphs", 0.2));
    rule =
        either(rule, above(task, share(lines.duplicates, lines.all), "max_duplicate_lines", 0.3));
    return either(rule, above(task, share(lines.characters, size), "max_in_duplicate_lines", 0.2));
}

// The words as numbers, so that an n-gram is a few bytes.
typedef struct {
    uint32_t *numbers, *ends;  // The words before each have so many characters.
    uint32_t *starts, nstarts; // Where an n-gram may still repeat, since one word less did.
    uint32_t count;
    wm_tally seen;
} grams;

static grams number_words(wm_task *task, wm_bytes text) {
    grams all = {};
    wm_bytes rest = text;
    for (word each; next_word(task, &rest, &each);)
        all.count++;
    all.numbers = wm_scratch(task, uint32_t, all.count);
    all.ends = wm_scratch(task, uint32_t, all.count + 1);
    all.starts = wm_scratch(task, uint32_t, all.count);
    for (word each; next_word(task, &text, &each); all.nstarts++) {
        int64_t known = wm_tally_get(&all.seen, each.text);
        known = known ? known : wm_tally_add(task, &all.seen, each.text, all.seen.size + 1);
        all.numbers[all.nstarts] = (uint32_t)known;
        all.ends[all.nstarts + 1] = all.ends[all.nstarts] + (uint32_t)each.characters;
        all.starts[all.nstarts] = all.nstarts;
    }
    return all;
}

static wm_bytes gram_at(const grams *all, uint32_t start, uint32_t length) {
    return {(const char *)(all->numbers + start), length * sizeof *all->numbers};
}

// Characters: of all occurrences of the commonest n-gram, and of the words in any duplicate.
typedef struct {
    int64_t top, duplicated;
} gram_sizes;

static gram_sizes measure_grams(wm_task *task, grams *all, uint32_t length) {
    gram_sizes sizes = {};
    int64_t top_count = 0;
    uint32_t covered = 0, kept = 0;
    wm_tally_clear(&all->seen);
    while (all->nstarts && all->starts[all->nstarts - 1] + length > all->count)
        all->nstarts--;
    for (uint32_t i = 0; i < all->nstarts; i++) {
        uint32_t start = all->starts[i], end = start + length;
        int64_t count = wm_tally_add(task, &all->seen, gram_at(all, start, length), 1);
        int64_t characters = count * (all->ends[end] - all->ends[start]);
        if (count < 2)
            continue;
        sizes.duplicated += all->ends[end] - all->ends[start > covered ? start : covered];
        covered = end;
        if (count > top_count || (count == top_count && characters > sizes.top)) {
            top_count = count;
            sizes.top = characters;
        }
    }
    for (uint32_t i = 0; i < all->nstarts; i++)
        if (wm_tally_get(&all->seen, gram_at(all, all->starts[i], length)) > 1)
            all->starts[kept++] = all->starts[i];
    all->nstarts = kept;
    return sizes;
}

static const char *check_grams(wm_task *task, wm_bytes text, int64_t size) {
    const char *names[] = {
        "max_in_top_2_gram",        "max_in_top_3_gram",        "max_in_top_4_gram",
        "max_in_duplicate_5_grams", "max_in_duplicate_6_grams", "max_in_duplicate_7_grams",
        "max_in_duplicate_8_grams", "max_in_duplicate_9_grams", "max_in_duplicate_10_grams"};
    const double usual[] = {0.2, 0.18, 0.16, 0.15, 0.14, 0.13, 0.12, 0.11, 0.1};
    const char *rule = NULL;
    grams all = number_words(task, text);
    for (uint32_t length = 2; !rule && length <= 10; length++) {
        gram_sizes sizes = measure_grams(task, &all, length);
        rule = above(task, share(length <= 4 ? sizes.top : sizes.duplicated, size),
                     names[length - 2], usual[length - 2]);
    }
    return rule;
}

static const char *check_repetition(wm_task *task, wm_bytes text) {
    int64_t size = (int64_t)wm_count_characters(text);
    const char *rule = check_parts(task, text, size);
    return rule ? rule : check_grams(task, text, size);
}
