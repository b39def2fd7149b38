/* What moves bytes between ranks. The rest of src/cluster is written once, above this table.
 *
 * No call waits for another rank, except `give_up` and `close`. One thread calls at a time. */
#ifndef WM_CLUSTER_TRANSPORT_H
#define WM_CLUSTER_TRANSPORT_H

#include <warpmill/warpmill.h>

#include <stdlib.h>

enum { WM__TAGS = 8 };

/* What owns a packet's bytes, if malloc does not. */
typedef struct wm__holder {
    void (*release)(struct wm__holder *holder);
    /* Between any two addresses of the process. NULL unless the bytes are on a GPU. */
    wm_status (*copy)(const struct wm__holder *holder, void *to, const void *from, size_t size);
} wm__holder;

/* The bytes are whole words of 8. */
typedef struct {
    char *bytes;
    uint64_t size;
    unsigned peer;
    wm__holder *holder;
} wm__packet;

/* Offers memory for a packet that is about to arrive, or leaves it without. */
typedef struct {
    void (*place)(void *context, wm__packet *packet);
    void *context;
} wm__receive_allocator;

/* `receive_allocator` may be NULL. False if the host has no memory either. */
static inline bool wm__land(const wm__receive_allocator *receive_allocator, wm__packet *packet) {
    if (receive_allocator)
        receive_allocator->place(receive_allocator->context, packet);
    return packet->bytes || (packet->bytes = malloc(packet->size));
}

static inline void wm__packet_free(wm__packet packet) {
    if (packet.holder)
        packet.holder->release(packet.holder);
    else
        free(packet.bytes);
}

/* What every rank gave to an allgather. */
typedef struct {
    char *bytes;      /* From malloc. */
    uint64_t *starts; /* Likewise. One more than there are ranks. */
} wm__gathered;

typedef struct {
    unsigned rank, ranks;
    unsigned local_rank, local_ranks; /* Among those on its node. */
} wm__rank_info;

typedef struct {
    /* Takes the bytes, even if it fails. They count as `sending` until the peer receives. */
    wm_status (*send)(void *link, int tag, wm__packet packet);
    wm_status (*sending)(void *link, uint64_t bytes[WM__TAGS]);
    /* Gives a packet that has arrived, in any order, or none. It lets more begin to arrive while
     * those under way have less than `room`. `*under_way` says whether any is. */
    wm_status (*receive)(void *link, int tag, uint64_t room,
                         const wm__receive_allocator *receive_allocator, wm__packet *packet,
                         bool *under_way);

    /* One at a time, on all ranks. The bytes are whole words, and stay until the end. */
    wm_status (*begin_gather)(void *link, const char *bytes, uint64_t size);
    /* Leaves `all` empty until the gather has ended. */
    wm_status (*poll_gather)(void *link, wm__gathered *all);

    /* From any thread: waits up to so long for something to happen. */
    void (*rest)(void *link, unsigned microseconds);
    /* After this thread's latest failure, which the other ranks cannot be told of. Their links fail
     * with it, or else their launcher ends them once this process has ended. */
    void (*give_up)(void *link, wm_status status);
    void (*close)(void *link);
} wm__transport;

typedef struct {
    const wm__transport *transport;
    void *handle;
    wm__rank_info rank_info;
    bool reaches_gpus;   /* Packets may lie in their memory. */
    bool shares_process; /* The ranks are its threads. */
} wm__link;

/* What an MPI plug-in exports as wm__open_mpi. `communicator` is a Fortran handle; with NULL, it
 * starts MPI and takes the world. It reports failures through `describe`. */
typedef wm_status wm__mpi_opener(void (*describe)(const char *format, ...), const int *communicator,
                                 wm__link *link);

/* ---- launch.c ---- */

/* Joins the ranks that mpirun or srun has started. Leaves `link` empty for a process that is alone.
 */
wm_status wm__join_launch(wm__link *link);
wm_status wm__join_communicator(int communicator, wm__link *link);

/* ---- threads.c ---- */

/* Links for the threads of this process. */
wm_status wm__link_threads(wm__link *links, unsigned count);

#endif
