// The steps with which a flow reads a number table or a graph.
#include "layout.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <warpmill/flow.h>

// Also leaves it as the dataset "layout", for the job that reads the input.
static inline file_layout find_layout(wm_flow *flow, const char *input) {
    file_layout found = {0};
    wm_flow_limit(flow, 10000);
    wm_step(flow, "../formats/layout.c", input, "layout");
    wm_flow_get_values(flow, "layout", &found, sizeof found, wm_flow_count(flow, "layout"));
    return found;
}

// Fails the flow for the shape of an input, which the message names.
__attribute__((format(printf, 3, 4))) static inline void blame(wm_flow *flow, const char *input,
                                                               const char *format, ...) {
    char mistake[256];
    va_list args;
    va_start(args, format);
    vsnprintf(mistake, sizeof mistake, format, args);
    va_end(args);
    find_layout(flow, input);
    wm_flow_define(flow, "mistake", "%s", mistake);
    wm_step(flow, "../formats/blame.c", input, "nothing");
    wm_flow_fail(flow, "%s", mistake); // It has no lines.
}

static inline int64_t find_width(wm_flow *flow, const char *input, int64_t most) {
    file_layout found = find_layout(flow, input);
    if (found.is_market)
        blame(flow, input, "this is a Matrix Market file; give a row of numbers on each line");
    if (found.width > most)
        blame(flow, input, "the table has %" PRId64 " columns, over the limit of %" PRId64,
              found.width, most);
    return found.width;
}

typedef struct {
    int64_t rows, columns;
} table_size;

static inline table_size read_cells(wm_flow *flow, const char *input, const char *cells) {
    int64_t width = find_width(flow, input, INT64_MAX);
    wm_step(flow, "../formats/cells.c", input, cells);
    return (table_size){width ? (int64_t)wm_flow_count(flow, cells) / width : 0, width};
}

// Also leaves the dataset "stated": a Matrix Market file's nodes, or only its rows.
static inline file_layout open_graph(wm_flow *flow, const char *input, bool only_rows) {
    wm_flow_define(flow, "is_graph", "1");
    file_layout found = find_layout(flow, input);
    wm_flow_define(flow, "is_graph", "0");
    if (found.is_market &&
        (found.width != 3 || found.rows < 0 || found.columns < 0 || found.entries < 0))
        blame(flow, input, "expected the matrix's size: its rows, columns and entries");
    if (found.mirror && found.rows != found.columns)
        blame(flow, input, "the matrix is symmetric, but not square");
    int64_t nodes = only_rows || found.rows > found.columns ? found.rows : found.columns;
    wm_flow_define(flow, "rows", "%" PRId64, found.is_market ? nodes : 0);
    wm_step(flow, "../formats/stated.c", "stated");
    return found;
}

// After the step that read the graph.
static inline void check_entries(wm_flow *flow, const char *input, file_layout graph) {
    int64_t entries = wm_flow_counter(flow, "Matrix entries");
    if (graph.is_market && entries != graph.entries)
        blame(flow, input,
              "the matrix states %" PRId64 " entries, but %" PRId64
              " were read; give the whole file, with no --limit or --skip-bad",
              graph.entries, entries);
}

// Leaves the datasets "edges" and "stated".
static inline void read_graph(wm_flow *flow) {
    file_layout graph = open_graph(flow, "input", false);
    wm_step(flow, "../formats/edges.c", "input", "edges");
    check_entries(flow, "input", graph);
}
