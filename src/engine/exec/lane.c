#include "engine/exec/lane.h"

#include "engine/exec/exec.h"
#include "engine/exec/failure.h"

#include <string.h>

// A signal handler reads this. The initial-exec model would suit that, but would put all of the
// library's thread-local data in the static block, where dlopen has no room for it.
static _Thread_local const wm__lane *calling_lane;

const wm__lane *wm__calling_lane(void) {
    return calling_lane;
}

wm__lane *wm__lane_of(wm__worker *worker, int role) {
    wm__lane *lane = &worker->lanes[role];
    if (!lane->worker) {
        wm__device *device = worker->exec->executors[role].device;
        *lane = (wm__lane){worker, &worker->exec->executors[role], device->backend, .handle = NULL};
        WM__DO(lane, wm__open_lane(device, worker->index, &lane->handle));
    }
    return lane;
}

void wm__give_back_since(wm__blocks *list, size_t mark) {
    for (; list->buffer.size > mark; list->buffer.size -= sizeof(wm__block))
        wm__give_back(WM__END(*list) - 1);
}

bool wm__has_fallback(const wm__lane *lane) {
    return lane->executor->tuning.long_bytes < UINT32_MAX;
}

void wm__finish_unit(wm__worker *worker) {
    for (int role = 0; role < WM__ROLES; role++)
        wm__give_back_since(&worker->lanes[role].unit_blocks, 0);
}

void wm__worker_free(wm__worker *worker) {
    wm__finish_unit(worker);
    for (wm__lane *lane = worker->lanes; lane < worker->lanes + WM__ROLES; lane++) {
        wm__give_back(&lane->notes);
        wm__buffer_free(&lane->stream_blocks.buffer);
        wm__buffer_free(&lane->unit_blocks.buffer);
    }
}

void wm__acquire_stream(wm__lane *lane) {
    if (!WM__DO(lane, wm__check_wanted(lane->worker)))
        return;
    lane->holds_stream = true;
    lane->worker->status = lane->backend->acquire_stream(lane->handle);
}

static wm__activity begin_activity(wm__lane *lane, wm__activity activity) {
    return lane->queued = activity;
}

// A GPU's work takes its time when it is waited for. That goes to the latest large piece of it.
static wm__activity take_activity(wm__lane *lane) {
    const wm__activity queued = lane->queued;
    lane->queued = WM__BETWEEN;
    return queued == WM__BETWEEN ? WM__ARRANGING : queued;
}

// The stream's memory is in use until the device has finished, so this waits even after a failure.
static void finish_work(wm__lane *lane, wm_status (*finish)(void *handle)) {
    if (wm__ok(lane)) {
        lane->worker->status = finish(lane->handle);
        lane->calling &= !wm__ok(lane);
    } else {
        char first_error[WM__ERROR_BYTES];
        strcpy(first_error, wm_last_error());
        if (finish(lane->handle) != WM_OK)
            wm__describe("%s", first_error);
    }
}

void wm__wait(wm__lane *lane) {
    WM__DOING(take_activity(lane));
    if (lane->holds_stream)
        finish_work(lane, lane->backend->wait);
}

void wm__release_stream(wm__lane *lane) {
    WM__DOING(take_activity(lane));
    if (lane->holds_stream)
        finish_work(lane, lane->backend->release_stream);
    lane->holds_stream = false;
    wm__give_back_since(&lane->stream_blocks, 0);
}

// Beyond what was secured at the start, a GPU's memory may be with a neighbour for a while.
static wm_status take_patiently(wm__lane *lane, size_t bytes, wm__block *block) {
    enum { MOST_WAITS = 300 };
    wm_engine *engine = lane->worker->exec->job->engine;
    bool told = false;
    for (int waits = 0;; waits++) {
        wm_status status = wm__pool_take(&lane->executor->device->work, bytes, block);
        if (status != WM_ENOMEM || lane->executor->device != &engine->gpu || waits == MOST_WAITS)
            return status;
        WM__TRY(wm__check_wanted(lane->worker));
        wm__wait_for_gpu(engine, &told);
    }
}

