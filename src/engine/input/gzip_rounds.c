#include "engine/input/gzip_rounds.h"

#include "engine/exec/exec.h"
#include "format/codecs/gzip/header.h"

#include <inttypes.h>
#include <stdlib.h>
#include <zlib.h>

enum { CHUNK_TEXT_BYTES = 128 << 10, WINDOW_BYTES = WM__DEFLATE_WINDOW * sizeof(uint16_t) };
// A GPU copies long matches slowly, and the host copies them fastest.
enum { MOST_RATIO = 32 };
enum { MOST_SHORT_ROUNDS = 2, FULL_ROUNDS_PER_SHORT = 4 };

// The pieces that count, in their order.
typedef struct {
    WM__ARRAY(uint64_t) tails, offsets;
    uint64_t end_bit, bytes;
    bool ends_member;
    wm__inflate_result obstacle; // Of the chunk after them.
} chain;

static uint64_t most_strides(const wm__gzip_rounds *rounds) {
    return wm__divide_up(rounds->round_bytes, CHUNK_TEXT_BYTES);
}

static uint64_t groups_of(uint64_t pieces) {
    return wm__divide_up(pieces, WM__PIECES_PER_GROUP);
}

// ---- The file ----

// Goes to the first block of the member at `offset`, if there is one.
static wm_status begin_member(wm__gzip_rounds *rounds, uint64_t offset) {
    char bytes[16 << 10];
    wm__decoding head;
    size_t header_bytes;
    do {
        const size_t size = wm__min(sizeof bytes, rounds->file.input.size - offset);
        WM__TRY(wm__reader_read(&rounds->file, offset, bytes, size));
        head = (wm__decoding){.in = {bytes, size}};
        wm__skip_padding(&head);
        offset += size - head.in.size;
    } while (head.in.data != bytes);
    rounds->has_ended = !head.in.size;
    if (rounds->has_ended)
        return WM_OK;
    rounds->has_given_up |= wm__measure_gzip_header(head.in, &header_bytes) || !header_bytes;
    rounds->bit = 8 * (offset + (rounds->has_given_up ? 0 : header_bytes));
    rounds->member_bytes = rounds->member_crc = 0;
    return WM_OK;
}

// The text has been used by now, so a wrong one must end the run.
static wm_status end_member(wm__gzip_rounds *rounds) {
    char trailer[WM__GZIP_TRAILER_BYTES];
    const uint64_t end = wm__divide_up(rounds->bit, 8) + sizeof trailer;
    if (end > rounds->file.input.size) {
        rounds->has_given_up = true;
        return WM_OK;
    }
    WM__TRY(wm__reader_read(&rounds->file, end - sizeof trailer, trailer, sizeof trailer));
    if (wm__load_little(trailer, 4) == rounds->member_crc &&
        wm__load_little(trailer + 4, 4) == (uint32_t)rounds->member_bytes)
        return begin_member(rounds, end);
    const wm_status status = wm__fail_damaged("gzip data", WM__BAD_TRAILER);
    return wm__fail(status, "%s, byte %" PRIu64 ": %s", rounds->file.input.path, end,
                    wm_last_error());
}

typedef struct {
    wm__reader *file;
    uint64_t offset;
} file_cursor;

static wm_status read_next(void *context, char *to, size_t size) {
    file_cursor *from = context;
    from->offset += size;
    return wm__reader_read(from->file, from->offset - size, to, size);
}

static uint64_t input_goal(const wm__gzip_rounds *rounds) {
    return (uint64_t)((double)rounds->round_bytes / (rounds->ratio > 1.5 ? rounds->ratio : 1.5));
}

