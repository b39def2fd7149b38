// Joins two tables on -D key=COLUMN, or -D key=LEFT -D right=RIGHT where the names differ. With no
// key they have no header, and the first field is the key. -D by=BYTE (a tab) separates the output,
// and the fields of tables with no header.
#include <warpmill/job.h>

typedef struct {
    bool is_right;
    wm_bytes rest;
} row;

WM_PAIRS(wm_bytes, row);

static char separator(wm_task *task) {
    wm_bytes by = wm_param(task, "by", "\t");
    if (wm_equal(by, "\\t"))
        return '\t';
    if (by.size != 1)
        wm_fail(task, "-D by must be one byte; leave it out for a tab");
    return by.data[0];
}

static bool would_be_cut(wm_bytes field, char by) {
    bool is_cut = false;
    for (size_t i = 0; i < field.size; i++)
        is_cut |= field.data[i] == by || field.data[i] == '\n' || field.data[i] == '\r';
    return is_cut;
}

// A field that would otherwise be cut in two, or run on, gets quotes, by RFC 4180. For --format,
// which takes them off again, each does.
static size_t put_field(wm_task *task, char *to, wm_bytes field, char by) {
    bool needs_quotes =
        wm_writes_table(task) || wm_starts_with(field, "\"") || would_be_cut(field, by);
    size_t size = 0;
    if (needs_quotes)
        to[size++] = '"';
    for (size_t i = 0; i < field.size; i++) {
        if (needs_quotes && field.data[i] == '"')
            to[size++] = '"';
        to[size++] = field.data[i];
    }
    if (needs_quotes)
        to[size++] = '"';
    return size;
}

static wm_bytes as_field(wm_task *task, wm_bytes field, char by) {
    char *text = wm_scratch(task, char, 2 * field.size + 2);
    wm_bytes written = {text, put_field(task, text, field, by)};
    return written;
}

// All columns but one, with `by` between them. Rows of JSON differ in their members, so each is one
// field.
static wm_bytes other_columns(wm_task *task, wm_bytes line, int64_t skipped, char by) {
    wm_columns columns = {};
    wm_bytes name, field;
    size_t room = 0;
    while (wm_next_column(task, &columns, &name, &field) && !columns.is_json)
        room += 2 * field.size + 3;
    if (!room)
        return as_field(task, line, by);
    char *text = wm_scratch(task, char, room);
    wm_bytes all = {text, 0};
    wm_columns again = {};
    for (int64_t index = 0; wm_next_column(task, &again, &name, &field); index++) {
        if (index == skipped)
            continue;
        text[all.size++] = by;
        all.size += put_field(task, text + all.size, field, by);
    }
    return wm_slice(all, 1, all.size);
}

// As wm_field does, it prefers a name in the same letter case.
static int64_t find_column(wm_task *task, wm_bytes wanted) {
    wm_columns columns = {};
    wm_bytes name, field;
    int64_t found = -1;
    for (int64_t index = 0; wm_next_column(task, &columns, &name, &field); index++) {
        if (wm_equal(name, wanted))
            return index;
        if (name.size == wanted.size && wm_equal(wm_lower(task, name), wm_lower(task, wanted)))
            found = index;
    }
    return found;
}

// A line that is all one field is more likely to have another separator than to be a key alone.
static void check_separator(wm_task *task, wm_bytes line, char by) {
    bool is_given = wm_param(task, "by", {}).data;
    if (is_given && by == '\t')
        return;
    if (wm_contains(line, ",") || wm_contains(line, ";") || wm_contains(line, "\t"))
        wm_fail(task, "the line lacks the separator of its table; name that, as in -D by=,");
}

// Most rows can be passed on as they are written: those whose fields lie in them, one `by` apart.
// False for a row of empty fields.
static bool split_by_place(wm_task *task, wm_bytes line, char by, wm_bytes *key, bool *is_plain) {
    wm_columns columns = {};
    wm_bytes name, field;
    wm_next_column(task, &columns, &name, key);
    if (key->size == line.size)
        check_separator(task, line, by);
    size_t end = key->size, bytes = key->size;
    *is_plain = key->data == line.data;
    while (wm_next_column(task, &columns, &name, &field)) {
        *is_plain = *is_plain && field.data == line.data + end + 1 && line.data[end] == by;
        end += 1 + field.size;
        bytes += field.size;
    }
    return bytes > 0;
}

static void read_row(wm_task *task, wm_bytes line, bool is_right) {
    wm_bytes name = wm_param(task, "key", {}), key = {};
    char by = separator(task);
    bool is_plain = false;
    if (name.data && is_right)
        name = wm_param(task, "right", name);
    // An empty key is how CSV writes a null.
    if (name.data && !(wm_field(task, name, &key) && key.size)) {
        wm_count(task, "Rows with no key", 1);
        return;
    }
    if (!name.data && !split_by_place(task, line, by, &key, &is_plain))
        return;
    row own = {is_right, wm_slice(line, key.size + 1, line.size)};
    if (!is_plain || wm_writes_table(task))
        own.rest = other_columns(task, line, name.data ? find_column(task, name) : 0, by);
    wm_emit(task, key, own);
}

static void read_left(wm_task *task, wm_bytes line) {
    read_row(task, line, false);
}

static void read_right(wm_task *task, wm_bytes line) {
    read_row(task, line, true);
}

// Values come in input order, so the left rows are first. Seeking pairs them with the right rows
// without holding either.
static void pair_rows(wm_task *task, wm_bytes key, wm_values *rows) {
    char by = separator(task);
    uint64_t lefts = 0;
    row left, right;
    while (wm_next_value(rows, &left) && !left.is_right)
        lefts++;
    bool would_run_on = wm_starts_with(key, "\"") && wm_param(task, "key", {}).data;
    if (wm_writes_table(task) || would_run_on || would_be_cut(key, by))
        key = as_field(task, key, by);
    for (uint64_t i = 0; i < lefts; i++) {
        wm_seek_value(rows, i);
        wm_next_value(rows, &left);
        for (wm_seek_value(rows, lefts); wm_next_value(rows, &right);)
            wm_printf(task, "%s%c%s%c%s\n", key, by, left.rest, by, right.rest);
    }
}

WM_INPUT(left, read_left);
WM_INPUT(right, read_right);
WM_JOB(.table = true, .needs_fields = true, .header_param = "key", .separator_param = "by",
       .same_columns = true, .multiline = true, .reduce = pair_rows);
