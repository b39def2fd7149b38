#include "engine/core/engine.h"

#include "base/common.h"
#include "base/host/host.h"
#include "engine/core/job.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

wm_status wm_engine_create(wm_engine **engine) {
    if (!(*engine = malloc(sizeof **engine)))
        return wm__fail_memory();
    **engine = (wm_engine){.message_lock = PTHREAD_MUTEX_INITIALIZER};
    wm__engine_settings_init(&(*engine)->settings);
    return WM_OK;
}

uint64_t wm__device_held(wm__device *device, bool trims) {
    wm__pool *pools[] = {&device->work, &device->kept, &device->tables, &device->datasets,
                         &device->lookups};
    uint64_t bytes = device->lent_bytes;
    for (size_t i = 0; i < WM__COUNT(pools); i++) {
        if (trims)
            wm__pool_trim(pools[i], 0);
        pthread_mutex_lock(&pools[i]->lock);
        bytes += pools[i]->held_bytes;
        pthread_mutex_unlock(&pools[i]->lock);
    }
    return bytes;
}

static void close_device(wm__device *device) {
    if (!device->backend)
        return;
    for (size_t i = 0; i < WM__COUNT(device->lanes); i++)
        if (device->lanes[i])
            device->backend->close_lane(device->lanes[i]);
    wm__pool_free(&device->work);
    wm__pool_free(&device->kept);
    wm__pool_free(&device->tables);
    wm__pool_free(&device->datasets);
    wm__pool_free(&device->lookups);
    device->backend->close(device->handle);
    *device = (wm__device){0};
}

void wm_engine_destroy(wm_engine *engine) {
    if (!engine)
        return;
    wm_engine_leave(engine);
    wm__thread_join(&engine->gpu_starter, WM_ESTOPPED);
    wm__destroy_jobs(&engine->builtin_jobs);
    close_device(&engine->gpu);
    close_device(&engine->cpu);
    wm__pack_free(&engine->pack);
    wm__buffer_free(&engine->settings.python);
    wm__buffer_free(&engine->settings.policy);
    free(engine);
}

wm_status wm_engine_set(wm_engine *engine, const char *option, const char *value) {
    if (engine->started)
        return wm__fail(WM_EARGUMENT, "set %s before the engine's first use", option);
    return wm__set_engine_option(&engine->settings, option, value);
}

void wm_engine_on_message(wm_engine *engine,
                          void (*receive)(void *context, wm_message_kind kind, const char *text),
                          void *context) {
    engine->receive = receive;
    engine->receiver = context;
}

void wm__engine_say(wm_engine *engine, wm_message_kind kind, const char *format, ...) {
    char text[WM__ERROR_BYTES];
    va_list args;
    va_start(args, format);
    vsnprintf(text, sizeof text, format, args);
    va_end(args);
    pthread_mutex_lock(&engine->message_lock);
    if (engine->receive)
        engine->receive(engine->receiver, kind, text);
    pthread_mutex_unlock(&engine->message_lock);
}

// Before anything is taken from its pools.
static void set_budget(const wm_engine *engine, wm__device *device, unsigned sharers) {
    const bool is_host = device == &engine->cpu;
    const uint64_t given = is_host ? engine->settings.memory : engine->settings.gpu_memory;
    const uint64_t free_bytes = device->info.free_bytes / sharers;
    // Page tables, the page cache and neighbours need the rest.
    const uint64_t usual =
        is_host ? free_bytes / 10 * 8 : wm__max(free_bytes / 10 * 9, WM__LEAST_GPU_BYTES);
    device->budget = given != WM__UNSET ? given : usual;
    const bool exact = getenv("WARPMILL_EXACT_ALLOCATIONS");
    const uint64_t slab_bytes =
        exact ? 0 : wm__min(device->backend->tuning.slab_bytes, device->budget / 32);
    device->work.slab_bytes = device->kept.slab_bytes = slab_bytes;
    device->datasets.slab_bytes = device->lookups.slab_bytes = slab_bytes;
    // Runs and datasets can go elsewhere, so they leave what a neighbour needs to start.
    device->kept.margin = device->datasets.margin =
        exact ? 0 : wm__min(free_bytes / 10, 2 * WM__GIB);
}

static wm_status open_device(const wm_engine *engine, wm__device *device,
                             const wm__backend *backend) {
    const wm__rank_info rank_info = wm__rank_info_of(engine->comm);
    const bool is_named = engine->settings.device != WM__UNSET, is_host = device == &engine->cpu;
    WM__TRY(backend->open(wm__describe,
                          is_named ? (unsigned)engine->settings.device : rank_info.local_rank,
                          &device->info, &device->handle));
    const unsigned devices = (unsigned)wm__max(device->info.devices, 1);
    if (is_named && !is_host && engine->settings.device >= devices) {
        backend->close(device->handle);
        return wm__fail(WM_EARGUMENT, "there is no GPU %" PRIu64 "; %u are visible, from 0",
                        engine->settings.device, devices);
    }
    device->backend = backend;
    wm__name_target(device->info.architecture, device->target);
    wm__pool *pools[] = {&device->work, &device->kept, &device->tables, &device->datasets,
                         &device->lookups};
    for (size_t i = 0; i < WM__COUNT(pools); i++)
        wm__pool_init(pools[i], backend, device->handle, 0);
    set_budget(engine, device, is_host ? rank_info.local_ranks : 1);
    return WM_OK;
}

