/* Writes an array to a file, or into a flow's output. Rank 0 collects it slice by slice. */
#include "array/main_calls.h"
#include "array/queue.h"
#include "base/files.h"
#include "base/fs/replace.h"
#include "engine/output/standard_output.h"
#include "engine/run/flows/replay.h"
#include "engine/run/run.h"
#include "format/npy.h"
#include "storage/remote/store.h"

#include <stdio.h>
#include <string.h>

#define NPY ".npy"
#define IN_OUTPUT WM__OUTPUT_NAME "/"

typedef struct {
    wm_run *run;
    const char *path;
    char name[PATH_MAX]; // Within the run's output; empty for a file of its own.
    wm__replacement file;
} destination;

static bool is_npy(const char *path) {
    return strlen(path) > strlen(NPY) && strcmp(path + strlen(path) - strlen(NPY), NPY) == 0;
}

static wm_status open_output(wm_flow *flow, destination *to) {
    const wm__output_kind *kind = flow->run->output.kind;
    // Only what is named like a part may be replaced by --overwrite.
    const char *name = to->path + strlen(IN_OUTPUT);
    WM__TRY(
        wm__format_path(to->name, "%spart-%s", wm__buffer_text(&flow->run->output.prefix), name));
    if (!is_npy(to->name) || strchr(name, '/'))
        return wm__fail(WM_EARGUMENT,
                        "an array in the output is " IN_OUTPUT "NAME" NPY ", unlike %.200s",
                        to->path);
    if (kind->make_result)
        return wm__fail(
            WM_EARGUMENT,
            "%s saves arrays, which cannot be collected or chained; give it an output folder",
            flow->run->exec.job->name);
    if (flow->run->exec.settings.compression.is_on || flow->run->exec.settings.format)
        return wm__fail(WM_EARGUMENT,
                        "%s saves arrays as " NPY "; leave out --compress and --format",
                        flow->run->exec.job->name);
    flow->has_arrays = true;
    return kind->has_parts && !wm__rank_info_of(flow->run->exec.comm).rank
               ? wm__output_drop(flow->run->output.folder, to->name)
               : WM_OK;
}

static wm_status open_destination(wm_queue *queue, destination *to) {
    if (queue->flow && wm__starts_with(to->path, IN_OUTPUT))
        return open_output(queue->flow, to);
    if (wm__is_url(to->path))
        return wm__fail(
            WM_EOUTPUT,
            "an array is saved to a local file, or into a flow's output, which may be remote");
    return queue->rank_info.rank ? WM_OK : wm__begin_replacement(to->path, &to->file);
}

static wm_status append(const destination *to, const char *bytes, size_t size) {
    WM__DOING(WM__WRITING);
    if (wm__rank_info_of(to->run->exec.comm).rank)
        return WM_OK;
    if (!*to->name)
        return wm__write_all(to->file.fd, to->path, bytes, size, WM__AT_END);
    return to->run->output.kind->has_parts
               ? wm__output_append(to->run->output.folder, to->name, bytes, size)
               : wm__write_standard_output(&wm__run_of(wm__outermost(&to->run->exec))->output,
                                           bytes, size, false);
}

static wm_status write_header(const wm_array *array, const destination *to) {
    wm__buffer header = {0};
    wm_status status = is_npy(to->path)
                           ? wm__write_npy_header(*wm__element_types[array->type].name,
                                                  array->element_bytes, array->shape, &header)
                           : WM_OK;
    if (status == WM_OK)
        status = append(to, header.data, header.size);
    wm__buffer_free(&header);
    return status;
}

static wm_status append_slice(void *to, char *elements, size_t size) {
    return append(to, elements, size);
}

static void repeat_save(wm_flow *flow, const wm__main_call *call) {
    wm_array_save(wm__twin_array(flow, call->numbers[0]), call->texts[0]);
}

bool wm_array_save(wm_array *array, const char *path) {
    WM__MAIN_CALL(wm__engine_of_array(array), repeat_save, .texts = {path},
                  .numbers = {wm__array_number(array)});
    wm_queue *queue = array ? array->queue : NULL;
    // An earlier run's file is still there, but not its output.
    const bool is_output = queue && queue->flow && wm__starts_with(path, IN_OUTPUT);
    if ((wm__replays_on(queue, __func__, call_scope.call) && !is_output) || !wm__use(queue))
        return wm__finish(queue);
    destination to = {queue->run, path, .file.fd = -1};
    if (!is_output)
        wm__note_array_file(queue->flow, path, true);
    if (wm__keep(queue, open_destination(queue, &to)) && wm__keep(queue, write_header(array, &to)))
        wm__collect_slices(array, is_output, append_slice, &to);
    // An empty array has collected nothing, and so has not waited for the launches.
    const bool is_whole = wm__finish(queue) && wm__use(queue);
    if (is_whole && to.file.fd >= 0)
        wm__keep(queue, wm__commit_replacement(&to.file, path, queue->exec->settings.sync));
    wm__abandon_replacement(&to.file);
    return wm__finish(queue);
}
