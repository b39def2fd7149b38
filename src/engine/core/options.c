/* The table of options. What a step inherits and what a checkpoint compares both follow from it. */
#include "engine/core/options.h"

#include "base/hash.h"
#include "engine/core/conf_file.h"
#include "engine/core/hadoop_options.h"
#include "engine/core/option_types.h"

typedef enum { KEEPS_OUTPUT, SHAPES_OUTPUT } effect;

typedef struct {
    const char *flag;   // NULL if only -D sets it.
    const char *define; // Hadoop's name for it, if any.
    const wm__option_type *type;
    size_t offset;
    uint64_t least, most;
    wm__option_scope scope;
    effect effect;
} option;

#define ENGINE(type, field) &wm__##type##_option, offsetof(wm__engine_settings, field)
#define RUN(type, field) &wm__##type##_option, offsetof(wm__run_settings, field)
#define ANY 0, 0
#define FILE_INPUT "mapreduce.input.fileinputformat."
#define COMPRESS "mapreduce.output.fileoutputformat.compress"
#define MOST_PARTS (1 << 8 * WM__PARTITION_BYTES)

// clang-format off
#define OF_ENGINE WM__NO_STEP, KEEPS_OUTPUT
static const option engine_options[] = {
    {"backend", NULL, ENGINE(backend, backend), ANY, OF_ENGINE},
    {"threads", NULL, ENGINE(count, threads), 1, WM__MOST_WORKERS, OF_ENGINE},
    {"memory", NULL, ENGINE(size, memory), 32 * WM__MIB, WM__NO_LIMIT, OF_ENGINE},
    {"gpu-memory", NULL, ENGINE(size, gpu_memory), 32 * WM__MIB, WM__NO_LIMIT, OF_ENGINE},
    {"device", NULL, ENGINE(count, device), 0, 1023, OF_ENGINE},
    {"exchange", NULL, ENGINE(exchange, is_two_level), ANY, OF_ENGINE},
    {"policy", NULL, ENGINE(path, policy), ANY, OF_ENGINE},
    {"slowdown", NULL, ENGINE(count, slowdown), 1, 1000, OF_ENGINE},
    {"link-delay", NULL, ENGINE(count, link_delay_ms), 0, 10000, OF_ENGINE},
    {"python", NULL, ENGINE(path, python), ANY, OF_ENGINE},
    {"debug", NULL, ENGINE(switch, debug), ANY, OF_ENGINE},
};

