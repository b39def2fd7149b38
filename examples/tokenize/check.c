// Reads the tokenizer's settings, and refuses any with which the tokens could differ.
#include "file.h"
#include "settings.h"

#include <string.h>

#define GPT2_PATTERN                                                                               \
    "'s|'t|'re|'ve|'m|'ll|'d| ?\\p{L}+| ?\\p{N}+| ?[^\\s\\p{L}\\p{N}]+|\\s+(?!\\S)|\\s+"

WM_PAIRS(wm_none, settings);

// Where the file's syntax of patterns differs from ours.
WM_REGEX(foreign,
         "\\{[0-9,]+\\}\\+|\\{,|\\\\[hHwWbB]|\\[:|\\(\\?[-a-hj-z]|(?<!\\[)\\^|\\$|(?<!\\\\)\\.");

static bool has(wm_task *task, wm_bytes json, wm_bytes path, wm_bytes wanted) {
    return wm_equal(setting(task, json, path), wanted);
}

// Empty unless the step keeps each match as a piece of its own.
static wm_bytes pattern_of(wm_task *task, wm_bytes split, wm_bytes path) {
    bool isolates = has(task, split, "behavior", "Isolated") || has(task, split, "behavior", "");
    bool is_plain = has(task, split, "type", "Split") && !has(task, split, "invert", "true");
    return isolates && is_plain ? setting(task, split, path) : "";
}

static wm_bytes find_pattern_in_version_1(wm_task *task, wm_bytes file, settings *found) {
    wm_bytes cutter = setting(task, file, "pre_tokenizer");
    if (has(task, cutter, "type", "ByteLevel") && !has(task, cutter, "use_regex", "false")) {
        found->adds_space = has(task, cutter, "add_prefix_space", "true");
        return GPT2_PATTERN;
    }
    wm_bytes pattern = pattern_of(task, setting(task, cutter, "pretokenizers[0]"), "pattern.Regex");
    wm_bytes level = setting(task, cutter, "pretokenizers[1]");
    require(task,
            pattern.size && has(task, level, "type", "ByteLevel") &&
                has(task, level, "use_regex", "false") &&
                has(task, level, "add_prefix_space", "false") &&
                has(task, cutter, "pretokenizers[2]", ""),
            "its pre_tokenizer is neither ByteLevel, nor one Split and then that");
    return pattern;
}

// Here ByteLevel's three tasks fall to the model, a Split and the piece_normalizer.
static wm_bytes find_pattern_in_version_2(wm_task *task, wm_bytes file, settings *found) {
    wm_bytes cutter = setting(task, file, "pre_tokenizer");
    wm_bytes first = setting(task, cutter, "pretokenizers[0]");
    wm_bytes pattern = pattern_of(task, first.size ? first : cutter, "pattern.Regex.pattern");
    require(task, has(task, file, "model.byte_level", "true"), "its model is not byte-level");
    require(task, pattern.size && has(task, cutter, "pretokenizers[1]", ""),
            "its pre_tokenizer is not one Split");
    found->adds_space = has(task, file, "piece_normalizer.type", "PrefixSpace");
    require(task, found->adds_space || has(task, file, "piece_normalizer", ""),
            "it has a piece_normalizer other than PrefixSpace");
    return pattern;
}

static wm_bytes find_pattern(wm_task *task, wm_bytes file, settings *found) {
    wm_bytes version = setting(task, file, "version");
    bool is_second = wm_equal(version, "2.0");
    require(task, is_second || !version.size || wm_equal(version, "1.0"),
            "its version is neither 1.0 nor 2.0");
    wm_bytes pattern = is_second ? find_pattern_in_version_2(task, file, found)
                                 : find_pattern_in_version_1(task, file, found);
    require(task, pattern.size <= MOST_PATTERN_BYTES && !wm_has_match(task, foreign, pattern),
            "its pattern is too long, or has a form that would mean something else here");
    return pattern;
}

static void note_token(wm_task *task, wm_bytes text, int32_t token, settings *found) {
    found->last_token = token > found->last_token ? token : found->last_token;
    if (wm_equal(text, wm_param(task, "end", "<|endoftext|>")))
        found->end_token = token;
}

static void refuse_flag(wm_task *task, wm_bytes token, wm_bytes flag) {
    require(task, false,
            wm_format(task,
                      "tokenize lacks \"%s\", which matters for the added token %s. If your texts "
                      "never hold such a token, set it to false throughout a copy of the file",
                      flag, token));
}

static void check_tokens(wm_task *task, wm_bytes file, settings *found) {
    wm_json_items known = wm_json_open(task, setting(task, file, "model.vocab"));
    wm_json_items added = wm_json_open(task, setting(task, file, "added_tokens"));
    int single_bytes = 0, kinds = 0;
    for (wm_bytes text, id, bytes; wm_json_next(&known, &text, &id);) {
        note_token(task, text, parse_token(task, id), found);
        single_bytes += text.size <= 2 && to_bytes(task, text, &bytes) && bytes.size == 1;
    }
    require(task, single_bytes == 256, "its vocabulary lacks some bytes");
    for (wm_bytes each; wm_json_next(&added, NULL, &each);) {
        wm_bytes text = setting(task, each, "content");
        bool is_normalized = has(task, each, "normalized", "true");
        note_token(task, text, parse_token(task, setting(task, each, "id")), found);
        kinds |= is_normalized ? 1 : 2;
        require(task, text.size && text.size <= MOST_ADDED_BYTES && !wm_contains(text, {"", 1}),
                "an added token is empty or too long");
        wm_bytes flags = "lstrip rstrip single_word";
        for (wm_bytes flag; wm_next_word(&flags, &flag);)
            if (has(task, each, flag, "true"))
                refuse_flag(task, text, flag);
        if ((is_normalized && found->uses_nfc) || kinds == 3)
            refuse_flag(task, text, "normalized");
    }
    if (found->end_token < 0)
        wm_fail(task,
                "the tokenizer has no token %s; name the one that ends a document with -D end=TEXT",
                wm_param(task, "end", "<|endoftext|>"));
}

static void check(wm_task *task, wm_bytes file) {
    settings found = {};
    wm_bytes model = setting(task, file, "model"), normalizer = setting(task, file, "normalizer");
    found.end_token = -1;
    found.uses_nfc = has(task, normalizer, "type", "NFC");
    found.ignores_merges = has(task, model, "ignore_merges", "true");
    require(task, !has(task, model, "merges", ""), "its model is not BPE");
    require(task, has(task, model, "dropout", "") || has(task, model, "dropout", "0.0"),
            "it has dropout");
    require(task,
            has(task, model, "continuing_subword_prefix", "") &&
                has(task, model, "end_of_word_suffix", ""),
            "it marks parts of words");
    require(task, !normalizer.size || found.uses_nfc, "it has a normalizer other than NFC");
    require(
        task, has(task, file, "truncation", "") && has(task, file, "padding", ""),
        "it truncates or pads; set \"truncation\" and \"padding\" to null in a copy of the file");
    wm_bytes pattern = find_pattern(task, file, &found);
    memcpy(found.pattern, pattern.data, pattern.size);
    check_tokens(task, file, &found);
    wm_emit(task, WM_NONE, found);
}

WM_JOB(.table = true, .map = check);
