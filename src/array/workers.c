/* The threads that run tasks, and the order in which they may. */
#include "array/queue.h"

#include <string.h>

// Beyond this, a launch waits for earlier ones.
enum { MOST_PENDING = 1 << 15, READING = 1 };

typedef struct {
    wm__turns *of;
    uint64_t turn;
} awaited_turn;

static void free_task(wm__task *task) {
    wm__buffer_free(&task->moves.buffer);
    wm__buffer_free(&task->turns);
    free(task);
}

static void free_work(wm__work *work) {
    wm_queue *queue = work->queue;
    for (int i = 0; i < work->noperands; i++)
        wm__release_array(work->operands[i].array);
    WM__FOR (chunk, work->gathered) {
        wm__blank_chunk(&queue->cache, *chunk, 0);
        free(*chunk);
    }
    if (work->has_messages)
        wm__empty_inbox(&queue->inbox, work->number);
    wm__buffer_free(&work->pieces.buffer);
    wm__buffer_free(&work->gathered.buffer);
    free(work);
}

// ---- Planning ----

bool wm__is_crowded(wm_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    const bool is_crowded = queue->pending > MOST_PENDING;
    pthread_mutex_unlock(&queue->lock);
    return is_crowded;
}

wm__work *wm__begin_work_on(wm_queue *queue) {
    wm__work *work = calloc(1, sizeof *work);
    if (!wm__keep(queue, wm__allocated(work))) {
        free(work);
        return NULL;
    }
    work->queue = queue;
    work->number = queue->works += 2;
    work->end = &work->first;
    return work;
}

int wm__add_operand(wm__work *work, wm_array *array) {
    array->references++;
    work->operands[work->noperands].array = array;
    return work->noperands++;
}

// Until the task is in the queue, `turn` holds the key.
static void note_use(wm__task *task, wm__turns *of, uint64_t key) {
    task->work->lacks_memory |=
        !wm__append(&task->turns, &(awaited_turn){of, key}, sizeof(awaited_turn));
}

// A launch's tasks never meet in an array that it changes, so they share a key there.
static uint64_t key_of(const wm__work *work, int operand) {
    return work->operands[operand].is_written ? work->number : READING;
}

static void note_uses(wm__task *task) {
    const wm__work *work = task->work;
    if (task->blanked)
        note_use(task, &task->blanked->turns, work->number + 1);
    WM__FOR (move, task->moves) {
        wm__chunk *home = move->to.kind == WM__IN_OPERAND ? task->shares[move->operand].home : NULL;
        if (move->from.kind == WM__IN_CHUNK)
            note_use(task, &move->from.at.chunk->turns, key_of(work, move->operand));
        if (move->to.kind == WM__IN_CHUNK)
            note_use(task, &move->to.at.chunk->turns, work->number);
        if (home)
            note_use(task, &home->halo_turns, work->number);
    }
    for (int i = 0; task->piece && i < work->noperands; i++)
        if (task->shares[i].home)
            note_use(task, &task->shares[i].home->turns, key_of(work, i));
}

static void take_turns(wm__task *task) {
    WM__EACH (awaited_turn, use, task->turns) {
        if (use->of->key != use->turn) {
            use->of->key = use->turn;
            use->of->turn = use->of->planned;
        }
        use->turn = use->of->turn;
        use->of->planned++;
    }
}

bool wm__submit(wm__work *work, wm_status status) {
    wm_queue *queue = work->queue;
    for (const wm__operand *each = work->operands; each < work->operands + work->noperands;
         each++) {
        if (each->is_written || each->is_reduced) {
            each->array->is_written = true;
            wm__note_change(queue->flow, each->array);
        }
    }
    for (wm__task *task = work->first; status == WM_OK && task; task = task->next)
        note_uses(task);
    if (status == WM_OK && work->lacks_memory)
        status = wm__fail_memory();
    if (status != WM_OK || !work->first) {
        for (wm__task *task; (task = work->first); free_task(task))
            work->first = task->next;
        free_work(work);
        return wm__keep(queue, status);
    }
    pthread_mutex_lock(&queue->lock);
    while (queue->pending > MOST_PENDING)
        pthread_cond_wait(&queue->has_room, &queue->lock);
    for (wm__task *task = work->first; task; task = task->next) {
        take_turns(task);
        task->number = ++queue->tasks;
        work->pending++;
    }
    queue->pending += work->pending;
    *queue->end = work->first;
    queue->end = work->end;
    pthread_mutex_unlock(&queue->lock);
    pthread_cond_signal(&queue->has_task);
    return true;
}

// ---- Running ----