// A checkpoint stores a hash of the names and values of those that shape the output.
static const option run_options[] = {
    {"limit", NULL, RUN(count, limit), 0, WM__NO_LIMIT, WM__READING_STEPS, SHAPES_OUTPUT},
    {"delimiter", "textinputformat.record.delimiter",
     RUN(text, delimiter), 1, 256, WM__READING_STEPS, SHAPES_OUTPUT},
    {"lines-per-record", NULL,
     RUN(count, lines_per_record), 1, 1 << 20, WM__READING_STEPS, SHAPES_OUTPUT},
#define TABLE(flag, type, field) \
    {flag, NULL, RUN(type, table.field), ANY, WM__READING_STEPS, SHAPES_OUTPUT}
    TABLE("csv-separator", byte, separator),
    TABLE("csv-quotes", quoting, quoting),
    TABLE("csv-blanks", blanks, blanks),
    TABLE("decimal-mark", decimal, decimal),
    TABLE("repeated-header", repeats, repeated_header),
    TABLE("row-names", switch, has_row_names),
    TABLE("trailing-separator", switch, has_trailing_separator),
    TABLE("fill-rows", switch, fills_rows),
    TABLE("missing", texts, missing),
    TABLE("json-records", json, json),
    {"header-line", NULL,
     RUN(count, table.header_line), 0, 100000, WM__READING_STEPS, SHAPES_OUTPUT},
    {"skip-bad", NULL,
     RUN(count, most_bad_records), 0, WM__NO_LIMIT, WM__READING_STEPS, SHAPES_OUTPUT},
    {"skip-bad-files", NULL, RUN(switch, skip_bad_files), ANY, WM__READING_STEPS, SHAPES_OUTPUT},

    {"reducers", "mapreduce.job.reduces",
     RUN(count, reducers), 0, MOST_PARTS, WM__WRITING_STEP, SHAPES_OUTPUT},
    {"format", "mapreduce.job.outputformat.class",
     RUN(format, format), ANY, WM__WRITING_STEP, SHAPES_OUTPUT},
    {"columns", NULL, RUN(name, columns), ANY, WM__WRITING_STEP, SHAPES_OUTPUT},
    {"merge-columns", NULL, RUN(switch, merges_columns), ANY, WM__WRITING_STEP, SHAPES_OUTPUT},
    {"compress", COMPRESS ".codec", RUN(codec, compression), ANY, WM__WRITING_STEP, SHAPES_OUTPUT},
    {NULL, COMPRESS, RUN(compress, compression), ANY, WM__WRITING_STEP, SHAPES_OUTPUT},
    {NULL, COMPRESS ".type", RUN(layout, layout), ANY, WM__WRITING_STEP, SHAPES_OUTPUT},
    {"lazy-output", NULL, RUN(switch, is_lazy), ANY, WM__WRITING_STEP, SHAPES_OUTPUT},

    {"separator", "mapreduce.output.textoutputformat.separator",
     RUN(text, separator), 0, 256, WM__EVERY_STEP, SHAPES_OUTPUT},
    {"side-columns", NULL, RUN(texts, side_columns), ANY, WM__EVERY_STEP, SHAPES_OUTPUT},
    // These two only choose the inputs, which count for themselves.
    {"recursive", FILE_INPUT "input.dir.recursive",
     RUN(switch, recursive), ANY, WM__EVERY_STEP, KEEPS_OUTPUT},
    {NULL, FILE_INPUT "input.dir.nonrecursive.ignore.subdirs",
     RUN(switch, skip_subfolders), ANY, WM__EVERY_STEP, KEEPS_OUTPUT},
    {"split-size", NULL, RUN(size, split_bytes), 1, WM__GIB, WM__EVERY_STEP, KEEPS_OUTPUT},
    {"max-record", "mapreduce.input.linerecordreader.line.maxlength",
     RUN(size, record_bytes), 1, WM__GIB, WM__EVERY_STEP, KEEPS_OUTPUT},
    {"temp-dir", NULL, RUN(paths, temp_dirs), ANY, WM__EVERY_STEP, KEEPS_OUTPUT},
    {"check", NULL, RUN(switch, checks), ANY, WM__EVERY_STEP, KEEPS_OUTPUT},

    {"recipient", NULL, RUN(recipient, recipients), ANY, WM__NO_STEP, SHAPES_OUTPUT},
    {NULL, "mapreduce.fileoutputcommitter.marksuccessfuljobs",
     RUN(switch, mark_success), ANY, WM__NO_STEP, SHAPES_OUTPUT},
    {"task", NULL, RUN(task, stage), ANY, WM__NO_STEP, SHAPES_OUTPUT},
    {"task-parts", NULL, RUN(count, task_parts), 1, MOST_PARTS, WM__NO_STEP, SHAPES_OUTPUT},
    {"plain-input", NULL, RUN(switch, plain_input), ANY, WM__NO_STEP, SHAPES_OUTPUT},
    {"input-name", NULL, RUN(name, input_name), ANY, WM__NO_STEP, SHAPES_OUTPUT},
    {"parquet-input", NULL, RUN(switch, parquet_input), ANY, WM__NO_STEP, SHAPES_OUTPUT},
    {"identity", NULL, RUN(identity, identities), ANY, WM__NO_STEP, KEEPS_OUTPUT},
    {"overwrite", NULL, RUN(switch, overwrite), ANY, WM__NO_STEP, KEEPS_OUTPUT},
    {"sync", NULL, RUN(switch, sync), ANY, WM__NO_STEP, KEEPS_OUTPUT},
    {"no-sync", NULL, RUN(negated, sync), ANY, WM__NO_STEP, KEEPS_OUTPUT},
    {"checkpoint", NULL, RUN(path, checkpoint), ANY, WM__NO_STEP, KEEPS_OUTPUT},
    {"timeout", NULL, RUN(count, timeout_seconds), 0, 1000000, WM__NO_STEP, KEEPS_OUTPUT},
    {"trace", NULL, RUN(path, trace), ANY, WM__NO_STEP, KEEPS_OUTPUT},
    {"report", NULL, RUN(path, report), ANY, WM__NO_STEP, KEEPS_OUTPUT},
    {"traffic", NULL, RUN(path, traffic), ANY, WM__NO_STEP, KEEPS_OUTPUT},

#define TEST(name, type, field, least, most) \
    {NULL, "warpmill.test." name, RUN(type, test.field), least, most, WM__EVERY_STEP, KEEPS_OUTPUT}
    TEST("room", size, tuning.capacity, 1, WM__GIB),
    TEST("table", size, tuning.table_bytes, 1, WM__GIB),
    TEST("range", size, tuning.range_bytes, 1, WM__GIB),
    TEST("long", size, tuning.long_bytes, 1, WM__GIB),
    TEST("list", size, list_bytes, 1, WM__GIB),
    TEST("exchange", size, exchange_bytes, 1, WM__GIB),
    TEST("round", size, round_bytes, 64 * WM__KIB, WM__GIB),
    TEST("tier", count, tier, 0, 3),
    TEST("side", count, side_tier, 0, 2),
    TEST("saves", switch, saves, 0, 0),
    TEST("routes", count, routes, 0, WM__TEST_GOVERNOR),
};
// clang-format on

