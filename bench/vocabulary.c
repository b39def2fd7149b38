#include "vocabulary.h"

#include <stdbool.h>
#include <string.h>

#include "support.h"

typedef word key_maker(random_stream *random, uint32_t index);

// Letters come about as often as in English, so that keys share prefixes as real ones do.
static word random_letters(random_stream *random, uint32_t length) {
    static const char letters[] =
        "eeeeeeeeeeeetttttttttaaaaaaaaoooooooiiiiiiinnnnnnnsssssshhhhhhrrrrrr"
        "ddddllllcccuuummwwffggyyppbvkjxqz";
    word result = {.length = (uint8_t)length};
    for (uint32_t i = 0; i < length; i++)
        result.text[i] = letters[random_below(random, sizeof letters - 1)];
    return result;
}

static word make_word(random_stream *random, uint32_t index) {
    uint32_t octave = 31 - (uint32_t)__builtin_clz(index + 1);
    uint32_t length = 2 + octave / 6;
    length += random_below(random, 2 + octave / 6);
    length += random_below(random, 1 + octave / 5);
    if (octave >= 12 && random_below(random, 32) == 0)
        length += random_below(random, 13);
    return random_letters(random, length);
}

static uint32_t place_name_length(random_stream *random, uint32_t index) {
    enum { SHORTEST = 3, LONGEST = 26 };
    if (index < 2) // Both extremes occur, whatever the seed.
        return index == 0 ? SHORTEST : LONGEST;
    if (random_below(random, 12) == 0)
        return 11 + random_below(random, 8);
    uint32_t length = 4 + random_below(random, 4);
    return length + random_below(random, 5);
}

static word make_place_name(random_stream *random, uint32_t index) {
    static const char accented[][3] = {"é", "ã", "ü", "ó", "ń", "ş"};
    word name = random_letters(random, place_name_length(random, index));
    name.text[0] += 'A' - 'a';
    if (name.length >= 9 && random_below(random, 5) < 2) {
        uint32_t space = 3 + random_below(random, name.length - 6);
        name.text[space] = ' ';
        name.text[space + 1] += 'A' - 'a';
    }
    if (random_below(random, 16) == 0)
        memcpy(name.text + 1, accented[random_below(random, sizeof accented / sizeof *accented)],
               2);
    return name;
}

// Never 0, which marks a free slot.
static uint64_t fingerprint(const word *key) {
    uint64_t hash = 0;
    for (size_t i = 0; i < key->length; i++)
        hash = hash * 0x100000001B3u + (uint8_t)key->text[i];
    return mix_bits(hash) | 1;
}

// Two keys with one fingerprint only cost another draw, so the set need not hold the keys.
static bool add_if_new(uint64_t *slots, size_t slot_count, uint64_t print) {
    for (size_t slot = print % slot_count; slots[slot] != print; slot = (slot + 1) % slot_count) {
        if (slots[slot] == 0) {
            slots[slot] = print;
            return true;
        }
    }
    return false;
}

static const word *make_distinct(random_stream *random, uint32_t count, key_maker *make_key) {
    size_t slot_count = 2 * (size_t)count + 1;
    uint64_t *slots = map_huge_pages(slot_count * sizeof *slots);
    word *keys = map_huge_pages(count * sizeof *keys);
    for (uint32_t i = 0; i < count; i++) {
        do
            keys[i] = make_key(random, i);
        while (!add_if_new(slots, slot_count, fingerprint(&keys[i])));
    }
    return keys;
}

const word *make_words(random_stream *random, uint32_t count) {
    return make_distinct(random, count, make_word);
}

const word *make_place_names(random_stream *random, uint32_t count) {
    return make_distinct(random, count, make_place_name);
}
