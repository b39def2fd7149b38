#include "hadoop/shipping.h"

#include "base/files.h"
#include "base/fs/tree.h"
#include "base/process.h"
#include "engine/core/hadoop_options.h"
#include "format/source.h"

#include <fcntl.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { MOST_MENTIONED_BYTES = 1 << 20 };

static bool has_suffix(const char *name, const char *suffix) {
    return strlen(name) >= strlen(suffix) &&
           strcasecmp(name + strlen(name) - strlen(suffix), suffix) == 0;
}

// Both tools keep an archive's names inside the folder.
static wm_status unpack(const char *archive, const char *folder) {
    const char *unzip[] = {"unzip", "-qo", archive, "-d", folder, NULL};
    const char *tar[] = {"tar", "--no-same-owner", "-xf", archive, "-C", folder, NULL};
    const char **argv = has_suffix(archive, ".zip") || has_suffix(archive, ".jar") ? unzip : tar;
    char remedy[WM__ERROR_BYTES];
    snprintf(remedy, sizeof remedy, "install it to unpack %s", archive);
    wm__outcome outcome;
    wm_status status = wm__run_program(argv, "", remedy, &outcome);
    if (status == WM_OK && !outcome.succeeded)
        status =
            wm__fail(WM_EIO, "cannot unpack %s; -archives takes tar, zip and jar files:\n%.2000s",
                     archive, wm__buffer_text(&outcome.errors));
    wm__outcome_free(&outcome);
    return status;
}

// Copies lie side by side, where Python looks for modules, and are executable, as in Hadoop.
static wm_status ship(const wm__workspace *workspace, const char *path, const char *alias,
                      bool is_archive) {
    char real[PATH_MAX], name[PATH_MAX], place[PATH_MAX], earlier[PATH_MAX];
    if (!realpath(path, real))
        return wm__fail_errno("ship", path);
    if (!alias[strspn(alias, ".")] || strchr(alias, '/'))
        return wm__fail(WM_EARGUMENT, "cannot ship %s as \"%s\"; add #NAME, with no / in NAME",
                        path, alias);
    if (wm__starts_with(workspace->path, real) &&
        (workspace->path[strlen(real)] == '/' || !real[1]))
        return wm__fail(WM_EARGUMENT,
                        "cannot ship %s, which holds the temporary folder; give "
                        "another --temp-dir",
                        path);
    WM__TRY(wm__format_path(place, "%s/" WM__ORIGINALS "/%s", workspace->path, alias));
    if (realpath(place, earlier))
        return strcmp(earlier, real) == 0
                   ? WM_OK
                   : wm__fail(WM_EARGUMENT, "two shipped files are called %s; add #NAME to one",
                              alias);
    if (symlink(real, place) != 0)
        return wm__fail_errno("ship", path);
    WM__TRY(wm__format_path(name, WM__SHIPPED "/%s", alias));
    WM__TRY(wm__format_path(place, "%s/%s", workspace->path, name));
    if (!is_archive)
        return wm__copy_tree(real, place, 0500);
    WM__TRY(wm__workspace_folder(workspace, name, place));
    return unpack(real, place);
}

typedef struct {
    const wm__workspace *workspace;
    wm__access *access;
    bool are_archives;
    const char *alias; // Or NULL.
    unsigned fetched;
    int fd;
} shipment;

static wm_status save_fetched(void *context, const wm__source *source, const char *text,
                              size_t *size) {
    return wm__write_all(((const shipment *)context)->fd, source->input->path, text, *size,
                         WM__AT_END);
}

static wm_status ship_remote(void *context, const wm__input *input) {
    shipment *all = context;
    const char *name = wm__base_name(input->path);
    char path[PATH_MAX];
    WM__TRY(wm__format_path(path, "%s/fetched/%u/%s", all->workspace->path, all->fetched++,
                            name[strspn(name, ".")] ? name : "file"));
    WM__TRY(wm__make_parents(path, 0700));
    if ((all->fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)) < 0)
        return wm__fail_errno("create", path);
    WM__TRY(wm__close_written(
        all->fd, path,
        wm__read_through(input, (wm__reading){WM__READ_RAW, .stop = all->access->stop},
                         save_fetched, all)));
    return ship(all->workspace, path, all->alias ? all->alias : name, all->are_archives);
}

