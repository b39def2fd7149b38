#include "engine/input/location.h"

#include "base/common.h"
#include "base/host/host.h"
#include "engine/input/kinds.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

const char *wm__long_record_remedy(const wm__exec *exec) {
    if (!exec->limited_by_budget)
        return "--max-record (up to 1G)";
    // Datasets have half of a flow's budgets.
    return exec->parent ? "--memory and --gpu-memory to 40 times its size"
                        : "--memory and --gpu-memory to 20 times its size";
}

wm_status wm__refuse_long_record(const wm__exec *exec, const char *place) {
    uint64_t limit = exec->record_bytes;
    bool in_mib = limit % WM__MIB == 0;
    return wm__fail(WM_EINPUT,
                    "%s: a record is longer than the limit of %" PRIu64
                    " %s; raise %s, or give the "
                    "--delimiter that ends records; in CSV, look for a quote that is not closed",
                    place, in_mib ? limit / WM__MIB : limit, in_mib ? "MiB" : "bytes",
                    wm__long_record_remedy(exec));
}

void wm__describe_byte(const wm__input *input, uint64_t offset, char place[WM__PLACE_BYTES]) {
    snprintf(place, WM__PLACE_BYTES, "%.900s, byte %" PRIu64, input->path, offset);
}

const wm__extent *wm__find_extent(const wm__split *split, uint64_t *start) {
    const wm__extent *extent = split->text.extents.items;
    for (; *start >= extent->size + extent->ending; extent++)
        *start -= extent->size + extent->ending;
    return extent;
}

void wm__name_byte(const wm__split *split, uint64_t start, char place[WM__PLACE_BYTES]) {
    const wm__extent *extent = wm__find_extent(split, &start);
    wm__describe_byte(extent->input, extent->offset + start, place);
}

void wm__name_extents(const wm__split *split, char *text, size_t size) {
    enum { MOST_NAMED_FILES = 4 };
    const wm__extent *extents = split->text.extents.items;
    const size_t count = WM__SIZE(split->text.extents);
    size_t used = 0;
    for (size_t i = 0; i < count && i < MOST_NAMED_FILES && used < size; i++)
        used += (size_t)snprintf(text + used, size - used, "%s%s, bytes %" PRIu64 " to %" PRIu64,
                                 i ? " or " : "", extents[i].input->path, extents[i].offset,
                                 extents[i].offset + extents[i].size);
    if (count > MOST_NAMED_FILES && used < size)
        snprintf(text + used, size - used, " or the files up to %s",
                 extents[count - 1].input->path);
}

void wm__name_rows(const char *data, const char *noun, uint64_t first, uint64_t count, char *text,
                   size_t size) {
    char last[32] = "";
    if (count)
        snprintf(last, sizeof last, " to %" PRIu64, first + count - 1);
    snprintf(text, size, "%.900s%s%s %" PRIu64 "%s", data ? data : "", data ? ", " : "", noun,
             first, last);
}

// `end` is the start of a record.
static wm_status count_lines_in_file(const wm__input *input, uint64_t end, uint64_t *lines) {
    char text[64 << 10];
    wm__reader file;
    wm_status status = wm__reader_open(&file, input);
    for (uint64_t at = 0, size; at < end && status == WM_OK; at += size) {
        size = wm__min(sizeof text - 1, end - at);
        if ((status = wm__reader_read(&file, at, text, size + 1)) == WM_OK)
            *lines += wm__count_lines(text, size);
    }
    wm__reader_close(&file);
    return status;
}

typedef struct {
    uint64_t end, lines;
} line_count;

static wm_status count_some_lines(void *context, const wm__source *source, const char *text,
                                  size_t *size) {
    line_count *count = context;
    // The last byte waits, since the one after a CR decides about it.
    *size = wm__min(*size - 1, count->end - source->position);
    count->lines += wm__count_lines(text, *size);
    return *size ? WM_OK : WM_ESTOPPED;
}

static bool count_lines_before(const wm__text_format *format, const wm__extent *extent,
                               uint64_t start, uint64_t *lines) {
    if (extent->lines_before == WM__UNCOUNTED_LINES) {
        const unsigned threads = wm__host_cores(1);
        const wm__reading how = {WM__READ_TEXT, threads, threads * WM__MIB, .stop = NULL};
        line_count count = {extent->offset + start, 0};
        const wm_status status = wm__read_through(extent->input, how, count_some_lines, &count);
        *lines = count.lines;
        return status == WM_ESTOPPED;
    }
    *lines =
        extent->bytes ? extent->lines_before + wm__count_lines_as(format, extent->bytes, start) : 0;
    // A line's number is not worth fetching a remote file again.
    return extent->bytes ||
           (!extent->input->store &&
            count_lines_in_file(extent->input, extent->offset + start, lines) == WM_OK);
}

void wm__add_line(const wm__split *split, uint64_t start, char place[WM__PLACE_BYTES]) {
    const wm__text_format *format = &split->text.format;

    if (format->delimiter_bytes || format->record_bytes)
        return;
    const wm__extent *extent = wm__find_extent(split, &start);
    uint64_t lines;
    if (count_lines_before(format, extent, start, &lines))
        snprintf(place + strlen(place), WM__PLACE_BYTES - strlen(place), " (%s %" PRIu64 ")",
                 format->is_framed ? "record" : "line", lines + 1);
}

void wm__describe_record(const wm__split *split, uint64_t start, char place[WM__PLACE_BYTES]) {
    split->kind->name_record(split, start, place);
    if (split->kind->add_line)
        split->kind->add_line(split, start, place);
}
