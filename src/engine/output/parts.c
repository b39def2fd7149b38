#include "engine/output/parts.h"

#include "base/files.h"
#include "engine/input/assign.h"
#include "format/rows.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

// Linux writes to one file at a time, so a large output needs many parts. They get larger every
// PARTS_PER_DOUBLING, so that five digits always suffice and names sort in order.
#define LEAST_PART_BYTES (4 * WM__MIB)
// Each remote file costs requests, each encrypted one a key, and each of Parquet a footer.
#define LEAST_APPENDED_PART_BYTES (128 * WM__MIB)
enum { PARTS_PER_DOUBLING = 2048 };
static bool has_series_per_part(const wm__run_output *output) {
    return output->exec->reducers && output->kind->has_parts;
}

wm_status wm__parts_init(wm__run_output *output) {
    for (uint32_t part = 0; part < (has_series_per_part(output) ? output->exec->reducers : 1);
         part++)
        WM__PUSH(output->all_series, (wm__part_series){.part = part});
    return wm__buffer_status(&output->all_series.buffer);
}

uint32_t wm__series_of(const wm__run_output *output, uint32_t part) {
    return has_series_per_part(output) ? part : 0;
}

// The text is only this rank's share of one file.
static bool is_piece(const wm__run_output *output) {
    return output->exec->comm && !output->kind->has_parts;
}

bool wm__has_footers(const wm__run_output *output) {
    return output->exec->settings.format == WM__PARQUET_FORMAT || output->encoding.joining;
}

bool wm__needs_header(const wm__run_output *output, const wm__part_series *own) {
    return output->encoding.header.size && !own->part_bytes && !is_piece(output);
}

static wm_status find_file(wm__run_output *output, const char *folder, uint32_t part,
                           wm__begun_file **file) {
    char name[PATH_MAX];
    WM__TRY(wm__name_part(output, folder, part, name));
    pthread_mutex_lock(&output->table.lock);
    *file = wm__catalog_entry(&output->begun_files, name, sizeof **file);
    pthread_mutex_unlock(&output->table.lock);
    WM__TRY(wm__allocated(*file));
    (*file)->part = part;
    return WM_OK;
}

wm_status wm__append_encoded(wm__run_output *output, wm__part_series *own,
                             const wm__encoded *piece) {
    const wm__buffer *header = &output->encoding.header;
    bool needs_header = wm__needs_header(output, own);
    if (output->encoding.joining ||
        (header->size && output->table.content && (*piece->folder || piece->footer))) {
        wm__begun_file *file;
        WM__TRY(find_file(output, piece->folder, own->part, &file));
        needs_header = !file->has_header;
        file->has_header = true;
        WM__TRY(wm__add_to_checksum(&output->encoding, piece, &file->checksum));
        WM__TRY(piece->footer ? wm__join_footers(output->exec->job->engine->parquet, &file->footer,
                                                 piece->footer)
                              : WM_OK);
    }
    const size_t bytes = (needs_header ? header->size : 0) + piece->bytes.size;
    own->part_bytes += *piece->folder ? 0 : bytes;
    output->exec->totals.bytes_written += bytes;
    wm__destination to = {output, piece->folder, own->part, .offset = WM__AT_END};
    WM__TRY(needs_header ? output->kind->append(&to, header->data, header->size) : WM_OK);
    return output->kind->append(&to, wm__buffer_text(&piece->bytes), piece->bytes.size);
}

static wm_status write_footer(wm__run_output *output, wm__begun_file *file) {
    const wm__parquet_plugin *plugin = output->exec->job->engine->parquet;
    const char *name = file->name + output->prefix.size, *slash = strrchr(name, '/');
    char folder[PATH_MAX];
    wm__buffer bytes = {0};
    if (!file->footer && !file->checksum)
        return WM_OK;
    WM__TRY(wm__format_path(folder, "%.*s", slash ? (int)(slash - name) : 0, name));
    const wm__joining *joining = output->encoding.joining;
    wm_status status = joining ? joining->end(file->checksum, &bytes)
                               : wm__put_footer(plugin, file->footer, &bytes);
    if (status == WM_OK)
        status = output->kind->append(
            &(wm__destination){output, folder, file->part, .offset = WM__AT_END}, bytes.data,
            bytes.size);
    output->exec->totals.bytes_written += bytes.size;
    wm__buffer_free(&bytes);
    if (file->footer)
        plugin->free_footer(file->footer);
    file->footer = NULL;
    free(file->checksum);
    file->checksum = NULL;
    return status;
}

