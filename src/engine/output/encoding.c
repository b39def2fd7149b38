#include "engine/output/encoding.h"

#include "engine/core/parameters.h"
#include "engine/core/python_job.h"
#include "engine/data/pair_type.h"
#include "engine/output/kinds.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>

static wm_status choose_sequence(wm__run_output *output, const wm__codec *codec) {
    wm__sequence_format *format = &output->encoding.sequence;
    if (!output->exec->info.output.key_type)
        return wm__fail(WM_EARGUMENT,
                        "a SequenceFile holds pairs, but %s writes only text; declare them with "
                        "WM_OUTPUT, or leave out --format",
                        output->exec->job->name);
    *format = (wm__sequence_format){.codec = codec,
                                    .by_record = output->exec->settings.layout == WM__BY_RECORD};
    if (getrandom(format->sync, sizeof format->sync, 0) != sizeof format->sync)
        return wm__fail_errno("choose a sync mark for", "the output");
    wm__pair_type type = {0};
    wm_status status = wm__read_pair_type(&output->exec->info.output, &type);
    if (status == WM_OK)
        status = wm__choose_writable(
            type.key.name.data,
            wm__find_parameter(&output->exec->settings, "mapreduce.job.output.key.class"),
            &format->key);
    if (status == WM_OK)
        status = wm__choose_writable(
            type.value.name.data,
            wm__find_parameter(&output->exec->settings, "mapreduce.job.output.value.class"),
            &format->value);
    wm__pair_type_free(&type);
    return status == WM_OK ? wm__write_sequence_header(format, &output->encoding.header) : status;
}

wm_status wm__choose_encoding(wm__run_output *output) {
    const wm__run_settings *settings = &output->exec->settings;
    wm__encoding *encoding = &output->encoding;
    const wm__codec *codec = wm__chosen_codec(&settings->compression);
    const bool is_sequence = wm__writes_sequence(settings);
    if (codec && settings->compression.is_unknown)
        return wm__fail(
            WM_EARGUMENT, "warpmill does not have the codec %s; it has " WM__CODEC_NAMES,
            wm__hadoop_setting(settings, "mapreduce.output.fileoutputformat.compress.codec", ""));
    encoding->is_used =
        codec || is_sequence || output->exec->info.names_outputs || output->only_appends;
    encoding->codec = is_sequence || settings->format == WM__PARQUET_FORMAT ? NULL : codec;
    encoding->joining = encoding->codec && output->kind->has_parts ? wm__joining_of(codec) : NULL;
    if (encoding->joining)
        WM__TRY(wm__allocated(wm__append(&encoding->header, encoding->joining->start.data,
                                         encoding->joining->start.size)));
    encoding->extension = "";
    encoding->suffix = encoding->codec ? wm__codec_suffix(codec) : "";
    if (output->exec->info.names_outputs && !output->kind->has_parts)
        return wm__fail(WM_EARGUMENT, "%s writes into subfolders, so its output must be a folder",
                        output->exec->job->name);
    if ((encoding->is_used || settings->format) && output->kind->keeps_pairs)
        return wm__fail(WM_EARGUMENT,
                        "a dataset is not compressed, and has no format; leave out those options");
    if (wm__writes_table(settings))
        return wm__choose_table(output, codec);
    const bool has_pairs = output->kind->keeps_pairs && !wm__is_python(output->exec->job);
    if ((settings->columns.size && !has_pairs) || settings->merges_columns)
        return wm__fail(WM_EARGUMENT,
                        "only a table has columns; add --format csv, jsonl or parquet");
    return is_sequence
               ? choose_sequence(output, settings->layout == WM__UNCOMPRESSED ? NULL : codec)
               : WM_OK;
}

static wm_status add_folder(wm__encoded_list *encoded, const char *name, size_t size) {
    wm__encoded added = {.folder = strndup(name, size)};
    if (added.folder && WM__PUSH(*encoded, added))
        return WM_OK;
    free(added.folder);
    return wm__fail_memory();
}

typedef struct {
    const char *name;
    size_t name_bytes, index;
} folder_key;

static int by_name(const void *a, const void *b) {
    const folder_key *x = a, *y = b;
    return x->name_bytes != y->name_bytes ? wm__order(x->name_bytes, y->name_bytes)
                                          : memcmp(x->name, y->name, x->name_bytes);
}

