#include "engine/input/guesses.h"

bool wm__await_guesses(wm__guesses *guesses, uint64_t count) {
    if (!count)
        return true;
    pthread_mutex_lock(&guesses->lock);
    while (guesses->confirmed < count && !guesses->has_failed)
        pthread_cond_wait(&guesses->changed, &guesses->lock);
    const bool were_right = guesses->confirmed >= count;
    pthread_mutex_unlock(&guesses->lock);
    return were_right;
}

void wm__judge_guess(wm__guesses *guesses, bool is_right) {
    pthread_mutex_lock(&guesses->lock);
    guesses->confirmed += is_right;
    guesses->has_failed |= !is_right;
    pthread_cond_broadcast(&guesses->changed);
    pthread_mutex_unlock(&guesses->lock);
}
