#include "format/codecs/layers.h"

#include "base/trace.h"
#include "format/codecs/batch.h"
#include "format/codecs/codecs.h"

#include <inttypes.h>
#include <stddef.h>
#include <stdlib.h>

enum { READ_BYTES = 1 << 18 };

typedef struct wm__layer {
    struct wm__layer *below; // NULL for the file.
    wm__buffer input;        // `decoding.in` is its end.
    uint64_t input_start;
    bool input_ended;
    wm__decoding decoding;
    wm__member_batch batch;
    uint64_t next_batch; // None starts before this offset.
    max_align_t settings[];
} layer;

static wm_status blame(const wm__source *source, const layer *maker, uint64_t offset,
                       wm_status status) {
    if (status != WM_EINPUT)
        return status;
    return wm__fail(status, "%s, byte %" PRIu64 "%s: %s", source->input->path, offset,
                    maker ? " once decompressed" : "", wm_last_error());
}

wm_status wm__blame_window(const wm__source *source, uint64_t offset, wm_status status) {
    return blame(source, source->layer, offset, status);
}

static uint64_t offset_of(const layer *at) {
    return at->input_start + at->input.size - at->decoding.in.size;
}

static wm_status read_layer(wm__source *source, layer *from, wm__buffer *to, size_t wanted,
                            bool *ended);

// Gets `size` bytes of input in all, unless it ends first.
static wm_status refill(wm__source *source, layer *at, size_t size) {
    wm__slice *in = &at->decoding.in;
    at->input_start = offset_of(at);
    if (in->data != at->input.data)
        memmove(at->input.data, in->data, in->size);
    wm__resize(&at->input, in->size);
    wm_status status = WM_OK;
    while (status == WM_OK && at->input.size < size && !at->input_ended)
        status = read_layer(source, at->below, &at->input, READ_BYTES, &at->input_ended);
    *in = (wm__slice){at->input.data, at->input.size};
    return status;
}

static wm_status try_batch(wm__source *source, layer *at, wm__buffer *to) {
    uint64_t size, left_over;
    while ((size = wm__plan_batch(&at->batch, &at->decoding)) && !at->input_ended)
        WM__TRY(refill(source, at, size));
    WM__TRY(wm__decode_batch(&at->batch, &at->decoding, to, &left_over));
    at->next_batch = offset_of(at) + left_over;
    return WM_OK;
}

static wm_status step(wm__source *source, layer *at, wm__buffer *to, size_t wanted, bool *ended) {
    wm__decoding *decoding = &at->decoding;
    decoding->has_all_input = at->input_ended;
    wm_status status = wm__decode_into(decoding, to, wanted);
    if (status != WM_OK || decoding->moved)
        return blame(source, at->below, offset_of(at), status);
    if (!at->input_ended)
        return refill(source, at, decoding->in.size + 1);
    if (wm__is_unfinished(decoding))
        return blame(source, at->below, offset_of(at),
                     wm__fail(WM_EINPUT, "%s", decoding->decoder->cut_short));
    *ended = true;
    return WM_OK;
}

static wm_status read_layer(wm__source *source, layer *from, wm__buffer *to, size_t wanted,
                            bool *ended) {
    if (!from)
        return wm__reader_next(&source->reader, to, wanted, ended);
    for (size_t before = to->size; to->size == before && !*ended;) {
        // A look at the head is not worth a batch.
        if (wanted > WM__HEAD_BYTES && !from->decoding.in_member &&
            offset_of(from) >= from->next_batch)
            WM__TRY(try_batch(source, from, to));
        if (to->size == before)
            WM__TRY(step(source, from, to, wanted, ended));
    }
    if (!from->below)
        source->encoded_start = offset_of(from);
    return WM_OK;
}

wm_status wm__read_more(wm__source *source, size_t wanted) {
    WM__DOING(source->layer ? WM__DECODING : WM__READING);
    return read_layer(source, source->layer, &source->window, wanted, &source->at_end);
}

wm_status wm__add_layer(wm__source *source, const wm__decoder *decoder, const void *settings,
                        size_t settings_bytes, size_t header_bytes) {
    layer *added = malloc(sizeof *added + settings_bytes);
    if (!added)
        return wm__fail_memory();
    *added = (layer){
        .below = source->layer,
        .input = source->window,
        .input_ended = source->at_end,
        .decoding = {decoder, added->settings, .window_bytes = source->how.window_bytes,
                     .in = {source->window.data, source->window.size}},
        // The first layer has the whole buffer. A quarter is left for what its threads hold.
        .batch = {source->layer ? 1 : source->how.threads,
                  .most_bytes = source->how.buffer_bytes / 4 * 3},
    };
    if (settings_bytes)
        memcpy(added->settings, settings, settings_bytes);
    wm__skip(&added->decoding.in, header_bytes);
    source->layer = added;
    source->nlayers++;
    source->window = (wm__buffer){0};
    source->in_order = true;
    source->at_end = false;
    return WM_OK;
}

void wm__layers_free(wm__source *source) {
    for (layer *at; (at = source->layer); free(at)) {
        source->layer = at->below;
        wm__decoding_free(&at->decoding);
        wm__buffer_free(&at->input);
        wm__buffer_free(&at->batch.tasks);
    }
}
