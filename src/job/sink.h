/* Writes bytes a whole word at a time, which a GPU does several times faster than byte by byte.
 * Every writer runs twice: into a sink with no memory, to learn the size, and then for real. */
#ifndef WM_JOB_SINK_H
#define WM_JOB_SINK_H

struct wm__sink {
    uint64_t *out;
    uint64_t pending, bytes;
};

// `word` holds `count` bytes, the first in its lowest bits, and zeros above them.
static inline void wm__put_word(wm__sink *sink, uint64_t word, uint32_t count) {
    uint32_t held = sink->bytes % 8;
    sink->bytes += count;
    if (!sink->out)
        return;
    sink->pending |= word << 8 * held;
    if (held + count >= 8) {
        *sink->out++ = sink->pending;
        sink->pending = held ? word >> (64 - 8 * held) : 0;
    }
}

static inline void wm__put_byte(wm__sink *sink, char byte) {
    wm__put_word(sink, (uint8_t)byte, 1);
}

// The same for code that seldom runs, where a small program that compiles quickly counts for more.
WM__OUT_OF_LINE static void wm__put_char(wm__sink *sink, char byte, int64_t times = 1) {
#pragma unroll 1
    for (; times > 0; times--)
        wm__put_byte(sink, byte);
}

// Gives a character's UTF-8 as a word, and returns the count of its bytes.
static inline uint32_t wm__encode(uint32_t character, uint64_t *word) {
    const uint32_t more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);
    *word = (uint8_t)(more ? 0xff80 >> more | character >> 6 * more : character);
#pragma unroll 1
    for (uint32_t i = 1; i <= more; i++)
        *word |= (uint64_t)(0x80 | (character >> 6 * (more - i) & 0x3f)) << 8 * i;
    return more + 1;
}

// Calls `visit(word, count)` for each 8 bytes of the text, and for what is left over.
template <class Visit> static inline void wm__each_word(wm_bytes text, Visit visit) {
#pragma unroll 1
    for (size_t at = 0; at < text.size; at += 8) {
        const size_t left = text.size - at;
        const uint32_t count = left < 8 ? (uint32_t)left : 8;
        visit(text.size >= wm__far_bytes && left >= 16 ? wm__peek(text.data + at)
                                                       : wm__load(text.data + at, count),
              count);
    }
}

// A sink that is passed and returned by value stays in registers.
WM__OUT_OF_LINE static wm__sink wm__copy_bytes(wm__sink sink, wm_bytes text) {
    if (!sink.out)
        __builtin_unreachable();
    // A thread waits for memory once for all the loads that precede a store. More would cost every
    // job registers.
    constexpr size_t words = 4;
#pragma unroll 1
    for (; text.size >= wm__far_bytes + 8 * words;
         text = {text.data + 8 * words, text.size - 8 * words}) {
        uint64_t loaded[words];
        for (size_t i = 0; i < words; i++)
            loaded[i] = wm__peek(text.data + 8 * i);
        for (uint64_t word : loaded)
            wm__put_word(&sink, word, 8);
    }
    wm__each_word(text, [&](uint64_t word, uint32_t count) { wm__put_word(&sink, word, count); });
    return sink;
}

static inline void wm__put_bytes(wm__sink *sink, wm_bytes text) {
    if (sink->out)
        *sink = wm__copy_bytes(*sink, text);
    else
        sink->bytes += text.size;
}

template <class Write> static inline uint64_t wm__measure(Write write) {
    wm__sink sink = {};
    write(&sink);
    return sink.bytes;
}

// Pads the last word with zeros.
static inline void wm__finish(const wm__sink *sink) {
    if (sink->bytes % 8)
        *sink->out = sink->pending;
}

template <class Write> static inline void wm__write_to(uint64_t *out, Write write) {
    if (!out)
        __builtin_unreachable();
    wm__sink sink = {out, 0, 0};
    write(&sink);
    wm__finish(&sink);
}

template <class To, class From> static inline To wm__same_bits(From from) {
    To to;
    wm__libc::memcpy(&to, &from, sizeof to);
    return to;
}

#endif
