/* The warpmill command. It uses the library through warpmill.h alone. */
#ifndef WM_CLI_CLI_H
#define WM_CLI_CLI_H

#include <warpmill/warpmill.h>

#include <stdio.h>

enum { EXIT_FAILED = 1, EXIT_WRONG_CALL = 2 };

/* Each takes the arguments after its own name, and returns the exit status. */
int run_command(int count, char **args);
int streaming_command(int count, char **args);
int hadoop_command(int count, char **args);
int compile_command(int count, char **args);
int task_command(int count, char **args);
int pack_command(int count, char **args);
int new_command(int count, char **args);
int examples_command(int count, char **args);
int doctor_command(int count, char **args);

/* Whether the program was started under the name of a command of Hadoop's. */
bool is_called_hadoop(const char *program);

#define NO_MEMORY "out of host memory; free some and run again"

/* Print "warpmill: ..." on standard error, and return the exit status to go with it. */
int complain(int exit_status, const char *format, ...) __attribute__((format(printf, 2, 3)));
int report_failure(wm_status status);
/* Before the process ends. Returns its exit status. */
int flush_output(int exit_status);
int exit_status_for(wm_status status);

/* ---- debug.c ---- */

/* Starts the command again with AddressSanitizer loaded, unless it is. Returns 0 if it is. */
int ensure_sanitizer(const char *command, int count, char **args);

/* ---- gpus.c ---- */

/* Of several visible GPUs, leaves visible only the one that the fewest tasks use. Call it before
 * any other thread starts. Returns 0 or an exit status. */
int claim_gpu(bool quiet);
unsigned count_gpus(void);

/* ---- pipes/ ---- */

/* Hadoop Pipes gives its child no command, and at most the path of its -program. */
bool is_pipes_child(void);
/* `program` may be NULL. */
int serve_pipes(const char *program);

/* ---- watch.c ---- */

/* Handles signals from now on, and shows the run's progress on a terminal. Returns 0 or an exit
 * status. Call it before any other thread starts. `on_abandon` may be NULL. */
int start_watching(wm_run *run, bool show_progress, bool to_standard_output, bool debug,
                   void (*on_abandon)(void));
void hide_progress(void);
/* From any thread: tidies up, and ends the process. */
void end_stalled_run(void) __attribute__((noreturn));
/* Does not return if a signal has ended the run. */
void stop_watching(void);
void die_of(int signal_number) __attribute__((noreturn));

/* ---- progress.c ---- */

double seconds_now(void);
/* Fills a 16-byte array, and returns it. */
const char *format_bytes(double bytes, char *text);
/* From now on there is no bar, and the summary is in the form of log4j, in which tools look for it.
 */
void log_as_hadoop(void);
void draw_progress(const wm_run *run);
void erase_progress(void);
/* Prints a line on standard error, above the progress bar. */
void print_message(void *context, wm_message_kind kind, const char *text);
/* On a terminal it is short, unless `verbose`. */
void print_summary(const wm_run *run, const char *output, double seconds, bool verbose);
/* In its place. Returns 0, or an exit status. */
int print_json(const wm_run *run, const char *output, double seconds);

#endif
