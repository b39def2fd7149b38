#include "engine/run/spool.h"

#include "base/files.h"
#include "engine/distributed/datasets.h"
#include "engine/run/flows/flow.h"
#include "engine/run/inputs.h"
#include "engine/run/run.h"

#include <string.h>

static wm_status add_to_copy(void *context, const wm__source *source, const char *text,
                             size_t *size) {
    wm_data *copy = context;
    copy->count = copy->bytes = source->position + *size;
    return wm__scratch_write(copy->file, text, *size, WM__AT_END);
}

static wm_status save_if_stream(void *context, const wm__input *input) {
    wm_run *run = context;
    if (!input->is_stream || input->pairs || input->position >= WM__SIZE(run->sources))
        return WM_OK;
    wm_data **source = run->sources.items + input->position, *copy;
    if (strcmp((*source)->name, input->is_standard_input ? "-"
                                : input->link            ? input->link
                                                         : input->path) != 0)
        return wm__fail(WM_EARGUMENT,
                        "%s may read %s more than once, so name that pipe as an input by itself",
                        run->exec.job->name, input->path);
    wm_status status =
        wm__create_text(run->exec.job->engine, input->path, wm__temp_dir(&run->exec), &copy);
    if (status == WM_OK && !wm__rank_info_of(run->exec.comm).rank)
        status = wm__read_through(input, (wm__reading){WM__READ_RAW, .stop = &run->exec.stop},
                                  add_to_copy, copy);
    if (status == WM_OK && run->exec.comm) {
        wm__text_segment all = {0, 0, copy->bytes};
        status = wm__join_texts(&run->exec, &copy,
                                &(wm__text_segments){{(char *)&all, .size = sizeof all}},
                                &(wm__buffer){0}, true);
    }
    wm_data_destroy(status == WM_OK ? *source : copy);
    if (status == WM_OK)
        *source = copy;
    return status;
}

wm_status wm__save_pipes(wm_run *run) {
    if (run->exec.input_bytes != UINT64_MAX)
        return WM_OK;
    WM__TRY(wm__each_input(&run->input.list, save_if_stream, run));
    return wm__list_sources(run);
}
