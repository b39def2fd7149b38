/* The page of --report. It has no script, and fetches nothing. */
#include "base/common.h"
#include "report/charts.h"
#include "report/html.h"
#include "report/ranks.h"

#include <string.h>

enum { SHOWN_KEYS = 10, LEAST_SAMPLES = 10 };

static const char head[] = WM__PAGE_START
    "<meta charset=utf-8>\n"
    "<meta http-equiv=Content-Security-Policy content=\"default-src 'none'; style-src "
    "'unsafe-inline'\">\n"
    "<meta name=viewport content=\"width=device-width\">\n"
    "<style>\n"
    "body{font:15px/1.45 system-ui,sans-serif;color:#222;background:#fff;max-width:920px;"
    "margin:2em auto;padding:0 1em;overflow-wrap:anywhere}\n"
    "h1{font-size:1.6em;margin:0} h2{font-size:1.15em;margin:1.8em 0 .5em} p{margin:.4em 0}\n"
    "#limit{background:#f4f4f4;border-left:6px solid;padding:.6em 1em;margin-top:1em}\n"
    "#limit h2{margin:0}\n"
    "table{border-collapse:collapse;width:100%} th{text-align:left}\n"
    "td,th{padding:2px 14px 2px 0;border-bottom:1px solid #e6e6e6}\n"
    ".number{text-align:right;white-space:nowrap;font-variant-numeric:tabular-nums}\n"
    ".bar{width:30%} .bar i{display:block;height:10px;background:#8a9bb0}\n"
    ".note,.peak{color:#666;font-size:.9em} code{white-space:pre-wrap}\n"
    ".swatch{white-space:nowrap} p .swatch{margin-left:.7em}\n"
    ".swatch i{display:inline-block;width:.8em;height:.8em;margin-right:.35em}\n"
    "svg{width:100%} text{font-size:12px;fill:#555} .under{text-anchor:middle}\n"
    ".beside{text-anchor:end} .grid{stroke:#e6e6e6}\n"
    ".lane{stroke-width:13;shape-rendering:crispEdges} polyline{fill:none;stroke-width:2}\n"
    ".step{stroke:#222;stroke-width:1.5;stroke-dasharray:3 2}\n"
    ".matrix{table-layout:fixed} .matrix td,.matrix th{padding:3px 0;text-align:center}\n"
    "</style>\n";

// The counter that says how much each activity got through.
static const struct {
    const char *group, *counter, *unit;
} amounts[WM__ACTIVITIES] = {
    [WM__READING] = {WM__INPUT_COUNTERS, "Bytes Read", "B"},
    [WM__DECRYPTING] = {WM__INPUT_COUNTERS, "Bytes Read", "B"},
    [WM__DECODING] = {WM__INPUT_COUNTERS, "Bytes Read", "B"},
    [WM__MAPPING] = {WM__FRAMEWORK_COUNTERS, "Map input records", "records"},
    [WM__ARRANGING] = {WM__FRAMEWORK_COUNTERS, "Map input records", "records"},
    [WM__PIPING] = {WM__FRAMEWORK_COUNTERS, "Map input records", "records"},
    [WM__FOLDING] = {WM__FRAMEWORK_COUNTERS, "Combine input records", "pairs"},
    [WM__SORTING] = {WM__FRAMEWORK_COUNTERS, "Reduce input records", "pairs"},
    [WM__REDUCING] = {WM__FRAMEWORK_COUNTERS, "Reduce input records", "pairs"},
    [WM__ENCODING] = {WM__OUTPUT_COUNTERS, "Bytes Written", "B"},
    [WM__WRITING] = {WM__OUTPUT_COUNTERS, "Bytes Written", "B"},
};

static double counter(const wm__facts *facts, const char *group, const char *name) {
    WM__EACH (const wm__summary_row, row, facts->counters)
        if (name && strcmp(row->group, group) == 0 && strcmp(row->name, name) == 0)
            return (double)row->value;
    return 0;
}

static int percent(double part, double whole) {
    return part < whole ? (int)(100 * part / whole + 0.5) : 100;
}

static void put_bar(wm__buffer *page, double part, double whole) {
    wm__appendf(page, "<td class=bar><i style=\"width:%d%%\"></i>", percent(part, whole));
}

