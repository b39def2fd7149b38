/* The CPython process that has imported a job. It translates the job, and forks a worker for each
 * thread whose calls give up. python/warpmill/_jobs/server.py is the other side. */
#ifndef WM_COMPILE_PYTHON_H
#define WM_COMPILE_PYTHON_H

#include "compile/cache.h"

#include <pthread.h>
#include <sys/types.h>

typedef struct {
    wm__buffer code;      /* It follows the runtime in src/job/python. */
    wm__buffer constants; /* For the calls. */
    wm__buffer identity;  /* A digest of all that makes it this job. */
    wm__buffer host_only; /* Why it cannot run on a GPU, or empty. */
    wm__strings macros, notices, parameters, sides;
} wm__translation;

typedef struct {
    const char *name;
    pid_t server;
    int control;
    wm__translation translation;
    pthread_mutex_t lock;
    WM__ARRAY(int) idle; /* The sockets of workers. */
} wm__python;

/* How a wait for CPython learns that it should end. */
typedef struct {
    wm_status (*check)(const void *context);
    const void *context;
} wm__patience;

/* `settings` has a letter and texts for each: P, a parameter's name and value; S, those of side
 * data; or T, nothing and the separator. Each text ends in NUL. C alone says that no run follows.
 * `program` may be NULL. Close it even after a failure. */
wm_status wm__python_open(const wm__cache *cache, const char *program, const char *path,
                          const wm__buffer *settings, wm__patience patience, wm__python **python);
/* Ends the server and its workers. Accepts NULL. */
void wm__python_close(wm__python *python);

/* From any thread. Replaces the requests with their replies. */
wm_status wm__python_ask(wm__python *python, wm__patience patience, wm__buffer *message);

#endif
