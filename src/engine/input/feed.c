#include "engine/input/feed.h"

#include "engine/exec/exec.h"
#include "engine/input/location.h"

#include <stdlib.h>
#include <string.h>

static wm_status read_whole(wm__extent *extent) {
    wm__reader file;
    WM__TRY(wm__make_text(extent->size, &extent->holder));
    extent->bytes = extent->holder->buffer.data;
    wm_status status = wm__reader_open(&file, extent->input);
    if (status == WM_OK)
        status = wm__reader_read(&file, extent->offset, extent->holder->buffer.data, extent->size);
    wm__reader_close(&file);
    return status;
}

// Which matches of a delimiter count can depend on every byte before them, so the host finds them.
static wm_status find_records_on_host(const wm__text_format *format, wm__split *split) {
    uint32_t start = 0;
    WM__PUSH(split->text.starts, start);
    WM__FOR (extent, split->text.extents) {
        if (!extent->bytes && !format->record_bytes)
            WM__TRY(read_whole(extent));
        for (size_t at = 0, size; at < extent->size; at += size) {
            if (!(size = format->record_bytes) &&
                !(size = wm__first_ending(format, extent->bytes + at, extent->size - at, false))) {
                extent->ending = (uint32_t)format->delimiter_bytes;
                size = extent->size - at + extent->ending;
            }
            start += (uint32_t)size;
            WM__PUSH(split->text.starts, start);
        }
    }
    return wm__buffer_status(&split->text.starts.buffer);
}

static uint64_t text_bytes_of(const wm__split *split) {
    uint64_t bytes = 0;
    WM__FOR (extent, split->text.extents)
        bytes += extent->size + extent->ending;
    return bytes;
}

// What follows the text: zeros up to `segments_at`, the segments, and each one's head and name.
static wm_status make_trailer(const wm__split *split, uint64_t text_bytes, uint64_t segments_at,
                              wm__buffer *trailer) {
    static const char zeros[2 * WM__CHUNK_BYTES];
    wm__append(trailer, zeros, segments_at - text_bytes);
    uint64_t start = 0;
    uint64_t next = segments_at + WM__SIZE(split->text.extents) * sizeof(wm__segment);
    WM__FOR (extent, split->text.extents) {
        wm__span name = {(uint32_t)(next + extent->head.size),
                         (uint32_t)strlen(extent->input->path)};
        wm__append(trailer, &(wm__segment){start, extent->offset, extent->first_number, name, next},
                   sizeof(wm__segment));
        start += extent->size + extent->ending;
        next = wm__round_up(name.start + name.bytes, 8);
    }
    WM__FOR (extent, split->text.extents) {
        size_t size = extent->head.size + strlen(extent->input->path);
        wm__append(trailer, extent->head.data, extent->head.size);
        wm__append(trailer, extent->input->path, strlen(extent->input->path));
        wm__append(trailer, zeros, wm__round_up(size, 8) - size);
    }
    return wm__buffer_status(trailer);
}

typedef struct {
    const wm__extent *extent, *end;
    const char *trailer;
    uint64_t done; /* Of the extent, or after the last of the trailer. */
    wm__reader file;
} reader;

static void pass_bytes(reader *from, uint64_t count) {
    from->done += count;
    if (from->done == from->extent->size + from->extent->ending) {
        wm__reader_close(&from->file);
        from->extent++;
        from->done = 0;
    }
}

static wm_status read_next(void *context, char *to, size_t size) {
    reader *from = context;
    while (size && from->extent != from->end) {
        const wm__extent *extent = from->extent;
        bool in_ending = from->done >= extent->size;
        size_t count = wm__min(size, extent->size + (in_ending ? extent->ending : 0) - from->done);
        if (in_ending) {
            memset(to, '\n', count);
        } else if (extent->bytes) {
            memcpy(to, extent->bytes + from->done, count);
        } else if (extent->on_device.at) {
            const wm__pool *pool = extent->on_device.pool;
            WM__TRY(
                pool->backend->copy(pool->device, to, extent->on_device.at + from->done, count));
        } else {
            if (!from->file.input.path)
                WM__TRY(wm__reader_open(&from->file, extent->input));
            from->file.read_until = extent->offset + extent->size;
            WM__TRY(wm__reader_read(&from->file, extent->offset + from->done, to, count));
        }
        to += count;
        size -= count;
        pass_bytes(from, count);
    }
    memcpy(to, from->trailer + (size ? from->done : 0), size);
    from->done += size;
    return WM_OK;
}