static double all_seconds(const wm__facts *facts) {
    double seconds = 0;
    for (int i = 0; i < WM__ACTIVITIES; i++)
        seconds += facts->shares[i].seconds;
    return seconds;
}

static void put_heading(const wm__facts *facts, wm__buffer *page) {
    uint64_t millijoules = 0;
    wm__appendf(page, "<title>");
    wm__put_string(page, facts->job);
    wm__appendf(page, "</title>\n<h1>");
    wm__put_string(page, facts->job);
    wm__appendf(page, "</h1>\n<p id=run>");

    wm__put_seconds(page, 1e-9 * (double)facts->nanoseconds);
    wm__appendf(page, " on ");
    wm__put_string(page, facts->device);
    wm__appendf(page, facts->nranks > 1 ? ", as %u ranks." : ".", facts->nranks);
    // Ranks may share a GPU, so their figures cannot be added up.
    for (unsigned rank = 0; rank < facts->nranks; rank++)
        millijoules = wm__max(millijoules, facts->ranks[rank].millijoules);
    if (millijoules) {
        wm__appendf(page, facts->nranks > 1 ? " The busiest GPU used " : " The GPU used ");
        wm__put_amount(page, 1e-3 * (double)millijoules, "J");
        wm__appendf(page, " meanwhile.");
    }
    wm__appendf(page, "\n<p id=inputs class=note>%s", facts->inputs ? "Read" : "No input");
    WM__FOR (name, facts->input_names) {
        wm__appendf(page, "%s <code>",
                    (const char *)name == facts->input_names.buffer.data ? "" : ",");
        wm__put_string(page, *name);
        wm__appendf(page, "</code>");
    }
    const uint64_t more = facts->inputs - WM__SIZE(facts->input_names);
    if (more) {
        wm__appendf(page, " and ");
        wm__put_count(page, (int64_t)more);
        wm__appendf(page, " more");
    }
}

static void put_limit(const wm__facts *facts, wm__buffer *page) {
    const wm__activity_notes *limit = &wm__activities[facts->shares->activity];
    if (facts->shares->seconds > 0)
        wm__appendf(page,
                    "\n<section id=limit style=\"border-color:%s\"><h2>Limited by %s, with %d%% of "
                    "the time</h2>\n<p>To try: %s</section>",
                    limit->colour, limit->name, percent(facts->shares->seconds, all_seconds(facts)),
                    limit->remedy);
}

static void put_stages(const wm__facts *facts, wm__buffer *page) {
    const double whole = all_seconds(facts);
    wm__appendf(page, "<table><tr><th>Stage<th class=number>Time<th><th class=number>Rate\n");
    for (int i = 0; i < WM__ACTIVITIES && facts->shares[i].seconds > 0; i++) {
        const wm__activity activity = facts->shares[i].activity;
        const double seconds = facts->shares[i].seconds;
        const double amount = counter(facts, amounts[activity].group, amounts[activity].counter);
        wm__appendf(page, "<tr><td>");
        wm__put_swatch(page, wm__activities[activity].colour, wm__activities[activity].name);
        wm__appendf(page, "<td class=number>");
        wm__put_seconds(page, seconds);
        put_bar(page, seconds, whole);
        wm__appendf(page, "<td class=number>");
        if (amount > 0) {
            wm__put_amount(page, amount / seconds, amounts[activity].unit);
            wm__appendf(page, "/s");
        }
    }
    wm__appendf(page,
                "</table>\n<p class=note>A stage's time is its share of the run's, so its rate "
                "is that of all workers together. Bytes are counted as the files hold them.");
}

