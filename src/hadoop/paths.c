#include "hadoop/paths.h"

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

// `root` (PATH_MAX) is left empty if that file system is the local one.
static wm_status find_root(wm__access *access, const char *given, char *root, wm__buffer *home) {
    wm__hdfs *hdfs;
    wm__url url;
    *root = '\0';
    if (!given) {
        WM__TRY(wm__open_hdfs(access, &hdfs));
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
        status = wm__find_hdfs_home(wm__reading_client(access), root, home);
    return status == WM_OK
               ? WM_OK
               : wm__fail(status,
                          "%s. Bare paths are on fs.defaultFS; for local files, add -fs local",
                          wm_last_error());
}

wm_status wm__qualify_path(wm__access *access, const char *file_system, const char *name,
                           wm__buffer *whole) {
    char root[PATH_MAX] = "";
    wm__buffer home = {0};
    const wm_status status = wm__is_url(name) ? WM_OK : find_root(access, file_system, root, &home);
    if (*root && strcmp(name, ".") == 0)
        wm__appendf(whole, "%s%s", root, wm__buffer_text(&home));
    else if (*root)
        wm__qualify_name(name, strlen(name), root, wm__buffer_text(&home), whole);
    else
        wm__appendf(whole, "%s", name);
    wm__buffer_free(&home);
    return status == WM_OK ? wm__buffer_status(whole) : status;
}

wm_status wm__qualify_paths(wm_run *run, const char **output) {
    const char *given = wm__hadoop_setting(&run->exec.settings, "fs.defaultFS", NULL);
    char root[PATH_MAX];
    wm__buffer home = {0};
    if (!has_bare_path(run, *output))
        return WM_OK;
    wm_status status = find_root(&run->exec.access, given, root, &home);
    if (status == WM_OK && *root)
        status = qualify(run, root, wm__buffer_text(&home), output);
    wm__buffer_free(&home);
    return status;
}
