// Summarises a table's -D value=COLUMN for each -D key=COLUMN,... It reads any kind of table.
// Writes the keys, count, sum, min, max and mean, or with no value the keys and their count of
// rows. As in SQL, an empty value is left out of them all.
#include <math.h>
#include <warpmill/job.h>

typedef struct {
    int64_t count;
    double sum, min, max;
    uint64_t strings; // A bit for each key that some row has as a string.
} summary;

WM_PAIRS(wm_bytes, summary);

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

// Two commas stand for one in a name.
static bool next_name(wm_task *task, wm_bytes *names, wm_bytes *name) {
    if (!wm_next_field(names, ',', name))
        return false;
    for (wm_bytes more; wm_starts_with(*names, ",");) {
        *names = wm_slice(*names, 1, names->size);
        wm_next_field(names, ',', &more);
        *name = wm_format(task, "%s,%s", *name, more);
    }
    return true;
}

static wm_bytes text_of(wm_task *task, wm_bytes name) {
    wm_bytes text = "";
    if (!wm_field(task, name, &text))
        wm_count(task, "Rows with no key", 1);
    return text;
}

// The start of the group's line.
static wm_bytes join_keys(wm_task *task, wm_bytes names) {
    wm_bytes name, all = {};
    while (next_name(task, &names, &name)) {
        wm_bytes key = escape(task, text_of(task, name));
        all = all.data ? wm_format(task, "%s\t%s", all, key) : key;
    }
    return all;
}

// Any keys after the 64th share its bit.
static uint64_t next_bit(uint64_t bit) {
    return bit << 1 ? bit << 1 : bit;
}

// The start of the group's row. Each key is a string, so that 1 in JSON meets 1 in CSV.
static wm_bytes copy_keys(wm_task *task, wm_bytes names, uint64_t *strings) {
    wm_bytes name, json, row = "";
    for (uint64_t bit = 1; next_name(task, &names, &name); bit = next_bit(bit)) {
        if (!wm_field_json(task, name, &json)) {
            wm_count(task, "Rows with no key", 1);
            row = wm_with_field(task, row, name, WM_NONE);
        } else if (wm_starts_with(json, "\"")) {
            *strings |= bit;
            row = wm_with_json(task, row, name, json);
        } else {
            row = wm_with_field(task, row, name, json);
        }
    }
    return row;
}

static wm_bytes restore_types(wm_task *task, wm_bytes keys, uint64_t strings) {
    wm_bytes names = wm_param(task, "key"), name, own, text, row = keys;
    for (uint64_t bit = 1; next_name(task, &names, &name); bit = next_bit(bit)) {
        wm_json_items members = wm_json_open(task, strings & bit ? "" : keys);
        for (wm_json_kind kind; (kind = wm_json_next(&members, &own, &text));)
            if (kind == WM_STRING && wm_equal(own, name))
                row = wm_with_json(task, row, name, text);
    }
    return row;
}

static void read_row(wm_task *task, wm_bytes row) {
    wm_bytes names = wm_param(task, "key"), value_name = wm_param(task, "value", {});
    summary one = {!value_name.data, 0, INFINITY, -INFINITY, 0};
    wm_bytes key = wm_writes_table(task)     ? copy_keys(task, names, &one.strings)
                   : wm_contains(names, ",") ? join_keys(task, names)
                                             : text_of(task, names);
    double value;
    if (value_name.data && wm_field_number(task, value_name, &value) && !isnan(value))
        one.count = 1, one.sum = one.min = one.max = value;
    else if (value_name.data)
        wm_count(task, "Rows with no value", 1);
    wm_emit(task, key, one);
}

static void merge(summary *into, const summary *from) {
    into->count += from->count;
    into->sum += from->sum;
    into->min = fmin(into->min, from->min);
    into->max = fmax(into->max, from->max);
    into->strings |= from->strings;
}

// A key may have taken the name.
static wm_bytes free_name(wm_task *task, wm_bytes row, wm_bytes name) {
    wm_json_items columns = wm_json_open(task, row);
    for (wm_bytes taken; wm_json_next(&columns, &taken, NULL);) {
        if (wm_equal(wm_lower(task, taken), name)) {
            name = wm_format(task, "value_%s", name);
            columns = wm_json_open(task, row);
        }
    }
    return name;
}

static void write_row(wm_task *task, wm_bytes row, summary all, bool has_value) {
    const char *names[] = {"sum", "min", "max", "mean"};
    double numbers[] = {all.sum, all.min, all.max, all.sum / (double)all.count};
    row = wm_with_field(task, row, free_name(task, row, "count"), all.count);
    for (int i = 0; has_value && i < 4; i++) {
        wm_bytes name = free_name(task, row, names[i]);
        row = all.count ? wm_with_field(task, row, name, numbers[i])
                        : wm_with_field(task, row, name, WM_NONE);
    }
    wm_printf(task, "%s\n", row);
}

static void print_group(wm_task *task, wm_bytes key, wm_values *summaries) {
    bool has_value = wm_param(task, "value", {}).data;
    summary all = {0};
    wm_next_value(summaries, &all);
    if (wm_writes_table(task))
        return write_row(task, restore_types(task, key, all.strings), all, has_value);
    key = wm_contains(wm_param(task, "key"), ",") ? key : escape(task, key);
    if (!has_value)
        wm_printf(task, "%s\t%d\n", key, all.count);
    else if (all.count)
        wm_printf(task, "%s\t%d\t%s\t%s\t%s\t%s\n", key, all.count, all.sum, all.min, all.max,
                  all.sum / (double)all.count);
    else
        wm_printf(task, "%s\t0\t\t\t\t\n", key);
}

WM_JOB(.table = true, .needs_fields = true, .map = read_row, .combine = merge,
       .reduce = print_group);
