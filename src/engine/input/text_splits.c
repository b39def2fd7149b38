/* Opens an input of text for the splitter, and cuts it into extents of whole records. */
#include "engine/exec/exec.h"
#include "engine/input/device_text.h"
#include "engine/input/feed.h"
#include "engine/input/kinds.h"
#include "engine/input/location.h"
#include "engine/input/same_columns.h"
#include "format/boundary_prefetch.h"
#include "format/codecs/codecs.h"
#include "format/cut.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

// What is read in order waits in host memory.
enum { MOST_HELD_BYTES = 8 << 20 };
enum { MOST_EXTENTS = 4096 };

// A wrong guess is mended by reading again, which some inputs and options rule out. Ranks cannot,
// and stop instead.
static bool may_guess(const wm__splitter *splitter) {
    const wm__exec *exec = splitter->exec;
    if (splitter->source.in_order || splitter->is_inner || splitter->guesses.are_over)
        return false;
    if (exec->comm)
        return !splitter->table.quoting;
    return exec->input_bytes != UINT64_MAX && exec->settings.limit == WM__UNSET &&
           !exec->settings.checkpoint.size && !exec->settings.skip_bad_files;
}

static void note_json_keys(wm__json_keys *keys, const char *text, size_t size) {
    if (!atomic_exchange(&keys->is_taken, true))
        wm__list_json_keys(text, size, &keys->names);
}

static wm_status open_table(wm__splitter *splitter) {
    wm__source *source = &splitter->source;
    wm__text_format *format = &splitter->source_format;
    WM__TRY(wm__open_table(source, &splitter->table, format, &splitter->table_start));
    splitter->lines = splitter->table_start.lines;
    format->csv_cells = may_guess(splitter) ? format->csv_cells : 0;
    if (format->json && source->input->is_from_step && splitter->table_start.head.size)
        WM__TRY(wm__describe_rows_of_step(splitter->first_table,
                                          &wm__outermost(splitter->exec)->settings.table,
                                          &splitter->table_start.head));
    if (format->json)
        note_json_keys(splitter->json_keys, source->window.data,
                       wm__min(source->window.size, WM__MIB));
    if (splitter->table.is_ragged)
        return WM_OK;
    const wm__buffer *head = &splitter->table_start.head;
    WM__TRY(wm__check_text_columns(splitter, source->input->path, head));
    return wm__note_text_table(splitter->rows, source->input->path, head, format);
}

static wm_status settle_format(wm__splitter *splitter, const wm__port *port) {
    wm__exec *exec = splitter->exec;
    wm__source *source = &splitter->source;
    splitter->source_format =
        source->key_type ? (wm__text_format){.is_framed = true} : splitter->format;
    // A step may read an earlier one's lines beside the run's inputs, which --delimiter is for.
    if (source->input->is_from_step)
        splitter->source_format.delimiter_bytes = 0;
    splitter->source_format.is_escaped = source->input->is_escaped;
    if (source->key_type && ((exec->info.reads_tables && !splitter->table.is_ragged) ||
                             splitter->format.lines_per_record > 1))
        return wm__fail(WM_EINPUT,
                        "%s is a SequenceFile, but %s reads lines of text; pipe it through "
                        "`warpmill cat` to the input -",
                        source->input->path, exec->job->name);
    if (source->key_type && port->key_type)
        WM__TRY(wm__check_sequence_types(exec->job, source, port));
    if (source->looks_like_utf16 && !splitter->warned && !splitter->format.delimiter_bytes) {
        splitter->warned = true;
        wm__engine_say(exec->job->engine, WM_NOTICE,
                       "%s looks like UTF-16 without a byte order mark, and is read as plain "
                       "bytes; if it is UTF-16, convert it with iconv",
                       source->input->path);
    }
    return exec->info.reads_tables ? open_table(splitter) : WM_OK;
}

// Half of the budget is for the windows of all the files that may be read at once.
static uint64_t window_budget(const wm__splitter *splitter, const wm__input *input) {
    return splitter->exec->job->engine->cpu.budget / 2 / wm__readers_like(splitter, input);
}

