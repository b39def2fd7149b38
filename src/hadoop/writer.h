/* Takes what a program prints, in pieces of any size, and writes it to a part. */
#ifndef WM_HADOOP_WRITER_H
#define WM_HADOOP_WRITER_H

#include "engine/output/parts.h"
#include "format/codecs/decoder.h"
#include "hadoop/plan.h"

typedef enum {
    WM__AS_PRINTED, /* For the shuffle, which cuts the lines itself. */
    WM__AS_INPUT,   /* Each line is cut, and joined again for the next program. */
    WM__AS_OUTPUT,  /* The same, and encoded, as the run's output. */
    WM__WITH_PLACES /* For WM__REDUCE_IN_PLACES. The cut says what the lines of a group share. */
} wm__line_form;

typedef struct {
    wm__line_form form;
    wm__cut cut;
    wm__slice joiner;
} wm__writing;

typedef struct {
    wm__run_output *output;
    wm__writing how;
    const char *program; /* For messages. */
    uint64_t part;
    wm__output *folder; /* The run's, or a stage's. */

    char name[PATH_MAX];
    wm__buffer unended, held, group;
    void *checksum; /* Of a joined stream. */
    bool follows_cr;
    uint64_t lines, groups, bytes_written;
} wm__writer;

/* After the members before `name` are set. It drops what an earlier attempt wrote. Close it even
 * after a failure. */
wm_status wm__writer_open(wm__writer *writer);
wm_status wm__write_printed(wm__writer *writer, wm__slice text);
/* Finishes the part, unless `status` is a failure. Returns the first failure. */
wm_status wm__writer_close(wm__writer *writer, wm_status status);

#endif
