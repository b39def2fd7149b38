#include "storage/folder.h"

#include <dirent.h>
#include <errno.h>
#include <string.h>

// `text` holds names, each with its NUL, and is left empty.
static wm_status add_batch(wm__folder *folder, wm__buffer *text) {
    wm__buffer names = {0};
    wm__input_cursor batch = {.list = &folder->names, .next = wm__input_list_end(&folder->names)};
    for (char *name = text->data; name != wm__buffer_end(text); name += strlen(name) + 1)
        wm__append(&names, &name, sizeof name);
    wm__buffer_sort(&names, sizeof(char *), wm__compare_strings);
    wm_status status = wm__buffer_status(&names);
    WM__EACH (char *, name, names)
        if (status == WM_OK)
            status = wm__add_input(&folder->names, &(wm__input){.path = *name});
    wm__buffer_free(&names);
    wm__resize(text, 0);
    WM__TRY(status);
    batch.end = wm__input_list_end(&folder->names);
    return wm__allocated(wm__append(&folder->batches, &batch, sizeof batch));
}

static wm_status read_batches(wm__folder *folder, const char *path, DIR *opened, wm__buffer *text) {
    for (struct dirent *entry; errno = 0, entry = readdir(opened);) {
        WM__TRY(wm__allocated(wm__append(text, entry->d_name, strlen(entry->d_name) + 1)));
        if (text->size > folder->names.most_held)
            WM__TRY(add_batch(folder, text));
    }
    return errno ? wm__fail_errno("list", path) : add_batch(folder, text);
}

wm_status wm__folder_open(wm__folder *folder, const char *path, const wm__input_list *like) {
    *folder = (wm__folder){.names = {.folder = like->folder, .most_held = like->most_held}};
    DIR *opened = opendir(path);
    if (!opened)
        return wm__fail_errno("list", path);
    wm__buffer text = {0};
    wm_status status = read_batches(folder, path, opened, &text);
    wm__buffer_free(&text);
    closedir(opened);
    WM__EACH (wm__input_cursor, batch, folder->batches)
        if (status == WM_OK)
            status = wm__next_input(batch);
    return status;
}

wm_status wm__folder_next(wm__folder *folder, const char **name) {
    if (folder->latest)
        WM__TRY(wm__next_input(folder->latest));
    *name = NULL;
    WM__EACH (wm__input_cursor, batch, folder->batches) {
        if (batch->input.path && (!*name || strcmp(batch->input.path, *name) < 0)) {
            *name = batch->input.path;
            folder->latest = batch;
        }
    }
    return WM_OK;
}

void wm__folder_close(wm__folder *folder) {
    WM__EACH (wm__input_cursor, batch, folder->batches)
        wm__input_cursor_free(batch);
    wm__buffer_free(&folder->batches);
    wm__input_list_free(&folder->names);
}
