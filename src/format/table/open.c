/* Takes a sample of a table that is large enough to settle how it is written. */
#include "format/table/reading.h"

#include "base/common.h"

#include <ctype.h>

enum { MOST_SAMPLE_BYTES = 16 << 20 };

static size_t skip_lines(const wm__table_sample *sample, uint64_t count) {
    size_t at = 0;
    for (size_t size; count-- && at < sample->size; at = size ? at + size : sample->size)
        size = wm__first_line_ending(sample->text + at, sample->size - at, sample->more);
    return at;
}

// Excel's way of naming the separator, or 0.
static char named_separator(const wm__table_sample *sample) {
    const char *text = sample->text;
    const bool has_line = sample->size > 5 && strncasecmp(text, "sep=", 4) == 0 &&
                          (text[5] == '\r' || text[5] == '\n');
    return (char)(has_line && !sample->options->is_ragged && !strchr("\"\\", text[4]) ? text[4]
                                                                                      : 0);
}

// `*skipped` stays as it is if the sample is too short.
static wm_status open_csv(wm__table_sample *sample, wm__text_format *format, wm__table_start *start,
                          size_t *skipped) {
    const wm__table_options *options = sample->options;
    const char named = named_separator(sample);
    const uint64_t told = options->header_line == UINT64_MAX ? 0 : options->header_line;
    wm__table_reading as;
    sample->start = skip_lines(sample, wm__max(wm__max(told, 1) - 1, named != 0));
    WM__TRY(
        wm__choose_reading(sample, (char)(options->separator ? options->separator : named), &as));
    if (as.needs_more)
        return WM_OK;
    if (!as.nrows && sample->more && !options->is_ragged)
        return wm__fail(
            WM_EINPUT,
            "%s has no whole row in its first 16 MiB, so it is not a table with a header",
            sample->path);
    format->csv = as.dialect;
    format->csv_cells = wm__row_width(&as);
    if (!as.nrows) {
        *skipped = options->is_ragged ? 0 : sample->size;
        return wm__make_bare_head(options, (wm__table_head){.dialect = as.dialect}, &start->head);
    }
    WM__TRY(wm__make_csv_head(&as, &start->head));
    const wm__sample_row *header = &as.rows[as.titles];
    start->title_rows = as.titles;
    if (((const wm__table_head *)start->head.data)->has_no_rows)
        start->probe_bytes = header->next - header->start;
    *skipped = !options->header_line ? sample->start
               : start->probe_bytes  ? header->start
                                     : header->next;
    return WM_OK;
}

static size_t skip_to_first_object(const wm__table_sample *sample) {
    size_t at = 0;
    while (at < sample->size && (isspace((unsigned char)sample->text[at]) ||
                                 sample->text[at] == '[' || sample->text[at] == ']'))
        at++;
    return at;
}

static bool is_warc(const wm__table_sample *sample) {
    const size_t line = wm__first_line_ending(sample->text, sample->size, false);
    return !sample->options->is_ragged && line > strlen("WARC/1.0") &&
           line <= strlen("WARC/0.18\r\n") && wm__bytes_start_with(sample->text, line, "WARC/") &&
           isdigit((unsigned char)sample->text[strlen("WARC/")]);
}

static wm_status open_sample(wm__table_sample *sample, wm__text_format *format,
                             wm__table_start *start, size_t *skipped) {
    const wm__table_options *options = sample->options;
    wm__json_layout json = WM__UNKNOWN_JSON;
    if (is_warc(sample)) {
        format->is_warc = true;
        *skipped = 0;
        return wm__make_bare_head(options, (wm__table_head){.is_warc = true}, &start->head);
    }
    if ((!options->separator || options->json) && !options->is_ragged &&
        !wm__find_json_layout(sample->text, sample->size, sample->more, &json) && sample->can_grow)
        return WM_OK;
    if (options->json && json && json != WM__JSON_ARRAY)
        json = options->json;
    if (!json)
        return open_csv(sample, format, start, skipped);
    format->json = json;
    *skipped = json == WM__JSON_LINES ? 0 : skip_to_first_object(sample);
    return wm__make_bare_head(options, (wm__table_head){.has_objects = json != WM__JSON_LINES},
                              &start->head);
}

wm_status wm__open_table(wm__source *source, const wm__table_options *options,
                         wm__text_format *format, wm__table_start *start) {
    wm__table_sample sample = {source->input->path, .options = options};
    size_t skipped = SIZE_MAX;
    wm__resize(&start->head, 0);
    *start = (wm__table_start){.head = start->head};
    if (!wm__is_lines(format)) {
        const wm__dialect plain = {(char)(options->separator ? options->separator : '\t'),
                                   WM__NO_QUOTES};
        return wm__make_bare_head(options, (wm__table_head){.dialect = plain}, &start->head);
    }
    for (uint64_t look = WM__SAMPLE_BYTES; skipped == SIZE_MAX; look *= 4) {
        uint64_t end = source->position + look;
        WM__TRY(wm__source_reach(source, &end));
        WM__TRY(wm__source_view(source, source->position, end, &sample.text));
        sample.size = end - source->position;
        sample.more = sample.size == look;
        sample.can_grow = sample.more && look < MOST_SAMPLE_BYTES;
        WM__TRY(open_sample(&sample, format, start, &skipped));
    }
    start->lines = wm__count_endings(sample.text, skipped);
    source->position += skipped;
    return WM_OK;
}
