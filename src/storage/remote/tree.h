/* A remote folder with all that it holds. A folder's URL has no final slash here. */
#ifndef WM_STORAGE_REMOTE_TREE_H
#define WM_STORAGE_REMOTE_TREE_H

#include "base/catalog.h"
#include "storage/remote/store.h"

/* Gets every entry, with its path from the top. It may keep the walk out of a folder. */
typedef wm_status wm__visit_remote(void *context, const char *path, const wm__remote_file *entry,
                                   bool *enters);
wm_status wm__walk_remote(wm__client client, const char *folder, wm__visit_remote *visit,
                          void *context);

typedef struct {
    char *path; /* From the top. */
    wm__remote_file entry;
} wm__tree_file;

/* `files` is a catalog of such files. */
wm_status wm__add_tree_file(wm__catalog *files, const char *path, const wm__remote_file *entry);
wm_status wm__list_tree(wm__client client, const char *folder, wm__catalog *files);

/* Calls `work` for each file, several at a time. */
wm_status wm__each_tree_file(const wm__catalog *files,
                             wm_status (*work)(void *context, const wm__tree_file *file),
                             void *context);

/* A file, or a folder with all that it holds. */
wm_status wm__remove_remote(wm__client client, const char *url, bool is_folder);

#endif
