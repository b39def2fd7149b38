#include "engine/input/device_text.h"

#include "engine/exec/exec.h"
#include "engine/input/gzip_rounds.h"
#include "format/codecs/codecs.h"

#include <isa-l/crc.h>
#include <stdlib.h>

// A round lasts as long as one chunk, so all readers' rounds together should fill a large GPU.
#define ALL_ROUNDS_BYTES (896 * WM__MIB)
#define MOST_ROUND_BYTES (448 * WM__MIB)
#define LEAST_ROUND_BYTES (16 * WM__MIB)
// The host takes over at a longer record.
#define MOST_LEFT_BYTES (64 * WM__MIB)
enum { SAMPLE_BYTES = 256 << 10, LEAST_FILE_BYTES = 4 << 20 };
// After so many more files that the GPU gave up than it finished, no more are tried.
enum { MOST_MISSES = 2 };

typedef struct {
    wm__outside_text outside;
    wm__splitter *splitter;
    wm__gzip_rounds rounds;
    // A round goes to `round_text`, and what is left of the earlier ones is moved to just before.
    char *round_text;
    uint64_t round_start, most_left;
    wm__buffer seen; // On the host.
    uint64_t seen_start;
} device_text;

static wm__lane *lane_of(const device_text *text) {
    return wm__lane_of(text->splitter->worker, WM__PRIMARY);
}

static char *address_of(const device_text *text, uint64_t offset) {
    return text->round_text + ((int64_t)offset - (int64_t)text->round_start);
}

static void close_text(wm__source *source) {
    device_text *text = (device_text *)source->outside;
    wm__totals *totals = &text->splitter->exec->totals;
    totals->inflated_bytes += text->rounds.text_bytes;
    totals->inflating_misses += text->rounds.has_ended ? -1 : text->rounds.has_given_up;
    wm__close_gzip_rounds(&text->rounds);
    wm__buffer_free(&text->seen);
    free(text);
    source->outside = NULL;
}

// The device's last member has not been held to its CRC, so the host's text vouches for it.
static wm_status hand_back(wm__source *source) {
    const device_text *text = (const device_text *)source->outside;
    const uint64_t position = source->position, size = text->rounds.text_bytes;
    const uint32_t their_crc = text->rounds.text_crc;
    const wm__input *input = &text->splitter->inputs.input;
    const wm__reading how = source->how;
    uint32_t crc = 0;
    wm__source_close(source);
    WM__TRY(wm__source_open(source, input, how));
    for (uint64_t at = 0, end; at < wm__max(size, position); at = end) {
        const char *bytes;
        source->position = wm__min(at, position);
        end = wm__min(at + WM__MIB, at < size ? size : position);
        if (*source->how.stop)
            return wm__fail(WM_ESTOPPED, "the run was stopped");
        WM__TRY(wm__source_reach(source, &end));
        if (end == at)
            break;
        WM__TRY(wm__source_view(source, at, end, &bytes));
        if (at < size)
            crc = crc32_gzip_refl(crc, (const unsigned char *)bytes, end - at);
    }
    source->position = position;
    return crc == their_crc
               ? WM_OK
               : wm__fail(
                     WM_EDEVICE,
                     "%s: the GPU inflated other text than the CPU does; check the GPU, or use "
                     "--backend cpu",
                     source->input->path);
}

// By way of other memory, since the two places may overlap.
static void move_leftover(wm__lane *lane, device_text *text, uint64_t bytes) {
    const char *from = address_of(text, text->rounds.text_bytes) - bytes;
    wm__acquire_stream(lane);
    char *between = wm__stream_memory(lane, bytes);
    wm__copy_within(lane, between, from, bytes);
    wm__copy_within(lane, text->round_text - bytes, between, bytes);
    wm__release_stream(lane);
    text->round_start = text->rounds.text_bytes;
}