static void load_span(wm__lane *lane, wm__gzip_rounds *rounds, wm__gzip_span *span,
                      uint64_t start) {
    const uint64_t left = rounds->file.input.size - start;
    // Rounds of the same size take the least time, since each lasts as long as a chunk.
    const uint64_t own = wm__divide_up(left, wm__divide_up(left, input_goal(rounds)));
    span->start = start;
    span->end = start + own;
    span->size = wm__min(own + WM__MOST_CHUNK_BYTES, left);
    wm__upload_from(lane, span->bytes, span->size, read_next, &(file_cursor){&rounds->file, start});
}

static void reach_span(wm__lane *lane, wm__gzip_rounds *rounds) {
    const uint64_t byte = rounds->bit / 8;
    const wm__gzip_span spent = rounds->span;
    if (byte < spent.end)
        return;
    rounds->span = rounds->next_span;
    rounds->next_span = spent;
    if (byte >= rounds->span.end)
        load_span(lane, rounds, &rounds->span, byte);
}

// ---- A round ----

// Returns the bit of the file at which the round's input starts.
static uint64_t plan_round(wm__gzip_rounds *rounds) {
    const wm__gzip_span *span = &rounds->span;
    wm__gzip_round *round = &rounds->round;
    const uint64_t skipped = (rounds->bit / 8 - span->start) / 8 * 8, start = span->start + skipped;
    const uint64_t left = span->end - start, goal = input_goal(rounds);
    const uint64_t bytes = left > goal / 4 * 5 ? goal : left;
    const uint64_t strides = wm__divide_up(bytes * most_strides(rounds), goal);
    round->in = (wm__bit_reader){(const uint8_t *)span->bytes + skipped, span->size - skipped,
                                 rounds->bit - 8 * start};
    round->end_bit = 8 * bytes;
    round->starts_member = !rounds->member_bytes;
    round->stride_bytes = (uint32_t)wm__divide_up(bytes, wm__min(strides, most_strides(rounds)));
    round->nstrides = (uint32_t)wm__divide_up(bytes, round->stride_bytes);
    return 8 * start;
}

// The next span crosses the link meanwhile.
static void inflate_chunks(wm__lane *lane, wm__gzip_rounds *rounds) {
    const wm__gzip_round *round = &rounds->round;
    const uint64_t end = rounds->span.end;
    wm__acquire_stream(lane);
    wm__zero(lane, round->spares_taken, sizeof *round->spares_taken);
    WM__LAUNCH(lane, guess_blocks, round->nstrides, *round);
    wm__release_stream(lane);
    wm__launch_aside(lane, wm__kernel_inflate_chunks, round->nstrides, round);
    if (rounds->next_span.end <= end && end < rounds->file.input.size)
        load_span(lane, rounds, &rounds->next_span, end);
    wm__wait_for_launch(lane);
    wm__download_to(lane, rounds->results, round->pieces, round->npieces * sizeof *round->pieces);
}

// A chunk counts only if the one before it has ended exactly where it starts.
static bool add_chunk(const wm__gzip_rounds *rounds, chain *counted) {
    const wm__gzip_piece *pieces = rounds->results;
    const uint64_t stride = counted->end_bit / 8 / rounds->round.stride_bytes;
    if (counted->ends_member || counted->end_bit >= rounds->round.end_bit ||
        pieces[stride].start_bit != counted->end_bit ||
        (counted->obstacle = pieces[stride].result) != WM__INFLATED)
        return false;
    uint64_t bytes = pieces[stride].bytes;
    for (uint32_t i = pieces[stride].next; i; i = pieces[i].next)
        bytes += pieces[i].bytes;
    if (counted->bytes + bytes > 2 * rounds->round_bytes) {
        counted->obstacle = WM__LACKS_ROOM;
        return false;
    }
    uint64_t i = stride;
    do {
        WM__PUSH(counted->tails, i * WM__PIECE_SYMBOLS + pieces[i].bytes);
        counted->bytes += pieces[i].bytes;
        WM__PUSH(counted->offsets, counted->bytes);
    } while ((i = pieces[i].next));
    counted->end_bit = pieces[stride].end_bit;
    counted->ends_member = pieces[stride].ends_member;
    return true;
}

