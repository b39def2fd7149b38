/* Fits a device's tuning to a run, and gives the device the job's settings. */
#include "engine/run.h"

#include "base/host.h"

#include <stdlib.h>
#include <string.h>

static uint64_t chosen(uint64_t override, uint64_t usual) {
    return override ? override : usual;
}

// The divisors leave most of a budget for the runs.
static void fit_side(wm_run *run, wm__side *side) {
    const wm__device *device = side->device;
    const wm__tuning *test = &run->settings.tuning;
    wm__tuning *tuning = &side->tuning;
    uint64_t steps = wm__min(chosen(device->info.steps, run->nworkers), run->nworkers);
    uint64_t per_worker = device->pool.budget / run->nworkers,
             per_step = device->pool.budget / steps;
    *tuning = device->backend->tuning;
    tuning->split_bytes = wm__min(tuning->split_bytes, per_worker / 32);
    tuning->range_bytes = chosen(test->range_bytes, wm__min(tuning->range_bytes, per_worker / 64));
    tuning->room = chosen(test->room, wm__min(tuning->room, per_step / 32));
    tuning->fold_room = chosen(test->room, wm__min(tuning->fold_room, per_step / 32));
    tuning->table_bytes =
        chosen(test->table_bytes, wm__min(tuning->table_bytes, device->pool.budget / 4));
    if (side == &run->sides[WM__MAIN])
        tuning->long_bytes = chosen(test->long_bytes, tuning->long_bytes);
    wm__fold_init(&side->fold, run->info.value_bytes, tuning->table_bytes, steps);
    tuning->drain_slots = wm__min(tuning->drain_slots, per_step / 16 / side->fold.slot_bytes + 1);
}

static uint64_t choose_split_bytes(const wm_run *run, uint64_t input_bytes) {
    const wm__tuning *tuning = &run->sides[WM__MAIN].tuning;
    if (run->settings.split_bytes != WM__UNSET)
        return run->settings.split_bytes;
    uint64_t share = input_bytes / (4ul * run->nworkers);
    return wm__min(wm__max(share, tuning->least_batch_bytes), tuning->split_bytes);
}

wm_status wm__set_up_sides(wm_run *run, const wm__programs *programs, uint64_t input_bytes) {
    wm_engine *engine = run->job->engine;
    const wm__device_info *info = &engine->chosen->info;
    run->nworkers =
        (unsigned)(engine->settings.threads != WM__UNSET
                       ? engine->settings.threads
                       : wm__min(wm__host_cores() + info->spare_workers, info->most_workers));
    if (!(run->workers = calloc(run->nworkers, sizeof *run->workers)))
        return wm__fail_memory();
    for (unsigned i = 0; i < run->nworkers; i++)
        run->workers[i].run = run, run->workers[i].index = i;

    run->sides[WM__MAIN].device = engine->chosen;
    run->sides[WM__MAIN].program = engine->chosen == &engine->gpu ? programs->gpu : programs->cpu;
    run->sides[WM__HELPER].device = &engine->cpu;
    run->sides[WM__HELPER].program = programs->cpu;
    for (int side = 0; side < WM__SIDES; side++)
        fit_side(run, &run->sides[side]);
    run->splitter.split_bytes = choose_split_bytes(run, input_bytes);
    return WM_OK;
}

static wm__span add_text(wm__buffer *block, const char *text, size_t size) {
    wm__span span = {(uint32_t)block->size, (uint32_t)size};
    wm__append(block, text, size);
    return span;
}

// A job takes the first parameter with a name, so the last one given goes first.
static wm_status pack_settings(wm_run *run, wm__buffer *block) {
    char *const *strings = (char *const *)run->settings.parameters.data;
    size_t count = run->nparameters = (uint32_t)(WM__LENGTH(run->settings.parameters, char *) / 2);
    if (!wm__reserve(block, count * sizeof(wm__parameter)))
        return wm__fail_memory();
    wm__resize(block, count * sizeof(wm__parameter));
    for (size_t i = 0; i < count; i++) {
        wm__parameter parameter;
        parameter.name = add_text(block, strings[2 * i], strlen(strings[2 * i]));
        parameter.value = add_text(block, strings[2 * i + 1], strlen(strings[2 * i + 1]));
        ((wm__parameter *)block->data)[count - 1 - i] = parameter;
    }
    run->separator = add_text(block, run->settings.separator.data, run->settings.separator.size);
    return wm__buffer_status(block);
}

void wm__upload_settings(wm__worker *worker) {
    wm__buffer block = {0};
    worker->status = pack_settings(worker->run, &block);
    for (int side = 0; side < WM__SIDES; side++) {
        wm__lane *lane = wm__lane_of(worker, side);
        lane->side->settings = wm__own_memory(lane, block.size);
        wm__upload(lane, lane->side->settings.at, block.data, block.size);
    }
    wm__buffer_free(&block);
}

void wm__free_sides(wm_run *run) {
    for (unsigned i = 0; run->workers && i < run->nworkers; i++)
        wm__worker_free(&run->workers[i]);
    free(run->workers);
    run->workers = NULL;
    for (int side = 0; side < WM__SIDES; side++) {
        wm__give_back(&run->sides[side].settings);
        wm__fold_free(&run->sides[side].fold);
    }
}
