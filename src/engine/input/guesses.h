/* Cuts of CSV that are guesses, because no quote was in sight.
 *
 * To follow the quotes from the file's start would be one thread's work. So the split that ends in
 * a guess checks it, once its text is on a device, and later splits wait for that before they map.
 * After a wrong guess those are dropped, and the splitter goes back and stops guessing. */
#ifndef WM_ENGINE_INPUT_GUESSES_H
#define WM_ENGINE_INPUT_GUESSES_H

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    uint64_t made; /* Under the splitter's lock. */
    bool are_over; /* Likewise. */

    pthread_mutex_t lock;
    pthread_cond_t changed;
    uint64_t confirmed;
    bool has_failed; /* The next was wrong, or will never be checked. */
} wm__guesses;

#define WM__GUESSES_INITIALIZER                                                                    \
    { .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER }

/* Whether the first `count` were right. It waits until that is known. */
bool wm__await_guesses(wm__guesses *guesses, uint64_t count);
/* Of the first that is not yet confirmed. */
void wm__judge_guess(wm__guesses *guesses, bool is_right);

#endif
