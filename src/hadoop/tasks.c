#include "hadoop/tasks.h"

#include "base/fs/tree.h"
#include "engine/exec/failure.h"
#include "engine/exec/progress.h"
#include "storage/remote/tree.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

typedef struct worker {
    wm__tasks *tasks;
    unsigned index;
    wm_status (*do_task)(struct worker *worker, uint64_t task);
    wm__thread thread;
} worker;

// What an attempt reads and writes.
typedef struct {
    wm__feeder feeder;
    wm__writer writer;
    wm__reporter reporter;
    wm__child child;
} streams;

static const wm__share *share_of(const wm__tasks *tasks, uint64_t task) {
    return (const wm__share *)tasks->shares.data + task;
}

static wm_status pass_lines(streams *open) {
    for (wm__slice lines;;) {
        WM__TRY(wm__run_status(open->feeder.input->exec));
        WM__TRY(wm__next_lines(&open->feeder, &lines));
        if (!lines.size)
            return WM_OK;
        WM__TRY(wm__write_printed(&open->writer, lines));
    }
}

static wm_status run_program(const worker *self, wm__task_attempt *attempt, streams *open) {
    wm__tasks *tasks = self->tasks;
    wm__streaming *job = tasks->job;
    wm__strings environment = {0};
    wm__name_attempt(attempt);
    wm_status status = wm__make_attempt_folders(&job->workspace, attempt->name, &attempt->folders);
    if (status == WM_OK)
        status = wm__make_environment(attempt, &environment);
    // As in Hadoop, what a reducer prints without any input is dropped.
    bool drops = !tasks->reads_inputs && !open->feeder.source.input->size;
    open->child = (wm__child){&job->plan,        tasks->command,
                              environment.items, attempt->folders.work,
                              &open->feeder,     drops ? NULL : &open->writer,
                              &open->reporter,   ""};
    if (status == WM_OK)
        status = wm__run_child(&job->children, self->index, &open->child);
    if (status == WM_OK && !*open->child.cause)
        status = wm__promote_side_files(job->output, attempt->folders.side_files);
    wm__remove_tree(job->workspace.fd, attempt->name, -1);
    wm__strings_free(&environment);
    return status;
}

static wm_status keep_results(wm__tasks *tasks, const streams *open) {
    wm__exec *exec = tasks->job->exec;
    wm_status status = WM_OK;
    tasks->totals.records += open->feeder.records;
    tasks->totals.lines += open->writer.lines;
    tasks->totals.bytes_read += open->feeder.bytes_read;
    tasks->totals.bytes_written += open->writer.bytes_written;
    wm__show_log(exec, &open->reporter);
    pthread_mutex_lock(&exec->lock);
    WM__EACH (const wm__reported, each, open->reporter.counters)
        status = status == WM_OK ? wm__add_reported(&tasks->job->reported, each) : status;
    pthread_mutex_unlock(&exec->lock);
    return status;
}

// A failure, if that was the last attempt.
static wm_status report_attempt(const wm__task_attempt *attempt, const streams *open) {
    const wm__tasks *tasks = attempt->tasks;
    const wm__command *command = tasks->command;
    const wm__share *share = open->feeder.share;
    wm__buffer text = {0};
    wm__appendf(&text, "the %s \"%.1000s\" failed on ", command->flag + 1, command->text);
    if (!tasks->reads_inputs)
        wm__appendf(&text, "partition %" PRIu64, attempt->index);
    else if (share->start || share->end != UINT64_MAX)
        wm__appendf(&text, "%s, bytes %" PRIu64 " to %" PRIu64, share->input->path, share->start,
                    share->start + wm__share_bytes(share));
    else
        wm__appendf(&text, "%s", share->input->path);
    wm__appendf(&text, " (attempt %" PRIu64 " of %" PRIu64 "): it %s", attempt->number + 1,
                command->most_attempts, open->child.cause);
    bool is_last = attempt->number + 1 == command->most_attempts;
    if (is_last)
        wm__describe_ending(&open->reporter, &text);
    wm_status status = wm__buffer_status(&text);
    if (status == WM_OK && is_last)
        status = wm__fail(WM_EJOB, "%s", text.data);
    else if (status == WM_OK)
        wm__engine_say(tasks->job->exec->job->engine, WM_NOTICE, "%s", text.data);
    wm__buffer_free(&text);
    return status;
}

