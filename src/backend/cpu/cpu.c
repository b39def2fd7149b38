/* The CPU as a device. A lane is its worker's own thread, working on batches that fit its cache. */
#include "backend/backend.h"

#include "backend/cpu/sort.h"
#include "base/error.h"
#include "base/host/host.h"

#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    void *library;
    void (*entries[WM__ENTRY_COUNT])(const void *args, uint64_t count);
    wm__job_info info;
    void (*kernel)(const wm__kernel_args *args);
} cpu_program;

static wm_status open_device(wm__describer *describe, unsigned index, wm__device_info *info,
                             void **device) {
    (void)describe;
    (void)index;
    *info = (wm__device_info){.name = "the CPU",

                              .free_bytes = wm__host_memory(),
                              .most_workers = 256};
    *device = NULL;
    return WM_OK;
}

static void close_nothing(void *handle) {
    (void)handle;
}

static uint64_t free_bytes(void *device) {
    (void)device;
    return wm__host_memory();
}

// Small blocks come from malloc, where AddressSanitizer can watch their edges.
static bool is_large(size_t bytes) {
    return bytes >= 4 * WM__MIB;
}

static wm_status allocate(void *device, size_t bytes, void **memory) {
    (void)device;
    *memory = is_large(bytes) ? wm__map_huge(wm__round_up(bytes, 2 * WM__MIB)) : malloc(bytes);
    return wm__allocated(*memory);
}

static void release(void *device, void *memory, size_t bytes) {
    (void)device;
    if (!is_large(bytes)) {
        free(memory);
        return;
    }
    // Threads can drop pages side by side, but only unmap them in turn.
    madvise(memory, wm__round_up(bytes, 2 * WM__MIB), MADV_DONTNEED);
    munmap(memory, wm__round_up(bytes, 2 * WM__MIB));
}

static void unload(void *device, void *handle) {
    (void)device;
    cpu_program *program = handle;
    if (program->library)
        dlclose(program->library);
    free(program);
}

static wm_status load(void *device, const wm__job_code *code, void **handle) {
    static const char *const names[] = WM__ENTRY_NAMES;
    cpu_program *program = calloc(1, sizeof *program);
    if (!program)
        return wm__fail_memory();
    const wm__job_info *info = NULL;
    bool whole = (program->library = dlopen(code->library, RTLD_NOW)) &&
                 (code->is_kernel
                      ? (*(void **)&program->kernel = dlsym(program->library, "wm__kernel")) != NULL
                      : (info = dlsym(program->library, "wm__info")) != NULL);
    for (int entry = 0; whole && !code->is_kernel && entry < WM__ENTRY_COUNT; entry++)
        whole = (*(void **)&program->entries[entry] = dlsym(program->library, names[entry]));
    if (info) {
        program->info = *info;
        program->info.uses_row = dlsym(program->library, "wm__uses_row") != NULL;
        program->info.makes_rows = dlsym(program->library, "wm__makes_rows") != NULL;
        program->info.uses_unicode = dlsym(program->library, "wm__uses_unicode") != NULL;
    }
    if (whole) {
        *handle = program;
        return WM_OK;
    }
    wm__describe("cannot load the compiled job: %s; set WARPMILL_CACHE to a folder where programs "
                 "may run",
                 dlerror());
    unload(device, program);
    return WM_ECOMPILE;
}

const wm__job_info *wm__cpu_job_info(const void *program) {
    return &((const cpu_program *)program)->info;
}

static wm_status open_lane(void *device, void **lane) {
    *lane = device;
    return WM_OK;
}

static wm_status upload(void *lane, void *to, size_t size, wm__fill *fill, void *context) {
    (void)lane;
    return fill(context, to, size);
}

static wm_status download(void *lane, const void *from, size_t size, wm__drain *drain,
                          void *context) {
    (void)lane;
    return drain(context, from, size);
}

static wm_status wait_for_nothing(void *lane) {
    (void)lane;
    return WM_OK;
}

static wm_status copy(void *device, void *to, const void *from, size_t size) {
    (void)device;
    memcpy(to, from, size);
    return WM_OK;
}

static wm_status copy_rows(void *lane, const wm__rows *to, const wm__rows *from,
                           wm__direction direction) {
    (void)lane;
    (void)direction;
    for (uint64_t plane = 0; plane < to->widths[0]; plane++)
        for (uint64_t row = 0; row < to->widths[1]; row++)
            memcpy(to->first + plane * to->pitches[0] + row * to->pitches[1],
                   from->first + plane * from->pitches[0] + row * from->pitches[1], to->widths[2]);
    return WM_OK;
}

