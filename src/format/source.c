#include "format/source.h"

#include "base/common.h"
#include "base/files.h"
#include "format/archive/members.h"
#include "format/codecs/codecs.h"
#include "format/codecs/gzip/header.h"
#include "format/codecs/layers.h"
#include "format/codecs/unreadable.h"
#include "format/codecs/wide_text.h"
#include "format/sequence/read.h"
#include "storage/age/age.h"
#include "storage/remote/store.h"

#include <stdlib.h>

enum { LEAST_GUESSING_THREADS = 4, LEAST_LENT_BYTES = 128 << 10 };
enum { MOST_CODECS = 3, LEAST_STEP_BYTES = 64 << 10, MOST_STEP_BYTES = 1 << 20 };

enum { MOST_SKIPPED_BYTES = 64 << 20 };

static wm_status fill_window(wm__source *source, size_t size) {
    while (!source->at_end && source->window.size < size)
        WM__TRY(wm__read_more(source, WM__HEAD_BYTES));
    return WM_OK;
}

// Always as long, so that what is recognised does not depend on how a pipe delivers it.
static wm_status read_head(wm__source *source, wm__slice *head) {
    WM__TRY(fill_window(source, WM__HEAD_BYTES));
    *head =
        (wm__slice){wm__buffer_text(&source->window), wm__min(source->window.size, WM__HEAD_BYTES)};
    return WM_OK;
}

// A short stream may lack control bytes by chance, but no text decodes to its last byte.
static bool is_plain_text(wm__slice head, const wm__codec *named) {
    if (wm__has_control_bytes(head))
        return wm__find_wide_encoding(head);
    wm__decoding trial = {&named->decoder, .settings = NULL};
    wm__buffer text = {0};
    const bool is_stream = wm__decode_whole(&trial, head, &text, WM__MOST_BLOCK_BYTES) == WM_OK;
    wm__decoding_free(&trial);
    wm__buffer_free(&text);
    return !is_stream;
}

// The content decides. A suffix only counts for content that nothing recognises.
static wm_status choose_codec(const wm__source *source, wm__slice head, const wm__codec *named,
                              const wm__codec **codec) {
    WM__TRY(wm__refuse_unreadable(source->input->path, head));
    if (wm__starts_like_age(head.data, head.size))
        return wm__fail(WM_EINPUT,
                        "%s holds an age file inside its compression or encryption; take it out",
                        source->input->path);
    if ((*codec = wm__codec_of_head(head, named)) || !head.size || wm__is_sequence(head))
        return WM_OK;
    if (named && named->has_suffix_of_texts && is_plain_text(head, named))
        return WM_OK;
    if (named && !named->has_suffix_of_texts && wm__looks_like_text(head))
        return wm__fail(WM_EINPUT,
                        "%s, byte 0: the name says %s, but the data does not start like that; if "
                        "it is plain text, rename it",
                        source->input->path, named->name);
    *codec = named;
    return WM_OK;
}

// Guessing takes two to three times the work of inflating in order.
static bool is_long_gzip(const wm__source *source, const wm__codec *codec) {
    const wm__slice head = {source->window.data, source->window.size};
    return codec == &wm__gzip && codec->recognises(head) && !source->layer &&
           source->how.threads >= LEAST_GUESSING_THREADS &&
           (source->input->is_stream || source->input->size > source->how.buffer_bytes / 16) &&
           !wm__bgzf_member_bytes(head);
}

static wm_status add_codec(wm__source *source, const wm__codec *codec) {
    const wm__parallel_gzip_settings settings = {source->how.threads, source->how.buffer_bytes};
    source->is_decoded = true;
    source->codec = codec;
    if (is_long_gzip(source, codec))
        return wm__add_layer(source, &wm__parallel_gzip, &settings, sizeof settings, 0);
    return wm__add_layer(source, &codec->decoder, NULL, 0, 0);
}

