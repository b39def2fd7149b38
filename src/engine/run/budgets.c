#include "engine/run/budgets.h"

#include "base/host/host.h"
#include "engine/core/python_job.h"
#include "engine/data/side_table.h"
#include "engine/distributed/agree.h"
#include "engine/exec/worker.h"
#include "engine/output/commit.h"
#include "engine/run/run.h"

#include <stdlib.h>

enum {
    // In splits: what a worker holds between steps, and what a step adds.
    UNIT_SPLITS = 5,
    STREAM_SPLITS = 4,
    // A long record is read, emitted and packed, and a stream's is also held while it is cut.
    RECORD_COPIES = 4,
    RECORDS_PER_BUDGET = 20,
    // They go on while the splitter waits for the next object's start.
    SPARE_REMOTE_WORKERS = 8,
    FILES_PER_WORKER = 3,
    FILES_BESIDE_WORKERS = 16,
};
#define LEAST_WORK_PER_WORKER (8 * WM__MIB)
// The program itself, and each thread's stack.
#define BASE_HOST_BYTES (6 * WM__MIB)
#define STACK_BYTES (WM__MIB / 2)
#define LEAST_REMOTE_BYTES (64 * WM__MIB)
#define REMOTE_SPLIT_BYTES (32 * WM__MIB)
#define LEAST_RUN_BYTES (64 * WM__MIB)
// A larger private table would be no nearer to a core than the shared one.
#define MOST_PRIVATE_BYTES (16 * WM__MIB)
// Beside the datasets: room for the work, the largest table and the runs that it becomes.
#define AMPLE_RUN_BYTES (32 * WM__GIB)

static uint64_t chosen(uint64_t override, uint64_t usual) {
    return override ? override : usual;
}

static uint64_t minus(uint64_t amount, uint64_t taken) {
    return amount - wm__min(amount, taken);
}

static bool is_on_gpu(const wm_run *run) {
    return run->exec.executors[WM__PRIMARY].device != run->exec.executors[WM__CPU_FALLBACK].device;
}

static uint64_t claim_for(wm__pool *pool, bool may_grow) {
    wm__pool_trim(pool, may_grow ? pool->budget : 0);
    return wm__max(pool->held_bytes, may_grow ? pool->budget : 0);
}

void wm__set_lasting_budgets(wm__device *device) {
    uint64_t share = wm__max(device->budget / 2, minus(device->budget, AMPLE_RUN_BYTES));
    device->datasets.budget = share / 8 * 5;
    device->lookups.budget = share / 8 * 3;
}

// What the device's datasets and side data leave. A flow's next step will want their spare memory.
static uint64_t budget_of(const wm_run *run, wm__device *device) {
    bool collects = run->output.kind->keeps_pairs;
    uint64_t lasting = device->lent_bytes +
                       claim_for(&device->datasets, collects || run->exec.parent) +
                       claim_for(&device->lookups, run->exec.info.nsides || run->exec.parent);
    return wm__max(minus(device->budget, lasting), device->budget / 4);
}

// A step's sorted runs are gone before a later step has side data, so they may have its room.
static uint64_t room_of_later_side_data(const wm_run *run, const wm__device *device) {
    const bool is_idle = run->exec.parent && !run->exec.info.nsides && !device->lent_bytes;
    return is_idle ? minus(device->lookups.budget, device->lookups.held_bytes) : 0;
}

// Each request first waits for the store, so such a job has more workers, and larger splits.
static bool reads_mostly_remote(const wm_run *run) {
    return !run->input.reads_datasets && run->input.list.remote_bytes >= LEAST_REMOTE_BYTES &&
           run->input.list.remote_bytes > run->exec.input_bytes / 2;
}

