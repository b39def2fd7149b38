/* Lays out a stretch of a run for another rank: the pairs, their offsets from 0, and a tag. */
#ifndef WM_BACKEND_KERNELS_MESSAGES_H
#define WM_BACKEND_KERNELS_MESSAGES_H

#include "backend/kernels/common.h"

typedef struct {
    uint64_t split, sequence, count, bytes;
} wm__message_tag;

typedef struct {
    const uint64_t *pairs, *offsets; /* From the stretch's first. */
    wm__message_tag tag;
    uint64_t *message;
} wm__fill_message_args;

/* For each word of the pairs, and one more. */
WM__KERNEL(fill_message) {
    uint64_t *offsets = a->message + a->tag.bytes / 8;
    if (i <= a->tag.count)
        offsets[i] = a->offsets[i] - a->offsets[0];
    if (i < a->tag.bytes / 8)
        a->message[i] = a->pairs[i];
    else
        *(wm__message_tag *)(offsets + a->tag.count + 1) = a->tag;
}

#endif
