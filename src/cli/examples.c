/* warpmill examples and warpmill new. */
#include "cli/cli.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

static const char *find_file(const char *stem, const char *suffix) {
    const char *name, *text;
    size_t size = strlen(stem);
    for (size_t i = 0; wm_example_file(i, &name, &text); i++)
        if (strncmp(name, stem, size) == 0 && strcmp(name + size, suffix) == 0)
            return text;
    return NULL;
}

static int refuse_example(const char *name) {
    return complain(EXIT_WRONG_CALL, "there is no example %s; `warpmill examples` lists them",
                    name);
}

int examples_command(int count, char **args) {
    const char *name, *text;
    if (count > 1)
        return complain(EXIT_WRONG_CALL, "examples takes one name, or none to list them");
    if (count == 1) {
        if (!(text = find_file(args[0], ".c")) && !(text = find_file(args[0], "")))
            return refuse_example(args[0]);
        return fputs(text, stdout), 0;
    }
    // An example's first line is a comment that says what it does.
    for (size_t i = 0; wm_example_file(i, &name, &text); i++)
        if (name[strlen(name) - 1] == 'c')
            printf("%-16.*s%.*s\n", (int)strlen(name) - 2, name, (int)strcspn(text, "\n") - 3,
                   text + 3);
    puts("\nRun one with `warpmill run NAME INPUT OUTPUT`; read it with `warpmill examples NAME`.");
    return 0;
}

static int create_file(const char *path, const char *text) {
    FILE *file = fopen(path, "wxe");
    if (!file)
        return complain(EXIT_FAILED, "cannot create %s: %s; choose another name", path,
                        strerror(errno));
    bool written = fputs(text, file) >= 0;
    if (fclose(file) == 0 && written)
        return printf("Created %s\n", path), 0;
    int status = complain(EXIT_FAILED, "cannot write %s: %s", path, strerror(errno));
    unlink(path);
    return status;
}

// Copies the example's own headers beside the job, unless they are there.
static int create_headers(const char *job_path, const char *job_text) {
    const char *slash = strrchr(job_path, '/'), *name, *text;
    for (size_t i = 0; wm_example_file(i, &name, &text); i++) {
        char include[NAME_MAX + 16], path[PATH_MAX];
        snprintf(include, sizeof include, "#include \"%s\"", name);
        snprintf(path, sizeof path, "%.*s%s", slash ? (int)(slash + 1 - job_path) : 0, job_path,
                 name);
        if (strstr(job_text, include) && access(path, F_OK) != 0 && create_file(path, text) != 0)
            return EXIT_FAILED;
    }
    return 0;
}

int new_command(int count, char **args) {
    const char *name = NULL, *example = "wordcount";
    bool wrong = false;
    for (int i = 0; i < count; i++) {
        if (strcmp(args[i], "--from") == 0 && i + 1 < count)
            example = args[++i];
        else if (strncmp(args[i], "--from=", 7) == 0)
            example = args[i] + 7;
        else
            wrong |= name || args[i][0] == '-' || !args[i][0], name = args[i];
    }
    if (wrong || !name)
        return complain(EXIT_WRONG_CALL,
                        "new takes one file, as in: warpmill new job.c --from sort");
    const char *text = find_file(example, ".c");
    if (!text)
        return refuse_example(example);
    char path[PATH_MAX + 3];
    size_t size = strlen(name);
    snprintf(path, sizeof path, "%s%s", name,
             size > 2 && strcmp(name + size - 2, ".c") == 0 ? "" : ".c");
    if (create_file(path, text) != 0 || create_headers(path, text) != 0)
        return EXIT_FAILED;
    printf("Edit it, then try: warpmill run %s INPUT - --limit 1000\n", path);
    return 0;
}
