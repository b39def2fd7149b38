#include "storage/remote/curl.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

wm__curl_functions wm__curl;
static char problem[512];

static void load(void) {
    void *library = dlopen("libcurl.so.4", RTLD_LAZY);
#define LOOK_UP(name) (*(void **)&wm__curl.name = dlsym(library, "curl_" #name))
    if (!library || !LOOK_UP(global_init) || !LOOK_UP(easy_init) || !LOOK_UP(easy_setopt) ||
        !LOOK_UP(easy_getinfo) || !LOOK_UP(easy_perform) || !LOOK_UP(easy_strerror) ||
        !LOOK_UP(easy_reset) || !LOOK_UP(easy_cleanup) || !LOOK_UP(getdate))
        snprintf(problem, sizeof problem, "%s", dlerror());
    else if (wm__curl.global_init(CURL_GLOBAL_DEFAULT) != CURLE_OK)
        snprintf(problem, sizeof problem, "it does not start");
}

wm_status wm__load_curl(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return *problem ? wm__fail(WM_EIO, "URLs need libcurl (%s); install libcurl4", problem) : WM_OK;
}
