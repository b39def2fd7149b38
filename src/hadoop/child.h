/* Runs one program: feeds it, and takes its output and errors, on one thread that never blocks. */
#ifndef WM_HADOOP_CHILD_H
#define WM_HADOOP_CHILD_H

#include "hadoop/feeder.h"
#include "hadoop/guard.h"
#include "hadoop/reporter.h"
#include "hadoop/writer.h"

/* The programs under way. Each leads a process group, so that what it starts ends with it. */
typedef struct {
    pthread_mutex_t lock;
    pid_t groups[WM__MOST_WORKERS];
    bool is_closed;
    wm__guard guard;
} wm__children;

/* From any thread. No more can start. It allocates nothing. */
void wm__kill_children(wm__children *children);

enum { WM__CAUSE_BYTES = 256 };

typedef struct {
    const wm__streaming_plan *plan;
    const wm__command *command;
    char *const *environment;
    const char *folder;
    wm__feeder *feeder;
    wm__writer *writer; /* NULL drops the output. */
    wm__reporter *reporter;
    char cause[WM__CAUSE_BYTES]; /* How the program failed; empty if it did not. */
} wm__child;

/* A failure is warpmill's, or its input's, and not the program's. */
wm_status wm__run_child(wm__children *children, unsigned worker, wm__child *child);

#endif
