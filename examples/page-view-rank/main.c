// Lists the -D top=N (10) URLs of an access log that have the most distinct visitors.
#include <warpmill/flow.h>

void wm_main(wm_flow *flow) {
    int64_t top = wm_flow_param_int(flow, "top", 10, 0, INT32_MAX);
    wm_step(flow, "page-view-count", "input", "counts");
    wm_flow_top(flow, "counts", top, "counts");
    wm_flow_output(flow, "counts");
}
