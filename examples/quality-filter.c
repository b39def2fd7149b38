// Keeps the rows whose -D field=text passes Gopher's rules and C4's, and counts what each drops.
// -D rules=quality,repetition,c4 chooses among them. docs/corpus.md lists their thresholds.
#include "corpus-headers/c4.h"
#include "corpus-headers/quality.h"
#include "corpus-headers/repetition.h"

static bool is_chosen(wm_task *task, wm_bytes wanted) {
    wm_bytes rest = wm_param(task, "rules", "quality,repetition,c4");
    bool found = false;
    for (wm_bytes name; wm_next_field(&rest, ',', &name);) {
        name = wm_trim(name);
        if (!wm_equal(name, "quality") && !wm_equal(name, "repetition") && !wm_equal(name, "c4"))
            wm_fail(task, "-D rules takes quality, repetition and c4, not \"%s\"", name);
        found |= wm_equal(name, wanted);
    }
    return found;
}

// The first rule that the text breaks, or NULL. The slowest rules come last.
static const char *find_broken_rule(wm_task *task, wm_bytes text) {
    const char *rule = is_chosen(task, "quality") ? check_quality(task, text) : NULL;
    if (!rule && is_chosen(task, "c4"))
        rule = check_c4(task, text);
    if (!rule && is_chosen(task, "repetition"))
        rule = check_repetition(task, text);
    return rule;
}

static void filter(wm_task *task, wm_bytes row) {
    wm_bytes text;
    const char *rule = read_text(task, &text) ? find_broken_rule(task, text) : "no text";
    if (rule)
        wm_count(task, wm_format(task, "Dropped: %s", rule), 1);
    else
        keep_row(task, row);
}

WM_JOB(.table = true, .keeps_format = true, .needs_fields = true, .map = filter);
