#include "engine/output/parts.h"

#include "base/files.h"
#include "engine/data/collect.h"
#include "engine/exec/exec.h"
#include "engine/exec/failure.h"
#include "engine/input/assign.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

// Linux writes to one file at a time, so a large output needs many parts. They get larger every
// PARTS_PER_DOUBLING, so that five digits always suffice and names sort in order.
#define LEAST_PART_BYTES (4 * WM__MIB)
// Each remote file costs requests, and each encrypted one a key.
#define LEAST_APPENDED_PART_BYTES (128 * WM__MIB)
enum { PARTS_PER_DOUBLING = 2048, TURN_BITS = 40 };
// A bundle's own part may be short, so these get only the numbers that the doubling leaves over.
// Until its turn it has a number of six digits, since only names of parts are tidied away.
enum { MOST_OWN_PARTS = 30000, FIRST_UNPLACED_PART = 100000 };

typedef struct wm__part_series {
    uint64_t turn, part_bytes;
    uint32_t part, block;
} series;

typedef struct {
    wm__lane *lane;
    const char *bytes;
    uint64_t size;
    wm__block owned;
} chunk;

typedef struct {
    wm__run_output *output;
    int fd;
    int64_t offset;
    wm__scratch *held;
    char path[PATH_MAX];
} destination;

static bool has_series_per_part(const wm__run_output *output) {
    return output->exec->reducers && output->target == WM__TO_FOLDER;
}

wm_status wm__parts_init(wm__run_output *output) {
    for (uint32_t part = 0; part < (has_series_per_part(output) ? output->exec->reducers : 1);
         part++)
        wm__append(&output->all_series, &(series){.part = part}, sizeof(series));
    return wm__buffer_status(&output->all_series);
}

void wm__run_output_free(wm__run_output *output) {
    wm__release_data(output->result);
    wm__sealer_free(&output->sealer);
    wm__catalog_free(&output->side_files);
    wm__buffer_free(&output->all_series);
    wm__buffer_free(&output->segments);
    wm__buffer_free(&output->encoding.header);
}

uint32_t wm__series_of(const wm__run_output *output, uint32_t part) {
    return has_series_per_part(output) ? part : 0;
}

wm_status wm__name_part(const wm__run_output *output, const char *folder, uint32_t part,
                        char *name) {
    const char *kind = output->has_old_names ? "" : output->exec->info.groups ? "r-" : "m-";
    return wm__format_path(name, "%s%spart-%s%05u%s", folder, *folder ? "/" : "", kind, part,
                           output->encoding.suffix);
}

static wm_status open_part(wm__run_output *output, uint32_t part, destination *file) {
    char name[PATH_MAX];
    WM__TRY(wm__name_part(output, "", part, name));
    return wm__output_open(output->folder, name, &file->fd, file->path);
}

wm_status wm__write_standard_output(wm__run_output *output, const char *bytes, size_t size,
                                    bool is_last) {
    wm__buffer sealed = {0};
    wm_status status =
        output->exec->recipients
            ? wm__encrypt(&output->sealer, output->exec->recipients, bytes, size, is_last, &sealed)
            : WM_OK;
    if (status == WM_OK)
        status = wm__write_all(STDOUT_FILENO, "standard output",
                               output->exec->recipients ? sealed.data : bytes,
                               output->exec->recipients ? sealed.size : size, WM__AT_END);
    wm__buffer_free(&sealed);
    return status;
}

// While a sum may yet turn out not to fit, text for standard output waits in a temporary file.
static wm_status print_or_withhold(wm__run_output *output, const char *bytes, size_t size) {
    wm__scratch **withheld = &output->withheld;
    if (!*withheld && wm__all_sums_fit(&output->exec->sums))
        return wm__write_standard_output(output, bytes, size, false);
    if (!*withheld)
        WM__TRY(
            wm__scratch_open(wm__temp_dir(output->exec), output->exec->disk.is_secret, withheld));
    return wm__scratch_write(*withheld, bytes, size, WM__AT_END);
}

static wm_status print_text(void *output, const wm__source *source, const char *text,
                            size_t *size) {
    (void)source;
    return wm__write_standard_output(output, text, *size, false);
}

