/* An engine's devices, and a job's programs for them. */
#ifndef WM_ENGINE_CORE_ENGINE_H
#define WM_ENGINE_CORE_ENGINE_H

#include "base/threads.h"
#include "cluster/comm.h"
#include "compile/compilers.h"
#include "compile/pack.h"
#include "compile/parquet.h"
#include "engine/core/options.h"
#include "memory/pool.h"

typedef struct {
    const wm__backend *backend; /* NULL until it is open. */
    void *handle;
    wm__device_info info;
    char target[WM__TARGET_BYTES];
    uint64_t budget;
    uint64_t lent_bytes;           /* Of that, what arrays hold. */
    wm__pool work, kept, tables;   /* For workers, for runs, and for a fold's table. */
    wm__pool datasets, lookups;    /* For what outlasts a run. */
    void *lanes[WM__MOST_WORKERS]; /* Opened on first use, and kept for later runs. */
} wm__device;

typedef WM__ARRAY(wm_job *) wm__jobs;

struct wm_engine {
    wm__engine_settings settings;
    wm__cache cache; /* Opened when something is to be compiled. */
    wm__job_pack pack;
    wm__comm *comm;       /* NULL if the engine works alone. */
    wm_policy policy;     /* Once started. */
    uint64_t policy_hash; /* Of its file, or 0. */
    wm__device cpu, gpu;
    wm__backend gpu_backend;
    wm__thread gpu_starter;
    bool started;
    unsigned cores; /* Once started: this rank's share of those on its node. */
    wm__device *chosen;
    wm__jobs builtin_jobs;
    const wm__parquet_plugin *parquet; /* NULL until a run needs it. */
    struct {
        wm_status (*give_back)(void *context);
        void *context; /* The queue that has used the engine last, or NULL. */
    } user;
    struct wm__main *main; /* While a flow's own code runs on one of several ranks. */
    bool has_shared_gpu;
    bool told_of_side_data;
    bool has_secrets; /* A run has had keys. Its data may pass to any later one. */

    pthread_mutex_t message_lock;
    void (*receive)(void *context, wm_message_kind kind, const char *text);
    void *receiver;
};

/* Loads the policy, and injects what was asked for. */
wm_status wm__set_up_rank(wm_engine *engine);
/* Opens the CPU, and sets the GPU starting, which takes a while. */
wm_status wm__engine_start(wm_engine *engine);
/* Waits for that, and settles `chosen`. */
wm_status wm__engine_choose(wm_engine *engine);
/* After that, on all ranks: divides a GPU's memory among those that have chosen it. */
wm_status wm__share_gpu(wm_engine *engine, wm__comm *comm);
/* Loads the plug-in, unless it is loaded. */
wm_status wm__need_parquet(wm_engine *engine);
/* Before anything else uses its lanes, communicator or memory: waits for any launches. */
wm_status wm__take_engine_back(wm_engine *engine);
/* Below this, a job waits for the GPU's memory. */
#define WM__LEAST_GPU_BYTES ((uint64_t)256 << 20)
/* Waits a moment. `*told` keeps the notice to one. */
void wm__wait_for_gpu(wm_engine *engine, bool *told);
/* Says that the GPU's budget is less than usual, because of other programs. */
void wm__note_gpu_budget(wm_engine *engine);
void wm__engine_say(wm_engine *engine, wm_message_kind kind, const char *format, ...);

/* The bytes in the device's pools, and those lent to arrays. `trims` first frees empty slabs. */
uint64_t wm__device_held(wm__device *device, bool trims);

/* A worker's lane on the device, opened on first use. */
wm_status wm__open_lane(wm__device *device, unsigned worker, void **lane);

#endif
