#include "format/codecs/shared_text.h"

#include "base/common.h"

#include <stdlib.h>

wm__shared_text *wm__share_text(wm__buffer buffer) {
    wm__shared_text *text = malloc(sizeof *text);
    if (text)
        *text = (wm__shared_text){1, buffer, NULL};
    return text;
}

wm_status wm__make_text(size_t size, wm__shared_text **text) {
    wm__buffer buffer = {0};
    *text = wm__reserve(&buffer, size) ? wm__share_text(buffer) : NULL;
    if (!*text)
        wm__buffer_free(&buffer);
    return wm__allocated(*text);
}

static void free_text(wm__shared_text *text) {
    if (text)
        wm__buffer_free(&text->buffer);
    free(text);
}

void wm__release_text(wm__shared_text *text) {
    if (!text || --text->holders)
        return;
    if (text->lent) {
        text->lent->bytes -= text->buffer.size;
        text = atomic_exchange(&text->lent->spare, text);
    }
    free_text(text);
}

void wm__lent_windows_free(wm__lent_windows *lent) {
    free_text(atomic_exchange(&lent->spare, NULL));
}

static wm__buffer take_spare(wm__lent_windows *lent) {
    wm__shared_text *spare = atomic_exchange(&lent->spare, NULL);
    wm__buffer buffer = spare ? spare->buffer : (wm__buffer){0};
    free(spare);
    wm__resize(&buffer, 0);
    return buffer;
}

wm_status wm__slide_window(wm__buffer *window, size_t start, wm__shared_text **shared,
                           wm__lent_windows *lent) {
    const size_t size = window->size - start;
    if (*shared && (*shared)->holders > 1) {
        wm__buffer rest = take_spare(lent);
        if (!wm__append(&rest, window->data + start, size)) {
            wm__buffer_free(&rest);
            return wm__fail_memory();
        }
        (*shared)->lent = lent;
        lent->bytes += window->size;
        wm__release_text(*shared);
        *window = rest;
    } else {
        free(*shared);
        if (start)
            memmove(window->data, window->data + start, size);
        wm__resize(window, size);
    }
    *shared = NULL;
    return WM_OK;
}
