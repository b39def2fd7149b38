#include "engine/profile/timeline.h"

#include "base/files.h"
#include "engine/exec/shares.h"
#include "engine/profile/hot_keys.h"
#include "engine/profile/paths.h"

#include <string.h>

enum { NAMED_INPUTS = 5 };
enum { EVENTS, WORKERS, READINGS, KEYS, TRAFFIC, LISTS };

// What a rank tells the others. Its lists follow, and end at these offsets.
typedef struct {
    double seconds[WM__ACTIVITIES];
    uint64_t nanoseconds, millijoules, bytes_sent, ends[LISTS];
} rank_profile;

static bool writes_files(const wm__exec *exec) {
    return exec->settings.trace.size || exec->settings.report.size;
}

wm_status wm__open_timeline(wm__exec *exec) {
    wm__track *tracks = exec->timeline.tracks = calloc(WM__CALLER + 1, sizeof *tracks);
    wm__step_log *shares = &exec->timeline.ranks;
    shares->nranks = wm__rank_info_of(exec->comm).ranks;
    shares->sums = calloc(shares->nranks, sizeof *shares->sums);
    for (int i = 0; tracks && i <= WM__CALLER; i++) {
        tracks[i].keeps_events = writes_files(exec);
        tracks[i].slowdown = (unsigned)exec->job->engine->settings.slowdown;
        // The caller's thread may wait long for a pipe, or for a store to commit.
        tracks[i].pulse = i == WM__CALLER ? NULL : wm__pulse_of(exec->comm);
    }
    exec->timeline.start = wm__now_ns();
    wm__read_gauges(exec);
    return wm__allocated(tracks && shares->sums);
}

void wm__close_timeline(wm__timeline *timeline) {
    for (int i = 0; timeline->tracks && i <= WM__CALLER; i++)
        wm__buffer_free(&timeline->tracks[i].events);
    wm__buffer_free(&timeline->gauges.readings.buffer);
    wm__buffer_free(&timeline->hot_keys.buffer);
    free(timeline->tracks);
    timeline->tracks = NULL;
}

// ---- The shares ----

// The caller's time counts as it is. The rest of the run's is shared out as the workers were busy,
// since those that wait do so for the busy ones. A GPU has room for only a few at once, so its
// kernels count for the others too.
static rank_profile share_out(const wm__exec *exec) {
    const wm__track *tracks = exec->timeline.tracks;
    const wm__device *device = exec->executors[WM__PRIMARY].device;
    double left = (double)(wm__now_ns() - exec->timeline.start), busy[WM__ACTIVITIES] = {0},
           all = 0;
    unsigned workers = 0, streams = device ? device->info.streams : 0;
    rank_profile own = {0};
    for (const wm__track *track = tracks; track < tracks + WM__CALLER; track++) {
        workers += memcmp(track->totals, (uint64_t[WM__ACTIVITIES]){0}, sizeof track->totals) != 0;
        for (int i = 0; i < WM__ACTIVITIES; i++)
            busy[i] += (double)track->totals[i];
    }
    for (int i = 0; i < WM__ACTIVITIES; i++) {
        if (streams && workers > streams && i >= WM__MAPPING && i <= WM__ARRANGING)
            busy[i] *= (double)workers / streams;
        all += busy[i];
        left -= (double)tracks[WM__CALLER].totals[i];
    }
    for (int i = 0; i < WM__ACTIVITIES; i++)
        own.seconds[i] =
            1e-9 * ((double)tracks[WM__CALLER].totals[i] + (all > 0 ? left * busy[i] / all : 0));
    return own;
}

static int by_seconds(const void *a, const void *b) {
    const wm__time_share *x = a, *y = b;
    return (x->seconds < y->seconds) - (x->seconds > y->seconds);
}

