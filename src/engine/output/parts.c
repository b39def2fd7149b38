#include "engine/output/parts.h"

#include "base/files.h"
#include "engine/run/run.h"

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

typedef struct wm__chain {
    uint64_t turn, part_bytes;
    uint32_t part, block;
} chain;

typedef struct {
    wm__lane *lane;
    const char *bytes;
    uint64_t size;
    wm__block owned;
} chunk;

typedef struct {
    wm_run *run;
    int fd;
    int64_t offset;
    wm__scratch *held;
    char path[PATH_MAX];
} destination;

static bool has_chain_per_part(const wm_run *run) {
    return run->reducers && run->parts.target == WM__TO_FOLDER;
}

wm_status wm__parts_init(wm_run *run) {
    for (uint32_t part = 0; part < (has_chain_per_part(run) ? run->reducers : 1); part++)
        wm__append(&run->parts.chains, &(chain){.part = part}, sizeof(chain));
    return wm__buffer_status(&run->parts.chains);
}

uint32_t wm__chain_of(const wm_run *run, uint32_t part) {
    return has_chain_per_part(run) ? part : 0;
}

wm_status wm__name_part(const wm_run *run, const char *folder, uint32_t part, char *name) {
    const char *kind = run->parts.has_old_names ? "" : run->info.groups ? "r-" : "m-";
    return wm__format_path(name, "%s%spart-%s%05u%s", folder, *folder ? "/" : "", kind, part,
                           run->encoding.suffix);
}

static wm_status open_part(wm_run *run, uint32_t part, destination *file) {
    char name[PATH_MAX];
    WM__TRY(wm__name_part(run, "", part, name));
    return wm__output_open(run->parts.output, name, &file->fd, file->path);
}

wm_status wm__write_standard_output(wm_run *run, const char *bytes, size_t size, bool is_last) {
    wm__buffer sealed = {0};
    wm_status status = run->recipients ? wm__encrypt(&run->parts.sealer, run->recipients, bytes,
                                                     size, is_last, &sealed)
                                       : WM_OK;
    if (status == WM_OK)
        status =
            wm__write_all(STDOUT_FILENO, "standard output", run->recipients ? sealed.data : bytes,
                          run->recipients ? sealed.size : size, WM__AT_END);
    wm__buffer_free(&sealed);
    return status;
}

// While a sum may yet turn out not to fit, text for standard output waits in a temporary file.
static wm_status print_or_withhold(wm_run *run, const char *bytes, size_t size) {
    wm__scratch **withheld = &run->parts.withheld;
    if (!*withheld && wm__all_sums_fit(&run->sums))
        return wm__write_standard_output(run, bytes, size, false);
    if (!*withheld)
        WM__TRY(wm__scratch_open(wm__temp_dir(run), run->disk.is_secret, withheld));
    return wm__scratch_write(*withheld, bytes, size, WM__AT_END);
}

static wm_status print_text(void *run, const wm__source *source, const char *text, size_t *size) {
    (void)source;
    return wm__write_standard_output(run, text, *size, false);
}

wm_status wm__finish_standard_output(wm_run *run, wm__scratch *rest) {
    if (rest) {
        const wm__input text = {"the output", wm__scratch_bytes(rest), .scratch = rest};
        WM__TRY(wm__read_through(&text, (wm__reading){WM__READ_RAW, .stop = &run->stop}, print_text,
                                 run));
    }
    return wm__write_standard_output(run, "", 0, true);
}

static wm_status write_next(void *context, const char *bytes, size_t size) {
    WM__DOING(WM__WRITING);
    destination *file = context;
    const int64_t offset = file->offset;
    file->offset += offset == WM__AT_END ? 0 : (int64_t)size;
    switch (file->run->parts.target) {
    case WM__TO_FOLDER:
        return file->held ? wm__scratch_write(file->held, bytes, size, offset)
                          : wm__write_all(file->fd, file->path, bytes, size, offset);
    case WM__TO_STANDARD_OUTPUT:
        return print_or_withhold(file->run, bytes, size);
    default:
        return wm__scratch_write(file->run->result->file, bytes, size, offset);
    }
}

// The text is only this rank's share of one file.
static bool is_piece(const wm_run *run) {
    return run->team && run->parts.target != WM__TO_FOLDER;
}

