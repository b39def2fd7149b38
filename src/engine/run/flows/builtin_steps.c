/* The functions of warpmill/flow.h that run jobs of warpmill's own on a dataset. */
#include "base/files.h"
#include "engine/run/conversions.h"
#include "engine/run/flows/main_calls.h"
#include "engine/run/flows/outputs.h"
#include "engine/run/run.h"

// NULL after a failure.
static const wm_data *need_pairs(wm_flow *flow, const char *dataset, const char *remedy) {
    const wm_data *data = wm__need_dataset(flow, dataset);
    if (!data || data->kind == WM__PAIRS)
        return data;
    wm_flow_fail(flow, "the dataset %s is text; %s", dataset, remedy);
    return NULL;
}

static bool run_on(wm_flow *flow, wm_job *job, const char *dataset, const char *result) {
    return wm__run_step(flow, job, (const char *[]){dataset, result, NULL}, &wm__to_pairs);
}

static bool print(wm_flow *flow, const char *dataset, const char *result) {
    wm__run_settings *settings = &flow->run->exec.settings;
    const bool sorts = settings->reducers && settings->reducers != WM__UNSET;
    const wm_data *data = need_pairs(flow, dataset, "give its step the result \"output\" instead");
    wm_job *job;
    if (!data)
        return false;
    const bool lends_columns =
        wm__writes_table(settings) && data->columns.size && !settings->columns.size;
    if (lends_columns)
        wm__keep_in_flow(flow, wm__set_run_option(settings, "columns", data->columns.data));
    if (wm__keep_in_flow(
            flow, wm__copying_job(data->engine, &data->type, sorts, "printing a dataset", &job)))
        run_on(flow, job, dataset, result);
    if (lends_columns)
        wm__buffer_free(&settings->columns);
    return flow->status == WM_OK;
}

static void repeat_output(wm_flow *flow, const wm__main_call *call) {
    wm_flow_output(flow, call->texts[0]);
}

bool wm_flow_output(wm_flow *flow, const char *dataset) {
    WM__MAIN_CALL(flow->run->exec.job->engine, repeat_output, .texts = {dataset});
    return print(flow, dataset, WM__OUTPUT_NAME);
}

static void repeat_output_to(wm_flow *flow, const wm__main_call *call) {
    wm_flow_output_to(flow, call->texts[0], call->texts[1]);
}

bool wm_flow_output_to(wm_flow *flow, const char *dataset, const char *name) {
    WM__MAIN_CALL(flow->run->exec.job->engine, repeat_output_to, .texts = {dataset, name});
    char result[PATH_MAX];
    return wm__keep_in_flow(flow, wm__format_path(result, WM__OUTPUT_NAME "/%s", name)) &&
           print(flow, dataset, result);
}

static bool check_is_dataset(wm_flow *flow, const char *result) {
    return !wm__names_output(result) ||
           wm_flow_fail(flow, "wm_flow_top makes a dataset; print that with wm_flow_output");
}

// The types' own jobs know nothing of the columns' names.
static void name_columns(wm_flow *flow, const char *dataset, wm__buffer *columns) {
    wm_data *data = wm__need_dataset(flow, dataset);
    if (data && columns->size) {
        wm__buffer_free(&data->columns);
        data->columns = *columns;
        *columns = (wm__buffer){0};
    }
}

static void repeat_top(wm_flow *flow, const wm__main_call *call) {
    wm_flow_top(flow, call->texts[0], call->numbers[0], call->texts[1]);
}

bool wm_flow_top(wm_flow *flow, const char *dataset, uint64_t count, const char *result) {
    WM__MAIN_CALL(flow->run->exec.job->engine, repeat_top, .texts = {dataset, result},
                  .numbers = {count});
    const wm_data *data = need_pairs(flow, dataset, "let its job write pairs, with WM_OUTPUT");
    wm__buffer columns = {0};
    wm_job *order, *copy;
    if (!data || !check_is_dataset(flow, result))
        return false;
    wm__append(&columns, data->columns.data, data->columns.size);
    if (wm__keep_in_flow(flow, wm__buffer_status(&columns)) &&
        wm__keep_in_flow(flow, wm__ordering_job(data->engine, &data->type, &order)) &&
        wm__keep_in_flow(
            flow, wm__copying_job(data->engine, &data->type, false, "taking the top", &copy)) &&
        run_on(flow, order, dataset, result)) {
        flow->next_limit = count;
        run_on(flow, copy, result, result);
        name_columns(flow, result, &columns);
    }
    wm__buffer_free(&columns);
    return flow->status == WM_OK;
}

static void repeat_set_type(wm_flow *flow, const wm__main_call *call) {
    wm_flow_set_type(flow, call->texts[0], call->texts[1]);
}

bool wm_flow_set_type(wm_flow *flow, const char *dataset, const char *type) {
    WM__MAIN_CALL(flow->run->exec.job->engine, repeat_set_type, .texts = {dataset, type});
    const wm_data *data = need_pairs(flow, dataset, "only values that were put take a type");
    wm_job *job;
    if (!data)
        return false;
    const wm__pair_type wanted = {data->type.key,
                                  .value.name = {.data = (char *)type, .size = strlen(type)}};
    return wm__keep_in_flow(
               flow, wm__copying_job(data->engine, &wanted, false, "wm_flow_set_type", &job)) &&
           run_on(flow, job, dataset, dataset);
}