// Records of a fixed size may start with any bytes, so only the suffix makes them suspect.
static wm_status open_binary(wm__source *source, const wm__codec *named) {
    wm__slice head;
    const wm__codec *codec;
    if (!named)
        return WM_OK;
    WM__TRY(read_head(source, &head));
    WM__TRY(choose_codec(source, head, named, &codec));
    if (!codec && named->has_suffix_of_texts)
        return WM_OK;
    return head.size ? add_codec(source, codec ? codec : named) : WM_OK;
}

// zstd and lz4 share those frames, so only what follows them tells the two apart.
static wm_status look_past_skippable_frames(wm__source *source, wm__slice *head) {
    while (wm__is_all_skippable(*head) && !source->at_end && head->size < MOST_SKIPPED_BYTES) {
        WM__TRY(fill_window(source, 2 * source->window.size));
        *head = (wm__slice){source->window.data, source->window.size};
    }
    return WM_OK;
}

// Leaves the head of what the codecs hold.
static wm_status open_codecs(wm__source *source, const wm__codec *named, wm__slice *head) {
    for (unsigned depth = 0;; depth++) {
        const wm__codec *codec;
        WM__TRY(read_head(source, head));
        if (wm__archive_kind_of(source->input->path, *head))
            return WM_OK;
        WM__TRY(look_past_skippable_frames(source, head));
        WM__TRY(choose_codec(source, *head, depth ? NULL : named, &codec));
        if (!codec)
            return WM_OK;
        if (depth == MOST_CODECS)
            return wm__fail(WM_EINPUT, "%s is compressed more than %d times over; decompress it",
                            source->input->path, MOST_CODECS);
        WM__TRY(add_codec(source, codec));
    }
}

static wm_status open_sequence(wm__source *source) {
    wm__sequence_reading how = {.as = source->how.as,
                                .record_bytes = wm__min(source->how.record_bytes, WM__GIB)};
    size_t header_bytes;
    for (;;) {
        wm__slice seen = {source->window.data, source->window.size};
        WM__TRY(wm__blame_window(source, 0,
                                 wm__read_sequence_header(seen, &how.format, &header_bytes)));
        if (header_bytes)
            break;
        if (source->at_end)
            return wm__blame_window(source, seen.size,
                                    wm__fail(WM_EINPUT, "%s", wm__sequence_decoder.cut_short));
        WM__TRY(fill_window(source, 2 * seen.size));
    }
    source->is_decoded = true;
    source->key_type = how.format.key->type;
    source->value_type = how.format.value->type;
    return wm__add_layer(source, &wm__sequence_decoder, &how, sizeof how, header_bytes);
}

static wm_status open_text(wm__source *source, wm__slice head) {
    const wm__wide_encoding *wide = wm__find_wide_encoding(head);
    if (wide) {
        source->encoding = wide->name;
        return wm__add_layer(source, &wide->decoder, wide, sizeof *wide, wide->mark.size);
    }
    if (WM__STARTS_WITH(head, WM__UTF8_MARK))
        source->position = strlen(WM__UTF8_MARK);
    source->looks_like_utf16 = wm__looks_like_utf16(head);
    return WM_OK;
}

// A small file is read whole anyway, and one in /proc claims to be empty.
static bool is_small(const wm__input *input) {
    return input->size < (input->store ? WM__SMALL_OBJECT_BYTES : WM__HEAD_BYTES);
}

static wm_status open_encrypted(wm__source *source) {
    const wm__input *input = source->input;
    const bool is_named = wm__has_age_suffix(input->path);
    const wm__read_as as = source->how.as;
    wm__slice head;
    if (input->payload.start || as == WM__READ_RAW ||
        (!is_named &&
         (as == WM__READ_PLAIN || (as == WM__READ_BINARY && !input->access->identities.size))))
        return WM_OK;
    WM__TRY(read_head(source, &head));
    if (wm__is_armored_age(head.data, head.size))
        return wm__fail(WM_EINPUT,
                        "%s is an armored age file; pipe it through `age -d` to the "
                        "input -, or encrypt it without --armor",
                        input->path);
    if (!wm__starts_like_age(head.data, head.size))
        return is_named ? wm__fail(WM_EINPUT,
                                   "%s, byte 0: the name says age, but the data does not start "
                                   "like that; if it is not damaged, rename it",
                                   input->path)
                        : WM_OK;
    WM__TRY(wm__reader_decrypt(&source->reader, &source->window));
    source->at_end = false;
    source->in_order = is_small(input);
    return WM_OK;
}

