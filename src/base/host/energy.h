/* A GPU's energy, from NVML. That comes with the driver, and is loaded only when asked. */
#ifndef WM_BASE_HOST_ENERGY_H
#define WM_BASE_HOST_ENERGY_H

#include <stdint.h>

/* What the GPU at this PCI address has used since its driver started, or 0 if NVML does not say. */
uint64_t wm__gpu_millijoules(const char *bus_id);

#endif
