#include "base/libraries.h"

#include "base/common.h"
#include "base/files.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>

// These work only with the loader that they came with.
static const char *const parts_of_libc[] = {"ld-",      "ld64.",    "libc.so",      "libm.so",
                                            "libdl.so", "librt.so", "libpthread.so"};

wm_status wm__own_library(const char **path) {
    Dl_info self;
    if (!dladdr(parts_of_libc, &self))
        return wm__fail(WM_EIO, "cannot find warpmill's own library; install it again");
    *path = self.dli_fname;
    return WM_OK;
}

static bool is_wanted(const char *name, const wm__strings *paths) {
    for (size_t i = 0; i < WM__COUNT(parts_of_libc); i++)
        if (wm__starts_with(name, parts_of_libc[i]))
            return false;
    WM__FOR (path, *paths)
        if (strcmp(wm__base_name(*path), name) == 0)
            return false;
    return true;
}

// The loader makes this address absolute on most processors, but not on all.
static const char *strings_of(const struct link_map *library) {
    const ElfW(Dyn) *entry = library->l_ld;
    while (entry->d_tag != DT_STRTAB)
        entry++;
    ElfW(Addr) address = entry->d_un.d_ptr;
    return (const char *)(address < library->l_addr ? address + library->l_addr : address);
}

static wm_status add_with_needs(const char *name, wm__strings *paths) {
    struct link_map *library;
    void *handle = dlopen(name, RTLD_LAZY | RTLD_NOLOAD);
    bool found = handle && dlinfo(handle, RTLD_DI_LINKMAP, &library) == 0;
    if (handle)
        dlclose(handle);
    if (!found)
        return wm__fail(WM_EIO, "cannot find the library %s; install warpmill again", name);
    WM__TRY(wm__add_string(paths, library->l_name));
    const char *strings = strings_of(library);
    for (const ElfW(Dyn) *entry = library->l_ld; entry->d_tag != DT_NULL; entry++)
        if (entry->d_tag == DT_NEEDED && is_wanted(strings + entry->d_un.d_val, paths))
            WM__TRY(add_with_needs(strings + entry->d_un.d_val, paths));
    return WM_OK;
}

wm_status wm__list_libraries(wm__strings *paths) {
    const char *own;
    WM__TRY(wm__own_library(&own));
    return add_with_needs(own, paths);
}