static wm_status enter_archive(wm__source *source, wm__archive_kind kind) {
    if (source->how.enters_archives)
        return wm__enter_archive(source, kind);
    return wm__fail(WM_EINPUT,
                    "%s is an archive, which only `warpmill run` and `warpmill cat` read; pipe it "
                    "through `warpmill cat` to the input -",
                    source->input->path);
}

// An archive whose first bytes are damaged or missing would pass for records.
static wm_status refuse_headless_archive(const char *path, wm__slice head) {
    if (!wm__is_named_as_archive(path) || !wm__has_control_bytes(head) ||
        wm__find_wide_encoding(head) || wm__is_sequence(head))
        return WM_OK;
    return wm__fail(WM_EINPUT,
                    "%s, byte 0: the name says tar or zip, but the data does not start like that; "
                    "fetch it again, join it to its other pieces, or if it is no archive rename it",
                    path);
}

// If the input is an archive, that is entered, and the source is left with no input.
static wm_status open_input(wm__source *source, const wm__input *input, wm__reading how) {
    *source = (wm__source){.input = &source->reader.input,
                           .how = how,
                           .in_order = is_small(input),
                           .archive = source->archive};
    WM__TRY(wm__reader_open(&source->reader, input));
    source->reader.stop = how.stop;
    source->reader.most_ahead = wm__max(wm__min(how.buffer_bytes / 2, 32 * WM__MIB), 2 * WM__MIB);
    WM__TRY(open_encrypted(source));
    if (how.as >= WM__READ_PLAIN)
        return WM_OK;
    const wm__codec *named = wm__codec_of_path(input->path);
    if (how.as == WM__READ_BINARY && !wm__is_named_as_archive(input->path))
        return open_binary(source, named);
    wm__slice head;
    WM__TRY(open_codecs(source, named, &head));
    const wm__archive_kind kind = wm__archive_kind_of(input->path, head);
    if (kind)
        return enter_archive(source, kind);
    WM__TRY(refuse_headless_archive(input->path, head));
    if (how.as == WM__READ_BINARY)
        return WM_OK;
    if (wm__is_sequence(head))
        return open_sequence(source);
    return how.as == WM__READ_DECODED ? WM_OK : open_text(source, head);
}

static void close_input(wm__source *source) {
    if (source->outside)
        source->outside->close(source);
    wm__reader_close(&source->reader);
    wm__layers_free(source);
    if (source->shared)
        wm__release_text(source->shared);
    else
        wm__buffer_free(&source->window);
    wm__buffer_free(&source->prefetch.text);
    *source = (wm__source){.archive = source->archive};
}

// The outermost archive stays until the source is closed, since it knows how much has been read.
static wm_status open_member(wm__source *source) {
    while (!source->input) {
        const wm__source *packed = wm__source_of_archive(source->archive);
        wm__reading how = packed->how;
        wm__input member;
        // The archive's own codec has the threads and the buffer.
        how.threads = packed->layer ? 1 : how.threads;
        WM__TRY(wm__next_member(source->archive, &member));
        if (member.path)
            WM__TRY(open_input(source, &member, how));
        else if (packed->archive)
            source->archive = wm__leave_archive(source->archive);
        else
            break;
    }
    return WM_OK;
}

wm_status wm__source_open(wm__source *source, const wm__input *input, wm__reading how) {
    source->archive = NULL;
    WM__TRY(open_input(source, input, how));
    WM__TRY(open_member(source));
    if (source->input)
        return WM_OK;
    wm__source_close(source);
    how.as = WM__READ_RAW;
    return open_input(source, &(wm__input){input->path, .memory = ""}, how);
}

wm_status wm__source_next(wm__source *source, bool *has_next) {
    *has_next = false;
    if (!source->archive)
        return WM_OK;
    close_input(source);
    WM__TRY(open_member(source));
    *has_next = source->input;
    return WM_OK;
}

