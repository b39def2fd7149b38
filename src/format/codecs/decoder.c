#include "format/codecs/decoder.h"

#include <inttypes.h>
#include <stdlib.h>

wm_status wm__refuse_window(const char *codec, uint64_t bytes) {
    const uint64_t mib = wm__divide_up(bytes, WM__MIB);
    if (bytes > 2 * WM__GIB)
        return wm__fail(
            WM_EINPUT,
            "the %s data needs a window over the limit of 2 GiB; compress it with a smaller one",
            codec);
    return wm__fail(
        WM_EINPUT,
        "the %s data needs a window of %" PRIu64 " MiB, which the budget does not hold; "
        "raise --memory to twice that for each file that is read at once, or lower --threads",
        codec, mib);
}

bool wm__skip_padding(wm__decoding *decoding) {
    const size_t size = decoding->in.size;
    while (decoding->in.size && !*decoding->in.data)
        wm__skip(&decoding->in, 1);
    return decoding->in.size != size;
}

wm_status wm__decode_step(wm__decoding *decoding) {
    const wm__decoder *decoder = decoding->decoder;
    decoding->moved = false;
    decoding->room_needed = 0;
    if (!decoding->in.size && !decoding->in_member)
        return WM_OK;
    if (!decoding->state && !(decoding->state = calloc(1, decoder->state_bytes)))
        return wm__fail_memory();
    const size_t size = decoding->in.size, room = decoding->room;
    const bool in_member = decoding->in_member;
    WM__TRY(decoder->step(decoding));
    decoding->moved =
        decoding->in.size != size || decoding->room != room || decoding->in_member != in_member;
    return WM_OK;
}

wm_status wm__decode_into(wm__decoding *decoding, wm__buffer *to, size_t wanted) {
    do {
        decoding->room = wm__max(wanted, decoding->room_needed);
        if (!(decoding->out = wm__reserve(to, decoding->room)))
            return wm__fail_memory();
        wm_status status = wm__decode_step(decoding);
        wm__resize(to, (size_t)(decoding->out - to->data));
        WM__TRY(status);
    } while (!decoding->moved && decoding->room_needed);
    return WM_OK;
}

wm_status wm__decode_whole(wm__decoding *decoding, wm__slice in, wm__buffer *to, uint64_t most) {
    decoding->has_all_input = true;
    for (decoding->in = in; wm__is_unfinished(decoding) && to->size <= most;) {
        WM__TRY(wm__decode_into(decoding, to, wm__min(most - to->size + 1, WM__MIB)));
        if (!decoding->moved)
            return wm__fail(WM_EINPUT, "%s", decoding->decoder->cut_short);
    }
    return WM_OK;
}

void wm__decoding_free(wm__decoding *decoding) {
    if (decoding->state && decoding->decoder->release)
        decoding->decoder->release(decoding->state);
    free(decoding->state);
    decoding->state = NULL;
}
