/* Runs warpmill jobs from a program. The shortest use, without its checks:
 *
 *     wm_engine *engine;
 *     wm_job *job;
 *     wm_run *run;
 *     wm_engine_create(&engine);
 *     wm_job_create(engine, "wordcount.c", &job);
 *     wm_run_create(job, &run);
 *     wm_run_add_input(run, "books");
 *     if (wm_run_execute(run, "out") != WM_OK)
 *         fprintf(stderr, "%s\n", wm_last_error());
 *     wm_run_destroy(run);
 *     wm_job_destroy(job);
 *     wm_engine_destroy(engine);
 *
 * Destroy runs before their job, and jobs and data before their engine; each destroy accepts NULL.
 * Strings that you pass are copied. An engine and all that belongs to it serve one thread at a
 * time, except where a function says otherwise. The library never prints, exits or handles a
 * signal. It waits for the compiler as a child process, so SIGCHLD must not be ignored.
 */
#ifndef WARPMILL_H
#define WARPMILL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef enum {
    WM_OK,
    WM_EARGUMENT, /* An option, its value or the job's name is wrong. */
    WM_EINPUT,    /* An input is missing or is not what the job can read. */
    WM_EOUTPUT,   /* The output exists, or may not be replaced. */
    WM_EIO,       /* A system call failed. */
    WM_EPIPE,     /* Standard output's reader has gone. */
    WM_ENOMEM,
    WM_ECOMPILE, /* The job does not compile, or a compiler is missing. */
    WM_EJOB,     /* The job called wm_fail, or passed a limit. */
    WM_ECRASH,   /* The job crashed on the GPU, which this process cannot use again. */
    WM_EDEVICE,  /* The GPU is missing or failed. */
    WM_ESTOPPED, /* The run was cancelled. */
} wm_status;

/* Describes this thread's latest failure: its cause, its place and a remedy. */
const char *wm_last_error(void);
const char *wm_version(void);

/* Writes an input, with all its subfolders, to a file descriptor: decompressed, and each record of
 * a SequenceFile as a line. `identities` are files of age keys, and end with NULL; it may be NULL.
 */
wm_status wm_cat(const char *input, const char *const *identities, int fd);

/* ---- An engine holds the devices and their memory, for any number of runs. ---- */

typedef struct wm_engine wm_engine;

wm_status wm_engine_create(wm_engine **engine);
void wm_engine_destroy(wm_engine *engine);

/* Sets backend, threads, memory, gpu-memory, device (a GPU's number), exchange, policy, debug or
 * python (the program for jobs in Python), before the engine's first use. Options have the names
 * and values of the command's flags; a switch is "true" or "false". For debug, the process must
 * have started with the library at wm_sanitizer_path in LD_PRELOAD. */
wm_status wm_engine_set(wm_engine *engine, const char *option, const char *value);
wm_status wm_sanitizer_path(char *path, size_t size);

typedef enum {
    WM_NOTICE,  /* Something the user should know, such as why the CPU was chosen. */
    WM_LOG,     /* From the job's wm_log. */
    WM_WARNING, /* A notice that only this rank can give, so show it from every rank. */
    WM_FATAL,   /* A rank has stalled. The run fails, but may never return: abandon it, and exit. */
} wm_message_kind;

/* `receive` is called from any thread, one call at a time. */
void wm_engine_on_message(wm_engine *engine,
                          void (*receive)(void *context, wm_message_kind kind, const char *text),
                          void *context);

/* Reports on each thing that jobs need: what was found, or what is wrong and how to mend it. */
void wm_engine_inspect(wm_engine *engine,
                       void (*report)(void *context, const char *subject, bool usable,
                                      const char *text),
                       void *context);

/* ---- Engines that are joined run each job together, as its ranks. ----
 *
 * Join an engine before its first use. Every rank then makes the same calls with the same
 * arguments, and gets the same counters, values and status. See docs/cluster.md. */

/* `communicator` points to what MPI_Comm_c2f gives. With NULL: the ranks that mpirun or srun has
 * started, if there are any. */
wm_status wm_engine_join_mpi(wm_engine *engine, const int *communicator);
/* Engines of this process, each of which then needs a thread of its own. */
wm_status wm_engine_join_threads(wm_engine *const *engines, size_t count);
/* From 0. `ranks` may be NULL. A rank that has failed and cannot reach the others is 0 of 1. */
unsigned wm_engine_rank(const wm_engine *engine, unsigned *ranks);
/* Waits for all ranks to leave, and ends MPI if the engine started it. Ranks that still run jobs
 * fail with this thread's latest failure. Afterwards only destroy things. wm_engine_destroy does
 * this too. */