static wm_status reach(wm__source *source, uint64_t *end) {
    device_text *text = (device_text *)source->outside;
    wm__gzip_rounds *rounds = &text->rounds;
    wm__lane *lane = lane_of(text);
    while (rounds->text_bytes < *end && !rounds->has_ended && wm__ok(lane)) {
        const uint64_t left = rounds->text_bytes - wm__min(source->position, rounds->text_bytes);
        rounds->has_given_up |= left > text->most_left;
        if (rounds->has_given_up) {
            WM__TRY(hand_back(source));
            return wm__source_reach(source, end);
        }
        move_leftover(lane, text, wm__max(left, WM__DEFLATE_WINDOW));
        wm__inflate_round(lane, rounds, text->round_text);
        text->outside.bytes_read = rounds->has_ended ? source->input->size : rounds->bit / 8;
    }
    *end = wm__min(*end, rounds->text_bytes);
    return lane->worker->status;
}

static wm_status view(wm__source *source, uint64_t start, uint64_t end, const char **bytes) {
    device_text *text = (device_text *)source->outside;
    wm__lane *lane = lane_of(text);
    if (start < text->seen_start || end > text->seen_start + text->seen.size) {
        wm__resize(&text->seen, 0);
        WM__TRY(wm__allocated(wm__reserve(&text->seen, end - start)));
        wm__download_to(lane, text->seen.data, address_of(text, start), end - start);
        wm__resize(&text->seen, end - start);
        text->seen_start = start;
    }
    *bytes = wm__buffer_text(&text->seen) + (start - text->seen_start);
    return lane->worker->status;
}

wm_status wm__take_device_text(wm__source *source, uint64_t end, wm__block *block) {
    const device_text *text = (const device_text *)source->outside;
    wm__lane *lane = lane_of(text);
    *block = wm__own_memory(lane, end - source->position);
    wm__acquire_stream(lane);
    wm__copy_within(lane, block->at, address_of(text, source->position), end - source->position);
    wm__release_stream(lane);
    source->position = end;
    if (!wm__ok(lane))
        wm__give_back(block);
    return lane->worker->status;
}

// 0 if the host should inflate the file.
static uint64_t choose_round_bytes(const wm__splitter *splitter) {
    const wm__exec *exec = splitter->exec;
    const wm__device *device = exec->executors[WM__PRIMARY].device;
    const uint64_t size = splitter->source.input->size;
    if (exec->settings.test.round_bytes)
        return exec->settings.test.round_bytes;
    if (device->backend->is_host || size < LEAST_FILE_BYTES ||
        exec->totals.inflating_misses > MOST_MISSES)
        return 0;
    const uint64_t allowed = device->kept.budget / 2 / (WM__HELD_PER_ROUND_BYTE + 3);
    const uint64_t bytes =
        wm__min(ALL_ROUNDS_BYTES, allowed) / wm__readers_like(splitter, splitter->source.input);
    return bytes < LEAST_ROUND_BYTES ? 0 : wm__min(wm__min(bytes, MOST_ROUND_BYTES), 8 * size);
}

wm_status wm__try_device_text(wm__splitter *splitter) {
    wm__source *source = &splitter->source;
    const wm__text_format *format = &splitter->source_format;
    if (wm__only_codec(source) != &wm__gzip || !wm__is_lines(format) || wm__is_counted(format) ||
        wm__records_left(splitter) != WM__UNSET)
        return WM_OK;
    const uint64_t round_bytes = choose_round_bytes(splitter);
    uint64_t sampled = source->position + SAMPLE_BYTES;
    WM__TRY(round_bytes ? wm__source_reach(source, &sampled) : WM_OK);
    if (!round_bytes || source->at_end)
        return WM_OK;
    const double ratio =
        (double)(source->window_start + source->window.size) / (double)source->encoded_start;
    device_text *text = malloc(sizeof *text);
    WM__TRY(wm__allocated(text));
    *text = (device_text){{reach, view, close_text, source->encoded_start},
                          splitter,
                          .most_left = wm__round_up(wm__min(round_bytes, MOST_LEFT_BYTES), 8)};
    source->outside = &text->outside;
    wm__lane *lane = lane_of(text);
    wm__open_gzip_rounds(lane, &text->rounds, source->input, round_bytes, ratio);
    char *memory = wm__gzip_memory(lane, &text->rounds,
                                   text->most_left + 2 * round_bytes + WM__RESOLVED_BYTES);
    text->round_text = memory ? memory + text->most_left : NULL;
    return lane->worker->status;
}