static unsigned choose_workers(const wm_run *run) {
    wm_engine *engine = run->exec.job->engine;
    wm__device *device = run->exec.executors[WM__PRIMARY].device;
    uint64_t workers = wm__min(engine->cores, device->info.most_workers);
    if (reads_mostly_remote(run))
        workers = wm__min(2 * workers + SPARE_REMOTE_WORKERS, WM__MOST_WORKERS);
    if (engine->settings.threads != WM__UNSET)
        workers = engine->settings.threads;
    uint64_t files = minus(wm__host_open_files(), FILES_BESIDE_WORKERS) / FILES_PER_WORKER;
    uint64_t by_host =
        budget_of(run, &engine->cpu) / 2 / (LEAST_WORK_PER_WORKER + device->info.lane_host_bytes);
    uint64_t by_device = budget_of(run, device) / 2 / LEAST_WORK_PER_WORKER;
    return (unsigned)wm__max(wm__min(wm__min(workers, files), wm__min(by_host, by_device)), 1);
}

// What is left of the device's budget for the pools.
static uint64_t usable_bytes(const wm_run *run, wm__device *device) {
    uint64_t budget = budget_of(run, device);
    if (device != run->exec.executors[WM__CPU_FALLBACK].device)
        return budget;
    uint64_t per_worker =
        STACK_BYTES + run->exec.executors[WM__PRIMARY].device->info.lane_host_bytes;
    uint64_t fixed =
        BASE_HOST_BYTES + run->exec.nworkers * per_worker + run->input.list.held.capacity +
        wm__exchange_bytes(&run->exec) + run->output.held_bytes +
        (run->output.folder && run->output.folder->store ? wm__upload_memory(&run->exec) : 0);
    return wm__max(minus(budget, fixed), budget / 4);
}

// The host holds all that a worker encodes.
static uint64_t within_host(const wm_run *run, uint64_t work) {
    wm__device *host = run->exec.executors[WM__CPU_FALLBACK].device;
    return run->output.encoding.is_used ? wm__min(work, budget_of(run, host) / 4) : work;
}

static uint64_t largest_split(const wm_run *run, uint64_t allowed, uint64_t streams) {
    return allowed / (run->exec.nworkers * (uint64_t)UNIT_SPLITS + streams * STREAM_SPLITS);
}

// Returns the bytes of work.
static uint64_t fit_work(const wm_run *run, wm__executor *executor, uint64_t allowed,
                         uint64_t streams) {
    wm__tuning *tuning = &executor->tuning;
    uint64_t split = largest_split(run, allowed, streams);
    executor->most_split_bytes = split;
    tuning->split_bytes = wm__min(tuning->split_bytes, split);
    tuning->range_bytes = wm__min(tuning->range_bytes, split * 3 / 2);
    tuning->capacity = wm__min(tuning->capacity, split * 3 / 2);
    tuning->fold_capacity = wm__min(tuning->fold_capacity, split * 3 / 2);
    uint64_t unit = wm__max(tuning->split_bytes, tuning->range_bytes * 2 / 3) * UNIT_SPLITS;
    return wm__min(allowed,
                   run->exec.nworkers * unit + streams * tuning->capacity * 2 / 3 * STREAM_SPLITS);
}

// Returns the bytes of the fold. While a table grows, the old one and the long keys take as much
// again, and on a GPU its runs half as much until they leave.
static uint64_t fit_table(const wm_run *run, wm__tuning *tuning, uint64_t left, bool is_gpu,
                          bool is_fallback) {
    const uint64_t halves = is_gpu ? 5 : 4;
    // A small table's runs should not need a disk.
    const uint64_t allowed = left - wm__min(left / 8, LEAST_RUN_BYTES);
    tuning->table_bytes =
        wm__min(tuning->table_bytes, is_fallback ? left / 8 : allowed * 2 / halves);
    return run->exec.info.combines ? tuning->table_bytes * halves / 2 : 0;
}

