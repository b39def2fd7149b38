#include "regex/pcre.h"

#include "base/common.h"
#include "regex/sets.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <string.h>

enum { MOST_STEPS = 100 * 1000 * 1000, MORE_STEPS_PER_BYTE = 100, MOST_STACK_BYTES = 256 << 20 };

#define OTHER_BREAKS "\\r\\x{85}\\x{2028}\\x{2029}"

// PCRE2's own ^ and $ know other line breaks than Java's.
static const char *const assertions[] = {
    [WM__RE_TEXT_START] = "\\A",
    [WM__RE_TEXT_END] = "\\z",
    [WM__RE_LAST_LINE_END] = "(?=(?:\\r\\n|(?<!\\r)\\n|[" OTHER_BREAKS "])?\\z)",
    [WM__RE_LINE_START] = "(?<![^\\n" OTHER_BREAKS "])(?!\\z|(?<=\\r)\\n)",
    [WM__RE_LINE_END] = "(?=\\z|(?<!\\r)\\n|[" OTHER_BREAKS "])",
    [WM__RE_BOUNDARY] = "\\b",
    [WM__RE_NO_BOUNDARY] = "\\B",
};

static bool is_surrogate(uint32_t value) {
    return value >= 0xd800 && value <= 0xdfff;
}

void wm__pcre_spell_set(const wm__buffer *set, wm__buffer *pattern) {
    wm__appendf(pattern, "[");
    size_t empty_size = pattern->size;
    WM__EACH (const wm__re_interval, interval, *set) {
        uint32_t first = is_surrogate(interval->first) ? 0xe000 : interval->first;
        uint32_t last = is_surrogate(interval->last) ? 0xd7ff : interval->last;
        if (first <= last)
            wm__appendf(pattern, first < last ? "\\x{%x}-\\x{%x}" : "\\x{%x}", first, last);
    }
    wm__appendf(pattern, pattern->size == empty_size ? "^\\x{0}-\\x{10ffff}]" : "]");
}

static void spell_repeat(const wm__re_tree *tree, const wm__re_node *node, wm__buffer *pattern) {
    // Each needless group costs the JIT stack, for every character.
    bool is_bare = node->first->kind == WM__RE_SET ||
                   (node->first->kind == WM__RE_CHOICE && node->first->value);
    wm__appendf(pattern, "%s", is_bare ? "" : "(?:");
    wm__pcre_spell(tree, node->first, pattern);
    wm__appendf(pattern, "%s{%u,", is_bare ? "" : ")", node->least);
    if (node->most != WM__RE_UNBOUNDED)
        wm__appendf(pattern, "%u", node->most);
    wm__appendf(pattern, "}%s", node->manner);
}

static void spell_assertion(const wm__re_tree *tree, uint32_t assertion, wm__buffer *pattern) {
    const uint32_t which = assertion % WM__RE_NOT;
    wm__appendf(pattern, "%s", assertion >= WM__RE_NOT ? "(?!" : "");
    if (which < WM__RE_BEHIND) {
        wm__appendf(pattern, "%s", assertions[which]);
    } else {
        const uint32_t set = tree->looks[(which - WM__RE_BEHIND) % WM__RE_MOST_LOOKS];
        wm__appendf(pattern, "%s", which < WM__RE_AHEAD ? "(?<=" : "(?=");
        wm__pcre_spell_set((const wm__buffer *)tree->sets.data + set, pattern);
        wm__appendf(pattern, ")");
    }
    wm__appendf(pattern, "%s", assertion >= WM__RE_NOT ? ")" : "");
}

