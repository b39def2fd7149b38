/* One stage of a Streaming run on the host: a task for each share, on all cores. */
#ifndef WM_HADOOP_TASKS_H
#define WM_HADOOP_TASKS_H

#include "engine/output/parts.h"
#include "hadoop/child.h"
#include "hadoop/workspace.h"

typedef struct {
    wm_run *run;
    /* The run's own. */
    wm__exec *exec;
    wm__run_inputs *input;
    wm__run_output *output;

    wm__streaming_plan plan;
    wm__workspace workspace;
    wm__children children;
    /* Where stages leave their text. Not the workspace itself, whose lock they would wait for. */
    char texts[PATH_MAX];
    wm__buffer held; /* A wm__scratch for each part of the sorted text, if that has no files. */
    atomic_int_fast64_t hold_capacity;
    wm__output *stage;     /* The text that tasks are writing, under the run's lock. */
    wm__buffer recipients; /* Of those texts, in a run with keys. */
    pthread_mutex_t ticket_lock;
    unsigned workers; /* Of each rank. */
    uint64_t maps;
    uint64_t text_bytes; /* What the latest stage wrote. */
    wm__buffer reported; /* Counters, under the run's lock. */
} wm__streaming;

typedef struct {
    atomic_uint_fast64_t launched, failed, records, lines, bytes_read, bytes_written;
} wm__task_totals;

typedef struct {
    wm__streaming *job;
    const wm__command *command; /* Unless it is a program, lines pass as they are. */
    bool reads_inputs;          /* Any other stage removes each file that it has read. */
    wm__buffer shares;
    wm__output *folder; /* The run's, or the stage's. */
    wm__writing writing;

    atomic_uint_fast64_t taken;
    wm__task_totals totals;
} wm__tasks;

wm_status wm__run_tasks(wm__tasks *tasks);
/* Only removes the shares' files, which takes one thread a second for each 10 GB. */
wm_status wm__remove_shares(wm__tasks *tasks);

/* ---- ranks.c ---- */

/* Settles the number of workers, and the folder and the key of the texts. */
wm_status wm__begin_streaming_together(wm__streaming *job);
/* Adds up the programs' counters, and leaves nothing but the output in its folder. */
wm_status wm__end_streaming_together(wm__streaming *job);
/* From any worker. A number past the last share means that none is left. */
wm_status wm__take_task(wm__tasks *tasks, uint64_t *task);
/* Waits for all ranks, and makes the totals theirs. */
wm_status wm__add_up_tasks(wm__tasks *tasks);

/* ---- environment.c ---- */

enum { WM__ID_BYTES = 96 };

typedef struct {
    const wm__tasks *tasks;
    uint64_t index, number;
    char name[WM__ID_BYTES];
    wm__attempt_folders folders;
} wm__task_attempt;

void wm__name_attempt(wm__task_attempt *attempt);
/* Strings, and NULL after them. */
wm_status wm__make_environment(const wm__task_attempt *attempt, wm__strings *variables);

/* ---- paths.c ---- */

/* Makes bare inputs, and a bare output, those of fs.defaultFS if that is remote. */
wm_status wm__qualify_paths(wm_run *run, const char **output);

/* ---- side_files.c ---- */

/* Moves what a task wrote into its own output folder to the run's. */
wm_status wm__promote_side_files(wm__run_output *output, const char *folder);

#endif
