#include "engine/core/option_types.h"

#include "base/for_command.h"
#include "base/hash.h"
#include "engine/core/hadoop_options.h"
#include "storage/age/age.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>

static const char *dashes(wm__option_value given) {
    return given.is_flag ? "--" : "-D ";
}

wm_status wm__refuse_value(wm__option_value given, const char *expected) {
    return wm__fail(WM_EARGUMENT, "%s%s takes %s, not \"%s\"", dashes(given), given.name, expected,
                    given.value);
}

// ---- Numbers ----

static wm_status set_in_range(wm__option_value given, uint64_t value, const char *unit,
                              uint64_t *number) {
    const bool is_low = value < given.least;
    const uint64_t bound = is_low ? given.least : given.most;
    const bool is_in_mib = strcmp(unit, " bytes") == 0 && bound % WM__MIB == 0;
    if (is_low || value > given.most)
        return wm__fail(WM_EARGUMENT, "%s%s %s is out of range; it takes %s %" PRIu64 "%s",
                        dashes(given), given.name, given.value, is_low ? "at least" : "at most",
                        is_in_mib ? bound / WM__MIB : bound, is_in_mib ? "M" : unit);
    *number = value;
    return WM_OK;
}

static wm_status parse_count(wm__option_value given, void *number) {
    char *end;
    const uint64_t value = strtoull(given.value, &end, 10);
    if (!isdigit((unsigned char)*given.value) || *end)
        return wm__refuse_value(given, "a whole number");
    return set_in_range(given, value, "", number);
}

static wm_status parse_size(wm__option_value given, void *bytes) {
    static const char units[] = "kmgt";
    double number = 0, place = 1;
    const char *at = given.value;
    for (; isdigit((unsigned char)*at); at++)
        number = 10 * number + (*at - '0');
    if (*at == '.') {
        while (isdigit((unsigned char)*++at)) {
            place /= 10;
            number += (*at - '0') * place;
        }
    }
    const char *unit = *at ? strchr(units, tolower((unsigned char)*at)) : NULL;
    if (unit) {
        number *= (double)(WM__KIB << 10 * (unit - units));
        at += 1 + (at[1] == 'i');
    }
    at += *at == 'B' || *at == 'b';
    if (!isdigit((unsigned char)*given.value) || *at)
        return wm__refuse_value(given, "a size such as 512M or 8G");
    return set_in_range(given, number < (double)WM__NO_LIMIT ? (uint64_t)number : UINT64_MAX,
                        " bytes", bytes);
}

uint64_t wm__parse_size(const char *text) {
    uint64_t bytes = 0;
    const wm__option_value given = {.name = "size", .value = text, .most = WM__NO_LIMIT};
    return parse_size(given, &bytes) == WM_OK ? bytes : 0;
}

const wm__option_type wm__count_option = {parse_count, .bytes = sizeof(uint64_t)};
const wm__option_type wm__size_option = {parse_size, .bytes = sizeof(uint64_t)};

// ---- One of a few words ----

// `words` ends with NULL. Any letter case will do.
static wm_status choose(wm__option_value given, const char *const *words, unsigned *index) {
    char all[256] = "";
    for (*index = 0; words[*index]; ++*index) {
        if (strcasecmp(given.value, words[*index]) == 0)
            return WM_OK;
        const char *joint = *index == 0 ? "" : words[*index + 1] ? ", " : " or ";
        snprintf(all + strlen(all), sizeof all - strlen(all), "%s%s", joint, words[*index]);
    }
    return wm__refuse_value(given, all);
}

#define CHOOSE(given, index, ...) choose(given, (const char *[]){__VA_ARGS__, NULL}, index)

static wm_status parse_switch(wm__option_value given, void *is_on) {
    unsigned index;
    WM__TRY(CHOOSE(given, &index, "true", "false"));
    *(bool *)is_on = index == 0;
    return WM_OK;
}

static wm_status parse_negated(wm__option_value given, void *is_on) {
    bool is_off;
    WM__TRY(parse_switch(given, &is_off));
    *(bool *)is_on = !is_off;
    return WM_OK;
}

static wm_status parse_backend(wm__option_value given, void *choice) {
    unsigned index;
    WM__TRY(CHOOSE(given, &index, "auto", "cpu", "cuda"));
    *(wm__backend_choice *)choice = (wm__backend_choice)index;
    return WM_OK;
}

static wm_status parse_exchange(wm__option_value given, void *is_two_level) {
    unsigned index;
    WM__TRY(CHOOSE(given, &index, "direct", "two-level"));
    *(bool *)is_two_level = index == 1;
    return WM_OK;
}

static wm_status parse_task(wm__option_value given, void *stage) {
    unsigned index;
    WM__TRY(CHOOSE(given, &index, "map", "reduce"));
    *(wm__stage *)stage = index == 0 ? WM__MAP_TASK : WM__REDUCE_TASK;
    return WM_OK;
}

