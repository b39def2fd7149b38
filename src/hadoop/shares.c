/* Hadoop's splits: a share of S to S + L has the lines that start after S, up to S + L. */
#include "format/cut.h"
#include "hadoop/feeder.h"

#include <stdlib.h>

typedef struct {
    const wm__run_inputs *run_inputs;
    wm__share_size size;
    wm__buffer *shares;
} sharing;

static wm_status add_share(sharing *all, const wm__input *input, uint64_t start, uint64_t end) {
    wm__share share = {wm__copy_input(input), start, end};
    return share.input && wm__append(all->shares, &share, sizeof share)
               ? WM_OK
               : (free(share.input), wm__fail_memory());
}

// A last share may be a tenth larger than the others.
static bool is_worth_cutting(const sharing *all, uint64_t bytes) {
    return bytes > all->size.bytes && bytes - all->size.bytes > all->size.bytes / 10;
}

// `*cut` is 0 if no record ends near `edge`.
static wm_status find_cut(const wm__run_inputs *run_inputs, wm__source *source, uint64_t edge,
                          uint64_t *cut) {
    const wm__text_format *format = &run_inputs->splitter.format;
    *cut = 0;
    if (edge < source->position)
        return WM_OK;
    // Which matches of a delimiter count can be told only by looking back.
    if (format->delimiter_bytes)
        return wm__find_last_end(source, format, edge, cut, &(bool){false});
    uint64_t start = source->position;
    source->position = edge;
    wm_status status =
        wm__find_first_end(source, format, run_inputs->exec->settings.record_bytes, cut);
    source->position = start;
    return status;
}

static wm_status cut_file(sharing *all, wm__source *source, uint64_t *start) {
    const wm__input *input = source->input;
    for (uint64_t edge = 0, cut; is_worth_cutting(all, input->size - edge);) {
        WM__TRY(find_cut(all->run_inputs, source, edge += all->size.bytes, &cut));
        if (cut > source->position && cut < input->size) {
            WM__TRY(add_share(all, input, *start, cut));
            *start = source->position = cut;
        }
    }
    return WM_OK;
}

static wm_status cut_by_lines(sharing *all, wm__source *source, uint64_t *start) {
    const wm__input *input = source->input;
    const uint64_t most = all->run_inputs->exec->settings.record_bytes;
    if (source->is_decoded || source->encoding || input->payload.start)
        return wm__fail(WM_EINPUT,
                        "NLineInputFormat cuts only plain text, unlike %s; unpack it, or leave out "
                        "-inputformat",
                        input->path);
    for (uint64_t lines = 1, end;; lines++) {
        WM__TRY(wm__find_first_end(source, &all->run_inputs->splitter.format, most, &end));
        if (!end || end >= input->size)
            return WM_OK;
        source->position = end;
        if (lines % all->size.lines == 0) {
            WM__TRY(add_share(all, input, *start, end));
            *start = end;
        }
    }
}

static wm_status share_out(sharing *all, const wm__input *input) {
    uint64_t start = 0;
    if (all->size.lines && !input->size)
        return WM_OK;
    if (all->size.lines || is_worth_cutting(all, input->size)) {
        wm__source source;
        wm_status status = wm__source_open(
            &source, input,
            (wm__reading){WM__READ_TEXT, 1, WM__MIB, all->run_inputs->exec->settings.record_bytes,
                          &all->run_inputs->exec->stop, .window_bytes = UINT64_MAX});
        if (status == WM_OK && (all->size.lines || !source.in_order))
            status = (all->size.lines ? cut_by_lines : cut_file)(all, &source, &start);
        wm__source_close(&source);
        WM__TRY(status);
    }
    return add_share(all, input, start, UINT64_MAX);
}

wm_status wm__share_out(const wm__run_inputs *run_inputs, wm__input_cursor *inputs,
                        wm__share_size size, wm__buffer *shares) {
    sharing all = {run_inputs, size, shares};
    wm_status status = WM_OK;
    while (status == WM_OK && inputs->next != inputs->end)
        if ((status = wm__next_input(inputs)) == WM_OK)
            status = share_out(&all, &inputs->input);
    return status;
}

void wm__shares_free(wm__buffer *shares) {
    WM__EACH (wm__share, share, *shares)
        free(share->input);
    wm__buffer_free(shares);
}

uint64_t wm__share_bytes(const wm__share *share) {
    return wm__min(share->end, share->input->size) - share->start;
}
