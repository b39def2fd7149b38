#include "base/common.h"
#include "storage/remote/curl.h"
#include "storage/remote/store.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { WHOLE = 200, PARTIAL = 206, MISSING = 404, CHANGED = 412, BEYOND_END = 416 };

static bool is_tag(const char *version) {
    return *version == '"';
}

// Only a strong ETag, or else the time, can pin a range.
static void find_version(const wm__call *call, char *version) {
    wm__find_header(call, "ETag", version, WM__VERSION_BYTES);
    if (!is_tag(version))
        wm__find_header(call, "Last-Modified", version, WM__VERSION_BYTES);
}

wm_status wm__ask_for_probe(wm__call *call, char *byte) {
    call->to = byte;
    call->room = 1;
    return wm__add_header(call, "Range: bytes=0-0");
}

bool wm__take_probe(const wm__call *call, wm__remote_file *entry) {
    static const char expected[] = "bytes 0-0/";
    char range[128], *end = range;
    *entry = (wm__remote_file){.kind = WM__FILE};
    find_version(call, entry->version);
    wm__find_header(call, "Last-Modified", range, sizeof range);
    entry->modified = *range ? wm__curl.getdate(range, NULL) : 0;
    if (call->code == BEYOND_END || (wm__is_success(call) && !call->got))
        return true;
    wm__find_header(call, "Content-Range", range, sizeof range);
    if (call->code == PARTIAL && wm__starts_with(range, expected))
        entry->size = strtoull(range + strlen(expected), &end, 10);
    if (!entry->size || *end || !*entry->version)
        *entry = (wm__remote_file){.kind = WM__STREAM};
    return call->code == PARTIAL || call->code == WHOLE;
}

wm_status wm__ask_for_range(wm__call *call, const wm__input *input, uint64_t offset) {
    WM__TRY(
        wm__add_header(call, "Range: bytes=%" PRIu64 "-%" PRIu64, offset, offset + call->room - 1));
    return wm__add_header(call, "%s: %s",
                          is_tag(input->version) ? "If-Match" : "If-Unmodified-Since",
                          input->version);
}

bool wm__shows_change(const wm__call *call) {
    return call->code == MISSING || call->code == CHANGED || call->code == BEYOND_END;
}

wm_status wm__refuse_change(const wm__input *input) {
    return wm__fail(WM_EIO, "%s was changed or removed while the job ran; run it again",
                    input->path);
}

// A server may ignore the condition, or the range.
wm_status wm__check_range(wm__call *call, const wm__input *input, uint64_t offset) {
    char version[WM__VERSION_BYTES], range[128], expected[128];
    find_version(call, version);
    if (wm__shows_change(call) || (*version && is_tag(version) == is_tag(input->version) &&
                                   strcmp(version, input->version) != 0))
        return wm__refuse_change(input);
    wm__find_header(call, "Content-Range", range, sizeof range);
    snprintf(expected, sizeof expected, "bytes %" PRIu64 "-%" PRIu64 "/%" PRIu64, offset,
             offset + call->room - 1, input->size);
    bool fits = call->code == PARTIAL ? strcmp(range, expected) == 0 : call->room == input->size;
    return fits && call->got == call->room
               ? WM_OK
               : wm__refuse_nonsense(call, "the range that was asked for");
}
