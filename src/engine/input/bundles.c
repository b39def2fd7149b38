/* Where there are several compressed files, a split is a bundle of whole ones. Its worker cuts the
 * bundle with a splitter of its own, so the files are decompressed side by side. */
#include "engine/input/kinds.h"

#include "format/archive/members.h"

enum { MOST_FETCHES = 16, MANY_OBJECTS = 64 };

// Opening one costs round trips, which overlap if workers make them.
static bool is_slight_object(const wm__input *input, uint64_t input_bytes) {
    return input->store && (input->size < WM__SMALL_OBJECT_BYTES ||
                            input->size <= wm__min(input_bytes / MANY_OBJECTS, 256 * WM__MIB));
}

// A checkpoint counts splits, and a stored one may have counted those of plain files named .br.
static bool seems_packed(const wm__splitter *splitter, const char *path) {
    const wm__codec *codec = wm__codec_of_path(path);
    if (codec && wm__has_suffix_of_texts(codec))
        return !splitter->exec->settings.checkpoint.size;
    return codec || wm__has_archive_suffix(path);
}

// One of a few files is better shared out, though only its blocks are then decompressed side by
// side.
static bool belongs_in_bundle(const wm__splitter *splitter, const wm__input *input) {
    return !splitter->is_inner && !wm__awaits_table(splitter->rows) &&
           wm__records_left(splitter) == WM__UNSET && !input->is_stream &&
           input->size <= splitter->exec->input_bytes / 5 * 2 &&
           (seems_packed(splitter, input->path) ||
            is_slight_object(input, splitter->exec->input_bytes));
}

static bool follows(const wm__splitter *splitter, const wm__split *split) {
    return split->bundle.end == splitter->input_start;
}

static wm_status add_input(wm__splitter *splitter, wm__split *split, bool *full) {
    const wm__input *input = &splitter->inputs.input;
    if (!split->size)
        split->bundle.start = splitter->input_start;
    split->bundle.end = splitter->inputs.next;
    split->size += wm__max(input->size * WM__USUAL_COMPRESSION,
                           input->store ? splitter->split_bytes / MOST_FETCHES + 1 : 1);
    *full = false;
    wm__splitter_close(splitter);
    return WM_OK;
}

static void open_bundle(const wm__splitter *outer, const wm__split *split, wm__splitter *inner) {
    wm__begin_inner_splitter(outer, split, inner);
    inner->inputs = (wm__input_cursor){outer->inputs.list, split->bundle.start, split->bundle.end,
                                       .window_start = 0};
}

const wm__input_kind wm__bundle_input = {
    .takes = belongs_in_bundle, .can_join = follows, .cut = add_input, .open_inner = open_bundle};
