/* warpmill streaming: turns Hadoop Streaming's flags into the settings that they stand for. */
#include "cli/ranks.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { EXIT_NO_FILE = 2, EXIT_BAD_SETTING = 3, EXIT_NOT_LAUNCHED = 5, EXIT_INTERRUPTED = 6 };

static const char help[] =
    "Usage: warpmill streaming [-D NAME=VALUE]... -input PATH -output FOLDER [FLAG...]\n"
    "\n"
    "It takes the place of `hadoop jar hadoop-streaming.jar` or `mapred streaming`.\n"
    "\n"
    "  -input PATH...        files, folders or globs\n"
    "  -output FOLDER        a new folder\n"
    "  -mapper COMMAND       a program, or a job's .c file\n"
    "  -combiner COMMAND\n"
    "  -reducer COMMAND      also aggregate, or NONE\n"
    "  -numReduceTasks N     1 if not given; only that many cores run reducers\n"
    "  -file PATH, -files A,B#NAME, -archives A.tgz#NAME\n"
    "                        put files in each task's working folder\n"
    "  -cmdenv NAME=VALUE    a variable for the programs\n"
    "  -conf FILE            settings, as in core-site.xml\n"
    "  -partitioner CLASS    KeyFieldBasedPartitioner\n"
    "  -inputformat CLASS    TextInputFormat, KeyValueTextInputFormat, NLineInputFormat,\n"
    "                        SequenceFileInputFormat or SequenceFileAsTextInputFormat\n"
    "  -outputformat CLASS   TextOutputFormat or SequenceFileOutputFormat\n"
    "  -lazyOutput           leave out empty parts\n"
    "\n"
    "The options of run work too, such as --backend, --threads and --overwrite.\n"
    "Exit status: 0; 1 for a failed job or a wrong call; 2 for a missing file; 3 for a setting\n"
    "that is wrong or not supported; 5 for a missing input or an existing output.\n";

typedef enum {
    SETTING,
    INPUT,
    OUTPUT,
    DEFINITION,
    ENCODING,
    LAZY,
    CONF,
    HELP,
    IGNORED,
    REFUSED
} effect;
typedef enum { NO_VALUE, ONE_VALUE, SOME_VALUES } arity;

typedef struct {
    const char *name;
    effect does;
    arity takes;
    const char *setting;
} flag;

#define FILES "mapreduce.job.cache.files"
#define ARCHIVES "mapreduce.job.cache.archives"

static const flag flags[] = {
    {"input", INPUT, SOME_VALUES, NULL},
    {"output", OUTPUT, ONE_VALUE, NULL},
    {"mapper", SETTING, ONE_VALUE, "stream.map.streamprocessor"},
    {"combiner", SETTING, ONE_VALUE, "stream.combine.streamprocessor"},
    {"reducer", SETTING, ONE_VALUE, "stream.reduce.streamprocessor"},
    {"numReduceTasks", SETTING, ONE_VALUE, "mapreduce.job.reduces"},
    {"partitioner", SETTING, ONE_VALUE, "mapreduce.job.partitioner.class"},
    {"inputformat", SETTING, ONE_VALUE, "mapreduce.job.inputformat.class"},
    {"outputformat", SETTING, ONE_VALUE, "mapreduce.job.outputformat.class"},
    {"inputreader", SETTING, ONE_VALUE, "stream.recordreader.class"},
    {"cmdenv", SETTING, ONE_VALUE, "warpmill.cmdenv"},
    {"file", SETTING, SOME_VALUES, FILES},
    {"files", SETTING, ONE_VALUE, FILES},
    {"cacheFile", SETTING, SOME_VALUES, FILES},
    {"archives", SETTING, ONE_VALUE, ARCHIVES},
    {"cacheArchive", SETTING, SOME_VALUES, ARCHIVES},
    {"fs", SETTING, ONE_VALUE, "fs.defaultFS"},
    {"dfs", SETTING, ONE_VALUE, "fs.defaultFS"},
    {"jobconf", DEFINITION, ONE_VALUE, NULL},
    {"io", ENCODING, ONE_VALUE, NULL},
    {"lazyOutput", LAZY, NO_VALUE, NULL},
    {"help", HELP, NO_VALUE, NULL},
    {"h", HELP, NO_VALUE, NULL},
    {"info", HELP, NO_VALUE, NULL},
    {"conf", CONF, ONE_VALUE, NULL},
    {"additionalconfspec", REFUSED, ONE_VALUE, NULL},
    {"jt", IGNORED, ONE_VALUE, NULL},
    {"libjars", IGNORED, ONE_VALUE, NULL},
    {"mapdebug", IGNORED, ONE_VALUE, NULL},
    {"reducedebug", IGNORED, ONE_VALUE, NULL},
    {"background", IGNORED, NO_VALUE, NULL},
    {"verbose", IGNORED, NO_VALUE, NULL},
    {"debug", IGNORED, NO_VALUE, NULL},
};

typedef struct {
    const flag *which;
    const char *value;
} use;

typedef struct {
    call shared;
    use *uses;
    int nuses;
    const char *output;
    bool has_input, wants_help;
    atomic_bool is_launched;
} streaming_call;

// Hadoop takes its flags with two dashes too, but --debug is run's.
static const flag *find_flag(const char *arg) {
    if (*arg != '-' || strcmp(arg, "--debug") == 0)
        return NULL;
    for (const flag *which = flags; which < flags + sizeof flags / sizeof *flags; which++)
        if (strcmp(which->name, arg + 1 + (arg[1] == '-')) == 0)
            return which;
    return NULL;
}

