/* job_text.h's builder. */
#ifndef WM_JOB_TEXTS_BUILDER_H
#define WM_JOB_TEXTS_BUILDER_H

#include "task.h"

template <class = void>
WM__OUT_OF_LINE static wm_builder wm__grow_builder(wm_task task, wm_builder builder, size_t bytes) {
    constexpr size_t least = 64;
    const size_t doubled = builder.wm__capacity < 1 << 29 ? 2 * builder.wm__capacity + least : 0;
    const size_t capacity = builder.size + bytes > doubled ? builder.size + bytes : doubled;
    uint64_t *words = (uint64_t *)wm__raw_scratch(&task, capacity);
    for (size_t i = 0; i < builder.size / 8; i++)
        words[i] = builder.wm__words[i];
    return {words, builder.wm__pending, builder.size, capacity};
}

template <class> static inline void wm_reserve(wm_task *task, wm_builder *builder, size_t bytes) {
    if (bytes > builder->wm__capacity - builder->size)
        *builder = wm__grow_builder(*task, *builder, bytes);
}

template <class Write>
static inline void wm__build(wm_task *task, wm_builder *builder, size_t bytes, Write write) {
    wm_reserve(task, builder, bytes);
    if (!builder->wm__words)
        return;
    wm__sink sink = {builder->wm__words + builder->size / 8, builder->wm__pending, builder->size};
    write(&sink);
    builder->wm__pending = sink.pending;
    builder->size = sink.bytes;
}

// Adds up to 8 bytes, as wm__put_word does.
static inline void wm__append_word(wm_task *task, wm_builder *builder, uint64_t word,
                                   uint32_t count) {
    wm__build(task, builder, count, [&](wm__sink *sink) { wm__put_word(sink, word, count); });
}

template <class> static inline void wm_append(wm_task *task, wm_builder *builder, wm_bytes text) {
    if (text.size > 8)
        wm__build(task, builder, text.size, [&](wm__sink *sink) { wm__put_bytes(sink, text); });
    else if (text.size)
        wm__append_word(task, builder, wm__load(text.data, text.size), (uint32_t)text.size);
}

template <class>
static inline void wm_append_character(wm_task *task, wm_builder *builder, uint32_t character) {
    const bool is_valid = character <= WM__RE_LAST_CHARACTER && character >> 11 != 0xd800 >> 11;
    uint64_t word;
    const uint32_t count = wm__encode(is_valid ? character : (uint32_t)WM__RE_REPLACEMENT, &word);
    wm__append_word(task, builder, word, count);
}

template <class> static inline wm_bytes wm_built(const wm_builder *builder) {
    if (builder->size % 8)
        builder->wm__words[builder->size / 8] = builder->wm__pending;
    return builder->size ? wm_bytes{(const char *)builder->wm__words, builder->size} : "";
}

// A text with some of its parts replaced, in order. Nothing is copied before the first.
struct wm__rewrite {
    wm_bytes text;
    size_t copied;
    wm_builder builder;
};

// Leaves the builder ready for what replaces the part.
static inline void wm__cut_out(wm_task *task, wm__rewrite *rewrite, wm_bytes part) {
    const size_t start = part.data - rewrite->text.data;
    if (!rewrite->builder.wm__words)
        wm_reserve(task, &rewrite->builder, rewrite->text.size + rewrite->text.size / 16 + 16);
    wm_append(task, &rewrite->builder, wm_slice(rewrite->text, rewrite->copied, start));
    rewrite->copied = start + part.size;
}

static inline wm_bytes wm__rewritten(wm_task *task, wm__rewrite *rewrite) {
    if (!rewrite->builder.wm__words)
        return rewrite->text;
    wm__cut_out(task, rewrite, {rewrite->text.data + rewrite->text.size, 0});
    return wm_built(&rewrite->builder);
}

#endif