static wm_status call_kernel(void *lane, void *program, const wm__kernel_args *args,
                             const unsigned blocks[WM__AXES], const unsigned threads[WM__AXES]) {
    (void)lane;
    (void)blocks;
    (void)threads;
    ((const cpu_program *)program)->kernel(args);
    return WM_OK;
}

static wm_status read_memory(void *lane, void *to, const void *from, size_t size) {
    (void)lane;
    memcpy(to, from, size);
    return WM_OK;
}

static wm_status zero(void *lane, void *memory, size_t size) {
    (void)lane;
    memset(memory, 0, size);
    return WM_OK;
}

// A copy of the arguments cannot alias what the kernel writes, so they stay in registers.
#define DEFINE_LOOP(name)                                                                          \
    static void loop_##name(const void *args, uint64_t count) {                                    \
        const wm__##name##_args copy = *(const wm__##name##_args *)args;                           \
        for (uint64_t i = 0; i < count; i++)                                                       \
            wm__##name(&copy, i);                                                                  \
    }
#define LIST_LOOP(name) loop_##name,
#define DEFINE_TEAM_LOOP(name, size) DEFINE_LOOP(name)
#define LIST_TEAM_LOOP(name, size) LIST_LOOP(name)
WM__TEAM_KERNELS(DEFINE_TEAM_LOOP)
WM__KERNELS(DEFINE_LOOP)

static wm_status launch(void *lane, wm__kernel kernel, uint64_t count, const void *args) {
    static void (*const loops[])(const void *, uint64_t) = {WM__TEAM_KERNELS(LIST_TEAM_LOOP)
                                                                WM__KERNELS(LIST_LOOP)};
    (void)lane;
    loops[kernel](args, count);
    return WM_OK;
}

static wm_status call_job(void *lane, void *program, wm__entry entry, uint64_t count,
                          const void *args) {
    (void)lane;
    ((cpu_program *)program)->entries[entry](args, count);
    return WM_OK;
}

static wm_status concatenate(void *lane, char *out, const void *const *sources,
                             const uint64_t *offsets, uint64_t count, uint64_t total) {
    enum { PREFETCH_DISTANCE = 8 };
    (void)lane;
    (void)total;
    for (uint64_t i = 0; i < count; i++) {
        if (i + PREFETCH_DISTANCE < count)
            __builtin_prefetch(sources[i + PREFETCH_DISTANCE]);
        memcpy(out + offsets[i], sources[i], offsets[i + 1] - offsets[i]);
    }
    return WM_OK;
}

static wm_status scan(void *lane, uint64_t *numbers, uint64_t count, void *scratch,
                      size_t *scratch_bytes) {
    (void)lane;
    *scratch_bytes = 0;
    if (!scratch)
        return WM_OK;
    uint64_t sum = 0;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t number = numbers[i];
        numbers[i] = sum;
        sum += number;
    }
    numbers[count] = sum;
    return WM_OK;
}

static wm_status sort(void *lane, wm__item *items, uint64_t count, bool by_heads, void *scratch,
                      size_t *scratch_bytes) {
    (void)lane;
    *scratch_bytes = count * sizeof *items;
    if (scratch)
        wm__cpu_sort(items, scratch, count, by_heads);
    return WM_OK;
}

const wm__backend wm__cpu_backend = {

    .tuning = {.split_bytes = 8 * WM__MIB,
               .fold_capacity = 2 * WM__MIB,
               .capacity = 16 * WM__MIB,
               .table_bytes = WM__GIB / 2,
               .drain_slots = 256 * WM__KIB,
               .range_bytes = 16 * WM__MIB,
               .least_batch_bytes = WM__MIB / 2,
               .long_bytes = UINT32_MAX,
               .slab_bytes = 64 * WM__MIB},
    .is_host = true,
    .compiler = &wm__cpu_compiler,
    .pinned = &wm__cpu_backend,
    .open = open_device,
    .close = close_nothing,
    .free_bytes = free_bytes,
    .allocate = allocate,
    .release = release,
    .copy = copy,
    .load = load,
    .unload = unload,
    .open_lane = open_lane,
    .close_lane = close_nothing,
    .upload = upload,
    .download = download,
    .copy_rows = copy_rows,
    .acquire_stream = wait_for_nothing,
    .release_stream = wait_for_nothing,
    .wait = wait_for_nothing,
    .read = read_memory,
    .zero = zero,
    .launch = launch,
    .call_job = call_job,
    .launch_aside = launch,
    .call_job_aside = call_job,
    .wait_aside = wait_for_nothing,
    .call_kernel = call_kernel,
    .concatenate = concatenate,
    .scan = scan,
    .sort = sort,
};
