/* warpmill hadoop: stands in for the commands `hadoop` and `mapred` in job scripts. */
#include "base/for_command.h"
#include "cli/cli.h"

#include <fnmatch.h>
#include <limits.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NAMELESS_HDFS "hdfs:///"

enum { EXIT_WRONG_FS_CALL = 255 };

static const char help[] =
    "Usage: warpmill hadoop [--config FOLDER] COMMAND\n"
    "\n"
    "It also answers when it is linked under the name hadoop or mapred.\n"
    "\n"
    "  version\n"
    "  jar hadoop-streaming.jar FLAG...   run a Streaming job; the jar need not exist\n"
    "  streaming FLAG...                  the same; -help lists the flags\n"
    "  fs -ls [-R] [-d] [-C] PATH...      also -du [-s], and -test -e, -d, -f, -s or -z\n"
    "  fs -cat PATH...                    -text also decompresses\n"
    "  fs -put [-f] FROM... TO            also -get, -cp, and -getmerge [-nl]\n"
    "  fs -mkdir [-p] PATH...             -touchz makes empty files\n"
    "  fs -rm [-r] [-f] PATH...           there is no trash\n";

static const char *base_name(const char *path) {
    return strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
}

bool is_called_hadoop(const char *program) {
    return strcmp(base_name(program), "hadoop") == 0 || strcmp(base_name(program), "mapred") == 0;
}

static bool starts_with(const char *text, const char *start) {
    return strncmp(text, start, strlen(start)) == 0;
}

// NULL if there is no memory. A name may be one of a list.
static char *move_under(const char *names, const char *root) {
    char *moved = NULL;
    FILE *text = open_memstream(&moved, &(size_t){0});
    for (const char *at = names; text && *at; at++) {
        if ((at == names || at[-1] == ',') && starts_with(at, NAMELESS_HDFS)) {
            fputs(root, text);
            at += strlen(NAMELESS_HDFS) - 1;
        }
        fputc(*at, text);
    }
    return text && fclose(text) == 0 ? moved : NULL;
}

// The default file system that the command line names last; or NULL.
static const char *named_file_system(int count, char **args) {
    const char *named = NULL;
    for (int i = 1; i < count; i++) {
        const char *setting = args[i] + (starts_with(args[i], "-D") ? 2 : 0);
        if (strcmp(args[i - 1], "-fs") == 0)
            named = args[i];
        else if (starts_with(setting, "fs.defaultFS=") || starts_with(setting, "fs.default.name="))
            named = strchr(setting, '=') + 1;
    }
    return named;
}

static bool has_flag(int count, char **args, const char *flag) {
    for (int i = 0; i < count; i++)
        if (strcmp(args[i], flag) == 0)
            return true;
    return false;
}

// Tools such as mrjob keep their files under hdfs:///, which means nothing without a cluster. Then
// it is a folder of the user's own. `root` is left empty if a configuration says what it means.
static void find_hdfs_root(int count, char **args, char root[PATH_MAX]) {
    const char *home = getenv("HOME"), *configuration = getenv("HADOOP_CONF_DIR");
    const char *named = named_file_system(count, args);
    const char *authority = named ? strstr(named, "hdfs://") : NULL;
    *root = '\0';
    if (authority) {
        authority += strlen("hdfs://");
        if (*authority && *authority != '/')
            snprintf(root, PATH_MAX, "%.*s", (int)(strchrnul(authority, '/') - named), named);
    } else if (!(configuration && *configuration) && !has_flag(count, args, "-conf") && home &&
               *home == '/') {
        snprintf(root, PATH_MAX, "file://%s/warpmill-hdfs", home);
    }
}

// The new arguments last until the process ends.
static int name_the_hdfs(int count, char **args) {
    char root[PATH_MAX];
    find_hdfs_root(count, args, root);
    for (int i = 0; *root && i < count; i++) {
        if (!strstr(args[i], NAMELESS_HDFS))
            continue;
        const char *path = args[i] + strlen("hdfs:");
        if (has_flag(count, args, "-rm") && !path[strspn(path, "/")])
            return complain(EXIT_FAILED, "%s is a root; name what it holds", args[i]);
        args[i] = move_under(args[i], root);
        if (!args[i])
            return complain(EXIT_FAILED, NO_MEMORY);
    }
    return 0;
}

static int run_fs(char **args) {
    // A file that grows past `ulimit -f` is then an error from write, which is cleaned up after.
    if (signal(SIGXFSZ, SIG_IGN) == SIG_ERR)
        return complain(EXIT_FAILED, "cannot ignore SIGXFSZ");
    const wm_status status = wm__hadoop_fs((const char *const *)args, STDOUT_FILENO);
    if (status == WM_EPIPE)
        die_of(SIGPIPE);
    if (status != WM_OK && *wm_last_error())
        fprintf(stderr, "%s\n", wm_last_error());
    return status == WM_OK ? 0 : status == WM_EARGUMENT ? EXIT_WRONG_FS_CALL : EXIT_FAILED;
}

static int run_jar(int count, char **args) {
    if (count < 1)
        return complain(EXIT_FAILED,
                        "jar needs a jar, as in: hadoop jar hadoop-streaming.jar -help");
    if (fnmatch("*streaming*.jar", base_name(args[0]), FNM_CASEFOLD) != 0)
        return complain(EXIT_FAILED,
                        "cannot run %s: warpmill runs no Java, and stands in only for "
                        "hadoop-streaming.jar; port the job to Streaming, C or Python",
                        args[0]);
    const int skipped =
        1 + (count > 1 && strcmp(args[1], "org.apache.hadoop.streaming.HadoopStreaming") == 0);
    return streaming_command(count - skipped, args + skipped);
}

int hadoop_command(int count, char **args) {
    if (count > 1 && strcmp(args[0], "--config") == 0)
        return setenv("HADOOP_CONF_DIR", args[1], 1) == 0 ? hadoop_command(count - 2, args + 2)
                                                          : complain(EXIT_FAILED, NO_MEMORY);
    if (count < 1 || strcmp(args[0], "--help") == 0 || strcmp(args[0], "-h") == 0) {
        fputs(help, count ? stdout : stderr);
        return count ? 0 : EXIT_FAILED;
    }
    // Tools choose their flags by the first line.
    if (strcmp(args[0], "version") == 0) {
        printf("Hadoop 3.4.2\nThis is warpmill %s, which answers as that version.\n", wm_version());
        return 0;
    }
    if (name_the_hdfs(count, args) != 0)
        return EXIT_FAILED;
    log_as_hadoop();
    if (strcmp(args[0], "fs") == 0 || strcmp(args[0], "dfs") == 0)
        return run_fs(args + 1);
    if (strcmp(args[0], "jar") == 0)
        return run_jar(count - 1, args + 1);
    if (strcmp(args[0], "streaming") == 0)
        return streaming_command(count - 1, args + 1);
    return complain(EXIT_FAILED, "there is no `hadoop %s` here; see `warpmill hadoop --help`",
                    args[0]);
}
