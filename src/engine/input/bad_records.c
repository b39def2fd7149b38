#include "engine/input/bad_records.h"

#include "base/files.h"
#include "base/hash.h"
#include "engine/exec/exec.h"

#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

// Each entry stays one line, and each of its fields one field.
static void add_field(wm__buffer *line, const char *text, size_t size, char end) {
    static const char special[] = "\t\n\r\\", letters[] = "tnr\\";
    for (size_t i = 0; i < size; i++) {
        const char *found = text[i] ? strchr(special, text[i]) : NULL;
        if (found)
            wm__append(line, (char[]){'\\', letters[found - special]}, 2);
        else
            wm__append(line, text + i, 1);
    }
    wm__append(line, &end, 1);
}

static int by_text(const void *a, const void *b) {
    return strcmp(a, b);
}

// A checkpoint stores it as it is.
typedef struct {
    uint32_t is_file, place_bytes;
    uint64_t line_bytes; // The line starts with the place, and follows this.
} entry;

// A flow may read an input again, every rank opens every file, and so does a rerun. Two members of
// an archive may have one name, so a record is known by its text too, which is the last field.
static wm_status is_new(wm__bad_records *all, entry head, const char *line, bool *answer) {
    wm__buffer key = {0};
    *answer = true;
    if (!wm__has_steps(all->exec->job) && !all->exec->comm && !all->exec->settings.checkpoint.size)
        return WM_OK;
    const char *text = memrchr(line, '\t', head.line_bytes);
    const size_t text_bytes = text && !head.is_file ? head.line_bytes - (size_t)(text - line) : 0;
    wm__appendf(&key, "%.*s%" PRIx64, (int)head.place_bytes, line, wm__hash(text, text_bytes, 0));
    char *place = key.failed ? NULL : strdup(key.data),
         **found = place ? tsearch(place, &all->seen, by_text) : NULL;
    wm__buffer_free(&key);
    if (!(*answer = found && *found == place))
        free(place);
    return wm__allocated(found);
}

// Messages end up in logs, so of an encrypted record they show only its place.
static int shown_bytes(const wm__bad_records *all, entry head) {
    return (int)wm__min(
        (all->exec->disk.is_secret && !head.is_file ? head.place_bytes : head.line_bytes) - 1,
        1000);
}

static wm_status save(wm__bad_records *all, entry head, const char *line) {
    if (wm__rank_info_of(all->exec->comm).rank)
        return WM_OK;
    if (all->folder)
        return wm__output_append(all->folder, head.is_file ? WM__BAD_FILES : WM__BAD_RECORDS, line,
                                 head.line_bytes);
    wm__engine_say(all->exec->job->engine, WM_NOTICE, "skipped: %.*s", shown_bytes(all, head),
                   line);
    return WM_OK;
}

static wm_status enter(wm__bad_records *all, entry head, const char *line, bool *skipped) {
    bool counts;
    WM__TRY(is_new(all, head, line, &counts));
    *skipped = !counts || head.is_file || all->records < all->exec->settings.most_bad_records;
    if (!counts || !*skipped)
        return WM_OK;
    *(head.is_file ? &all->files : &all->records) += 1;
    if (all->exec->settings.checkpoint.size) {
        wm__append(&all->entered, &head, sizeof head);
        WM__TRY(wm__allocated(wm__append(&all->entered, line, head.line_bytes)));
    }
    return save(all, head, line);
}

static wm_status keep_untold(wm__bad_records *all, entry head, const char *line, bool *skipped) {
    if (!(*skipped = head.is_file || all->untold_records++ < all->exec->settings.most_bad_records))
        return WM_OK;
    wm__append(&all->untold, &head, sizeof head);
    return wm__allocated(wm__append(&all->untold, line, head.line_bytes));
}

// Frees the line.
static wm_status skip(wm__bad_records *all, entry head, wm__buffer *line, bool *skipped) {
    pthread_mutex_lock(&all->lock);
    wm_status status = wm__buffer_status(line);
    if (status == WM_OK)
        status = (all->exec->comm ? keep_untold : enter)(all, head, line->data, skipped);
    pthread_mutex_unlock(&all->lock);
    wm__buffer_free(line);
    return status;
}

wm_status wm__skip_record(wm__bad_records *all, const wm__input *input, uint64_t offset,
                          const char *cause, const char *record, size_t size, bool *skipped) {
    wm__buffer line = {0};
    add_field(&line, input->path, strlen(input->path), '\t');
    wm__appendf(&line, "%" PRIu64 "\t", offset);
    uint32_t place_bytes = (uint32_t)line.size;
    add_field(&line, cause, strlen(cause), '\t');
    add_field(&line, record, size, '\n');
    return skip(all, (entry){false, place_bytes, line.size}, &line, skipped);
}

wm_status wm__skip_file(wm__bad_records *all, const wm__input *input) {
    wm__buffer line = {0};
    add_field(&line, input->path, strlen(input->path), '\t');
    uint32_t place_bytes = (uint32_t)line.size;
    add_field(&line, wm_last_error(), strlen(wm_last_error()), '\n');
    return skip(all, (entry){true, place_bytes, line.size}, &line, &(bool){false});
}

wm_status wm__take_skipped(wm__bad_records *all, const char *entries, size_t size) {
    all->untold_records = 0;
    for (const char *at = entries; at < entries + size;) {
        entry head;
        bool skipped;
        memcpy(&head, at, sizeof head);
        at += sizeof head;
        WM__TRY(enter(all, head, at, &skipped));
        if (!skipped)
            return wm__fail(
                WM_EJOB, "the ranks found more bad records than --skip-bad allows, such as: %.*s",
                shown_bytes(all, head), at);
        at += head.line_bytes;
    }
    return WM_OK;
}

void wm__bad_records_free(wm__bad_records *skipped) {
    tdestroy(skipped->seen, free);
    wm__buffer_free(&skipped->untold);
    wm__buffer_free(&skipped->entered);
}
