#include "engine/run/inputs.h"

#include "engine/core/parameters.h"
#include "engine/data/column_names.h"
#include "engine/input/arrow_splits.h"
#include "engine/run/conversions.h"
#include "engine/run/python_run.h"
#include "engine/run/run.h"
#include "storage/listing.h"

#include <stdio.h>
#include <string.h>

static wm_status check_owner(const wm_run *run, const wm_data *data) {
    if (run->executed)
        return wm__fail(WM_EARGUMENT, "a run executes once; create another");
    return data->engine == run->exec.job->engine
               ? WM_OK
               : wm__fail(WM_EARGUMENT, "%s belongs to another engine; use one engine for both",
                          data->name);
}

wm_status wm_run_add_data(wm_run *run, wm_data *input) {
    WM__TRY(check_owner(run, input));
    return wm__hold_data(&run->sources, input);
}

wm_status wm_run_add_input(wm_run *run, const char *input) {
    wm_data *files;
    WM__TRY(wm__data_create(run->exec.job->engine, WM__FILES, input, &files));
    wm_status status = wm_run_add_data(run, files);
    wm_data_destroy(files);
    return status;
}

static wm_data **find_side(const wm_run *run, const char *name) {
    for (size_t i = 0; i < WM__SIZE(run->side_sources); i++)
        if (strcmp(run->input.side_names.items[i], name) == 0)
            return run->side_sources.items + i;
    return NULL;
}

wm_data *wm__side_source(const wm_run *run, const char *name) {
    wm_data **found = find_side(run, name);
    return found ? *found : NULL;
}

wm_status wm_run_set_side_data(wm_run *run, const char *name, wm_data *data) {
    WM__TRY(check_owner(run, data));
    wm_data **earlier = find_side(run, name);
    if (earlier) {
        data->references++;
        wm_data_destroy(*earlier);
        *earlier = data;
        return WM_OK;
    }
    WM__TRY(wm__allocated(wm__reserve(&run->side_sources.buffer, sizeof(wm_data *))));
    WM__TRY(wm__add_string(&run->input.side_names, name));
    return wm__hold_data(&run->side_sources, data);
}

wm_status wm_run_set_side(wm_run *run, const char *name, const char *input) {
    wm_data *files;
    WM__TRY(wm__data_create(run->exec.job->engine, WM__FILES, input, &files));
    wm_status status = wm_run_set_side_data(run, name, files);
    wm_data_destroy(files);
    return status;
}

wm_status wm__offer_sides(wm_run *step) {
    const wm_run *parent = wm__run_of(step->exec.parent);
    for (size_t i = 0; i < WM__SIZE(parent->side_sources); i++)
        WM__TRY(wm_run_set_side_data(step, parent->input.side_names.items[i],
                                     parent->side_sources.items[i]));
    return WM_OK;
}

// ---- Listing ----

static wm_status copy_listed(wm__input_list *inputs, wm__input_cursor listed) {
    wm_status status = WM_OK;
    while (status == WM_OK && (status = wm__next_input(&listed)) == WM_OK && listed.input.path) {
        listed.input.is_plain = inputs->is_plain;
        status = wm__add_input(inputs, &listed.input);
    }
    wm__input_cursor_free(&listed);
    return status;
}

// Every step reads the files as they were when the whole run began, even if they have grown.
static wm_status list_files(wm_run *run, wm_data *files, wm__subfolders subfolders) {
    if (run->exec.parent && files->listed.list)
        return copy_listed(&run->input.list, files->listed);
    const uint64_t start = wm__input_list_end(&run->input.list);
    WM__TRY(wm__list_inputs(files->name, subfolders, &run->input.list));
    if (!run->exec.parent)
        files->listed = (wm__input_cursor){&run->input.list, start,
                                           .end = wm__input_list_end(&run->input.list)};
    return WM_OK;
}

static wm_status list(wm_run *run, const wm__data_list *sources) {
    const wm__run_settings *settings = &run->exec.settings;
    wm__subfolders subfolders = settings->recursive         ? WM__ENTER_FOLDERS
                                : settings->skip_subfolders ? WM__SKIP_FOLDERS
                                                            : WM__REFUSE_FOLDERS;
    WM__FOR (source, *sources) {
        const wm_data *data = *source;
        const uint32_t at = run->input.list.position;
        wm__input held = {data->name,
                          data->bytes,
                          .is_plain = data->is_plain,
                          .is_from_step = data->is_from_step,
                          .is_escaped = data->is_escaped,
                          .is_unlimited = at < WM__SIZE(run->unlimited) && run->unlimited.items[at],
                          .memory = data->memory,
                          .scratch = data->file,
                          .is_stream = data->kind == WM__COLUMNS,
                          .pairs = data->kind >= WM__PAIRS ? data : NULL};
        if (held.is_stream && (run->exec.comm || run->exec.job->run_streaming))
            return wm__fail(WM_EARGUMENT, "%s cannot read %s; write that to a file first",
                            run->exec.comm ? "several ranks" : "a Streaming job", data->name);
        bool is_plain = settings->plain_input || settings->stage >= WM__REDUCE_TASK;
        run->input.list.is_plain = data->is_plain || (is_plain && sources == &run->sources);
        run->input.list.are_parquet = settings->parquet_input && sources == &run->sources;
        if (data->kind == WM__FILES)
            WM__TRY(list_files(run, *source, subfolders));
        else if (data->bytes || held.is_stream)
            WM__TRY(wm__add_input(&run->input.list, &held));
        run->input.reads_datasets |= data->kind == WM__PAIRS && sources == &run->sources;
        run->input.list.position++;
    }
    return WM_OK;
}