// In the chain's turn. A file starts with the header.
static wm_status append_encoded(wm_run *run, chain *own, const char *folder,
                                const wm__buffer *bytes) {
    const wm__buffer *header = &run->encoding.header;
    char name[PATH_MAX];
    size_t header_bytes = own->part_bytes || is_piece(run) ? 0 : header->size;
    own->part_bytes += *folder ? 0 : header_bytes + bytes->size;
    run->totals.bytes_written += header_bytes + bytes->size;
    if (run->parts.target == WM__TO_FOLDER) {
        WM__TRY(wm__name_part(run, folder, own->part, name));
        WM__TRY(header_bytes
                    ? wm__output_append(run->parts.output, name, header->data, header_bytes)
                    : WM_OK);
        return wm__output_append(run->parts.output, name, bytes->data, bytes->size);
    }
    destination file = {run, .offset = WM__AT_END};
    WM__TRY(write_next(&file, header->data, header_bytes));
    return write_next(&file, bytes->data, bytes->size);
}

static wm_status create_empty(wm_run *run, chain *part) {
    wm__buffer nothing = {0};
    if (run->settings.is_lazy)
        return WM_OK;
    wm_status status = wm__encode_nothing(run, &nothing);
    if (status == WM_OK)
        status = append_encoded(run, part, "", &nothing);
    wm__buffer_free(&nothing);
    return status;
}

wm_status wm__ensure_first_part(wm_run *run, bool is_claimed) {
    char name[PATH_MAX];
    WM__TRY(wm__name_part(run, "", 0, name));
    // A job that names its outputs may have written only into subfolders.
    return (run->parts.only_appends ? is_claimed
                                    : faccessat(run->parts.output->staging_fd, name, F_OK, 0) == 0)
               ? WM_OK
               : create_empty(run, &(chain){0});
}

static void end_stretch(wm_run *run, const chain *own) {
    if (run->parts.stretches.size)
        ((wm__stretch_of_text *)wm__buffer_end(&run->parts.stretches))[-1].end = own->part_bytes;
}

wm_status wm__parts_finish(wm_run *run) {
    const unsigned rank = wm__seat_in(run->team).rank;
    wm_data *result = run->result;
    chain *chains = (chain *)run->parts.chains.data;
    if (has_chain_per_part(run)) {
        for (uint32_t part = wm__first_part_of(run, rank); part < wm__first_part_of(run, rank + 1);
             part++)
            WM__TRY(chains[part].part_bytes ? WM_OK : create_empty(run, &chains[part]));
    } else if (!run->team && !chains->part_bytes &&
               (run->parts.target == WM__TO_FOLDER || run->encoding.is_used)) {
        WM__TRY(create_empty(run, chains));
    }
    end_stretch(run, chains);
    if (run->parts.target == WM__TO_STANDARD_OUTPUT)
        WM__TRY(wm__finish_standard_output(run, run->parts.withheld));
    if (run->info.names_outputs && !rank)
        WM__TRY(wm__output_mark_named(run->parts.output));
    if (run->parts.target == WM__TO_TEXT)
        result->count = result->bytes = run->totals.bytes_written,
        result->is_plain = !run->encoding.is_used;
    if (run->parts.target == WM__TO_PAIRS)
        wm__sort_runs((wm__batch *)result->batches.data, WM__LENGTH(result->batches, wm__batch));
    return wm__buffer_status(&run->parts.stretches);
}

wm__text wm__collect_text(const wm__attempt *attempt) {
    wm__lane *lane = attempt->lane;
    uint64_t pieces = attempt->report.entries;
    wm__text text = {.lane = lane};
    if (!pieces)
        return text;
    wm__log log = wm__scan_log(attempt);
    const void **sources = WM__STEP_ARRAY(lane, const void *, pieces);
    bool are_pairs = lane->worker->run->parts.target == WM__TO_PAIRS;
    if (are_pairs)
        text.batch.offsets.block = wm__dataset_memory(lane, (pieces + 1) * sizeof(uint64_t));
    uint64_t *sizes = are_pairs ? (uint64_t *)text.batch.offsets.block.at
                                : WM__STEP_ARRAY(lane, uint64_t, pieces + 1);
    WM__LAUNCH(lane, arrange_text, pieces, {log, sources, sizes});
    lane->worker->run->totals.lines +=
        are_pairs && !attempt->args.stream
            ? pieces
            : wm__read_number(lane, log.tallies, attempt->args.calls) >> 32;
    text.batch.count = pieces;
    text.batch.pairs.block = wm__concatenate(lane, sources, sizes, pieces, &text.batch.bytes,
                                             are_pairs ? wm__dataset_memory : wm__own_memory);
    text.tallies = log.tallies, text.offsets = sizes;
    return text;
}

wm__position wm__text_before_call(const wm__text *text, uint32_t call) {
    if (!text->batch.bytes)
        return (wm__position){0};
    uint32_t pieces = (uint32_t)wm__read_number(text->lane, text->tallies, call);
    return (wm__position){pieces, wm__read_number(text->lane, text->offsets, pieces)};
}

static chain *chain_of(const wm__printout *printout) {
    chain *shared = (chain *)printout->worker->run->parts.chains.data + printout->chain;
    return printout->own_chain ? printout->own_chain : shared;
}

