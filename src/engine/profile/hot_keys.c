#include "engine/profile/hot_keys.h"

#include "base/files.h"
#include "engine/batch/sample.h"
#include "engine/data/pair_type.h"
#include "engine/exec/exec.h"
#include "format/leaves.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { MOST_SAMPLES = 1 << 14, SAMPLES_AT_ONCE = 1 << 10, KEPT_KEYS = 64 };

// Keeps one of each two, at random.
static void halve(wm__key_sample *all) {
    wm__sample *samples = all->samples.items;
    size_t kept = 0;
    for (size_t i = 0; i < WM__SIZE(all->samples); i += 2) {
        const size_t chosen = i + wm__draw(all->draws++) % 2;
        if (chosen < WM__SIZE(all->samples))
            samples[kept++] = samples[chosen];
    }
    wm__resize(&all->samples.buffer, kept * sizeof *samples);
    all->halvings++;
}

static void take_samples(wm__lane *lane, wm__sample_log_args args, wm__key_sample *all) {
    while (WM__SIZE(all->samples) + (args.count >> all->halvings) > MOST_SAMPLES)
        halve(all);
    args.stride = (uint64_t)1 << all->halvings;
    for (uint64_t count; args.first < args.count && wm__ok(lane);
         args.first += count * args.stride) {
        count = wm__min(wm__divide_up(args.count - args.first, args.stride), SAMPLES_AT_ONCE);
        wm__sample *taken = (wm__sample *)wm__reserve(&all->samples.buffer, count * sizeof *taken);
        if (!WM__DO(lane, wm__allocated(taken)))
            return;
        args.seed = all->draws;
        all->draws += count;
        WM__LAUNCH(lane, sample_log, count, args);
        wm__read(lane, taken, args.samples, count * sizeof *taken);
        // Only the last can lie past the log's end.
        wm__resize(&all->samples.buffer,
                   all->samples.buffer.size +
                       (count - (taken[count - 1].bytes == UINT64_MAX)) * sizeof *taken);
    }
}

void wm__sample_keys(wm__key_sample *all, const wm__attempt *attempt) {
    wm__lane *lane = attempt->lane;
    wm__exec *exec = lane->worker->exec;
    if (!wm__outermost(exec)->settings.report.size || exec->job->engine->has_secrets)
        return;
    const wm__sample_log_args args = {attempt->args.entries,
                                      attempt->args.heap,
                                      attempt->outcome.entries,
                                      .slot_bytes = exec->info.combines ? wm__slot_bytes(exec) : 0,
                                      .has_group_fields = exec->info.has_group_fields,
                                      .samples =
                                          WM__STREAM_ARRAY(lane, wm__sample, SAMPLES_AT_ONCE)};
    pthread_mutex_lock(&all->lock);
    take_samples(lane, args, all);
    pthread_mutex_unlock(&all->lock);
}

// ---- Keys as text ----

static void print_number(const wm__leaf *leaf, const char *bytes, wm__buffer *text) {
    union {
        uint64_t bits;
        double wide;
        float narrow;
    } number = {0};
    memcpy(&number, bytes, leaf->width);
    const int unused_bits = 64 - 8 * (int)leaf->width;
    if (leaf->kind == WM__FLOAT_CELLS)
        wm__appendf(text, "%.*g", unused_bits ? 7 : 15, unused_bits ? number.narrow : number.wide);
    else if (leaf->kind == WM__BOOL_CELLS)
        wm__appendf(text, number.bits ? "true" : "false");
    else if (leaf->kind == WM__SIGNED_CELLS)
        wm__appendf(text, "%" PRId64, (int64_t)(number.bits << unused_bits) >> unused_bits);
    else
        wm__appendf(text, "%" PRIu64, number.bits);
}