static wm_status find_folder(void **tree, folder_key key, wm__encoded_list *encoded,
                             wm__encoded **folder) {
    folder_key **known = tfind(&key, tree, by_name);
    if (!known) {
        key.index = WM__SIZE(*encoded);
        WM__TRY(add_folder(encoded, key.name, key.name_bytes));
        folder_key *added = malloc(sizeof key);
        WM__TRY(wm__allocated(added));
        *added = key;
        known = tsearch(added, tree, by_name);
        if (!known) {
            free(added);
            return wm__fail_memory();
        }
    }
    *folder = encoded->items + (*known)->index;
    return WM_OK;
}

static wm_status sort_into_folders(const wm__buffer *text, wm__encoded_list *encoded) {
    void *tree = NULL;
    wm_status status = WM_OK;
    wm__output_label label;
    for (size_t at = 0; at < text->size && status == WM_OK; at += label.all_bytes) {
        wm__encoded *folder;
        memcpy(&label, text->data + at, sizeof label);
        const char *name = text->data + at + sizeof label;
        if ((status = find_folder(&tree, (folder_key){name, label.name_bytes, 0}, encoded,
                                  &folder)) == WM_OK)
            status = wm__allocated(wm__append(&folder->bytes, name + label.name_bytes,
                                              label.all_bytes - sizeof label - label.name_bytes));
    }
    tdestroy(tree, free);
    return status;
}

wm_status wm__share_among_folders(const wm__run_output *output, wm__buffer *text,
                                  wm__encoded_list *encoded) {
    if (output->exec->info.names_outputs && !wm__writes_sequence(&output->exec->settings)) {
        WM__TRY(sort_into_folders(text, encoded));
        wm__buffer_free(text);
    } else {
        WM__TRY(add_folder(encoded, "", 0));
        encoded->items->bytes = *text;
        *text = (wm__buffer){0};
    }
    return WM_OK;
}

wm_status wm__append_compressed(const wm__encoding *encoding, const wm__buffer *plain,
                                wm__buffer *out) {
    const char *bytes = wm__buffer_text(plain);
    return encoding->joining ? encoding->joining->compress(bytes, plain->size, out)
           : encoding->codec ? wm__compress(encoding->codec, bytes, plain->size, out)
                             : wm__allocated(wm__append(out, bytes, plain->size));
}

wm_status wm__add_to_checksum(const wm__encoding *encoding, const wm__encoded *piece,
                              void **checksum) {
    const wm__buffer *header = &encoding->plain_header, *plain = &piece->plain;
    if (!encoding->joining)
        return WM_OK;
    if (!*checksum)
        WM__TRY(
            encoding->joining->add_to_checksum(checksum, wm__buffer_text(header), header->size));
    return encoding->joining->add_to_checksum(checksum, wm__buffer_text(plain), plain->size);
}

static wm_status encode_piece(wm__run_output *output, wm__encoded *piece) {
    const wm__encoding *encoding = &output->encoding;
    WM__TRY(output->table.content ? wm__convert_to_table(output, piece) : WM_OK);
    if (!encoding->codec && !(wm__writes_sequence(&output->exec->settings) && piece->bytes.size))
        return WM_OK;
    wm__buffer plain = piece->bytes;
    piece->bytes = (wm__buffer){0};
    const wm_status status =
        encoding->codec
            ? wm__append_compressed(encoding, &plain, &piece->bytes)
            : wm__write_sequence(&encoding->sequence, plain.data, plain.size, &piece->bytes);
    if (encoding->joining)
        piece->plain = plain;
    else
        wm__buffer_free(&plain);
    return status;
}

wm_status wm__encode(wm__run_output *output, wm__buffer *text, wm__encoded_list *encoded) {
    WM__DOING(WM__ENCODING);
    WM__TRY(wm__share_among_folders(output, text, encoded));
    WM__FOR (piece, *encoded)
        WM__TRY(encode_piece(output, piece));
    return WM_OK;
}

wm_status wm__encode_nothing(wm__run_output *output, wm__encoded_list *encoded) {
    WM__TRY(add_folder(encoded, "", 0));
    return encode_piece(output, WM__LAST(*encoded));
}

void wm__encoded_free(const wm__run_output *output, wm__encoded_list *encoded) {
    WM__FOR (each, *encoded) {
        free(each->folder);
        wm__buffer_free(&each->bytes);
        wm__buffer_free(&each->plain);
        if (each->footer)
            output->exec->job->engine->parquet->free_footer(each->footer);
    }
    wm__buffer_free(&encoded->buffer);
}
