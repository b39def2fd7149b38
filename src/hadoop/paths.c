/* In a Streaming command, as in Hadoop, a bare path is on the default file system. */
#include "base/files.h"
#include "engine/core/hadoop_options.h"
#include "engine/core/parameters.h"
#include "engine/run/run.h"
#include "hadoop/tasks.h"
#include "storage/remote/hdfs/hdfs.h"

#include <string.h>

static wm_status qualify(wm_run *run, const char *root, const char *home, const char **output) {
    wm__buffer *url = &run->output_url;
    WM__FOR (source, run->sources) {
        if ((*source)->kind != WM__FILES)
            continue;
        wm__resize(url, 0);
        wm__qualify_names((*source)->name, root, home, url);
        WM__TRY(wm__buffer_status(url));
        WM__TRY(wm__rename_data(*source, wm__buffer_text(url)));
    }
    if (!*output)
        return WM_OK;
    wm__resize(url, 0);
    wm__qualify_name(*output, strlen(*output), root, home, url);
    *output = wm__buffer_text(url);
    return wm__buffer_status(url);
}

// A command that has only URLs must work without the default file system.
static bool has_bare_path(const wm_run *run, const char *output) {
    wm__buffer marked = {0};
    size_t size = output ? strlen(output) : 0;
    wm__qualify_name(output ? output : "", size, "/", "", &marked);
    WM__FOR (source, run->sources) {
        if ((*source)->kind == WM__FILES) {
            size += strlen((*source)->name);
            wm__qualify_names((*source)->name, "/", "", &marked);
        }
    }
    const bool has = marked.size != size;
    wm__buffer_free(&marked);
    return has;
}

wm_status wm__qualify_paths(wm_run *run, const char **output) {
    const char *given = wm__hadoop_setting(&run->exec.settings, "fs.defaultFS", NULL);
    char root[PATH_MAX];
    wm__hdfs *hdfs;
    wm__buffer home = {0};
    wm__url url;
    if (!has_bare_path(run, *output))
        return WM_OK;
    if (!given) {
        WM__TRY(wm__open_hdfs(&run->exec.access, &hdfs));
        given = wm__default_file_system(hdfs);
    }
    if (!given || !*given || strcmp(given, "local") == 0 || wm__starts_with(given, "file:"))
        return WM_OK;
    if (!wm__is_url(given))
        return wm__fail(WM_EARGUMENT, "fs.defaultFS is %s, which is no URL; write hdfs://%s", given,
                        given);
    wm_status status = wm__parse_url(given, &url);
    if (status == WM_OK)
        status = wm__format_path(root, "%.*s", (int)(url.path - given), given);
    if (status == WM_OK && url.store == &wm__webhdfs)
        status = wm__find_hdfs_home(wm__reading_client(&run->exec.access), root, &home);
    if (status == WM_OK)
        status = qualify(run, root, wm__buffer_text(&home), output);
    else
        status =
            wm__fail(status, "%s. Bare paths are on fs.defaultFS; for local files, add -fs local",
                     wm_last_error());
    wm__buffer_free(&home);
    return status;
}
