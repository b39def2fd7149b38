/* A WARC record as a row: its header's fields, and its content as `text`. */
#ifndef WM_JOB_TABLE_WARC_ROWS_H
#define WM_JOB_TABLE_WARC_ROWS_H

#include "warc.h"

// After a record that is damaged, nothing tells where the next one starts. So it cannot be skipped.
WM__OUT_OF_LINE static wm__warc_record wm__check_warc_record(wm_task task, wm_bytes text) {
    const wm__warc_record record = wm__read_warc_record(text.data, text.size);
    if (record.state == WM__WHOLE_WARC)
        return record;
    wm_fail(&task, "%s; fetch or write the file again",
            record.state == WM__NOT_WARC
                ? "no WARC record starts here, so the one before may have a wrong Content-Length"
            : record.state == WM__BAD_WARC_HEADER
                ? "the WARC record's header has a line with no colon, or is over 1 MiB"
            : record.state == WM__BAD_WARC_LENGTH
                ? "the WARC record's Content-Length is missing or wrong"
                : "the WARC record is cut short");
}

static inline wm_bytes wm__unfold(wm_task *task, wm__warc_field field) {
    if (wm__find_byte(field.value, field.value_bytes, '\n') == field.value_bytes)
        return {field.value, field.value_bytes};
    char *plain = (char *)wm__allocate(task, field.value_bytes, WM__FOR_SCRATCH);
    size_t size = 0;
#pragma unroll 1
    for (size_t i = 0; i < field.value_bytes; i++)
        if (!wm__ends_warc_header(field.value + i))
            plain[size++] = field.value[i];
    return {plain, size};
}

struct wm__warc_column {
    wm_bytes name, text; // Neither has data if there is no such column.
};

// By its name, or else by its place. The content is the last.
WM__OUT_OF_LINE static wm__warc_column wm__find_warc_column(wm_task task, wm_bytes row,
                                                            wm__warc_record record, wm_bytes name,
                                                            uint32_t index) {
    const wm__warc_column content = {"text", {row.data + record.content, record.content_bytes}};
    if (name.data &&
        wm__is_warc_name({content.name.data, nullptr, content.name.size, 0}, name.data, name.size))
        return content;
#pragma unroll 1
    for (const char *at = row.data + record.fields; !wm__ends_warc_header(at); index--) {
        const wm__warc_field field = wm__take_warc_field(&at, content.text.data);
        if (name.data ? wm__is_warc_name(field, name.data, name.size) : !index)
            return {{field.name, field.name_bytes}, wm__unfold(&task, field)};
    }
    return name.data || index ? wm__warc_column{} : content;
}

#endif