wm_status wm__open_lane(wm__device *device, unsigned worker, void **lane) {
    if (!device->lanes[worker])
        WM__TRY(device->backend->open_lane(device->handle, &device->lanes[worker]));
    *lane = device->lanes[worker];
    return WM_OK;
}

void wm__wait_for_gpu(wm_engine *engine, bool *told) {
    enum { WAIT_US = 200000 };
    if (!*told)
        wm__engine_say(engine, WM_NOTICE,
                       "the GPU's memory is in use; waiting for some to be freed");
    *told = true;
    usleep(WAIT_US);
}

void wm__note_gpu_budget(wm_engine *engine) {
    wm__engine_say(engine, WM_NOTICE,
                   "the GPU's memory is mostly in use; working in %" PRIu64 " MiB of it",
                   engine->gpu.budget / WM__MIB);
}

static wm_status open_gpu(void *context) {
    wm_engine *engine = context;
    if (engine->gpu.backend)
        return WM_OK;
    WM__TRY(wm__load_cuda_backend(&engine->gpu_backend));
    return open_device(engine, &engine->gpu, &engine->gpu_backend);
}

static bool wants_gpu(const wm_engine *engine) {
    return engine->settings.backend != WM__CPU && !engine->settings.debug;
}

wm_status wm__engine_start(wm_engine *engine) {
    if (engine->started)
        return WM_OK;
    if (wants_gpu(engine) && !engine->gpu_starter.started)
        WM__TRY(wm__thread_start(&engine->gpu_starter, open_gpu, engine));
    WM__TRY(wm__set_up_rank(engine));
    WM__TRY(open_device(engine, &engine->cpu, &wm__cpu_backend));
    engine->cores = wm__host_cores(wm__rank_info_of(engine->comm).local_ranks);
    engine->started = true;
    return WM_OK;
}

wm_status wm__take_engine_back(wm_engine *engine) {
    void *user = engine->user.context;
    engine->user.context = NULL;
    return user ? engine->user.give_back(user) : WM_OK;
}

static wm_status finish_opening_gpu(wm_engine *engine) {
    return engine->gpu_starter.started ? wm__thread_join(&engine->gpu_starter, WM_OK)
                                       : open_gpu(engine);
}

// Even starting takes memory. Left to choose, the engine gives up for the CPU after a while.
static wm_status open_gpu_patiently(wm_engine *engine) {
    enum { MOST_WAITS_FOR_AUTO = 50 };
    bool told = false;
    wm_status status;
    for (int waits = 0; (status = finish_opening_gpu(engine)) == WM_ENOMEM &&
                        (engine->settings.backend == WM__CUDA || waits < MOST_WAITS_FOR_AUTO);
         waits++)
        wm__wait_for_gpu(engine, &told);
    return status;
}

// A driver loads the code of any NVRTC of its own major version, and of none later.
static wm_status check_nvrtc_for(const wm__device_info *gpu, int *major, int *minor) {
    WM__TRY(wm__check_nvrtc(gpu->architecture, major, minor));
    if (gpu->driver_version && gpu->driver_version / 1000 < (unsigned)*major)
        return wm__fail(
            WM_EDEVICE,
            "the NVIDIA driver supports CUDA %u, but NVRTC is %d.%d; update the driver, "
            "or set WARPMILL_NVRTC to the path of a libnvrtc.so.%u",
            gpu->driver_version / 1000, *major, *minor, gpu->driver_version / 1000);
    return WM_OK;
}

static wm_status check_code_for(const wm_engine *engine, const wm__device_info *gpu) {
    int major, minor;
    return *engine->pack.folder ? wm__pack_match(&engine->pack, &(unsigned){gpu->architecture})
                                : check_nvrtc_for(gpu, &major, &minor);
}

// Each rank has a cause of its own, and one that is on the CPU holds up the rest.
static void tell_of_cpu(wm_engine *engine, const char *cause) {
    const wm__rank_info own = wm__rank_info_of(engine->comm);
    if (own.rank == 0)
        wm__engine_say(engine, WM_NOTICE, "running on the CPU: %s", cause);
    else
        wm__engine_say(engine, WM_WARNING, "rank %u is running on the CPU: %s", own.rank, cause);
}

