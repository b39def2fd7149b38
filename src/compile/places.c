/* Finds a job or a flow by its name. */
#include "compile/compile.h"

#include "base/files.h"
#include "compile/embedded.h"

#include <string.h>
#include <sys/stat.h>

#define MAIN "/main.c"

bool wm_example_file(size_t index, const char **name, const char **text) {
    size_t skipped = strlen(WM__EXAMPLES);
    for (const wm__embedded_file *file = wm__embedded_files; file->path; file++) {
        if (strncmp(file->path, WM__EXAMPLES, skipped) == 0 && index-- == 0) {
            *name = file->path + skipped;
            *text = file->text;
            return true;
        }
    }
    return false;
}

static bool is_embedded(const char *path) {
    char plain[PATH_MAX];
    strcpy(plain, path);
    for (char *up, *folder;
         (up = strstr(plain, "/../")) && (folder = memrchr(plain, '/', (size_t)(up - plain)));)
        memmove(folder, up + 3, strlen(up + 3) + 1);
    const wm__embedded_file *file = wm__embedded_files;
    while (file->path && strcmp(file->path, plain) != 0)
        file++;
    return file->path;
}

static bool try_place(wm__job_place *place, bool embedded, const char *folder, size_t folder_size,
                      const char *name, const char *suffix) {
    struct stat file;
    place->is_embedded = embedded;
    place->is_flow = strcmp(suffix, MAIN) == 0;
    return wm__format_path(place->path, "%.*s%s%s", (int)folder_size, folder, name, suffix) ==
               WM_OK &&
           (embedded ? is_embedded(place->path)
                     : stat(place->path, &file) == 0 && S_ISREG(file.st_mode));
}

static bool is_example(const char *name, wm__job_place *place) {
    return !strchr(name, '/') &&
           (try_place(place, true, WM__EXAMPLES, strlen(WM__EXAMPLES), name, ".py") ||
            try_place(place, true, WM__EXAMPLES, strlen(WM__EXAMPLES), name, ".c") ||
            try_place(place, true, WM__EXAMPLES, strlen(WM__EXAMPLES), name, MAIN));
}

wm_status wm__find_job(const char *name, const wm__job_place *flow, wm__job_place *place) {
    const char *folder = flow && *name != '/' ? flow->path : "";
    size_t size = (size_t)(wm__base_name(folder) - folder);
    bool embedded = flow && flow->is_embedded;
    if (*name && (is_example(name, place) || try_place(place, embedded, folder, size, name, "") ||
                  try_place(place, embedded, folder, size, name, MAIN)))
        return WM_OK;
    return wm__fail(WM_EARGUMENT,
                    "the job %.*s%s is neither a file nor an example, nor a folder with a main.c; "
                    "check the path, or see `warpmill examples`",
                    (int)size, folder, name);
}

wm_status wm__job_path(const wm__cache *cache, const wm__job_place *place, char *path) {
    if (place->is_embedded)
        return wm__format_path(path, "%s/%s", cache->sources, place->path);
    // The compiler would take a name that starts with - or @ for options.
    return wm__format_path(path, "%s%s", strchr("-@", *place->path) ? "./" : "", place->path);
}
