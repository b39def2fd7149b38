// Counts the triangles at each node of a graph, or at the -D top=N nodes that have the most.
// Each edge becomes an arc to its end of higher degree. A triangle then has one node with two arcs
// out, and even a hub has few.
#include "../formats/read.h"

void wm_main(wm_flow *flow) {
    int64_t top = wm_flow_param_int(flow, "top", -1, 0, INT64_MAX);
    read_graph(flow);
    wm_step(flow, "distinct.c", "edges", "edges");
    wm_step(flow, "degrees.c", "edges", "stated", "degrees");
    wm_step(flow, "orient.c", "edges", "arcs");
    wm_step(flow, "count.c", "arcs", "degrees", "triangles");
    if (top >= 0)
        wm_flow_top(flow, "triangles", top, "triangles");
    wm_flow_output(flow, "triangles");
}
