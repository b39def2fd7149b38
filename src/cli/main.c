#include "cli/call.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char help[] =
    "warpmill runs a MapReduce job, written in C or Python, on a GPU or the CPU.\n"
    "\n"
    "Usage:\n"
    "  warpmill run JOB INPUT... OUTPUT [OPTION...]\n"
    "  warpmill streaming FLAG...             run a Hadoop Streaming job; -help lists the flags\n"
    "  warpmill hadoop COMMAND                answer as `hadoop` does: version, jar and fs\n"
    "  warpmill new FILE.c [--from EXAMPLE]   start a job or a flow of your own; or FILE.py\n"
    "  warpmill examples [NAME]               list the examples, or print one\n"
    "  warpmill compile JOB [TARGET...]       check a job, for cpu or a GPU such as sm_90\n"
    "  warpmill compile FLOW -D NAME=N        the same for a flow that sets constants\n"
    "  warpmill compile JOB.py --show-c       print the C that a job in Python becomes\n"
    "  warpmill task map|reduce JOB           be a task of Hadoop Streaming or Spark's pipe\n"
    "  warpmill pack JOB X.tgz [TARGET...]    compile such tasks for nodes with no compiler\n"
    "  warpmill cat INPUT...                  print compressed, encrypted or SequenceFiles as "
    "text\n"
    "  warpmill doctor                        check the GPU, the driver and the compilers\n"
    "  warpmill --help | --version\n"
    "\n"
    "JOB is a .c or .py file, a flow's folder or an example's name; a.c,b.c is a chain, in\n"
    "which b.c reads the result of a.c. INPUT is a file, a folder, a glob, a named pipe, or -\n"
    "for standard input. OUTPUT is a new folder, or - for standard output. Both may be on s3://,\n"
    "hdfs://, webhdfs:// or swebhdfs://, and an input on https://.\n"
    "\n"
    "Options of run:\n"
    "  -D NAME=VALUE         a parameter of the job, or a Hadoop setting\n"
    "  --side NAME=PATH      the job's side data: a file or an earlier output, to look up by key\n"
    "  --backend WHICH       auto (the GPU if usable), cpu or cuda\n"
    "  --reducers N          N parts, split by Hadoop's hash; 0 writes map's output as it is\n"
    "  --overwrite           replace an earlier job's output, once the new one is whole\n"
    "  --recursive           read the folders inside input folders too\n"
    "  --delimiter TEXT      what ends a record, instead of a line ending (\\n \\t \\0 \\xHH)\n"
    "  --separator TEXT      what stands between output fields (a tab)\n"
    "  --compress CODEC      gzip, deflate, bzip2, zstd, snappy, lz4 or lz4-frame, for the output\n"
    "  --format WHICH        of the output: text, csv, excel-csv, jsonl, parquet, or sequence\n"
    "  --columns A,B         the names of the output's columns\n"
    "  --merge-columns       write one table from rows of Parquet files whose columns differ\n"
    "  --parquet-input       the inputs are Parquet, though they are remote and not named so\n"
    "  --identity FILE       decrypt inputs with these keys from age-keygen; also for cat\n"
    "  --recipient KEY       encrypt the output for this public key (age1...); may be repeated\n"
    "  --lazy-output         leave out parts that have no records\n"
    "  --lines-per-record N  give map N lines at a time\n"
    "  --csv-separator BYTE  what separates a table's fields, where that is not worked out\n"
    "  --decimal-mark WHICH  the same for its numbers: point or comma\n"
    "  --header-line N       the same for its header; 0 names the columns 1, 2 and so on\n"
    "  --csv-quotes WHICH    the same for its quotes: double, backslash or none\n"
    "  --csv-blanks WHICH    the same for blanks around its fields: keep or trim\n"
    "  --repeated-header HOW  the same for a row that equals its header: skip or keep\n"
    "  --json-records WHICH  the same for JSON: lines, or objects laid out in any way\n"
    "  --row-names           a table's rows start with a field that has no column\n"
    "  --trailing-separator  its rows may end in a separator\n"
    "  --fill-rows           its rows may lack their last fields\n"
    "  --missing TEXT        a field that is this has no value; may be repeated\n"
    "  --side-columns NAME=A,B  read that side data from these columns of a table\n"
    "  --skip-bad N          set up to N bad records aside, in OUTPUT/_bad-records\n"
    "  --skip-bad-files      leave out damaged files, and list them in OUTPUT/_bad-files\n"
    "  --limit N             try the job on its first N records\n"
    "  --debug               run on the CPU under AddressSanitizer, to find a crash's line\n"
    "  --check               stop a kernel at the first access outside its annotation\n"
    "  --quiet               no progress, notices or summary\n"
    "  --verbose             every counter in the summary, also on a terminal\n"
    "  --max-record SIZE     the longest record to accept (256M; up to 1G)\n"
    "  --memory SIZE         the most host memory for the job's data, such as 512M or 8G\n"
    "  --gpu-memory SIZE     the same for the GPU\n"
    "  --temp-dir DIR        where pairs go that fit in neither; give several to use several "
    "disks\n"
    "  --checkpoint DIR      save finished work, so that the same command resumes after a kill\n"
    "  --no-sync             for scratch results: do not wait until they are on the disk\n"
    "  --sync                wait for that, so that they survive a power cut (the default)\n"
    "  --split-size SIZE     how much input a worker takes at a time\n"
    "  --threads N           how many workers\n"
    "  --devices LIST        the GPUs to use together, such as 0,1,2,3, or all\n"
    "  --exchange ROUTE      how ranks send each other pairs: direct or two-level\n"
    "  --policy FILE.c       your own way to share blocks, cut keys and route bytes among ranks\n"
    "  --inject FAULT        slow,rank=1,times=4 or delay,ms=20 or kill,within=5,seed=1\n"
    "  --timeout SECONDS     end the run if a rank makes no progress for so long (600; 0: never)\n"
    "  --report FILE         write an HTML page that shows where the time went, and what to try\n"
    "  --trace FILE          write a timeline of every worker, which Perfetto opens\n"
    "  --json                print the summary as JSON, on standard output unless that is OUTPUT\n"
    "  --traffic FILE        write how many bytes each rank sent to each, as CSV\n"
    "\n"
    "Try:  warpmill run wordcount README.md -\n"
    "Exit status: 0, 1 for a failed job, 2 for a wrong call.\n";

