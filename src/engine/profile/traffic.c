#include "engine/profile/traffic.h"

#include "cluster/comm.h"
#include "engine/profile/paths.h"

#include <inttypes.h>

// `all` is NULL for a rank that is alone.
static wm_status write_traffic(const wm__exec *exec, const wm__gathered *all) {
    wm__buffer text = {0};
    wm__appendf(&text, "from,to,bytes\n");
    for (unsigned from = 0; all && from < wm__rank_info_of(exec->comm).ranks; from++) {
        const wm__payload sent = wm__payload_of(all, from);
        for (unsigned to = 0; to < sent.size / sizeof(uint64_t); to++)
            if (((const uint64_t *)sent.bytes)[to])
                wm__appendf(&text, "%u,%u,%" PRIu64 "\n", from, to,
                            ((const uint64_t *)sent.bytes)[to]);
    }
    const wm_status status = wm__save_profile_file(exec, WM__TRAFFIC, &text);
    wm__buffer_free(&text);
    return status;
}

wm_status wm__save_traffic(wm__exec *exec) {
    const wm__rank_info rank_info = wm__rank_info_of(exec->comm);
    wm__gathered all;
    if (!exec->settings.traffic.size)
        return WM_OK;
    if (!exec->comm)
        return write_traffic(exec, NULL);
    WM__TRY(wm__allgather(exec->comm, exec->traffic,
                          exec->traffic ? rank_info.ranks * sizeof *exec->traffic : 0, &all));
    wm_status status = rank_info.rank ? WM_OK : write_traffic(exec, &all);
    wm__gathered_free(&all);
    return status;
}
