#include "hadoop/fs/files.h"

#include "base/common.h"
#include "base/files.h"
#include "base/fs/tree.h"
#include "storage/listing.h"
#include "storage/remote/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static wm_status find_local(const char *path, wm__remote_file *entry) {
    struct stat found;
    *entry = (wm__remote_file){.kind = WM__NOTHING};
    if (stat(path, &found) != 0 && lstat(path, &found) != 0)
        return errno == ENOENT || errno == ENOTDIR ? WM_OK : wm__fail_errno("inspect", path);
    *entry = (wm__remote_file){S_ISDIR(found.st_mode) ? WM__FOLDER : WM__FILE,
                               S_ISREG(found.st_mode) ? (uint64_t)found.st_size : 0, "",
                               found.st_mode & 0777, found.st_mtime};
    return WM_OK;
}

wm_status wm__find_file(wm__access *access, const char *path, wm__file *file) {
    wm__url url;
    file->path = path;
    if (!wm__is_url(path))
        return find_local(path, &file->entry);
    WM__TRY(wm__parse_url(path, &url));
    return url.store->find(wm__reading_client(access), path, &file->entry);
}

static wm_status visit_all(wm__access *access, wm__strings *paths, wm_status status,
                           wm__visit_file *visit, void *context) {
    WM__FOR (path, *paths) {
        wm__file file;
        if (status == WM_OK && (status = wm__find_file(access, *path, &file)) == WM_OK &&
            file.entry.kind != WM__NOTHING)
            status = visit(context, &file);
    }
    wm__strings_free(paths);
    return status;
}

static wm_status add_path(void *paths, const wm__input *input) {
    return wm__add_string(paths, input->path);
}

wm_status wm__each_match(wm__access *access, const char *pattern, wm__visit_file *visit,
                         void *context, size_t *count) {
    wm__input_list list = {.most_held = UINT64_MAX, .takes_hidden = true, .access = access};
    wm__strings paths = {0};
    wm_status status = wm__list_pattern(pattern, WM__KEEP_FOLDERS, &list);
    if (status == WM_OK || (status == WM_EINPUT && !list.count))
        status = wm__each_input(&list, add_path, &paths);
    wm__input_list_free(&list);
    *count = WM__SIZE(paths);
    return visit_all(access, &paths, status, visit, context);
}

// ---- Folders ----

typedef struct {
    char folder[PATH_MAX]; // It ends in a slash.
    WM__ARRAY(wm__tree_file) files;
} children;

static wm_status add_child(void *context, const char *name, const wm__remote_file *entry) {
    children *all = context;
    char path[PATH_MAX];
    WM__TRY(wm__format_path(path, "%s%s", all->folder, name));
    const wm__tree_file added = {strdup(path), *entry};
    if (added.path && WM__PUSH(all->files, added))
        return WM_OK;
    free(added.path);
    return wm__fail_memory();
}

static wm_status add_local_child(void *context, int folder, const char *name) {
    char path[PATH_MAX];
    wm__remote_file entry;
    (void)folder;
    WM__TRY(wm__format_path(path, "%s%s", ((children *)context)->folder, name));
    WM__TRY(find_local(path, &entry));
    return entry.kind == WM__NOTHING ? WM_OK : add_child(context, name, &entry);
}

static wm_status list_children(wm__access *access, children *all) {
    wm__url url;
    if (!wm__is_url(all->folder))
        return wm__each_entry_of(AT_FDCWD, all->folder, add_local_child, all);
    WM__TRY(wm__parse_url(all->folder, &url));
    return url.store->list(wm__reading_client(access), all->folder, "", add_child, all);
}

wm_status wm__each_child(wm__access *access, const char *folder, wm__visit_file *visit,
                         void *context) {
    children all = {.folder = ""};
    // On S3, a folder whose path ends in a slash is one with an empty name.
    WM__TRY(wm__format_path(all.folder, "%s/", strcmp(folder, "/") == 0 ? "" : folder));
    wm_status status = list_children(access, &all);
    WM__SORT(all.files, wm__compare_strings);
    WM__FOR (file, all.files) {
        status = status == WM_OK ? visit(context, &(wm__file){file->path, file->entry}) : status;
        free(file->path);
    }
    wm__buffer_free(&all.files.buffer);
    return status;
}

wm_status wm__make_folder(wm__access *access, const char *path) {
    char inside[PATH_MAX];
    wm__url url;
    WM__TRY(wm__format_path(inside, "%s%s", path, *wm__base_name(path) ? "/" : ""));
    if (!wm__is_url(path))
        return wm__make_parents(inside, 0777);
    WM__TRY(wm__parse_url(path, &url));
    return url.store->make_folder ? url.store->make_folder(wm__reading_client(access), path, false)
                                  : url.store->put(wm__reading_client(access), inside, "", NULL);
}

// ---- Removing ----

// A link goes by itself, whatever it leads to.
static wm_status remove_local(const char *path) {
    struct stat found;
    if (unlink(path) == 0)
        return WM_OK;
    if (errno != EISDIR)
        return wm__fail_errno("remove", path);
    wm__remove_tree(AT_FDCWD, path, -1);
    return lstat(path, &found) != 0 || rmdir(path) == 0 ? WM_OK : wm__fail_errno("remove", path);
}

typedef struct {
    wm__client client;
    const wm__object_store *store;
    const char *top;
} marks;

static wm_status remove_mark(void *context, const char *path, const wm__remote_file *entry,
                             bool *enters) {
    const marks *all = context;
    char url[PATH_MAX];
    if (entry->kind == WM__FOLDER && !*enters)
        return wm__fail(WM_EOUTPUT, "%s/%s lies too deep; remove it first", all->top, path);
    WM__TRY(wm__format_path(url, "%s/%s/", all->top, path));
    return all->store->remove(all->client, url);
}

wm_status wm__remove_file(wm__access *access, const wm__file *file) {
    const wm__client client = wm__reading_client(access);
    const bool is_folder = file->entry.kind == WM__FOLDER;
    char mark[PATH_MAX];
    wm__url url;
    if (!wm__is_url(file->path))
        return remove_local(file->path);
    WM__TRY(wm__parse_url(file->path, &url));
    WM__TRY(wm__remove_remote(client, file->path, is_folder));
    if (url.store->rename || !is_folder)
        return WM_OK;
    // What is left on S3 are the empty objects that stand for folders.
    WM__TRY(
        wm__walk_remote(client, file->path, remove_mark, &(marks){client, url.store, file->path}));
    WM__TRY(wm__format_path(mark, "%s/", file->path));
    return url.store->remove(client, mark);
}