// Each rank would have to decode all of a compressed file, to cut it. That is little work for a
// short one, and a checkpoint or a limit needs every rank to count its splits.
static bool is_for_one_rank(const wm__splitter *splitter) {
    enum { LEAST_SPLITS = 8 };
    const wm__source *source = &splitter->source;
    const wm__exec *exec = splitter->exec;
    return exec->comm && !splitter->is_inner && !exec->settings.checkpoint.size &&
           exec->settings.limit == WM__UNSET &&
           (source->archive || (source->is_decoded && !source->key_type)) &&
           splitter->inputs.input.size >= LEAST_SPLITS * splitter->split_bytes;
}

// Counting lines would take a good share of such a file's time, and only a message needs them.
static bool is_quickly_read_again(const wm__splitter *splitter) {
    const wm__codec *codec = wm__only_codec(&splitter->source);
    return (codec == &wm__gzip || codec == &wm__zstd) && wm__is_lines(&splitter->source_format);
}

static wm_status open_text(wm__splitter *splitter) {
    const wm__input *input = &splitter->inputs.input;
    wm__exec *exec = splitter->exec;
    const wm__port *port = &exec->info.inputs[splitter->map];
    wm__reading how = {input->is_plain                 ? wm__plain_reading(input)
                       : splitter->format.record_bytes ? WM__READ_BINARY
                       : port->key_type                ? WM__READ_PAIRS
                                                       : WM__READ_TEXT,
                       splitter->is_inner ? 1 : exec->nworkers,
                       0,
                       splitter->exec->record_bytes,
                       &exec->stop,
                       window_budget(splitter, input),
                       .enters_archives = true,
                       &splitter->lent};
    how.buffer_bytes =
        how.threads * wm__min(wm__max(splitter->split_bytes, 256 * WM__KIB), MOST_HELD_BYTES);
    // A file is skipped whole or not at all, so it is read once before any of it is used.
    if (exec->settings.skip_bad_files && !input->is_stream) {
        wm_status status = wm__read_through(input, how, NULL, NULL);
        if (status != WM_OK) {
            wm__splitter_close(splitter);
            return status == WM_EINPUT ? wm__skip_file(splitter->skipped, input) : status;
        }
    }
    WM__TRY(wm__source_open(&splitter->source, input, how));
    WM__TRY(settle_format(splitter, port));
    splitter->whole_input = is_for_one_rank(splitter) ? splitter->input_start + 1 : 0;
    splitter->lines = is_quickly_read_again(splitter) ? WM__UNCOUNTED_LINES : splitter->lines;
    return wm__try_device_text(splitter);
}

// Its next member, if the input is an archive, comes as the next input would.
static wm_status finish_input(wm__splitter *splitter) {
    bool has_next = false;
    splitter->first_number += (int64_t)splitter->source.position;
    if (wm__records_left(splitter))
        WM__TRY(wm__source_next(&splitter->source, &has_next));
    splitter->lines = 0;
    if (has_next)
        return settle_format(splitter, &splitter->exec->info.inputs[splitter->map]);
    wm__splitter_close(splitter);
    return WM_OK;
}

static wm_status apply_limit(wm__splitter *splitter, uint64_t *end) {
    const char *text;
    uint64_t start = splitter->source.position, size = *end - start, kept = 0;
    WM__TRY(wm__source_view(&splitter->source, start, *end, &text));
    for (; kept < size && splitter->records_left; splitter->records_left--) {
        size_t record = wm__first_ending(&splitter->source_format, text + kept, size - kept, false);
        kept = record ? kept + record : size;
    }
    *end = start + kept;
    return WM_OK;
}

// To find JSON objects or WARC records is to read all of the text, so that is kept.
static bool is_held(const wm__splitter *splitter) {
    return splitter->source.in_order || wm__is_parsed(&splitter->source_format);
}

static void free_extent(wm__extent *extent) {
    free(extent->input);
    wm__release_text(extent->holder);
    wm__give_back(&extent->on_device);
    wm__buffer_free(&extent->head);
}