static uint64_t fit_executor(wm_run *run, wm__executor *executor) {
    wm__device *device = executor->device;
    const wm__tuning *test = &run->exec.settings.test.tuning;
    wm__tuning *tuning = &executor->tuning;
    bool is_gpu = device != run->exec.executors[WM__CPU_FALLBACK].device,
         is_fallback = !is_gpu && is_on_gpu(run);
    uint64_t streams =
        wm__min(chosen(device->info.streams, run->exec.nworkers), run->exec.nworkers);
    uint64_t usable = usable_bytes(run, device);
    uint64_t left = minus(usable, RECORD_COPIES * run->exec.record_bytes);
    *tuning = device->backend->tuning;
    if (reads_mostly_remote(run) && !is_fallback)
        tuning->split_bytes = wm__max(tuning->split_bytes, REMOTE_SPLIT_BYTES);
    // A range becomes one batch of a dataset, and each costs every later step some launches. So
    // there are only enough for the device's steps, and large, unless a fold needs the memory.
    const bool collects = run->output.kind->keeps_pairs;
    executor->least_ranges = 2 * (collects ? streams : run->exec.nworkers);
    if (is_gpu && collects && !run->exec.info.combines)
        tuning->range_bytes *= 3;
    // A GPU can spill to the host at little cost, unless it folds; the host cannot.
    uint64_t tenths = is_fallback ? 3 : is_gpu && !run->exec.info.combines ? 9 : 5;
    uint64_t allowed = within_host(run, left / 10 * tenths);
    const uint64_t best_range_bytes = tuning->range_bytes;
    uint64_t work = fit_work(run, executor, allowed, streams);
    left -= work;
    const uint64_t for_fold = fit_table(run, tuning, left, is_gpu, is_fallback);
    left -= for_fold;
    // Each worker holds a range, and when it merges also a packed copy.
    const uint64_t widest = tuning->range_bytes + (is_gpu ? for_fold / 2 / run->exec.nworkers : 0);
    const uint64_t private_bytes =
        is_gpu || !run->exec.info.combines ? 0 : wm__min(left / 16 / streams, MOST_PRIVATE_BYTES);
    left -= private_bytes * streams;
    device->kept.budget = left + room_of_later_side_data(run, device);
    // An earlier run may have had more of either.
    wm__pool_trim(&device->kept, device->kept.budget);
    wm__pool_trim(&device->work, usable - left);

    tuning->range_bytes = chosen(test->range_bytes, tuning->range_bytes);
    executor->most_held_bytes = tuning->range_bytes * 3 / 2;
    executor->reduce_range_bytes = chosen(test->range_bytes, wm__min(best_range_bytes, widest));
    tuning->capacity = chosen(test->capacity, tuning->capacity);
    tuning->fold_capacity = chosen(test->capacity, tuning->fold_capacity);
    if (executor == &run->exec.executors[WM__PRIMARY])
        tuning->long_bytes = chosen(test->long_bytes, tuning->long_bytes);
    wm__fold *fold = &run->map.folds[executor - run->exec.executors];
    wm__fold_init(fold, &run->sorted, chosen(test->table_bytes, tuning->table_bytes), streams);
    fold->private_bytes = private_bytes;
    fold->most_drained_bytes = chosen(test->table_bytes, is_gpu ? tuning->table_bytes / 2 : 0);
    return work;
}

// Returns the bytes of work on the run's device.
static uint64_t share_budgets(wm_run *run) {
    uint64_t least_budget = wm__min(budget_of(run, run->exec.executors[WM__CPU_FALLBACK].device),
                                    budget_of(run, run->exec.executors[WM__PRIMARY].device));
    run->exec.nworkers = choose_workers(run);
    run->exec.record_bytes =
        wm__min(run->exec.settings.record_bytes, least_budget / RECORDS_PER_BUDGET);
    run->exec.limited_by_budget = run->exec.record_bytes < run->exec.settings.record_bytes;
    run->reduce.plan.sample_bytes = least_budget / 32;
    fit_executor(run, &run->exec.executors[WM__CPU_FALLBACK]);
    return fit_executor(run, &run->exec.executors[WM__PRIMARY]);
}

// A GPU's work memory is taken at once, since other programs may take whatever is left.
static wm_status secure_work_memory(wm_run *run) {
    WM__DOING(WM__STARTING);
    wm_engine *engine = run->exec.job->engine;
    wm__device *device = run->exec.executors[WM__PRIMARY].device;
    for (bool told = false;;) {
        uint64_t likely = 64 * WM__MIB + 64 * wm__min(run->exec.input_bytes, WM__GIB);
        wm_status status = wm__pool_reserve(&device->work, wm__min(share_budgets(run), likely));
        if (status != WM_ENOMEM || !is_on_gpu(run))
            return status;
        if (device->budget > WM__LEAST_GPU_BYTES) {
            uint64_t free_bytes = device->backend->free_bytes(device->handle) / 10 * 9;
            device->budget = wm__max(wm__min(device->budget / 2, free_bytes), WM__LEAST_GPU_BYTES);
            wm__set_lasting_budgets(device);
            wm__note_gpu_budget(engine);
        } else if (run->exec.stop) {
            return wm__fail(WM_ESTOPPED, "the run was abandoned");
        } else {
            wm__wait_for_gpu(engine, &told);
        }
    }
}