static wm_status parse_decimal(wm__option_value given, void *mark) {
    unsigned index;
    WM__TRY(CHOOSE(given, &index, "point", "comma"));
    *(char *)mark = ".,"[index];
    return WM_OK;
}

// The words are in the order of an enum whose 0 leaves the matter open.
static wm_status parse_setting(wm__option_value given, const char *const *words, void *field) {
    unsigned index;
    WM__TRY(choose(given, words, &index));
    *(uint8_t *)field = (uint8_t)(index + 1);
    return WM_OK;
}

static wm_status parse_quoting(wm__option_value given, void *field) {
    return parse_setting(given, (const char *[]){"double", "backslash", "none", NULL}, field);
}

static wm_status parse_blanks(wm__option_value given, void *field) {
    return parse_setting(given, (const char *[]){"keep", "trim", NULL}, field);
}

static wm_status parse_repeats(wm__option_value given, void *field) {
    return parse_setting(given, (const char *[]){"keep", "skip", NULL}, field);
}

static wm_status parse_json(wm__option_value given, void *field) {
    return parse_setting(given, (const char *[]){"lines", "objects", NULL}, field);
}

static wm_status parse_format(wm__option_value given, void *format) {
    unsigned index = 0;
    if (given.is_flag)
        WM__TRY(CHOOSE(given, &index, "text", "sequence", "csv", "excel-csv", "jsonl", "parquet"));
    else if (wm__is_hadoop_class(given.value, "SequenceFileOutputFormat"))
        index = WM__SEQUENCE_FORMAT;
    else if (!wm__is_hadoop_class(given.value, "TextOutputFormat"))
        return wm__fail(WM_EARGUMENT,
                        "warpmill does not have the output format %s; it has TextOutputFormat and "
                        "SequenceFileOutputFormat",
                        given.value);
    *(uint8_t *)format = (uint8_t)index;
    return WM_OK;
}

static wm_status parse_layout(wm__option_value given, void *layout) {
    unsigned index;
    WM__TRY(CHOOSE(given, &index, "BLOCK", "RECORD", "NONE"));
    *(wm__sequence_layout *)layout = (wm__sequence_layout)index;
    return WM_OK;
}

const wm__option_type wm__switch_option = {parse_switch, .bytes = sizeof(bool)};
const wm__option_type wm__negated_option = {parse_negated, .bytes = sizeof(bool)};
const wm__option_type wm__backend_option = {parse_backend, .bytes = sizeof(wm__backend_choice)};
const wm__option_type wm__exchange_option = {parse_exchange, .bytes = sizeof(bool)};
const wm__option_type wm__task_option = {parse_task, .bytes = sizeof(wm__stage)};
const wm__option_type wm__decimal_option = {parse_decimal, .bytes = sizeof(char)};
const wm__option_type wm__format_option = {parse_format, .bytes = sizeof(uint8_t)};
const wm__option_type wm__layout_option = {parse_layout, .bytes = sizeof(wm__sequence_layout)};

// ---- Compression ----

// In Hadoop, naming a codec does not turn it on.
static wm_status parse_codec(wm__option_value given, void *field) {
    wm__compression *compression = field;
    const wm__codec *codec = wm__codec_named(given.value);
    if (!codec && given.is_flag && strcasecmp(given.value, "none") != 0)
        return wm__refuse_value(given, WM__CODEC_NAMES);
    compression->codec = codec;
    compression->is_declined = !codec && given.is_flag;
    compression->is_unknown = !codec && !given.is_flag;
    if (given.is_flag)
        compression->is_on = codec != NULL;
    return WM_OK;
}

static wm_status parse_compress(wm__option_value given, void *compression) {
    return parse_switch(given, &((wm__compression *)compression)->is_on);
}

const wm__codec *wm__chosen_codec(const wm__compression *compression) {
    if (!compression->is_on)
        return NULL;
    return compression->codec ? compression->codec : wm__codec_named("deflate");
}

static void mix_compression(uint64_t *hash, const void *compression) {
    const wm__codec *codec = wm__chosen_codec(compression);
    wm__mix_text(hash, codec ? wm__codec_name(codec) : "");
}

const wm__option_type wm__codec_option = {parse_codec, sizeof(wm__compression),
                                          .mix = mix_compression};
const wm__option_type wm__compress_option = {parse_compress, sizeof(wm__compression),
                                             .mix = mix_compression};

// ---- Texts ----

