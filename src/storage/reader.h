/* Reads an input as it was listed, wherever it lies, and decrypts it. */
#ifndef WM_STORAGE_READER_H
#define WM_STORAGE_READER_H

#include "storage/inputs.h"

typedef struct {
    wm__input input; /* With the size and the key of what it decrypts to. No path when closed. */
    /* These three may be set after opening. A remote file is read up to so far ahead. */
    uint64_t most_ahead;
    uint64_t read_until; /* Or 0. It is one of many readers, and reads on to there. */
    const atomic_bool *stop;

    int fd;
    struct wm__web_stream *download;
    bool is_sequential, has_ended; /* It can only be read in order; and nothing more will come. */
    uint64_t taken;                /* By wm__reader_next. */
    wm__buffer cache;              /* Stored bytes that came early. */
    uint64_t cache_start, ahead;

    wm__cipher *cipher;
    wm__buffer sealed, chunk; /* Stored chunks, and the last that was wanted only in part. */
    uint64_t chunk_index;
} wm__reader;

/* Fails if the path now leads to another file. Close it even after a failure. */
wm_status wm__reader_open(wm__reader *reader, const wm__input *input);
void wm__reader_close(wm__reader *reader);

/* Fails if the file has shrunk, or has been rewritten. Not for a stream. */
wm_status wm__reader_read(wm__reader *reader, uint64_t offset, char *to, size_t size);
/* Appends up to about `most` bytes, in order. A stream needs `stop`, and gives up once it is set.
 */
wm_status wm__reader_next(wm__reader *reader, wm__buffer *to, size_t most, bool *ended);

/* Starts again, at what the input decrypts to. It takes over `head`: all that has been read. */
wm_status wm__reader_decrypt(wm__reader *reader, wm__buffer *head);

/* ---- For decrypting.c: the same, without decrypting. ---- */

wm_status wm__read_stored(wm__reader *reader, uint64_t offset, char *to, size_t size);
wm_status wm__next_stored(wm__reader *reader, wm__buffer *to, size_t most);

/* ---- And from it. ---- */

wm_status wm__read_decrypted(wm__reader *reader, uint64_t offset, char *to, size_t size);
wm_status wm__next_decrypted(wm__reader *reader, wm__buffer *to, bool *ended);

#endif