static wm_status ship_url(shipment *all, const char *url) {
    wm__input_list files = {.most_held = UINT64_MAX, .takes_hidden = true, .access = all->access};
    wm_status status = wm__list_inputs(url, WM__REFUSE_FOLDERS, &files);
    wm__input_cursor first = wm__all_inputs(&files);
    if (status == WM_OK && (status = wm__next_input(&first)) == WM_OK &&
        (!first.input.path ||
         (wm__starts_with(first.input.path, url) && first.input.path[strlen(url)] == '/')))
        status =
            wm__fail(WM_EARGUMENT, "cannot ship the remote folder %s; pack it for -archives", url);
    if (status == WM_OK)
        status = wm__each_input(&files, ship_remote, all);
    wm__input_cursor_free(&first);
    wm__input_list_free(&files);
    return status;
}

// PATTERN[#NAME]
static wm_status ship_matches(shipment *all, char *given) {
    char *mark = access(given, F_OK) == 0 ? NULL : strrchr(given, '#');
    if (mark)
        *mark = '\0';
    for (size_t size = strlen(given); size > 1 && given[size - 1] == '/';)
        given[--size] = '\0';
    const char *path = wm__local_path(given);
    all->alias = mark ? mark + 1 : NULL;
    if (wm__is_url(path))
        return ship_url(all, path);
    glob_t matches = {0};
    bool is_pattern = access(path, F_OK) != 0 && glob(path, GLOB_BRACE, NULL, &matches) == 0;
    wm_status status = WM_OK;
    for (size_t i = 0; status == WM_OK && i < (is_pattern ? matches.gl_pathc : 1); i++) {
        const char *match = is_pattern ? matches.gl_pathv[i] : path;
        status = ship(all->workspace, match, mark ? all->alias : wm__base_name(match),
                      all->are_archives);
    }
    globfree(&matches);
    return status;
}

static wm_status ship_list(shipment *all, const char *list) {
    for (size_t size; *(list += strspn(list, ", ")); list += size) {
        char given[PATH_MAX];
        size = strcspn(list, ",");
        WM__TRY(wm__format_path(given, "%.*s", (int)size, list));
        WM__TRY(ship_matches(all, given));
    }
    return WM_OK;
}

wm_status wm__ship_files(const wm__run_settings *settings, wm__access *access,
                         const wm__workspace *workspace) {
    shipment all = {workspace, access, .fetched = 0};
    WM__FOR (each, settings->parameters) {
        const char *name = wm__modern_name(each->name);
        all.are_archives = strcmp(name, "mapreduce.job.cache.archives") == 0;
        if (all.are_archives || strcmp(name, "mapreduce.job.cache.files") == 0)
            WM__TRY(ship_list(&all, each->value));
    }
    return WM_OK;
}

static wm_status copy_mentioned(const wm__workspace *workspace, const char *name) {
    char place[PATH_MAX];
    struct stat file;
    if (*name == '/' || strstr(name, "../") || stat(name, &file) != 0 || !S_ISREG(file.st_mode) ||
        file.st_size > MOST_MENTIONED_BYTES || access(name, R_OK) != 0)
        return WM_OK;
    WM__TRY(wm__format_path(place, WM__SHIPPED "/%.*s", (int)strcspn(name, "/"), name));
    if (faccessat(workspace->fd, place, F_OK, 0) == 0)
        return WM_OK;
    WM__TRY(wm__format_path(place, "%s/" WM__MENTIONED "/%s", workspace->path, name));
    WM__TRY(wm__make_parents(place, 0700));
    return access(place, F_OK) == 0 ? WM_OK : wm__copy_tree(name, place, 0700);
}

#define BETWEEN " \t'\"|;&<>()="

// Whether the name follows a > in the command, so that the task makes a file of its own.
static bool is_written(const char *command, const char *name) {
    while ((command = strchr(command, '>'))) {
        command += strspn(command, BETWEEN);
        command += wm__starts_with(command, "./") ? 2 : 0;
        if (strcspn(command, BETWEEN) == strlen(name) && wm__starts_with(command, name))
            return true;
    }
    return false;
}

// Hadoop's local runner starts programs in the current folder, so people leave -file out.
wm_status wm__ship_mentioned(const char *command, const wm__workspace *workspace) {
    for (const char *at = command; *(at += strspn(at, BETWEEN)); at += strcspn(at, BETWEEN)) {
        char name[PATH_MAX];
        at += wm__starts_with(at, "./") ? 2 : 0;
        if (strcspn(at, BETWEEN) >= sizeof name)
            continue;
        WM__TRY(wm__format_path(name, "%.*s", (int)strcspn(at, BETWEEN), at));
        WM__TRY(is_written(command, name) ? WM_OK : copy_mentioned(workspace, name));
    }
    return WM_OK;
}
