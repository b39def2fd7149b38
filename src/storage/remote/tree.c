#include "storage/remote/tree.h"

#include "base/files.h"
#include "base/threads.h"

#include <limits.h>
#include <string.h>

enum { REQUESTS_AT_ONCE = 16, MOST_DEPTH = 64 };

typedef struct {
    wm__client client;
    const wm__object_store *store;
    wm__visit_remote *visit;
    void *context;
    size_t top_bytes; // Of the URLs, with the slash.
    unsigned depth;
    char folder[PATH_MAX]; // It ends in a slash.
} walk;

static wm_status take_entry(void *context, const char *name, const wm__remote_file *entry) {
    const walk *at = context;
    walk inner = *at;
    bool enters = entry->kind == WM__FOLDER && ++inner.depth < MOST_DEPTH;
    WM__TRY(wm__format_path(inner.folder, "%s%s", at->folder, name));
    WM__TRY(at->visit(at->context, inner.folder + at->top_bytes, entry, &enters));
    if (!enters)
        return WM_OK;
    WM__TRY(wm__format_path(inner.folder, "%s%s/", at->folder, name));
    return at->store->list(at->client, inner.folder, "", take_entry, &inner);
}

wm_status wm__walk_remote(wm__client client, const char *folder, wm__visit_remote *visit,
                          void *context) {
    wm__url url;
    WM__TRY(wm__parse_url(folder, &url));
    walk top = {client, url.store, visit, context, strlen(folder) + 1, 0, ""};
    WM__TRY(wm__format_path(top.folder, "%s/", folder));
    return url.store->list(client, top.folder, "", take_entry, &top);
}

wm_status wm__add_tree_file(wm__catalog *files, const char *path, const wm__remote_file *entry) {
    wm__tree_file *file = wm__catalog_entry(files, path, sizeof *file);
    if (!file)
        return wm__fail_memory();
    file->entry = *entry;
    return WM_OK;
}

static wm_status add_if_file(void *files, const char *path, const wm__remote_file *entry,
                             bool *enters) {
    (void)enters;
    return entry->kind == WM__FOLDER ? WM_OK : wm__add_tree_file(files, path, entry);
}

wm_status wm__list_tree(wm__client client, const char *folder, wm__catalog *files) {
    return wm__walk_remote(client, folder, add_if_file, files);
}

typedef struct {
    wm__tree_file *const *files;
    wm_status (*work)(void *context, const wm__tree_file *file);
    void *context;
} batch;

static wm_status work_on(void *context, size_t index) {
    const batch *all = context;
    return all->work(all->context, all->files[index]);
}

wm_status wm__each_tree_file(const wm__catalog *files,
                             wm_status (*work)(void *context, const wm__tree_file *file),
                             void *context) {
    batch all = {(wm__tree_file *const *)files->entries.data, work, context};
    return wm__in_parallel(WM__LENGTH(files->entries, void *), REQUESTS_AT_ONCE, work_on, &all);
}

typedef struct {
    wm__client client;
    const wm__object_store *store;
    const char *folder;
} removal;

static wm_status remove_file(void *context, const wm__tree_file *file) {
    const removal *all = context;
    char url[PATH_MAX];
    WM__TRY(wm__format_path(url, "%s/%s", all->folder, file->path));
    return all->store->remove(all->client, url);
}

wm_status wm__remove_remote(wm__client client, const char *url, bool is_folder) {
    wm__url parts;
    wm__catalog files = {0};
    WM__TRY(wm__parse_url(url, &parts));
    if (!is_folder || parts.store->rename)
        return parts.store->remove(client, url);
    wm_status status = wm__list_tree(client, url, &files);
    if (status == WM_OK)
        status = wm__each_tree_file(&files, remove_file, &(removal){client, parts.store, url});
    wm__catalog_free(&files);
    return status;
}
