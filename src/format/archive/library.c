#include "format/archive/library.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

wm__libarchive_functions wm__libarchive;
static char problem[512];

static void load(void) {
    void *library = dlopen("libarchive.so.13", RTLD_LAZY);
#define LACKS(name) || !(*(void **)&wm__libarchive.name = dlsym(library, "archive_" #name))
    if (!library WM__LIBARCHIVE_FUNCTIONS(LACKS))
        snprintf(problem, sizeof problem, "%s", dlerror());
}

wm_status wm__load_libarchive(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return *problem
               ? wm__fail(WM_EIO, "tar and zip need libarchive (%s); install libarchive13", problem)
               : WM_OK;
}
