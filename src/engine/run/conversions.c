#include "engine/run/conversions.h"

#include "base/files.h"
#include "engine/run/run.h"
#include "engine/run/steps.h"
#include "engine/run/typed_values.h"
#include "job/escapes.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static wm_status set_types(const wm__pair_type *type, wm__strings *macros) {
    if (!type->value.name.size)
        return wm__fail(WM_EARGUMENT, "an array's values have no type to be printed or ordered as; "
                                      "give them one with wm_flow_set_type, or a job's WM_PAIRS");
    WM__TRY(wm__set_macro(macros, "KEY", type->key.name.data));
    return wm__set_macro(macros, "VALUE", type->value.name.data);
}

wm_status wm__ordering_job(wm_engine *engine, const wm__pair_type *type, wm_job **job) {
    wm__strings macros = {0};
    wm_status status = set_types(type, &macros);
    if (status == WM_OK)
        status = wm__builtin_job(engine, "order.c", "ordering by value", &macros, job);
    wm__strings_free(&macros);
    return status;
}

static wm_status make_copying_job(wm_engine *engine, const wm__pair_type *type, bool sorts,
                                  bool reads_table, const char *shown, wm_job **job) {
    wm__strings macros = {0};
    wm_status status = set_types(type, &macros);
    if (status == WM_OK)
        status = wm__set_constant(&macros, "SORTED", sorts);
    if (status == WM_OK && reads_table)
        status = wm__set_constant(&macros, "TABLE", true);
    if (status == WM_OK)
        status = wm__builtin_job(engine, "copy.c", shown, &macros, job);
    wm__strings_free(&macros);
    return status;
}

wm_status wm__copying_job(wm_engine *engine, const wm__pair_type *type, bool sorts,
                          const char *shown, wm_job **job) {
    return make_copying_job(engine, type, sorts, false, shown, job);
}

wm_status wm__parsing_job(wm_engine *engine, const wm__pair_type *type, bool reads_table,
                          wm_job **job) {
    const bool sorts = wm__kind_of_type(&type->key) != WM__NO_TYPE;
    return make_copying_job(engine, type, sorts, reads_table, "reading side data", job);
}

// Destroys the step.
static wm_status convert(wm_run *step, wm_status status, wm_data *from, const wm__output_kind *kind,
                         wm_data **to) {
    if (status == WM_OK)
        status = wm_run_add_data(step, from);
    if (status == WM_OK)
        status = wm__execute_step(step, kind);
    if (status == WM_OK && (status = wm__rename_data(step->output.result, from->name)) == WM_OK) {
        wm_data_destroy(*to);
        *to = step->output.result;
        step->output.result = NULL;
    }
    wm_run_destroy(step);
    return status;
}

// The last that --side-columns has given for it, or NULL.
static const char *columns_of(const wm_run *run, const char *side) {
    const char *found = NULL;
    WM__FOR (given, run->exec.settings.side_columns) {
        const char *rest = *given;
        found = wm__take_prefix(&rest, side) && *rest == '=' ? rest + 1 : found;
    }
    return found;
}

// With no columns named, the text is lines as a job would print them, though perhaps with quotes.
static wm_status set_up_parsing(wm_run *step, const char *columns) {
    const wm__run_settings *outermost = &wm__outermost(&step->exec)->settings;
    const wm__buffer *separator = &step->exec.settings.separator;
    wm__table_options *table = &step->exec.settings.table;
    // Every rank needs all of the side data, and can read it for itself.
    step->exec.comm = NULL;
    if (columns) {
        WM__TRY(wm__inherit_table_options(&step->exec.settings, outermost));
        return wm__define(&step->exec.settings, "warpmill.columns", columns);
    }
    const bool is_byte = separator->size == 1 && !strchr("\"\r\n", *separator->data);
    table->separator = (char)(is_byte ? *separator->data : '\t');
    table->quoting = is_byte ? outermost->table.quoting : WM__NO_QUOTES;
    return WM_OK;
}

static wm_status parse(wm_run *run, wm_data *text, const wm__pair_type *type, const char *columns) {
    wm_job *job;
    wm_run *step;
    WM__TRY(wm__parsing_job(run->exec.job->engine, type, columns || !text->is_from_step, &job));
    wm_status status = wm__create_step(run, job, &step);
    if (status == WM_OK)
        status = set_up_parsing(step, columns);
    return convert(step, status, text, &wm__to_pairs, &text->parsed);
}

