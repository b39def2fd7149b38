/* A worker thread, and its lane on each device.
 *
 * A worker's first failure sticks: its later operations do nothing, reads give zeros and memory is
 * NULL. So a stage reads as its algorithm, and checks wm__ok only before it acts on a result. */
#ifndef WM_ENGINE_EXEC_LANE_H
#define WM_ENGINE_EXEC_LANE_H

#include "backend/backend.h"
#include "base/threads.h"
#include "base/trace.h"
#include "memory/spill.h"

typedef struct wm__exec wm__exec;
typedef struct wm__executor wm__executor;
typedef struct wm__worker wm__worker;

/* The run's device, and the CPU that helps it with long records and groups. */
enum { WM__PRIMARY, WM__CPU_FALLBACK, WM__ROLES };

typedef struct {
    wm__worker *worker;
    wm__executor *executor;
    const wm__backend *backend;
    void *handle;
    bool holds_stream;
    wm__activity queued; /* What the device has been given since it was last waited for. */
    wm__blocks unit_blocks;
    wm__blocks stream_blocks;

    /* The job's code that has been started and not seen to finish. */
    bool calling, calls_aside;
    wm__entry entry;
    const void *args;

    uint64_t most_calls[WM__ENTRY_COUNT]; /* As many as fit an attempt's capacity; 0 if unknown. */
    wm__block notes;                      /* The job's counters and messages. */
    struct {
        uint64_t *next, words_left, generation;
    } key_store;
    struct {
        wm__block slots;
        uint32_t bits;
        uint64_t used, entries; /* Entries since the table was made or dropped. */
    } private_table;
} wm__lane;

struct wm__worker {
    wm__exec *exec;
    unsigned index;
    wm__thread thread;
    wm_status status;
    uint64_t unit;           /* The number of the split or range in hand. */
    struct wm__split *split; /* NULL outside map. */
    bool has_parked;         /* See output/unit_writer.h. */
    wm__lane lanes[WM__ROLES];
    wm__disk_writer writers[2]; /* For temporary files, and for the checkpoint or a dataset. */
};

static inline bool wm__ok(const wm__lane *lane) {
    return lane->worker->status == WM_OK;
}

/* Makes a call if all is well so far, and keeps its status. */
#define WM__DO(lane, call) wm__keep_status(lane, wm__ok(lane) ? (call) : (lane)->worker->status)

static inline bool wm__keep_status(const wm__lane *lane, wm_status status) {
    return (lane->worker->status = status) == WM_OK;
}

/* Opens the lane on first use. */
wm__lane *wm__lane_of(wm__worker *worker, int role);
/* Gives back the unit memory of each lane. */
void wm__finish_unit(wm__worker *worker);
void wm__worker_free(wm__worker *worker);

/* A device has a few streams for its lanes. Kernels need one held, and transfers need none.
 */
void wm__acquire_stream(wm__lane *lane);
void wm__release_stream(wm__lane *lane);
/* Waits for the stream's work so far, even after a failure. */
void wm__wait(wm__lane *lane);

/* Whether the lane leaves what is too long or too large for it to the CPU fallback. */
bool wm__has_fallback(const wm__lane *lane);

/* Device memory until the stream is released, until the end of the unit, or until given back. */
void *wm__stream_memory(wm__lane *lane, size_t bytes);
void *wm__unit_memory(wm__lane *lane, size_t bytes);
wm__block wm__own_memory(wm__lane *lane, size_t bytes);
/* From the budget for runs, or for datasets, if that has room. */
wm__block wm__kept_memory(wm__lane *lane, size_t bytes);
wm__block wm__dataset_memory(wm__lane *lane, size_t bytes);
/* Memory that a list of blocks owns, such as the lane's own two. */
void *wm__listed_memory(wm__lane *lane, wm__blocks *list, size_t bytes);
static inline size_t wm__mark(const wm__blocks *list) {
    return list->buffer.size;
}
void wm__give_back_since(wm__blocks *list, size_t mark);
#define WM__STREAM_ARRAY(lane, Type, count)                                                        \
    ((Type *)wm__stream_memory(lane, sizeof(Type) * (count)))
#define WM__UNIT_ARRAY(lane, Type, count) ((Type *)wm__unit_memory(lane, sizeof(Type) * (count)))
void *wm__stream_zeros(wm__lane *lane, size_t bytes);

bool wm__upload_from(wm__lane *lane, void *to, size_t size, wm__fill *fill, void *context);
void wm__upload(wm__lane *lane, void *to, const void *from, size_t size);
void wm__download(wm__lane *lane, const void *from, size_t size, wm__drain *drain, void *context);
void wm__download_to(wm__lane *lane, void *to, const void *from, size_t size);
/* A wm__drain whose context is a pointer to where the bytes go. */
wm_status wm__copy_out(void *context, const char *from, size_t size);
void wm__read(wm__lane *lane, void *to, const void *from, size_t size);
uint64_t wm__read_number(wm__lane *lane, const uint64_t *array, uint64_t index);
/* With the stream held. The two must not overlap. */
void wm__copy_within(wm__lane *lane, char *to, const char *from, size_t size);
void wm__zero(wm__lane *lane, void *memory, size_t size);

void wm__launch(wm__lane *lane, wm__kernel kernel, uint64_t count, const void *args);
#define WM__LAUNCH(lane, name, count, ...)                                                         \
    wm__launch(lane, wm__kernel_##name, count, (const wm__##name##_args[]){__VA_ARGS__})
void wm__call_job(wm__lane *lane, wm__entry entry, uint64_t count, const void *args);

/* With the stream released. The wait is needed even after a failure. */
void wm__call_job_aside(wm__lane *lane, wm__entry entry, uint64_t count, const void *args);
void wm__wait_aside(wm__lane *lane);
/* The same for a kernel of the engine. */
void wm__launch_aside(wm__lane *lane, wm__kernel kernel, uint64_t count, const void *args);
void wm__wait_for_launch(wm__lane *lane);
/* `numbers` has room for `count` + 1. The sum goes in the last. */
void wm__scan(wm__lane *lane, uint64_t *numbers, uint64_t count);
/* Scans, and waits for the sum. */
uint64_t wm__scan_total(wm__lane *lane, uint64_t *numbers, uint64_t count);
/* See batch/sort.h. */
void wm__sort_once(wm__lane *lane, wm__item *items, uint64_t count, bool by_heads);
/* Scans the sizes into offsets, and joins the sources in a new block. */
wm__block wm__concatenate(wm__lane *lane, const void *const *sources, uint64_t *sizes,
                          uint64_t count, uint64_t *total,
                          wm__block (*allocate)(wm__lane *, size_t));

/* The lane whose job code this thread is running, if any. */
const wm__lane *wm__calling_lane(void);

#endif
