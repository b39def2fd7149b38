// What the jobs for a corpus share. A document is a row, and its text is the field -D field=text.
#ifndef CORPUS_DOCUMENT_H
#define CORPUS_DOCUMENT_H

#include <warpmill/job.h>

static wm_bytes text_field(wm_task *task) {
    return wm_param(task, "field", "text");
}

// A WET file starts with a record about the file itself, whose lines end as a header's do.
static bool is_warcinfo(wm_task *task, wm_bytes text) {
    wm_columns all = {};
    wm_bytes name, type;
    return wm_ends_with(text, "\r\n") && wm_next_column(task, &all, &name, &type) &&
           wm_equal(name, "WARC-Type") && wm_equal(type, "warcinfo");
}

// An empty text counts as none, since that is how CSV writes a null.
static bool read_text(wm_task *task, wm_bytes *text) {
    return wm_field(task, text_field(task), text) && text->size && !is_warcinfo(task, *text);
}

static void keep_row(wm_task *task, wm_bytes row) {
    wm_printf(task, "%s\n", row);
}

#endif
