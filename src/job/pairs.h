/* Turns the job's keys into bytes that sort in the right order, its values into bytes, and both
 * back again.
 *
 * A key that is one ascending wm_bytes is stored as it is. In any other, a number is its rank,
 * big-endian, and a text ends in 00 00, with each 00 inside it as 00 FF. A descending field is
 * inverted. Texts that this changes follow the last field unchanged, so that reading a key needs
 * no memory; that tail cannot alter the order, since no encoded key is a prefix of another.
 *
 * Only a key that is `Shuffled` has the job's order and groups. One in a dataset is plain. */
#ifndef WM_JOB_PAIRS_H
#define WM_JOB_PAIRS_H

#include "abi.h"
#include "fields.h"

using wm__key = wm__pairs<0>::key;
using wm__value = wm__pairs<0>::value;
#define WM__FIELDS (wm__declaration::fields())

constexpr wm__stage wm__this_stage = (wm__stage)WM__STAGE;
constexpr bool wm__maps = wm__this_stage < WM__REDUCE_TASK;
constexpr bool wm__has_places = wm__this_stage == WM__REDUCE_IN_PLACES;
constexpr uint32_t wm__prefix_bytes = wm__has_places ? WM__PLACE_DIGITS / 2 : WM__PARTITION_BYTES;

constexpr unsigned wm__descending = WM__FIELDS.descending;
constexpr unsigned wm__group_fields =
    WM__FIELDS.group_fields < wm__field_count<wm__key>() ? WM__FIELDS.group_fields : 0;
template <class Key, bool Shuffled>
constexpr bool wm__is_raw = wm__same<Key, wm_bytes> && !(Shuffled && wm__descending);
template <class Key>
constexpr bool wm__is_fixed_key = !(wm__contents<Key>() & (WM__HAS_BYTES | WM__HAS_STRING));
template <class Value> constexpr bool wm__is_fixed = !(wm__contents<Value>() & WM__HAS_BYTES);
template <class Value> constexpr uint32_t wm__size_of = wm__contents<Value>() ? sizeof(Value) : 0;
constexpr uint32_t wm__value_bytes = wm__size_of<wm__value>;

static inline uint64_t wm__low_bytes(uint64_t word, uint32_t count) {
    return word & ~0ul >> (64 - 8 * count);
}

static inline bool wm__in_group(unsigned field) {
    return !wm__group_fields || field < wm__group_fields;
}

template <bool Shuffled> static inline uint64_t wm__inversion(unsigned field) {
    return Shuffled && wm__descending >> field & 1 ? ~0ul : 0;
}

// A GPU reads whole words much faster than bytes.
static inline uint64_t wm__load_from_words(const uint64_t *words, size_t at, uint32_t count) {
    uint64_t word = words[at / 8] >> 8 * (at % 8);
    return at % 8 + count > 8 ? word | words[at / 8 + 1] << (64 - 8 * (at % 8)) : word;
}

WM__OUT_OF_LINE static size_t wm__count_nuls(wm_bytes text) {
    size_t nuls = 0;
#pragma unroll 1
    for (size_t at = 0; (at += wm__find_byte(text.data + at, text.size - at, '\0')) < text.size;
         at++)
        nuls++;
    return nuls;
}

WM__OUT_OF_LINE static wm__sink wm__copy_key_text(wm__sink sink, wm_bytes text, uint64_t invert) {
    if (!sink.out)
        __builtin_unreachable();
    wm__each_word(text, [&](uint64_t word, uint32_t count) {
        if (!wm__low_bytes(wm__bytes_below(word, 1), count))
            return wm__put_word(&sink, wm__low_bytes(word ^ invert, count), count);
#pragma unroll 1
        for (; count; count--, word >>= 8) {
            uint32_t size = word & 0xff ? 1 : 2;
            wm__put_word(&sink, wm__low_bytes((word | 0xff00) ^ invert, size), size);
        }
    });
    wm__put_word(&sink, wm__low_bytes(invert, 2), 2);
    return sink;
}

static inline void wm__put_key_text(wm__sink *sink, wm_bytes text, uint64_t invert) {
    if (sink->out)
        *sink = wm__copy_key_text(*sink, text, invert);
    else
        sink->bytes += text.size + wm__count_nuls(text) + 2;
}

