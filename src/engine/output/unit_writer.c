#include "engine/output/unit_writer.h"

#include "base/files.h"
#include "engine/data/collect.h"
#include "engine/exec/failure.h"
#include "engine/exec/worker.h"

#include <stdlib.h>

enum { TURN_BITS = 40 };
// What a parked unit counts as beside its text, which keeps their list short.
enum { PARKED_UNIT_BYTES = 16 << 10 };
// A bundle's own part may be short, so these get only the numbers that the doubling leaves over.
// Until its turn it has a number of six digits, since only names of parts are tidied away.
enum { MOST_OWN_PARTS = 30000, FIRST_UNPLACED_PART = 100000 };

wm__text wm__collect_text(const wm__run_output *output, const wm__attempt *attempt) {
    wm__lane *lane = attempt->lane;
    uint64_t pieces = attempt->outcome.entries;
    wm__text text = {.lane = lane};
    if (!pieces)
        return text;
    wm__log log = wm__scan_log(attempt);
    const void **sources = WM__STREAM_ARRAY(lane, const void *, pieces);
    bool are_pairs = output->kind->keeps_pairs;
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

    return text;
}

static wm__part_series *series_of(const wm__unit_writer *writer) {
    wm__part_series *shared = writer->output->all_series.items + writer->series;
    return writer->own_series ? writer->own_series : shared;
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

static void choose_part(wm__unit_writer *writer) {
    wm__choose_part(writer->output, series_of(writer), writer->block, !writer->begun);
    writer->begun = true;
}

// In the writer's turn: sets aside room for what it holds.
static void claim_place(wm__unit_writer *writer) {
    wm__part_series *own = series_of(writer);
    if (!writer->held_bytes)
        return;
    choose_part(writer);
    writer->part = own->part;
    writer->has_header = wm__needs_header(writer->output, own);
    writer->held_bytes += writer->has_header ? writer->output->encoding.header.size : 0;
    writer->offset = (int64_t)own->part_bytes;
    own->part_bytes += writer->held_bytes;
}

static wm__unit_writer *find_parked(const wm__unit_writer *earlier) {
    wm__unit_writer *parked = earlier->output->parked;
    while (parked && (parked->series != earlier->series || parked->turn != earlier->turn + 1))
        parked = parked->next;
    return parked;
}

// The parked units that come next get their places at once, whatever their workers are doing.
static void pass_turn(const wm__unit_writer *writer) {
    wm__exec *exec = writer->output->exec;
    pthread_mutex_lock(&exec->lock);
    series_of(writer)->turn++;
    for (wm__unit_writer *parked = find_parked(writer); parked; parked = find_parked(parked)) {
        claim_place(parked);
        parked->is_placed = true;
        series_of(parked)->turn++;
    }
    pthread_cond_broadcast(&exec->changed);
    pthread_mutex_unlock(&exec->lock);
}

static void drop_chunks(wm__unit_writer *writer) {
    WM__FOR (each, writer->chunks)
        wm__give_back(&each->block);
    wm__resize(&writer->chunks.buffer, 0);
    wm__buffer_free(&writer->encoded);
    writer->held_bytes = 0;
}

static wm_status write_next(void *context, const char *bytes, size_t size) {
    WM__DOING(WM__WRITING);
    wm__destination *to = context;
    WM__TRY(to->output->kind->write(to, bytes, size));
    to->offset += (int64_t)size;
    return WM_OK;
}

static void drain_chunks(wm__lane *lane, const wm__unit_writer *writer, wm__drain *drain,
                         void *context) {
    WM__FOR (each, writer->chunks)
        wm__download(each->lane, each->block.at, each->size, drain, context);
    if (writer->encoded.size)
        WM__DO(lane, drain(context, writer->encoded.data, writer->encoded.size));
}

static wm_status copy_spool(wm__scratch *spool, wm__destination *to) {
    const uint64_t bytes = wm__scratch_bytes(spool);
    char *buffer = malloc(WM__MIB);
    wm_status status = wm__allocated(buffer);
    for (uint64_t at = 0; status == WM_OK && at < bytes; at += WM__MIB) {
        const size_t size = wm__min(bytes - at, WM__MIB);
        status = wm__scratch_read(spool, at, buffer, size);
        status = status == WM_OK ? write_next(to, buffer, size) : status;
    }
    free(buffer);
    return status;
}

static void write_chunks(wm__lane *lane, const wm__unit_writer *writer) {
    wm__run_output *output = writer->output;
    const wm__output_kind *kind = output->kind;
    wm__destination to = {output, "", writer->part, .offset = writer->offset};
    if (kind->open && !WM__DO(lane, kind->open(&to)))
        return;
    if (writer->has_header)
        WM__DO(lane, write_next(&to, output->encoding.header.data, output->encoding.header.size));
    if (writer->spool)
        WM__DO(lane, copy_spool(writer->spool, &to));
    drain_chunks(lane, writer, write_next, &to);
    if (kind->close)
        wm__keep_status(lane, kind->close(&to, lane->worker->status));
    output->exec->totals.bytes_written += writer->held_bytes;
}

static wm_status append_to_buffer(void *buffer, const char *bytes, size_t size) {
    return wm__allocated(wm__append(buffer, bytes, size));
}

static wm_status choose_part_to_append(wm__unit_writer *writer) {
    wm__run_output *output = writer->output;
    const wm__part_series *own = series_of(writer), before = *own;
    char name[PATH_MAX];
    choose_part(writer);
    if (own->part == before.part || !before.part_bytes || !output->kind->has_parts)
        return WM_OK;
    WM__TRY(wm__end_part(output, before.part));
    WM__TRY(wm__name_part(output, "", before.part, name));
    return output->only_appends ? wm__output_end(output->folder, name) : WM_OK;
}

static void append_text(wm__lane *lane, wm__unit_writer *writer, wm__buffer *text) {
    wm__run_output *output = writer->output;
    wm__encoded_list encoded = {0};
    WM__DO(lane, wm__encode(output, text, &encoded));
    WM__DO(lane, wm__wait_for_turn(writer));
    WM__DO(lane, choose_part_to_append(writer));
    WM__FOR (each, encoded)
        WM__DO(lane, wm__append_encoded(output, series_of(writer), each));
    wm__encoded_free(output, &encoded);
}

static bool rows_wait(const wm__run_output *output) {
    return wm__needs_all_rows(output) && !output->table.has_columns;
}

// Whether encoded text can be written at an offset, as other text is.
static bool has_offsets(const wm__run_output *output) {
    return !output->only_appends && !output->exec->info.names_outputs && !wm__has_footers(output) &&
           !wm__needs_all_rows(output);
}

static void hold_encoded(wm__lane *lane, wm__unit_writer *writer, wm__buffer *text) {
    wm__encoded_list encoded = {0};
    if (WM__DO(lane, wm__encode(writer->output, text, &encoded))) {
        writer->encoded = encoded.items->bytes;
        writer->held_bytes = writer->encoded.size;
        encoded.items->bytes = (wm__buffer){0};
    }
    wm__encoded_free(writer->output, &encoded);
}

// Leaves the writer with the encoded text, or else with none.
static void encode_chunks(wm__unit_writer *writer) {
    wm__lane *lane = wm__lane_of(writer->worker, WM__PRIMARY);
    if (!writer->output->encoding.is_used || !writer->held_bytes)
        return;
    const wm__waiting_text place = {writer->series, writer->block, writer->turn,
                                    .sequence = writer->batches_kept++};
    wm__buffer text = {0};
    WM__DO(lane, wm__allocated(wm__reserve(&text, writer->held_bytes)));
    drain_chunks(lane, writer, append_to_buffer, &text);
    drop_chunks(writer);
    if (has_offsets(writer->output))
        hold_encoded(lane, writer, &text);
    else if (rows_wait(writer->output))
        WM__DO(lane, wm__let_rows_wait(writer->output, place, &text));
    else
        append_text(lane, writer, &text);
    wm__buffer_free(&text);
}

static void flush(wm__unit_writer *writer, bool last) {
    wm__lane *lane = wm__lane_of(writer->worker, WM__PRIMARY);
    bool in_order = writer->output->kind->is_in_order;
    if ((last || writer->held_bytes) && WM__DO(lane, wm__wait_for_turn(writer))) {
        claim_place(writer);
        if (last && !in_order)
            pass_turn(writer);
        if (writer->held_bytes)
            write_chunks(lane, writer);
        if (last && in_order && wm__ok(lane))
            pass_turn(writer);
    }
    drop_chunks(writer);
}

// Alone in a series, the writer always has the turn.
static wm_status begin_own_part(wm__unit_writer *writer) {
    wm__run_output *output = writer->output;
    if (!writer->is_bundle || writer->begun || !wm__cuts_parts(output) || output->exec->comm ||
        output->only_appends || rows_wait(output))
        return WM_OK;
    uint64_t number = output->own_parts++;
    if (number >= MOST_OWN_PARTS)
        return WM_OK;
    if (!(writer->own_series = malloc(sizeof(wm__part_series))))
        return wm__fail_memory();
    *writer->own_series =
        (wm__part_series){writer->turn, 0, FIRST_UNPLACED_PART + (uint32_t)number, 0};
    return WM_OK;
}

// Makes it the latest part of the writer's series.
static wm_status place_own_part(const wm__unit_writer *writer, const wm__part_series *written) {
    wm__run_output *output = writer->output;
    wm__part_series *shared = series_of(writer);
    char from[PATH_MAX], to[PATH_MAX];
    WM__TRY(wm__end_part(output, written->part));
    WM__TRY(wm__wait_for_turn(writer));
    shared->part += shared->part_bytes > 0;
    // Nothing can follow a footer, so such a part counts as full.
    shared->part_bytes = wm__has_footers(output) ? INT64_MAX : written->part_bytes;
    WM__TRY(wm__name_part(output, "", written->part, from));
    WM__TRY(wm__name_part(output, "", shared->part, to));
    return wm__output_rename(output->folder, from, to);
}

static wm_status begin_spool(wm__unit_writer *writer) {
    wm__run_output *output = writer->output;
    wm__exec *exec = output->exec;
    if (!writer->is_bundle || writer->spool || output->kind != &wm__to_text || !has_offsets(output))
        return WM_OK;
    pthread_mutex_lock(&exec->lock);
    const bool has_turn = series_of(writer)->turn == writer->turn;
    pthread_mutex_unlock(&exec->lock);
    return has_turn ? WM_OK
                    : wm__scratch_open(wm__temp_dir(exec), exec->disk.is_secret, &writer->spool);
}

static wm_status append_to_spool(void *spool, const char *bytes, size_t size) {
    WM__DOING(WM__WRITING);
    return wm__scratch_write(spool, bytes, size, WM__AT_END);
}

static void make_room(wm__lane *lane, wm__unit_writer *writer) {
    WM__DO(lane, begin_own_part(writer));
    WM__DO(lane, begin_spool(writer));
    encode_chunks(writer);
    if (!writer->spool) {
        flush(writer, false);
        return;
    }
    drain_chunks(lane, writer, append_to_spool, writer->spool);
    drop_chunks(writer);
}

static void hold_text(wm__unit_writer *writer, wm__text *text) {
    wm__lane *lane = text->lane;
    wm__held_text added = {lane, text->batch.pairs.block, wm__ok(lane) ? text->batch.bytes : 0};
    writer->held_bytes += added.size;
    if (!WM__DO(lane, wm__allocated(WM__PUSH(writer->chunks, added))))
        wm__give_back(&added.block);
    if (writer->held_bytes > lane->executor->most_held_bytes)
        make_room(lane, writer);
}

void wm__write_text(wm__unit_writer *writer, wm__text *text) {
    if (!writer->output->kind->keeps_pairs) {
        hold_text(writer, text);
        return;
    }
    text->batch.split = (uint64_t)writer->block << TURN_BITS | writer->turn;
    text->batch.sequence = writer->batches_kept++;
    wm__keep_pairs(writer->output->result, text->lane, &text->batch);
}

void wm__write_log(wm__unit_writer *writer, wm__attempt *attempt) {
    wm__text text = wm__collect_text(writer->output, attempt);
    wm__release_stream(attempt->lane);
    writer->is_uneven |= attempt->is_aside;
    wm__write_text(writer, &text);
}

void wm__print_log(wm__attempt *attempt) {
    wm__write_log(attempt->context, attempt);
}

// ---- Parking ----

// Writes the worker's parked units that have their places, and waits for the oldest of the others
// while they hold over `most` bytes.
static void write_parked(wm__run_output *output, wm__worker *worker, uint64_t most) {
    wm__lane *lane = wm__lane_of(worker, WM__PRIMARY);
    for (;;) {
        uint64_t bytes = 0;
        wm__unit_writer **oldest = NULL, *taken = NULL;
        pthread_mutex_lock(&output->exec->lock);
        for (wm__unit_writer **link = &output->parked; *link; link = &(*link)->next) {
            oldest = (*link)->worker == worker ? link : oldest;
            bytes += (*link)->worker == worker ? (*link)->held_bytes + PARKED_UNIT_BYTES : 0;
        }
        // A unit before the one that has failed stays, since others may wait for it to pass the
        // turn.
        const bool is_dropped = oldest && (*oldest)->unit >= output->exec->failure.unit;
        if (is_dropped)
            WM__DO(lane, wm__check_unit_wanted(output->exec, (*oldest)->unit));
        if (is_dropped || (oldest && (*oldest)->is_placed)) {
            taken = *oldest;
            *oldest = taken->next;
        } else if (bytes > most) {
            pthread_cond_wait(&output->exec->changed, &output->exec->lock);
        }
        pthread_mutex_unlock(&output->exec->lock);
        if (!taken && bytes <= most)
            return;
        if (taken && taken->held_bytes && wm__ok(lane))
            write_chunks(lane, taken);
        if (taken) {
            drop_chunks(taken);
            wm__buffer_free(&taken->chunks.buffer);
            free(taken);
        }
    }
}

void wm__write_parked(wm__run_output *output, wm__worker *worker) {
    if (worker->has_parked)
        write_parked(output, worker, 0);
    worker->has_parked = false;
}

// What a worker may leave parked. Long calls have memory to spare, and make some units far slower
// than others.
static uint64_t most_parked_bytes(const wm__unit_writer *writer) {
    const uint64_t most = writer->output->exec->executors[WM__PRIMARY].most_held_bytes;
    return writer->is_uneven ? most : most / 32;
}

// False if the unit has its turn, or must wait for it.
static bool park(wm__unit_writer *writer) {
    wm__run_output *output = writer->output;
    if (output->kind->is_in_order || (output->encoding.is_used && !has_offsets(output)) ||
        writer->held_bytes > most_parked_bytes(writer) || writer->worker->status != WM_OK)
        return false;
    pthread_mutex_lock(&output->exec->lock);
    wm__unit_writer *copy = series_of(writer)->turn != writer->turn ? malloc(sizeof *copy) : NULL;
    if (copy) {
        *copy = *writer;
        copy->unit = writer->worker->unit;
        copy->next = output->parked;
        output->parked = copy;
        writer->worker->has_parked = true;
    }
    pthread_mutex_unlock(&output->exec->lock);
    return copy;
}

void wm__unit_writer_finish(wm__unit_writer *writer) {
    wm__part_series *written = writer->own_series;
    encode_chunks(writer);
    if (written) {
        flush(writer, false);
        writer->own_series = NULL;
        WM__DO(wm__lane_of(writer->worker, WM__PRIMARY), place_own_part(writer, written));
        free(written);
    }
    writer->held_bytes += writer->spool ? wm__scratch_bytes(writer->spool) : 0;
    if (writer->spool || !park(writer)) {
        flush(writer, true);
        wm__scratch_close(writer->spool);
        wm__buffer_free(&writer->chunks.buffer);
    }
    if (writer->worker->has_parked)
        write_parked(writer->output, writer->worker, most_parked_bytes(writer));
}

void wm__write_waiting_rows(wm__worker *worker, void *context) {
    wm__run_output *output = context;
    while (wm__take_unit(worker, WM__SIZE(output->waiting.texts))) {
        const wm__waiting_text *place = output->waiting.texts.items + worker->unit;
        wm__lane *lane = wm__lane_of(worker, WM__CPU_FALLBACK);
        wm__unit_writer writer = {output, worker, place->series, place->turn,
                                  .block = place->block};
        wm__buffer text = {0};
        WM__DO(lane, wm__read_waiting_text(&output->waiting, place, &text));
        append_text(lane, &writer, &text);
        wm__buffer_free(&text);
        wm__unit_writer_finish(&writer);
        wm__end_unit(worker);
    }
}