wm_status wm__finish_standard_output(wm__run_output *output, wm__scratch *rest) {
    if (rest) {
        const wm__input text = {"the output", wm__scratch_bytes(rest), .scratch = rest};
        WM__TRY(wm__read_through(&text, (wm__reading){WM__READ_RAW, .stop = &output->exec->stop},
                                 print_text, output));
    }
    return wm__write_standard_output(output, "", 0, true);
}

static wm_status write_next(void *context, const char *bytes, size_t size) {
    WM__DOING(WM__WRITING);
    destination *file = context;
    const int64_t offset = file->offset;
    file->offset += offset == WM__AT_END ? 0 : (int64_t)size;
    switch (file->output->target) {
    case WM__TO_FOLDER:
        return file->held ? wm__scratch_write(file->held, bytes, size, offset)
                          : wm__write_all(file->fd, file->path, bytes, size, offset);
    case WM__TO_STANDARD_OUTPUT:
        return print_or_withhold(file->output, bytes, size);
    default:
        return wm__scratch_write(file->output->result->file, bytes, size, offset);
    }
}

// The text is only this rank's share of one file.
static bool is_piece(const wm__run_output *output) {
    return output->exec->comm && output->target != WM__TO_FOLDER;
}

// In the series's turn. A file starts with the header.
static wm_status append_encoded(wm__run_output *output, series *own, const char *folder,
                                const wm__buffer *bytes) {
    const wm__buffer *header = &output->encoding.header;
    char name[PATH_MAX];
    size_t header_bytes = own->part_bytes || is_piece(output) ? 0 : header->size;
    own->part_bytes += *folder ? 0 : header_bytes + bytes->size;
    output->exec->totals.bytes_written += header_bytes + bytes->size;
    if (output->target == WM__TO_FOLDER) {
        WM__TRY(wm__name_part(output, folder, own->part, name));
        WM__TRY(header_bytes ? wm__output_append(output->folder, name, header->data, header_bytes)
                             : WM_OK);
        return wm__output_append(output->folder, name, bytes->data, bytes->size);
    }
    destination file = {output, .offset = WM__AT_END};
    WM__TRY(write_next(&file, header->data, header_bytes));
    return write_next(&file, bytes->data, bytes->size);
}

static wm_status create_empty(wm__run_output *output, series *part) {
    wm__buffer nothing = {0};
    if (output->exec->settings.is_lazy)
        return WM_OK;
    wm_status status = wm__encode_nothing(output, &nothing);
    if (status == WM_OK)
        status = append_encoded(output, part, "", &nothing);
    wm__buffer_free(&nothing);
    return status;
}

wm_status wm__ensure_first_part(wm__run_output *output, bool is_claimed) {
    char name[PATH_MAX];
    WM__TRY(wm__name_part(output, "", 0, name));
    // A job that names its outputs may have written only into subfolders.
    return (output->only_appends ? is_claimed
                                 : faccessat(output->folder->staging_fd, name, F_OK, 0) == 0)
               ? WM_OK
               : create_empty(output, &(series){0});
}

static void end_segment(wm__run_output *output, const series *own) {
    if (output->segments.size)
        ((wm__text_segment *)wm__buffer_end(&output->segments))[-1].end = own->part_bytes;
}

wm_status wm__parts_finish(wm__run_output *output) {
    const unsigned rank = wm__rank_info_of(output->exec->comm).rank;
    wm_data *result = output->result;
    series *all_series = (series *)output->all_series.data;
    if (has_series_per_part(output)) {
        for (uint32_t part = wm__first_part_of(output->exec, rank);
             part < wm__first_part_of(output->exec, rank + 1); part++)
            WM__TRY(all_series[part].part_bytes ? WM_OK : create_empty(output, &all_series[part]));
    } else if (!output->exec->comm && !all_series->part_bytes &&
               (output->target == WM__TO_FOLDER || output->encoding.is_used)) {
        WM__TRY(create_empty(output, all_series));
    }
    end_segment(output, all_series);
    if (output->target == WM__TO_STANDARD_OUTPUT)
        WM__TRY(wm__finish_standard_output(output, output->withheld));
    if (output->exec->info.names_outputs && !rank)
        WM__TRY(wm__output_mark_named(output->folder));
    if (output->target == WM__TO_TEXT) {
        result->count = result->bytes = output->exec->totals.bytes_written;

        result->is_plain = !output->encoding.is_used;
    }
    if (output->target == WM__TO_PAIRS)
        wm__sort_batches((wm__batch *)result->batches.data, WM__LENGTH(result->batches, wm__batch));
    return wm__buffer_status(&output->segments);
}

