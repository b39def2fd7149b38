// Stands in for some of SMPI's calls, through MPI's profiling interface. All workers are in one
// process and take turns, so they share these variables without a lock.
#include "wire.h"

#include <math.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#include "../support.h"
#include "cluster/comm_state.h"

enum { WORD_BYTES = 8, GATHER_TAG = WM__TAGS, EAGER_BYTES = 65536 };

typedef struct {
    MPI_Request request;
    double due;
} arrival;

typedef struct {
    MPI_Request request;
    int *begun, tag;
} departure;

typedef struct {
    double in, out;        // When the worker's link is next free.
    int waiting[WM__TAGS]; // Packets for it that it has not begun to receive.
    double asked_at[WM__TAGS];
} port;

typedef struct {
    char *all;
    int *starts; // In words. One more than there are workers.
    MPI_Comm comm;
    MPI_Request round[2];
    int width; // Of the group whose payloads this worker has.
} gather;

static int workers;
static wire links;
static port *ports;
static int *receives_begun; // For each sender and receiver, less the sends that have ended.
static gather *gathers;

static void *allocate(size_t count, size_t bytes) {
    void *memory = calloc(count, bytes);
    if (!memory)
        die("out of memory; simulate fewer workers");
    return memory;
}

static int own_rank(void) {
    int rank;
    if (PMPI_Comm_rank(MPI_COMM_WORLD, &rank) != MPI_SUCCESS)
        die("SMPI has not started");
    return rank;
}

void open_wire(wire settings) {
    if (ports)
        return;
    if (PMPI_Comm_size(MPI_COMM_WORLD, &workers) != MPI_SUCCESS || workers & (workers - 1))
        die("the number of workers must be a power of two");
    links = settings;
    ports = allocate((size_t)workers, sizeof *ports);
    receives_begun = allocate((size_t)workers * (size_t)workers, sizeof(int));
    gathers = allocate((size_t)workers, sizeof *gathers);
}

// ---- Packets. SimGrid's sharing of links takes hours for a million flows, so it carries each
// shrunken packet, and the rest of its bytes queue here for the sender's and the receiver's link.

static double book(double *free_at, double seconds) {
    return *free_at = fmax(*free_at, PMPI_Wtime()) + seconds;
}

int MPI_Irecv(void *buf, int count, MPI_Datatype datatype, int src, int tag, MPI_Comm comm,
              MPI_Request *request) {
    const double bytes = (double)count * WORD_BYTES;
    arrival *packet = allocate(1, sizeof *packet);
    if (tag != WM__NOTE_TAG && links.shrink > 1) {
        const double seconds = bytes * (links.shrink - 1) / links.bytes_per_second;
        packet->due = fmax(book(&ports[src].out, seconds), book(&ports[own_rank()].in, seconds)) +
                      links.latency_seconds * (bytes * links.shrink < EAGER_BYTES ? 1 : 3);
    }
    receives_begun[src * workers + own_rank()]++;
    ports[own_rank()].waiting[tag]--;
    *request = (MPI_Request)packet;
    return PMPI_Irecv(buf, count, datatype, src, tag, comm, &packet->request);
}

// The transport calls this only for receives.
int MPI_Testany(int count, MPI_Request requests[], int *index, int *flag, MPI_Status *status) {
    const double now = PMPI_Wtime();
    for (*flag = *index = 0; *index < count; ++*index) {
        arrival *packet = (arrival *)requests[*index];
        int result = packet->due > now ? MPI_SUCCESS : PMPI_Test(&packet->request, flag, status);
        if (*flag) {
            free(packet);
            requests[*index] = MPI_REQUEST_NULL;
        }
        if (*flag || result != MPI_SUCCESS)
            return result;
    }
    return MPI_SUCCESS;
}

int MPI_Issend(const void *buf, int count, MPI_Datatype datatype, int dest, int tag, MPI_Comm comm,
               MPI_Request *request) {
    departure *packet = allocate(1, sizeof *packet);
    packet->begun = &receives_begun[own_rank() * workers + dest];
    ports[dest].waiting[packet->tag = tag]++;
    *request = (MPI_Request)packet;
    return PMPI_Issend(buf, count, datatype, dest, tag, comm, &packet->request);
}

// ---- Asking SMPI is slow, so these leave out what cannot have happened.

