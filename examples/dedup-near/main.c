// Keeps the first row of each cluster of texts that are nearly the same, by MinHash.
// The defaults are FineWeb's: -D shingle=5 -D unit=word -D hashes=112 -D bands=14 -D normalize=1.
#include <string.h>
#include <warpmill/flow.h>

static void define_signature(wm_flow *flow) {
    const int64_t hashes = wm_flow_param_int(flow, "hashes", 112, 1, 10000);
    const int64_t bands = wm_flow_param_int(flow, "bands", 14, 1, 10000);
    const char *unit = wm_flow_param(flow, "unit", "word");
    if (!bands || hashes % bands)
        wm_flow_fail(flow, "-D hashes must be -D bands times a whole number");
    if (strcmp(unit, "word") != 0 && strcmp(unit, "character") != 0)
        wm_flow_fail(flow, "-D unit takes word or character, not \"%s\"", unit);
    wm_flow_constant(flow, "SHINGLE", wm_flow_param_int(flow, "shingle", 5, 1, 1000));
    wm_flow_constant(flow, "BY_WORDS", strcmp(unit, "word") == 0);
    wm_flow_constant(flow, "NORMALIZES", wm_flow_param_int(flow, "normalize", 1, 0, 1));
    wm_flow_constant(flow, "BANDS", bands);
    wm_flow_constant(flow, "BAND_HASHES", bands ? hashes / bands : 0);
}

void wm_main(wm_flow *flow) {
    define_signature(flow);
    wm_step(flow, "link.c", "input", "edges");
    wm_step(flow, "start.c", "edges", "parents");
    do
        wm_step(flow, "../components/hook.c", "edges", "parents", "parents");
    while (wm_flow_counter(flow, "Parents changed") > 0);
    wm_flow_drop(flow, "edges");
    wm_step(flow, "keep.c", "input", "output");
}