static const uint64_t *upload_numbers(wm__lane *lane, wm__blocks *memory, const wm__buffer *from) {
    WM__DO(lane, wm__buffer_status(from));
    uint64_t *numbers = wm__listed_memory(lane, memory, from->size);
    wm__upload(lane, numbers, from->data, from->size);
    return numbers;
}

// Windows are passed on within each group of pieces, and then from group to group. Returns the CRC.
static uint32_t resolve(wm__lane *lane, const wm__gzip_rounds *rounds, chain *counted, char *text) {
    const uint64_t npieces = WM__SIZE(counted->tails), ngroups = groups_of(npieces);
    wm__blocks memory = {0};
    uint32_t crc = 0;
    for (uint64_t group = 1; group < ngroups; group++)
        WM__PUSH(counted->tails, (group * (WM__PIECES_PER_GROUP + 1) - 1) * WM__DEFLATE_WINDOW);
    const uint64_t *tails = upload_numbers(lane, &memory, &counted->tails.buffer);
    const uint64_t *offsets = upload_numbers(lane, &memory, &counted->offsets.buffer);
    wm__acquire_stream(lane);
    uint32_t *sum = wm__stream_zeros(lane, sizeof *sum);
    if (wm__ok(lane)) {
        WM__LAUNCH(
            lane, pass_windows, ngroups,
            {rounds->round.symbols, tails, npieces, WM__PIECES_PER_GROUP, rounds->piece_windows});
        WM__LAUNCH(
            lane, pass_windows, 1,
            {rounds->piece_windows, tails + npieces, ngroups - 1, ngroups, rounds->group_windows});
        WM__LAUNCH(lane, resolve_markers, wm__divide_up(counted->bytes, WM__RESOLVED_BYTES),
                   {rounds->round.symbols, rounds->piece_windows, rounds->group_windows, tails,
                    offsets, npieces, (uint64_t *)text});
        WM__LAUNCH(lane, sum_crc, wm__divide_up(counted->bytes, WM__SUMMED_BYTES),
                   {(const uint64_t *)text, counted->bytes, sum});
    }
    wm__read(lane, &crc, sum, sizeof crc);
    wm__release_stream(lane);
    wm__give_back_since(&memory, 0);
    wm__buffer_free(&memory.buffer);
    return crc;
}

// A round that ends early has wasted the rest of its work.
static void judge_round(wm__gzip_rounds *rounds, const chain *counted) {
    const wm__gzip_round *round = &rounds->round;
    const uint64_t bits = counted->end_bit - round->in.bit;
    const bool is_full = counted->end_bit >= round->end_bit / 4 * 3;
    if (counted->obstacle == WM__LACKS_ROOM)
        rounds->ratio *= 2;
    else if (is_full)
        rounds->ratio = 8 * (double)counted->bytes / (double)bits;
    rounds->full_rounds += is_full;
    rounds->short_rounds += !is_full;
    const bool is_stuck = !bits && counted->obstacle != WM__LACKS_ROOM;
    const bool has_short_members =
        counted->ends_member && !rounds->full_rounds && bits < round->end_bit / 8;
    rounds->has_given_up =
        is_stuck || has_short_members || rounds->ratio > MOST_RATIO ||
        rounds->short_rounds > MOST_SHORT_ROUNDS + rounds->full_rounds / FULL_ROUNDS_PER_SHORT;
}

static void add_text(wm__gzip_rounds *rounds, uint32_t crc, uint64_t bytes) {
    rounds->member_crc = (uint32_t)crc32_combine(rounds->member_crc, crc, (z_off_t)bytes);
    rounds->text_crc = (uint32_t)crc32_combine(rounds->text_crc, crc, (z_off_t)bytes);
    rounds->member_bytes += bytes;
    rounds->text_bytes += bytes;
}

