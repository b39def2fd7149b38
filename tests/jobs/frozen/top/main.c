// The most frequent word, all counts, and values of its own, as three outputs.
#include <warpmill/flow.h>

void wm_main(wm_flow *flow) {
    const double halves[] = {0.5, 1.5};
    wm_step(flow, "wordcount", "input", "counts");
    wm_flow_top(flow, "counts", 1, "best");
    wm_flow_output(flow, "best");
    wm_flow_output_to(flow, "counts", "all");
    wm_flow_put_values(flow, "halves", halves, sizeof *halves, 2);
    wm_flow_set_type(flow, "halves", "double");
    wm_flow_output_to(flow, "halves", "halves");
}
