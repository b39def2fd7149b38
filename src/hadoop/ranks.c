/* What a Streaming run needs when it has several ranks. Each function also serves one rank. */
#include "base/files.h"
#include "base/fs/tree.h"
#include "engine/distributed/agree.h"
#include "engine/exec/counters.h"
#include "hadoop/tasks.h"
#include "storage/remote/tree.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>

#define SHARED_TEXTS "_warpmill-stages"

enum { TOTALS = sizeof(wm__task_totals) / sizeof(atomic_uint_fast64_t) };

// Each rank reads what the others wrote, so all take rank 0's key. It is never stored.
static wm_status choose_key(wm__streaming *job) {
    wm__exec *exec = job->exec;
    wm__buffer *identities = &exec->access.identities;
    WM__TRY(wm__make_identity(identities));
    wm__identity *key = (wm__identity *)wm__buffer_end(identities) - 1;
    WM__TRY(wm__broadcast(exec->comm, key, sizeof *key));
    return wm__allocated(wm__append(&job->recipients, &key->recipient, sizeof key->recipient));
}

// The output's hidden folder is the one place that all ranks are known to see.
wm_status wm__begin_streaming_together(wm__streaming *job) {
    wm__exec *exec = job->exec;
    WM__TRY(wm__agree(job->input, job->output, job->workers));
    WM__TRY(exec->disk.is_secret ? choose_key(job) : WM_OK);
    if (!exec->comm)
        return wm__workspace_folder(&job->workspace, "texts", job->texts);
    job->workers = (unsigned)exec->least_workers;
    WM__TRY(wm__format_path(job->texts, "%s/" SHARED_TEXTS, job->output->own_folder.staging.path));
    return job->output->own_folder.store || mkdir(job->texts, 0700) == 0 || errno == EEXIST
               ? WM_OK
               : wm__fail_errno("create", job->texts);
}

// The first tasks are dealt in a circle, or rank 0 would take all of a few.
wm_status wm__take_task(wm__tasks *tasks, uint64_t *task) {
    wm__comm *comm = tasks->job->exec->comm;
    const wm__rank_info rank_info = wm__rank_info_of(comm);
    const uint64_t taken = tasks->taken++, workers = tasks->job->workers;
    if (!comm || taken < workers) {
        *task = taken * rank_info.ranks + rank_info.rank;
        return WM_OK;
    }
    pthread_mutex_lock(&tasks->job->ticket_lock);
    wm_status status = wm__take_ticket(comm, task);
    pthread_mutex_unlock(&tasks->job->ticket_lock);
    *task += workers * rank_info.ranks;
    return status;
}

wm_status wm__add_up_tasks(wm__tasks *tasks) {
    wm__exec *exec = tasks->job->exec;
    atomic_uint_fast64_t *totals = (atomic_uint_fast64_t *)&tasks->totals;
    uint64_t own[TOTALS];
    wm__gathered all;
    if (!exec->comm)
        return WM_OK;
    for (int i = 0; i < TOTALS; i++)
        own[i] = atomic_exchange(&totals[i], 0);
    WM__TRY(wm__allgather(exec->comm, own, sizeof own, &all));
    for (unsigned rank = 0; rank < wm__rank_info_of(exec->comm).ranks; rank++) {
        const uint64_t launched = tasks->totals.launched;
        char name[32];
        for (int i = 0; i < TOTALS; i++)
            totals[i] += ((const uint64_t *)wm__payload_of(&all, rank).bytes)[i];
        snprintf(name, sizeof name, "Rank %u", rank);
        wm__add_row(exec, "Launched tasks by rank", name, tasks->totals.launched - launched);
    }
    wm__gathered_free(&all);
    return WM_OK;
}

wm_status wm__end_streaming_together(wm__streaming *job) {
    wm__exec *exec = job->exec;
    const wm__rank_info rank_info = wm__rank_info_of(exec->comm);
    wm__gathered all;
    if (!exec->comm)
        return WM_OK;
    WM__TRY(wm__allgather(exec->comm, job->reported.data, job->reported.size, &all));
    wm__resize(&job->reported, 0);
    wm_status status = WM_OK;
    for (unsigned rank = 0; rank < rank_info.ranks; rank++) {
        const wm__payload payload = wm__payload_of(&all, rank);
        for (size_t i = 0; status == WM_OK && i < payload.size / sizeof(wm__reported); i++)
            status = wm__add_reported(&job->reported, (const wm__reported *)payload.bytes + i);
    }
    wm__gathered_free(&all);
    if (status == WM_OK && !rank_info.rank && job->output->own_folder.store)
        return wm__remove_remote(wm__reading_client(&exec->access), job->texts, true);
    if (!rank_info.rank && !job->output->own_folder.store)
        wm__remove_tree(job->output->own_folder.staging_fd, SHARED_TEXTS, -1);
    return status;
}