void wm_engine_leave(wm_engine *engine);

/* ---- A job is a C file written against job.h, a Python file, or several. ---- */

typedef struct wm_job wm_job;

/* `name` is a file's path, a flow's folder (see flow.h), an example's name, or a chain of those
 * joined by commas, in which each reads the result of the one before. The files are read and
 * compiled on first use. */
wm_status wm_job_create(wm_engine *engine, const char *name, wm_job **job);
/* A Hadoop Streaming job. Each run names its programs and the rest with wm_run_define, under the
 * names in docs/hadoop.md, and writes a folder. */
wm_status wm_job_create_streaming(wm_engine *engine, wm_job **job);
void wm_job_destroy(wm_job *job);

/* Defines a macro in the job, such as the length of an array, before the job's first use. */
wm_status wm_job_constant(wm_job *job, const char *name, int64_t value);

/* Compiles into the cache without running. `target` is "cpu" or a GPU architecture such as
 * "sm_90", which needs NVRTC but no GPU. */
wm_status wm_job_compile(wm_job *job, const char *target);

/* The files of the examples, from index 0: each NAME.c or NAME.py, the files of each flow NAME/,
 * and the headers they include. False after the last. The strings are static. */
bool wm_example_file(size_t index, const char **name, const char **text);

/* ---- Data is text or pairs that never change, for any number of runs to read. ----
 *
 * Pairs stay on the GPU while its budget lasts, then in the host's memory, then on disk. A run
 * keeps the data that it was given, so that may be destroyed at any time. */

typedef struct wm_data wm_data;

/* Bytes that are read as a file called `name` would be. They are not copied, and must outlast the
 * data and the runs that have it. */
wm_status wm_data_from_bytes(wm_engine *engine, const char *name, const void *bytes, size_t size,
                             wm_data **data);
/* Copies an array into pairs. The keys are uint64_t, from 0. A job may read the values as any type
 * of that size, up to 1 MiB, that has no wm_bytes. */
wm_status wm_data_from_values(wm_engine *engine, const void *values, size_t size, uint64_t count,
                              wm_data **data);
/* `count` neighbouring numbers or texts inside a value. */
typedef struct {
    char kind; /* As in NumPy: i, u, f or b for a number; S for a char array. */
    uint32_t bytes, offset, count;
} wm_value_field;

/* Gives pairs whose values have `size` bytes and these fields. Values of another type are converted
 * field by field, and numbered anew, if none changes by that. An array whose type was not known
 * takes this one, and jobs then get its values converted in the same way. With `size` 0, the one
 * field is repeated as often as the values need. */
wm_status wm_data_convert(wm_data *data, const wm_value_field *fields, size_t nfields, size_t size,
                          wm_data **converted);
/* A table, through Arrow's C stream interface: see docs/arrow.md. It takes the stream over, also if
 * it fails. One run can read it, once, and calls the stream from its threads, one at a time. */
struct ArrowArrayStream;
wm_status wm_data_from_arrow(wm_engine *engine, const char *name, struct ArrowArrayStream *stream,
                             wm_data **data);
void wm_data_destroy(wm_data *data);

/* The number of pairs, or of bytes in a text. */
uint64_t wm_data_count(const wm_data *data);
/* A text's bytes, with no terminator. They belong to the data. */
wm_status wm_data_get_bytes(wm_data *data, const char **bytes, size_t *size);
/* Copies the values of the first `count` pairs, which have `size` bytes each and no wm_bytes. */
wm_status wm_data_get_values(const wm_data *data, void *values, size_t size, uint64_t count);
/* A copy of a run's pairs or lines, as a stream that is the caller's and needs no engine. Its texts
 * are strings, or else binary; reading a string that is not UTF-8 fails. */
wm_status wm_data_to_arrow(const wm_data *data, bool as_binary, struct ArrowArrayStream *stream);

/* ---- A run is one execution of a job. ---- */

typedef struct wm_run wm_run;

wm_status wm_run_create(wm_job *job, wm_run **run);
void wm_run_destroy(wm_run *run);

/* A file, folder, named pipe, URL, glob, comma-separated list of those, or "-" for standard input.
 * A job with several maps takes one input for each, in order. */
wm_status wm_run_add_input(wm_run *run, const char *input);
wm_status wm_run_add_data(wm_run *run, wm_data *input);

