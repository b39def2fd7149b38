/* Gives whole splits to the CPU fallback while that is measured to be the faster. A GPU is seldom
 * the slower, so the CPU is not tried until the GPU has been slow. */
#ifndef WM_ENGINE_STAGES_GOVERNOR_H
#define WM_ENGINE_STAGES_GOVERNOR_H

#include "engine/call/arguments.h"

typedef struct {
    pthread_mutex_t lock;
    bool is_on;
    bool doubts_primary;  /* The job has a regular expression with no DFA. */
    double ns[WM__ROLES]; /* That a worker takes for a byte; 0 until it is known. */
    uint64_t timed;       /* Splits on the primary. */
    unsigned on_primary;  /* Workers. */
    bool has_begun_trial;
} wm__governor;

typedef enum {
    WM__TO_PRIMARY,
    WM__TO_FALLBACK,
    WM__TO_TRIAL /* Its first records go to the fallback. */
} wm__split_route;

void wm__governor_init(wm__governor *governor, const wm__call_inputs *inputs);
wm__split_route wm__route_split(wm__governor *governor, const wm__call_inputs *inputs,
                                uint64_t number);

/* Whether one core would make so many calls sooner than as many threads of the GPU. */
bool wm__has_few_calls(const wm__governor *governor, uint64_t calls);

void wm__time_split(wm__governor *governor, const wm__exec *exec, int role, double ns_per_byte);
void wm__end_split_route(wm__governor *governor, wm__split_route route);

#endif
