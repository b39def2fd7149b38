#include <warpmill/array.h>

void wm_main(wm_flow *flow) {
    wm_array *sums = wm_array_create(wm_flow_queue(flow), WM_INT64, WM_SHAPE(10), NULL);
    wm_kernel *mix = wm_kernel_create(wm_flow_queue(flow), "mix.c", "mix");
    wm_step(flow, "make.c", "x");
    for (int round = 0; round < 3; round++) {
        wm_launch(mix, WM_SHAPE(10), sums, wm_flow_get_array(flow, "x", WM_INT64, NULL));
        wm_step(flow, "add.c", "x", "x");
        wm_flow_define(flow, "amount", "%d", (int)wm_flow_counter(flow, "Odd"));
    }
    wm_array_save(sums, "output/sums.npy");
    wm_flow_output(flow, "x");
}
