// Prints a WARC record's language, its length, its content in hexadecimal, and its columns.
#include <warpmill/job.h>

static void show(wm_task *task, wm_bytes row) {
    wm_bytes language = "-", content = {}, name, text;
    int64_t length = -1;
    wm_field(task, "warc-identified-content-language", &language);
    wm_field_int(task, "Content-Length", &length);
    wm_field(task, "text", &content);
    wm_printf(task, "%s %d ", language, length);
    for (size_t i = 0; i < content.size; i++)
        wm_printf(task, "%02x", (unsigned char)content.data[i]);
    wm_printf(task, " ");
    for (wm_columns columns = {}; wm_next_column(task, &columns, &name, &text);) {
        if (text.data == content.data)
            wm_printf(task, "%s\n", name);
        else
            wm_printf(task, "%s=%s|", name, text);
    }
}

WM_JOB(.table = true, .map = show);