#define EACH_RUN_OPTION(name)                                                                      \
    for (const option *name = run_options; name < run_options + WM__COUNT(run_options); name++)

static void *field_of(const option *which, const void *settings) {
    return (char *)settings + which->offset;
}

static wm_status set(const option *which, wm__option_value given, void *settings) {
    given.least = which->least;
    given.most = which->most;
    return which->type->parse(given, field_of(which, settings));
}

static wm_status set_flag(const option *options, size_t count, const char *name, const char *value,
                          void *settings) {
    for (const option *which = options; which < options + count; which++)
        if (which->flag && strcmp(which->flag, name) == 0)
            return set(which, (wm__option_value){true, name, .value = value}, settings);
    return wm__fail(WM_EARGUMENT, "there is no option %s here; see warpmill.h", name);
}

void wm__engine_settings_init(wm__engine_settings *settings) {
    *settings =
        (wm__engine_settings){WM__AUTO, WM__UNSET, WM__UNSET, WM__UNSET, .device = WM__UNSET};
}

wm_status wm__set_engine_option(wm__engine_settings *settings, const char *name,
                                const char *value) {
    return set_flag(engine_options, WM__COUNT(engine_options), name, value, settings);
}

static const wm__run_settings defaults = {.reducers = WM__UNSET,
                                          .limit = WM__UNSET,
                                          .split_bytes = WM__UNSET,
                                          .record_bytes = 256 * WM__MIB,
                                          .separator = {.data = "\t", .size = 1},
                                          .mark_success = true,
                                          .sync = true,
                                          .timeout_seconds = 600,
                                          .table.header_line = WM__UNSET};

wm_status wm__run_settings_init(wm__run_settings *settings) {
    *settings = defaults;
    settings->separator = (wm__buffer){0};
    return wm__text_option.copy(&settings->separator, &defaults.separator);
}

void wm__run_settings_free(wm__run_settings *settings) {
    EACH_RUN_OPTION (each)
        if (each->type->free)
            each->type->free(field_of(each, settings));
    WM__FOR (each, settings->parameters) {
        free(each->name);
        free(each->value);
    }
    wm__buffer_free(&settings->parameters.buffer);
}

