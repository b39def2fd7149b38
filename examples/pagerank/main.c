// Ranks the nodes of a graph by PageRank, over -D rounds=N (20) with -D damping=D (0.85).
#include "../formats/read.h"

void wm_main(wm_flow *flow) {
    int64_t rounds = wm_flow_param_int(flow, "rounds", 20, 0, INT32_MAX);
    wm_flow_param_double(flow, "damping", 0.85, 0, 1); // Checked here, and used by spread.c.
    read_graph(flow);
    wm_step(flow, "start.c", "edges", "stated", "pages");
    wm_step(flow, "reverse.c", "edges", "edges");
    for (int64_t round = 0; round < rounds; round++)
        if (!wm_step(flow, "spread.c", "edges", "pages", "pages"))
            return;
    wm_step(flow, "print.c", "pages", "output");
}