void wm__pcre_spell(const wm__re_tree *tree, const wm__re_node *node, wm__buffer *pattern) {
    switch (node->kind) {
    case WM__RE_SET:
        wm__pcre_spell_set((const wm__buffer *)tree->sets.data + node->value, pattern);
        break;
    case WM__RE_ASSERTION:
        spell_assertion(tree, node->value, pattern);
        break;
    case WM__RE_SEQUENCE:
        for (const wm__re_node *child = node->first; child; child = child->next)
            wm__pcre_spell(tree, child, pattern);
        break;
    case WM__RE_CHOICE:
        wm__appendf(pattern, "(%s", node->manner);
        for (const wm__re_node *child = node->first; child; child = child->next) {
            wm__pcre_spell(tree, child, pattern);
            wm__appendf(pattern, child->next ? "|" : ")");
        }
        break;
    case WM__RE_REPEAT:
        spell_repeat(tree, node, pattern);
        break;
    case WM__RE_REFERENCE:
        wm__appendf(pattern, "(?%s:\\g{%u})", node->manner, node->value);
        break;
    case WM__RE_GRAPHEME:
        wm__appendf(pattern, "\\X");
        break;
    }
}

wm_status wm__pcre_compile(const wm__buffer *pattern, void **code) {
    WM__TRY(wm__buffer_status(pattern));
    int error;
    PCRE2_SIZE offset;
    *code =
        pcre2_compile((PCRE2_SPTR)pattern->data, pattern->size, PCRE2_UTF, &error, &offset, NULL);
    if (!*code && error == PCRE2_ERROR_HEAP_FAILED)
        return wm__fail_memory();
    if (!*code) {
        PCRE2_UCHAR cause[256];
        pcre2_get_error_message(error, cause, sizeof cause);
        return wm__fail(WM_EARGUMENT, "%s", (const char *)cause);
    }
    // Where this fails, PCRE2 interprets.
    pcre2_jit_compile(*code, PCRE2_JIT_COMPLETE);
    return WM_OK;
}

void wm__pcre_free(void *code) {
    pcre2_code_free(code);
}

bool wm__pcre_has_binary_properties(void) {
    char version[64];
    return pcre2_config(PCRE2_CONFIG_VERSION, version) > 0 && strverscmp(version, "10.40") >= 0;
}

static int match(const pcre2_code *code, PCRE2_SPTR text, uint32_t size, uint32_t from,
                 pcre2_match_data *data, pcre2_match_context *context) {
    pcre2_set_match_limit(context,
                          wm__min(MOST_STEPS + (uint64_t)size * MORE_STEPS_PER_BYTE, INT32_MAX));
    pcre2_set_heap_limit(context, MOST_STACK_BYTES / WM__KIB);
    int result = pcre2_match(code, text, size, from, PCRE2_NO_UTF_CHECK, data, context);
    if (result != PCRE2_ERROR_JIT_STACKLIMIT)
        return result;
    // The JIT's first 32 KiB are on the thread's own stack, and need no system call.
    pcre2_jit_stack *stack = pcre2_jit_stack_create(WM__MIB, MOST_STACK_BYTES, NULL);
    if (!stack)
        return PCRE2_ERROR_NOMEMORY;
    pcre2_jit_stack_assign(context, NULL, stack);
    result = pcre2_match(code, text, size, from, PCRE2_NO_UTF_CHECK, data, context);
    pcre2_jit_stack_free(stack);
    return result;
}

const char *wm__pcre_find(const void *code, const char *text, uint32_t size, uint32_t from,
                          uint32_t group, wm__re_span *span) {
    pcre2_match_data *data = pcre2_match_data_create_from_pattern(code, NULL);
    pcre2_match_context *context = pcre2_match_context_create(NULL);
    int result = data && context ? match(code, (PCRE2_SPTR)text, size, from, data, context)
                                 : PCRE2_ERROR_NOMEMORY;
    *span = (wm__re_span){WM__RE_NOWHERE, WM__RE_NOWHERE};
    if (result > (int)group) {
        const PCRE2_SIZE *ends = pcre2_get_ovector_pointer(data) + 2 * group;
        if (ends[0] != PCRE2_UNSET)
            *span = (wm__re_span){(uint32_t)ends[0], (uint32_t)ends[1]};
    }
    pcre2_match_context_free(context);
    pcre2_match_data_free(data);
    if (result == PCRE2_ERROR_NOMEMORY)
        return " ran out of host memory in PCRE2; free some and run again";
    if (result < 0 && result != PCRE2_ERROR_NOMATCH)
        return " backtracks beyond PCRE2's limits on this text; remove its nested repeats, or "
               "whatever keeps it on the CPU";
    return NULL;
}