void wm__source_close(wm__source *source) {
    close_input(source);
    while (source->archive)
        source->archive = wm__leave_archive(source->archive);
}

const wm__codec *wm__only_codec(const wm__source *source) {
    const bool is_local = !source->archive && !source->input->is_stream && !source->input->store;
    return is_local && source->nlayers == 1 ? source->codec : NULL;
}

uint64_t wm__source_bytes_read(const wm__source *source) {
    if (source->outside)
        return source->outside->bytes_read;
    while (source->archive)
        source = wm__source_of_archive(source->archive);
    return source->layer ? source->encoded_start : source->position;
}

static uint64_t window_end(const wm__source *source) {
    return source->window_start + source->window.size;
}

static wm_status slide_window(wm__source *source, size_t spent) {
    WM__TRY(wm__slide_window(&source->window, spent, &source->shared, source->how.lent));
    source->window_start += spent;
    return WM_OK;
}

wm_status wm__source_reach(wm__source *source, uint64_t *end) {
    if (source->outside)
        return source->outside->reach(source, end);
    if (!source->in_order) {
        *end = wm__min(*end, source->input->size);
        return WM_OK;
    }
    if (window_end(source) < *end && !source->at_end)
        WM__TRY(slide_window(source, source->position - source->window_start));
    while (window_end(source) < *end && !source->at_end)
        WM__TRY(wm__read_more(source, wm__min(wm__max(*end - window_end(source), LEAST_STEP_BYTES),
                                              MOST_STEP_BYTES)));
    *end = wm__min(*end, window_end(source));
    return WM_OK;
}

wm_status wm__source_view(wm__source *source, uint64_t start, uint64_t end, const char **text) {
    if (source->outside)
        return source->outside->view(source, start, end, text);
    if (start < source->window_start || end > window_end(source)) {
        WM__TRY(slide_window(source, source->window.size));
        char *room = wm__reserve(&source->window, end - start);
        if (!room)
            return wm__fail_memory();
        WM__TRY(wm__reader_read(&source->reader, start, room, end - start));
        source->window_start = start;
        wm__resize(&source->window, end - start);
    }
    *text = source->window.data + (start - source->window_start);
    return WM_OK;
}

// A split keeps all of its window alive, so only so many are lent, and not for a short text.
static bool may_lend(const wm__source *source, size_t size) {
    return source->in_order && size >= LEAST_LENT_BYTES &&
           source->how.lent->bytes < 2 * source->how.buffer_bytes;
}

wm_status wm__source_take(wm__source *source, uint64_t end, const char **text,
                          wm__shared_text **holder) {
    const size_t size = end - source->position;
    WM__TRY(wm__source_view(source, source->position, end, text));
    if (may_lend(source, size)) {
        source->shared = source->shared ? source->shared : wm__share_text(source->window);
        WM__TRY(wm__allocated(source->shared));
        *holder = source->shared;
        source->shared->holders++;
    } else {
        WM__TRY(wm__make_text(size, holder));
        *text = memcpy((*holder)->buffer.data, *text, size);
    }
    source->position = end;
    return WM_OK;
}

static wm_status take_all(wm__source *source, wm__take_text *take, void *context) {
    for (size_t look = WM__MIB, size;; look = size ? WM__MIB : 2 * look) {
        const char *text = NULL;
        uint64_t end = source->position + look;
        WM__TRY(wm__source_reach(source, &end));
        if ((size = end - source->position) == 0)
            return WM_OK;
        if (take || source->input->payload.start)
            WM__TRY(wm__source_view(source, source->position, end, &text));
        WM__TRY(take ? take(context, source, text, &size) : WM_OK);
        source->position += size;
    }
}

wm_status wm__read_through(const wm__input *input, wm__reading how, wm__take_text *take,
                           void *context) {
    wm__source source;
    how.enters_archives = true;
    wm_status status = wm__source_open(&source, input, how);
    for (bool has_next = true; status == WM_OK && has_next;) {
        status = take_all(&source, take, context);
        if (status == WM_OK)
            status = wm__source_next(&source, &has_next);
    }
    wm__source_close(&source);
    return status;
}
