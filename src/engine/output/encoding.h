/* Output that the host works on before it is written: compressed, as a SequenceFile or a table,
 * sorted into named folders, or to be encrypted or uploaded. Each worker encodes its own, into
 * pieces that may follow each other in a file. */
#ifndef WM_ENGINE_OUTPUT_ENCODING_H
#define WM_ENGINE_OUTPUT_ENCODING_H

#include "format/parquet/plugin.h"
#include "format/sequence.h"

typedef struct wm__run_output wm__run_output;

typedef struct {
    bool is_used;
    const wm__codec *codec;     /* For text. */
    const wm__joining *joining; /* Or NULL. With it, each part is one stream of that codec. */
    wm__sequence_format sequence;
    wm__buffer header, plain_header;
    const char *extension, *suffix; /* The format's, and the codec's. */
} wm__encoding;

typedef struct {
    char *folder;
    wm__buffer bytes;
    wm__buffer plain;           /* Only kept for a joined stream's checksum. */
    wm__parquet_footer *footer; /* Of the row groups that those are. */
} wm__encoded;

typedef WM__ARRAY(wm__encoded) wm__encoded_list;

wm_status wm__choose_encoding(wm__run_output *output);
/* With the codec, if there is one. */
wm_status wm__append_compressed(const wm__encoding *encoding, const wm__buffer *plain,
                                wm__buffer *out);
/* For each piece of a joined stream, in order. */
wm_status wm__add_to_checksum(const wm__encoding *encoding, const wm__encoded *piece,
                              void **checksum);
/* Appends a wm__encoded for each folder that gets some of the text, and empties the text. */
wm_status wm__share_among_folders(const wm__run_output *output, wm__buffer *text,
                                  wm__encoded_list *encoded);
/* The same, and encodes them. */
wm_status wm__encode(wm__run_output *output, wm__buffer *text, wm__encoded_list *encoded);
/* Appends one for what follows the header in a part that has no records. */
wm_status wm__encode_nothing(wm__run_output *output, wm__encoded_list *encoded);
void wm__encoded_free(const wm__run_output *output, wm__encoded_list *encoded);
#endif