static void pass_turn(const wm__printout *printout) {
    wm_run *run = printout->worker->run;
    pthread_mutex_lock(&run->lock);
    chain_of(printout)->turn++;
    pthread_cond_broadcast(&run->changed);
    pthread_mutex_unlock(&run->lock);
}

wm_status wm__wait_for_turn(const wm__printout *printout) {
    wm_run *run = printout->worker->run;
    wm_status status;
    pthread_mutex_lock(&run->lock);
    while ((status = wm__check_wanted(printout->worker)) == WM_OK &&
           chain_of(printout)->turn != printout->turn)
        pthread_cond_wait(&run->changed, &run->lock);
    pthread_mutex_unlock(&run->lock);
    return status;
}

static bool cuts_parts(const wm_run *run) {
    return !run->reducers && run->parts.target == WM__TO_FOLDER && !run->info.names_outputs;
}

uint32_t wm__first_block(const wm_run *run) {
    return wm__seat_in(run->team).rank * (WM__MOST_BLOCKS / wm__seat_in(run->team).ranks);
}

// A block of map is one part. After the shuffle, a rank has its share of the numbers.
static bool is_full(const wm_run *run, const chain *own) {
    const unsigned ranks = wm__seat_in(run->team).ranks;
    uint64_t made = own->part - own->block, doublings = made * ranks / PARTS_PER_DOUBLING;
    bool has_numbers = !run->team || (run->info.groups && made + 1 < WM__MOST_BLOCKS / ranks);
    return cuts_parts(run) && has_numbers &&
           own->part_bytes >=
               (run->parts.only_appends ? LEAST_APPENDED_PART_BYTES : LEAST_PART_BYTES)
                   << wm__min(doublings, 32);
}

// In the printout's turn, before it writes.
static void choose_part(wm__printout *printout) {
    wm_run *run = printout->worker->run;
    chain *own = chain_of(printout);
    bool is_noted = run->team && !has_chain_per_part(run);
    bool begins_block = is_noted && (!run->parts.stretches.size || own->block != printout->block);
    if (begins_block || (!printout->begun && is_full(run, own))) {
        end_stretch(run, own);
        own->part = begins_block ? own->block = printout->block : own->part + 1;
        own->part_bytes = is_piece(run) ? own->part_bytes : 0;
        if (is_noted)
            wm__append(&run->parts.stretches, &(wm__stretch_of_text){own->part, own->part_bytes, 0},
                       sizeof(wm__stretch_of_text));
    }
    printout->begun = true;
}

// Waits for the printout's turn, and sets aside room for what it holds.
static wm_status claim_place(wm__printout *printout, uint32_t *part, int64_t *offset) {
    chain *own = chain_of(printout);
    WM__TRY(wm__wait_for_turn(printout));
    if (!printout->held_bytes)
        return WM_OK;
    choose_part(printout);
    *part = own->part, *offset = (int64_t)own->part_bytes;
    own->part_bytes += printout->held_bytes;
    return WM_OK;
}

static void write_chunks(wm__lane *lane, const wm__printout *printout, uint32_t part,
                         int64_t offset) {
    wm_run *run = printout->worker->run;
    bool to_file = run->parts.target == WM__TO_FOLDER && !run->parts.held;
    destination file = {run, .offset = offset,
                        .held = run->parts.held ? run->parts.held[part] : NULL};
    if (to_file && !WM__DO(lane, open_part(run, part, &file)))
        return;
    WM__EACH (const chunk, each, printout->chunks)
        wm__download(each->lane, each->bytes, each->size, write_next, &file);
    if (to_file)
        wm__keep_status(lane, wm__output_close_file(run->parts.output, file.fd, file.path,
                                                    lane->worker->status));
    run->totals.bytes_written += printout->held_bytes;
}

static wm_status append_to_buffer(void *buffer, const char *bytes, size_t size) {
    return wm__allocated(wm__append(buffer, bytes, size));
}

static wm_status choose_part_to_append(wm__printout *printout) {
    wm_run *run = printout->worker->run;
    const chain *own = chain_of(printout), before = *own;
    char name[PATH_MAX];
    choose_part(printout);
    if (own->part == before.part || !before.part_bytes || !run->parts.only_appends ||
        run->parts.target != WM__TO_FOLDER)
        return WM_OK;
    WM__TRY(wm__name_part(run, "", before.part, name));
    return wm__output_end(run->parts.output, name);
}

