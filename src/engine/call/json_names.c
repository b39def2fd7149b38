#include "engine/call/json_names.h"

#include "engine/call/messages.h"
#include "engine/run/run.h"

#include <stdio.h>

// The hidden counter with no more of a name says that some names have been left out.
static wm_status add_name(wm_run *run, const wm__counter_name *name, bool is_found) {
    wm__counter added = {{WM__HIDDEN_COUNTER}, is_found};
    const size_t size = wm__min(name->bytes, WM__COUNTER_NAME_BYTES - 1);
    memcpy(added.name + 1, name->text, size);
    wm__make_printable(added.name + 1, size);
    return wm__add_to_counter(run, &added);
}

void wm__collect_json_names(wm__lane *lane, const wm__attempt_args *args) {
    wm_run *run = lane->worker->run;
    wm__json_names all;
    wm__read(lane, &all, args->json_names, sizeof all);
    pthread_mutex_lock(&run->lock);
    for (int slot = 0; slot <= WM__JSON_NAME_SLOTS && wm__ok(lane); slot++)
        if (all.known[slot])
            WM__DO(lane,
                   add_name(run,
                            slot < WM__JSON_NAME_SLOTS ? &all.names[slot] : &(wm__counter_name){0},
                            all.known[slot] & WM__NAME_FOUND));
    pthread_mutex_unlock(&run->lock);
}

void wm__note_json_keys(wm_run *run, const char *text, size_t size) {
    if (!atomic_exchange(&run->has_json_keys, true))
        wm__list_json_keys(text, size, &run->json_keys);
}

// For the first step of the path that is no key of the sample.
static const char *nearest_key(const wm__name_set *keys, const char *path) {
    char steps[WM__COUNTER_NAME_BYTES + 1], *rest = steps;
    snprintf(steps, sizeof steps, "%s", path);
    for (const char *step; (step = strsep(&rest, ".[]\""));)
        if (step[strspn(step, "0123456789")] && !wm__has_name(keys, step))
            return wm__nearest_name(keys, step, &(size_t){0});
    return NULL;
}

wm_status wm__check_json_names(wm_run *run) {
    WM__EACH (const wm__counter, counter, run->counters)
        if (wm__is_hidden_counter(counter) && !counter->name[1])
            return WM_OK;
    wm__buffer text = {0};
    wm__sort_counters(run);
    WM__EACH (const wm__counter, counter, run->counters) {
        if (!wm__is_hidden_counter(counter) || counter->value)
            continue;
        const char *nearest = nearest_key(&run->json_keys, counter->name + 1);
        wm__appendf(&text, "%s\"%s\"", text.size ? ", or for " : "", counter->name + 1);
        if (nearest)
            wm__appendf(&text, " (the nearest name is \"%s\")", nearest);
    }
    const bool lacks_any = text.size;
    if (lacks_any)
        wm__describe("%s: no JSON record has a value for %s", run->job->name, text.data);
    wm__buffer_free(&text);
    if (lacks_any && !run->info.needs_fields && !wm__seat_in(run->team).rank)
        wm__engine_say(run->job->engine, WM_NOTICE, "%s", wm_last_error());
    return lacks_any && run->info.needs_fields ? WM_EJOB : WM_OK;
}
