// Finds the distance from -D source=NODE (0) to each node of a graph that it reaches.
// This is Bellman and Ford's method, so it takes a round for each edge of the longest such path.
#include "../formats/read.h"

void wm_main(wm_flow *flow) {
    int64_t source = wm_flow_param_int(flow, "source", 0, 0, INT64_MAX);
    file_layout graph = open_graph(flow, "input", false);
    if (graph.has_text && !graph.has_weights)
        blame(flow, "input", "expected a number for each edge's weight, after its two nodes");
    wm_step(flow, "read.c", "input", "arcs");
    check_entries(flow, "input", graph);
    wm_step(flow, "start.c", "arcs", "stated", "distances");
    if (!wm_flow_count(flow, "distances"))
        wm_flow_fail(flow, "the graph has no node %" PRId64 "; name one with -D source=NODE",
                     source);
    for (uint64_t round = 1; wm_step(flow, "relax.c", "arcs", "distances", "distances"); round++) {
        if (!wm_flow_counter(flow, "Distances changed"))
            break;
        // A shortest path has fewer edges than there are nodes.
        if (round >= wm_flow_count(flow, "distances"))
            wm_flow_fail(flow, "the source reaches a cycle of negative weight");
    }
    wm_flow_output(flow, "distances");
}
