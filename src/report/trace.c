/* The file of --trace, in Chrome's JSON form. */
#include "report/facts.h"

#include <inttypes.h>
#include <string.h>

// `*thread` counts on from one rank to the next.
static void print_rank(const wm__buffer *events, unsigned rank, unsigned *thread,
                       wm__buffer *text) {
    const wm__event *previous = NULL;
    wm__appendf(
        text,
        "%s{\"ph\":\"M\",\"name\":\"process_name\",\"pid\":%u,\"args\":{\"name\":\"rank %u\"}}",
        rank ? ",\n" : "", rank + 1, rank);
    WM__EACH (const wm__event, each, *events) {
        if (!previous || each->track != previous->track) {
            wm__appendf(text,
                        ",\n{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":%u,\"tid\":%u,\"args\":{"
                        "\"name\":",
                        rank + 1, ++*thread);
            wm__appendf(text, each->track == WM__MAIN_TRACK ? "\"main\"}}" : "\"worker %u\"}}",
                        each->track);
        }
        // Whole microseconds, since the program's locale may have a decimal comma.
        wm__appendf(text,
                    ",\n{\"ph\":\"X\",\"name\":\"%s\",\"pid\":%u,\"tid\":%u,\"ts\":%" PRIu64
                    ",\"dur\":%" PRIu64 "}",
                    wm__activities[each->activity].name, rank + 1, *thread, each->start / 1000,
                    each->end / 1000 - each->start / 1000);
        previous = each;
    }
}

// Only ASCII's plain characters are kept, since a name need not be UTF-8.
static void print_name(const char *name, wm__buffer *text) {
    for (; *name; name++)
        wm__append(text, *name >= ' ' && *name <= '~' && !strchr("\"\\", *name) ? name : "?", 1);
}

static void print_steps(const wm__step_log *all, unsigned rank, unsigned thread, wm__buffer *text) {
    wm__appendf(text,
                ",\n{\"ph\":\"M\",\"name\":\"thread_name\",\"pid\":%u,\"tid\":%u,\"args\":{"
                "\"name\":\"steps\"}}",
                rank + 1, thread);
    for (size_t i = 0; i < WM__SIZE(all->steps); i++) {
        const wm__step *step = &all->steps.items[i];
        const wm__rank_share *share = &all->of_steps.items[i * all->nranks + rank];
        wm__appendf(text, ",\n{\"ph\":\"X\",\"cat\":\"step\",\"name\":\"");
        print_name(step->job, text);
        wm__appendf(
            text,
            "\",\"pid\":%u,\"tid\":%u,\"ts\":%" PRIu64 ",\"dur\":%" PRIu64
            ",\"args\":{\"map_us\":%" PRIu64 ",\"reduce_us\":%" PRIu64 ",\"map_records\":%" PRIu64
            ",\"reduce_records\":%" PRIu64 ",\"bytes_sent\":%" PRIu64 "}}",
            rank + 1, thread, step->start / 1000, step->end / 1000 - step->start / 1000,
            (uint64_t)(1e6 * share->seconds[WM__MAP_PHASE]),
            (uint64_t)(1e6 * share->seconds[WM__REDUCE_PHASE]), share->records[WM__MAP_PHASE],
            share->records[WM__REDUCE_PHASE], share->bytes_sent);
    }
}

void wm__print_trace(const wm__facts *facts, wm__buffer *text) {
    // In Perfetto, a thread with a process's number is that process's own.
    unsigned thread = facts->nranks;
    wm__appendf(text, WM__TRACE_OPENING);
    for (unsigned rank = 0; rank < facts->nranks; rank++) {
        print_rank(&facts->ranks[rank].events, rank, &thread, text);
        print_steps(facts->by_rank, rank, ++thread, text);
    }
    wm__appendf(text, "\n]}\n");
}
