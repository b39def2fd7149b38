/* What a device must do. The engine is written once, above this table.
 *
 * A lane belongs to one worker thread. Between `acquire_stream` and `release_stream` its operations
 * run in order, and perhaps after they return. Uploads and downloads do not wait for those, and
 * finish before they return. Device memory may be out of the host's reach. */
#ifndef WM_BACKEND_BACKEND_H
#define WM_BACKEND_BACKEND_H

#include "backend/kernels.h"

#include <warpmill/warpmill.h>

typedef enum { WM__MAP, WM__FOLD, WM__REDUCE, WM__COMBINE, WM__ENTRY_COUNT } wm__entry;

#define WM__ENTRY_NAMES                                                                            \
    { "wm__map", "wm__fold", "wm__reduce", "wm__combine" }

/* The sizes at which a device works best. Budgets and small inputs lower them. */
typedef struct {
    uint64_t split_bytes;
    uint64_t fold_capacity,
        capacity;         /* For each half of a fold's log, and of any other attempt's. */
    uint64_t table_bytes; /* A fold's table becomes runs instead of growing past this. */
    uint64_t drain_slots; /* Of a table, for one run. */
    uint64_t range_bytes;
    uint64_t least_batch_bytes; /* Splits and ranges shrink to this to give every worker some. */
    uint64_t long_bytes;        /* A longer record or group always goes to the CPU. */
    uint64_t slab_bytes;        /* What the pool asks for at a time. */
} wm__tuning;

typedef struct {
    char name[128];
    char bus_id[32]; /* A GPU's PCI address, or empty. */
    char uuid[16];   /* A GPU's, or that of its MIG instance. */
    uint64_t free_bytes;
    uint64_t lane_host_bytes;              /* What an open lane takes of the host's memory. */
    unsigned architecture, driver_version; /* A GPU's: 90 for sm_90, 13000 for CUDA 13.0. */
    unsigned streams;                      /* How many lanes can hold one; 0 for all. */
    unsigned devices;                      /* How many of its kind are visible; 0 stands for 1. */
    unsigned most_workers;                 /* Unless the user asks for more. */
} wm__device_info;

typedef struct {
    const char *library;   /* For the CPU. */
    const void *images[2]; /* For a GPU: map and fold, then reduce and combine. */
    bool needs_deep_stack;
    bool is_kernel; /* Of arrays. It has one image. */
} wm__job_code;

/* Produces or consumes the next `size` bytes of a transfer. */
typedef wm_status wm__fill(void *context, char *to, size_t size);
typedef wm_status wm__drain(void *context, const char *from, size_t size);

typedef void wm__describer(const char *format, ...) __attribute__((format(printf, 1, 2)));

typedef enum { WM__UP, WM__DOWN, WM__WITHIN } wm__direction;

/* See compile/compilers.h. */
typedef struct wm__compiler wm__compiler;
extern const wm__compiler wm__cpu_compiler, wm__cuda_compiler;

typedef struct wm__backend {
    wm__tuning tuning;
    bool is_host; /* Its memory is the host's, and the job's code runs on the calling thread. */
    /* A plug-in leaves this NULL, since a job compiles where the plug-in cannot be loaded. */
    const wm__compiler *compiler;
    /* Only allocates: host memory that the device copies from and to at the link's speed. */
    const struct wm__backend *pinned;

    /* A plug-in reports failures through `describe`. `index` wraps around the visible devices. */
    wm_status (*open)(wm__describer *describe, unsigned index, wm__device_info *info,
                      void **device);
    void (*close)(void *device);
    /* What other programs have left; 0 if it cannot be told. */
    uint64_t (*free_bytes)(void *device);
    wm_status (*allocate)(void *device, size_t bytes, void **memory);
    void (*release)(void *device, void *memory, size_t bytes);
    /* From any thread, between any two addresses of the process, another GPU's too. It waits. */
    wm_status (*copy)(void *device, void *to, const void *from, size_t size);
    /* Lets other libraries use the device's memory on this thread. NULL for the host's. */
    void (*bind)(void *device);
    wm_status (*load)(void *device, const wm__job_code *code, void **program);
    void (*unload)(void *device, void *program);

    wm_status (*open_lane)(void *device, void **lane);
    void (*close_lane)(void *lane);
    wm_status (*upload)(void *lane, void *to, size_t size, wm__fill *fill, void *context);
    wm_status (*download)(void *lane, const void *from, size_t size, wm__drain *drain,
                          void *context);

    /* Between boxes of the same widths. Only WM__WITHIN goes with the stream held. */
    wm_status (*copy_rows)(void *lane, const wm__rows *to, const wm__rows *from,
                           wm__direction direction);

    /* `release_stream` waits for the stream's work. It follows every `acquire_stream`, even one
     * that failed. */
    wm_status (*acquire_stream)(void *lane);
    wm_status (*release_stream)(void *lane);
    wm_status (*wait)(void *lane);
    /* Waits for the work so far, and copies a small result to the host. */
    wm_status (*read)(void *lane, void *to, const void *from, size_t size);
    wm_status (*zero)(void *lane, void *memory, size_t size);
    wm_status (*launch)(void *lane, wm__kernel kernel, uint64_t count, const void *args);
    wm_status (*call_job)(void *lane, void *program, wm__entry entry, uint64_t count,
                          const void *args);
    /* For calls that may take long, with the stream released: the job runs on a stream of the
     * lane's own, and the lane may do other work until it waits. */
    wm_status (*call_job_aside)(void *lane, void *program, wm__entry entry, uint64_t count,
                                const void *args);
    wm_status (*launch_aside)(void *lane, wm__kernel kernel, uint64_t count, const void *args);
    wm_status (*wait_aside)(void *lane);
    /* A GPU starts so many blocks of so many threads, from x on. */
    wm_status (*call_kernel)(void *lane, void *program, const wm__kernel_args *args,
                             const unsigned blocks[WM__AXES], const unsigned threads[WM__AXES]);
    /* Copies source i, which is aligned to 8, to out + offsets[i] up to out + offsets[i + 1].
     * `out` has room for `total` rounded up to 16. */
    wm_status (*concatenate)(void *lane, char *out, const void *const *sources,
                             const uint64_t *offsets, uint64_t count, uint64_t total);

    /* With NULL scratch, these two only set `*scratch_bytes`. */
    /* Replaces each of `count` + 1 numbers by the sum of those before it. */
    wm_status (*scan)(void *lane, uint64_t *numbers, uint64_t count, void *scratch,
                      size_t *scratch_bytes);
    /* Stable, in the order of wm__compare_items. */
    wm_status (*sort)(void *lane, wm__item *items, uint64_t count, bool by_heads, void *scratch,
                      size_t *scratch_bytes);
} wm__backend;

extern const wm__backend wm__cpu_backend;

/* The CPU's program is the one that says what kind of job it is. */
const wm__job_info *wm__cpu_job_info(const void *program);

/* The plug-in lies beside the library. The first fills a PATH_MAX array, and the second a copy of
 * the plug-in's table. */
wm_status wm__find_cuda_backend(char *path);
wm_status wm__load_cuda_backend(wm__backend *backend);

#endif
