/* Turns stored bytes into others, a step at a time: a codec, UTF-16, or a SequenceFile's records.
 * The stored bytes are a series of members, each of which needs only a carry from the others. */
#ifndef WM_FORMAT_CODECS_DECODER_H
#define WM_FORMAT_CODECS_DECODER_H

#include "base/buffer.h"
#include "base/common.h"

/* The most that a piece which has to be decoded whole may hold. */
#define WM__MOST_BLOCK_BYTES (64 * WM__MIB)
#define WM__UNKNOWN_BYTES UINT64_MAX

typedef struct {
    const char *data;
    size_t size;
} wm__slice;

static inline void wm__skip(wm__slice *slice, size_t bytes) {
    slice->data += bytes;
    slice->size -= bytes;
}

static inline uint64_t wm__load_big(const char *bytes, size_t size) {
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = number << 8 | (uint8_t)bytes[i];
    return number;
}

static inline uint64_t wm__load_little(const char *bytes, size_t size) {
    uint64_t number = 0;
    while (size)
        number = number << 8 | (uint8_t)bytes[--size];
    return number;
}

static inline void wm__store_big(char *bytes, uint64_t number, size_t size) {
    for (; size; number >>= 8)
        bytes[--size] = (char)number;
}

typedef struct wm__decoder wm__decoder;

typedef struct {
    const wm__decoder *decoder;
    const void *settings;
    uint64_t most_held;    /* If not 0: fail sooner than hold more than this in `state`. */
    uint64_t window_bytes; /* A codec's window may be this large, if that is over the usual. */
    void *state;           /* `state_bytes`, zeroed before the first step. */

    wm__slice in;
    bool has_all_input; /* Nothing follows `in`. */
    char *out;
    size_t room;
    bool in_member;
    uint64_t carry;     /* From one member to the next. It is 0 where the input may start or end. */
    size_t room_needed; /* Set by a step that stops for lack of it. */
    bool moved;         /* The last step did something. If not, it needs more room or input. */
} wm__decoding;

typedef struct {
    uint64_t stored;  /* 0 if that cannot be told; more than was shown, to be shown more. */
    uint64_t decoded; /* Or WM__UNKNOWN_BYTES. */
} wm__member;

struct wm__decoder {
    const char *cut_short; /* The message for input that ends inside a member. */
    size_t state_bytes;
    /* Has input, or is in a member. A failure's message has the cause and remedy, but no place. */
    wm_status (*step)(wm__decoding *decoding);
    void (*release)(void *state); /* May be NULL. */
    /* Guesses at the member that starts `in`, and sets the carry that it will leave. A wrong guess
     * only costs time. May be NULL. */
    wm__member (*measure)(wm__decoding *ahead);
};

#define WM__REPLACE_IT "; fetch or write the file again"
#define WM__CUT_SHORT(what) "the " what " is cut short, or ends in junk" WM__REPLACE_IT
#define wm__fail_damaged(what, cause)                                                              \
    wm__fail(WM_EINPUT, "the %s is damaged, or ends in junk (%s)" WM__REPLACE_IT, what, cause)

static inline void wm__advance(wm__decoding *decoding, size_t taken, size_t made) {
    wm__skip(&decoding->in, taken);
    decoding->out += made;
    decoding->room -= made;
}

static inline uint64_t wm__most_window(const wm__decoding *decoding) {
    return wm__min(wm__max(decoding->window_bytes, 128 * WM__MIB), 2 * WM__GIB);
}

wm_status wm__refuse_window(const char *codec, uint64_t bytes);

/* Tapes and some archivers put zeros after a member. False if the input has none next. */
bool wm__skip_padding(wm__decoding *decoding);

/* The input may not end here. */
static inline bool wm__is_unfinished(const wm__decoding *decoding) {
    return decoding->in.size || decoding->in_member || decoding->carry;
}

wm_status wm__decode_step(wm__decoding *decoding);
/* A step that appends about `wanted` bytes at most. Unless it moved, it needs more input. */
wm_status wm__decode_into(wm__decoding *decoding, wm__buffer *to, size_t wanted);
/* Appends all that whole members hold, but gives up once `to` has more than `most` bytes. */
wm_status wm__decode_whole(wm__decoding *decoding, wm__slice in, wm__buffer *to, uint64_t most);
void wm__decoding_free(wm__decoding *decoding);

#endif