wm_status wm__end_part(wm__run_output *output, uint32_t part) {
    wm__begun_file *file;
    if (!wm__has_footers(output))
        return WM_OK;
    WM__TRY(find_file(output, "", part, &file));
    return write_footer(output, file);
}

static wm_status create_empty(wm__run_output *output, wm__part_series *part) {
    wm__encoded_list nothing = {0};
    if (output->exec->settings.is_lazy)
        return WM_OK;
    wm_status status = wm__encode_nothing(output, &nothing);
    if (status == WM_OK)
        status = wm__append_encoded(output, part, nothing.items);
    wm__encoded_free(output, &nothing);
    return status == WM_OK ? wm__end_part(output, part->part) : status;
}

wm_status wm__ensure_first_part(wm__run_output *output, bool is_claimed) {
    char name[PATH_MAX];
    WM__TRY(wm__name_part(output, "", 0, name));
    // A job that names its outputs may have written only into subfolders.
    return (output->only_appends ? is_claimed
                                 : faccessat(output->folder->staging_fd, name, F_OK, 0) == 0)
               ? WM_OK
               : create_empty(output, &(wm__part_series){0});
}

static void end_segment(wm__run_output *output, const wm__part_series *own) {
    if (output->segments.buffer.size)
        (*WM__LAST(output->segments)).end = own->part_bytes;
}

wm_status wm__parts_finish(wm__run_output *output) {
    const unsigned rank = wm__rank_info_of(output->exec->comm).rank;
    wm__part_series *all_series = output->all_series.items;
    WM__TRY(wm__settle_columns(output));
    WM__EACH (wm__begun_file *, file, output->begun_files.entries)
        WM__TRY(write_footer(output, *file));
    if (has_series_per_part(output)) {
        for (uint32_t part = wm__first_part_of(output->exec, rank);
             part < wm__first_part_of(output->exec, rank + 1); part++)
            WM__TRY(all_series[part].part_bytes ? WM_OK : create_empty(output, &all_series[part]));
    } else if (!output->exec->comm && !all_series->part_bytes &&
               (output->kind->has_parts || output->encoding.is_used || output->table.content)) {
        WM__TRY(create_empty(output, all_series));
    }
    end_segment(output, all_series);
    WM__TRY(output->kind->finish(output));
    return wm__buffer_status(&output->segments.buffer);
}

bool wm__cuts_parts(const wm__run_output *output) {
    return !output->exec->reducers && output->kind->has_parts && !output->exec->info.names_outputs;
}

uint32_t wm__first_block(const wm__exec *exec) {
    return wm__rank_info_of(exec->comm).rank *
           (WM__MOST_BLOCKS / wm__rank_info_of(exec->comm).ranks);
}

// A block of map is one part. After the shuffle, a rank has its share of the numbers.
static bool is_full(const wm__run_output *output, const wm__part_series *own) {
    const unsigned ranks = wm__rank_info_of(output->exec->comm).ranks;
    uint64_t made = own->part - own->block, doublings = made * ranks / PARTS_PER_DOUBLING;
    bool has_numbers =
        !output->exec->comm || (output->exec->info.groups && made + 1 < WM__MOST_BLOCKS / ranks);
    return wm__cuts_parts(output) && has_numbers &&
           own->part_bytes >=
               (output->only_appends || output->exec->settings.format == WM__PARQUET_FORMAT
                    ? LEAST_APPENDED_PART_BYTES
                    : LEAST_PART_BYTES)
                   << wm__min(doublings, 32);
}

void wm__choose_part(wm__run_output *output, wm__part_series *own, uint32_t block, bool may_cut) {
    bool is_noted = output->exec->comm && !has_series_per_part(output);
    bool begins_block = is_noted && (!output->segments.buffer.size || own->block != block);
    if (begins_block || (may_cut && is_full(output, own))) {
        end_segment(output, own);
        own->block = begins_block ? block : own->block;
        own->part = begins_block ? block : own->part + 1;
        own->part_bytes = is_piece(output) ? own->part_bytes : 0;
        if (is_noted)
            WM__PUSH(output->segments, (wm__text_segment){own->part, own->part_bytes, 0});
    }
}

uint32_t wm__first_part_of(const wm__exec *exec, unsigned rank) {
    return (uint32_t)wm__divide_up((uint64_t)rank * exec->reducers,
                                   wm__rank_info_of(exec->comm).ranks);
}
