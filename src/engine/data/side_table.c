#include "engine/data/side_table.h"

#include "base/files.h"
#include "engine/exec/exec.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static bool has_keys(const wm_data *data) {
    return wm__kind_of_type(&data->type.key) != WM__NO_TYPE;
}

// Under two thirds of the slots are used.
static uint64_t count_slots(const wm_data *data) {
    uint64_t slots = 1;
    while (has_keys(data) && 2 * slots <= 3 * data->count)
        slots *= 2;
    return slots;
}

static uint64_t bytes_for(const wm_data *data) {
    return data->bytes + (data->count + 1 + count_slots(data)) * sizeof(uint64_t);
}

bool wm__reserve_lookups_on_gpu(wm__exec *exec, const wm__data_list *side_data) {
    bool fit = !exec->info.nsides || !exec->settings.test.side_tier;
    for (uint32_t i = 0; i < exec->info.nsides && fit; i++) {
        wm_data *data = side_data->items[i];
        wm__block *block = &data->lookups[1].block;
        fit = block->at ||
              wm__pool_take(&exec->job->engine->gpu.lookups, bytes_for(data), block) == WM_OK;
    }
    return fit;
}

static wm_status map_file(const char *folder, size_t bytes, wm__lookup *lookup) {
    char shown[PATH_MAX];
    int fd;
    WM__TRY(wm__name_temporary(shown, folder));
    WM__TRY(wm__open_temporary(folder, &fd));
    // A full disk must show now, and not as a signal when a page is written.
    void *mapped = (errno = posix_fallocate(fd, 0, (off_t)bytes))
                       ? MAP_FAILED
                       : mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    wm_status status = mapped == MAP_FAILED ? wm__fail_errno("write", shown) : WM_OK;
    if (status == WM_OK) {
        lookup->mapped = mapped;
        lookup->mapped_bytes = bytes;
    }
    close(fd);
    return status;
}

static wm_status reserve_on_host(wm__exec *exec, const wm_data *data, wm__lookup *lookup) {
    if (exec->settings.test.side_tier != WM__ON_DISK &&
        wm__pool_take(&exec->job->engine->cpu.lookups, bytes_for(data), &lookup->block) == WM_OK)
        return WM_OK;
    // A mapped file cannot be encrypted, so this goes beyond the budget instead.
    if (exec->disk.is_secret)
        return wm__pool_take(&exec->job->engine->cpu.work, bytes_for(data), &lookup->block);
    if (!wm__temp_dir(exec))
        return wm__fail(WM_ENOMEM,
                        "the side data %s does not fit in memory, and the temporary folders are in "
                        "memory too (tmpfs); give a --temp-dir on a disk",
                        data->name);
    return map_file(wm__temp_dir(exec), bytes_for(data), lookup);
}

static void place_batch(wm__lane *lane, const wm__batch *batch, wm__place_pairs_args args) {
    uint64_t each = wm__pairs_within(batch, lane->executor->tuning.capacity);
    for (uint64_t first = 0; first < batch->count && wm__ok(lane);
         first += each, args.offsets += each) {
        size_t mark = wm__mark(&lane->unit_blocks);
        args.from = wm__bring_pairs(lane, batch, first, wm__min(each, batch->count - first));
        wm__acquire_stream(lane);
        WM__LAUNCH(lane, place_pairs, args.from.count, args);
        wm__release_stream(lane);
        wm__give_back_since(&lane->unit_blocks, mark);
    }
}

static void fill(wm__lane *lane, const wm_data *data, wm__lookup *lookup) {
    char *pairs = lookup->mapped ? lookup->mapped : lookup->block.at;
    uint64_t *offsets = (uint64_t *)(pairs + data->bytes), slots = count_slots(data);
    lookup->table =
        (wm__lookup_table){{pairs, offsets, data->count}, offsets + data->count + 1, slots - 1};
    wm__place_pairs_args next = {.pairs = pairs, .offsets = offsets};
    const wm__batches *batches = data->is_spread ? &data->copy : &data->batches;
    WM__FOR (batch, *batches) {
        place_batch(lane, batch, next);
        next.offsets += batch->count;
        next.shift += batch->bytes;
    }
    wm__acquire_stream(lane);
    wm__zero(lane, offsets, sizeof *offsets);
    wm__zero(lane, lookup->table.slots, slots * sizeof(uint64_t));
    WM__LAUNCH(lane, index_pairs, has_keys(data) ? data->count : 0, lookup->table);
    wm__release_stream(lane);
    lookup->filled = wm__ok(lane);
}

void wm__fill_lookups(wm__lane *lane, const wm__data_list *side_data, wm__lookup_table *tables) {
    wm__exec *exec = lane->worker->exec;
    for (uint32_t i = 0; i < exec->info.nsides; i++) {
        wm_data *data = side_data->items[i];
        wm__lookup *lookup = &data->lookups[lane->executor->device == &exec->job->engine->gpu];
        if (!lookup->block.at && !lookup->mapped)
            WM__DO(lane, reserve_on_host(exec, data, lookup));
        if (!lookup->filled && wm__ok(lane))
            fill(lane, data, lookup);
        tables[i] = lookup->table;
    }
}
