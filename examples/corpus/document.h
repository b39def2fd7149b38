// What the jobs for a corpus share. A document is a row, and its text is the field -D field=text.
#ifndef CORPUS_DOCUMENT_H
#define CORPUS_DOCUMENT_H

#include <warpmill/job.h>

static wm_bytes text_field(wm_task *task) {
    return wm_param(task, "field", "text");
}

// An empty text counts as none, since that is how CSV writes a null.
static bool read_text(wm_task *task, wm_bytes *text) {
    return wm_field(task, text_field(task), text) && text->size;
}

static void keep_row(wm_task *task, wm_bytes row) {
    wm_printf(task, "%s\n", row);
}

#endif
