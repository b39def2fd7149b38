#include "storage/listing.h"

#include "base/common.h"
#include "base/files.h"
#include "storage/changes.h"
#include "storage/folder.h"
#include "storage/remote/listing.h"

#include <errno.h>
#include <glob.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    wm__input_list *inputs;
    wm__subfolders subfolders;
} listing;

// The folders being walked, so that a link back to one of them is noticed.
typedef struct ancestor {
    const struct stat *folder;
    const struct ancestor *parent;
} ancestor;

bool wm__is_hidden(const char *name) {
    return *name == '_' || *name == '.';
}

// Whether the last name of a path is hidden. "." and ".." stand for other names.
static bool ends_hidden(const char *path) {
    size_t end = strlen(path), start;
    while (end && path[end - 1] == '/')
        end--;
    for (start = end; start && path[start - 1] != '/';)
        start--;
    return wm__is_hidden(path + start) &&
           !(end - start <= 2 && strspn(path + start, ".") == end - start);
}

wm_status wm__check_visible(const char *path) {
    return ends_hidden(path)
               ? wm__fail(WM_EINPUT,
                          "Input path is hidden, since its name starts with _ or a dot: %s; rename "
                          "it, or pipe it to the input -",
                          path)
               : WM_OK;
}

wm_status wm__refuse_subfolder(const char *path) {
    return wm__fail(WM_EINPUT,
                    "Not a file: %s is a folder inside an input folder; add --recursive to read it",
                    path);
}

wm_status wm__enter_partition(wm__input_list *inputs, const char *path) {
    if (!strchr(wm__base_name(path), '='))
        return wm__refuse_subfolder(path);
    inputs->partition = path;
    return WM_OK;
}

wm_status wm__refuse_missing(const char *name, bool is_pattern) {
    return wm__fail(WM_EINPUT,
                    is_pattern ? "Input Pattern %s matches 0 files; check the pattern"
                               : "Input path does not exist: %s; check the path",
                    name);
}

static wm_status add_file(listing *list, const char *path, const struct stat *file, bool is_stdin) {
    bool is_stream = is_stdin || !S_ISREG(file->st_mode);
    wm__input input = {path,
                       is_stream ? 0 : (uint64_t)file->st_size,
                       file->st_dev,
                       file->st_ino,
                       wm__nanoseconds(file->st_mtim),
                       wm__nanoseconds(file->st_ctim),
                       is_stream,
                       is_stdin,
                       list->inputs->is_plain,
                       .memory = NULL};
    WM__TRY(wm__sample_file(&input));
    return wm__add_input(list->inputs, &input);
}

static wm_status add_path(listing *list, const char *path, const ancestor *parent) {
    struct stat file;
    if (list->subfolders == WM__KEEP_FOLDERS)
        return wm__add_input(list->inputs, &(wm__input){path, .is_plain = true});
    if (stat(path, &file) != 0)
        return wm__fail_errno("read", path);
    if (!S_ISDIR(file.st_mode))
        return add_file(list, path, &file, false);
    if (parent && list->subfolders == WM__SKIP_FOLDERS)
        return WM_OK;
    const char *outer_partition = list->inputs->partition;
    WM__TRY(parent && list->subfolders == WM__REFUSE_FOLDERS
                ? wm__enter_partition(list->inputs, path)
                : WM_OK);
    for (const ancestor *above = parent; above; above = above->parent)
        if (above->folder->st_dev == file.st_dev && above->folder->st_ino == file.st_ino)
            return wm__fail(WM_EINPUT, "%s links to a folder that holds it; remove the link", path);

    wm__folder folder;
    const char *slash = path[strlen(path) - 1] == '/' ? "" : "/", *name;
    wm_status status = wm__folder_open(&folder, path, list->inputs);
    while (status == WM_OK && (status = wm__folder_next(&folder, &name)) == WM_OK && name) {
        char child[PATH_MAX];
        if (!wm__is_hidden(name) &&
            (status = wm__format_path(child, "%s%s%s", path, slash, name)) == WM_OK)
            status = add_path(list, child, &(ancestor){&file, parent});
    }
    wm__folder_close(&folder);
    list->inputs->partition = outer_partition;
    return status;
}

static wm_status add_named_path(listing *list, const char *path) {
    WM__TRY(list->inputs->takes_hidden ? WM_OK : wm__check_visible(path));
    return add_path(list, path, NULL);
}

const char *wm__local_path(const char *name) {
    if (wm__starts_with(name, "file:///"))
        return name + strlen("file://");
    return wm__starts_with(name, "file:/") && name[strlen("file:/")] != '/' ? name + strlen("file:")
                                                                            : name;
}

static bool is_missing(int error) {
    return error == ENOENT || error == ENOTDIR || error == ENAMETOOLONG;
}

// Passing over an unreadable folder would lose its files without a word.
static int stop_glob(const char *path, int error) {
    errno = error;
    return !is_missing(error) && wm__fail_errno("list", path);
}

static bool is_dots(const char *name) {
    return strcmp(name, ".") == 0 || strcmp(name, "..") == 0;
}

