#include "format/sequence/writables.h"

#include "format/codecs/codecs.h"

#include <inttypes.h>

// A class is read as its first type, and a type is written as its first class.
static const wm__writable writables[] = {
    {"Text", "wm_bytes", WM__TEXT, 0, 0},
    {"BytesWritable", "wm_bytes", WM__BYTES, 0, 0},
    {"IntWritable", "int32_t", WM__SIGNED, 4, 4},
    {"LongWritable", "int64_t", WM__SIGNED, 8, 8},
    {"FloatWritable", "float", WM__FLOAT, 4, 4},
    {"DoubleWritable", "double", WM__FLOAT, 8, 8},
    {"NullWritable", "wm_none", WM__NULL, 0, 0},
    {"LongWritable", "int32_t", WM__SIGNED, 8, 4},
    {"LongWritable", "uint32_t", WM__UNSIGNED, 8, 4},
    {"LongWritable", "uint64_t", WM__UNSIGNED, 8, 8},
    {"IntWritable", "int64_t", WM__SIGNED, 4, 8},
    {"IntWritable", "uint32_t", WM__UNSIGNED, 4, 4},
    {"IntWritable", "uint64_t", WM__UNSIGNED, 4, 8},
};

wm_status wm__choose_writable(const char *type, const char *class_name,
                              const wm__writable **writable) {
    const char *name = class_name, *usual = NULL;
    if (name && wm__starts_with(name, WM__HADOOP_WRITABLES))
        name += strlen(WM__HADOOP_WRITABLES);
    for (size_t i = 0; i < WM__COUNT(writables); i++) {
        if (strcmp(type, writables[i].type) != 0)
            continue;
        if (!name || strcmp(name, writables[i].name) == 0) {
            *writable = &writables[i];
            return WM_OK;
        }
        usual = usual ? usual : writables[i].name;
    }
    if (usual)
        return wm__fail(WM_EARGUMENT, "the job's %s cannot be written as %s; ask for %s%s", type,
                        class_name, WM__HADOOP_WRITABLES, usual);
    return wm__fail(WM_EARGUMENT,
                    "a SequenceFile cannot hold the job's %s; make it wm_bytes, an integer of 32 "
                    "or 64 bits, float, double or wm_none",
                    type);
}

const wm__writable *wm__writable_named(wm__slice name) {
    if (!WM__STARTS_WITH(name, WM__HADOOP_WRITABLES))
        return NULL;
    wm__skip(&name, strlen(WM__HADOOP_WRITABLES));
    for (size_t i = 0; i < WM__COUNT(writables); i++)
        if (name.size == strlen(writables[i].name) &&
            memcmp(name.data, writables[i].name, name.size) == 0)
            return &writables[i];
    return NULL;
}

void wm__put_vint(wm__buffer *out, uint64_t number) {
    char bytes[9] = {(char)number};
    size_t size = number < 128 ? 0 : 8 - (size_t)__builtin_clzll(number) / 8;
    if (size)
        bytes[0] = (char)(-112 - (int)size);
    wm__store_big(bytes + 1, number, size);
    wm__append(out, bytes, size + 1);
}

static void put_big(wm__buffer *out, uint64_t number, size_t size) {
    char bytes[8];
    wm__store_big(bytes, number, size);
    wm__append(out, bytes, size);
}

void wm__put_int32(wm__buffer *out, uint32_t number) {
    put_big(out, number, 4);
}

static uint64_t sign_bit(size_t bytes) {
    return bytes == 4 ? (uint64_t)1 << 31 : (uint64_t)1 << 63;
}

// As wm__rank in job/fields.h has it, with one NaN and one zero. Only the type's bytes count.
static uint64_t to_rank(const wm__writable *writable, uint64_t bits) {
    uint64_t sign = sign_bit(writable->type_bytes), magnitude = bits & (sign - 1);
    if (writable->kind != WM__FLOAT)
        return bits ^ sign;
    uint64_t infinity = writable->type_bytes == 4 ? 0x7f800000 : 0x7ff0000000000000;
    if (magnitude > infinity)
        return sign | infinity | infinity >> 1;
    return bits & sign && magnitude ? ~bits : bits | sign;
}

static uint64_t from_rank(const wm__writable *writable, uint64_t rank) {
    uint64_t sign = sign_bit(writable->type_bytes);
    if (writable->kind == WM__UNSIGNED)
        return rank;
    return writable->kind == WM__FLOAT && !(rank & sign) ? ~rank : rank ^ sign;
}

static wm_status store_number(const wm__writable *writable, wm__slice field, bool is_key,
                              wm__buffer *out) {
    uint64_t bits = 0;
    if (is_key)
        bits = from_rank(writable, wm__load_big(field.data, writable->type_bytes));
    else
        memcpy(&bits, field.data, writable->type_bytes);
    bool is_signed = writable->kind == WM__SIGNED;
    if (is_signed && writable->type_bytes == 4)
        bits = (uint64_t)(int32_t)bits;
    bool negative = is_signed && (int64_t)bits < 0;
    if (writable->kind != WM__FLOAT &&
        (negative ? ~bits : bits) >= sign_bit(writable->stored_bytes))
        return wm__fail(WM_EARGUMENT, "the %s %s%" PRIu64 " does not fit Hadoop's %s; %s",
                        is_key ? "key" : "value", negative ? "-" : "", negative ? -bits : bits,
                        writable->name,
                        writable->stored_bytes == 4 ? "ask for LongWritable" : "write text");
    put_big(out, bits, writable->stored_bytes);
    return WM_OK;
}

wm_status wm__store_writable(const wm__writable *writable, wm__slice field, bool is_key,
                             wm__buffer *out) {
    if (writable->kind == WM__NULL)
        return WM_OK;
    if (writable->stored_bytes)
        return store_number(writable, field, is_key, out);
    if (!is_key)
        wm__skip(&field, sizeof(uint32_t));
    if (writable->kind == WM__TEXT)
        wm__put_vint(out, field.size);
    else
        wm__put_int32(out, (uint32_t)field.size);
    wm__append(out, field.data, field.size);
    return WM_OK;
}

bool wm__unwrap_writable(const wm__writable *writable, wm__slice *field) {
    uint64_t size = writable->stored_bytes;
    if (writable->kind == WM__TEXT && !wm__take_vint(field, &size))
        return false;
    if (writable->kind == WM__BYTES) {
        if (field->size < 4)
            return false;
        size = wm__load_big(field->data, 4);
        wm__skip(field, 4);
    }
    return field->size == size;
}

static bool has_length(const wm__writable *writable, bool is_key) {
    return !is_key && (writable->kind == WM__TEXT || writable->kind == WM__BYTES);
}

size_t wm__loaded_bytes(const wm__writable *writable, wm__slice field, bool is_key) {
    return field.size + (has_length(writable, is_key) ? sizeof(uint32_t) : 0);
}

void wm__load_writable(const wm__writable *writable, wm__slice field, bool is_key, char *to) {
    if (writable->stored_bytes) {
        uint64_t bits = wm__load_big(field.data, field.size);
        if (is_key)
            wm__store_big(to, to_rank(writable, bits), field.size);
        else
            memcpy(to, &bits, field.size);
        return;
    }
    if (has_length(writable, is_key))
        to = mempcpy(to, &(uint32_t){(uint32_t)field.size}, sizeof(uint32_t));
    memcpy(to, field.data, field.size);
}
