/* A flow runs several jobs in a row, or one many times. It is a folder of job files and a main.c:
 *
 *     #include <warpmill/flow.h>
 *
 *     void wm_main(wm_flow *flow) {
 *         wm_step(flow, "read.c", "input", "labels");
 *         do
 *             wm_step(flow, "improve.c", "labels", "labels");
 *         while (wm_flow_counter(flow, "Changed") > 0);
 *         wm_flow_output(flow, "labels");
 *     }
 *
 * The folder runs wherever a job does. main.c is ordinary C11 with the whole C library, and runs
 * on the host: once, or under MPI once on each rank.
 *
 * Steps pass datasets by name. Three kinds of name are taken: "input" is all of the run's inputs,
 * "input1", "input2" and so on are each one of them, and "output" is its output, in which
 * "output/NAME" is a folder. A job's WM_SIDE is
 * the dataset of that name, or else the run's side data of that name. So is a step's input.
 *
 * With --checkpoint, a rerun starts main.c anew, and the calls that were saved return at once. So
 * it must make the same calls when it gets the same answers.
 *
 * The first failure sticks, and becomes the run's. After it these functions do nothing, and return
 * 0 or false, so a flow checks only what would keep a loop going.
 */
#ifndef WARPMILL_FLOW_H
#define WARPMILL_FLOW_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

typedef struct wm_flow wm_flow;

/* The flow defines this. */
void wm_main(wm_flow *flow);

/* wm_step(flow, JOB, INPUT..., RESULT), as on the command line. JOB is a file beside main.c, or an
 * example's name. The result replaces any dataset of its name, which may be one that the step
 * reads. It holds pairs if the job declares those that it writes, and otherwise text. */
#define wm_step(flow, ...) wm_flow_step(flow, (const char *const[]){__VA_ARGS__, NULL})
bool wm_flow_step(wm_flow *flow, const char *const *words);

/* Prints a dataset as the run's output. A flow does this once, or has one step with that result. */
bool wm_flow_output(wm_flow *flow, const char *dataset);
/* The same into a folder of the output, as a step does with the result "output/NAME". */
bool wm_flow_output_to(wm_flow *flow, const char *dataset, const char *name);
/* Makes `result` the pairs with the largest values, the largest first. Equal ones go by key. */
bool wm_flow_top(wm_flow *flow, const char *dataset, uint64_t count, const char *result);
/* Frees a dataset before the flow ends. */
void wm_flow_drop(wm_flow *flow, const char *dataset);

/* ---- Looking at results ---- */

/* A counter of the latest step: the job's own, or one such as "Map input records". */
int64_t wm_flow_counter(const wm_flow *flow, const char *name);
/* The number of a dataset's pairs. */
uint64_t wm_flow_count(wm_flow *flow, const char *dataset);
/* As wm_data_get_values and wm_data_from_values in warpmill.h. */
bool wm_flow_get_values(wm_flow *flow, const char *dataset, void *values, size_t size,
                        uint64_t count);
bool wm_flow_put_values(wm_flow *flow, const char *dataset, const void *values, size_t size,
                        uint64_t count);
/* Gives values that were put a type, so that they can be printed. It is spelled in C, with no names
 * of main.c: "double", or "struct { int64_t node; float x[3]; }". */
bool wm_flow_set_type(wm_flow *flow, const char *dataset, const char *type);

/* ---- Settings ---- */

size_t wm_flow_input_count(const wm_flow *flow);
/* The value of -D name=value. The flow fails if a number is not one, or not within the bounds. */
const char *wm_flow_param(const wm_flow *flow, const char *name, const char *fallback);
double wm_flow_param_double(wm_flow *flow, const char *name, double fallback, double least,
                            double most);
int64_t wm_flow_param_int(wm_flow *flow, const char *name, int64_t fallback, int64_t least,
                          int64_t most);

/* Sets a parameter for the later steps, which also have the run's own. */
void wm_flow_define(wm_flow *flow, const char *name, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* Defines a macro in the later steps' jobs, such as the length of an array. */
void wm_flow_constant(wm_flow *flow, const char *name, int64_t value);
/* Gives the next step only its first records. */
void wm_flow_limit(wm_flow *flow, uint64_t records);

/* Fails the run with this message. Always false. */
bool wm_flow_fail(wm_flow *flow, const char *format, ...) __attribute__((format(printf, 2, 3)));

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
