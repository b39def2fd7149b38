#include "engine/output/kinds.h"

#include "base/files.h"
#include "engine/data/column_names.h"
#include "engine/output/standard_output.h"

void wm__run_output_free(wm__run_output *output) {
    wm__release_data(output->result);
    wm__sealer_free(&output->sealer);
    wm__catalog_free(&output->side_files);
    wm__buffer_free(&output->all_series.buffer);
    wm__buffer_free(&output->segments.buffer);
    wm__buffer_free(&output->prefix);
    wm__buffer_free(&output->encoding.header);
    wm__buffer_free(&output->encoding.plain_header);
    wm__table_output_free(&output->table);
    WM__EACH (wm__begun_file *, file, output->begun_files.entries) {
        free((*file)->checksum);
        if ((*file)->footer)
            output->exec->job->engine->parquet->free_footer((*file)->footer);
    }
    wm__catalog_free(&output->begun_files);
}

// ---- A folder ----

wm_status wm__name_part(const wm__run_output *output, const char *folder, uint32_t part,
                        char *name) {
    const char *kind = output->has_old_names ? "" : output->exec->info.groups ? "r-" : "m-";
    return wm__format_path(name, "%s%s%spart-%s%05u%s%s", wm__buffer_text(&output->prefix), folder,
                           *folder ? "/" : "", kind, part, output->encoding.extension,
                           output->encoding.suffix);
}

static wm_status open_part(wm__destination *to) {
    char name[PATH_MAX];
    if (to->output->held)
        return WM_OK;
    WM__TRY(wm__name_part(to->output, to->subfolder, to->part, name));
    return wm__output_open(to->output->folder, name, &to->fd, to->path);
}

static wm_status write_part(wm__destination *to, const char *bytes, size_t size) {
    return to->output->held ? wm__scratch_write(to->output->held[to->part], bytes, size, to->offset)
                            : wm__write_all(to->fd, to->path, bytes, size, to->offset);
}

static wm_status close_part(wm__destination *to, wm_status status) {
    return to->output->held ? status
                            : wm__output_close_file(to->output->folder, to->fd, to->path, status);
}

static wm_status append_to_part(wm__destination *to, const char *bytes, size_t size) {
    char name[PATH_MAX];
    WM__TRY(wm__name_part(to->output, to->subfolder, to->part, name));
    return wm__output_append(to->output->folder, name, bytes, size);
}

static wm_status finish_folder(wm__run_output *output) {
    const wm__exec *exec = output->exec;
    return (exec->info.names_outputs || output->prefix.size) && !wm__rank_info_of(exec->comm).rank
               ? wm__output_mark_named(output->folder)
               : WM_OK;
}

const wm__output_kind wm__to_folder = {.name = "folder",
                                       .has_parts = true,
                                       .open = open_part,
                                       .write = write_part,
                                       .close = close_part,
                                       .append = append_to_part,
                                       .finish = finish_folder};

// ---- Standard output ----

static wm_status print(wm__destination *to, const char *bytes, size_t size) {
    WM__DOING(WM__WRITING);
    return wm__print_or_withhold(to->output, bytes, size);
}

static wm_status finish_printing(wm__run_output *output) {
    return wm__finish_standard_output(output, output->withheld);
}

const wm__output_kind wm__to_standard_output = {.name = "standard output",
                                                .is_in_order = true,
                                                .write = print,
                                                .append = print,
                                                .finish = finish_printing};

// ---- Results ----

static wm_status make_result(wm__run_output *output, wm__data_kind kind) {
    const wm__exec *exec = output->exec;
    char name[PATH_MAX];
    WM__TRY(wm__format_path(name, "the result of %.1000s", exec->job->name));
    WM__TRY(kind == WM__TEXT
                ? wm__create_text(exec->job->engine, name, wm__temp_dir(exec), &output->result)
                : wm__data_create(exec->job->engine, kind, name, &output->result));
    output->result->disk.is_secret = exec->disk.is_secret;
    return wm__add_strings(&output->result->disk.folders, &exec->disk.folders);
}

static wm_status make_text(wm__run_output *output) {
    return make_result(output, WM__TEXT);
}

static wm_status write_text(wm__destination *to, const char *bytes, size_t size) {
    WM__DOING(WM__WRITING);
    return wm__scratch_write(to->output->result->file, bytes, size, to->offset);
}

static wm_status finish_text(wm__run_output *output) {
    wm_data *text = output->result;
    text->count = text->bytes = output->exec->totals.bytes_written;
    text->is_plain = !output->encoding.is_used && !output->table.content;
    return WM_OK;
}

const wm__output_kind wm__to_text = {.name = "text",
                                     .make_result = make_text,
                                     .write = write_text,
                                     .append = write_text,
                                     .finish = finish_text};

static wm_status make_dataset(wm__run_output *output) {
    WM__TRY(make_result(output, WM__PAIRS));
    wm_data *pairs = output->result;
    const char *names = wm__given_columns(output->exec);
    WM__TRY(wm__read_pair_type(&output->exec->info.output, &pairs->type));
    if (!names)
        return WM_OK;
    wm__field checked = {0};
    const wm_status status = wm__add_pair_columns(&pairs->type, names, NULL, &checked);
    wm__field_free(&checked);
    return status == WM_OK ? wm__allocated(wm__appendf(&pairs->columns, "%s", names)) : status;
}

static wm_status finish_dataset(wm__run_output *output) {
    wm__batches *batches = &output->result->batches;
    wm__sort_batches(batches->items, WM__SIZE(*batches));
    return WM_OK;
}

const wm__output_kind wm__to_pairs = {
    .name = "pairs", .keeps_pairs = true, .make_result = make_dataset, .finish = finish_dataset};
