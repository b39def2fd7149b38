/* Decoded text that splits hold while its source goes on. */
#ifndef WM_FORMAT_CODECS_SHARED_TEXT_H
#define WM_FORMAT_CODECS_SHARED_TEXT_H

#include "base/buffer.h"
#include "base/error.h"

#include <stdatomic.h>

typedef struct wm__shared_text wm__shared_text;

/* The windows that have moved on, and that splits still hold. It outlives them. */
typedef struct {
    atomic_uint_fast64_t bytes;
    _Atomic(wm__shared_text *) spare; /* The latest to come back, since new pages are slow. */
} wm__lent_windows;

struct wm__shared_text {
    atomic_size_t holders;
    wm__buffer buffer;
    wm__lent_windows *lent; /* NULL unless it is one of those. */
};

/* With one holder. It takes over the buffer's memory, unless it returns NULL. */
wm__shared_text *wm__share_text(wm__buffer buffer);
/* The same, with room for `size` bytes. */
wm_status wm__make_text(size_t size, wm__shared_text **text);
/* Accepts NULL. */
void wm__release_text(wm__shared_text *text);

/* Leaves the window with its bytes from `start` on, and unshared. `*shared` may be NULL, and is
 * afterwards. */
wm_status wm__slide_window(wm__buffer *window, size_t start, wm__shared_text **shared,
                           wm__lent_windows *lent);
void wm__lent_windows_free(wm__lent_windows *lent);

#endif
