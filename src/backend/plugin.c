#include "backend/backend.h"

#include "base/files.h"
#include "base/libraries.h"

#include <dlfcn.h>
#include <limits.h>
#include <string.h>
#include <unistd.h>

wm_status wm__find_cuda_backend(char *path) {
    const char *self;
    WM__TRY(wm__own_library(&self));
    WM__TRY(
        wm__format_path(path, "%.*slibwarpmill-cuda.so", (int)(wm__base_name(self) - self), self));
    if (access(path, F_OK) != 0)
        return wm__fail(WM_EDEVICE, "this build has no GPU support; build again with the CUDA "
                                    "toolkit's nvcc on the PATH");
    return WM_OK;
}

wm_status wm__load_cuda_backend(wm__backend *backend) {
    char path[PATH_MAX];
    WM__TRY(wm__find_cuda_backend(path));
    // CUDA cannot be unloaded, so the plug-in stays.
    void *plugin = dlopen(path, RTLD_LAZY);
    const wm__backend *table = plugin ? dlsym(plugin, "wm__cuda_backend") : NULL;
    if (table) {
        *backend = *table;
        backend->compiler = &wm__cuda_compiler;
        return WM_OK;
    }
    const char *cause = dlerror();
    if (strstr(cause, "libcuda.so"))
        return wm__fail(WM_EDEVICE, "no NVIDIA driver is installed (libcuda.so.1 is missing); "
                                    "install one to use a GPU");
    return wm__fail(WM_EDEVICE, "cannot load the GPU plug-in (%s); build warpmill again", cause);
}