wm_status wm__list_sources(wm_run *run) {
    const wm__run_settings *settings = &run->exec.settings;
    wm__input_list_free(&run->input.list);
    run->input.list.folder = wm__temp_dir(&run->exec);

    run->input.list.access = &wm__outermost(&run->exec)->access;
    run->input.list.standard_input_name = settings->input_name.data;
    run->input.list.most_held = settings->test.list_bytes ? settings->test.list_bytes
                                                          : run->exec.job->engine->cpu.budget / 64;
    WM__TRY(list(run, &run->sources));
    run->exec.input_bytes = run->input.list.input_bytes;
    run->input.list.own_count = run->input.list.count;
    run->input.reads_parquet = run->input.list.parquet_inputs;

    wm__splitter *splitter = &run->input.splitter;
    wm__resize(&run->exec.inputs_name, 0);
    const size_t count = WM__SIZE(run->sources);
    wm__appendf(&run->exec.inputs_name, "%s%s", count ? (*run->sources.items)->name : "generate",
                count > 1 ? " and the other inputs" : "");
    WM__TRY(wm__buffer_status(&run->exec.inputs_name));
    splitter->inputs = wm__all_inputs(&run->input.list);
    splitter->format =
        (wm__text_format){settings->delimiter.data, settings->delimiter.size, .record_bytes = 0};
    splitter->records_left = splitter->limit = settings->limit;
    // The output may not replace these either, and a checkpoint depends on them.
    return run->exec.parent ? WM_OK : list(run, &run->side_sources);
}

bool wm__reads_columns(const wm_run *run) {
    return run->input.reads_parquet || wm__any_has_columns(&run->sources);
}

// ---- Meeting the job ----

static void list_names(const wm__port *ports, uint32_t count, char *text, size_t size) {
    snprintf(text, size, "none");
    for (size_t i = 0, used = 0; i < count && used < size; i++)
        used += (size_t)snprintf(text + used, size - used, "%s%s", i ? ", " : "", ports[i].name);
}

static wm_status check_count(const wm_run *run) {
    const char *job = run->exec.job->name;
    size_t given = WM__SIZE(run->sources);
    char names[1024];
    if (run->exec.info.generates == (given > 0))
        return wm__fail(WM_EARGUMENT,
                        run->exec.info.generates
                            ? "%s makes its own input; name only the output"
                            : "%s needs an input and an output (a new folder, or "
                              "-), as in: warpmill run wordcount books/ out/",
                        job);
    if (run->exec.info.ninputs < 2 || given == run->exec.info.ninputs)
        return WM_OK;
    list_names(run->exec.info.inputs, run->exec.info.ninputs, names, sizeof names);
    return wm__fail(WM_EARGUMENT,
                    "%s takes %u inputs (%s), but was given %zu; for several files as one input, "
                    "name their folder, quote a glob, or join them with commas",
                    job, run->exec.info.ninputs, names, given);
}

// The job's own parameters may say that there is no header, and name the separator.
static wm_status choose_table_options(const wm_run *run, wm__table_options *table) {
    const wm__job_info *info = &run->exec.info;
    const wm__run_settings *settings = &run->exec.settings;
    const char *flag = wm__given_table_flag(settings);
    if (flag && !info->reads_tables && !info->nsides && !run->exec.parent)
        return wm__fail(WM_EARGUMENT,
                        "%s reads no table, since its WM_JOB lacks .table = true; leave out --%s",
                        run->exec.job->name, flag);
    *table = settings->table;
    if (!info->header_param || wm__find_parameter(settings, info->header_param))
        return WM_OK;
    if (table->header_line && table->header_line != WM__UNSET)
        return wm__fail(WM_EARGUMENT,
                        "%s reads a header only with -D %s; add that, or leave out --header-line",
                        run->exec.job->name, info->header_param);
    table->is_ragged = true;
    table->header_line = 0;
    if (!table->separator)
        table->separator = wm__named_separator(&run->exec, '\0');
    if (table->separator == '"' || table->separator == '\\')
        table->quoting = WM__NO_QUOTES;
    return WM_OK;
}