static wm_status unescape(wm__option_value given, wm__buffer *text) {
    static const char letters[] = "ntr0\\", meanings[] = "\n\t\r\0\\";
    for (const char *at = given.value; *at; at++) {
        char byte = *at;
        const char *letter = byte == '\\' && at[1] ? strchr(letters, at[1]) : NULL;
        if (letter) {
            byte = meanings[letter - letters];
            at++;
        } else if (byte == '\\' && at[1] == 'x' && isxdigit((unsigned char)at[2]) &&
                   isxdigit((unsigned char)at[3])) {
            byte = (char)strtol((char[]){at[2], at[3], '\0'}, NULL, 16);
            at += 3;
        } else if (byte == '\\') {
            return wm__refuse_value(given,
                                    "text with the escapes \\n, \\t, \\r, \\0, \\xHH and \\\\");
        }
        wm__append(text, &byte, 1);
    }
    return wm__buffer_status(text);
}

static wm_status set_bytes(wm__buffer *field, const char *bytes, size_t size) {
    wm__resize(field, 0);
    return wm__allocated(wm__append(field, bytes, size));
}

// Hadoop takes its settings literally, so only a flag has escapes.
static wm_status parse_text(wm__option_value given, void *field) {
    wm__buffer text = {0};
    wm_status status =
        given.is_flag ? unescape(given, &text) : set_bytes(&text, given.value, strlen(given.value));
    if (status == WM_OK && (text.size < given.least || text.size > given.most))
        status = wm__refuse_value(given, given.least ? "1 to 256 bytes" : "up to 256 bytes");
    if (status == WM_OK)
        status = set_bytes(field, text.data, text.size);
    wm__buffer_free(&text);
    return status;
}

static wm_status parse_byte(wm__option_value given, void *byte) {
    wm__buffer text = {0};
    wm_status status = unescape(given, &text);
    if (status == WM_OK && (text.size != 1 || strchr("\"\r\n", *text.data)))
        status = wm__refuse_value(given, "one byte that is not a quote or a line ending");
    if (status == WM_OK)
        *(char *)byte = *text.data;
    wm__buffer_free(&text);
    return status;
}

static wm_status parse_name(wm__option_value given, void *field) {
    return *given.value ? set_bytes(field, given.value, strlen(given.value))
                        : wm__refuse_value(given, "a path");
}

static wm_status check_local(wm__option_value given) {
    if (wm__is_url(given.value))
        return wm__fail(WM_EARGUMENT, "--%s takes a local path, not a URL", given.name);
    return *given.value ? WM_OK : wm__refuse_value(given, "a path");
}

static wm_status parse_path(wm__option_value given, void *field) {
    WM__TRY(check_local(given));
    return parse_name(given, field);
}

static wm_status add_path(wm__option_value given, void *strings) {
    WM__TRY(check_local(given));
    return wm__add_string(strings, given.value);
}

static wm_status add_text(wm__option_value given, void *strings) {
    return wm__add_string(strings, given.value);
}

static wm_status add_identities(wm__option_value given, void *field) {
    return wm__read_identities(given.value, field);
}

static wm_status add_recipient(wm__option_value given, void *field) {
    return wm__add_recipient(given.value, field);
}

static wm_status copy_buffer(void *to, const void *from) {
    const wm__buffer *source = from;
    return set_bytes(to, source->data, source->size);
}

static void mix_buffer(uint64_t *hash, const void *field) {
    const wm__buffer *buffer = field;
    wm__mix(hash, buffer->data, buffer->size);
}

static void free_buffer(void *field) {
    wm__buffer_free(field);
}

static void wipe_buffer(void *field) {
    wm__buffer_wipe(field);
}

static wm_status copy_strings(void *to, const void *from) {
    wm__strings_free(to);
    return wm__add_strings(to, from);
}

static void mix_strings(uint64_t *hash, const void *field) {
    WM__FOR (text, *(const wm__strings *)field)
        wm__mix_text(hash, *text);
}

static void free_strings(void *field) {
    wm__strings_free(field);
}

#define BUFFER sizeof(wm__buffer), copy_buffer, mix_buffer
const wm__option_type wm__byte_option = {parse_byte, .bytes = sizeof(char)};
const wm__option_type wm__text_option = {parse_text, BUFFER, free_buffer};
const wm__option_type wm__name_option = {parse_name, BUFFER, free_buffer};
const wm__option_type wm__path_option = {parse_path, BUFFER, free_buffer};
const wm__option_type wm__identity_option = {add_identities, BUFFER, wipe_buffer};
const wm__option_type wm__recipient_option = {add_recipient, BUFFER, free_buffer};
const wm__option_type wm__paths_option = {add_path, sizeof(wm__buffer), copy_strings, mix_strings,
                                          free_strings};
const wm__option_type wm__texts_option = {add_text, sizeof(wm__buffer), copy_strings, mix_strings,
                                          free_strings};
const wm__option_type wm__quoting_option = {parse_quoting, .bytes = sizeof(uint8_t)};
const wm__option_type wm__blanks_option = {parse_blanks, .bytes = sizeof(uint8_t)};
const wm__option_type wm__repeats_option = {parse_repeats, .bytes = sizeof(uint8_t)};
const wm__option_type wm__json_option = {parse_json, .bytes = sizeof(uint8_t)};