uint64_t wm__inflate_round(wm__lane *lane, wm__gzip_rounds *rounds, char *text) {
    WM__DOING(WM__DECODING);
    if (rounds->bit >= 8 * rounds->file.input.size) {
        rounds->has_given_up = true;
        return 0;
    }
    reach_span(lane, rounds);
    const uint64_t first_bit = plan_round(rounds);
    inflate_chunks(lane, rounds);
    if (!wm__ok(lane))
        return 0;
    chain counted = {.end_bit = rounds->round.in.bit};
    WM__PUSH(counted.offsets, 0);
    while (add_chunk(rounds, &counted))
        continue;
    if (counted.bytes)
        add_text(rounds, resolve(lane, rounds, &counted, text), counted.bytes);
    judge_round(rounds, &counted);
    rounds->bit = first_bit + counted.end_bit;
    if (counted.ends_member)
        WM__DO(lane, end_member(rounds));
    wm__buffer_free(&counted.tails.buffer);
    wm__buffer_free(&counted.offsets.buffer);
    return counted.bytes;
}

// ---- Memory ----

// It comes from the budget for runs, which can go elsewhere.
void *wm__gzip_memory(wm__lane *lane, wm__gzip_rounds *rounds, size_t bytes) {
    wm__block block = {0};
    rounds->has_given_up = rounds->has_given_up ||
                           !wm__reserve(&rounds->memory.buffer, sizeof block) ||
                           wm__pool_take(&lane->executor->device->kept, bytes, &block) != WM_OK;
    if (block.at)
        WM__PUSH(rounds->memory, block);
    return block.at;
}

void wm__open_gzip_rounds(wm__lane *lane, wm__gzip_rounds *rounds, const wm__input *input,
                          uint64_t round_bytes, double ratio) {
    wm__gzip_round *round = &rounds->round;
    *rounds = (wm__gzip_rounds){.round_bytes = round_bytes, .ratio = 1};
    const uint64_t span_bytes = input_goal(rounds) + WM__MOST_CHUNK_BYTES + WM__BIT_READER_PADDING;
    const uint64_t npieces = most_strides(rounds) * 3 / 2 + 2, ngroups = groups_of(npieces);
    rounds->ratio = ratio;
    rounds->has_given_up = ratio > MOST_RATIO;
    round->npieces = (uint32_t)npieces;
    round->symbols = wm__gzip_memory(lane, rounds, npieces * WM__PIECE_SYMBOLS * sizeof(uint16_t));
    round->pieces = wm__gzip_memory(lane, rounds, npieces * sizeof *round->pieces);
    round->spares_taken = wm__gzip_memory(lane, rounds, sizeof *round->spares_taken);
    rounds->piece_windows = wm__gzip_memory(lane, rounds, (npieces + ngroups) * WINDOW_BYTES);
    rounds->group_windows = wm__gzip_memory(lane, rounds, ngroups * WINDOW_BYTES);
    rounds->span.bytes = wm__gzip_memory(lane, rounds, span_bytes);
    rounds->next_span.bytes = wm__gzip_memory(lane, rounds, span_bytes);
    if (rounds->has_given_up)
        return;
    rounds->results = malloc(npieces * sizeof *rounds->results);
    WM__DO(lane, wm__allocated(rounds->results));
    WM__DO(lane, wm__reader_open(&rounds->file, input));
    WM__DO(lane, begin_member(rounds, 0));
    wm__acquire_stream(lane);
    WM__LAUNCH(lane, write_markers, npieces * WM__DEFLATE_WINDOW, {round->symbols});
    wm__release_stream(lane);
}

void wm__close_gzip_rounds(wm__gzip_rounds *rounds) {
    wm__reader_close(&rounds->file);
    wm__give_back_since(&rounds->memory, 0);
    wm__buffer_free(&rounds->memory.buffer);
    free(rounds->results);
}
