// Calls the functions on text and arrays. -D call=NAME says which, and each record has the
// arguments. Texts print in hex, each followed by a bar.
#include "../arguments.h"

typedef struct {
    wm_bytes word;
    int32_t place;
} placed;

static void print_texts(wm_task *task, const wm_bytes *texts, size_t count) {
    for (size_t i = 0; i < count; i++)
        wm_printf(task, "%x|", texts[i]);
}

static bool is_greater(const int64_t *a, const int64_t *b) {
    return *a > *b;
}

static void sort_words(wm_task *task, wm_bytes text) {
    placed *words = wm_scratch(task, placed, text.size + 1);
    int32_t count = 0;
    for (; wm_next_word(&text, &words[count].word); count++)
        words[count].place = -count;
    wm_sort(words, (size_t)count);
    for (int32_t i = 0; i < count; i++)
        wm_printf(task, "%d ", -words[i].place);
}

static void sort_numbers(wm_task *task, wm_bytes rest) {
    size_t count = (size_t)take_int(task, &rest);
    int64_t *numbers = wm_scratch(task, int64_t, count);
    for (size_t i = 0; i < count; i++)
        numbers[i] += take_int(task, &rest); // scratch starts as zeros
    wm_sort(numbers, count);
    for (size_t i = 0; i < count; i++)
        wm_printf(task, "%d ", numbers[i]);
    wm_sort(numbers, count, is_greater);
    for (size_t i = 0; i < count; i++)
        wm_printf(task, "%d ", numbers[i]);
}

static void call_on_text(wm_task *task, wm_bytes call, wm_bytes text, wm_bytes rest) {
    wm_bytes found[3];
    if (wm_equal(call, "words")) {
        while (wm_next_word(&text, found))
            print_texts(task, found, 1);
    } else if (wm_equal(call, "fields")) {
        while (wm_next_field(&text, ',', found))
            print_texts(task, found, 1);
    } else if (wm_equal(call, "split")) {
        size_t count = wm_split(text, ',', found, 3);
        print_texts(task, found, count < 3 ? count : 3);
        wm_printf(task, "%d", count);
    } else if (wm_equal(call, "split_log")) {
        print_texts(task, found, wm_split_log(text, found, 3));
    } else if (wm_equal(call, "change")) {
        size_t from = (size_t)take_int(task, &rest), to = (size_t)take_int(task, &rest);
        found[0] = wm_slice(text, from, to), found[1] = wm_trim(text);
        found[2] = wm_lower(task, text);
        print_texts(task, found, 3);
    } else if (wm_equal(call, "search")) {
        wm_bytes part = take_text(task, &rest);
        int order = wm_compare(text, part);
        wm_printf(task, "%d %d %d %d %d %d", (order > 0) - (order < 0), wm_equal(text, part),
                  wm_starts_with(text, part), wm_ends_with(text, part), wm_contains(text, part),
                  wm_find(text, part));
    } else if (wm_equal(call, "hash")) {
        size_t from = (size_t)take_int(task, &rest);
        uint64_t seed = (uint64_t)take_int(task, &rest);
        wm_printf(task, "%d", wm_hash(wm_slice(text, from, text.size), seed));
    } else {
        sort_words(task, text);
    }
}

static void answer(wm_task *task, wm_bytes rest) {
    wm_bytes call = wm_param(task, "call");
    if (wm_equal(call, "sort_numbers")) {
        sort_numbers(task, rest);
    } else if (wm_equal(call, "random")) {
        uint64_t state = (uint64_t)take_int(task, &rest);
        for (int i = 0; i < 3; i++)
            wm_printf(task, "%d ", wm_random(&state));
    } else {
        wm_bytes text = take_text(task, &rest);
        call_on_text(task, call, text, rest);
    }
    wm_printf(task, "\n");
}

WM_JOB(.map = answer);
