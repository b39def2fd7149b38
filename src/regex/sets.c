#include "regex/sets.h"

#include "base/common.h"
#include "job/regex_program.h"

#include <stdlib.h>

void wm__re_add(wm__buffer *set, uint32_t first, uint32_t last) {
    wm__append(set, &(wm__re_interval){first, last}, sizeof(wm__re_interval));
}

static int compare_firsts(const void *a, const void *b) {
    return wm__order(((const wm__re_interval *)a)->first, ((const wm__re_interval *)b)->first);
}

void wm__re_tidy(wm__buffer *set) {
    wm__buffer_sort(set, sizeof(wm__re_interval), compare_firsts);
    wm__re_interval *kept = (wm__re_interval *)set->data;
    size_t count = 0;
    WM__EACH (wm__re_interval, interval, *set) {
        if (count && interval->first <= kept[count - 1].last + 1)
            kept[count - 1].last = wm__max(kept[count - 1].last, interval->last);
        else
            kept[count++] = *interval;
    }
    wm__resize(set, count * sizeof *kept);
}

void wm__re_negate(wm__buffer *set) {
    wm__buffer gaps = {.failed = set->failed};
    uint32_t next = 0;
    WM__EACH (wm__re_interval, interval, *set) {
        if (interval->first > next)
            wm__re_add(&gaps, next, interval->first - 1);
        next = interval->last + 1;
    }
    if (next <= WM__RE_LAST_CHARACTER)
        wm__re_add(&gaps, next, WM__RE_LAST_CHARACTER);
    wm__buffer_free(set);
    *set = gaps;
}

void wm__re_unite(wm__buffer *set, wm__buffer *other) {
    wm__append(set, other->data, other->size);
    set->failed |= other->failed;
    wm__buffer_free(other);
    wm__re_tidy(set);
}

void wm__re_intersect(wm__buffer *set, wm__buffer *other) {
    wm__re_negate(set);
    wm__re_negate(other);
    wm__re_unite(set, other);
    wm__re_negate(set);
}

void wm__re_fold_ascii(wm__buffer *set) {
    wm__buffer others = {0};
    for (uint32_t upper = 'A', lower = 'a'; upper <= 'Z'; upper++, lower++) {
        if (wm__re_contains(set, upper) || wm__re_contains(set, lower)) {
            wm__re_add(&others, upper, upper);
            wm__re_add(&others, lower, lower);
        }
    }
    wm__re_unite(set, &others);
}

static int locate(const void *key, const void *element) {
    uint32_t character = *(const uint32_t *)key;
    const wm__re_interval *interval = element;
    return (character > interval->last) - (character < interval->first);
}

bool wm__re_contains(const wm__buffer *set, uint32_t character) {
    return set->size && bsearch(&character, set->data, WM__LENGTH(*set, wm__re_interval),
                                sizeof(wm__re_interval), locate);
}
