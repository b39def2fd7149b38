// One worker of a job under SimGrid's SMPI. The communicator, the policy, the tickets, the exchange
// and the MPI transport are warpmill's own. The engine is not: this makes its calls in its order,
// and lets time pass where it would compute. Rank 0 prints the job's seconds and the bytes that all
// have sent.
#include <math.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "../support.h"
#include "base/common.h"
#include "cluster/comm_state.h"
#include "cluster/exchange.h"
#include "wire.h"

// As in src/engine.
enum { BLOCKS_PER_RANK = 32, EXCHANGE_BYTES = 512 << 20, SAMPLE_BYTES = 24, LABEL_BYTES = 16 };

// harness/simulation.py describes these, and gives them in this order after the compiled policy.
typedef struct {
    double start_seconds, map_seconds, end_seconds, message_seconds, sample_seconds;
    double combines, runs, pairs, pair_bytes, steps;
    wire wire;
} job;

typedef struct {
    job job;
    wm_policy policy;
    wm__comm *comm;
    wm__exchange *exchange;
    wm__rank_info rank_info;
    wm__transport timed;
    double busy_until;
    unsigned turns; // Of the thread that a real worker has for receiving.
    bool has_sent_samples;
    const size_t *firsts; // Each worker's first sample, and then their number. NULL until known.
    uint64_t *traffic, halos[2]; // Those have come from the worker before, and the one after.
    struct {
        uint64_t posted, delivered, sent;
    } rank_totals;
} worker;

wm__mpi_opener wm__open_mpi;

static void rest(void *link, unsigned microseconds) {
    (void)link;
    smpi_usleep(microseconds);
}

// A real worker receives on another thread meanwhile.
static wm_status compute(worker *self, double seconds) {
    self->busy_until += seconds;
    while (MPI_Wtime() < self->busy_until)
        WM__TRY(wm__comm_wait(self->comm, &self->turns));
    return WM_OK;
}

// The last wait of `compute` may end late, and only a real wait makes the worker so.
static wm_status waited(worker *self, double since, wm_status status) {
    self->busy_until += MPI_Wtime() - since;
    return status;
}

#define WAIT(self, call)                                                                           \
    do {                                                                                           \
        double since = MPI_Wtime();                                                                \
        WM__TRY(waited(self, since, call));                                                        \
    } while (0)

static wm_status deliver(void *context, const char *message, uint64_t size) {
    worker *self = context;
    if (*(const uint64_t *)message != self->rank_info.rank)
        return wm__fail(WM_EIO, "a parcel has reached the wrong worker");
    self->rank_totals.delivered += size;
    if (self->job.steps)
        self->halos[((const uint64_t *)message)[1] > self->rank_info.rank]++;
    return WM_OK;
}

static uint64_t samples_of(const worker *self) {
    return wm__min(wm__min(wm__max(32768 / self->rank_info.ranks, 64), 2048),
                   (uint64_t)self->job.pairs);
}

static wm_status send_samples(worker *self) {
    static const char samples[2048 * SAMPLE_BYTES];
    self->has_sent_samples = true;
    return wm__begin_allgather(self->comm, samples, samples_of(self) * SAMPLE_BYTES);
}

// All keys weigh the same. The workers are one process, so the first to come cuts for all.
static wm_status cut_keys(worker *self) {
    static size_t *firsts;
    const unsigned ranks = self->rank_info.ranks;
    const size_t count = samples_of(self) * ranks;
    if ((self->firsts = firsts))
        return WM_OK;
    uint64_t *weights = malloc(count * sizeof *weights);
    self->firsts = firsts = calloc(ranks + 1, sizeof *firsts);
    wm_status status = wm__allocated(weights && firsts);
    if (weights && firsts) {
        for (size_t i = 0; i < count; i++)
            weights[i] = 1;
        firsts[ranks] = count;
        status = wm__cut_keys(&self->policy, weights, count, ranks, firsts);
    }
    free(weights);
    return status;
}

// Of `amount` that is spread evenly over the keys, what lies before a worker's range.
static uint64_t amount_before(const worker *self, uint64_t rank, uint64_t amount) {
    return self->firsts[rank] * amount / self->firsts[self->rank_info.ranks];
}

