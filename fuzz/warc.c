// A libFuzzer target for WARC. A job sees only the record that the host has cut, and must find it
// whole just if the host did.
#include "job/warc.h"
#include "format/text.h"

#include "require.h"

#include <string.h>

static void check_record(const char *text, size_t size, wm__warc_record hosts) {
    char *alone = malloc(size);
    require(alone);
    memcpy(alone, text, size);
    const wm__warc_record record = wm__read_warc_record(alone, size);
    require((record.state == WM__WHOLE_WARC) == (hosts.state == WM__WHOLE_WARC));
    if (record.state == WM__WHOLE_WARC) {
        const char *content = alone + record.content;
        require(record.content == hosts.content && record.content_bytes == hosts.content_bytes);
        for (const char *at = alone + record.fields; !wm__ends_warc_header(at);) {
            const wm__warc_field field = wm__take_warc_field(&at, content);
            require(field.name_bytes && field.value + field.value_bytes <= at && at < content);
        }
    }
    free(alone);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const wm__text_format format = {.is_warc = true};
    const char *text = (const char *)data;
    for (size_t at = 0, bytes; at < size; at += bytes) {
        bytes = wm__first_ending(&format, text + at, size - at, false);
        require(bytes < size - at);
        bytes = bytes ? bytes : size - at;
        check_record(text + at, bytes, wm__read_warc_record(text + at, size - at));
    }
    return 0;
}