wm__text wm__collect_text(const wm__run_output *output, const wm__attempt *attempt) {
    wm__lane *lane = attempt->lane;
    uint64_t pieces = attempt->outcome.entries;
    wm__text text = {.lane = lane};
    if (!pieces)
        return text;
    wm__log log = wm__scan_log(attempt);
    const void **sources = WM__STREAM_ARRAY(lane, const void *, pieces);
    bool are_pairs = output->target == WM__TO_PAIRS;
    if (are_pairs)
        text.batch.offsets.block = wm__dataset_memory(lane, (pieces + 1) * sizeof(uint64_t));
    uint64_t *sizes = are_pairs ? (uint64_t *)text.batch.offsets.block.at
                                : WM__STREAM_ARRAY(lane, uint64_t, pieces + 1);
    WM__LAUNCH(lane, arrange_text, pieces, {log, sources, sizes});
    lane->worker->exec->totals.lines +=
        are_pairs && !attempt->args.flusher
            ? pieces
            : wm__read_number(lane, log.counts, attempt->args.calls) >> 32;
    text.batch.count = pieces;
    text.batch.pairs.block = wm__concatenate(lane, sources, sizes, pieces, &text.batch.bytes,
                                             are_pairs ? wm__dataset_memory : wm__own_memory);
    text.counts = log.counts;
    text.offsets = sizes;
    return text;
}

wm__position wm__text_before_call(const wm__text *text, uint32_t call) {
    if (!text->batch.bytes)
        return (wm__position){0};
    uint32_t pieces = (uint32_t)wm__read_number(text->lane, text->counts, call);
    return (wm__position){pieces, wm__read_number(text->lane, text->offsets, pieces)};
}

static series *series_of(const wm__unit_writer *writer) {
    series *shared = (series *)writer->output->all_series.data + writer->series;
    return writer->own_series ? writer->own_series : shared;
}

static void pass_turn(const wm__unit_writer *writer) {
    wm__run_output *output = writer->output;
    pthread_mutex_lock(&output->exec->lock);
    series_of(writer)->turn++;
    pthread_cond_broadcast(&output->exec->changed);
    pthread_mutex_unlock(&output->exec->lock);
}

wm_status wm__wait_for_turn(const wm__unit_writer *writer) {
    wm__run_output *output = writer->output;
    wm_status status;
    pthread_mutex_lock(&output->exec->lock);
    while ((status = wm__check_wanted(writer->worker)) == WM_OK &&
           series_of(writer)->turn != writer->turn)
        pthread_cond_wait(&output->exec->changed, &output->exec->lock);
    pthread_mutex_unlock(&output->exec->lock);
    return status;
}

static bool cuts_parts(const wm__run_output *output) {
    return !output->exec->reducers && output->target == WM__TO_FOLDER &&
           !output->exec->info.names_outputs;
}

uint32_t wm__first_block(const wm__exec *exec) {
    return wm__rank_info_of(exec->comm).rank *
           (WM__MOST_BLOCKS / wm__rank_info_of(exec->comm).ranks);
}

// A block of map is one part. After the shuffle, a rank has its share of the numbers.
static bool is_full(const wm__run_output *output, const series *own) {
    const unsigned ranks = wm__rank_info_of(output->exec->comm).ranks;
    uint64_t made = own->part - own->block, doublings = made * ranks / PARTS_PER_DOUBLING;
    bool has_numbers =
        !output->exec->comm || (output->exec->info.groups && made + 1 < WM__MOST_BLOCKS / ranks);
    return cuts_parts(output) && has_numbers &&
           own->part_bytes >= (output->only_appends ? LEAST_APPENDED_PART_BYTES : LEAST_PART_BYTES)
                                  << wm__min(doublings, 32);
}