// Encoding takes longer than writing, so only that happens side by side.
static void write_encoded(wm__lane *lane, wm__printout *printout) {
    wm_run *run = printout->worker->run;
    wm__buffer text = {0}, encoded = {0};
    WM__DO(lane, wm__allocated(wm__reserve(&text, printout->held_bytes)));
    WM__EACH (const chunk, each, printout->chunks)
        wm__download(each->lane, each->bytes, each->size, append_to_buffer, &text);
    WM__DO(lane, wm__encode(run, &text, &encoded));
    WM__DO(lane, wm__wait_for_turn(printout));
    WM__DO(lane, choose_part_to_append(printout));
    WM__EACH (const wm__encoded, each, encoded)
        WM__DO(lane, append_encoded(run, chain_of(printout), each->folder, &each->bytes));
    wm__buffer_free(&text);
    wm__encoded_free(&encoded);
    printout->held_bytes = 0;
}

static void flush(wm__printout *printout, bool last) {
    wm__lane *lane = wm__lane_of(printout->worker, WM__MAIN);
    bool in_order = printout->worker->run->parts.target == WM__TO_STANDARD_OUTPUT;
    uint32_t part = 0;
    int64_t offset = 0;
    if (printout->worker->run->encoding.is_used && printout->held_bytes)
        write_encoded(lane, printout);
    if (WM__DO(lane, claim_place(printout, &part, &offset))) {
        if (last && !in_order)
            pass_turn(printout);
        if (printout->held_bytes)
            write_chunks(lane, printout, part, offset);
        if (last && in_order && wm__ok(lane))
            pass_turn(printout);
    }
    WM__EACH (chunk, each, printout->chunks)
        wm__give_back(&each->owned);
    wm__resize(&printout->chunks, 0);
    printout->held_bytes = 0;
}

// Alone in a chain, the printout always has the turn.
static wm_status begin_own_part(wm__printout *printout) {
    wm_run *run = printout->worker->run;
    if (!printout->wants_own_part || printout->begun || !cuts_parts(run) || run->team ||
        run->parts.only_appends)
        return WM_OK;
    uint64_t number = run->parts.own_parts++;
    if (number >= MOST_OWN_PARTS)
        return WM_OK;
    if (!(printout->own_chain = malloc(sizeof(chain))))
        return wm__fail_memory();
    *printout->own_chain = (chain){printout->turn, 0, FIRST_UNPLACED_PART + (uint32_t)number, 0};
    return WM_OK;
}

// Makes it the latest part of the printout's chain.
static wm_status place_own_part(const wm__printout *printout, const chain *written) {
    const wm_run *run = printout->worker->run;
    chain *shared = chain_of(printout);
    char from[PATH_MAX], to[PATH_MAX];
    WM__TRY(wm__wait_for_turn(printout));
    shared->part += shared->part_bytes > 0, shared->part_bytes = written->part_bytes;
    WM__TRY(wm__name_part(run, "", written->part, from));
    WM__TRY(wm__name_part(run, "", shared->part, to));
    return wm__output_rename(run->parts.output, from, to);
}

static void hold_text(wm__printout *printout, wm__text *text, uint64_t from, uint64_t to,
                      bool last) {
    wm__lane *lane = text->lane;
    wm__block *block = &text->batch.pairs.block;
    chunk added = {lane, to > from ? block->at : NULL, to - from, {0}};
    if (last)
        added.owned = *block, *block = (wm__block){0};
    if (wm__ok(lane) && added.size)
        added.bytes += from, printout->held_bytes += added.size;
    if (!WM__DO(lane, wm__allocated(wm__append(&printout->chunks, &added, sizeof added))))
        wm__give_back(&added.owned);
    if (printout->held_bytes > lane->side->tuning.range_bytes * 3 / 2) {
        WM__DO(lane, begin_own_part(printout));
        flush(printout, false);
    }
}

void wm__print(wm__printout *printout, wm__text *text, wm__position from, const wm__position *to) {
    wm__position end = to ? *to : (wm__position){text->batch.count, text->batch.bytes};
    if (printout->worker->run->parts.target != WM__TO_PAIRS) {
        hold_text(printout, text, from.byte, end.byte, !to);
        return;
    }
    text->batch.split = (uint64_t)printout->block << TURN_BITS | printout->turn,
    text->batch.sequence = printout->batches_kept++;
    wm__keep_pairs(text->lane, &text->batch, from, end, !to);
    if (!to)
        wm__batch_free(&text->batch);
}

void wm__print_log(wm__attempt *attempt) {
    wm__text text = wm__collect_text(attempt);
    wm__leave(attempt->lane);
    wm__print(attempt->context, &text, (wm__position){0}, NULL);
}

void wm__printout_finish(wm__printout *printout) {
    chain *written = printout->own_chain;
    if (written) {
        flush(printout, false);
        printout->own_chain = NULL;
        WM__DO(wm__lane_of(printout->worker, WM__MAIN), place_own_part(printout, written));
        free(written);
    }
    flush(printout, true);
    wm__buffer_free(&printout->chunks);
}