static wm_status add_extent(wm__splitter *splitter, wm__split *split, uint64_t end) {
    wm__source *source = &splitter->source;
    wm__extent extent = {NULL,
                         source->position,
                         end - source->position,
                         splitter->first_number,
                         splitter->lines,
                         .is_probe = splitter->table_start.probe_bytes};
    const wm__buffer *head = &splitter->table_start.head;
    const char *text;
    // A final CR gains an LF too, so that it cannot pair up with one that starts the next file.
    if (wm__is_lines(&splitter->source_format)) {
        WM__TRY(wm__source_view(source, end - 1, end, &text));
        extent.ending = *text != '\n';
    }
    if (source->outside) {
        WM__TRY(wm__take_device_text(source, end, &extent.on_device));
    } else if (is_held(splitter)) {
        WM__TRY(wm__source_take(source, end, &extent.bytes, &extent.holder));
        if (splitter->lines != WM__UNCOUNTED_LINES)
            splitter->lines +=
                wm__count_lines_as(&splitter->source_format, extent.bytes, extent.size);
    }
    if ((head->size && !wm__append(&extent.head, head->data, head->size)) ||
        !(extent.input = wm__copy_input(source->input)) || !WM__PUSH(split->text.extents, extent)) {
        free_extent(&extent);
        return wm__fail_memory();
    }
    split->size += extent.size;
    split->title_rows += splitter->table_start.title_rows;
    split->probes += extent.is_probe;
    splitter->table_start.title_rows = 0;
    source->position = end;
    return WM_OK;
}

// Where the last whole record of a fixed size ends. `end` is that of the input, unless `full`.
static wm_status fit_fixed_records(wm__splitter *splitter, const wm__split *split, bool full,
                                   uint64_t *end) {
    wm__source *source = &splitter->source;
    uint64_t size = splitter->format.record_bytes, whole = (*end - full) / size * size;
    bool needs_one = full && whole == source->position && !split->size;
    if (needs_one) {
        *end = whole + size;
        WM__TRY(wm__source_reach(source, end));
    }
    bool reaches_limit = (whole - source->position) / size >= wm__records_left(splitter);
    if ((!full || needs_one) && *end % size && !reaches_limit)
        return wm__fail(WM_EINPUT,
                        "%s ends %" PRIu64 " bytes into a record of %" PRIu64 ", at byte %" PRIu64
                        "; it is cut short, or not what this job reads",
                        source->input->path, *end % size, size, *end);
    *end = needs_one ? *end : whole;
    return WM_OK;
}

static wm_status take_long_record(wm__splitter *splitter, wm__split *split, uint64_t *end) {
    wm__source *source = &splitter->source;
    char place[WM__PLACE_BYTES];
    WM__TRY(
        wm__find_first_end(source, &splitter->source_format, splitter->exec->record_bytes, end));
    if (*end) {
        wm__wait_for_oversize_room(splitter, split, *end - source->position);
        return WM_OK;
    }
    wm__describe_byte(source->input, source->position, place);
    return wm__refuse_long_record(splitter->exec, place);
}

