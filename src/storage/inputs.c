#include "storage/inputs.h"

#include "base/common.h"
#include "base/files.h"
#include "storage/listing.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// An entry is a wm__input, and then its path and its version, each with a NUL.
enum {
    MOST_ENTRY_BYTES = sizeof(wm__input) + PATH_MAX + WM__VERSION_BYTES,
    WINDOW_BYTES = 4 * MOST_ENTRY_BYTES
};

static const char *version_of(const wm__input *input) {
    return input->version ? input->version : "";
}

static wm_status write_out(wm__input_list *list) {
    char shown[PATH_MAX];
    WM__TRY(wm__name_temporary(shown, list->folder));
    if (!list->written)
        WM__TRY(wm__open_temporary(list->folder, &list->fd));
    // After a failure nothing is read, and this closes the file.
    list->written += list->held.size;
    WM__TRY(wm__write_all(list->fd, shown, list->held.data, list->held.size, WM__AT_END));
    wm__resize(&list->held, 0);
    return WM_OK;
}

// Thrift's first field follows the mark, which tells it from a text.
bool wm__starts_like_parquet(const char *bytes, size_t size) {
    return wm__bytes_start_with(bytes, size, WM__PARQUET_MARK "\x15");
}

// A remote or encrypted file is known only by its name.
static bool is_parquet(const wm__input_list *list, const wm__input *input) {
    static const char *const suffixes[] = {".parquet", ".parq", ".parquet.age"};
    const size_t size = strlen(input->path);
    bool is_so = input->is_parquet || list->are_parquet ||
                 (input->memory && wm__starts_like_parquet(input->memory, input->size));
    for (size_t i = 0; i < WM__COUNT(suffixes) && !input->memory && !input->scratch; i++)
        is_so |= size >= strlen(suffixes[i]) &&
                 strcasecmp(input->path + size - strlen(suffixes[i]), suffixes[i]) == 0;
    return is_so && !input->is_plain && !input->is_stream && !input->pairs;
}

wm_status wm__add_input(wm__input_list *list, const wm__input *input) {
    bool is_known = !input->is_stream && list->input_bytes != UINT64_MAX;
    list->input_bytes = is_known ? list->input_bytes + input->size : UINT64_MAX;
    wm__input entry = *input;
    entry.index = list->count++;
    entry.position = list->position;
    entry.access = list->access;
    entry.is_parquet = is_parquet(list, input);
    if (list->partition && !entry.is_parquet)
        return wm__refuse_subfolder(list->partition);
    list->parquet_inputs += entry.is_parquet;
    list->remote_inputs += input->store != NULL;
    list->remote_bytes += input->store ? input->size : 0;
    wm__append(&list->held, &entry, sizeof entry);
    wm__append(&list->held, input->path, strlen(input->path) + 1);
    wm__append(&list->held, version_of(input), strlen(version_of(input)) + 1);
    WM__TRY(wm__buffer_status(&list->held));
    return list->folder && list->held.size > list->most_held ? write_out(list) : WM_OK;
}

void wm__input_list_free(wm__input_list *list) {
    if (list->written)
        close(list->fd);
    wm__buffer_free(&list->held);
    *list = (wm__input_list){0};
}

wm__input_cursor wm__all_inputs(const wm__input_list *list) {
    return (wm__input_cursor){.list = list, .end = wm__input_list_end(list)};
}

static wm_status move_window(wm__input_cursor *cursor) {
    const wm__input_list *list = cursor->list;
    char shown[PATH_MAX];
    size_t size = wm__min(WINDOW_BYTES, list->written - cursor->next), got;
    wm__resize(&cursor->window, 0);
    WM__TRY(wm__allocated(wm__reserve(&cursor->window, size)));
    WM__TRY(wm__name_temporary(shown, list->folder));
    WM__TRY(wm__read_all(list->fd, shown, cursor->window.data, size, cursor->next, &got));
    if (got < size)
        return wm__fail(WM_EIO, "%s was cut short; check that disk, or choose another --temp-dir",
                        shown);
    wm__resize(&cursor->window, size);
    cursor->window_start = cursor->next;
    return WM_OK;
}

wm_status wm__next_input(wm__input_cursor *cursor) {
    const wm__input_list *list = cursor->list;
    const char *entry;
    cursor->input.path = NULL;
    if (cursor->next == cursor->end)
        return WM_OK;
    if (cursor->next >= list->written) {
        entry = list->held.data + (cursor->next - list->written);
    } else {
        if (wm__min(cursor->next + MOST_ENTRY_BYTES, list->written) >
            cursor->window_start + cursor->window.size)
            WM__TRY(move_window(cursor));
        entry = cursor->window.data + (cursor->next - cursor->window_start);
    }
    memcpy(&cursor->input, entry, sizeof cursor->input);
    cursor->input.path = entry + sizeof cursor->input;
    cursor->input.version = cursor->input.path + strlen(cursor->input.path) + 1;
    cursor->next += (uint64_t)(strchr(cursor->input.version, '\0') + 1 - entry);
    return WM_OK;
}

void wm__input_cursor_free(wm__input_cursor *cursor) {
    wm__buffer_free(&cursor->window);
}

wm_status wm__each_input(const wm__input_list *list,
                         wm_status (*visit)(void *context, const wm__input *input), void *context) {
    wm__input_cursor cursor = wm__all_inputs(list);
    wm_status status = WM_OK;
    while (status == WM_OK && (status = wm__next_input(&cursor)) == WM_OK && cursor.input.path)
        status = visit(context, &cursor.input);
    wm__input_cursor_free(&cursor);
    return status;
}

wm__input *wm__copy_input(const wm__input *input) {
    const size_t path_bytes = strlen(input->path) + 1;
    wm__input *copy = malloc(sizeof *copy + path_bytes + strlen(version_of(input)) + 1);
    if (copy) {
        *copy = *input;
        copy->path = strcpy((char *)(copy + 1), input->path);
        copy->version = strcpy((char *)(copy + 1) + path_bytes, version_of(input));
    }
    return copy;
}
