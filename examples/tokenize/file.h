// Reads a tokenizer.json, which is one row of JSON.
#include <warpmill/job.h>

typedef struct {
    int32_t left, right;
} token_pair;

typedef struct {
    int32_t rank, token;
} merge;

// Empty for a null, or if it is absent.
static wm_bytes setting(wm_task *task, wm_bytes json, wm_bytes path) {
    wm_bytes text = "";
    return json.size && wm_json(task, json, path, &text) > WM_NULL ? text : "";
}

static void require(wm_task *task, bool holds, wm_bytes what) {
    if (!holds)
        wm_fail(task, "this is no tokenizer that tokenize would match: %s", what);
}

static int32_t parse_token(wm_task *task, wm_bytes text) {
    int64_t token = -1;
    require(task, wm_parse_int(text, &token) && token >= 0 && token <= INT32_MAX,
            "an id is no number");
    return (int32_t)token;
}

// The file spells each byte as a printable character. False for a text that has any other.
static bool to_bytes(wm_task *task, wm_bytes spelled, wm_bytes *bytes) {
    char *made = wm_scratch(task, char, spelled.size);
    size_t size = 0;
    for (uint32_t each; wm_next_character(&spelled, &each);) {
        if (each > 323 || each <= ' ' || (each >= 127 && each <= 160) || each == 173)
            return false;
        made[size++] = (char)(each < 256    ? each
                              : each <= 288 ? each - 256
                              : each < 323  ? each - 162
                                            : 173);
    }
    *bytes = {made, size};
    return true;
}