static int note_use(streaming_call *given, const flag *which, const char *value) {
    if (which->does == REFUSED)
        return complain(EXIT_BAD_SETTING, "-%s %s is not read; give its settings with -D",
                        which->name, value);
    if ((which->does == DEFINITION || strcmp(which->name, "cmdenv") == 0) &&
        (*value == '=' || !strchr(value, '=')))
        return complain(EXIT_FAILED, "-%s takes NAME=VALUE, not \"%s\"", which->name, value);
    given->uses[given->nuses++] = (use){which, value};
    given->output = which->does == OUTPUT ? value : given->output;
    given->has_input |= which->does == INPUT;
    given->wants_help |= which->does == HELP;
    return 0;
}

// `*at` ends on what was used last.
static int take_flag(int count, char **args, int *at, streaming_call *given) {
    const char *arg = args[*at];
    const flag *which = find_flag(arg);
    if (!which && (strncmp(arg, "--", 2) == 0 || strncmp(arg, "-D", 2) == 0))
        return take_option(count, args, at, &given->shared) == 0 ? 0 : EXIT_FAILED;
    if (!which)
        return complain(EXIT_FAILED,
                        *arg == '-' ? "there is no flag %s; see `warpmill streaming -help`"
                                    : "%s follows no flag; quote a command that has spaces",
                        arg);
    if (which->takes != NO_VALUE && (*at + 1 == count || find_flag(args[*at + 1])))
        return complain(EXIT_FAILED, "%s needs a value; see `warpmill streaming -help`", arg);
    int status = note_use(given, which, which->takes == NO_VALUE ? "true" : args[++*at]);
    while (status == 0 && which->takes == SOME_VALUES && *at + 1 < count && *args[*at + 1] != '-')
        status = note_use(given, which, args[++*at]);
    return status;
}

static wm_status apply(use given, wm_run *run) {
    static const char *const streams[] = {"stream.map.input", "stream.map.output",
                                          "stream.reduce.input", "stream.reduce.output"};
    wm_status status = WM_OK;
    switch (given.which->does) {
    case SETTING:
        return wm_run_define(run, given.which->setting, given.value);
    case INPUT:
        return wm_run_add_input(run, given.value);
    case DEFINITION:
        return set_named(wm_run_define, run, given.value);
    case LAZY:
        return wm_run_set(run, "lazy-output", given.value);
    case ENCODING:
        for (size_t i = 0; status == WM_OK && i < sizeof streams / sizeof *streams; i++)
            status = wm_run_define(run, streams[i], given.value);
        return status;
    default:
        return WM_OK;
    }
}

static void note_launch(void *is_launched, wm_phase phase, uint64_t done, uint64_t total) {
    (void)phase;
    (void)done;
    (void)total;
    *(atomic_bool *)is_launched = true;
}

static int exit_status_of(void *context, wm_status status) {
    if (status == WM_OK || status == WM_ESTOPPED)
        return status == WM_OK ? 0 : EXIT_INTERRUPTED;
    return ((streaming_call *)context)->is_launched      ? EXIT_FAILED
           : status == WM_EARGUMENT                      ? EXIT_BAD_SETTING
           : status == WM_EINPUT || status == WM_EOUTPUT ? EXIT_NOT_LAUNCHED
           : status == WM_EIO                            ? EXIT_NO_FILE
                                                         : EXIT_FAILED;
}

static wm_status create_job(void *context, wm_engine *engine, wm_job **job) {
    (void)context;
    return wm_job_create_streaming(engine, job);
}

static wm_status apply_flags(void *context, wm_run *run) {
    streaming_call *given = context;
    wm_status status = WM_OK;
    wm_run_on_progress(run, note_launch, &given->is_launched);
    for (int i = 0; status == WM_OK && i < given->nuses; i++)
        status = apply(given->uses[i], run);
    // A file's settings yield to all others, and to those of a later file.
    for (int i = given->nuses; status == WM_OK && i--;)
        if (given->uses[i].which->does == CONF)
            status = wm_run_set(run, "conf", given->uses[i].value);
    return status;
}

static int read_flags(int count, char **args, streaming_call *given) {
    int status = begin_call(count, &given->shared);
    if (status == 0 && !(given->uses = calloc((size_t)count + 1, sizeof *given->uses)))
        return complain(EXIT_FAILED, NO_MEMORY);
    for (int at = 0; status == 0 && at < count; at++)
        status = take_flag(count, args, &at, given);
    if (status == 0 && !given->wants_help && (!given->has_input || !given->output))
        return complain(EXIT_FAILED, "streaming needs -input and -output, as in: warpmill "
                                     "streaming -input in -output out -mapper cat -reducer wc");
    return status;
}

int streaming_command(int count, char **args) {
    streaming_call given = {0};
    int status = read_flags(count, args, &given);
    if (status == 0 && given.shared.debug)
        status = ensure_sanitizer("streaming", count, args);
    if (status == 0)
        status = given.wants_help
                     ? (fputs(help, stdout), 0)
                     : run_on_ranks(&given.shared, &(work){given.output, create_job, apply_flags,
                                                           exit_status_of, &given});
    free(given.uses);
    end_call(&given.shared);
    return status;
}
