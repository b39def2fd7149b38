/* Hadoop's Writables: as a SequenceFile stores them, as a dataset's pair has them, and as text. */
#ifndef WM_FORMAT_SEQUENCE_WRITABLES_H
#define WM_FORMAT_SEQUENCE_WRITABLES_H

#include "format/codecs/decoder.h"
#include "format/sequence.h"

#define WM__HADOOP_WRITABLES "org.apache.hadoop.io."

typedef enum { WM__TEXT, WM__BYTES, WM__SIGNED, WM__UNSIGNED, WM__FLOAT, WM__NULL } wm__kind;

/* A class together with a type of the job's. */
struct wm__writable {
    const char *name, *type; /* The name is without its package. */
    wm__kind kind;
    uint8_t stored_bytes, type_bytes; /* Of a number. */
};

/* By its full name. NULL if it is none of the seven. */
const wm__writable *wm__writable_named(wm__slice name);

/* False, with nothing taken, if `in` ends first. A negative number becomes a huge one. */
static inline bool wm__take_vint(wm__slice *in, uint64_t *number) {
    if (!in->size)
        return false;
    int first = (uint8_t)*in->data;
    size_t more = first >> 4 == 8 ? 8 - (first & 7) : 0;
    if (in->size <= more)
        return false;
    *number = first < 0x80         ? (uint64_t)first
              : first >> 3 == 0x11 ? wm__load_big(in->data + 1, more)
                                   : UINT64_MAX;
    wm__skip(in, 1 + more);
    return true;
}

/* A vint, and that many bytes. */
static inline bool wm__take_sized(wm__slice *in, wm__slice *bytes) {
    uint64_t size;
    if (!wm__take_vint(in, &size) || size > in->size)
        return false;
    *bytes = (wm__slice){in->data, size};
    wm__skip(in, size);
    return true;
}

void wm__put_vint(wm__buffer *out, uint64_t number);
void wm__put_int32(wm__buffer *out, uint32_t number);

/* Appends a pair's key or value as it is stored. The caller checks the buffer. */
wm_status wm__store_writable(const wm__writable *writable, wm__slice field, bool is_key,
                             wm__buffer *out);

/* Strips a stored field of its length. False if it is not one whole Writable of that class. */
bool wm__unwrap_writable(const wm__writable *writable, wm__slice *field);

/* For unwrapped fields: the size in a pair, and the bytes. */
size_t wm__loaded_bytes(const wm__writable *writable, wm__slice field, bool is_key);
void wm__load_writable(const wm__writable *writable, wm__slice field, bool is_key, char *to);

/* For unwrapped fields: a bound, and what Java's toString gives. Returns the end of that. */
size_t wm__most_printed_bytes(const wm__writable *writable, wm__slice field);
char *wm__print_writable(const wm__writable *writable, wm__slice field, char *to);

#endif
