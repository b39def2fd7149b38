/* Unicode's tables, as cmake/unicode_tables.c writes them and jobs read them. Valid as C and C++.
 */
#ifndef WM_JOB_TEXTS_TABLES_H
#define WM_JOB_TEXTS_TABLES_H

#include <stdint.h>

enum { WM__CHARACTERS = 0x110000, WM__BLOCK_CHARACTERS = 128 };

enum {
    WM__IS_SPACE = 1,
    WM__IS_WORD = 2,
    WM__IS_CASED = 4,
    WM__IGNORES_CASE = 8,
    /* Its quick check is not "yes". */
    WM__MAY_LEAVE_NFC = 16,
    WM__MAY_LEAVE_NFKC = 32,
};

typedef enum { WM__TO_LOWER, WM__TO_FOLDED, WM__TO_NFD, WM__TO_NFKD, WM__MAPPINGS } wm__mapping;

typedef struct {
    uint8_t category; /* The bit of its wm_category. */
    uint8_t combining_class;
    uint16_t flags;
    /* Places among the sequences, or 0 for the character itself. Hangul syllables have none. */
    uint16_t mapped[WM__MAPPINGS];
} wm__character_facts;

typedef struct {
    uint32_t first, second, composed;
} wm__composition;

/* The arrays follow this, at these offsets. */
typedef struct {
    uint32_t bytes;
    uint32_t indexes; /* uint16_t: for each character of each distinct block, its facts. */
    uint32_t facts;
    uint32_t sequences;    /* uint32_t: a length, and so many characters. */
    uint32_t compositions; /* In order. */
    uint32_t ncompositions;
    uint16_t blocks[WM__CHARACTERS / WM__BLOCK_CHARACTERS];
} wm__unicode_tables;

/* Hangul's syllables are numbered by their letters (section 3.12 of the standard). */
enum {
    WM__FIRST_SYLLABLE = 0xac00,
    WM__FIRST_LEAD = 0x1100,
    WM__FIRST_VOWEL = 0x1161,
    WM__NO_TAIL = 0x11a7,
    WM__LEADS = 19,
    WM__VOWELS = 21,
    WM__TAILS = 28,
    WM__SYLLABLES = WM__LEADS * WM__VOWELS * WM__TAILS,
};

#endif
