#include "engine/input/same_columns.h"

#include "engine/exec/exec.h"

#include <strings.h>

static wm_status compare(wm__first_columns *first, const char *file, const wm__buffer *names) {
    if (!first->names.size)
        return wm__allocated(wm__appendf(&first->file, "%s", file) &&
                             wm__append(&first->names, names->data, names->size));
    if (strcasecmp(first->names.data, names->data) == 0)
        return WM_OK;
    return wm__fail(WM_EINPUT,
                    "%s has the columns %.1000s, but %s has %.1000s; the files of one table need "
                    "the same ones in one order, so give each a run of its own",
                    first->file.data, first->names.data, file, names->data);
}

static void add_name(wm__buffer *names, const char *name, size_t size) {
    wm__appendf(names, "%s\"%.*s\"", names->size ? ", " : "", (int)size, name);
}

// Frees the names.
static wm_status check(wm__splitter *splitter, const char *file, wm__buffer *names) {
    wm__row_source *rows = splitter->rows;
    wm_status status = wm__buffer_status(names);
    pthread_mutex_lock(&rows->lock);
    if (status == WM_OK && names->size)
        status = compare(&rows->first_columns[splitter->map], file, names);
    pthread_mutex_unlock(&rows->lock);
    wm__buffer_free(names);
    return status;
}

wm_status wm__check_text_columns(wm__splitter *splitter, const char *file, const wm__buffer *head) {
    const wm__table_head *table = (const wm__table_head *)head->data;
    wm__buffer names = {0};
    if (!splitter->exec->info.same_columns || !head->size)
        return WM_OK;
    for (uint32_t i = 0; i < table->columns; i++) {
        const wm__span key = wm__key_of(table, i);
        add_name(&names, head->data + key.start, key.bytes);
    }
    return check(splitter, file, &names);
}

wm_status wm__check_typed_columns(wm__splitter *splitter, const char *file, const wm__field *root) {
    wm__buffer names = {0};
    if (!splitter->exec->info.same_columns)
        return WM_OK;
    WM__FOR (column, root->children)
        add_name(&names, column->name, column->name_bytes);
    return check(splitter, file, &names);
}