// A core may have two threads. Without a GPU, a rank for each core is a fair way to run.
static void tell_of_binding(wm_engine *engine, bool has_gpu) {
    const wm__rank_info own = wm__rank_info_of(engine->comm);
    const unsigned share = wm__host_share(own.local_ranks);
    if (has_gpu && own.local_rank == 0 && engine->cores <= 2 && engine->cores < share)
        wm__engine_say(engine, WM_WARNING,
                       "rank %u is bound to %u of its %u cores, too few to feed a GPU; give mpirun "
                       "--bind-to none, or srun --cpus-per-task=%u",
                       own.rank, engine->cores, share, share);
}

wm_status wm__engine_choose(wm_engine *engine) {
    if (engine->chosen)
        return WM_OK;
    wm_status status = WM_EDEVICE;
    if (engine->settings.debug && engine->settings.backend == WM__CUDA)
        wm__engine_say(engine, WM_NOTICE, "running on the CPU, as --debug always does");
    if (wants_gpu(engine)) {
        // NVRTC loads while CUDA starts. The second call reports a failure.
        check_code_for(engine, &(wm__device_info){0});
        if ((status = open_gpu_patiently(engine)) == WM_OK)
            status = check_code_for(engine, &engine->gpu.info);
        if (status != WM_OK && engine->settings.backend == WM__CUDA)
            return status;
        if (status != WM_OK)
            tell_of_cpu(engine, wm_last_error());
    }
    tell_of_binding(engine, status == WM_OK);
    engine->chosen = status == WM_OK ? &engine->gpu : &engine->cpu;
    return WM_OK;
}

// A launcher may show each rank only its own GPU, so the numbers of GPUs say nothing.
static wm_status count_sharers(wm__comm *comm, const wm__device *device, unsigned *sharers) {
    const size_t size = sizeof device->info.uuid;
    wm__gathered all;
    WM__TRY(wm__allgather(comm, device->info.uuid, size, &all));
    *sharers = 0;
    for (unsigned rank = 0; rank < wm__rank_info_of(comm).ranks; rank++)
        *sharers += memcmp(wm__payload_of(&all, rank).bytes, device->info.uuid, size) == 0;
    wm__gathered_free(&all);
    return WM_OK;
}

wm_status wm__share_gpu(wm_engine *engine, wm__comm *comm) {
    unsigned sharers = 1;
    if (engine->has_shared_gpu)
        return WM_OK;
    WM__TRY(comm ? count_sharers(comm, engine->chosen, &sharers) : WM_OK);
    engine->has_shared_gpu = true;
    if (engine->chosen != &engine->gpu)
        return WM_OK;
    set_budget(engine, &engine->gpu, wm__max(sharers, 1));
    if (engine->settings.gpu_memory == WM__UNSET && engine->gpu.budget < 2 * WM__GIB)
        wm__note_gpu_budget(engine);
    return WM_OK;
}

static wm_status inspect_compiler(wm_engine *engine, wm__buffer *text) {
    (void)engine;
    return wm__describe_cxx(text);
}

static wm_status inspect_cache(wm_engine *engine, wm__buffer *text) {
    WM__TRY(wm__engine_start(engine));
    WM__TRY(wm__cache_open(&engine->cache));
    wm__appendf(text, "%s", engine->cache.folder);
    return WM_OK;
}

static wm_status inspect_cpu(wm_engine *engine, wm__buffer *text) {
    (void)engine;
    wm__appendf(text, "%u cores, %.1f GiB of memory available", wm__host_cores(1),
                (double)wm__host_memory() / WM__GIB);
    return WM_OK;
}

static wm_status inspect_gpu(wm_engine *engine, wm__buffer *text) {
    const wm__device_info *info = &engine->gpu.info;
    WM__TRY(finish_opening_gpu(engine));
    wm__appendf(text, "%s, %s, %.1f GiB free; driver for CUDA %u.%u", info->name,
                engine->gpu.target, (double)info->free_bytes / WM__GIB, info->driver_version / 1000,
                info->driver_version % 1000 / 10);
    return WM_OK;
}

static wm_status inspect_nvrtc(wm_engine *engine, wm__buffer *text) {
    int major, minor;
    WM__TRY(check_nvrtc_for(engine->gpu.backend ? &engine->gpu.info : &(wm__device_info){0}, &major,
                            &minor));
    wm__appendf(text, "%d.%d", major, minor);
    return WM_OK;
}

void wm_engine_inspect(wm_engine *engine,
                       void (*report)(void *context, const char *subject, bool usable,
                                      const char *text),
                       void *context) {
    static const struct {
        const char *subject;
        wm_status (*inspect)(wm_engine *engine, wm__buffer *text);
    } checks[] = {{"CPU", inspect_cpu},
                  {"Compiler", inspect_compiler},
                  {"Cache", inspect_cache},
                  {"GPU", inspect_gpu},
                  {"NVRTC", inspect_nvrtc}};
    for (size_t i = 0; i < WM__COUNT(checks); i++) {
        wm__buffer text = {0};
        bool usable =
            checks[i].inspect(engine, &text) == WM_OK && wm__buffer_status(&text) == WM_OK;
        report(context, checks[i].subject, usable, usable ? text.data : wm_last_error());
        wm__buffer_free(&text);
    }
}
