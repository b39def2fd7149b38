/* Finds what -mapper, -combiner and -reducer name. */
#include "base/common.h"
#include "base/files.h"
#include "base/fs/tree.h"
#include "hadoop/shipping.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool is_file(const char *path) {
    struct stat file;
    return stat(path, &file) == 0 && S_ISREG(file.st_mode);
}

// Not the real path: a virtual environment's Python finds its packages by the name it is called by.
static bool find_from_here(const char *name, char *path) {
    char here[PATH_MAX] = "";
    return (*name == '/' || getcwd(here, sizeof here)) &&
           wm__format_path(path, "%s%s%s", here, *here ? "/" : "", name) == WM_OK && is_file(path);
}

static bool find_shipped(const wm__workspace *workspace, const char *name, char *path) {
    return *name != '/' && !wm__starts_with(name, "../") &&
           wm__format_path(path, "%s/" WM__SHIPPED "/%s", workspace->path, name) == WM_OK &&
           is_file(path);
}

static bool find_on_path(const char *name, char *path) {
    const char *folders = getenv("PATH");
    folders = folders ? folders : "/usr/bin:/bin";
    for (size_t size; !strchr(name, '/') && *(folders += strspn(folders, ":")); folders += size) {
        char tried[PATH_MAX];
        size = strcspn(folders, ":");
        if (wm__format_path(tried, "%.*s/%s", (int)size, folders, name) == WM_OK &&
            find_from_here(tried, path) && access(path, X_OK) == 0)
            return true;
    }
    return false;
}

static wm_status refuse_missing(const wm__command *command, const char *name) {
    const char *dot = strrchr(name, '.');
    if (dot && !strchr(name, '/') && isupper((unsigned char)dot[1]) && dot[2])
        return wm__fail(WM_EARGUMENT,
                        "%s %s: warpmill does not have that Java class, and runs no Java; name a "
                        "program or a C job",
                        command->flag, name);
    return wm__fail(WM_EJOB,
                    "%s: cannot find %s among the shipped files, on the PATH or in this folder; "
                    "check its name, or add -file. A C job's name ends in .c, and shell syntax "
                    "needs sh -c '...'",
                    command->flag, name);
}

// The kernel would do this only for an executable file, with no byte order mark and no CR.
static wm_status add_interpreter(const wm__command *command, char *head, wm__strings *words) {
    head += wm__utf8_mark_size(head);
    if (!wm__starts_with(head, "#!"))
        return wm__add_string(words, "/bin/sh");
    char *name = head + 2 + strspn(head + 2, " \t"), *end = name + strcspn(name, "\r\n");
    while (end > name && isblank((unsigned char)end[-1]))
        end--;
    *end = '\0';
    char *blank = name + strcspn(name, " \t"), *argument = blank + strspn(blank, " \t");
    *blank = '\0';
    if (access(name, X_OK) != 0)
        return wm__fail(WM_EJOB,
                        "%s %s: its first line asks for %s, which is missing; install "
                        "that, or name a program before the script",
                        command->flag, command->text, name);
    WM__TRY(wm__add_string(words, name));
    return *argument ? wm__add_string(words, argument) : WM_OK;
}

// Hadoop makes a shipped program executable. The user's own file stays as it is.
static wm_status add_own_program(const wm__workspace *workspace, const wm__command *command,
                                 const char *path, wm__strings *words) {
    char head[512] = "", copy[PATH_MAX];
    size_t got;
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return access(path, X_OK) == 0 ? wm__add_string(words, path) : wm__fail_errno("read", path);
    wm_status status = wm__read_all(fd, path, head, sizeof head - 1, 0, &got);
    close(fd);
    WM__TRY(status);
    if (!wm__starts_with(head, "\177ELF")) {
        WM__TRY(add_interpreter(command, head, words));
    } else if (access(path, X_OK) != 0) {
        WM__TRY(wm__format_path(copy, "%s/%s", workspace->path, command->flag + 1));
        WM__TRY(wm__copy_file(AT_FDCWD, path, AT_FDCWD, copy, 0700, path));
        path = copy;
    }
    return wm__add_string(words, path);
}

static wm_status add_words(const wm__workspace *workspace, const wm__command *command,
                           wm__strings *words) {
    char path[PATH_MAX];
    char *const *given = command->words.items;
    bool is_own = find_shipped(workspace, *given, path) ||
                  (find_from_here(*given, path) && access(path, X_OK) == 0);
    if (!is_own && find_on_path(*given, path))
        WM__TRY(wm__add_string(words, path));
    else if (is_own || find_from_here(*given, path))
        WM__TRY(add_own_program(workspace, command, path, words));
    else
        return refuse_missing(command, *given);
    // A copy in the task's folder cannot stand for what lies above the current one.
    for (size_t i = 1; i < WM__SIZE(command->words); i++)
        WM__TRY(wm__add_string(
            words,
            wm__starts_with(given[i], "../") && find_from_here(given[i], path) ? path : given[i]));
    return wm__allocated(wm__append(&words->buffer, &(char *){NULL}, sizeof(char *)));
}

static wm_status find_c_job(wm_job *whole, const wm__workspace *workspace, wm__command *command) {
    char path[PATH_MAX], real[PATH_MAX];
    const char *name = *command->words.items;
    // Its headers lie beside the file itself.
    if (*name != '/' && !strstr(name, "../") &&
        wm__format_path(path, "%s/" WM__ORIGINALS "/%s", workspace->path, name) == WM_OK &&
        realpath(path, real))
        name = real;
    else if (find_shipped(workspace, name, path))
        name = path;
    return wm__step_job(whole, name, &whole->macros, &command->job);
}

wm_status wm__find_command(wm_job *whole, const wm__workspace *workspace, wm__command *command) {
    if (command->kind != WM__PROGRAM)
        return command->kind == WM__C_JOB ? find_c_job(whole, workspace, command) : WM_OK;
    wm__strings words = {0};
    wm_status status = add_words(workspace, command, &words);
    wm__strings_free(&command->words);
    command->words = words;
    return status;
}
