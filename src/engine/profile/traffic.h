/* The file of --traffic. */
#ifndef WM_ENGINE_PROFILE_TRAFFIC_H
#define WM_ENGINE_PROFILE_TRAFFIC_H

#include "engine/exec/exec.h"
#include "engine/exec/gauges.h"

/* On all ranks. Rank 0 writes the file. */
wm_status wm__save_traffic(wm__exec *exec);

#endif
