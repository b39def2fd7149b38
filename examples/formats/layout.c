// Finds the layout in the first lines of a file.
#include "fields.h"

WM_PAIRS(wm_none, file_layout);
WM_OUTPUT(wm_none, file_layout);

static file_layout read_banner(wm_task *task, wm_bytes line) {
    enum { BANNER, OBJECT, FORMAT, FIELD, SYMMETRY, WORDS };
    wm_bytes rest = wm_lower(task, line), word[WORDS] = {};
    for (int i = 0; i < WORDS && wm_next_word(&rest, &word[i]);)
        i++;
    file_layout found = {};
    found.is_market = true;
    found.header_file = file_of(task);
    found.has_weights = wm_equal(word[FIELD], "real") || wm_equal(word[FIELD], "integer");
    found.mirror =
        wm_equal(word[SYMMETRY], "symmetric") - wm_equal(word[SYMMETRY], "skew-symmetric");
    if (!wm_equal(word[FORMAT], "coordinate") ||
        !(found.has_weights || wm_equal(word[FIELD], "pattern")) ||
        !(found.mirror || wm_equal(word[SYMMETRY], "general")))
        wm_fail(
            task,
            "cannot read \"%.200s\"; save the matrix as coordinate; real, integer or pattern; and "
            "general, symmetric or skew-symmetric",
            line);
    return found;
}

static void look(wm_task *task, wm_bytes line) {
    file_layout found = {};
    int64_t numbers, *sizes[] = {&found.rows, &found.columns, &found.entries};
    if (is_banner(task, line))
        wm_emit(task, WM_NONE, read_banner(task, line));
    if (is_empty_or_comment(line))
        return;
    fields all = fields_of(line);
    wm_bytes field = {};
    double weight;
    for (int i = 0; i < 3; i++)
        if (!next_field(&all, &field) || !wm_parse_int(field, sizes[i]))
            *sizes[i] = -1;
    int64_t count = count_fields(line, &numbers);
    bool is_edge = wm_param_int(task, "is_graph", 0) && found.rows >= 0 && found.columns >= 0;
    found.has_text = numbers > 0 && count != numbers;
    if (found.has_text && !is_edge)
        return;
    found.start = wm_offset(task);
    found.header = names_in(task, line);
    found.header_file = file_of(task);
    found.width = numbers ? count : 0;
    found.has_weights = count > 2 && wm_parse_double(field, &weight);
    wm_emit(task, WM_NONE, found);
}

static void keep_first(wm_task *task, wm_none key, wm_values *lines) {
    file_layout found = {}, line;
    for (bool is_first = true; !found.width && wm_next_value(lines, &line); is_first = false) {
        if (is_first && line.is_market)
            found = line;
        if (!found.is_market) {
            found.has_weights = line.has_weights;
            found.has_text = line.has_text;
        }
        if (line.width) {
            found.start = line.start, found.width = line.width;
        } else if (!found.is_market) {
            found.past_header = line.start + 1;
            found.header = line.header;
            found.header_file = line.header_file;
        }
        found.rows = line.rows, found.columns = line.columns, found.entries = line.entries;
    }
    wm_write(task, key, found);
}

WM_JOB(.map = look, .reduce = keep_first);
