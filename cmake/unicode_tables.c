/* Run by the build: writes ICU's facts about each character as a C file, whose array has the layout
 * of job/texts/tables.h. So nothing needs ICU afterwards. Usage: unicode-tables FILE */
#include "job/texts/tables.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unicode/uchar.h>
#include <unicode/unorm2.h>
#include <unicode/ustring.h>

enum { MOST_ITEMS = UINT16_MAX, MOST_UNITS = 64 };

static wm__unicode_tables head;
static uint16_t indexes[WM__CHARACTERS];
static wm__character_facts facts[MOST_ITEMS];
static uint32_t sequences[MOST_ITEMS];
static wm__composition compositions[MOST_ITEMS];
static uint32_t nblocks, nfacts, nsequences = 1;
static const UNormalizer2 *nfc, *nfd, *nfkd;

static void require(bool holds, const char *what) {
    if (holds)
        return;
    fprintf(stderr, "unicode-tables: cannot %s\n", what);
    exit(EXIT_FAILURE);
}

static bool is_syllable(UChar32 character) {
    return character >= WM__FIRST_SYLLABLE && character < WM__FIRST_SYLLABLE + WM__SYLLABLES;
}

static uint8_t category_of(UChar32 character) {
    static const char in_order[] = "LuLlLtLmLoMnMcMeNdNlNoPcPdPsPePiPfPoSmScSkSoZsZlZpCcCfCsCoCn";
    const char *name = u_getPropertyValueName(UCHAR_GENERAL_CATEGORY, u_charType(character),
                                              U_SHORT_PROPERTY_NAME);
    const char *found = name ? strstr(in_order, name) : NULL;
    require(found, "name a category");
    return (uint8_t)((found - in_order) / 2);
}

// A word's characters are those of Unicode's technical standard 18.
static uint16_t flags_of(UChar32 character) {
    const bool is_word = u_isUAlphabetic(character) ||
                         U_GET_GC_MASK(character) & (U_GC_M_MASK | U_GC_ND_MASK | U_GC_PC_MASK) ||
                         u_hasBinaryProperty(character, UCHAR_JOIN_CONTROL);
    return (u_isUWhiteSpace(character) ? WM__IS_SPACE : 0) | (is_word ? WM__IS_WORD : 0) |
           (u_hasBinaryProperty(character, UCHAR_CASED) ? WM__IS_CASED : 0) |
           (u_hasBinaryProperty(character, UCHAR_CASE_IGNORABLE) ? WM__IGNORES_CASE : 0) |
           (u_getIntPropertyValue(character, UCHAR_NFC_QUICK_CHECK) != UNORM_YES ? WM__MAY_LEAVE_NFC
                                                                                 : 0) |
           (u_getIntPropertyValue(character, UCHAR_NFKC_QUICK_CHECK) != UNORM_YES
                ? WM__MAY_LEAVE_NFKC
                : 0);
}

static int32_t widen(const UChar *units, int32_t size, UChar32 characters[MOST_UNITS]) {
    UErrorCode error = U_ZERO_ERROR;
    int32_t count;
    u_strToUTF32(characters, MOST_UNITS, &count, units, size, &error);
    require(U_SUCCESS(error), "read a mapping");
    return count;
}

static uint16_t add_mapping(UChar32 character, wm__mapping mapping) {
    UChar from[2], to[MOST_UNITS];
    UChar32 mapped[MOST_UNITS];
    UErrorCode error = U_ZERO_ERROR;
    int32_t size = 0;
    U16_APPEND_UNSAFE(from, size, character);
    size = mapping == WM__TO_LOWER ? u_strToLower(to, MOST_UNITS, from, size, "", &error)
           : mapping == WM__TO_FOLDED
               ? u_strFoldCase(to, MOST_UNITS, from, size, U_FOLD_CASE_DEFAULT, &error)
               : unorm2_normalize(mapping == WM__TO_NFD ? nfd : nfkd, from, size, to, MOST_UNITS,
                                  &error);
    require(U_SUCCESS(error), "map a character");
    const uint32_t count = (uint32_t)widen(to, size, mapped), place = nsequences;
    if (count == 1 && *mapped == character)
        return 0;
    nsequences += 1 + count;
    require(nsequences <= MOST_ITEMS, "hold so many mappings");
    sequences[place] = count;
    memcpy(sequences + place + 1, mapped, count * sizeof *mapped);
    return (uint16_t)place;
}

