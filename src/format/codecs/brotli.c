#include "format/codecs/codecs.h"

#include <brotli/decode.h>

static void release(void *state) {
    BrotliDecoderState **decoder = state;
    BrotliDecoderDestroyInstance(*decoder);
    *decoder = NULL;
}

static wm_status explain(BrotliDecoderErrorCode error) {
    return error <= BROTLI_DECODER_ERROR_ALLOC_CONTEXT_MODES &&
                   error >= BROTLI_DECODER_ERROR_ALLOC_BLOCK_TYPE_TREES
               ? wm__fail_memory()
               : wm__fail_damaged("Brotli data", BrotliDecoderErrorString(error));
}

static wm_status step(wm__decoding *decoding) {
    BrotliDecoderState **decoder = decoding->state;
    if (!*decoder && !(*decoder = BrotliDecoderCreateInstance(NULL, NULL, NULL)))
        return wm__fail_memory();
    const uint8_t *in = (const uint8_t *)decoding->in.data;
    uint8_t *out = (uint8_t *)decoding->out;
    size_t size = decoding->in.size, room = decoding->room;
    const BrotliDecoderResult result =
        BrotliDecoderDecompressStream(*decoder, &size, &in, &room, &out, NULL);
    wm__advance(decoding, decoding->in.size - size, decoding->room - room);
    if (result == BROTLI_DECODER_RESULT_ERROR)
        return explain(BrotliDecoderGetErrorCode(*decoder));
    decoding->in_member = result != BROTLI_DECODER_RESULT_SUCCESS;
    if (!decoding->in_member)
        release(decoder);
    return WM_OK;
}

// Brotli has no signature, so the head is tried. Any bytes would pass as a stored block, so they
// must also expand, or end where the file does.
static bool recognises(wm__slice head) {
    if (!wm__has_control_bytes(head))
        return false;
    BrotliDecoderState *decoder = BrotliDecoderCreateInstance(NULL, NULL, NULL);
    if (!decoder)
        return false;
    BrotliDecoderResult result;
    const uint8_t *in = (const uint8_t *)head.data;
    size_t left = head.size, made = 0, taken;
    do {
        result = BrotliDecoderDecompressStream(decoder, &left, &in, &(size_t){0}, NULL, NULL);
        taken = 0;
        BrotliDecoderTakeOutput(decoder, &taken);
        made += taken;
    } while (taken && made < WM__MOST_BLOCK_BYTES);
    BrotliDecoderDestroyInstance(decoder);
    if (result == BROTLI_DECODER_RESULT_SUCCESS)
        return !left && made;
    return result != BROTLI_DECODER_RESULT_ERROR && made > wm__max(head.size, WM__HEAD_BYTES);
}

const wm__codec wm__brotli = {
    .name = "Brotli",
    .suffix = ".br",
    .has_suffix_of_texts = true, // Logs are often named after hosts, and this is Brazil's domain.
    .recognises = recognises,
    .decoder = {WM__CUT_SHORT("Brotli data"), sizeof(BrotliDecoderState *), step, release, NULL},
};
