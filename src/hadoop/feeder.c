#include "hadoop/feeder.h"

#include "engine/exec/progress.h"
#include "engine/input/location.h"
#include "format/cut.h"

#include <inttypes.h>
#include <string.h>

enum { STEP_BYTES = 256 << 10, DECODING_BYTES = 2 << 20 };

wm_status wm__feeder_open(wm__feeder *feeder) {
    const wm__streaming_plan *plan = feeder->plan;
    const wm__input *input = feeder->share->input;
    wm__source *source = &feeder->source;
    wm__input_format wanted = plan ? plan->input_format : WM__LINES;
    const wm_engine *engine = feeder->input->exec->job->engine;
    wm__reading how = {input->is_plain                   ? wm__plain_reading(input)
                       : wanted == WM__SEQUENCES         ? WM__READ_BYTES
                       : wanted == WM__SEQUENCES_AS_TEXT ? WM__READ_FIELDS
                                                         : WM__READ_TEXT,
                       feeder->threads,
                       (uint64_t)feeder->threads * DECODING_BYTES,
                       feeder->input->exec->settings.record_bytes,
                       &feeder->input->exec->stop,
                       .window_bytes = engine->cpu.budget / 2 / wm__max(engine->cores, 1)};
    WM__TRY(wm__source_open(source, input, how));
    if (wanted >= WM__SEQUENCES && !source->key_type)
        return wm__fail(WM_EINPUT, "%s is not a SequenceFile; leave out -inputformat", input->path);
    if (source->key_type)
        feeder->format.is_framed = true;
    else if (plan)
        feeder->format = feeder->input->splitter.format;
    source->position = wm__max(source->position, feeder->share->start);
    return WM_OK;
}

void wm__feeder_close(wm__feeder *feeder) {
    wm__source_close(&feeder->source);
    wm__buffer_free(&feeder->lines);
}

static wm_status refuse_long_record(const wm__feeder *feeder, uint64_t offset) {
    char place[WM__PLACE_BYTES];
    wm__describe_byte(feeder->share->input, offset, place);
    return wm__refuse_long_record(
        &(wm__exec){.record_bytes = feeder->input->exec->settings.record_bytes}, place);
}

static wm_status find_end(wm__feeder *feeder, uint64_t *end) {
    wm__source *source = &feeder->source;
    uint64_t most = wm__min(source->position + STEP_BYTES, feeder->share->end);
    *end = most + (most < feeder->share->end);
    WM__TRY(wm__source_reach(source, end));
    if (*end <= most)
        return WM_OK;
    WM__TRY(wm__find_last_end(source, &feeder->format, most, end, &(bool){false}));
    if (!*end)
        WM__TRY(wm__find_first_end(source, &feeder->format, source->how.record_bytes, end));
    return *end ? WM_OK : refuse_long_record(feeder, source->position);
}

// `record` has its ending, unless it is the last.
static wm__slice take_value(const wm__feeder *feeder, wm__slice record, bool is_ended,
                            wm__slice *key) {
    const wm__text_format *format = &feeder->format;
    wm__pair header;
    if (!format->is_framed) {
        uint32_t ending =
            format->delimiter_bytes ? (uint32_t)format->delimiter_bytes : WM__LINE_ENDINGS;
        if (is_ended)
            record.size =
                wm__record_bytes(record.data, (uint32_t[]){0, (uint32_t)record.size}, ending);
        return record;
    }
    memcpy(&header, record.data, sizeof header);
    *key = (wm__slice){record.data + sizeof header, header.key_bytes};
    return (wm__slice){key->data + 8 * wm__words(key->size), header.value_bytes};
}

static void add_line(wm__feeder *feeder, uint64_t offset, wm__slice key, wm__slice value) {
    const wm__streaming_plan *plan = feeder->plan;
    if (plan && plan->input_format == WM__KEY_VALUE_LINES) {
        const char *end = memchr(value.data, *plan->key_value_separator, value.size);
        key = (wm__slice){value.data, end ? (size_t)(end - value.data) : value.size};
        wm__skip(&value, key.size + (end != NULL));
    }
    if (plan && plan->gives_keys) {
        if (plan->input_format == WM__LINES)
            wm__appendf(&feeder->lines, "%" PRIu64, offset);
        else
            wm__append(&feeder->lines, key.data, key.size);
        wm__append(&feeder->lines, plan->mapper.input_separator,
                   strlen(plan->mapper.input_separator));
    }
    wm__append(&feeder->lines, value.data, value.size);
    wm__append(&feeder->lines, "\n", 1);
}

static wm_status make_lines(wm__feeder *feeder, wm__slice *text) {
    wm__resize(&feeder->lines, 0);
    for (size_t at = 0, size; at < text->size; at += size, feeder->records++) {
        size_t ending = wm__first_ending(&feeder->format, text->data + at, text->size - at, false);
        size = ending ? ending : text->size - at;
        wm__slice key = {"", 0},
                  value = take_value(feeder, (wm__slice){text->data + at, size}, ending, &key);
        if (value.size > feeder->source.how.record_bytes)
            return refuse_long_record(feeder, feeder->source.position + at);
        add_line(feeder, feeder->source.position + at, key, value);
    }
    *text = (wm__slice){feeder->lines.data, feeder->lines.size};
    return wm__buffer_status(&feeder->lines);
}

static bool is_ready(const wm__feeder *feeder, wm__slice text) {
    const wm__streaming_plan *plan = feeder->plan;
    return wm__is_lines(&feeder->format) &&
           (!plan || (plan->input_format == WM__LINES && !plan->gives_keys)) &&
           text.size <= feeder->source.how.record_bytes && text.data[text.size - 1] == '\n' &&
           !memchr(text.data, '\r', text.size);
}

wm_status wm__next_lines(wm__feeder *feeder, wm__slice *lines) {
    wm__source *source = &feeder->source;
    uint64_t end;
    WM__TRY(find_end(feeder, &end));
    *lines = (wm__slice){"", end - source->position};
    if (lines->size) {
        WM__TRY(wm__source_view(source, source->position, end, &lines->data));
        if (is_ready(feeder, *lines))
            feeder->records += wm__count_lines_as(&feeder->format, lines->data, lines->size);
        else
            WM__TRY(make_lines(feeder, lines));
    }
    source->position = end;
    uint64_t read = wm__source_bytes_read(source) - feeder->share->start;
    // A small file is read whole, whatever the share.
    read = feeder->share->end == UINT64_MAX ? read : wm__min(read, wm__share_bytes(feeder->share));
    feeder->input->exec->progress.done_bytes += read - feeder->bytes_read;
    feeder->bytes_read = read;
    wm__report_progress(feeder->input->exec);
    return WM_OK;
}
