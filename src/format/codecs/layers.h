/* Reads a source's file in order, through a stack of decoders. */
#ifndef WM_FORMAT_CODECS_LAYERS_H
#define WM_FORMAT_CODECS_LAYERS_H

#include "format/codecs/decoder.h"
#include "format/source.h"

/* Appends something to the window, or sets `at_end`. More than `wanted` may come. */
wm_status wm__read_more(wm__source *source, size_t wanted);

/* The window, less `header_bytes`, and all that follows it, become the decoder's input. The layer
 * keeps a copy of the settings. */
wm_status wm__add_layer(wm__source *source, const wm__decoder *decoder, const void *settings,
                        size_t settings_bytes, size_t header_bytes);
void wm__layers_free(wm__source *source);

/* Puts the place in front of a decoder's message. `offset` is in the window's text. */
wm_status wm__blame_window(const wm__source *source, uint64_t offset, wm_status status);

#endif
