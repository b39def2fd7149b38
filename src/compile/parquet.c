#include "compile/parquet.h"

#include "base/common.h"
#include "base/files.h"
#include "base/libraries.h"
#include "base/process.h"
#include "compile/compile.h"

#include <dlfcn.h>
#include <libgen.h>
#include <unistd.h>

typedef struct {
    char headers[PATH_MAX], folder[PATH_MAX];
    char arrow[PATH_MAX], parquet[PATH_MAX];
} installation;

// A wheel has only the name with the version.
static bool find_library(const char *folder, const char *name, char *path) {
    enum { LEAST_VERSION = 1000, MOST_VERSION = 9900, VERSION_STEP = 100 };
    for (int version = MOST_VERSION; version >= LEAST_VERSION; version -= VERSION_STEP)
        if (wm__format_path(path, "%s/%s.so.%d", folder, name, version) == WM_OK &&
            access(path, R_OK) == 0)
            return true;
    return false;
}

// The folder of the pyarrow package, or a prefix such as conda's.
static bool is_installed_in(const char *root, installation *found) {
    static const char *const folders[] = {"", "/lib", "/lib/" WM__MACHINE "-linux-gnu"};
    char whole[PATH_MAX], header[PATH_MAX];
    if (!realpath(root, whole) || wm__format_path(found->headers, "%s/include", whole) != WM_OK ||
        wm__format_path(header, "%s/parquet/arrow/reader.h", found->headers) != WM_OK ||
        access(header, R_OK) != 0)
        return false;
    for (size_t i = 0; i < WM__COUNT(folders); i++)
        if (wm__format_path(found->folder, "%s%s", whole, folders[i]) == WM_OK &&
            find_library(found->folder, "libparquet", found->parquet) &&
            find_library(found->folder, "libarrow", found->arrow))
            return true;
    return false;
}

// In a build folder, and in a wheel.
static bool is_installed_beside(installation *found) {
    static const char *const places[] = {"arrow/pyarrow", "../../../pyarrow"};
    const char *own;
    char folder[PATH_MAX], path[PATH_MAX];
    if (wm__own_library(&own) != WM_OK || !realpath(own, folder))
        return false;
    const char *parent = dirname(folder);
    for (size_t i = 0; i < WM__COUNT(places); i++)
        if (wm__format_path(path, "%s/%s", parent, places[i]) == WM_OK &&
            is_installed_in(path, found))
            return true;
    return false;
}

// The working folder is left out of the search, since what is found there would be run.
static bool is_installed_for_python(installation *found) {
    static const char script[] =
        "import sys\n"
        "sys.path[:] = filter(None, sys.path)\n"
        "import importlib.util as u\n"
        "s = u.find_spec('pyarrow')\n"
        "print(*(s and s.submodule_search_locations or ()), sys.prefix, sep='\\n')";
    wm__outcome outcome;
    bool is_found = false;
    if (wm__run_program((const char *[]){"python3", "-c", script, NULL}, "", "", &outcome) == WM_OK)
        for (char *rest = outcome.output.data, *line; !is_found && (line = strsep(&rest, "\n"));)
            is_found = is_installed_in(line, found);
    wm__outcome_free(&outcome);
    return is_found;
}

static wm_status find_arrow(installation *found) {
    const char *named = wm__variable("WARPMILL_ARROW");
    if (named && !is_installed_in(named, found))
        return wm__fail(WM_EARGUMENT,
                        "WARPMILL_ARROW is %s, which has no Parquet library with its headers; run "
                        "`pip install pyarrow`, and name that package's folder",
                        named);
    if (named || is_installed_beside(found) || is_installed_for_python(found))
        return WM_OK;
    return wm__fail(WM_EARGUMENT,
                    "Parquet needs Apache Arrow's library; run `pip install pyarrow`, or set "
                    "WARPMILL_ARROW to that package's folder or to a conda prefix");
}

wm_status wm__load_parquet(const wm__cache *cache, const wm__parquet_plugin **plugin) {
    installation found;
    char sources[PATH_MAX];
    wm__binary binary = {0};
    WM__TRY(find_arrow(&found));
    WM__TRY(wm__format_path(sources, "-I%s/src", cache->sources));
    // All the work is the library's, so nothing is gained by optimising.
    const char *flags[] = {sources,  "-isystem", found.headers, "-w",        "-fvisibility=hidden",
                           "-x",     "none",     found.parquet, found.arrow, "-Xlinker",
                           "-rpath", "-Xlinker", found.folder,  NULL};
    const wm_status status = wm__compile_plugin(
        cache, "the Parquet plug-in", "#include <format/parquet/plugin.cpp>\n", flags, &binary);
    wm__buffer_free(&binary.bytes);
    WM__TRY(status);
    void *library = dlopen(binary.path, RTLD_LAZY);
    if (!library || !(*plugin = dlsym(library, "wm__parquet")))
        return wm__fail(WM_ECOMPILE, "cannot load the Parquet plug-in: %s; install pyarrow again",
                        dlerror());
    return WM_OK;
}