wm__block wm__own_memory(wm__lane *lane, size_t bytes) {
    wm__block block = {0};
    WM__DO(lane, take_patiently(lane, bytes, &block));
    return block;
}

static wm__block prefer(wm__lane *lane, wm__pool *pool, size_t bytes) {
    wm__block block;
    return wm__ok(lane) && wm__pool_take(pool, bytes, &block) == WM_OK
               ? block
               : wm__own_memory(lane, bytes);
}

wm__block wm__kept_memory(wm__lane *lane, size_t bytes) {
    return prefer(lane, &lane->executor->device->kept, bytes);
}

wm__block wm__dataset_memory(wm__lane *lane, size_t bytes) {
    return prefer(lane, &lane->executor->device->datasets, bytes);
}

void *wm__listed_memory(wm__lane *lane, wm__blocks *list, size_t bytes) {
    wm__block block = {0};
    if (WM__DO(lane, wm__allocated(wm__reserve(&list->buffer, sizeof block))) &&
        (block = wm__own_memory(lane, bytes)).at)
        WM__PUSH(*list, block);
    return block.at;
}

void *wm__stream_memory(wm__lane *lane, size_t bytes) {
    return wm__listed_memory(lane, &lane->stream_blocks, bytes);
}

void *wm__unit_memory(wm__lane *lane, size_t bytes) {
    return wm__listed_memory(lane, &lane->unit_blocks, bytes);
}

void *wm__stream_zeros(wm__lane *lane, size_t bytes) {
    void *memory = wm__stream_memory(lane, bytes);
    wm__zero(lane, memory, bytes);
    return memory;
}

static wm_status copy_next(void *context, char *to, size_t size) {
    const char **from = context;
    memcpy(to, *from, size);
    *from += size;
    return WM_OK;
}

// The CPU has no link, and copies only within its memory.
static wm__activity copying(const wm__lane *lane) {
    return lane->backend->is_host ? WM__ARRANGING : WM__COPYING;
}

bool wm__upload_from(wm__lane *lane, void *to, size_t size, wm__fill *fill, void *context) {
    WM__DOING(copying(lane));
    return WM__DO(lane, lane->backend->upload(lane->handle, to, size, fill, context));
}

void wm__upload(wm__lane *lane, void *to, const void *from, size_t size) {
    if (size)
        wm__upload_from(lane, to, size, copy_next, &from);
}

void wm__download(wm__lane *lane, const void *from, size_t size, wm__drain *drain, void *context) {
    WM__DOING(copying(lane));
    if (size)
        WM__DO(lane, lane->backend->download(lane->handle, from, size, drain, context));
}

wm_status wm__copy_out(void *context, const char *from, size_t size) {
    char **to = context;
    *to = mempcpy(*to, from, size);
    return WM_OK;
}

void wm__download_to(wm__lane *lane, void *to, const void *from, size_t size) {
    wm__download(lane, from, size, wm__copy_out, &to);
}

void wm__read(wm__lane *lane, void *to, const void *from, size_t size) {
    WM__DOING(take_activity(lane));
    if (size && WM__DO(lane, lane->backend->read(lane->handle, to, from, size)))
        lane->calling = false;
    else if (size)
        memset(to, 0, size);
}

uint64_t wm__read_number(wm__lane *lane, const uint64_t *array, uint64_t index) {
    uint64_t number = 0;
    if (wm__ok(lane))
        wm__read(lane, &number, array + index, sizeof number);
    return number;
}

void wm__copy_within(wm__lane *lane, char *to, const char *from, size_t size) {
    const wm__rows target = {to, {1, 1, size}, {0}}, source = {(char *)from, {1, 1, size}, {0}};
    WM__DO(lane, lane->backend->copy_rows(lane->handle, &target, &source, WM__WITHIN));
}

void wm__zero(wm__lane *lane, void *memory, size_t size) {
    WM__DO(lane, lane->backend->zero(lane->handle, memory, size));
}

