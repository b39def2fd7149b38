#include "engine/call/json_names.h"

#include "engine/call/messages.h"
#include "engine/exec/counters.h"
#include "engine/exec/exec.h"

#include <stdio.h>

// The hidden counter with no more of a name says that some names have been left out.
static wm_status add_name(wm__exec *exec, const wm__counter_name *name, bool is_found) {
    wm__counter added = {{WM__HIDDEN_COUNTER}, is_found};
    const size_t size = wm__min(name->bytes, WM__COUNTER_NAME_BYTES - 1);
    memcpy(added.name + 1, name->text, size);
    wm__make_printable(added.name + 1, size);
    return wm__add_to_counter(exec, &added);
}

void wm__collect_json_names(wm__lane *lane, const wm__attempt_args *args) {
    wm__exec *exec = lane->worker->exec;
    wm__json_names all;
    wm__read(lane, &all, args->json_names, sizeof all);
    pthread_mutex_lock(&exec->lock);
    for (int slot = 0; slot <= WM__JSON_NAME_SLOTS && wm__ok(lane); slot++)
        if (all.known[slot])
            WM__DO(lane,
                   add_name(exec,
                            slot < WM__JSON_NAME_SLOTS ? &all.names[slot] : &(wm__counter_name){0},
                            all.known[slot] & WM__NAME_FOUND));
    pthread_mutex_unlock(&exec->lock);
}

// For the first name in the path that is no key of the sample.
static const char *nearest_key(const wm__name_set *keys, const char *path) {
    char names[WM__COUNTER_NAME_BYTES + 1], *rest = names;
    snprintf(names, sizeof names, "%s", path);
    for (const char *name; (name = strsep(&rest, ".[]\""));)
        if (name[strspn(name, "0123456789")] && !wm__has_name(keys, name))
            return wm__nearest_name(keys, name, &(size_t){0});
    return NULL;
}

wm_status wm__check_json_names(wm__exec *exec, const wm__name_set *keys) {
    WM__FOR (counter, exec->counters)
        if (wm__is_hidden_counter(counter) && !counter->name[1])
            return WM_OK;
    wm__buffer text = {0};
    wm__sort_counters(exec);
    WM__FOR (counter, exec->counters) {
        if (!wm__is_hidden_counter(counter) || counter->value)
            continue;
        const char *nearest = nearest_key(keys, counter->name + 1);
        wm__appendf(&text, "%s\"%s\"", text.size ? ", or for " : "", counter->name + 1);
        if (nearest)
            wm__appendf(&text, " (the nearest name is \"%s\")", nearest);
    }
    const bool lacks_any = text.size;
    if (lacks_any)
        wm__describe("%s: no record has a value for %s", exec->job->name, text.data);
    wm__buffer_free(&text);
    if (lacks_any && !exec->info.needs_fields && !wm__rank_info_of(exec->comm).rank)
        wm__engine_say(exec->job->engine, WM_NOTICE, "%s", wm_last_error());
    return lacks_any && exec->info.needs_fields ? WM_EJOB : WM_OK;
}
