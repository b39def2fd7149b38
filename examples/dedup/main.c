// Keeps the first row of each text in -D field=text, and any row that has none.
#include <warpmill/flow.h>

void wm_main(wm_flow *flow) {
    wm_step(flow, "first.c", "input", "firsts");
    wm_step(flow, "keep.c", "input", "output");
}