int MPI_Iprobe(int source, int tag, MPI_Comm comm, int *flag, MPI_Status *status) {
    *flag = 0;
    return ports[own_rank()].waiting[tag] ? PMPI_Iprobe(source, tag, comm, flag, status)
                                          : MPI_SUCCESS;
}

// The transport calls this only for the sends of one tag. A long list is looked through less often,
// so a worker learns of an end later than it could.
int MPI_Testsome(int incount, MPI_Request requests[], int *outcount, int *indices,
                 MPI_Status status[]) {
    int result = MPI_SUCCESS;
    double *asked_at = &ports[own_rank()].asked_at[((departure *)*requests)->tag];
    *outcount = 0;
    if (PMPI_Wtime() < *asked_at + (incount - 1) * 1e-6)
        return MPI_SUCCESS;
    *asked_at = PMPI_Wtime();
    for (int index = 0; index < incount && result == MPI_SUCCESS; index++) {
        departure *packet = (departure *)requests[index];
        int has_ended = 0;
        if (*packet->begun)
            result = PMPI_Test(&packet->request, &has_ended, &status[*outcount]);
        if (has_ended) {
            --*packet->begun;
            indices[(*outcount)++] = index;
            free(packet);
            requests[index] = MPI_REQUEST_NULL;
        }
    }
    return result;
}

// ---- Gathers. SMPI's own send a message between every two workers; these double, as MPICH's do.

static int begin_round(gather *state) {
    const int rank = own_rank(), width = state->width, *starts = state->starts;
    const int ours = rank / width * width, theirs = ours ^ width;
    int result = PMPI_Irecv(state->all + (size_t)starts[theirs] * WORD_BYTES,
                            starts[theirs + width] - starts[theirs], MPI_UINT64_T, rank ^ width,
                            GATHER_TAG, state->comm, &state->round[0]);
    return result != MPI_SUCCESS
               ? result
               : PMPI_Isend(state->all + (size_t)starts[ours] * WORD_BYTES,
                            starts[ours + width] - starts[ours], MPI_UINT64_T, rank ^ width,
                            GATHER_TAG, state->comm, &state->round[1]);
}

// `counts` is NULL if every payload has `count` words.
static int begin_gather(const void *payload, int count, void *all, const int *counts, MPI_Comm comm,
                        MPI_Request *request) {
    gather *state = &gathers[own_rank()];
    *state = (gather){all, allocate((size_t)workers + 1, sizeof(int)), comm, .width = 1};
    for (int rank = 0; rank < workers; rank++)
        state->starts[rank + 1] = state->starts[rank] + (counts ? counts[rank] : count);
    memcpy(state->all + (size_t)state->starts[own_rank()] * WORD_BYTES, payload,
           (size_t)count * WORD_BYTES);
    *request = (MPI_Request)state;
    return workers > 1 ? begin_round(state) : MPI_SUCCESS;
}

int MPI_Iallgather(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                   int recvcount, MPI_Datatype recvtype, MPI_Comm comm, MPI_Request *request) {
    (void)sendtype;
    (void)recvcount;
    (void)recvtype;
    return begin_gather(sendbuf, sendcount, recvbuf, NULL, comm, request);
}

int MPI_Iallgatherv(const void *sendbuf, int sendcount, MPI_Datatype sendtype, void *recvbuf,
                    const int *recvcounts, const int *displs, MPI_Datatype recvtype, MPI_Comm comm,
                    MPI_Request *request) {
    (void)sendtype;
    (void)displs;
    (void)recvtype;
    return begin_gather(sendbuf, sendcount, recvbuf, recvcounts, comm, request);
}

// The transport calls this only for gathers.
int MPI_Test(MPI_Request *request, int *flag, MPI_Status *status) {
    gather *state = (gather *)*request;
    int result = MPI_SUCCESS;
    (void)status;
    for (*flag = 1; result == MPI_SUCCESS && *flag && state->width < workers;) {
        result = PMPI_Testall(2, state->round, flag, MPI_STATUSES_IGNORE);
        if (result == MPI_SUCCESS && *flag && (state->width *= 2) < workers)
            result = begin_round(state);
    }
    if (*flag) {
        free(state->starts);
        *request = MPI_REQUEST_NULL;
    }
    return result;
}

// SMPI has no threads, and a simulated worker starts none.
int MPI_Query_thread(int *provided) {
    *provided = MPI_THREAD_SERIALIZED;
    return MPI_SUCCESS;
}
