#include "format/codecs/codecs.h"
#include "format/sequence/writables.h"
#include "job/abi.h"

// Hadoop's own spacing.
enum { SYNC_BYTES = 102400, BLOCK_BYTES = 1000000 };

typedef struct {
    const wm__sequence_format *format;
    wm__buffer *out;
    // In the order that a block has them.
    wm__buffer key_sizes, keys, value_sizes, values;
    wm__buffer compressed;
    uint64_t records;
    size_t next_sync;
} writer;

static void put_class(wm__buffer *out, const char *package, const char *name) {
    wm__put_vint(out, strlen(package) + strlen(name));
    wm__appendf(out, "%s%s", package, name);
}

wm_status wm__write_sequence_header(const wm__sequence_format *format, wm__buffer *out) {
    const wm__codec *codec = format->codec;
    if (codec && !codec->hadoop_class)
        return wm__fail(WM_EARGUMENT,
                        "a SequenceFile cannot be compressed with %s, which Hadoop lacks; use lz4",
                        codec->name);
    wm__append(out, "SEQ\6", 4);
    put_class(out, WM__HADOOP_WRITABLES, format->key->name);
    put_class(out, WM__HADOOP_WRITABLES, format->value->name);
    wm__append(out, (char[]){codec != NULL, codec && !format->by_record}, 2);
    if (codec)
        put_class(out, WM__HADOOP_CODECS, codec->hadoop_class);
    wm__put_int32(out, 0); // No metadata.
    wm__append(out, format->sync, sizeof format->sync);
    return wm__buffer_status(out);
}

static void put_sync(writer *to) {
    wm__put_int32(to->out, UINT32_MAX);
    wm__append(to->out, to->format->sync, sizeof to->format->sync);
    to->next_sync = to->out->size + SYNC_BYTES;
}

static wm_status compress(writer *to, const wm__buffer *bytes) {
    WM__TRY(wm__buffer_status(bytes));
    wm__resize(&to->compressed, 0);
    return wm__compress(to->format->codec, bytes->data, bytes->size, &to->compressed);
}

static wm_status check_size(uint64_t bytes) {
    return bytes <= INT32_MAX ? WM_OK
                              : wm__fail(WM_EARGUMENT, "a pair is over the 2 GiB that a "
                                                       "SequenceFile allows; emit smaller ones");
}

static wm_status put_record(writer *to) {
    const wm__buffer *value = to->format->codec ? &to->compressed : &to->values;
    if (to->format->codec)
        WM__TRY(compress(to, &to->values));
    WM__TRY(wm__buffer_status(&to->keys));
    WM__TRY(wm__buffer_status(value));
    WM__TRY(check_size(to->keys.size + value->size));
    if (to->out->size >= to->next_sync)
        put_sync(to);
    wm__put_int32(to->out, (uint32_t)(to->keys.size + value->size));
    wm__put_int32(to->out, (uint32_t)to->keys.size);
    wm__append(to->out, to->keys.data, to->keys.size);
    wm__append(to->out, value->data, value->size);
    wm__resize(&to->keys, 0);
    wm__resize(&to->values, 0);
    return WM_OK;
}

static wm_status put_block(writer *to) {
    wm__buffer *columns[] = {&to->key_sizes, &to->keys, &to->value_sizes, &to->values};
    put_sync(to);
    wm__put_vint(to->out, to->records);
    for (size_t i = 0; i < WM__COUNT(columns); i++) {
        WM__TRY(compress(to, columns[i]));
        WM__TRY(check_size(wm__max(columns[i]->size, to->compressed.size)));
        wm__put_vint(to->out, to->compressed.size);
        wm__append(to->out, to->compressed.data, to->compressed.size);
        wm__resize(columns[i], 0);
    }
    to->records = 0;
    return WM_OK;
}

static wm_status put_pair(writer *to, const wm__pair *pair) {
    const wm__sequence_format *format = to->format;
    wm__slice key = {(const char *)wm__pair_key(pair), pair->key_bytes},
              value = {(const char *)wm__pair_value(pair), pair->value_bytes};
    size_t key_start = to->keys.size, value_start = to->values.size;
    WM__TRY(wm__store_writable(format->key, key, true, &to->keys));
    WM__TRY(wm__store_writable(format->value, value, false, &to->values));
    if (!format->codec || format->by_record)
        return put_record(to);
    wm__put_vint(&to->key_sizes, to->keys.size - key_start);
    wm__put_vint(&to->value_sizes, to->values.size - value_start);
    // Records count too, since two NullWritables have no bytes.
    bool full = ++to->records + to->keys.size + to->values.size >= BLOCK_BYTES;
    return full ? put_block(to) : WM_OK;
}

wm_status wm__write_sequence(const wm__sequence_format *format, const char *pairs, size_t bytes,
                             wm__buffer *out) {
    writer to = {.format = format, .out = out};
    wm_status status = WM_OK;
    for (size_t at = 0; at < bytes && status == WM_OK;) {
        const wm__pair *pair = (const wm__pair *)(pairs + at);
        status = put_pair(&to, pair);
        at += wm__pair_bytes(pair->key_bytes, pair->value_bytes);
    }
    if (status == WM_OK && to.records)
        status = put_block(&to);
    wm__buffer_free(&to.key_sizes);
    wm__buffer_free(&to.keys);
    wm__buffer_free(&to.value_sizes);
    wm__buffer_free(&to.values);
    wm__buffer_free(&to.compressed);
    return status == WM_OK ? wm__buffer_status(out) : status;
}