static wm_status choose_format(wm_run *run, wm__text_format *format) {
    const wm__run_settings *settings = &run->exec.settings;
    const wm__job_info *info = &run->exec.info;
    WM__TRY(choose_table_options(run, &run->input.splitter.table));
    const bool cuts_rows =
        info->reads_tables && !(run->input.splitter.table.is_ragged && settings->delimiter.size);
    format->record_bytes = info->record_bytes;
    format->lines_per_record = (uint32_t)(settings->lines_per_record ? settings->lines_per_record
                                                                     : info->lines_per_record);
    const char *flag = settings->delimiter.size     ? "--delimiter"
                       : settings->lines_per_record ? "--lines-per-record"
                                                    : NULL;
    if (flag &&
        (info->record_bytes || cuts_rows || (settings->delimiter.size && format->lines_per_record)))
        return wm__fail(WM_EARGUMENT, "%s reads %s; leave out %s", run->exec.job->name,
                        info->record_bytes ? "records of a fixed size"
                        : cuts_rows        ? "the rows of tables"
                                           : "records of lines",
                        flag);
    return WM_OK;
}

static wm_status fit_source(wm_run *run, wm_data **source, const wm__port *port) {
    const wm__text_format *format = &run->input.splitter.format;
    if ((*source)->kind == WM__COLUMNS)
        return wm__fit_columns(&run->exec, (*source)->name);
    if ((*source)->kind == WM__PAIRS)
        WM__TRY(port->key_type ? wm__fit_to_port(run, source, port)
                               : wm__print_dataset(run, source));
    // These jobs cut records of their own out of the text.
    const bool needs_text =
        run->exec.info.reads_tables || format->record_bytes || format->lines_per_record > 1;
    return (*source)->is_escaped && needs_text ? wm__unescape_text(run, source) : WM_OK;
}

wm_status wm__fit_sources(wm_run *run) {
    wm__splitter *splitter = &run->input.splitter;
    bool may_replace = false;
    WM__TRY(check_count(run));
    WM__TRY(choose_format(run, &splitter->format));
    splitter->has_many_maps = run->exec.info.ninputs > 1;
    for (size_t i = 0; i < WM__SIZE(run->sources); i++) {
        wm_data **source = run->sources.items + i;
        may_replace |= (*source)->kind == WM__PAIRS || (*source)->is_escaped;
        WM__TRY(fit_source(run, source, &run->exec.info.inputs[splitter->has_many_maps ? i : 0]));
    }
    if (may_replace) {
        WM__TRY(wm__list_sources(run));
        WM__TRY(choose_format(run, &splitter->format));
    }
    if (run->exec.info.generates) {
        WM__TRY(wm__count_rows(&run->exec.settings, &splitter->end_row));
        splitter->end_row = wm__min(splitter->end_row, run->exec.settings.limit);
        run->exec.input_bytes = splitter->end_row * WM__ROW_BYTES;
    }
    return WM_OK;
}

// A step is offered all that its flow has.
static wm_status refuse_unknown_sides(const wm_run *run) {
    char names[1024];
    WM__FOR (name, run->input.side_names) {
        bool known = run->exec.parent || wm__is_python_side(run, *name);
        for (uint32_t i = 0; i < run->exec.info.nsides; i++)
            known |= strcmp(run->exec.info.sides[i].name, *name) == 0;
        if (known)
            continue;
        if (run->exec.job->python)
            return wm__fail(WM_EARGUMENT, "%s reads no side data called %s; leave that out",
                            run->exec.job->name, *name);
        list_names(run->exec.info.sides, run->exec.info.nsides, names, sizeof names);
        return wm__fail(WM_EARGUMENT, "%s has no WM_SIDE called %s; it has %s", run->exec.job->name,
                        *name, names);
    }
    return WM_OK;
}

static wm_status refuse_unknown_side_columns(const wm_run *run) {
    WM__FOR (given, run->exec.settings.side_columns) {
        const size_t size = strcspn(*given, "=");
        bool known = run->exec.parent;
        for (uint32_t i = 0; i < run->exec.info.nsides; i++)
            known |= strlen(run->exec.info.sides[i].name) == size &&
                     wm__starts_with(*given, run->exec.info.sides[i].name);
        if (!known && run->exec.job->python)
            return wm__fail(WM_EARGUMENT,
                            "--side-columns is for jobs in C; give %s lines of a key, a tab and a "
                            "value, or read the table at its top level",
                            run->exec.job->name);
        if (!known || !(*given)[size])
            return wm__fail(WM_EARGUMENT,
                            "--side-columns takes NAME=COLUMN,... for a WM_SIDE of %s, not %.200s",
                            run->exec.job->name, *given);
    }
    return WM_OK;
}

wm_status wm__bind_side_data(wm_run *run) {
    WM__TRY(refuse_unknown_sides(run));
    WM__TRY(refuse_unknown_side_columns(run));
    for (uint32_t i = 0; i < run->exec.info.nsides; i++) {
        const wm__port *port = &run->exec.info.sides[i];
        wm_data **given = find_side(run, port->name);
        if (!given)
            return wm__fail(WM_EARGUMENT, "%s needs side data; add --side %s=PATH",
                            run->exec.job->name, port->name);
        WM__TRY(wm__fit_to_port(run, given, port));
        WM__TRY(wm__hold_data(&run->call.side_data,
                              (*given)->kind == WM__PAIRS ? *given : (*given)->parsed));
    }
    return WM_OK;
}
