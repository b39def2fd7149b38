#include "storage/old_output.h"

#include "base/common.h"
#include "base/files.h"
#include "base/fs/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    dev_t device;
    ino_t inode;
    char name[48]; /* Only for a message. */
} old_file;

typedef struct {
    const wm__output *output;
    wm__buffer files;
    bool marked;
    unsigned part_modes; /* All the bits that any part has. */
    int depth;
} inspection;

static int by_identity(const void *a, const void *b) {
    const old_file *x = a, *y = b;
    return x->inode != y->inode ? wm__order(x->inode, y->inode) : wm__order(x->device, y->device);
}

static wm_status refuse_if_old(void *context, const wm__input *input) {
    const inspection *found = context;
    const old_file *same = bsearch(&(old_file){input->device, input->inode, ""}, found->files.data,
                                   WM__LENGTH(found->files, old_file), sizeof *same, by_identity);
    return same ? wm__refuse_own_input(found->output, same->name) : WM_OK;
}

static wm_status inspect_entry(void *context, int folder, const char *name);

// A mark tells a named output from a folder of parts that someone has put there.
static bool is_named_output(inspection *found, int folder, const char *name) {
    int inner = found->depth < WM__MOST_NAMED_DEPTH && *name != '.' && *name != '_'
                    ? wm__open_folder(folder, name)
                    : -1;
    if (inner < 0)
        return false;
    found->depth++;
    bool fits = faccessat(inner, WM__NAMED_MARK, F_OK, 0) == 0 &&
                wm__each_entry(inner, inspect_entry, found) == WM_OK;
    found->depth--;
    close(inner);
    return fits;
}

static wm_status inspect_entry(void *context, int folder, const char *name) {
    inspection *found = context;
    const char *path = found->output->path;
    struct stat file;
    if (fstatat(folder, name, &file, AT_SYMLINK_NOFOLLOW) != 0)
        return wm__fail_errno("inspect", path);
    if (S_ISDIR(file.st_mode) && !wm__is_output_name(name) && is_named_output(found, folder, name))
        return WM_OK;
    if (!wm__is_output_name(name) || !S_ISREG(file.st_mode) || (found->depth && *name == '_'))
        return wm__refuse_foreign(found->output, name);
    old_file old = {file.st_dev, file.st_ino, ""};
    snprintf(old.name, sizeof old.name, "%s", name);
    found->marked |= strcmp(name, WM__SUCCESS_MARK) == 0;
    found->part_modes |= *name == 'p' ? file.st_mode : 0;
    return wm__allocated(wm__append(&found->files, &old, sizeof old));
}

// A mount point cannot be renamed.
static wm_status inspect(const wm__output *output, wm__old_output *old) {
    struct stat inside, outside;
    if (fstat(old->fd, &inside) != 0)
        return wm__fail_errno("inspect", output->path);
    inspection found = {.output = output};
    wm_status status = wm__each_entry(old->fd, inspect_entry, &found);
    wm__buffer_sort(&found.files, sizeof(old_file), by_identity);
    if (status == WM_OK && found.files.size)
        status = wm__each_input(output->options.inputs, refuse_if_old, &found);
    if (status == WM_OK && found.files.size && !found.marked)
        status = wm__refuse_unmarked(output);
    wm__buffer_free(&found.files);
    WM__TRY(status);
    if (fstatat(old->fd, "..", &outside, 0) == 0 && inside.st_dev != outside.st_dev)
        return wm__fail(WM_EOUTPUT,
                        "cannot replace %s, which is a mount point; name a folder inside it",
                        output->path);
    const unsigned allowed = found.part_modes ? inside.st_mode & found.part_modes : inside.st_mode;
    old->file_mode = (allowed & DEFFILEMODE) | S_IRUSR | S_IWUSR;
    return WM_OK;
}

wm_status wm__open_old_output(const wm__output *output, wm__old_output *old) {
    struct stat file;
    *old = (wm__old_output){-1, DEFFILEMODE};
    if (lstat(output->path, &file) != 0)
        return errno == ENOENT ? WM_OK : wm__fail_errno("create", output->path);
    if (stat(output->path, &file) != 0 || !S_ISDIR(file.st_mode))
        return wm__refuse_existing(output, false);
    if (!output->options.overwrite)
        return wm__refuse_existing(output, true);
    if ((old->fd = wm__open_folder(AT_FDCWD, output->path)) < 0)
        return wm__fail_errno("open", output->path);
    const wm_status status = inspect(output, old);
    if (status != WM_OK) {
        close(old->fd);
        old->fd = -1;
    }
    return status;
}

static wm_status remove_if_output(void *context, int folder, const char *name) {
    int depth = *(const int *)context + 1, inner;
    if (wm__is_output_name(name)) {
        unlinkat(folder, name, 0);
    } else if (depth <= WM__MOST_NAMED_DEPTH && (inner = wm__open_folder(folder, name)) >= 0) {
        wm__each_entry(inner, remove_if_output, &depth);
        close(inner);
        unlinkat(folder, name, AT_REMOVEDIR);
    }
    return WM_OK;
}

// Failures only leave files behind, for a later run to sweep.
void wm__remove_output(int parent, const char *path, int folder) {
    if (faccessat(folder, ".", W_OK, AT_EACCESS) != 0)
        fchmod(folder, S_IRWXU);
    // Without its mark first, a folder that is half removed cannot pass for whole.
    unlinkat(folder, WM__SUCCESS_MARK, 0);
    wm__each_entry(folder, remove_if_output, &(int){0});
    unlinkat(parent, path, AT_REMOVEDIR);
}