static wm_status add_pattern(listing *list, const char *pattern) {
    if (wm__is_url(pattern))
        return wm__list_remote(pattern, list->subfolders, list->inputs, NULL);
    const bool takes_links = list->subfolders == WM__KEEP_FOLDERS;
    if ((takes_links ? lstat(pattern, &(struct stat){0}) : access(pattern, F_OK)) == 0)
        return add_named_path(list, pattern);
    if (!is_missing(errno))
        return wm__fail_errno("read", pattern);
    if (!strpbrk(pattern, WM__GLOB_LETTERS))
        return wm__refuse_missing(pattern, false);

    glob_t matches = {0};
    int result = glob(pattern, GLOB_BRACE | GLOB_NOSORT, stop_glob, &matches);
    wm_status status = result == GLOB_NOSPACE   ? wm__fail_memory()
                       : result == GLOB_ABORTED ? WM_EIO
                                                : WM_OK;
    size_t visible = 0;
    if (result == 0)
        qsort(matches.gl_pathv, matches.gl_pathc, sizeof(char *), wm__compare_strings);
    for (size_t i = 0; result == 0 && status == WM_OK && i < matches.gl_pathc; i++) {
        const char *path = matches.gl_pathv[i];
        if (list->subfolders == WM__KEEP_FOLDERS
                ? !is_dots(wm__base_name(path))
                : !ends_hidden(path) && !wm__is_hidden(wm__base_name(path))) {
            visible++;
            status = add_path(list, path, NULL);
        }
    }
    globfree(&matches);
    return status == WM_OK && !visible ? wm__refuse_missing(pattern, true) : status;
}

wm_status wm__list_pattern(const char *pattern, wm__subfolders subfolders, wm__input_list *inputs) {
    return add_pattern(&(listing){inputs, subfolders}, pattern);
}

static wm_status add_standard_input(listing *list) {
    struct stat file;
    if (fstat(STDIN_FILENO, &file) != 0)
        return wm__fail_errno("read", "standard input");
    const char *name = list->inputs->standard_input_name;
    return add_file(list, name ? name : "(standard input)", &file, true);
}

// The size of the first name in a list: up to a comma outside braces. A web address may have commas
// of its own.
static size_t first_name_size(const char *names) {
    size_t size = 0;
    if (wm__is_link(names)) {
        while (names[size] && (names[size] != ',' || !wm__is_url(names + size + 1)))
            size++;
        return size;
    }
    for (int depth = 0; names[size] && (names[size] != ',' || depth > 0); size++) {
        depth += (names[size] == '{') - (names[size] == '}' && depth > 0);
        size += names[size] == '\\' && names[size + 1];
    }
    return size;
}

static wm_status copy_name(char *copy, const char *name, size_t size) {
    return size < PATH_MAX
               ? wm__format_path(copy, "%.*s", (int)size, name)
               : wm__fail(WM_EIO, "the path %.*s... is over %d bytes; use a shorter one",
                          (int)wm__min((uint64_t)wm__shown_bytes(name), 200), name, PATH_MAX - 1);
}

wm_status wm__list_inputs(const char *names, wm__subfolders subfolders, wm__input_list *inputs) {
    listing list = {inputs, subfolders};
    if (strcmp(names, "-") == 0)
        return add_standard_input(&list);
    // A path that exists is meant as it is, commas and brackets included.
    bool exists = false;
    const char *whole = wm__local_path(names);
    if (!wm__is_url(whole) && access(whole, F_OK) == 0)
        return add_named_path(&list, whole);
    if (wm__is_url(whole) && !wm__is_link(names) && names[first_name_size(names)] &&
        !strstr(strchr(names, ','), "://"))
        WM__TRY(wm__list_remote(names, subfolders, inputs, &exists));
    if (exists)
        return WM_OK;
    for (const char *rest = names;; rest++) {
        char pattern[PATH_MAX];
        size_t size = first_name_size(rest);
        if (size == 0)
            return wm__fail(WM_EINPUT, "the input \"%.*s\" has an empty name in it; remove that",
                            wm__shown_bytes(names), names);
        WM__TRY(copy_name(pattern, rest, size));
        WM__TRY(add_pattern(&list, wm__local_path(pattern)));
        rest += size;
        if (!*rest)
            return WM_OK;
    }
}

void wm__qualify_name(const char *name, size_t size, const char *root, const char *home,
                      wm__buffer *whole) {
    if (size && !wm__is_url(name) && wm__local_path(name) == name && strcmp(name, "-") != 0) {
        wm__appendf(whole, "%s%s%s", root, *name == '/' ? "" : home, *name == '/' ? "" : "/");
        for (; size > 2 && wm__starts_with(name, "./"); size -= 2)
            name += 2;
    }
    wm__append(whole, name, size);
}

void wm__qualify_names(const char *names, const char *root, const char *home, wm__buffer *whole) {
    for (size_t size;; names += size + 1, wm__append(whole, ",", 1)) {
        wm__qualify_name(names, size = first_name_size(names), root, home, whole);
        if (!names[size])
            return;
    }
}