// A sample has only the fields that decide the key's group, and only so many bytes of them.
static wm_status print_key(const wm__exec *exec, const wm__leaves *type, const wm__sample *sample,
                           wm__hot_key *key) {
    static const char cut[] = "...";
    const char *start = (const char *)sample->key;
    const size_t prefix = !exec->reducers                                ? 0
                          : exec->settings.stage == WM__REDUCE_IN_PLACES ? WM__PLACE_DIGITS / 2
                                                                         : WM__PARTITION_BYTES;
    wm__leaf_cursor cursor = {start, start + wm__min(prefix, sample->bytes), start + sample->bytes};
    wm__buffer text = {0}, own = {0};
    WM__EACH (const wm__leaf, leaf, type->leaves) {
        wm__resize(&own, 0);
        const bool is_whole =
            wm__take_key_leaf(type, leaf, exec->info.descending >> leaf->field & 1, &cursor, &own);
        if ((!is_whole && !own.size) || own.failed)
            break;
        wm__appendf(&text, "%s", (const char *)leaf == type->leaves.data ? "" : ", ");
        if (leaf->kind == WM__TEXT_CELLS)
            wm__append(&text, own.data, own.size);
        else
            print_number(leaf, own.data, &text);
    }
    key->bytes = wm__min(text.size, sizeof key->text - sizeof cut);
    memcpy(key->text, wm__buffer_text(&text), key->bytes);
    if (key->bytes < text.size || sample->bytes == sizeof sample->key) {
        strcpy(key->text + key->bytes, cut);
        key->bytes += strlen(cut);
    }
    const wm_status status = wm__allocated(!text.failed && !own.failed);
    wm__buffer_free(&text);
    wm__buffer_free(&own);
    return status;
}

// ---- Counting ----

static int by_name(const void *a, const void *b) {
    const wm__hot_key *x = a, *y = b;
    const int order = strcmp(x->job, y->job);
    return order ? order : memcmp(x->text, y->text, sizeof x->text);
}

static int by_pairs(const void *a, const void *b) {
    const int order = wm__order(((const wm__hot_key *)b)->pairs, ((const wm__hot_key *)a)->pairs);
    return order ? order : by_name(a, b);
}

void wm__merge_hot_keys(wm__buffer *keys) {
    wm__hot_key *merged = (wm__hot_key *)keys->data;
    size_t count = 0;
    wm__buffer_sort(keys, sizeof *merged, by_name);
    WM__EACH (const wm__hot_key, key, *keys) {
        if (count && by_name(&merged[count - 1], key) == 0) {
            merged[count - 1].pairs += key->pairs;
            merged[count - 1].samples += key->samples;
        } else {
            merged[count++] = *key;
        }
    }
    wm__resize(keys, count * sizeof *merged);
    wm__buffer_sort(keys, sizeof *merged, by_pairs);
    wm__resize(keys, wm__min(count, KEPT_KEYS) * sizeof *merged);
}

static wm_status list_keys(wm__exec *exec, wm__key_sample *all, const wm__leaves *type,
                           wm__buffer *keys) {
    WM__SORT(all->samples, wm__compare_samples);
    const wm__sample *end = WM__END(all->samples), *next;
    for (const wm__sample *first = all->samples.items; first != end; first = next) {
        for (next = first; next != end && wm__compare_samples(first, next) == 0;)
            next++;
        wm__hot_key key = {(uint64_t)(next - first) << all->halvings, .samples = next - first};
        snprintf(key.job, sizeof key.job, "%.63s", wm__base_name(exec->job->name));
        WM__TRY(print_key(exec, type, first, &key));
        WM__TRY(wm__allocated(wm__append(keys, &key, sizeof key)));
    }
    wm__merge_hot_keys(keys);
    return WM_OK;
}

wm_status wm__note_hot_keys(wm__exec *exec, wm__key_sample *all) {
    wm__pair_type emitted = {0};
    wm__leaves type = {0};
    if (!all->samples.buffer.size)
        return WM_OK;
    wm_status status = wm__read_pair_type(&exec->info.emitted, &emitted);
    // A key of too many fields is no reason to fail the job.
    if (status == WM_OK && wm__list_leaves(&emitted.key, WM__MOST_LEAVES, &type) == WM_OK)
        status = list_keys(exec, all, &type, &wm__outermost(exec)->timeline.hot_keys.buffer);
    wm__pair_type_free(&emitted);
    wm__buffer_free(&type.leaves);
    wm__buffer_free(&all->samples.buffer);
    return status;
}