static void add_composition(UChar32 character) {
    UChar units[MOST_UNITS];
    UChar32 parts[MOST_UNITS];
    UErrorCode error = U_ZERO_ERROR;
    const int32_t size = unorm2_getRawDecomposition(nfc, character, units, MOST_UNITS, &error);
    require(U_SUCCESS(error), "decompose a character");
    if (size > 0 && widen(units, size, parts) == 2 &&
        unorm2_composePair(nfc, parts[0], parts[1]) == character)
        compositions[head.ncompositions++] =
            (wm__composition){(uint32_t)parts[0], (uint32_t)parts[1], (uint32_t)character};
}

// Only facts without a mapping can be the same as earlier ones.
static uint16_t add_facts(UChar32 character) {
    static uint16_t known[32][256][64];
    wm__character_facts own = {
        category_of(character), u_getCombiningClass(character), flags_of(character), {0}};
    const uint32_t sequences_before = nsequences;
    if (u_isdefined(character) && !U_IS_SURROGATE(character) && !is_syllable(character)) {
        for (int mapping = 0; mapping < WM__MAPPINGS; mapping++)
            own.mapped[mapping] = add_mapping(character, mapping);
        add_composition(character);
    }
    uint16_t *same = nsequences == sequences_before
                         ? &known[own.category][own.combining_class][own.flags]
                         : NULL;
    if (same && *same)
        return *same - 1;
    require(nfacts < MOST_ITEMS, "hold so many kinds of character");
    facts[nfacts++] = own;
    if (same)
        *same = (uint16_t)nfacts;
    return (uint16_t)(nfacts - 1);
}

static uint16_t add_block(uint32_t number) {
    uint16_t *own = indexes + (size_t)nblocks * WM__BLOCK_CHARACTERS;
    uint32_t same = 0;
    for (uint32_t i = 0; i < WM__BLOCK_CHARACTERS; i++)
        own[i] = add_facts((UChar32)(number * WM__BLOCK_CHARACTERS + i));
    while (memcmp(indexes + (size_t)same * WM__BLOCK_CHARACTERS, own,
                  WM__BLOCK_CHARACTERS * sizeof *own) != 0)
        same++;
    nblocks += same == nblocks;
    return (uint16_t)same;
}

static int compare_compositions(const void *a, const void *b) {
    const wm__composition *x = a, *y = b;
    return x->first != y->first ? (int)(x->first - y->first) : (int)(x->second - y->second);
}

static void print_words(FILE *file, const void *bytes, size_t size) {
    for (size_t at = 0; at < size; at += sizeof(uint32_t)) {
        uint32_t word;
        memcpy(&word, (const char *)bytes + at, sizeof word);
        fprintf(file, "%u,%s", word, at % 64 ? "" : "\n");
    }
}

int main(int count, char **arguments) {
    UErrorCode error = U_ZERO_ERROR;
    nfc = unorm2_getNFCInstance(&error);
    nfd = unorm2_getNFDInstance(&error);
    nfkd = unorm2_getNFKDInstance(&error);
    require(U_SUCCESS(error), "load ICU's data");
    for (uint32_t number = 0; number < WM__CHARACTERS / WM__BLOCK_CHARACTERS; number++)
        head.blocks[number] = add_block(number);
    qsort(compositions, head.ncompositions, sizeof *compositions, compare_compositions);
    head.indexes = sizeof head;
    head.facts = head.indexes + nblocks * WM__BLOCK_CHARACTERS * (uint32_t)sizeof *indexes;
    head.sequences = head.facts + nfacts * (uint32_t)sizeof *facts;
    head.compositions = head.sequences + nsequences * (uint32_t)sizeof *sequences;
    head.bytes = head.compositions + head.ncompositions * (uint32_t)sizeof *compositions;

    FILE *file = count == 2 ? fopen(arguments[1], "w") : NULL;
    require(file, "create the file");
    fprintf(file,
            "#include \"compile/embedded.h\"\n// Unicode %s\n"
            "const uint32_t wm__unicode_words[] = {\n",
            U_UNICODE_VERSION);
    print_words(file, &head, head.indexes);
    print_words(file, indexes, head.facts - head.indexes);
    print_words(file, facts, head.sequences - head.facts);
    print_words(file, sequences, head.compositions - head.sequences);
    print_words(file, compositions, head.bytes - head.compositions);
    fputs("};\n", file);
    require(!ferror(file) && fclose(file) == 0, "write the file");
    return EXIT_SUCCESS;
}
