// What main.c learns from the tokenizer's file. Valid in main.c and in jobs.
#include <stdint.h>

enum { MOST_PATTERN_BYTES = 1023, MOST_ADDED_BYTES = 63 };

typedef struct {
    char pattern[MOST_PATTERN_BYTES + 1];
    int32_t uses_nfc, adds_space, ignores_merges, end_token, last_token;
} settings;

typedef struct {
    char text[MOST_ADDED_BYTES + 1];
} added_text;
