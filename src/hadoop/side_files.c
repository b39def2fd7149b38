/* The files that a task writes beside its part. */
#include "base/files.h"
#include "base/fs/tree.h"
#include "hadoop/tasks.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    wm__run_output *output;
    int fd, depth;    // No descriptor if the output only appends.
    const char *path; // For messages.
} destination;

static wm_status promote(void *context, int from, const char *name);

static wm_status promote_folder(const destination *to, int from, const char *name,
                                const char *path) {
    if (to->fd < 0)
        return wm__each_entry_of(from, name, promote,
                                 &(destination){to->output, -1, to->depth + 1, path});
    if (mkdirat(to->fd, name, 0777) != 0 && errno != EEXIST)
        return wm__fail_errno("create", path);
    destination inner = {to->output, wm__open_folder(to->fd, name), to->depth + 1, path};
    if (inner.fd < 0)
        return wm__fail_errno("create", path);
    wm_status status = wm__each_entry_of(from, name, promote, &inner);
    close(inner.fd);
    return status;
}

static wm_status refuse_second(const char *path) {
    return wm__fail(WM_EJOB, "two tasks wrote the side file %s; put $mapreduce_task_id in its name",
                    path);
}

static wm_status append_all(wm__output *folder, int fd, const char *path) {
    const char *name = path + strlen(folder->path) + 1;
    char bytes[64 << 10];
    for (size_t done = 0, got = sizeof bytes; got == sizeof bytes; done += got) {
        WM__TRY(wm__read_all(fd, path, bytes, sizeof bytes, done, &got));
        WM__TRY(wm__output_append(folder, name, bytes, got));
    }
    return wm__output_end(folder, name);
}

// Ranks cannot see each other's files there, so they could not tell that two have one name.
static wm_status append_file(wm__run_output *output, int from, const char *name, const char *path) {
    if (output->exec->comm)
        return wm__fail(WM_EJOB,
                        "a task wrote the side file %s, which several ranks cannot do in a "
                        "remote or encrypted output; use one rank",
                        path);
    pthread_mutex_lock(&output->exec->lock);
    const size_t before = output->side_files.entries.size;
    const bool is_listed = wm__catalog_entry(&output->side_files, path, sizeof(char *));
    const bool is_new = output->side_files.entries.size > before;
    pthread_mutex_unlock(&output->exec->lock);
    WM__TRY(!is_listed ? wm__fail_memory() : is_new ? WM_OK : refuse_second(path));
    int fd = openat(from, name, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return wm__fail_errno("read the side file", path);
    wm_status status = append_all(&output->own_folder, fd, path);
    close(fd);
    return status;
}

static wm_status promote(void *context, int from, const char *name) {
    enum { MOST_DEPTH = WM__MOST_TREE_DEPTH / 2 };
    const destination *to = context;
    char path[PATH_MAX];
    struct stat file;
    WM__TRY(wm__format_path(path, "%s/%s", to->path, name));
    if (fstatat(from, name, &file, AT_SYMLINK_NOFOLLOW) != 0)
        return wm__fail_errno("read the side file", path);
    if (!to->depth && wm__is_output_name(name))
        return wm__fail(WM_EJOB, "a task wrote the side file %s, whose name is reserved; rename it",
                        path);
    if (to->depth == MOST_DEPTH || !(S_ISDIR(file.st_mode) || S_ISREG(file.st_mode)))
        return wm__fail(WM_EJOB,
                        "a task wrote %s; side files are plain files, up to %d folders deep", path,
                        MOST_DEPTH - 1);
    if (S_ISDIR(file.st_mode))
        return promote_folder(to, from, name, path);
    if (to->fd < 0)
        return append_file(to->output, from, name, path);
    // A link, unlike a rename, never replaces a file.
    if (linkat(from, name, to->fd, name, 0) == 0)
        return WM_OK;
    if (faccessat(to->fd, name, F_OK, 0) == 0)
        return refuse_second(path);
    return wm__copy_file(from, name, to->fd, name, file.st_mode & 0777, path);
}

wm_status wm__promote_side_files(wm__run_output *output, const char *folder) {
    return wm__each_entry_of(
        AT_FDCWD, folder, promote,
        &(destination){output, output->only_appends ? -1 : output->own_folder.staging_fd, 0,
                       output->own_folder.path});
}
