// A libFuzzer target for wm_json. An input is a path, a line end, and a JSON text.
#define WM__DEBUG
#include "job_prologue.h"

namespace wm__libc::wm__job {
#include <warpmill/job.h>

static void unused(wm_task *, wm_bytes) {}
WM_JOB(.map = unused);

#include <calls.h>

static void expect(bool holds) {
    if (!holds)
        __builtin_trap();
}

// The kind of value, or -1 if the call failed.
static int find(wm_bytes json, wm_bytes path, wm_bytes *text) {
    static uint64_t heap[1 << 16];
    wm__call_status outcome = {};
    wm__attempt_args args = {.heap = heap, .heap_capacity = sizeof heap / 8, .outcome = &outcome};
    wm_task task = {.args = &args};
    return _setjmp(wm__attempt_exit) ? -1 : wm_json(&task, json, path, text);
}

static void check(wm_bytes json, wm_bytes path) {
    wm_bytes text, again;
    bool valid = find(json, "", nullptr) >= 0;
    int kind = find(json, path, &text);
    expect(valid || kind < 0);
    if (kind == WM_ABSENT)
        expect(text.size == 0);
    else if (kind == WM_STRING)
        expect(text.size + 2 <= json.size);
    else if (kind >= 0)
        expect(find(text, "", &again) == kind && again.data == text.data &&
               again.size == text.size);
}

extern "C" int LLVMFuzzerTestOneInput(const char *data, size_t size) {
    wm_bytes json = {data, size}, first;
    wm_next_field(&json, '\n', &first);
    // A block of its own lets the sanitizer see the path's end, as it sees the text's.
    char *path = new char[first.size];
    memcpy(path, first.data, first.size);
    check(json, {path, first.size});
    delete[] path;
    return 0;
}
} // namespace wm__libc::wm__job
