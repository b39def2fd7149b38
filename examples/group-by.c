// Summarises a table's -D value=COLUMN for each -D key=COLUMN. It reads CSV, TSV or JSON.
// Prints key, count, sum, min, max and mean. As in SQL, an empty value is left out of them all.
#include <math.h>
#include <warpmill/job.h>

typedef struct {
    int64_t count;
    double sum, min, max;
} summary;

WM_PAIRS(wm_bytes, summary);

static void read_row(wm_task *task, wm_bytes row) {
    wm_bytes key = "";
    double value;
    summary one = {0, 0, INFINITY, -INFINITY};
    if (!wm_field(task, wm_param(task, "key"), &key))
        wm_count(task, "Rows with no key", 1);
    if (wm_field_number(task, wm_param(task, "value"), &value) && !isnan(value))
        one.count = 1, one.sum = one.min = one.max = value;
    else
        wm_count(task, "Rows with no value", 1);
    wm_emit(task, key, one);
}

static void merge(summary *into, const summary *from) {
    into->count += from->count;
    into->sum += from->sum;
    into->min = fmin(into->min, from->min);
    into->max = fmax(into->max, from->max);
}

// A key stays one field of one line.
static wm_bytes escape(wm_task *task, wm_bytes key) {
    char *text = wm_scratch(task, char, 2 * key.size);
    wm_bytes escaped = {text, 0};
    for (size_t i = 0; i < key.size; i++) {
        char byte = key.data[i];
        char letter = byte == '\t' ? 't' : byte == '\n' ? 'n' : byte == '\r' ? 'r' : byte;
        if (letter != byte || byte == '\\')
            text[escaped.size++] = '\\';
        text[escaped.size++] = letter;
    }
    return escaped;
}

static void print_group(wm_task *task, wm_bytes key, wm_values *summaries) {
    summary all = {0};
    wm_next_value(summaries, &all);
    if (all.count)
        wm_printf(task, "%s\t%d\t%s\t%s\t%s\t%s\n", escape(task, key), all.count, all.sum, all.min,
                  all.max, all.sum / (double)all.count);
    else
        wm_printf(task, "%s\t0\t\t\t\t\n", escape(task, key));
}

WM_JOB(.table = true, .needs_fields = true, .map = read_row, .combine = merge,
       .reduce = print_group);
