#include "format/codecs/batch.h"

#include "base/threads.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { FIRST_RATIO = 4, MOST_MISSES = 12, CALM_TO_HALVE = 4, MOST_TASK_BYTES = 1 << 20 };

// Neighbouring members, for one thread.
typedef struct {
    uint64_t in_start, stored, out_start, room, made;
    uint64_t carry_in, carry_out;
    bool is_done;
} task;

typedef struct {
    const wm__decoding *model;
    char *out;
    task *tasks;
    size_t count;
    atomic_size_t next;
} work;

static task *last_task(const wm__member_batch *batch) {
    return batch->tasks.size ? (task *)wm__buffer_end(&batch->tasks) - 1 : NULL;
}

static bool add_member(wm__member_batch *batch, task added) {
    // Several tasks for each thread even out their times.
    uint64_t enough = wm__min(batch->most_bytes / 8 / batch->threads, MOST_TASK_BYTES);
    task *last = last_task(batch);
    if (last && last->room < enough) {
        last->stored += added.stored;
        last->room += added.room;
        last->carry_out = added.carry_out;
    } else if (!wm__append(&batch->tasks, &added, sizeof added)) {
        return false;
    }
    batch->stored += added.stored;
    batch->room += added.room;
    return true;
}

uint64_t wm__plan_batch(wm__member_batch *batch, const wm__decoding *decoding) {
    if (batch->threads < 2 || !decoding->decoder->measure)
        return 0;
    for (;;) {
        const task *last = last_task(batch);
        const uint64_t carry = last ? last->carry_out : decoding->carry;
        wm__slice rest = decoding->in;
        wm__skip(&rest, batch->stored);
        wm__decoding ahead = {.settings = decoding->settings, .in = rest, .carry = carry};
        wm__member member = decoding->decoder->measure(&ahead);
        uint64_t spare = batch->most_bytes - batch->stored - batch->room;
        // Doubling bounds how often a long member is measured, and half is kept for what it makes.
        if (member.stored > rest.size)
            return member.stored > spare / 2
                       ? 0
                       : batch->stored + wm__min(wm__max(member.stored, 2 * rest.size), spare / 2);
        uint64_t likely =
            member.decoded == WM__UNKNOWN_BYTES ? member.stored * FIRST_RATIO : member.decoded;
        uint64_t room = wm__min(likely, spare) << batch->misses;
        if (!member.stored || room > spare || member.stored > spare - room ||
            !add_member(batch, (task){batch->stored, member.stored, batch->room, room,
                                      .carry_in = carry, .carry_out = ahead.carry}))
            return 0;
    }
}

// Each thread keeps one decoder for all its tasks.
static wm_status do_tasks(void *context, size_t thread) {
    (void)thread;
    work *shared = context;
    wm__decoding decoding = {shared->model->decoder, .settings = shared->model->settings,
                             .has_all_input = true};
    for (size_t index; (index = atomic_fetch_add(&shared->next, 1)) < shared->count;) {
        task *mine = &shared->tasks[index];
        decoding.in = (wm__slice){shared->model->in.data + mine->in_start, mine->stored};
        decoding.out = shared->out + mine->out_start;
        decoding.most_held = decoding.room = mine->room;
        decoding.carry = mine->carry_in;
        wm_status status;
        while ((status = wm__decode_step(&decoding)) == WM_OK && decoding.moved)
            continue;
        mine->made = mine->room - decoding.room;
        mine->is_done = status == WM_OK && !decoding.in.size && !decoding.in_member &&
                        decoding.carry == mine->carry_out;
        if (!mine->is_done)
            shared->next = shared->count;
    }
    wm__decoding_free(&decoding);
    return WM_OK;
}

// A stretch of unusual members must not leave the rest of the file with too much room to share.
static void adjust_room(wm__member_batch *batch, bool missed, bool is_roomy) {
    batch->calm = !missed && is_roomy ? batch->calm + 1 : 0;
    if (missed && batch->misses < MOST_MISSES) {
        batch->misses++;
    } else if (batch->calm >= CALM_TO_HALVE && batch->misses) {
        batch->misses--;
        batch->calm = 0;
    }
}

// Closes the gaps between the tasks, up to the first that missed. Returns that one's stored size.
static uint64_t gather(wm__member_batch *batch, wm__decoding *decoding, wm__buffer *to) {
    char *start = wm__buffer_end(to), *end = start;
    uint64_t missed = 0;
    bool is_roomy = true;
    WM__EACH (const task, next, batch->tasks) {
        if (!next->is_done) {
            missed = next->stored;
            break;
        }
        if (end != start + next->out_start)
            memmove(end, start + next->out_start, next->made);
        end += next->made;
        wm__skip(&decoding->in, next->stored);
        decoding->carry = next->carry_out;
        is_roomy &= next->made <= next->room / 2;
    }
    wm__resize(to, (size_t)(end - to->data));
    adjust_room(batch, missed, is_roomy);
    return missed;
}

wm_status wm__decode_batch(wm__member_batch *batch, wm__decoding *decoding, wm__buffer *to,
                           uint64_t *left_over) {
    WM__TRY(wm__buffer_status(&batch->tasks));
    work shared = {decoding, NULL, (task *)batch->tasks.data, WM__LENGTH(batch->tasks, task), 0};
    *left_over = batch->stored;
    if (shared.count > 1) {
        if (!(shared.out = wm__reserve(to, batch->room)))
            return wm__fail_memory();
        const size_t threads = wm__min(batch->threads, shared.count);
        WM__TRY(wm__in_parallel(threads, threads, do_tasks, &shared));
        *left_over = gather(batch, decoding, to);
    } else {
        adjust_room(batch, false, true);
    }
    wm__resize(&batch->tasks, 0);
    batch->stored = batch->room = 0;
    return WM_OK;
}