// That time lies in the work of the slowest rank, which loses as much of each activity.
static void take_out_imbalance(wm__timeline *timeline) {
    wm__time_share *shares = timeline->shares;
    const double skew = timeline->ranks.skew_seconds, straggler = timeline->ranks.straggler_seconds;
    double work = 0;
    for (int i = WM__STARTING + 1; i < WM__ACTIVITIES; i++)
        work += shares[i].seconds;
    if (skew + straggler <= 0 || work <= 0)
        return;
    const double lost = skew + straggler < work ? skew + straggler : work;
    for (int i = WM__STARTING + 1; i < WM__ACTIVITIES; i++)
        shares[i].seconds *= 1 - lost / work;
    shares[WM__SKEW].seconds = lost * skew / (skew + straggler);
    shares[WM__STRAGGLING].seconds = lost * straggler / (skew + straggler);
}

// The rank that waited least for the others is the one that they waited for.
static void take_shares(wm__timeline *timeline, const wm__payload *payloads, unsigned ranks) {
    const rank_profile *chosen = (const rank_profile *)payloads->bytes;
    for (const wm__payload *payload = payloads; payload < payloads + ranks; payload++) {
        const rank_profile *each = (const rank_profile *)payload->bytes;
        chosen = each->seconds[WM__EXCHANGING] < chosen->seconds[WM__EXCHANGING] ? each : chosen;
        // Array programs, and the joining of results, send outside the steps.
        timeline->ranks.sums[payload - payloads].bytes_sent = each->bytes_sent;
    }
    for (int i = 0; i < WM__ACTIVITIES; i++)
        timeline->shares[i] = (wm__time_share){(wm__activity)i, chosen->seconds[i]};
    take_out_imbalance(timeline);
    qsort(timeline->shares, WM__ACTIVITIES, sizeof *timeline->shares, by_seconds);
}

// ---- The trace and the report ----

static void give_events(const wm__timeline *timeline, wm__buffer *payload) {
    for (uint32_t track = 0; track <= WM__CALLER; track++)
        WM__EACH (const wm__event, each, timeline->tracks[track].events)
            wm__append(payload,
                       &(wm__event){each->start - timeline->start, each->end - timeline->start,
                                    each->activity, track == WM__CALLER ? WM__MAIN_TRACK : track},
                       sizeof *each);
}

static void give_workers(const wm__timeline *timeline, wm__buffer *payload) {
    for (uint32_t track = 0; track < WM__CALLER; track++) {
        wm__worker_time worker = {track, 0};
        for (int i = 0; i < WM__ACTIVITIES; i++)
            worker.busy_ns += timeline->tracks[track].totals[i];
        if (worker.busy_ns)
            wm__append(payload, &worker, sizeof worker);
    }
}

static wm_status make_payload(wm__exec *exec, wm__buffer *payload) {
    wm__timeline *timeline = &exec->timeline;
    rank_profile own = share_out(exec);
    own.millijoules = wm__finish_gauges(exec);
    own.nanoseconds = timeline->nanoseconds = wm__now_ns() - timeline->start;
    own.bytes_sent = wm__bytes_sent(exec);
    wm__append(payload, &own, sizeof own);
    give_events(timeline, payload);
    own.ends[EVENTS] = payload->size;
    if (exec->settings.report.size)
        give_workers(timeline, payload);
    own.ends[WORKERS] = payload->size;
    wm__append(payload, timeline->gauges.readings.buffer.data,
               timeline->gauges.readings.buffer.size);
    own.ends[READINGS] = payload->size;
    wm__append(payload, timeline->hot_keys.buffer.data, timeline->hot_keys.buffer.size);
    own.ends[KEYS] = payload->size;
    if (exec->settings.report.size && exec->traffic &&
        timeline->ranks.nranks <= WM__MOST_SHOWN_RANKS)
        wm__append(payload, exec->traffic, timeline->ranks.nranks * sizeof *exec->traffic);
    own.ends[TRAFFIC] = payload->size;
    WM__TRY(wm__buffer_status(payload));
    *(rank_profile *)payload->data = own;
    return WM_OK;
}