wm_status wm__set_run_option(wm__run_settings *settings, const char *name, const char *value) {
    if (strcmp(name, "conf") == 0)
        return wm__define_from_file(settings, value);
    settings->is_format_given |= strcmp(name, "format") == 0;
    return set_flag(run_options, WM__COUNT(run_options), name, value, settings);
}

wm_status wm__add_parameter(wm__run_settings *settings, const char *name, const char *value) {
    WM__TRY(wm__allocated(wm__reserve(&settings->parameters.buffer, sizeof(wm__definition))));
    const wm__definition added = {strdup(name), strdup(value)};
    if (!added.name || !added.value) {
        free(added.name);
        free(added.value);
        return wm__fail_memory();
    }
    return wm__allocated(WM__PUSH(settings->parameters, added));
}

wm_status wm__define(wm__run_settings *settings, const char *name, const char *value) {
    EACH_RUN_OPTION (each)
        if (each->define && strcmp(each->define, wm__modern_name(name)) == 0)
            WM__TRY(set(each, (wm__option_value){false, name, .value = value}, settings));
    return wm__add_parameter(settings, name, value);
}

void wm__note_option_names(wm__name_set *names) {
    EACH_RUN_OPTION (each)
        if (each->define)
            wm__add_name(names, each->define);
}

static wm_status copy_option(const option *which, wm__run_settings *to,
                             const wm__run_settings *from) {
    if (which->type->copy)
        return which->type->copy(field_of(which, to), field_of(which, from));
    memcpy(field_of(which, to), field_of(which, from), which->type->bytes);
    return WM_OK;
}

static bool is_of_tables(const option *which) {
    return which->offset - offsetof(wm__run_settings, table) < sizeof(wm__table_options);
}

wm_status wm__inherit_table_options(wm__run_settings *step, const wm__run_settings *parent) {
    EACH_RUN_OPTION (each)
        WM__TRY(is_of_tables(each) ? copy_option(each, step, parent) : WM_OK);
    return WM_OK;
}

wm_status wm__inherit(wm__run_settings *step, const wm__run_settings *parent,
                      wm__option_scope scope) {
    EACH_RUN_OPTION (each)
        WM__TRY(each->scope == scope ? copy_option(each, step, parent) : WM_OK);
    step->is_format_given |= scope == WM__WRITING_STEP && parent->is_format_given;
    if (scope == WM__READING_STEPS)
        step->is_inner_step = parent->is_inner_step;
    if (scope != WM__EVERY_STEP)
        return WM_OK;
    step->is_inner_step = true;
    step->known_parameters = parent->known_parameters;
    WM__FOR (each, parent->parameters)
        WM__TRY(wm__add_parameter(step, each->name, each->value));
    return WM_OK;
}

static uint64_t hash_value(const option *which, const wm__run_settings *settings) {
    uint64_t hash = 0;
    wm__mix_text(&hash, which->flag ? which->flag : which->define);
    if (which->type->mix)
        which->type->mix(&hash, field_of(which, settings));
    else
        wm__mix(&hash, field_of(which, settings), which->type->bytes);
    return hash;
}

const char *wm__given_table_flag(const wm__run_settings *settings) {
    EACH_RUN_OPTION (each)
        if (is_of_tables(each) && hash_value(each, settings) != hash_value(each, &defaults))
            return each->flag;
    return NULL;
}

uint64_t wm__hash_table_options(const wm__run_settings *settings) {
    uint64_t hash = 0;
    EACH_RUN_OPTION (each)
        hash += is_of_tables(each) ? hash_value(each, settings) : 0;
    return hash;
}

// A sum that leaves out the defaults stays the same as options are added, or the table is sorted.
uint64_t wm__hash_settings(const wm__run_settings *settings) {
    uint64_t hash = 0;
    EACH_RUN_OPTION (each)
        if (each->effect == SHAPES_OUTPUT)
            hash += hash_value(each, settings) - hash_value(each, &defaults);
    WM__FOR (each, settings->parameters) {
        wm__mix_text(&hash, each->name);
        wm__mix_text(&hash, each->value);
    }
    return hash;
}