// Room for the text in unit memory, and the trailer that is to follow it.
static char *place_text(wm__lane *lane, const wm__split *split, wm__buffer *trailer,
                        wm__attempt_args *args) {
    const uint64_t text_bytes = text_bytes_of(split);
    const uint64_t segments_at = wm__round_up(text_bytes, WM__CHUNK_BYTES) + WM__CHUNK_BYTES;
    WM__DO(lane, make_trailer(split, text_bytes, segments_at, trailer));
    char *text = wm__unit_memory(lane, text_bytes + trailer->size);
    if (text) {
        args->text = text;
        args->segments = (const wm__segment *)(text + segments_at);
        args->nsegments = (uint32_t)WM__SIZE(split->text.extents);
    }
    return text;
}

static bool is_at_hand(const wm__lane *lane, const wm__extent *extent) {
    return extent->on_device.pool == &lane->executor->device->work;
}

// With the stream held.
static void copy_text_at_hand(wm__lane *lane, const wm__split *split, const char *text) {
    WM__FOR (extent, split->text.extents) {
        if (!wm__ok(lane))
            return;
        if (is_at_hand(lane, extent))
            wm__copy_within(lane, (char *)text, extent->on_device.at, extent->size);
        text += extent->size + extent->ending;
    }
}

// All but what is at hand.
static void upload_text(wm__lane *lane, const wm__split *split, uint64_t text_bytes,
                        wm__attempt_args *args) {
    wm__buffer trailer = {0};
    char *text = place_text(lane, split, &trailer, args);
    reader from = {split->text.extents.items, WM__END(split->text.extents), trailer.data,
                   .done = 0};
    uint64_t sent = 0, at = 0;
    WM__FOR (extent, split->text.extents) {
        if (text && is_at_hand(lane, extent)) {
            if (at > sent)
                wm__upload_from(lane, text + sent, at - sent, read_next, &from);
            pass_bytes(&from, extent->size);
            sent = at + extent->size;
        }
        at += extent->size + extent->ending;
    }
    if (text)
        wm__upload_from(lane, text + sent, text_bytes + trailer.size - sent, read_next, &from);
    wm__reader_close(&from.file);
    wm__buffer_free(&trailer);
}

static void unmark_quoted(wm__lane *lane, wm__mark_lines_args lines, uint64_t chunks,
                          wm__dialect dialect) {
    wm__weigh_quotes_args args = {lines, dialect, WM__STREAM_ARRAY(lane, uint64_t, chunks + 1)};
    WM__LAUNCH(lane, weigh_quotes, chunks, args);
    wm__scan(lane, args.effects, chunks);
    WM__LAUNCH(lane, unmark_quoted, chunks, args);
}

// The host may have cut the split on a guess.
static void check_last_quote(wm__lane *lane, wm__split *split, const uint32_t *last_end,
                             uint64_t text_bytes) {
    uint32_t end = 0;
    wm__read(lane, &end, last_end, sizeof end);
    split->unfinished_bytes = wm__ok(lane) ? text_bytes - end : 0;
}

static uint64_t find_lines(wm__lane *lane, wm__split *split, uint64_t text_bytes,
                           wm__attempt_args *args) {
    const wm__text_format *format = &split->text.format;
    uint64_t chunks = wm__divide_up(text_bytes, WM__CHUNK_BYTES);
    wm__mark_lines_args lines = {.text = (const uint64_t *)args->text};
    lines.marks = WM__STREAM_ARRAY(lane, uint64_t, chunks);
    lines.counts = WM__STREAM_ARRAY(lane, uint64_t, chunks + 1);
    WM__LAUNCH(lane, mark_lines, chunks, lines);
    if (wm__has_quotes(format->csv))
        unmark_quoted(lane, lines, chunks, format->csv);
    uint64_t count = wm__scan_total(lane, lines.counts, chunks);
    args->starts = lines.starts = WM__UNIT_ARRAY(lane, uint32_t, count + 1);
    WM__LAUNCH(lane, list_lines, chunks, lines);
    if (wm__has_quotes(format->csv) && wm__ok(lane))
        check_last_quote(lane, split, lines.starts + count, text_bytes);
    if (format->lines_per_record > 1) {
        count /= format->lines_per_record;
        uint32_t *starts = WM__UNIT_ARRAY(lane, uint32_t, count + 1);
        WM__LAUNCH(lane, join_lines, count + 1, {lines.starts, format->lines_per_record, starts});
        args->starts = starts;
    }
    return count;
}

