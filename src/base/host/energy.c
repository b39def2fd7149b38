#include "base/host/energy.h"

#include <dlfcn.h>
#include <pthread.h>

// Each returns 0 for success.
static int (*find_gpu)(const char *bus_id, void **gpu);
static int (*read_energy)(void *gpu, unsigned long long *millijoules);

// Starting NVML is slow, so it stays started.
static void load(void) {
    void *library = dlopen("libnvidia-ml.so.1", RTLD_LAZY);
    int (*start)(void);
    if (library && (*(void **)&start = dlsym(library, "nvmlInit_v2")) && start() == 0) {
        *(void **)&find_gpu = dlsym(library, "nvmlDeviceGetHandleByPciBusId_v2");
        *(void **)&read_energy = dlsym(library, "nvmlDeviceGetTotalEnergyConsumption");
    }
}

uint64_t wm__gpu_millijoules(const char *bus_id) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    unsigned long long millijoules;
    void *gpu;
    pthread_once(&once, load);
    return find_gpu && read_energy && find_gpu(bus_id, &gpu) == 0 &&
                   read_energy(gpu, &millijoules) == 0
               ? millijoules
               : 0;
}
