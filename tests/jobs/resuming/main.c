// Uses each kind of call that a rerun has to replay. Every result feeds the output.
#include <stdlib.h>
#include <warpmill/array.h>

enum { KEYS = 40 };

static int64_t play_round(wm_flow *flow, wm_array *sums, wm_kernel *mix, wm_data **held) {
    wm_queue *queue = wm_flow_queue(flow);
    int64_t values[KEYS];
    wm_step(flow, "add.c", "x", "x");
    wm_flow_get_values(flow, "x", values, sizeof *values, KEYS);
    values[0] += wm_flow_counter(flow, "Odd") + (int64_t)wm_flow_count(flow, "x");
    wm_flow_put_values(flow, "copy", values, sizeof *values, KEYS);
    wm_array *copy = wm_flow_get_array(flow, "copy", WM_INT64, NULL);
    wm_launch(mix, WM_SHAPE(KEYS), sums, copy);
    wm_array_destroy(copy);
    if (*held) {
        wm_array *earlier = wm_array_from_data(queue, *held, WM_INT64, "cyclic=3");
        wm_launch(mix, WM_SHAPE(KEYS), sums, earlier);
        wm_array_destroy(earlier);
        if (wm_data_get_values(*held, values, sizeof *values, 2) == WM_OK)
            wm_array_put(sums, 1, values, 2 * sizeof *values);
    }
    wm_data_destroy(*held);
    *held = wm_array_to_data(sums);
    wm_array_get(sums, 2, values, sizeof *values);
    return values[0] % 7;
}

void wm_main(wm_flow *flow) {
    wm_queue *queue = wm_flow_queue(flow);
    wm_array *sums = wm_array_create(queue, WM_INT64, WM_SHAPE(KEYS), NULL);
    wm_kernel *mix = wm_kernel_create(queue, "mix.c", "mix");
    wm_data *held = NULL;
    const char *rounds = getenv("ROUNDS");
    wm_step(flow, "add.c", "input", "x");
    for (int round = 0; round < (rounds ? atoi(rounds) : 4); round++) {
        wm_flow_define(flow, "amount", "%d", (int)play_round(flow, sums, mix, &held));
        if (round == 1)
            wm_array_save(sums, "output/early.npy");
        if (round == 0 && getenv("DETOUR"))
            wm_step(flow, "add.c", "x", "x");
    }
    wm_data_destroy(held);
    wm_array_save(sums, "output/late.npy");
    wm_flow_output(flow, "x");
}
