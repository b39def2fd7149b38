#include "engine/run/kept_format.h"

#include "engine/run/run.h"

static wm_run *outermost_run(wm_run *run) {
    return wm__run_of(wm__outermost(&run->exec));
}

// The rows come as JSON, so the first table's types can only be hints for them.
static wm_status follow_first_table(wm_run *run, const wm__row_source *first) {
    wm__run_settings *settings = &run->exec.settings;
    if (!settings->is_format_given)
        settings->format = first->kind == WM__CSV_ROWS               ? WM__CSV_FORMAT
                           : outermost_run(run)->input.reads_parquet ? WM__PARQUET_FORMAT
                                                                     : WM__JSONL_FORMAT;
    if (first->kind == WM__CSV_ROWS)
        run->output.table.first_csv = (const wm__table_head *)first->head.data;
    if (first->kind != WM__TYPED_ROWS || !wm__writes_table(settings))
        return WM_OK;
    settings->merges_columns = true;
    return wm__copy_row_source(first, &run->input.rows);
}

wm_status wm__choose_kept_format(wm_run *run) {
    wm__run_settings *settings = &run->exec.settings;
    const wm__row_source *first = &outermost_run(run)->input.rows;
    const bool had_columns = first->kind == WM__CSV_ROWS || first->kind == WM__TYPED_ROWS;
    run->input.splitter.first_table = had_columns ? first : NULL;
    if (!run->exec.info.keeps_format || settings->stage)
        return WM_OK;
    settings->is_format_given |= settings->format == WM__SEQUENCE_FORMAT;
    run->output.table.keeps_format = !settings->is_format_given;
    run->output.kind = run->output.kind->keeps_pairs ? &wm__to_text : run->output.kind;
    if (run->output.is_for_step) {
        settings->format = WM__JSONL_FORMAT;
    } else if (first->kind && (*run->sources.items)->is_from_step) {
        WM__TRY(follow_first_table(run, first));
    } else if (!settings->is_format_given) {
        settings->format = run->input.reads_parquet ? WM__PARQUET_FORMAT : WM__JSONL_FORMAT;
        run->output.table.may_be_csv = !run->input.reads_parquet;
    }
    return settings->format == WM__PARQUET_FORMAT ? wm__need_parquet(run->exec.job->engine) : WM_OK;
}

wm_status wm__remember_format(wm_run *step) {
    wm__row_source *first = &outermost_run(step)->input.rows;
    return step->exec.info.keeps_format && step->exec.parent && !first->kind
               ? wm__copy_row_source(&step->input.rows, first)
               : WM_OK;
}
