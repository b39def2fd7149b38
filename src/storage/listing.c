#include "storage/listing.h"

#include "base/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <inttypes.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    wm__buffer *inputs;
    wm__subfolders subfolders;
} listing;

// The folders being walked, so that a link back to one of them is noticed.
typedef struct ancestor {
    const struct stat *folder;
    const struct ancestor *parent;
} ancestor;

static bool is_hidden(const char *name) {
    return *name == '_' || *name == '.';
}

// Whether the last name of a path is hidden. "." and ".." stand for other names.
static bool ends_hidden(const char *path) {
    size_t end = strlen(path), start;
    while (end && path[end - 1] == '/')
        end--;
    for (start = end; start && path[start - 1] != '/';)
        start--;
    return is_hidden(path + start) &&
           !(end - start <= 2 && strspn(path + start, ".") == end - start);
}

static int by_path(const void *a, const void *b) {
    return strcmp(*(char *const *)a, *(char *const *)b);
}

static wm_status add_file(listing *list, const char *path, const struct stat *file, bool is_stdin) {
    bool is_stream = is_stdin || !S_ISREG(file->st_mode);
    wm__input input = {strdup(path),
                       is_stream ? 0 : (uint64_t)file->st_size,
                       file->st_dev,
                       file->st_ino,
                       wm__nanoseconds(file->st_mtim),
                       wm__nanoseconds(file->st_ctim),
                       is_stream,
                       is_stdin};
    if (input.path && wm__append(list->inputs, &input, sizeof input))
        return WM_OK;
    free(input.path);
    return wm__fail_memory();
}

static wm_status read_folder(const char *path, wm__buffer *children) {
    DIR *folder = opendir(path);
    if (!folder)
        return wm__fail_errno("list", path);
    const char *slash = path[strlen(path) - 1] == '/' ? "" : "/";
    wm_status status = WM_OK;
    for (struct dirent *entry; status == WM_OK && (errno = 0, entry = readdir(folder));) {
        char child[PATH_MAX];
        if (!is_hidden(entry->d_name) &&
            (status = wm__format_path(child, "%s%s%s", path, slash, entry->d_name)) == WM_OK)
            status = wm__add_string(children, child);
    }
    if (status == WM_OK && errno)
        status = wm__fail_errno("list", path);
    closedir(folder);
    wm__buffer_sort(children, sizeof(char *), by_path);
    return status;
}

static wm_status add_path(listing *list, const char *path, const ancestor *parent) {
    struct stat file;
    if (stat(path, &file) != 0)
        return wm__fail_errno("read", path);
    if (!S_ISDIR(file.st_mode))
        return add_file(list, path, &file, false);
    if (parent && list->subfolders == WM__SKIP_FOLDERS)
        return WM_OK;
    if (parent && list->subfolders == WM__REFUSE_FOLDERS)
        return wm__fail(WM_EINPUT,
                        "Not a file: %s is a folder inside an input folder; add --recursive to "
                        "read it",
                        path);
    for (const ancestor *above = parent; above; above = above->parent)
        if (above->folder->st_dev == file.st_dev && above->folder->st_ino == file.st_ino)
            return wm__fail(WM_EINPUT, "%s links to a folder that holds it; remove the link", path);

    wm__buffer children = {0};
    wm_status status = read_folder(path, &children);
    WM__EACH (char *, child, children)
        if (status == WM_OK)
            status = add_path(list, *child, &(ancestor){&file, parent});
    wm__strings_free(&children);
    return status;
}

static wm_status add_named_path(listing *list, const char *path) {
    if (ends_hidden(path))
        return wm__fail(WM_EINPUT,
                        "Input path is hidden, since its name starts with _ or a dot: %s; rename "
                        "it, or pipe it to the input -",
                        path);
    return add_path(list, path, NULL);
}

bool wm__is_url(const char *name) {
    size_t scheme = strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789+");
    return scheme > 0 && strncmp(name + scheme, "://", 3) == 0;
}

static bool is_missing(int error) {
    return error == ENOENT || error == ENOTDIR || error == ENAMETOOLONG;
}

// Passing over an unreadable folder would lose its files without a word.
static int stop_glob(const char *path, int error) {
    errno = error;
    return !is_missing(error) && wm__fail_errno("list", path);
}

