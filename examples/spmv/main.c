// Multiplies a sparse matrix by a vector: the second input, or else all ones.
#include "../formats/read.h"

void wm_main(wm_flow *flow) {
    bool has_vector = wm_flow_input_count(flow) > 1;
    table_size vector = has_vector ? read_cells(flow, "input2", "vector") : (table_size){0};
    if (wm_flow_input_count(flow) > 2)
        wm_flow_fail(flow, "it takes one or two inputs: a matrix, and perhaps a vector");
    if (vector.columns > 1)
        blame(flow, "input2", "a vector has one number on each line");
    file_layout matrix = open_graph(flow, "input1", true);
    if (matrix.has_text && !matrix.has_weights)
        blame(flow, "input1", "expected a number for each edge's weight, after its two nodes");
    if (has_vector && matrix.is_market && matrix.columns != vector.rows)
        blame(flow, "input1",
              "the matrix has %" PRId64 " columns, but the vector %" PRId64 " numbers",
              matrix.columns, vector.rows);
    wm_flow_constant(flow, "HAS_VECTOR", has_vector);
    wm_step(flow, "multiply.c", "input1", "stated", "output");
    check_entries(flow, "input1", matrix);
}