// In the writer's turn, before it writes.
static void choose_part(wm__unit_writer *writer) {
    wm__run_output *output = writer->output;
    series *own = series_of(writer);
    bool is_noted = output->exec->comm && !has_series_per_part(output);
    bool begins_block = is_noted && (!output->segments.size || own->block != writer->block);
    if (begins_block || (!writer->begun && is_full(output, own))) {
        end_segment(output, own);
        own->part = begins_block ? own->block = writer->block : own->part + 1;
        own->part_bytes = is_piece(output) ? own->part_bytes : 0;
        if (is_noted)
            wm__append(&output->segments, &(wm__text_segment){own->part, own->part_bytes, 0},
                       sizeof(wm__text_segment));
    }
    writer->begun = true;
}

// Waits for the writer's turn, and sets aside room for what it holds.
static wm_status claim_place(wm__unit_writer *writer, uint32_t *part, int64_t *offset) {
    series *own = series_of(writer);
    WM__TRY(wm__wait_for_turn(writer));
    if (!writer->held_bytes)
        return WM_OK;
    choose_part(writer);
    *part = own->part;
    *offset = (int64_t)own->part_bytes;
    own->part_bytes += writer->held_bytes;
    return WM_OK;
}

static void write_chunks(wm__lane *lane, const wm__unit_writer *writer, uint32_t part,
                         int64_t offset) {
    wm__run_output *output = writer->output;
    bool to_file = output->target == WM__TO_FOLDER && !output->held;
    destination file = {output, .offset = offset, .held = output->held ? output->held[part] : NULL};
    if (to_file && !WM__DO(lane, open_part(output, part, &file)))
        return;
    WM__EACH (const chunk, each, writer->chunks)
        wm__download(each->lane, each->bytes, each->size, write_next, &file);
    if (to_file)
        wm__keep_status(
            lane, wm__output_close_file(output->folder, file.fd, file.path, lane->worker->status));
    output->exec->totals.bytes_written += writer->held_bytes;
}

static wm_status append_to_buffer(void *buffer, const char *bytes, size_t size) {
    return wm__allocated(wm__append(buffer, bytes, size));
}

static wm_status choose_part_to_append(wm__unit_writer *writer) {
    wm__run_output *output = writer->output;
    const series *own = series_of(writer), before = *own;
    char name[PATH_MAX];
    choose_part(writer);
    if (own->part == before.part || !before.part_bytes || !output->only_appends ||
        output->target != WM__TO_FOLDER)
        return WM_OK;
    WM__TRY(wm__name_part(output, "", before.part, name));
    return wm__output_end(output->folder, name);
}

// Encoding takes longer than writing, so only that happens side by side.
static void write_encoded(wm__lane *lane, wm__unit_writer *writer) {
    wm__run_output *output = writer->output;
    wm__buffer text = {0}, encoded = {0};
    WM__DO(lane, wm__allocated(wm__reserve(&text, writer->held_bytes)));
    WM__EACH (const chunk, each, writer->chunks)
        wm__download(each->lane, each->bytes, each->size, append_to_buffer, &text);
    WM__DO(lane, wm__encode(output, &text, &encoded));
    WM__DO(lane, wm__wait_for_turn(writer));
    WM__DO(lane, choose_part_to_append(writer));
    WM__EACH (const wm__encoded, each, encoded)
        WM__DO(lane, append_encoded(output, series_of(writer), each->folder, &each->bytes));
    wm__buffer_free(&text);
    wm__encoded_free(&encoded);
    writer->held_bytes = 0;
}

