/* warpmill examples and warpmill new. */
#include "cli/cli.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *find_file(const char *stem, const char *suffix) {
    const char *name, *text;
    size_t size = strlen(stem);
    for (size_t i = 0; wm_example_file(i, &name, &text); i++)
        if (strncmp(name, stem, size) == 0 && strcmp(name + size, suffix) == 0)
            return text;
    return NULL;
}

static const char *find_job(const char *example) {
    const char *text = find_file(example, ".c");
    return text ? text : find_file(example, ".py");
}

static bool has_suffix(const char *name, const char *suffix) {
    return strlen(name) > strlen(suffix) && strcmp(strchr(name, 0) - strlen(suffix), suffix) == 0;
}

static int refuse_example(const char *name) {
    return complain(EXIT_WRONG_CALL, "there is no example %s; `warpmill examples` lists them",
                    name);
}

#define MAIN "/main.c"

static bool is_in_folder(const char *name, const char *folder) {
    return strncmp(name, folder, strlen(folder)) == 0 && name[strlen(folder)] == '/';
}

static int print_example(const char *example) {
    const char *name, *text;
    if ((text = find_job(example)) || (text = find_file(example, ""))) {
        fputs(text, stdout);
        return 0;
    }
    if (!(text = find_file(example, MAIN)))
        return refuse_example(example);
    printf("// ==== %s" MAIN " ====\n\n%s", example, text);
    for (size_t i = 0; wm_example_file(i, &name, &text); i++)
        if (is_in_folder(name, example) && strcmp(name + strlen(example), MAIN) != 0)
            printf("\n// ==== %s ====\n\n%s", name, text);
    return 0;
}

int examples_command(int count, char **args) {
    const char *name, *text;
    if (count > 1)
        return complain(EXIT_WRONG_CALL, "examples takes one name, or none to list them");
    if (count == 1)
        return print_example(args[0]);
    // An example's first line is a comment that says what it does.
    for (size_t i = 0; wm_example_file(i, &name, &text); i++) {
        int size = (int)strcspn(name, "./");
        const char *words = text + strspn(text, "/# ");
        if (strcmp(name + size, ".c") == 0 || strcmp(name + size, ".py") == 0 ||
            strcmp(name + size, MAIN) == 0)
            printf("%-21.*s%.*s\n", size, name, (int)strcspn(words, "\n"), words);
    }
    puts("\nRun one with `warpmill run NAME INPUT OUTPUT`; read it with `warpmill examples NAME`.");
    return 0;
}

static int create_file(const char *path, const char *text) {
    FILE *file = fopen(path, "wxe");
    if (!file)
        return complain(EXIT_FAILED, "cannot create %s: %s; choose another name", path,
                        strerror(errno));
    bool written = fputs(text, file) >= 0;
    if (fclose(file) == 0 && written) {
        printf("Created %s\n", path);
        return 0;
    }
    int status = complain(EXIT_FAILED, "cannot write %s: %s", path, strerror(errno));
    unlink(path);
    return status;
}

// Whether the example's file `from` names the file `to`, to include it or to run it.
static bool refers_to(const char *from, const char *text, const char *to) {
    char quoted[PATH_MAX];
    const char *slash = strchr(from, '/');
    bool is_beside = slash && strncmp(from, to, (size_t)(slash + 1 - from)) == 0;
    snprintf(quoted, sizeof quoted, "\"%s%s\"", slash && !is_beside ? "../" : "",
             to + (is_beside ? slash + 1 - from : 0));
    if (strstr(text, quoted))
        return true;
    snprintf(quoted, sizeof quoted, "\"../%s\"", to);
    return strstr(text, quoted);
}

// Copies the shared files that `from` needs to where the copy at `target` looks, unless they are
// there.
static int create_shared(const char *target, const char *example, const char *from,
                         const char *from_text) {
    const char *slash = strrchr(target, '/'), *name, *text;
    for (size_t i = 0; wm_example_file(i, &name, &text); i++) {
        char path[PATH_MAX];
        int size = slash ? (int)(slash + 1 - target) : 0;
        if (is_in_folder(name, example) || !refers_to(from, from_text, name))
            continue;
        // If making the folder fails, so does creating the file.
        snprintf(path, sizeof path, "%.*s%.*s", size, target, (int)strcspn(name, "/"), name);
        if (strchr(name, '/'))
            mkdir(path, 0777);
        snprintf(path, sizeof path, "%.*s%s", size, target, name);
        if (access(path, F_OK) != 0 &&
            (create_file(path, text) != 0 || create_shared(target, example, name, text) != 0))
            return EXIT_FAILED;
    }
    return 0;
}

static int create_flow(const char *given, const char *example) {
    const char *name, *text;
    char folder[PATH_MAX], path[PATH_MAX + NAME_MAX];
    size_t size = strlen(given);
    while (size > 1 && given[size - 1] == '/')
        size--;
    snprintf(folder, sizeof folder, "%.*s", (int)size, given);
    if (mkdir(folder, 0777) != 0)
        return complain(EXIT_FAILED, "cannot create the folder %s: %s; choose another name", folder,
                        strerror(errno));
    for (size_t i = 0; wm_example_file(i, &name, &text); i++) {
        if (!is_in_folder(name, example))
            continue;
        snprintf(path, sizeof path, "%s%s", folder, name + strlen(example));
        if (create_file(path, text) != 0 || create_shared(folder, example, name, text) != 0)
            return EXIT_FAILED;
    }
    printf("Edit it, then try: warpmill run %s/ INPUT - --limit 1000\n", folder);
    return 0;
}

int new_command(int count, char **args) {
    const char *name = NULL, *example = NULL;
    bool wrong = false;
    for (int i = 0; i < count; i++) {
        if (strcmp(args[i], "--from") == 0 && i + 1 < count) {
            example = args[++i];
        } else if (strncmp(args[i], "--from=", 7) == 0) {
            example = args[i] + 7;
        } else {
            wrong |= name || args[i][0] == '-' || !args[i][0];
            name = args[i];
        }
    }
    if (wrong || !name)
        return complain(EXIT_WRONG_CALL,
                        "new takes one file, as in: warpmill new job.c --from sort");
    example = example ? example : has_suffix(name, ".py") ? "words" : "wordcount";
    const char *suffix = find_file(example, ".py") ? ".py" : ".c";
    if (has_suffix(name, suffix[1] == 'c' ? ".py" : ".c") &&
        (find_job(example) || find_file(example, MAIN)))
        return complain(EXIT_WRONG_CALL, "%s is in another language than %s; leave out the suffix",
                        example, name);
    if (find_file(example, MAIN))
        return create_flow(name, example);
    const char *text = strchr(example, '/') ? NULL : find_job(example);
    if (!text)
        return refuse_example(example);
    char path[PATH_MAX + 3];
    snprintf(path, sizeof path, "%s%s", name, has_suffix(name, suffix) ? "" : suffix);
    if (create_file(path, text) != 0 || create_shared(path, example, example, text) != 0)
        return EXIT_FAILED;
    printf("Edit it, then try: warpmill run %s INPUT - --limit 1000\n", path);
    return 0;
}
