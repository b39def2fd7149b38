/* Stands in for the CUDA plug-in, as far as loading a job: there it fails, and says which code it
 * was given. ARCHITECTURE is the GPU's, and DRIVER any version of its driver. With FREE_MIB there
 * are three of that size, and a job goes on until it needs memory; with UUID they are all one. */
#include "backend/backend.h"

#include <elf.h>
#include <stdlib.h>

static wm__describer *describe;

static wm_status open_device(wm__describer *describer, unsigned index, wm__device_info *info,
                             void **device) {
    describe = describer;
    *info =
        (wm__device_info){.free_bytes = 1ul << 34, .architecture = atoi(getenv("ARCHITECTURE"))};
    info->driver_version = getenv("DRIVER") ? atoi(getenv("DRIVER")) : 0;
    if (getenv("FREE_MIB")) {
        info->free_bytes = strtoul(getenv("FREE_MIB"), NULL, 10) << 20;
        info->devices = 3;
    }
    info->uuid[0] = (char)(1 + (getenv("UUID") ? 0 : index));
    return *device = NULL, WM_OK;
}

static void close_device(void *device) {}

// The place of the architecture in a cubin's flags depends on its ABI.
static unsigned architecture_of(const Elf64_Ehdr *cubin) {
    unsigned shift = cubin->e_ident[EI_ABIVERSION] > 7 ? 8 : 0;
    return cubin->e_machine == EM_CUDA ? cubin->e_flags >> shift & 0xff : 0;
}

static wm_status load(void *device, const wm__job_code *code, void **program) {
    if (getenv("FREE_MIB"))
        return WM_OK;
    describe("given sm_%u and sm_%u", architecture_of(code->images[0]),
             architecture_of(code->images[1]));
    return WM_EDEVICE;
}

static void unload(void *device, void *program) {}

static wm_status allocate(void *device, size_t bytes, void **memory) {
    describe("asked for memory");
    return WM_EDEVICE;
}

static wm_status open_lane(void *device, void **lane) {
    return allocate(device, 0, lane);
}

const wm__backend wm__cuda_backend = {.open = open_device,
                                      .close = close_device,
                                      .allocate = allocate,
                                      .load = load,
                                      .unload = unload,
                                      .open_lane = open_lane};