static wm_status parse_once(wm_run *run, wm_data *text, const wm__pair_type *type,
                            const char *side) {
    const char *columns = columns_of(run, side);
    wm__buffer how = {0};
    wm__appendf(&how, "%s, %s, %s, %" PRIx64 ", ", type->key.name.data, type->value.name.data,
                columns ? columns : "",
                wm__hash_table_options(&wm__outermost(&run->exec)->settings));
    wm__append(&how, run->exec.settings.separator.data, run->exec.settings.separator.size);
    wm_status status = wm__buffer_status(&how);
    if (status == WM_OK &&
        (how.size != text->parsed_as.size ||
         memcmp(how.data, text->parsed_as.data, how.size) != 0) &&
        (status = parse(run, text, type, columns)) == WM_OK) {
        wm__buffer_free(&text->parsed_as);
        text->parsed_as = how;
        how = (wm__buffer){0};
    }
    wm__buffer_free(&how);
    return status;
}

wm_status wm__fit_to_port(wm_run *run, wm_data **data, const wm__port *port) {
    wm__pair_type wanted = {0};
    wm_status status = wm__read_pair_type(port, &wanted);
    if (status == WM_OK && (*data)->type.fields.size && wanted.value_bytes != WM__VARYING_BYTES &&
        (status = wm__fit_array(data, &wanted)) == WM_EARGUMENT)
        wm__describe("%s declares the values of %s as %s, but %s", run->exec.job->name, port->name,
                     wanted.value.name.data, wm_last_error());
    if (status == WM_OK)
        status = (*data)->kind == WM__PAIRS
                     ? wm__check_pair_type(run->exec.job, (*data)->name, &(*data)->type, port->name,
                                           &wanted)
                     : parse_once(run, *data, &wanted, port->name);
    wm__pair_type_free(&wanted);
    return status;
}

wm_status wm__print_dataset(wm_run *run, wm_data **data) {
    wm_job *job;
    wm_run *step;
    WM__TRY(
        wm__copying_job(run->exec.job->engine, &(*data)->type, false, "printing a dataset", &job));
    const wm_status status = wm__create_step(run, job, &step);
    if (status == WM_OK)
        step->output.is_for_step = true;
    return convert(step, status, *data, &wm__to_text, data);
}

static wm_status add_unescaped(void *context, const wm__source *source, const char *text,
                               size_t *size) {
    wm_data *plain = context;
    wm__buffer bytes = {0};
    (void)source;
    // An escape's letter may come with the next bytes.
    *size -= text[*size - 1] == WM__ESCAPE;
    WM__TRY(wm__allocated(wm__reserve(&bytes, *size)));
    for (size_t at = 0; at < *size; at++)
        bytes.data[bytes.size++] =
            (char)(text[at] == WM__ESCAPE ? wm__escaped_byte(text[++at]) : text[at]);
    plain->count = plain->bytes += bytes.size;
    const wm_status status = wm__scratch_write(plain->file, bytes.data, bytes.size, WM__AT_END);
    wm__buffer_free(&bytes);
    return status;
}

wm_status wm__unescape_text(wm_run *run, wm_data **text) {
    const wm__input escaped = {(*text)->name, (*text)->bytes, .scratch = (*text)->file};
    wm_data *plain;
    wm_status status =
        wm__create_text(run->exec.job->engine, escaped.path, wm__temp_dir(&run->exec), &plain);
    if (status == WM_OK)
        status = wm__read_through(&escaped, (wm__reading){WM__READ_RAW, .stop = &run->exec.stop},
                                  add_unescaped, plain);
    wm_data_destroy(status == WM_OK ? *text : plain);
    WM__TRY(status);
    plain->is_plain = plain->is_from_step = true;
    *text = plain;
    return WM_OK;
}

wm_status wm_data_from_values(wm_engine *engine, const void *values, size_t size, uint64_t count,
                              wm_data **data) {
    wm__strings macros = {0};
    wm_job *job = NULL;
    wm_data *bytes = NULL;
    wm_run *run = NULL;
    *data = NULL;
    if (size < 1 || size > WM__MIB || count > SIZE_MAX / size)
        return wm__fail(WM_EARGUMENT, "an array's values have 1 byte to 1 MiB each, not %zu", size);
    wm_status status = wm__set_constant(&macros, "VALUE_BYTES", (int64_t)size);
    if (status == WM_OK &&
        (status = wm__builtin_job(engine, "values.c", "an array", &macros, &job)) == WM_OK &&
        (status = wm_data_from_bytes(engine, "an array", values, size * count, &bytes)) == WM_OK &&
        (status = wm_run_create(job, &run)) == WM_OK &&
        (status = wm_run_add_data(run, bytes)) == WM_OK &&
        (status = wm_run_collect(run, WM_AS_PAIRS, data)) == WM_OK)
        wm__type_free(&(*data)->type.value);
    wm_run_destroy(run);
    wm_data_destroy(bytes);
    wm__strings_free(&macros);
    return status;
}