static bool has_turn(const wm__task *task) {
    WM__EACH (const awaited_turn, use, task->turns)
        if (use->of->done < use->turn)
            return false;
    return true;
}

// These three have the lock held. A task passes only as many others as there are idle workers, so a
// hand is always left for the earliest, which other ranks may be waiting for.
static wm__task **find_ready(wm_queue *queue) {
    wm__task **link = &queue->first;
    for (unsigned left = queue->nworkers - queue->running; left && *link; left--) {
        if (has_turn(*link))
            return link;
        link = &(*link)->next;
    }
    return NULL;
}

// A worker goes on with a task that its last has let run, since waking another would leave a GPU
// idle meanwhile. Each hand wakes the next, so that the program's thread need not.
static wm__task *take_task(wm_queue *queue) {
    wm__task **link;
    while (!(link = find_ready(queue))) {
        if (queue->is_closing && !queue->first) {
            pthread_cond_signal(&queue->has_task);
            return NULL;
        }
        pthread_cond_wait(&queue->has_task, &queue->lock);
    }
    wm__task *task = *link;
    if (!(*link = task->next))
        queue->end = link;
    queue->running++;
    if (find_ready(queue))
        pthread_cond_signal(&queue->has_task);
    return task;
}

static void end_task(wm_queue *queue, wm__task *task, wm_status status) {
    wm__work *work = task->work;
    const bool is_first = queue->failure == WM_OK || queue->failure == WM_ESTOPPED;
    if (status != WM_OK &&
        (is_first || (status != WM_ESTOPPED && task->number < queue->failed_task))) {
        queue->failure = status;
        strcpy(queue->failure_error, wm_last_error());
        queue->failed_task = wm__min(queue->failed_task, task->number);
    }
    WM__EACH (const awaited_turn, use, task->turns)
        use->of->done++;
    const bool is_last = --work->pending == 0;
    pthread_mutex_unlock(&queue->lock);
    free_task(task);
    if (is_last)
        free_work(work);
    pthread_mutex_lock(&queue->lock);
    queue->running--;
    if (--queue->pending == 0 || queue->pending == MOST_PENDING / 2)
        pthread_cond_signal(&queue->has_room);
}

static wm_status run_tasks(void *context) {
    wm__array_worker *worker = context;
    wm_queue *queue = worker->queue;
    wm__use_track(wm__track_of(queue->exec, worker->index));
    pthread_mutex_lock(&queue->lock);
    for (wm__task *task; (task = take_task(queue));) {
        pthread_mutex_unlock(&queue->lock);
        wm_status status = task->number > queue->failed_task ? WM_OK
                           : queue->exec->stop ? wm__fail(WM_ESTOPPED, "the run was cancelled")
                                               : wm__run_task(worker, task);
        wm__read_gauges(queue->exec);
        pthread_mutex_lock(&queue->lock);
        end_task(queue, task, status);
    }
    pthread_mutex_unlock(&queue->lock);
    return WM_OK;
}

wm_status wm__start_array_workers(wm_queue *queue) {
    if (!(queue->workers = calloc(queue->nworkers, sizeof *queue->workers)))
        return wm__fail_memory();
    for (unsigned i = 0; i < queue->nworkers; i++) {
        queue->workers[i] = (wm__array_worker){queue, i, .writer.folder = i};
        WM__TRY(wm__thread_start(&queue->workers[i].thread, run_tasks, &queue->workers[i]));
    }
    return WM_OK;
}

void wm__stop_array_workers(wm_queue *queue) {
    pthread_mutex_lock(&queue->lock);
    queue->is_closing = true;
    pthread_cond_broadcast(&queue->has_task);
    pthread_mutex_unlock(&queue->lock);
    for (unsigned i = 0; queue->workers && i < queue->nworkers; i++) {
        wm__array_worker *worker = &queue->workers[i];
        wm__thread_join(&worker->thread, WM_OK);
        if (worker->staging_buffer)
            queue->device->backend->pinned->release(queue->device->handle, worker->staging_buffer,
                                                    queue->staging_bytes);
        wm__close_overflow_flag(worker);
    }
    free(queue->workers);
}

wm_status wm__wait_for_tasks(wm_queue *queue, bool cancels) {
    pthread_mutex_lock(&queue->lock);
    if (cancels)
        queue->failed_task = 0;
    while (queue->pending)
        pthread_cond_wait(&queue->has_room, &queue->lock);
    pthread_mutex_unlock(&queue->lock);
    return queue->failure == WM_OK ? WM_OK : wm__fail(queue->failure, "%s", queue->failure_error);
}