template <bool Shuffled, class Key> static inline void wm__put_key(wm__sink *sink, const Key &key) {
    if constexpr (wm__is_raw<Key, Shuffled>) {
        wm__put_bytes(sink, key);
    } else {
        uint64_t group_bytes = sink->bytes;
        bool has_tail = false;
        wm__each_field_leaf(key, [&](unsigned field, auto &leaf) {
            if constexpr (wm__is_text<wm__plain<decltype(leaf)>>) {
                wm_bytes text = wm__text_of(leaf);
                uint64_t plain_end = sink->bytes + text.size + 2;
                wm__put_key_text(sink, text, wm__inversion<Shuffled>(field));
                has_tail |= wm__inversion<Shuffled>(field) || sink->bytes > plain_end;
            } else {
                uint64_t word = wm__swap(wm__rank(leaf) ^ wm__inversion<Shuffled>(field));
                wm__put_word(sink, wm__low_bytes(word, sizeof leaf), sizeof leaf);
            }
            if (wm__in_group(field))
                group_bytes = sink->bytes;
        });
        wm__each_field_leaf(key, [&](unsigned field, auto &leaf) {
            if constexpr (wm__is_text<wm__plain<decltype(leaf)>>)
                if (has_tail &&
                    (wm__inversion<Shuffled>(field) || wm__count_nuls(wm__text_of(leaf))))
                    wm__put_bytes(sink, wm__text_of(leaf));
        });
        if (Shuffled && wm__group_fields)
            wm__put_word(sink, group_bytes, 4);
    }
}

// Steps over an encoded text. The result has no data if the text is in the tail.
WM__OUT_OF_LINE static wm_bytes wm__take_key_text(const char **at, char invert) {
    const char *start = *at, *end = start;
    size_t nuls = 0;
    for (;; end += 2, nuls++) {
        while (*end != invert)
            end++;
        if (end[1] == invert)
            break;
    }
    *at = end + 2;
    return {invert || nuls ? nullptr : start, (size_t)(end - start) - nuls};
}

template <bool Shuffled, class Key>
static inline void wm__decode_key(const wm__pair *pair, bool partitioned, Key *key) {
    size_t skipped = partitioned ? wm__prefix_bytes : 0;
    const char *first = (const char *)wm__pair_key(pair) + skipped;
    if constexpr (wm__is_raw<Key, Shuffled>) {
        *key = {first, pair->key_bytes - skipped};
    } else {
        const char *at = first;
        bool has_tail = false;
        auto read_fields = [&](const char *tail) {
            wm__each_field_leaf(*key, [&](unsigned field, auto &leaf) {
                using Leaf = wm__plain<decltype(leaf)>;
                if constexpr (wm__is_text<Leaf>) {
                    wm_bytes text = wm__take_key_text(&at, (char)wm__inversion<Shuffled>(field));
                    has_tail |= !text.data;
                    if (!text.data && tail)
                        text.data = tail, tail += text.size;
                    if constexpr (wm__is_string<Leaf>)
                        for (size_t i = 0; i < sizeof leaf; i++)
                            leaf[i] = text.data && i < text.size ? text.data[i] : '\0';
                    else
                        leaf = text;
                } else {
                    const uint64_t *words = wm__pair_key(pair);
                    uint64_t word =
                        wm__load_from_words(words, at - (const char *)words, sizeof leaf);
                    uint64_t rank = wm__swap(word) ^ wm__inversion<Shuffled>(field);
                    leaf = wm__from_rank<Leaf>(rank);
                    at += sizeof leaf;
                }
            });
        };
        // Where the tail starts is known only after a first reading.
#pragma unroll 1
        for (const char *tail = nullptr; read_fields(tail), has_tail && !tail;)
            tail = at, at = first;
    }
}

template <bool Shuffled, class Key>
WM__OUT_OF_LINE static Key wm__decode_text_key(const wm__pair *pair, bool partitioned) {
    Key key;
    wm__decode_key<Shuffled>(pair, partitioned, &key);
    return key;
}

