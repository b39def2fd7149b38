/* job.h's patches: parts of one field's text are replaced where the row has them. */
#ifndef WM_JOB_TABLE_PATCHES_H
#define WM_JOB_TABLE_PATCHES_H

#include "edits.h"
#include "texts/builder.h"

template <class>
static bool wm_patch_field(wm_task *task, wm_bytes row, wm_bytes name, wm_patch *patch) {
    *patch = {{}, row, name};
    return wm_field(task, name, &patch->text);
}

// The field as it is written, inside its quotes.
template <class = void>
WM__OUT_OF_LINE static wm__cell wm__written_field(wm_task task, wm_patch patch) {
    const wm__table_head *head = wm__head_of(&task);
    const wm_bytes row = patch.wm__row, name = patch.wm__name;
    if (!wm__has_columns(&task) && head->dialect.separator) {
        wm__cells cells = wm__cells_of(row, head);
        wm__cell cell = {};
#pragma unroll 1
        for (uint32_t count = wm__column_called(&task, name) + head->has_row_names + 1; count--;)
            wm__next_cell(&cells, &cell);
        const wm_bytes text = {cell.text, cell.size};
        const wm_bytes field = head->trims && !cell.is_quoted ? wm_trim(text) : text;
        return {field.data, field.size, cell.is_quoted, cell.has_escapes, false};
    }
    if (head->is_warc && !wm_starts_with(row, "{"))
        wm__fail_with(&task, "a WARC record states its length, so it is patched only as JSON; add "
                             ".keeps_format = true to WM_JOB, or --format");
    wm_bytes value = wm__find_json(task, row, name);
    if (const wm_bytes alike =
            value.data ? wm_bytes{} : wm__name_in_row(&task, wm__members_of(&task, row), name);
        alike.data)
        value = wm__find_json(task, row, alike);
    if (!wm_starts_with(value, "\""))
        wm_reject(&task, "only a text can be patched, but %s is %.100s", name, value);
    return {value.data + 1, value.size - 2, true, true, false};
}

// Moves on in the written field by so many bytes of its text. An escape is passed whole.
static inline void wm__pass_written(wm_patch *patch, wm__dialect dialect, size_t count) {
    wm_bytes *rest = &patch->wm__written;
    const size_t end = patch->wm__passed + count;
#pragma unroll 1
    while (patch->wm__passed < end && rest->size) {
        const size_t most =
            end - patch->wm__passed < rest->size ? end - patch->wm__passed : rest->size;
        size_t written = dialect.separator ? 0 : wm__find_byte(rest->data, most, '\\'),
               meant = written;
        if (dialect.separator) {
            const wm__cell cell = {rest->data, rest->size, patch->wm__is_quoted, true, false};
            written = 1 + (patch->wm__has_escapes && wm__starts_escape(dialect, cell, 0));
            meant = 1;
        } else if (!written && patch->wm__is_binary &&
                   wm__hex_escape(rest->data + 1, rest->size - 1) >= 0) {
            written = 1 + WM__HEX_ESCAPE_BYTES; // JSON doubles its backslash.
            meant = 1;
        } else if (!written) {
            wm__json_reader in = {rest->data, rest->data + rest->size};
            uint64_t word;
            meant = wm__take_unescaped(&in, &word);
            written = in.at - rest->data;
        }
        wm__skip(rest, written);
        patch->wm__passed += meant;
    }
}

static inline void wm__check_for_csv(wm_task *task, wm__dialect dialect, wm_bytes replacement) {
#pragma unroll 1
    for (size_t i = 0; i < replacement.size; i++)
        if (const char byte = replacement.data[i]; byte == dialect.separator || byte == '"' ||
                                                   byte == '\\' || byte == '\n' || byte == '\r')
            wm__fail_about(*task, "a patch of CSV cannot have \"", replacement,
                           "\"; leave out the separator, quotes, backslashes and line endings, or "
                           "use wm_with_field");
}

template <class>
static void wm_patch_part(wm_task *task, wm_patch *patch, wm_bytes part, wm_bytes replacement) {
    const wm__dialect dialect = wm__has_columns(task) ? wm__dialect{} : wm__head_of(task)->dialect;
    const size_t start = (uintptr_t)part.data - (uintptr_t)patch->text.data;
    if (start < patch->wm__passed || start > patch->text.size ||
        part.size > patch->text.size - start)
        wm__fail_with(task,
                      "a part to patch must lie in the patch's text, after the one before it");
    if (!patch->wm__written.data) {
        const wm__cell cell = wm__written_field(*task, *patch);
        patch->wm__written = {cell.text, cell.size};
        patch->wm__is_quoted = cell.is_quoted;
        patch->wm__has_escapes = cell.has_escapes;
        patch->wm__is_binary = wm__is_binary(task, patch->wm__name);
    }
    wm__pass_written(patch, dialect, start - patch->wm__passed);
    const char *first = patch->wm__written.data;
    wm__pass_written(patch, dialect, part.size);
    if (patch->wm__passed != start + part.size)
        wm__fail_with(task, "a part to patch must start and end between two characters");
    if (dialect.separator) {
        wm__check_for_csv(task, dialect, replacement);
    } else {
        if (patch->wm__is_binary)
            replacement = wm__escape_binary(*task, replacement);
        const wm_bytes quoted = wm__json_of(task, replacement);
        replacement = {quoted.data + 1, quoted.size - 2};
    }
    wm__rewrite rewrite = {patch->wm__row, patch->wm__copied, patch->wm__builder};
    wm__cut_out(task, &rewrite, {first, patch->wm__written.data - first});
    wm_append(task, &rewrite.builder, replacement);
    patch->wm__copied = rewrite.copied;
    patch->wm__builder = rewrite.builder;
}

template <class> static wm_bytes wm_patched_row(wm_task *task, const wm_patch *patch) {
    wm__rewrite rewrite = {patch->wm__row, patch->wm__copied, patch->wm__builder};
    return wm__rewritten(task, &rewrite);
}

#endif
