/* What a run needs to get at its data: its keys, its credentials and its connections. */
#ifndef WM_STORAGE_ACCESS_H
#define WM_STORAGE_ACCESS_H

#include "base/buffer.h"

#include <pthread.h>
#include <stdatomic.h>

typedef struct {
    wm__buffer identities;
    const atomic_bool *stop; /* Once it is set, reading gives up sooner than wait. */

    pthread_mutex_t lock; /* For what follows, which is made on first use. */
    wm__buffer idle_connections;
    wm__strings links; /* Strings: whole https URLs, whose queries may be secret. */
    struct wm__aws *aws;
    struct wm__hdfs *hdfs;
    atomic_bool has_reached_server;
} wm__access;

#define WM__ACCESS_INITIALIZER(stop_flag)                                                          \
    { .stop = (stop_flag), .lock = PTHREAD_MUTEX_INITIALIZER }

void wm__access_free(wm__access *access);

#endif