static bool has_long_record(wm__lane *lane, const wm__split *split, const wm__attempt_args *args,
                            uint64_t count, uint64_t long_bytes) {
    uint64_t most = lane->worker->exec->record_bytes;
    uint64_t notable = wm__min(most, long_bytes);
    if (split->size <= notable)
        return false;
    wm__record_status *on_device = wm__stream_zeros(lane, sizeof *on_device), outcome;
    WM__LAUNCH(lane, measure_records, count,
               {args->text, args->starts, args->ending_bytes, (uint32_t)notable, (uint32_t)most,
                on_device});
    wm__read(lane, &outcome, on_device, sizeof outcome);
    if (outcome.too_long_inverse) {
        uint32_t start;
        char place[WM__PLACE_BYTES];
        wm__read(lane, &start, args->starts + ~outcome.too_long_inverse, sizeof start);
        wm__name_byte(split, start, place);
        WM__DO(lane, wm__refuse_long_record(lane->worker->exec, place));
    }
    return outcome.any_long && notable < most;
}

static void describe_format(const wm__text_format *format, wm__attempt_args *args) {
    args->is_framed = format->is_framed;
    args->is_escaped = format->is_escaped;
    args->ending_bytes =
        wm__is_lines(format) ? WM__LINE_ENDINGS : (uint32_t)format->delimiter_bytes;
}

uint64_t wm__feed_text(wm__lane *lane, wm__split *split, wm__attempt_args *args,
                       wm__record_sizes *sizes) {
    const wm__text_format *format = &split->text.format;
    uint64_t count = 0;
    describe_format(format, args);
    if (!wm__is_lines(format)) {
        if (!split->text.starts.buffer.size)
            WM__DO(lane, find_records_on_host(format, split));
        void *starts = wm__unit_memory(lane, split->text.starts.buffer.size);
        wm__upload(lane, starts, split->text.starts.buffer.data, split->text.starts.buffer.size);
        args->starts = starts;
        count = WM__SIZE(split->text.starts) - 1;
    }
    uint64_t text_bytes = text_bytes_of(split);
    upload_text(lane, split, text_bytes, args);
    wm__acquire_stream(lane);
    copy_text_at_hand(lane, split, args->text);
    if (wm__is_lines(format))
        count = find_lines(lane, split, text_bytes, args);
    if (has_long_record(lane, split, args, count, sizes->long_bytes))
        *sizes = (wm__record_sizes){sizes->long_bytes, {args->starts, NULL}, text_bytes};
    wm__release_stream(lane);
    return wm__ok(lane) ? count : 0;
}

// The host gets room for all of the text, so that offsets hold, but only its own records are put
// there. The record's two edges follow the text, in its padding.
void wm__feed_record(wm__lane *host, const wm__split *split, const wm__fed_split *device,
                     const wm__long_call *record, wm__attempt_args *args) {
    const uint64_t text_bytes = text_bytes_of(split);
    if (!args->text) {
        wm__buffer trailer = {0};
        char *placed = place_text(host, split, &trailer, args);
        if (placed && trailer.data)
            memcpy(placed + text_bytes, trailer.data, trailer.size);
        wm__buffer_free(&trailer);
        describe_format(&split->text.format, args);
    }
    if (!args->text || !wm__ok(host))
        return;
    char *text = (char *)args->text + record->from;
    uint32_t *edges = (uint32_t *)args->segments - 2;
    edges[0] = record->from;
    edges[1] = record->to;
    args->starts = (const uint32_t *)((uintptr_t)edges - record->index * sizeof *edges);
    reader from = {.end = WM__END(split->text.extents), .trailer = "", .done = record->from};
    from.extent = wm__find_extent(split, &from.done);
    // A local file is read again, since a download would queue behind those of other workers.
    if (from.extent->bytes || !from.extent->input->store)
        WM__DO(host, read_next(&from, text, record->to - record->from));
    else
        wm__download_to(device->lane, text, device->args->text + record->from,
                        record->to - record->from);
    wm__reader_close(&from.file);
}