static wm_status add_some(wm__splitter *splitter, wm__split *split, bool *full) {
    wm__source *source = &splitter->source;
    const wm__text_format *format = &splitter->source_format;
    uint64_t capacity = splitter->split_bytes - split->size;
    bool is_guess = false;
    if (splitter->table_start.probe_bytes) {
        WM__TRY(add_extent(splitter, split, source->position + splitter->table_start.probe_bytes));
        return finish_input(splitter);
    }
    if (is_held(splitter) || wm__records_left(splitter) != WM__UNSET)
        capacity = wm__min(capacity, MOST_HELD_BYTES);
    uint64_t most = source->position + capacity, end = most + 1;
    WM__TRY(wm__source_reach(source, &end));
    *full = end > most;
    if (!format->record_bytes && !wm__is_counted(format) && wm__records_left(splitter) == WM__UNSET)
        WM__TRY(wm__prefetch_boundaries(source, end, splitter->split_bytes));
    if (format->record_bytes) {
        WM__TRY(fit_fixed_records(splitter, split, *full, &end));
    } else if (*full) {
        WM__TRY(wm__find_last_end(source, format, most, &end, &is_guess));
        if (!end && !split->size)
            WM__TRY(take_long_record(splitter, split, &end));
    }
    if (end > source->position && wm__records_left(splitter) != WM__UNSET)
        WM__TRY(apply_limit(splitter, &end));
    uint64_t beyond = end + 1;
    WM__TRY(end > source->position ? wm__source_reach(source, &beyond) : WM_OK);
    bool is_last = beyond == end;
    if (is_last) {
        // A guess about quotes is checked only at a split's end, so a short file gets none.
        wm__text_format exact = *format;
        bool is_short = end - source->position <= WM__MIB;
        exact.csv_cells = 0;
        WM__TRY(wm__check_last_record(source, is_short ? &exact : format, &end, &is_guess));
        *full |= format->csv.separator && !is_short;
    }
    if (end > source->position)
        WM__TRY(add_extent(splitter, split, end));
    if (is_guess && !splitter->exec->comm) {
        split->ends_in_guess = true;
        split->text.input_start = splitter->input_start;
        split->text.bytes_read = splitter->bytes_read;
        splitter->guesses.made++;
    }
    return !*full || is_last ? finish_input(splitter) : WM_OK;
}

static wm_status add_text(wm__splitter *splitter, wm__split *split, bool *full) {
    if (!split->size)
        split->text.format = splitter->source_format;
    WM__TRY(add_some(splitter, split, full));
    *full |= WM__SIZE(split->text.extents) == MOST_EXTENTS;
    return WM_OK;
}

static bool takes_any(const wm__splitter *splitter, const wm__input *input) {
    (void)splitter;
    (void)input;
    return true;
}

static bool has_same_format(const wm__splitter *splitter, const wm__split *split) {
    const wm__text_format *next = &splitter->source_format, *own = &split->text.format;
    return next->is_framed == own->is_framed && next->csv.separator == own->csv.separator &&
           next->csv.quoting == own->csv.quoting && wm__has_objects(next) == wm__has_objects(own) &&
           next->is_warc == own->is_warc && next->is_escaped == own->is_escaped &&
           next->delimiter_bytes == own->delimiter_bytes;
}

static void free_text(wm__split *split) {
    WM__FOR (extent, split->text.extents)
        free_extent(extent);
    wm__buffer_free(&split->text.extents.buffer);
    wm__buffer_free(&split->text.starts.buffer);
}

static bool skip_record(wm__lane *lane, wm__bad_records *list, const wm__attempt_args *args,
                        const char *cause) {
    uint32_t edges[2];
    bool skipped = false;
    wm__read(lane, edges, args->starts + args->first, sizeof edges);
    const uint32_t size = edges[1] - edges[0];
    char *text = wm__ok(lane) ? malloc(size) : NULL;
    if (WM__DO(lane, wm__allocated(text)))
        wm__read(lane, text, args->text + edges[0], size);
    if (text && wm__ok(lane)) {
        uint64_t start = edges[0];
        const wm__extent *extent = wm__find_extent(lane->worker->split, &start);
        const wm__pair *pair = (const wm__pair *)text;
        const char *record = args->is_framed ? (const char *)wm__pair_value(pair) : text;
        const size_t bytes =
            args->is_framed ? pair->value_bytes
                            : wm__record_bytes(text, (uint32_t[]){0, size}, args->ending_bytes);
        WM__DO(lane, wm__skip_record(list, extent->input, extent->offset + start, cause, record,
                                     bytes, &skipped));
    }
    free(text);
    return skipped;
}

const wm__input_kind wm__text_input = {.takes = takes_any,
                                       .open = open_text,
                                       .can_join = has_same_format,
                                       .cut = add_text,
                                       .feed = wm__feed_text,
                                       .feed_record = wm__feed_record,
                                       .name_record = wm__name_byte,
                                       .name_split = wm__name_extents,
                                       .add_line = wm__add_line,
                                       .skip_record = skip_record,
                                       .free = free_text};