static void put_keys(const wm__facts *facts, wm__buffer *page) {
    const wm__hot_key *first = (const wm__hot_key *)facts->keys.data;
    int shown = 0;
    WM__EACH (const wm__hot_key, key, facts->keys) {
        const bool is_exact = key->samples == key->pairs;
        if (shown == SHOWN_KEYS || (!is_exact && key->samples < LEAST_SAMPLES))
            continue;
        if (!shown++)
            wm__appendf(page, "<table><tr><th>Key<th>Job<th class=number>Pairs<th>\n");
        wm__appendf(page, "<tr><td><code>");
        wm__put_text(page, key->text, key->bytes);
        wm__appendf(page, "</code>%s<td>", key->bytes ? "" : "<span class=note>empty</span>");
        wm__put_string(page, key->job);
        wm__appendf(page, "<td class=number>%s", is_exact ? "" : "about ");
        uint64_t unit = 1;
        while (!is_exact && key->pairs / unit >= 100)
            unit *= 10;
        wm__put_count(page, (int64_t)((key->pairs + unit / 2) / unit * unit));
        put_bar(page, (double)key->pairs, (double)first->pairs);
    }
    wm__appendf(page, "%s<p class=note>%s", shown ? "</table>\n" : "",
                shown               ? "Pairs as map emits them. One thread reduces each key, so a "
                                      "job with a very large one gains from a combine."
                : facts->hides_keys ? "They are left out, since the data is encrypted."
                : facts->keys.size  ? "No key stands out in a sample of the pairs."
                                    : "The job grouped no pairs.");
}

static void put_workers(const wm__facts *facts, wm__buffer *page) {
    double most = 0, all = 0;
    int count = 0, shown = 0;
    for (unsigned rank = 0; rank < facts->nranks; rank++) {
        WM__EACH (const wm__worker_time, worker, facts->ranks[rank].workers) {
            const double busy = (double)worker->busy_ns;
            most = busy > most ? busy : most;
            all += busy;
            count++;
        }
    }
    if (count > 1) {
        wm__appendf(page, "<p>The busiest of %d workers did ", count);
        wm__put_rounded(page, most * count / all);
        wm__appendf(page, " times the average work.\n");
    }
    wm__appendf(page, "<table><tr><th>Worker<th class=number>Busy<th>\n");
    for (unsigned rank = 0; rank < facts->nranks; rank++) {
        WM__EACH (const wm__worker_time, worker, facts->ranks[rank].workers) {
            if (shown++ >= WM__MOST_SHOWN_THREADS)
                break;
            wm__appendf(page, "<tr><td>");
            wm__put_thread_name(page, facts, rank, worker->track);
            wm__appendf(page, "<td class=number>");
            wm__put_seconds(page, 1e-9 * (double)worker->busy_ns);
            put_bar(page, (double)worker->busy_ns, most);
        }
    }
    wm__appendf(page, "</table>");
}

static void put_counters(const wm__facts *facts, wm__buffer *page) {
    const char *group = NULL;
    wm__appendf(page, "<table>");
    WM__EACH (const wm__summary_row, row, facts->counters) {
        if (!group || strcmp(group, row->group) != 0) {
            wm__appendf(page, "\n<tr><th colspan=2>");
            wm__put_string(page, group = row->group);
        }
        wm__appendf(page, "\n<tr><td>");
        wm__put_string(page, row->name);
        wm__appendf(page, "<td class=number>");
        wm__put_count(page, row->value);
    }
    wm__appendf(page, "</table>");
}

void wm__print_page(const wm__facts *facts, wm__buffer *page) {
    const bool has_steps = WM__SIZE(facts->by_rank->steps) > 1, has_ranks = facts->nranks > 1;
    const struct {
        const char *id, *title;
        void (*put)(const wm__facts *facts, wm__buffer *page);
        bool is_shown;
    } sections[] = {
        {"timeline", "Timeline", wm__draw_timeline, true},
        {"stages", "Stages", put_stages, true},
        {"steps", "Steps", wm__put_steps, has_steps},
        {"ranks", "Ranks", wm__put_ranks, has_ranks},
        {"traffic", "Traffic", wm__put_traffic, has_ranks},
        {"memory", "Memory", wm__draw_memory, true},
        {"keys", "Largest keys", put_keys, true},
        {"workers", "Workers", put_workers, true},
        {"counters", "Counters", put_counters, true},
    };
    wm__append(page, head, strlen(head));
    put_heading(facts, page);
    put_limit(facts, page);
    for (size_t i = 0; i < WM__COUNT(sections); i++) {
        if (!sections[i].is_shown)
            continue;
        wm__appendf(page, "\n<section id=%s><h2>%s</h2>\n", sections[i].id, sections[i].title);
        sections[i].put(facts, page);
        wm__appendf(page, "</section>");
    }
    wm__appendf(page, "\n<p class=note>warpmill %s\n</html>\n", wm_version());
}
