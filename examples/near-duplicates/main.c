// Finds documents that are nearly the same, by MinHash. Each line is a name, a tab and a text.
// Prints the pairs whose estimated similarity is at least -D threshold=T (0.8).
#include <warpmill/flow.h>

void wm_main(wm_flow *flow) {
    wm_step(flow, "sign.c", "input", "documents");
    wm_step(flow, "link.c", "documents", "linked");
    wm_step(flow, "count.c", "documents", "common");
    wm_step(flow, "rarest.c", "documents", "holders");
    wm_step(flow, "compare.c", "holders", "output");
}