static wm_status make_attempt(const worker *self, wm__task_attempt *attempt, bool *is_done) {
    wm__tasks *tasks = self->tasks;
    wm__streaming *job = tasks->job;
    uint64_t threads = wm__max(job->workers / WM__LENGTH(tasks->shares, wm__share), 1);
    streams open = {.feeder = {job->input, tasks->reads_inputs ? &job->plan : NULL,
                               share_of(tasks, attempt->index), (unsigned)threads, .records = 0},
                    .writer = {job->output, tasks->writing, tasks->command->text, attempt->index,
                               tasks->folder, .lines = 0},
                    .reporter.prefix = job->plan.reporter_prefix};
    tasks->totals.launched++;
    wm_status status = wm__feeder_open(&open.feeder);
    if (status == WM_OK)
        status = wm__writer_open(&open.writer);
    if (status == WM_OK)
        status = tasks->command->kind == WM__PROGRAM ? run_program(self, attempt, &open)
                                                     : pass_lines(&open);
    status = wm__writer_close(&open.writer, status);
    *is_done = !*open.child.cause;
    if (!*is_done) {
        tasks->totals.failed++;
        job->exec->progress.done_bytes -= open.feeder.bytes_read;
    }
    // The run may have killed it.
    if (status == WM_OK && (status = wm__run_status(job->exec)) == WM_OK)
        status = *is_done ? keep_results(tasks, &open) : report_attempt(attempt, &open);
    wm__feeder_close(&open.feeder);
    wm__reporter_free(&open.reporter);
    return status;
}

static wm_status remove_share(worker *self, uint64_t task) {
    const wm__input *text = share_of(self->tasks, task)->input;
    if (text->scratch) {
        wm__scratch **held = (wm__scratch **)self->tasks->job->held.data + task;
        wm__scratch_close(*held);
        *held = NULL;
        return WM_OK;
    }
    if (text->store)
        return wm__remove_remote(wm__reading_client(text->access), text->path, false);
    return unlink(text->path) == 0 ? WM_OK : wm__fail_errno("remove", text->path);
}

static wm_status run_task(worker *self, uint64_t task) {
    wm__task_attempt attempt = {self->tasks, task, .number = 0};
    for (bool is_done = false; !is_done; attempt.number++)
        WM__TRY(make_attempt(self, &attempt, &is_done));
    return self->tasks->reads_inputs ? WM_OK : remove_share(self, task);
}

static wm_status work(void *context) {
    worker *self = context;
    wm__exec *exec = self->tasks->job->exec;
    wm__use_track(wm__track_of(exec, self->index));
    for (uint64_t task = 0; !exec->stop;) {
        wm_status status = wm__take_task(self->tasks, &task);
        if (status == WM_OK && task >= WM__LENGTH(self->tasks->shares, wm__share))
            break;
        if (status == WM_OK)
            status = self->do_task(self, task);
        if (status != WM_OK)
            wm__record_failure(exec, task, status);
    }
    return WM_OK;
}

static wm_status do_all(wm__tasks *tasks, wm_status (*do_task)(worker *, uint64_t)) {
    worker workers[WM__MOST_WORKERS];
    uint64_t count = wm__min(tasks->job->workers, WM__LENGTH(tasks->shares, wm__share));
    WM__TRY(wm__begin_tickets(tasks->job->exec->comm));
    for (unsigned i = 0; i < count; i++) {
        workers[i] = (worker){tasks, i, do_task, .thread.started = false};
        wm_status status = wm__thread_start(&workers[i].thread, work, &workers[i]);
        if (status != WM_OK)
            wm__record_failure(tasks->job->exec, 0, status);
    }
    for (unsigned i = 0; i < count; i++)
        wm__thread_join(&workers[i].thread, WM_OK);
    WM__TRY(wm__run_status(tasks->job->exec));
    return wm__add_up_tasks(tasks);
}

wm_status wm__run_tasks(wm__tasks *tasks) {
    uint64_t bytes = 0;
    WM__EACH (const wm__share, share, tasks->shares)
        bytes += wm__share_bytes(share);
    wm__begin_phase(tasks->job->exec, tasks->reads_inputs ? WM_MAPPING : WM_REDUCING, bytes);
    return do_all(tasks, run_task);
}

wm_status wm__remove_shares(wm__tasks *tasks) {
    return do_all(tasks, remove_share);
}
