#include "engine/run/flows/outputs.h"

#include "engine/run/run.h"
#include "engine/run/steps.h"

#include <string.h>

#define NAMED WM__OUTPUT_NAME "/"

enum { MOST_NAME_BYTES = 200 };

bool wm__names_output(const char *result) {
    return strcmp(result, WM__OUTPUT_NAME) == 0 || wm__starts_with(result, NAMED);
}

// It must stay inside the output, and not be taken for one of that's own files.
static bool is_folder_name(const char *name) {
    for (const char *at = name; *at; at++)
        if (*at == '/' || (uint8_t)*at < ' ')
            return false;
    return !strchr("._", *name) && strlen(name) <= MOST_NAME_BYTES &&
           !wm__starts_with(name, "part-");
}

static wm_status enter_folder(const wm_flow *flow, wm_run *step, const char *name) {
    const char *job = flow->run->exec.job->name;
    if (!is_folder_name(name))
        return wm__fail(WM_EJOB,
                        "%s cannot name an output \"%.250s\"; give 1 to %d bytes with no / or "
                        "control character, that do not start with ., _ or part-",
                        job, name, MOST_NAME_BYTES);
    if (!flow->run->output.kind->has_parts)
        return wm__fail(WM_EARGUMENT, "%s has the named output %s, so its output must be a folder",
                        job, name);
    return wm__allocated(wm__appendf(&step->output.prefix, "%s/", name));
}

wm_status wm__begin_flow_output(wm_flow *flow, wm_run *step, const char *result) {
    WM__FOR (earlier, flow->outputs)
        if (strcmp(*earlier, result) == 0)
            return wm__fail(WM_EJOB, "%s writes its %s twice; give one of the results another name",
                            flow->run->exec.job->name, result);
    WM__TRY(wm__add_string(&flow->outputs, result));
    WM__TRY(wm__make_last_step(step));
    return wm__take_prefix(&result, NAMED) ? enter_folder(flow, step, result) : WM_OK;
}

// Two steps could otherwise have written the same part.
wm_status wm__end_flow_output(wm_flow *flow, wm_run *step, const char *result) {
    const bool is_named = wm__starts_with(result, NAMED);
    flow->has_folders_of_step |=
        !is_named && (step->exec.info.names_outputs || step->output.has_folders);
    flow->run->output.has_folders |= is_named || flow->has_folders_of_step;
    wm__hand_result_up(step);
    return flow->has_folders_of_step && WM__SIZE(flow->outputs) > 1
               ? wm__fail(WM_EJOB,
                          "%s has named outputs, and so has the step that writes \"output\"; give "
                          "that step the result \"output/NAME\" too",
                          flow->run->exec.job->name)
               : WM_OK;
}