/* Gives the job's WM_SIDE of that name its pairs: lines of text, named as an input is, or data. */
wm_status wm_run_set_side(wm_run *run, const char *name, const char *input);
wm_status wm_run_set_side_data(wm_run *run, const char *name, wm_data *data);

/* Sets any other option of the command's run, such as reducers or compress, or adds a temp-dir,
 * an identity or a recipient. conf is a file of Hadoop's settings, which defines those that are not
 * yet. Once a run has had a key, all of the engine's later runs encrypt their temporary files. Four
 * more are for `warpmill task`: task is map or reduce; task-parts is a map task's --reducers;
 * input-name is what standard input is called; and plain-input is a switch that decodes no input.
 */
wm_status wm_run_set(wm_run *run, const char *option, const char *value);

/* Sets a parameter of the job, which may also be a Hadoop setting. The last value counts. */
wm_status wm_run_define(wm_run *run, const char *name, const char *value);

/* Runs the job, once. `output` is a folder to create, or "-" for standard output. After a failure
 * that folder does not exist, or is unchanged if it did, unless the message says that only the
 * last sync failed. On S3 it may take the next run to put the old output back. */
wm_status wm_run_execute(wm_run *run, const char *output);

typedef enum {
    WM_AS_TEXT,  /* What the output's files would hold. */
    WM_AS_PAIRS, /* What the job emits or writes, unprinted. Text, if it declares no such pairs. */
} wm_form;

/* In place of wm_run_execute: keeps the result as data. */
wm_status wm_run_collect(wm_run *run, wm_form form, wm_data **result);

/* In place of running: writes a .tgz of the job, compiled as tasks, with the run's parameters, this
 * program and its libraries. Unpacked, that is a folder with WM_PACK_FILE, which wm_job_create
 * takes, and which needs no compiler. `targets` are as for wm_job_compile, and end with NULL; with
 * none, they are the usual GPUs if NVRTC is there. An engine can use one pack. */
wm_status wm_run_pack(wm_run *run, const char *archive, const char *const *targets);
#define WM_PACK_FILE "warpmill-pack.txt"

/* After a run: the counters in order, from index 0. False after the last. The strings
 * belong to the run. */
bool wm_run_counter_at(const wm_run *run, size_t index, const char **group, const char **name,
                       int64_t *value);

/* The counter of that name, the job's own before any other. One that nothing added to is 0. */
int64_t wm_run_counter(const wm_run *run, const char *name);

/* After a run: where its time went, from index 0, which is what limited it. False after the last.
 * The strings are static, and docs/profiling.md lists them. */
bool wm_run_time_at(const wm_run *run, size_t index, const char **activity, double *seconds);

/* What one rank did in one step, which is one job of a flow or chain, or the whole of any other. */
typedef struct {
    const char *job;                    /* Belongs to the run. */
    double start, seconds;              /* Of the step, from the run's start. */
    double map_seconds, reduce_seconds; /* Without the waits for other ranks. */
    uint64_t map_records, reduce_records, bytes_sent;
} wm_share;

#define WM_ALL_STEPS SIZE_MAX
/* After a run. Both count from 0; false after the last. The first 65,536 shares are kept, and
 * WM_ALL_STEPS gives the sum of all. */
bool wm_run_share_at(const wm_run *run, size_t step, unsigned rank, wm_share *share);

/* After a run: the device that ran it. */
const char *wm_run_device(const wm_run *run);

typedef enum { WM_STARTING, WM_MAPPING, WM_REDUCING, WM_FINISHED } wm_phase;

/* From any thread. The bytes are of the current phase; the total is 0 if it is unknown. */
wm_phase wm_run_progress(const wm_run *run, uint64_t *done_bytes, uint64_t *total_bytes);

/* `report` gets the same as the work goes on, from any thread, one call at a time. */
void wm_run_on_progress(wm_run *run,
                        void (*report)(void *context, wm_phase phase, uint64_t done_bytes,
                                       uint64_t total_bytes),
                        void *context);

/* From any thread or callback: the run fails with WM_ESTOPPED after the batches under way, and the
 * engine stays usable. */
void wm_run_cancel(wm_run *run);

/* From another thread, for a process about to exit: cancels, and removes the unfinished output at
 * once. It does not wait for the job's functions, which may never return. */
void wm_run_abandon(wm_run *run);

/* For the handler of SIGSEGV and its like. If this thread was in a job's function, says which and
 * on what input, and returns true. The engine's threads have alternate signal stacks. */
bool wm_describe_crash(char *text, size_t size);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
