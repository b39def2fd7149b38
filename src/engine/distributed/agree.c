#include "engine/distributed/agree.h"

#include "base/files.h"
#include "engine/distributed/identity.h"
#include "engine/exec/exec.h"

#include <stdlib.h>
#include <string.h>

enum { JOB, SETTINGS, INPUTS };

typedef struct {
    wm__identity_hashes identity;
    uint64_t split_bytes, workers;
    uint8_t sync[16];
} proposal;

static wm_status refuse_difference(int what, unsigned rank) {
    static const char *const differences[] = {
        "has another job than rank 0; give all the same file",
        "has other parameters or options than rank 0; give all the same",
        "finds other inputs than rank 0; put them on storage that all ranks see",
    };
    return wm__fail(what == INPUTS ? WM_EINPUT : WM_EARGUMENT, "rank %u %s", rank,
                    differences[what]);
}

static wm_status settle(wm__exec *exec, wm__splitter *splitter, wm__encoding *encoding,
                        const wm__gathered *all) {
    const proposal *first = (const proposal *)wm__payload_of(all, 0).bytes;
    memcpy(encoding->sequence.sync, first->sync, sizeof first->sync);
    for (unsigned rank = 0; rank < wm__rank_info_of(exec->comm).ranks; rank++) {
        const proposal *other = (const proposal *)wm__payload_of(all, rank).bytes;
        if (wm__payload_of(all, rank).size != sizeof *other ||
            other->identity.job != first->identity.job)
            return refuse_difference(JOB, rank);
        if (other->identity.settings != first->identity.settings)
            return refuse_difference(SETTINGS, rank);
        if (other->identity.inputs != first->identity.inputs)
            return refuse_difference(INPUTS, rank);
        splitter->split_bytes = wm__min(splitter->split_bytes, other->split_bytes);
        exec->least_workers = wm__min(exec->least_workers, other->workers);
    }
    if (!wm__writes_sequence(&exec->settings))
        return WM_OK;
    // The ranks' pieces may come together in one file.
    wm__resize(&encoding->header, 0);
    return wm__write_sequence_header(&encoding->sequence, &encoding->header);
}

wm_status wm__agree(wm__run_inputs *input, wm__run_output *output, unsigned workers) {
    wm__exec *exec = input->exec;
    exec->least_workers = workers;
    proposal own = {.split_bytes = input->splitter.split_bytes, .workers = workers};
    wm__gathered all;
    if (!exec->comm)
        return WM_OK;
    WM__TRY(wm__identify_for_ranks(input, output, &own.identity));
    memcpy(own.sync, output->encoding.sequence.sync, sizeof own.sync);
    WM__TRY(wm__allgather(exec->comm, &own, sizeof own, &all));
    wm_status status = settle(exec, &input->splitter, &output->encoding, &all);
    wm__gathered_free(&all);
    return status;
}

// `*other` becomes the first rank whose hash is not that of rank 0, or else 0.
static wm_status compare_hashes(wm__comm *comm, uint64_t hash, unsigned *other) {
    wm__gathered all;
    WM__TRY(wm__allgather(comm, &hash, sizeof hash, &all));
    const wm__payload first = wm__payload_of(&all, 0);
    *other = 0;
    for (unsigned rank = 1; !*other && rank < wm__rank_info_of(comm).ranks; rank++)
        *other = memcmp(wm__payload_of(&all, rank).bytes, first.bytes, sizeof hash) != 0 ? rank : 0;
    wm__gathered_free(&all);
    return WM_OK;
}

wm_status wm__compare_lists(wm__exec *exec, const wm__input_list *list) {
    uint64_t hash = 0;
    unsigned other;
    if (!exec->comm)
        return WM_OK;
    WM__TRY(wm__hash_shared_inputs(list, &hash));
    WM__TRY(compare_hashes(exec->comm, hash, &other));
    return other ? refuse_difference(INPUTS, other) : WM_OK;
}

wm_status wm__compare_answers(wm__exec *exec, uint64_t hash) {
    const wm__buffer *policy = &exec->job->engine->settings.policy;
    unsigned other;
    if (!exec->comm || !policy->size)
        return WM_OK;
    WM__TRY(compare_hashes(exec->comm, hash, &other));
    return other ? wm__fail(WM_EARGUMENT,
                            "the policy %s gives rank %u other answers than rank 0; let them "
                            "depend on its functions' arguments alone",
                            policy->data, other)
                 : WM_OK;
}

uint64_t wm__exchange_bytes(const wm__exec *exec) {
    return exec->comm ? wm__min(exec->job->engine->cpu.budget / 16, 512 * WM__MIB) : 0;
}

wm_status wm__open_exchange(wm__exec *exec, wm__exchange_options options, wm__exchange **exchange) {
    wm__exec *outermost = wm__outermost(exec);
    uint64_t test_bytes = exec->settings.test.exchange_bytes;
    *exchange = NULL;
    if (!outermost->traffic && !(outermost->traffic = calloc(wm__rank_info_of(exec->comm).ranks,
                                                             sizeof *outermost->traffic)))
        return wm__fail_memory();
    options.policy = &exec->job->engine->policy;
    options.memory_bytes = test_bytes ? test_bytes : wm__exchange_bytes(exec);
    options.traffic = outermost->traffic;
    options.most_packet_bytes = WM__PACKET_BYTES;
    return wm__exchange_open(exec->comm, options, exchange);
}