static void flush(wm__unit_writer *writer, bool last) {
    wm__lane *lane = wm__lane_of(writer->worker, WM__PRIMARY);
    bool in_order = writer->output->target == WM__TO_STANDARD_OUTPUT;
    uint32_t part = 0;
    int64_t offset = 0;
    if (writer->output->encoding.is_used && writer->held_bytes)
        write_encoded(lane, writer);
    if (WM__DO(lane, claim_place(writer, &part, &offset))) {
        if (last && !in_order)
            pass_turn(writer);
        if (writer->held_bytes)
            write_chunks(lane, writer, part, offset);
        if (last && in_order && wm__ok(lane))
            pass_turn(writer);
    }
    WM__EACH (chunk, each, writer->chunks)
        wm__give_back(&each->owned);
    wm__resize(&writer->chunks, 0);
    writer->held_bytes = 0;
}

// Alone in a series, the writer always has the turn.
static wm_status begin_own_part(wm__unit_writer *writer) {
    wm__run_output *output = writer->output;
    if (!writer->wants_own_part || writer->begun || !cuts_parts(output) || output->exec->comm ||
        output->only_appends)
        return WM_OK;
    uint64_t number = output->own_parts++;
    if (number >= MOST_OWN_PARTS)
        return WM_OK;
    if (!(writer->own_series = malloc(sizeof(series))))
        return wm__fail_memory();
    *writer->own_series = (series){writer->turn, 0, FIRST_UNPLACED_PART + (uint32_t)number, 0};
    return WM_OK;
}

// Makes it the latest part of the writer's series.
static wm_status place_own_part(const wm__unit_writer *writer, const series *written) {
    const wm__run_output *output = writer->output;
    series *shared = series_of(writer);
    char from[PATH_MAX], to[PATH_MAX];
    WM__TRY(wm__wait_for_turn(writer));
    shared->part += shared->part_bytes > 0;
    shared->part_bytes = written->part_bytes;
    WM__TRY(wm__name_part(output, "", written->part, from));
    WM__TRY(wm__name_part(output, "", shared->part, to));
    return wm__output_rename(output->folder, from, to);
}

static void hold_text(wm__unit_writer *writer, wm__text *text, uint64_t from, uint64_t to,
                      bool last) {
    wm__lane *lane = text->lane;
    wm__block *block = &text->batch.pairs.block;
    chunk added = {lane, to > from ? block->at : NULL, to - from, {0}};
    if (last) {
        added.owned = *block;
        *block = (wm__block){0};
    }
    if (wm__ok(lane) && added.size) {
        added.bytes += from;
        writer->held_bytes += added.size;
    }
    if (!WM__DO(lane, wm__allocated(wm__append(&writer->chunks, &added, sizeof added))))
        wm__give_back(&added.owned);
    if (writer->held_bytes > lane->executor->tuning.range_bytes * 3 / 2) {
        WM__DO(lane, begin_own_part(writer));
        flush(writer, false);
    }
}

void wm__write_text(wm__unit_writer *writer, wm__text *text, wm__position from,
                    const wm__position *to) {
    wm__position end = to ? *to : (wm__position){text->batch.count, text->batch.bytes};
    if (writer->output->target != WM__TO_PAIRS) {
        hold_text(writer, text, from.byte, end.byte, !to);
        return;
    }
    text->batch.split = (uint64_t)writer->block << TURN_BITS | writer->turn;

    text->batch.sequence = writer->batches_kept++;
    wm__keep_pairs(writer->output->result, text->lane, &text->batch, from, end, !to);
    if (!to)
        wm__batch_free(&text->batch);
}

void wm__print_log(wm__attempt *attempt) {
    const wm__unit_writer *writer = attempt->context;
    wm__text text = wm__collect_text(writer->output, attempt);
    wm__release_stream(attempt->lane);
    wm__write_text(attempt->context, &text, (wm__position){0}, NULL);
}

void wm__unit_writer_finish(wm__unit_writer *writer) {
    series *written = writer->own_series;
    if (written) {
        flush(writer, false);
        writer->own_series = NULL;
        WM__DO(wm__lane_of(writer->worker, WM__PRIMARY), place_own_part(writer, written));
        free(written);
    }
    flush(writer, true);
    wm__buffer_free(&writer->chunks);
}

uint32_t wm__first_part_of(const wm__exec *exec, unsigned rank) {
    return (uint32_t)wm__divide_up((uint64_t)rank * exec->reducers,
                                   wm__rank_info_of(exec->comm).ranks);
}
