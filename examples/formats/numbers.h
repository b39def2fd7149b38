// Reads the lines of a number table or a graph, once a flow has found the layout.
#include "fields.h"

#include <ctype.h>
#include <math.h>

WM_SIDE(layout, wm_none, file_layout);

static file_layout layout_of(wm_task *task) {
    file_layout found = {};
    wm_side_at(task, layout, 0, NULL, &found);
    return found;
}

static bool repeats_header(wm_task *task, wm_bytes line, header_names first) {
    header_names own = names_in(task, line);
    if (own.in_any_order == first.in_any_order && own.in_order != first.in_order)
        wm_fail(task,
                "\"%.200s\" has the first header's columns in another order; give all files "
                "the same order",
                line);
    return own.in_order == first.in_order;
}

// Only one file's first row is known. Near the top of another, a title or a header is a line that
// could not be a row with a mistake in it.
static bool is_title_or_header(wm_task *task, wm_bytes line, file_layout file) {
    enum { BYTE_ORDER_MARK = 3, MOST_TITLE_BYTES = 4096 };
    uint64_t offset = wm_offset(task);
    if (file.is_market || offset >= file.start + MOST_TITLE_BYTES)
        return false;
    if (file.width && offset < file.past_header && file_of(task) == file.header_file)
        return true;
    int64_t numbers, count = count_fields(line, &numbers);
    if (numbers == count)
        return false;
    if (file.past_header && numbers == 0 && repeats_header(task, line, file.header))
        return true;
    // One row of a single number is as short as the mark.
    bool is_first = offset == 0 || (offset == BYTE_ORDER_MARK && (file.start || file.width > 1));
    if (offset >= file.start && !is_first)
        return false;
    fields all = fields_of(line);
    wm_bytes first = {};
    next_field(&all, &first);
    bool is_above_header = is_first || !file.past_header || offset < file.past_header;
    if (!file.width || count == file.width || !is_above_header)
        return numbers == 0;
    // A title may start with a year, if words follow.
    return !is_numeric(first) || (file.past_header && numbers == 1 && count > 2);
}

static bool holds_no_data(wm_task *task, wm_bytes line) {
    file_layout file = layout_of(task);
    if (is_empty_or_comment(line)) {
        if (is_banner(task, line) && (!file.is_market || file_of(task) != file.header_file))
            wm_fail(task, "a Matrix Market file starts here, after other lines; give it alone");
        return true;
    }
    if (!is_title_or_header(task, line, file))
        return false;
    wm_count(task, "Titles and headers", 1);
    return true;
}

static void refuse_decimal_commas(wm_task *task, fields read, wm_bytes line) {
    if (read.has_comma && read.has_other_gap)
        wm_reject(
            task,
            "\"%.200s\" has commas beside other separators; if they are decimal commas, write "
            "points",
            line);
}

static double number_in(wm_task *task, wm_bytes field) {
    double number;
    if (!wm_parse_double(field, &number) || !isfinite(number))
        wm_reject(
            task,
            "expected a number, but found \"%.200s\"; mend the line, or start it with # to skip it",
            field);
    return number;
}

// ---- Number tables ----

// False for a line that is not a row. A row has as many numbers as the first.
static bool open_row(wm_task *task, wm_bytes line, fields *row) {
    if (holds_no_data(task, line))
        return false;
    fields all = *row = fields_of(line);
    int64_t count = 0, width = layout_of(task).width;
    for (wm_bytes field; next_field(&all, &field);)
        count++;
    refuse_decimal_commas(task, all, line);
    if (count == width)
        return true;
    for (wm_bytes field; next_field(row, &field);)
        number_in(task, field);
    wm_reject(task, "this row has %d numbers, but the first has %d", count, width);
}

static double next_number(wm_task *task, fields *row) {
    wm_bytes field = {};
    next_field(row, &field);
    return number_in(task, field);
}

// ---- Graphs ----

typedef struct {
    int64_t from, to;
    double weight;
} edge;

static int64_t node_in(wm_task *task, wm_bytes field, int64_t least, int64_t most) {
    int64_t node;
    if (!wm_parse_int(field, &node) || node < least || node > most)
        wm_reject(
            task,
            "the node \"%.200s\" is out of range, or not a whole number; it must be from %d to %d",
            field, least, most);
    return node;
}

// Beside text the fields cannot be counted, so 2,9 between semicolons would be read as 2.
static double weight_in(wm_task *task, wm_bytes line, wm_bytes from, wm_bytes weight) {
    wm_bytes before = wm_slice(line, from.data - line.data, weight.data - line.data);
    wm_bytes after = wm_slice(line, weight.data + weight.size - line.data, line.size);
    bool goes_on = after.size > 1 && after.data[0] == ',' && isdigit((uint8_t)after.data[1]);
    refuse_decimal_commas(task, {{}, goes_on, !wm_contains(before, ",")}, line);
    return number_in(task, weight);
}

// Returns how many edges the line stands for: up to two, if the matrix is symmetric. In an edge
// list, the second node is at least `least_to`, and the weight is 1 unless it `weighs`.
static int parse_edges(wm_task *task, wm_bytes line, int64_t least_to, bool weighs, edge found[2]) {
    file_layout file = layout_of(task);
    if (holds_no_data(task, line) || (file.is_market && wm_offset(task) == file.start))
        return 0;
    fields all = fields_of(line);
    wm_bytes from = {}, to = {}, third = {};
    bool has_nodes = next_field(&all, &from) && next_field(&all, &to);
    int64_t count = 2 + next_field(&all, &third);
    int64_t wanted = file.is_market ? 2 + file.has_weights : file.width > 2 ? file.width : 2;
    // Text may hold any separator, so it cannot be counted.
    if (file.has_text)
        wanted = 3;
    for (wm_bytes field; !file.has_text && next_field(&all, &field);)
        count++;
    if (!file.has_text)
        refuse_decimal_commas(task, all, line);
    if (!has_nodes || count != wanted)
        wm_reject(task, "expected two nodes%s, but found \"%.200s\"",
                  wanted == 2                     ? ""
                  : wanted == 3 && !file.has_text ? " and a weight"
                                                  : " and the columns that the first edge has",
                  line);
    found[0].from = node_in(task, from, file.is_market, file.is_market ? file.rows : INT64_MAX);
    found[0].to =
        node_in(task, to, file.is_market ? 1 : least_to, file.is_market ? file.columns : INT64_MAX);
    bool has_weight = file.has_weights && (weighs || file.is_market);
    found[0].weight = has_weight ? weight_in(task, line, from, third) : 1;
    if (file.is_market)
        wm_count(task, "Matrix entries", 1);
    found[1].from = found[0].to, found[1].to = found[0].from;
    found[1].weight = (double)file.mirror * found[0].weight;
    return file.mirror && found[0].from != found[0].to ? 2 : 1;
}

static int read_edges(wm_task *task, wm_bytes line, int64_t least_to, edge found[2]) {
    return parse_edges(task, line, least_to, true, found);
}
