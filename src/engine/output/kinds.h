/* Where a run's result goes: a folder of parts, standard output, a text or a dataset. */
#ifndef WM_ENGINE_OUTPUT_KINDS_H
#define WM_ENGINE_OUTPUT_KINDS_H

#include "engine/data/data.h"
#include "engine/output/table.h"
#include "engine/output/waiting_rows.h"
#include "storage/age/age.h"
#include "storage/output.h"

/* The place of some bytes in the output. */
typedef struct {
    wm__run_output *output;
    const char *subfolder; /* May be empty. */
    uint32_t part;
    int64_t offset; /* Or WM__AT_END. */
    int fd;
    char path[PATH_MAX];
} wm__destination;

/* A kind that keeps pairs gets no text, and has no `write` or `append`. */
typedef struct {
    const char *name;
    bool has_parts;
    bool is_in_order; /* The kind ignores offsets, so a unit keeps its turn while it writes. */
    bool keeps_pairs;
    /* NULL unless the run collects a result. */
    wm_status (*make_result)(wm__run_output *output);
    /* From any worker, side by side, at an offset that it has reserved. `open` and `close` may be
     * NULL. */
    wm_status (*open)(wm__destination *to);
    wm_status (*write)(wm__destination *to, const char *bytes, size_t size);
    wm_status (*close)(wm__destination *to, wm_status status);
    /* For encoded bytes that cannot have an offset, from the worker whose turn it is. */
    wm_status (*append)(wm__destination *to, const char *bytes, size_t size);
    /* After the last unit. */
    wm_status (*finish)(wm__run_output *output);
} wm__output_kind;

extern const wm__output_kind wm__to_folder, wm__to_standard_output, wm__to_text, wm__to_pairs;

/* The units that fill one part, or several parts in a row. */
typedef struct {
    uint64_t turn, part_bytes;
    uint32_t part, block;
} wm__part_series;

/* A segment of a rank's text. Segments with lower numbers come first. */
typedef struct {
    uint64_t number, start, end;
} wm__text_segment;

typedef WM__ARRAY(wm__text_segment) wm__text_segments;

/* One that needs a footer, or that lies in a named folder and has got its header. */
typedef struct {
    char *name;
    uint32_t part;
    bool has_header;
    void *checksum;             /* Of a joined stream, until that is ended. */
    wm__parquet_footer *footer; /* Until it is written. */
} wm__begun_file;

struct wm__run_output {
    wm__exec *exec;
    const wm__output_kind *kind;
    wm__encoding encoding;
    wm__table_output table;
    wm__waiting_rows waiting;
    wm__catalog begun_files; /* Of a table: wm__begun_file, under the table's lock. */
    wm_data *result;         /* If the run collects one. */
    wm__output own_folder;
    wm__output *folder; /* For a folder: the run's own, or its flow's. */
    bool only_appends;  /* The folder's files are remote or encrypted. */
    bool is_for_step;   /* Only a later step reads the result. */
    bool has_old_names; /* part-00000, as Streaming has them. */
    wm__buffer
        prefix; /* Of its files' names, for a flow's named output: folders, each with a slash. */
    bool has_folders;       /* It is a flow's, which has written some. */
    wm__scratch **held;     /* If not NULL, takes each reducer's text in place of its file. */
    uint64_t held_bytes;    /* What those may take of the host's budget. */
    wm__sealer sealer;      /* For standard output. */
    wm__scratch *withheld;  /* From standard output, until the sums are known to fit. */
    wm__catalog side_files; /* The files that a Streaming job has appended. */
    WM__ARRAY(wm__part_series) all_series;
    struct wm__unit_writer *parked; /* The latest first, under the execution's lock. */
    atomic_uint_fast64_t own_parts;
    /* On several ranks: this rank's parts by number, or its blocks in the result's text. */
    wm__text_segments segments;
    bool prints; /* The result's text is for standard output. */
};

void wm__run_output_free(wm__run_output *output);
/* Fills a PATH_MAX array. `folder` may be empty. */
wm_status wm__name_part(const wm__run_output *output, const char *folder, uint32_t part,
                        char *name);

#endif