template <bool Shuffled, class Key>
static inline void wm__read_key(const wm__pair *pair, bool partitioned, Key *key) {
    if constexpr (wm__is_struct<Key> && wm__contents<Key>() & WM__HAS_BYTES)
        *key = wm__decode_text_key<Shuffled, Key>(pair, partitioned);
    else
        wm__decode_key<Shuffled>(pair, partitioned, key);
}

// Hadoop's hashCode of the matching Writable; 31 * hash + next over the fields of a group.
template <class Key> static inline uint32_t wm__hadoop_hash(const Key &key) {
    uint32_t hash = 0;
    wm__each_field_leaf(key, [&](unsigned field, auto &leaf) {
        using Leaf = wm__plain<decltype(leaf)>;
        uint32_t next = 1;
        if constexpr (wm__is_text<Leaf>) {
            wm_bytes text = wm__text_of(leaf);
#pragma unroll 1
            for (size_t i = 0; i < text.size; i++)
                next = 31 * next + (uint32_t)text.data[i];
        } else if constexpr (wm__is_float<Leaf>) {
            next = (uint32_t)(wm__top_bits(leaf) >> (64 - 8 * sizeof leaf));
        } else {
            next = (uint32_t)leaf; // NOLINT(bugprone-signed-char-misuse): Java's bytes are signed.
        }
        if (wm__in_group(field))
            hash = 31 * hash + next;
    });
    return hash;
}

template <class Value> static inline void wm__put_value(wm__sink *sink, const Value &value) {
    wm__each_leaf<false>(value, [&](auto &leaf) {
        if constexpr (wm__same<wm__plain<decltype(leaf)>, wm_bytes>) {
            wm__put_word(sink, (uint32_t)leaf.size, 4);
            wm__put_bytes(sink, leaf);
        } else {
            wm__put_word(sink, wm__load((const char *)&leaf, sizeof leaf), sizeof leaf);
        }
    });
}

// NVRTC spells out the assignment of a large array, and takes minutes over it.
template <class T> static inline void wm__copy_field(T &to, const T &from) {
    struct whole {
        T field;
    };
    struct alignas(T) unit {
        char bytes[alignof(T)];
    };
    if constexpr (wm__on_gpu && sizeof(T) > 256) {
#pragma unroll 1
        for (size_t i = 0; i < sizeof(T) / sizeof(unit); i++)
            ((unit *)&to)[i] = ((const unit *)&from)[i];
    } else {
        *(whole *)&to = *(const whole *)&from;
    }
}

// A value without wm_bytes is stored as it lies in memory, so combine can work on it in place.
template <class Value> static inline uint64_t wm__measure_value(const Value &value) {
    if constexpr (wm__is_fixed<Value>)
        return wm__size_of<Value>;
    else
        return wm__measure([&](wm__sink *sink) { wm__put_value(sink, value); });
}

template <class Value> static inline void wm__write_value(uint64_t *out, const Value &value) {
    if constexpr (!wm__is_fixed<Value>)
        wm__write_to(out, [&](wm__sink *sink) { wm__put_value(sink, value); });
    else if constexpr (wm__size_of<Value> > 0)
        wm__copy_field(*(Value *)out, value);
}

template <class Value> static inline void wm__read_value(const uint64_t *words, Value *value) {
    const char *at = (const char *)words;
    if constexpr (!wm__is_fixed<Value>) {
        wm__each_leaf<false>(*value, [&](auto &leaf) {
            using Leaf = wm__plain<decltype(leaf)>;
            if constexpr (wm__same<Leaf, wm_bytes>) {
                leaf = {at + 4, wm__load(at, 4)};
                at += 4 + leaf.size;
            } else {
                leaf = wm__same_bits<Leaf>(wm__load(at, sizeof leaf));
                at += sizeof leaf;
            }
        });
    } else if constexpr (wm__size_of<Value> > 0) {
        // A CPU stalls on reading an array whose copy was cut where the whole struct's was.
        wm__with_fields(*value, [&](auto &...field) {
            (wm__copy_field(field, wm__twin(*value, field, *(const Value *)at)), ...);
        });
    }
}

#endif
