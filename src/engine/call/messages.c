#include "engine/call/messages.h"

#include "engine/exec/counters.h"
#include "engine/exec/exec.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    wm__counters counters;
    wm__message messages[WM__MOST_MESSAGES];
    wm__json_names json_names;
} notes;

void wm__prepare_notes(wm__lane *lane, wm__attempt_args *args) {
    if (!lane->notes.at) {
        lane->notes = wm__own_memory(lane, sizeof(notes));
        wm__zero(lane, lane->notes.at, sizeof(notes));
    }
    if (wm__ok(lane)) {
        args->counters = &((notes *)lane->notes.at)->counters;
        args->messages = ((notes *)lane->notes.at)->messages;
        args->json_names = &((notes *)lane->notes.at)->json_names;
    }
}

void wm__make_printable(char *text, size_t size) {
    for (size_t i = 0; i < size; i++)
        if (((unsigned char)text[i] < ' ' && text[i] != '\t' && text[i] != '\n') || text[i] == 127)
            text[i] = '?';
    text[size] = '\0';
}

static wm_status add_to_counter(wm__exec *exec, const wm__counter_name *name, uint64_t amount) {
    wm__counter added = {.value = (int64_t)amount};
    size_t size = wm__min(name->bytes, WM__COUNTER_NAME_BYTES);
    memcpy(added.name, name->text, size);
    wm__make_printable(added.name, size);
    return wm__add_to_counter(exec, &added);
}

void wm__settle_counters(wm__lane *lane, const wm__attempt_args *args,
                         const wm__call_status *outcome, bool keep) {
    wm__exec *exec = lane->worker->exec;
    if (outcome->counted && keep) {
        wm__counters counted;
        wm__read(lane, &counted, args->counters, sizeof counted);
        pthread_mutex_lock(&exec->lock);
        for (int slot = 0; slot < WM__COUNTER_SLOTS; slot++) {
            uint64_t sum = 0;
            for (int stripe = 0; stripe < WM__COUNTER_STRIPES; stripe++)
                sum += (uint64_t)counted.amounts[stripe][slot];
            if (counted.names[slot].hash)
                WM__DO(lane, add_to_counter(exec, &counted.names[slot], sum));
        }
        pthread_mutex_unlock(&exec->lock);
    }
    if (outcome->counted)
        wm__zero(lane, args->counters, sizeof *args->counters);
}

void wm__read_message(wm__lane *lane, wm__message message, char text[WM__MESSAGE_BYTES]) {
    size_t size = wm__min(message.bytes, WM__MESSAGE_BYTES - 1);
    wm__read(lane, text, message.text, size);
    wm__make_printable(text, size - (size && text[size - 1] == '\n'));
}

typedef struct {
    wm__message message;
    wm__lane *lane;
} placed_message;

// A call's later messages lie later in the heap.
static int by_call(const void *a, const void *b) {
    const wm__message *x = &((const placed_message *)a)->message,
                      *y = &((const placed_message *)b)->message;
    return x->call != y->call ? wm__order(x->call, y->call)
                              : wm__order((uintptr_t)x->text, (uintptr_t)y->text);
}

static size_t list_messages(wm__lane *lane, const wm__attempt_args *args, uint64_t logged,
                            placed_message *list) {
    wm__message messages[WM__MOST_MESSAGES];
    const size_t count = wm__min(logged, WM__MOST_MESSAGES);
    if (count)
        wm__read(lane, messages, args->messages, count * sizeof *messages);
    for (size_t i = 0; i < count; i++)
        list[i] = (placed_message){messages[i], lane};
    return count;
}

bool wm__may_log(wm__exec *exec) {
    uint64_t shown = exec->messages_shown++;
    if (shown == WM__MOST_MESSAGES)
        wm__engine_say(exec->job->engine, WM_NOTICE,
                       "the job logged over %d messages, and the rest are not shown; try it on "
                       "fewer records",
                       WM__MOST_MESSAGES);
    return shown < WM__MOST_MESSAGES;
}

void wm__show_messages(const wm__attempt *attempt) {
    const wm__host_calls *host = &attempt->host;
    const uint64_t logged = attempt->outcome.messages + host->outcome.messages;
    wm__exec *exec = attempt->lane->worker->exec;
    if (!logged || exec->messages_shown > WM__MOST_MESSAGES)
        return;
    placed_message list[2 * WM__MOST_MESSAGES];
    size_t count = list_messages(attempt->lane, &attempt->args, attempt->outcome.messages, list);
    count += list_messages(host->lane, &host->args, host->outcome.messages, list + count);
    if (attempt->args.calls > 1)
        qsort(list, count, sizeof *list, by_call);
    for (size_t i = 0; i < count && wm__ok(attempt->lane); i++) {
        char text[WM__MESSAGE_BYTES];
        if (!list[i].message.text || !wm__may_log(exec))
            continue;
        wm__read_message(list[i].lane, list[i].message, text);
        wm__engine_say(exec->job->engine, WM_LOG, "%s", text);
    }
    if (logged > count && exec->messages_shown == WM__MOST_MESSAGES)
        wm__may_log(exec);
}