static wm__rank_facts open_payload(wm__payload payload, wm__facts *facts) {
    const rank_profile *given = (const rank_profile *)payload.bytes;
    wm__buffer lists[LISTS];
    for (size_t list = 0, start = sizeof *given; list < LISTS; start = given->ends[list++])
        lists[list] =
            (wm__buffer){(char *)payload.bytes + start, .size = given->ends[list] - start};
    wm__append(&facts->keys, lists[KEYS].data, lists[KEYS].size);
    facts->nanoseconds = wm__max(facts->nanoseconds, given->nanoseconds);
    return (wm__rank_facts){lists[EVENTS], lists[WORKERS], lists[READINGS], lists[TRAFFIC],
                            given->millijoules};
}

// A listed path has no URL's query, which may be a secret.
static wm_status name_input(void *context, const wm__input *input) {
    wm__facts *facts = context;
    return facts->inputs++ < NAMED_INPUTS ? wm__add_string(&facts->input_names, input->path)
                                          : WM_OK;
}

// `facts` has room for each rank's.
static wm_status gather_facts(const wm__exec *exec, const wm__input_list *inputs,
                              const wm__payload *payloads, wm__facts *facts) {
    WM__TRY(wm__allocated(facts->ranks));
    for (unsigned rank = 0; rank < facts->nranks; rank++)
        facts->ranks[rank] = open_payload(payloads[rank], facts);
    if (!exec->settings.report.size)
        return WM_OK;
    wm__merge_hot_keys(&facts->keys);
    WM__TRY(wm__buffer_status(&facts->keys));
    return wm__each_input(inputs, name_input, facts);
}

static wm_status save(const wm__exec *exec, const wm__facts *facts, wm__profile_file which) {
    wm__buffer text = {0};
    (which == WM__TRACE ? wm__print_trace : wm__print_page)(facts, &text);
    const wm_status status = wm__save_profile_file(exec, which, &text);
    wm__buffer_free(&text);
    return status;
}

// The job's result matters more than these.
static void save_files(const wm__exec *exec, const wm__input_list *inputs,
                       const wm__payload *payloads, unsigned ranks) {
    const wm__buffer *trace = &exec->settings.trace, *report = &exec->settings.report;
    wm__facts facts = {exec->job->name,
                       wm__device_name(exec),
                       .shares = exec->timeline.shares,
                       .counters = exec->summary.buffer,
                       .hides_keys = exec->job->engine->has_secrets,
                       .ranks = calloc(ranks, sizeof *facts.ranks),
                       .by_rank = &exec->timeline.ranks,
                       .nranks = ranks};
    const bool has_facts = gather_facts(exec, inputs, payloads, &facts) == WM_OK;
    if (trace->size && (!has_facts || save(exec, &facts, WM__TRACE) != WM_OK))
        wm__engine_say(exec->job->engine, WM_NOTICE, "there is no trace: %s", wm_last_error());
    if (report->size && (!has_facts || save(exec, &facts, WM__REPORT) != WM_OK))
        wm__engine_say(exec->job->engine, WM_NOTICE, "there is no report: %s", wm_last_error());
    wm__buffer_free(&facts.keys);
    wm__strings_free(&facts.input_names);
    free(facts.ranks);
}

wm_status wm__finish_timeline(wm__exec *exec, const wm__input_list *inputs) {
    const wm__rank_info rank_info = wm__rank_info_of(exec->comm);
    wm__payload *payloads = calloc(rank_info.ranks, sizeof *payloads);
    wm__buffer payload = {0};
    wm__gathered all = {0};
    wm_status status = payloads ? make_payload(exec, &payload) : wm__fail_memory();
    if (status == WM_OK && exec->comm)
        status = wm__allgather(exec->comm, payload.data, payload.size, &all);
    if (status == WM_OK) {
        for (unsigned rank = 0; rank < rank_info.ranks; rank++)
            payloads[rank] =
                exec->comm ? wm__payload_of(&all, rank) : (wm__payload){payload.data, payload.size};
        take_shares(&exec->timeline, payloads, rank_info.ranks);
        if (!rank_info.rank && writes_files(exec))
            save_files(exec, inputs, payloads, rank_info.ranks);
    }
    wm__gathered_free(&all);
    wm__buffer_free(&payload);
    free(payloads);
    return status;
}