static uint64_t choose_split_bytes(const wm_run *run) {
    const wm__executor *executor = &run->exec.executors[WM__PRIMARY];
    // Few splits go to the CPU fallback, which has the room for several of its own.
    uint64_t most = wm__min(executor->most_split_bytes,
                            4 * run->exec.executors[WM__CPU_FALLBACK].most_split_bytes);
    if (run->exec.settings.split_bytes != WM__UNSET)
        return wm__min(run->exec.settings.split_bytes, most);
    uint64_t share = wm__max(
        run->exec.input_bytes / (4ul * run->exec.nworkers * wm__rank_info_of(run->exec.comm).ranks),
        executor->tuning.least_batch_bytes);
    return wm__min(wm__min(share, executor->tuning.split_bytes), most);
}

static wm__device *choose_device(wm_run *run) {
    wm_engine *engine = run->exec.job->engine;
    wm__set_lasting_budgets(&engine->cpu);
    wm__set_lasting_budgets(engine->chosen);
    const char *reason = wm__why_host_only(run->exec.job);
    if (reason && engine->chosen != &engine->cpu) {
        wm__engine_say(engine, WM_NOTICE, "running %s on the CPU: %s", run->exec.job->name, reason);
        return &engine->cpu;
    }
    for (size_t i = 0; run->exec.info.regexes[i].name; i++) {
        if (run->call.regexes[i].needs_cpu) {
            wm__engine_say(engine, WM_NOTICE, "matching %s with PCRE2 on the CPU: %s",
                           run->exec.info.regexes[i].name, run->call.regexes[i].needs_cpu);
            return &engine->cpu;
        }
    }
    // Side data takes its memory before the budgets are shared out.
    wm__device *device = engine->chosen;
    wm__pool_trim(&device->kept, minus(budget_of(run, device),
                                       device->work.held_bytes + device->tables.held_bytes));
    if (engine->chosen == &engine->cpu ||
        wm__reserve_lookups_on_gpu(&run->exec, &run->call.side_data))
        return engine->chosen;
    if (!engine->told_of_side_data)
        wm__engine_say(engine, WM_NOTICE,
                       "running %s on the CPU: its side data does not fit the GPU's budget",
                       run->exec.job->name);
    engine->told_of_side_data = true;
    return &engine->cpu;
}

// The host would need a copy of it for its first call.
static bool has_large_side_data(const wm_run *run) {
    uint64_t bytes = 0;
    WM__FOR (data, run->call.side_data)
        bytes += (*data)->bytes;
    return bytes > 64 * WM__MIB;
}

wm_status wm__set_up_executors(wm_run *run, const wm__programs *programs) {
    wm_engine *engine = run->exec.job->engine;
    WM__TRY(wm__compile_regexes(&run->call));
    wm__device *device = run->exec.executors[WM__PRIMARY].device = choose_device(run);
    run->exec.executors[WM__PRIMARY].program =
        device == &engine->gpu ? programs->gpu : programs->cpu;
    run->exec.executors[WM__CPU_FALLBACK].device = &engine->cpu;
    run->exec.executors[WM__CPU_FALLBACK].program = programs->cpu;
    WM__TRY(secure_work_memory(run));
    // A checkpoint has its own, since its splits must be cut again as they were.
    if (!run->input.splitter.split_bytes)
        run->input.splitter.split_bytes = choose_split_bytes(run);
    run->call.has_fixed_routes = programs->has_inexact_math || has_large_side_data(run);
    wm__governor_init(&run->map.governor, &run->call);
    WM__TRY(wm__make_workers(&run->exec));
    return wm__pack_settings(&run->call);
}
