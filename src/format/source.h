/* One input as UTF-8 text without its byte order mark. A plain file is only looked at where it is
 * to be cut; anything else is read in order, through a window. */
#ifndef WM_FORMAT_SOURCE_H
#define WM_FORMAT_SOURCE_H

#include "format/codecs/shared_text.h"
#include "storage/reader.h"

#include <stdatomic.h>

typedef enum {
    WM__READ_TEXT,
    WM__READ_PAIRS,   /* The same, but a SequenceFile's records are not printed. */
    WM__READ_FIELDS,  /* The same, but its keys and values are printed apart. */
    WM__READ_BYTES,   /* The same as that, with a BytesWritable as it is, not in hexadecimal. */
    WM__READ_DECODED, /* Decompressed, with any byte order mark and encoding left alone. */
    WM__READ_BINARY,  /* Decompressed only if its suffix says so. */
    WM__READ_PLAIN,   /* Decrypted only if its suffix says so, and never decompressed. */
    WM__READ_RAW,
} wm__read_as;

/* For a job's own text. Between a Streaming job's stages, that may be encrypted. */
static inline wm__read_as wm__plain_reading(const wm__input *input) {
    return input->is_stream || input->scratch ? WM__READ_RAW : WM__READ_PLAIN;
}

typedef struct {
    wm__read_as as;
    unsigned threads; /* For decompressing, where the format allows several. */
    uint64_t
        buffer_bytes; /* What decompressing may hold, beside one record and a codec's window. */
    uint64_t record_bytes;   /* The longest record of a SequenceFile. */
    const atomic_bool *stop; /* Once it is set, a read from a stream gives up with WM_ESTOPPED. */
    uint64_t window_bytes;   /* What the budget has for a codec's window. */
    bool enters_archives; /* The caller uses wm__source_next. Otherwise tar and zip are refused. */
    wm__lent_windows *lent; /* For wm__source_take. */
} wm__reading;

typedef struct wm__archive wm__archive;

/* For boundary_prefetch.h. */
typedef struct {
    wm__buffer text;
    uint64_t first_end, stride;
    size_t used;
} wm__boundary_prefetch;

typedef struct wm__source wm__source;

/* Text that something else decodes and holds. It serves for the source's window. */
typedef struct {
    wm_status (*reach)(wm__source *source, uint64_t *end);
    wm_status (*view)(wm__source *source, uint64_t start, uint64_t end, const char **text);
    void (*close)(wm__source *source);
    uint64_t bytes_read;
} wm__outside_text;

struct wm__source {
    const wm__input *input; /* The reader's. NULL when closed. */
    wm__reading how;
    bool is_decoded; /* It is compressed, or a SequenceFile. */
    /* A SequenceFile's "text" is a wm__pair for each record: printed into its value, or as a
     * dataset has it. These are then its types, as job/ports.h spells them, and otherwise NULL. */
    const char *key_type, *value_type;
    wm__reader reader;
    bool in_order, at_end;
    bool looks_like_utf16; /* Though it has no byte order mark. */
    uint64_t position;     /* Text before it is no longer needed. The caller advances it. */
    wm__buffer window;
    uint64_t window_start;
    wm__shared_text *shared; /* The window's memory, while it must not change. */
    wm__boundary_prefetch prefetch;

    const char *encoding;          /* NULL for text that needs no decoding. */
    uint64_t encoded_start;        /* How much of the file the first layer has decoded. */
    const struct wm__codec *codec; /* The innermost. */
    unsigned nlayers;
    struct wm__layer *layer;   /* The last of the decoders between the file and the window. */
    wm__archive *archive;      /* The innermost of those that the input is a member of. */
    wm__outside_text *outside; /* Or NULL. */
};

/* Close the source even after a failure. An archive opens at its first member. */
wm_status wm__source_open(wm__source *source, const wm__input *input, wm__reading how);
void wm__source_close(wm__source *source);
/* Once all its text has been used: goes on to the archive's next member, if there is one. */
wm_status wm__source_next(wm__source *source, bool *has_next);

/* The codec of a local file that has no other layer; or NULL. */
const struct wm__codec *wm__only_codec(const wm__source *source);

/* How much of the input, as it is stored, has been used. */
uint64_t wm__source_bytes_read(const wm__source *source);

/* Lowers `*end` to the end of the text, if that comes first. */
wm_status wm__source_reach(wm__source *source, uint64_t *end);

/* The text from `start` up to `end`, which has been reached. It is valid until the next call. */
wm_status wm__source_view(wm__source *source, uint64_t start, uint64_t end, const char **text);

/* The text from the position up to `end`, which has been reached. It lasts until `*holder` is
 * released. The position moves there. */
wm_status wm__source_take(wm__source *source, uint64_t end, const char **text,
                          wm__shared_text **holder);

/* Gets the text from the source's position. It may lower `*size` to what it has used, and then sees
 * the rest again, with more. */
typedef wm_status wm__take_text(void *context, const wm__source *source, const char *text,
                                size_t *size);

/* Opens an input, gives all its text to `take`, and closes it. With no `take`, this only finds out
 * whether the input can be decoded. */
wm_status wm__read_through(const wm__input *input, wm__reading how, wm__take_text *take,
                           void *context);

#endif