void wm__launch(wm__lane *lane, wm__kernel kernel, uint64_t count, const void *args) {
    WM__DOING(kernel >= WM__FIRST_SORT_KERNEL ? WM__SORTING : WM__ARRANGING);
    if (count)
        WM__DO(lane, lane->backend->launch(lane->handle, kernel, count, args));
}

static void call_job(wm__lane *lane, bool is_aside, wm__entry entry, uint64_t count,
                     const void *args) {
    WM__DOING(begin_activity(lane, entry == WM__MAP      ? WM__MAPPING
                                   : entry == WM__REDUCE ? WM__REDUCING
                                                         : WM__FOLDING));
    if (!count || !wm__ok(lane))
        return;
    // A streaming map calls combine from inside its own call.
    const wm__lane *outer = calling_lane;
    wm__entry outer_entry = lane->entry;
    const void *outer_args = lane->args;
    lane->entry = entry;
    lane->args = args;
    calling_lane = lane;
    wm_status status = (is_aside ? lane->backend->call_job_aside : lane->backend->call_job)(
        lane->handle, lane->executor->program, entry, count, args);
    lane->calling = WM__DO(lane, status);
    if ((calling_lane = outer)) {
        lane->entry = outer_entry;
        lane->args = outer_args;
    }
}

void wm__call_job(wm__lane *lane, wm__entry entry, uint64_t count, const void *args) {
    call_job(lane, false, entry, count, args);
}

void wm__call_job_aside(wm__lane *lane, wm__entry entry, uint64_t count, const void *args) {
    call_job(lane, true, entry, count, args);
    lane->calls_aside = lane->calling;
}

void wm__wait_aside(wm__lane *lane) {
    WM__DOING(lane->entry == WM__MAP ? WM__MAPPING : WM__REDUCING);
    if (!lane->calls_aside)
        return;
    wm__wait_for_launch(lane);
    lane->calls_aside = !wm__ok(lane);
}

void wm__launch_aside(wm__lane *lane, wm__kernel kernel, uint64_t count, const void *args) {
    WM__DO(lane, lane->backend->launch_aside(lane->handle, kernel, count, args));
}

void wm__wait_for_launch(wm__lane *lane) {
    if (lane->handle)
        finish_work(lane, lane->backend->wait_aside);
}

void wm__scan(wm__lane *lane, uint64_t *numbers, uint64_t count) {
    WM__DOING(WM__ARRANGING);
    size_t bytes = 0;
    WM__DO(lane, lane->backend->scan(lane->handle, numbers, count, NULL, &bytes));
    void *scratch = wm__stream_memory(lane, bytes);
    WM__DO(lane, lane->backend->scan(lane->handle, numbers, count, scratch, &bytes));
}

uint64_t wm__scan_total(wm__lane *lane, uint64_t *numbers, uint64_t count) {
    wm__scan(lane, numbers, count);
    return wm__read_number(lane, numbers, count);
}

void wm__sort_once(wm__lane *lane, wm__item *items, uint64_t count, bool by_heads) {
    WM__DOING(begin_activity(lane, WM__SORTING));
    size_t bytes = 0;
    if (count < 2 ||
        !WM__DO(lane, lane->backend->sort(lane->handle, items, count, by_heads, NULL, &bytes)))
        return;
    void *scratch = wm__stream_memory(lane, bytes);
    WM__DO(lane, lane->backend->sort(lane->handle, items, count, by_heads, scratch, &bytes));
}

wm__block wm__concatenate(wm__lane *lane, const void *const *sources, uint64_t *sizes,
                          uint64_t count, uint64_t *total,
                          wm__block (*allocate)(wm__lane *, size_t)) {
    WM__DOING(WM__ARRANGING);
    *total = wm__scan_total(lane, sizes, count);
    wm__block block = allocate(lane, wm__round_up(*total, 16));
    if (*total)
        WM__DO(lane,
               lane->backend->concatenate(lane->handle, block.at, sources, sizes, count, *total));
    return block;
}