static wm_status wait_for_edges(worker *self) {
    wm__gathered all;
    if (self->firsts)
        return WM_OK;
    WAIT(self, wm__end_allgather(self->comm, &all));
    wm__gathered_free(&all);
    WM__TRY(cut_keys(self));
    return compute(self,
                   (double)(samples_of(self) * self->rank_info.ranks) * self->job.sample_seconds);
}

static wm_status send_message(worker *self, unsigned rank, uint64_t bytes) {
    uint64_t size = wm__max(bytes, LABEL_BYTES + sizeof(uint64_t)) - LABEL_BYTES;
    char *message = wm__new_message(size);
    if (!message)
        return wm__fail_memory();
    *(uint64_t *)message = rank;
    self->rank_totals.posted += size;
    if (self->job.steps)
        ((uint64_t *)message)[1] = self->rank_info.rank;
    WAIT(self, wm__send_message(self->exchange, rank, message));
    return WM_OK;
}

static wm_status send_run(worker *self) {
    const job *model = &self->job;
    const uint64_t ranks = self->rank_info.ranks, pairs = (uint64_t)(model->pairs / model->runs);
    for (uint64_t i = 0; i < ranks; i++) {
        uint64_t rank = (self->rank_info.rank + i) % ranks;
        uint64_t share = amount_before(self, rank + 1, pairs) - amount_before(self, rank, pairs);
        uint64_t bytes = (uint64_t)ceil((double)share * model->pair_bytes / model->wire.shrink);
        uint64_t messages = wm__divide_up(bytes, wm__message_bytes(self->exchange));
        for (uint64_t part = 0; part < wm__max(messages, 1); part++) {
            WM__TRY(compute(self, model->message_seconds));
            WM__TRY(bytes ? send_message(self, (unsigned)rank, bytes / messages) : WM_OK);
        }
    }
    return WM_OK;
}

// A job that does not combine has a run for each block, and sends it as soon as it has the edges.
static wm_status map_block(worker *self, uint64_t blocks_each, uint64_t *unsent_runs) {
    WM__TRY(compute(self, self->job.map_seconds / (double)blocks_each));
    *unsent_runs += !self->job.combines;
    if (self->has_sent_samples && !self->firsts && wm__has_gathered(self->comm))
        WM__TRY(wait_for_edges(self));
    for (; self->firsts && *unsent_runs; --*unsent_runs)
        WM__TRY(send_run(self));
    return WM_OK;
}

static wm_status map_blocks(worker *self, uint64_t *unsent_runs) {
    const job *model = &self->job;
    const uint64_t each = model->combines ? BLOCKS_PER_RANK : (uint64_t)model->runs;
    const uint64_t blocks = each * self->rank_info.ranks;
    wm__dealer dealer;
    WM__TRY(wm__begin_dealing(&dealer, self->comm, &self->policy, blocks, !model->combines));
    for (bool is_own; dealer.blocks < blocks;) {
        WAIT(self, wm__deal(&dealer, &is_own));
        WM__TRY(is_own ? map_block(self, each, unsent_runs) : WM_OK);
        if (dealer.is_sampling && dealer.blocks == blocks && wm__end_sample(&dealer))
            WM__TRY(send_samples(self));
    }
    return WM_OK;
}

static wm_status shuffle(worker *self) {
    uint64_t unsent_runs = self->job.combines ? (uint64_t)self->job.runs : 0;
    WM__TRY(map_blocks(self, &unsent_runs));
    WM__TRY(self->has_sent_samples ? WM_OK : send_samples(self));
    WM__TRY(wait_for_edges(self));
    while (unsent_runs--)
        WM__TRY(send_run(self));
    WAIT(self, wm__exchange_finish(self->exchange));
    const size_t *own = self->firsts + self->rank_info.rank;
    return compute(self,
                   self->job.end_seconds * (double)(own[1] - own[0]) / (double)samples_of(self));
}

