#include "engine/profile/traffic.h"

#include "cluster/team.h"
#include "engine/profile/paths.h"

#include <inttypes.h>

// `all` is NULL for a rank that is alone.
static wm_status write_traffic(const wm__exec *exec, const wm__gathering *all) {
    wm__buffer text = {0};
    wm__appendf(&text, "from,to,bytes\n");
    for (unsigned from = 0; all && from < wm__seat_in(exec->team).ranks; from++) {
        const wm__gift sent = wm__gift_of(all, from);
        for (unsigned to = 0; to < sent.size / sizeof(uint64_t); to++)
            if (((const uint64_t *)sent.bytes)[to])
                wm__appendf(&text, "%u,%u,%" PRIu64 "\n", from, to,
                            ((const uint64_t *)sent.bytes)[to]);
    }
    const wm_status status = wm__save_account(exec, WM__TRAFFIC, &text);
    wm__buffer_free(&text);
    return status;
}

wm_status wm__save_traffic(wm__exec *exec) {
    const wm__seat seat = wm__seat_in(exec->team);
    wm__gathering all;
    if (!exec->settings.traffic.size)
        return WM_OK;
    if (!exec->team)
        return write_traffic(exec, NULL);
    WM__TRY(wm__team_gather(exec->team, exec->traffic,
                            exec->traffic ? seat.ranks * sizeof *exec->traffic : 0, &all));
    wm_status status = seat.rank ? WM_OK : write_traffic(exec, &all);
    wm__gathering_free(&all);
    return status;
}
