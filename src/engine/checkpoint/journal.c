#include "engine/checkpoint/journal.h"

#include "engine/checkpoint/fields.h"
#include "engine/checkpoint/folder.h"

#define SEGMENT_BYTES (256 * WM__KIB)

wm_status wm__journal_open(wm__checkpoint *checkpoint, wm__journal *journal) {
    wm__fields saved = wm__fields_of(&checkpoint->sections[WM__JOURNAL_SECTION]);
    journal->checkpoint = checkpoint;
    WM__TRY(wm__take_copy(&saved, &journal->segments.buffer));
    WM__TRY(wm__take_copy(&saved, &journal->tail));
    journal->unread = journal->tail.size;
    WM__FOR (segment, journal->segments)
        journal->unread += segment->bytes;
    return WM_OK;
}

void wm__journal_free(wm__journal *journal) {
    wm__buffer_free(&journal->segments.buffer);
    wm__buffer_free(&journal->tail);
}

wm_status wm__journal_read(wm__journal *journal, void *to, size_t size) {
    char *next = to;
    if (size > journal->unread)
        return wm__checkpoint_refuse(journal->checkpoint, "its journal ends too soon");
    journal->unread -= size;
    while (size && journal->segment < WM__SIZE(journal->segments)) {
        wm__spill spill;
        WM__TRY(wm__open_stored(journal->checkpoint, journal->segments.items[journal->segment],
                                &spill));
        const size_t part = wm__min(size, spill.bytes - journal->offset);
        WM__TRY(next ? wm__spill_read(&spill, journal->offset, next, part, &journal->page) : WM_OK);
        next = next ? next + part : NULL;
        size -= part;
        journal->offset = (journal->offset + part) % spill.bytes;
        journal->segment += !journal->offset;
    }
    if (next && size)
        memcpy(next, journal->tail.data + journal->offset, size);
    journal->offset += size;
    return WM_OK;
}

static wm_status copy_bytes(void *bytes, uint64_t offset, char *to, size_t size) {
    memcpy(to, (const char *)bytes + offset, size);
    return WM_OK;
}

static wm_status add_segment(wm__journal *journal, const void *bytes, size_t size) {
    wm__stored segment;
    WM__TRY(wm__store(journal->checkpoint, &journal->writer, size, copy_bytes, (void *)bytes,
                      &segment));
    return wm__allocated(!size || WM__PUSH(journal->segments, segment));
}

wm_status wm__journal_write(wm__journal *journal, const void *bytes, size_t size) {
    if (wm__rank_info_of(journal->checkpoint->exec->comm).rank)
        return WM_OK;
    const bool is_large = size >= SEGMENT_BYTES;
    WM__TRY(wm__allocated(is_large || wm__append(&journal->tail, bytes, size)));
    if (!is_large && journal->tail.size < SEGMENT_BYTES)
        return WM_OK;
    WM__TRY(add_segment(journal, journal->tail.data, journal->tail.size));
    wm__buffer_free(&journal->tail);
    return is_large ? add_segment(journal, bytes, size) : WM_OK;
}

void wm__journal_keep(const wm__journal *journal) {
    wm__buffer *section = &journal->checkpoint->sections[WM__JOURNAL_SECTION];
    wm__resize(section, 0);
    wm__put_buffer(section, &journal->segments.buffer);
    wm__put_buffer(section, &journal->tail);
    WM__FOR (segment, journal->segments)
        wm__keep_stored(journal->checkpoint, *segment);
}
