// Replaces e-mail and IP addresses in -D field=text, and keeps every other byte of each row.
// -D email=TEXT and -D ip=TEXT take their places, and -D address=PATTERN finds them.
#include "corpus-headers/document.h"

// These scripts have no spaces, or none before a particle, so an address beside them ends where the
// script changes.
#define UNSPACED                                                                                   \
    "\\p{IsHan}\\p{IsHiragana}\\p{IsKatakana}\\p{IsThai}\\p{IsLao}\\p{IsKhmer}\\p{IsMyanmar}"      \
    "\\p{IsHangul}\\u30fc"
// A letter in another encoding than UTF-8 matches as U+FFFD.
#define SPACED "[\\w\\ufffd&&[^" UNSPACED "]]"
#define NAME "(?:" SPACED "[" SPACED ".%+'\\u2019-]*|[" UNSPACED "]+\\d*)"
#define LABEL "(?:[" SPACED "-]+|[" UNSPACED "]+)"
#define ENDING "(?:xn--[a-z0-9]+|[" SPACED "&&[\\p{L}\\p{M}]]{2,}|[" UNSPACED "]{2,})"
// A URL spells @ as %40.
#define EMAIL NAME "(?:@|%40)[\\w\\ufffd-]+\\.(?:" LABEL "\\.)*" ENDING

#define BYTE "(?:25[0-5]|2[0-4][0-9]|[01]?[0-9]?[0-9])"
#define IPV4 "(?:" BYTE "\\.){3}" BYTE
#define GROUP "[0-9A-Fa-f]{1,4}"
#define IPV6                                                                                       \
    "(?:" GROUP ":){6}(?:" IPV4 "|" GROUP ":" GROUP ")|(?:" GROUP "(?::" GROUP                     \
    "){0,6})?::(?:(?:" GROUP ":){0,5}" IPV4 "|" GROUP "(?::" GROUP "){0,6})?"

WM_REGEX(address, "(?U)" EMAIL "|(?<![0-9A-Za-z_])(?:" IPV6 ")(?![0-9A-Za-z_])"
                  "|(?<![0-9A-Za-z])" IPV4 "(?![0-9A-Za-z])");

static bool is_digit_at(wm_bytes text, size_t at) {
    return at < text.size && text.data[at] >= '0' && text.data[at] <= '9';
}

// A version may have a fifth part. One over 255 is a port, as tcpdump writes it.
static bool goes_on(wm_bytes text, size_t end) {
    int64_t part = 0;
    for (size_t at = end + 1; is_digit_at(text, at) && part < 256; at++)
        part = 10 * part + text.data[at] - '0';
    return is_digit_at(text, end + 1) && text.data[end] == '.' && part < 256;
}

// Face::add has no digit, a[10::20] is a slice, and a key's fingerprint has groups of two.
static bool is_ip_address(wm_bytes text, wm_bytes match) {
    size_t start = match.data - text.data, end = start + match.size, digits = 0, colons = 0;
    bool has_pairs = match.size == 23;
    for (size_t at = start; at < end; at++) {
        digits += is_digit_at(text, at);
        colons += text.data[at] == ':';
        has_pairs &= (text.data[at] == ':') == ((at - start) % 3 == 2);
    }
    bool goes_back = start > 1 && text.data[start - 1] == '.' && is_digit_at(text, start - 2);
    bool has_bracket =
        (start && text.data[start - 1] == '[') || (end < text.size && text.data[end] == ']');
    bool is_slice = has_bracket && colons == 2 && digits + 2 == match.size && digits < 5;
    bool is_version = !colons && (goes_back || goes_on(text, end));
    return digits && !is_version && !is_slice && !has_pairs;
}

// No domain ends as a picture's name does. So logo@2x.png has no address, but ann@example.com.png
// has one. Returns nothing if there is none.
static wm_bytes without_picture_ending(wm_task *task, wm_bytes match) {
    wm_bytes endings = ".png .jpg .jpeg .gif .svg .webp", ending;
    while (wm_next_word(&endings, &ending)) {
        if (!wm_ends_with(match, ending))
            continue;
        wm_bytes name = wm_slice(match, 0, match.size - ending.size);
        return wm_has_match(task, address, name) ? name : "";
    }
    return match;
}

static void redact(wm_task *task, wm_bytes row) {
    wm_patch patch;
    if (!wm_patch_field(task, row, text_field(task), &patch))
        wm_count(task, "Rows with no text", 1);
    wm_matches matches = wm_find_matches(task, address, patch.text);
    for (wm_bytes match; wm_next_match(&matches, &match);) {
        match = without_picture_ending(task, match);
        if (!match.size)
            continue;
        if (wm_contains(match, "@") || wm_contains(match, "%40")) {
            wm_patch_part(task, &patch, match, wm_param(task, "email", "<EMAIL>"));
            wm_count(task, "E-mail addresses", 1);
        } else if (is_ip_address(patch.text, match)) {
            wm_patch_part(task, &patch, match, wm_param(task, "ip", "<IP>"));
            wm_count(task, "IP addresses", 1);
        }
    }
    keep_row(task, wm_patched_row(task, &patch));
}

WM_JOB(.table = true, .keeps_format = true, .needs_fields = true, .map = redact);