// As src/array runs a stencil on one chunk of rows for each worker, so that nothing hides the
// halos.
static wm_status take_steps(worker *self) {
    const job *model = &self->job;
    const bool has[] = {self->rank_info.rank > 0, self->rank_info.rank + 1 < self->rank_info.ranks};
    for (uint64_t step = 1; step <= (uint64_t)model->steps; step++) {
        for (unsigned side = 0; side < 2; side++)
            if (has[side])
                WM__TRY(send_message(self, self->rank_info.rank + 2 * side - 1,
                                     (uint64_t)model->pair_bytes));
        for (unsigned side = 0, turns = 0; side < 2; side++)
            while (has[side] && self->halos[side] < step)
                WM__TRY(wm__comm_wait(self->comm, &turns));
        smpi_usleep((unsigned)(1e6 * (model->map_seconds / model->steps + model->message_seconds)));
    }
    WM__TRY(wm__exchange_finish(self->exchange));
    self->busy_until = MPI_Wtime();
    return WM_OK;
}

// Fails unless every byte that was posted has been delivered.
static wm_status conclude(worker *self) {
    wm__gathered all;
    for (unsigned rank = 0; rank < self->rank_info.ranks; rank++)
        self->rank_totals.sent += self->traffic[rank];
    WM__TRY(wm__allgather(self->comm, &self->rank_totals, sizeof self->rank_totals, &all));
    uint64_t missing = self->rank_totals.sent = 0;
    for (unsigned rank = 0; rank < self->rank_info.ranks; rank++) {
        const uint64_t *rank_totals = (const uint64_t *)wm__payload_of(&all, rank).bytes;
        missing += rank_totals[0] - rank_totals[1];
        self->rank_totals.sent += rank_totals[2];
    }
    wm__gathered_free(&all);
    return missing ? wm__fail(WM_EIO, "the exchange has lost parcels") : WM_OK;
}

static wm_status run_job(worker *self) {
    const uint64_t shrink = (uint64_t)self->job.wire.shrink;
    WAIT(self, wm__barrier(self->comm)); // For the output's hidden folder.
    WAIT(self, wm__barrier(self->comm)); // To agree on the job.
    WM__TRY(wm__exchange_open(self->comm,
                              (wm__exchange_options){&self->policy, EXCHANGE_BYTES / shrink,
                                                     deliver, self, self->traffic,
                                                     .most_packet_bytes = WM__PACKET_BYTES / shrink,
                                                     .is_prompt = self->job.steps > 0},
                              &self->exchange));
    wm_status status = self->job.steps ? take_steps(self) : shuffle(self);
    wm__exchange_close(self->exchange);
    WM__TRY(status);
    return conclude(self);
}

static wm_status work(worker *self) {
    wm__link link;
    WM__TRY(wm__open_mpi(wm__describe, NULL, &link));
    open_wire(self->job.wire);
    self->timed = *link.transport;
    self->timed.rest = rest;
    link.transport = &self->timed;
    self->rank_info = link.rank_info;
    self->traffic = calloc(link.rank_info.ranks, sizeof *self->traffic);
    WM__TRY(wm__allocated(self->traffic));
    WM__TRY(wm__comm_create(link, (wm__stall_alarm){0}, &self->comm));
    // Starting MPI is left out, since SMPI's start is nothing like a real one.
    MPI_Barrier(MPI_COMM_WORLD);
    const double began = self->busy_until = MPI_Wtime();
    WM__TRY(wm__begin_work(self->comm, NULL));
    WM__TRY(wm__end_work(self->comm, run_job(self)));
    if (!self->rank_info.rank)
        printf("%.6f %.0f\n", self->job.start_seconds + MPI_Wtime() - began,
               (double)self->rank_totals.sent * self->job.wire.shrink);
    wm__comm_free(self->comm);
    free(self->traffic);
    return WM_OK;
}

__attribute__((visibility("default"))) int main(int argc, char **argv) {
    enum { NUMBERS = sizeof(job) / sizeof(double) };
    double numbers[NUMBERS];
    worker self = {0};
    if (argc != 2 + NUMBERS)
        die("run this through bench/scale");
    for (int i = 0; i < NUMBERS; i++)
        numbers[i] = strtod(argv[2 + i], NULL);
    memcpy(&self.job, numbers, sizeof self.job);
    self.policy = wm__usual_policy;
    if (wm__load_policy(argv[1], argv[1], &self.policy) != WM_OK || work(&self) != WM_OK)
        die("%s", wm_last_error());
    return 0;
}