static wm_status add_pattern(listing *list, const char *pattern) {
    if (access(pattern, F_OK) == 0)
        return add_named_path(list, pattern);
    if (!is_missing(errno))
        return wm__fail_errno("read", pattern);
    if (wm__is_url(pattern))
        return wm__fail(WM_EINPUT, "the input %s is a URL; download it, or pipe it to the input -",
                        pattern);
    if (!strpbrk(pattern, "*?[{\\"))
        return wm__fail(WM_EINPUT, "Input path does not exist: %s; check the path", pattern);

    glob_t matches = {0};
    int result = glob(pattern, GLOB_BRACE | GLOB_NOSORT, stop_glob, &matches);
    wm_status status = result == GLOB_NOSPACE   ? wm__fail_memory()
                       : result == GLOB_ABORTED ? WM_EIO
                                                : WM_OK;
    size_t visible = 0;
    if (result == 0)
        qsort(matches.gl_pathv, matches.gl_pathc, sizeof(char *), by_path);
    for (size_t i = 0; result == 0 && status == WM_OK && i < matches.gl_pathc; i++) {
        const char *path = matches.gl_pathv[i];
        if (!ends_hidden(path) && !is_hidden(wm__base_name(path)))
            visible++, status = add_path(list, path, NULL);
    }
    globfree(&matches);
    if (status == WM_OK && !visible)
        return wm__fail(WM_EINPUT, "Input Pattern %s matches 0 files; check the pattern", pattern);
    return status;
}

static wm_status add_standard_input(listing *list) {
    struct stat file;
    if (fstat(STDIN_FILENO, &file) != 0)
        return wm__fail_errno("read", "standard input");
    return add_file(list, "(standard input)", &file, true);
}

// The size of the first name in a list: up to a comma outside braces.
static size_t first_name_size(const char *names) {
    size_t size = 0;
    for (int depth = 0; names[size] && (names[size] != ',' || depth > 0); size++) {
        depth += (names[size] == '{') - (names[size] == '}' && depth > 0);
        size += names[size] == '\\' && names[size + 1];
    }
    return size;
}

wm_status wm__list_inputs(const char *names, wm__subfolders subfolders, wm__buffer *inputs) {
    listing list = {inputs, subfolders};
    if (strcmp(names, "-") == 0)
        return add_standard_input(&list);
    // A path that exists is meant as it is, commas and brackets included.
    if (access(names, F_OK) == 0)
        return add_named_path(&list, names);
    for (const char *rest = names;; rest++) {
        char pattern[PATH_MAX];
        size_t size = first_name_size(rest);
        if (size == 0)
            return wm__fail(WM_EINPUT, "the input \"%s\" has an empty name in it; remove that",
                            names);
        WM__TRY(wm__format_path(pattern, "%.*s", (int)size, rest));
        WM__TRY(add_pattern(&list, pattern));
        rest += size;
        if (!*rest)
            return WM_OK;
    }
}

void wm__inputs_free(wm__buffer *inputs) {
    WM__EACH (wm__input, input, *inputs)
        free(input->path);
    wm__buffer_free(inputs);
}

// A new file may get the number of one that was removed, but it is born after that last changed.
static bool is_replaced(const wm__input *input, int fd, const struct stat *file) {
    struct statx more;
    return file->st_ino != input->inode ||
           (wm__nanoseconds(file->st_ctim) != input->changed_ns &&
            statx(fd, "", AT_EMPTY_PATH, STATX_BTIME, &more) == 0 && more.stx_mask & STATX_BTIME &&
            more.stx_btime.tv_sec * 1000000000 + more.stx_btime.tv_nsec > input->changed_ns);
}

wm_status wm__input_open(const wm__input *input, int *fd) {
    // Without O_NONBLOCK, opening a named pipe waits for its writer and cannot be stopped.
    *fd = input->is_standard_input ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                   : open(input->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (*fd < 0)
        return wm__fail_errno("open", input->path);
    struct stat file;
    wm_status status = fstat(*fd, &file) == 0 ? WM_OK : wm__fail_errno("read", input->path);
    if (status == WM_OK && !input->is_stream && is_replaced(input, *fd, &file))
        status =
            wm__fail(WM_EINPUT, "%s was replaced while the job ran; run it again", input->path);
    if (status != WM_OK)
        close(*fd), *fd = -1;
    return status;
}

wm_status wm__input_read(const wm__input *input, int fd, uint64_t offset, char *to, size_t size) {
    size_t got;
    WM__TRY(wm__read_all(fd, input->path, to, size, offset, &got));
    if (got < size)
        return wm__fail(
            WM_EINPUT, "%s shrank while the job ran, and has no byte %" PRIu64 " now; run it again",
            input->path, offset + got);
    return WM_OK;
}
