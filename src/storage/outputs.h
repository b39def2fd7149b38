/* What the kinds of output provide, and share. */
#ifndef WM_STORAGE_OUTPUTS_H
#define WM_STORAGE_OUTPUTS_H

#include "storage/listing.h"
#include "storage/output.h"

#define WM__NAMED_MARK ".warpmill-named"
#define WM__BACKUP_PREFIX ".warpmill-old-"
#define WM__STAGING_PREFIX ".warpmill-staging-"

/* Of the subfolders that a job can name. */
enum { WM__MOST_NAMED_DEPTH = 8 };

/* Beginning, clearing, committing and discarding have the output's lock. Those of the second group
 * may be NULL. */
typedef struct wm__output_kind {
    wm_status (*begin)(wm__output *output);
    wm_status (*join)(wm__output *output);
    wm_status (*commit)(wm__output *output);
    wm_status (*append)(wm__output *output, const char *name, const char *bytes, size_t size);
    wm_status (*drop)(wm__output *output, const char *name);
    void (*discard)(wm__output *output);
    void (*close)(wm__output *output);

    wm_status (*sweep)(wm__output *output);
    wm_status (*end)(wm__output *output, const char *name);
    wm_status (*finish)(wm__output *output);
    wm_status (*clear)(wm__output *output);
} wm__output_kind;

/* A folder on a disk, one on HDFS, and one on S3. */
extern const wm__output_kind wm__local_output, wm__renamed_output, wm__object_output;

wm_status wm__refuse_existing(const wm__output *output, bool is_folder);
wm_status wm__refuse_foreign(const wm__output *output, const char *name);
wm_status wm__refuse_unmarked(const wm__output *output);
wm_status wm__refuse_own_input(const wm__output *output, const char *name);

#endif