int complain(int exit_status, const char *format, ...) {
    va_list args;
    va_start(args, format);
    fputs("warpmill: ", stderr);
    vfprintf(stderr, format, args);
    fputc('\n', stderr);
    va_end(args);
    return exit_status;
}

int exit_status_for(wm_status status) {
    return status == WM_EARGUMENT ? EXIT_WRONG_CALL : EXIT_FAILED;
}

int report_failure(wm_status status) {
    return complain(exit_status_for(status), "%s", wm_last_error());
}

// A flow's main.c may have written to other streams too.
int flush_output(int exit_status) {
    if (fflush(NULL) != 0 || ferror(stdout))
        return complain(EXIT_FAILED, "cannot write standard output: %s", strerror(errno));
    return exit_status;
}

static bool asks_for_help(int count, char **args) {
    for (int i = 0; i < count && strcmp(args[i], "--") != 0; i++)
        if (strcmp(args[i], "--help") == 0 || strcmp(args[i], "-h") == 0)
            return true;
    return strcmp(args[0], "help") == 0;
}

static int print_inputs(const call *given, const char **identities) {
    for (int i = 0; i < given->nsettings; i++) {
        if (strcmp(option_name(given->settings[i]), "--identity") != 0)
            return complain(EXIT_WRONG_CALL, "cat has no option but --identity");
        identities[i] = given->settings[i].value;
    }
    if (!given->nnames)
        return complain(EXIT_WRONG_CALL, "cat needs an input, as in: warpmill cat out/");
    for (int i = 0; i < given->nnames; i++) {
        wm_status status = wm_cat(given->names[i], identities, STDOUT_FILENO);
        if (status == WM_EPIPE)
            die_of(SIGPIPE);
        if (status != WM_OK)
            return report_failure(status);
    }
    return 0;
}

static int cat_command(int count, char **args) {
    call given;
    const char **identities = calloc((size_t)count + 1, sizeof *identities);
    int status = read_call(count, args, &given);
    if (status == 0)
        status = identities ? print_inputs(&given, identities) : complain(EXIT_FAILED, NO_MEMORY);
    free(identities);
    end_call(&given);
    return status;
}

static int dispatch(int count, char **args) {
    static const struct {
        const char *name;
        int (*run)(int count, char **args);
    } commands[] = {{"run", run_command},
                    {"compile", compile_command},
                    {"cat", cat_command},
                    {"new", new_command},
                    {"examples", examples_command},
                    {"doctor", doctor_command},
                    {"streaming", streaming_command},
                    {"task", task_command},
                    {"pack", pack_command}};
    if (count <= 1 && is_pipes_child())
        return serve_pipes(count == 1 ? args[0] : NULL);
    if (count <= 0) {
        fputs(help, stderr);
        return EXIT_WRONG_CALL;
    }
    if (strcmp(args[0], "hadoop") == 0)
        return hadoop_command(count - 1, args + 1);
    if (strcmp(args[0], "streaming") != 0 && asks_for_help(count, args)) {
        fputs(help, stdout);
        return 0;
    }
    if (strcmp(args[0], "--version") == 0) {
        printf("warpmill %s\n", wm_version());
        return 0;
    }
    for (size_t i = 0; i < sizeof commands / sizeof *commands; i++)
        if (strcmp(args[0], commands[i].name) == 0)
            return commands[i].run(count - 1, args + 1);
    return complain(EXIT_WRONG_CALL, "there is no command %s; see `warpmill --help`", args[0]);
}

int main(int argc, char **argv) {
    // A closed standard stream must stay unusable, or its number would go to one of our files.
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        if (fcntl(fd, F_GETFD) < 0 &&
            open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0)
            return EXIT_FAILED;
    // If the parent left it ignored, no child's exit status could be had.
    signal(SIGCHLD, SIG_DFL);
    return flush_output(
        (argc && is_called_hadoop(argv[0]) ? hadoop_command : dispatch)(argc - 1, argv + 1));
}
