/* The transport over MPI. It is a plug-in, built once for each MPI, since their binaries differ. */
#include "cluster/transport.h"

#include <limits.h>
#include <mpi.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

// Counts are of words, so a packet can have 16 GiB. An allgather's first round has a slot for each
// rank, with its size and its first words, and for most allgathers no second is needed.
#define WORD MPI_UINT64_T
enum { WORD_BYTES = 8, SLOT_WORDS = 32, MOST_RECEIVES = 256 };

// Packets under way.
typedef struct {
    MPI_Request *requests;
    wm__packet *packets;
    int *ended;
    MPI_Status *statuses; // GCC takes MPICH's way to ignore them for an overflow.
    int count, capacity;
    uint64_t bytes;
} flight;

typedef struct {
    void (*describe)(const char *format, ...);
    MPI_Comm comm;
    int ranks;
    bool has_started_mpi, has_given_up;
    flight sends[WM__TAGS], receives[WM__TAGS];

    MPI_Request gather;
    const char *payload;
    uint64_t slot[SLOT_WORDS], (*slots)[SLOT_WORDS];
    int *counts, *places;
    wm__gathered all; // Once the sizes are known.
} mpi_link;

static wm_status check(const mpi_link *link, int result, const char *action) {
    char cause[MPI_MAX_ERROR_STRING] = "";
    if (result == MPI_SUCCESS)
        return WM_OK;
    MPI_Error_string(result, cause, &(int){0});
    link->describe("MPI failed to %s: %s; check the other ranks and the network", action, cause);
    return WM_EIO;
}

#define MPI_TRY(link, call, action)                                                                \
    do {                                                                                           \
        int result = (call);                                                                       \
        if (result != MPI_SUCCESS)                                                                 \
            return check(link, result, action);                                                    \
    } while (0)

static wm_status fail_memory(const mpi_link *link) {
    link->describe("out of host memory; free some and run again");
    return WM_ENOMEM;
}

static bool grow(void *array, size_t bytes) {
    void *larger = realloc(*(void **)array, bytes);
    return larger && (*(void **)array = larger);
}

static bool make_room(flight *list) {
    size_t capacity = 2 * (size_t)list->capacity + 16;
    if (list->count < list->capacity)
        return true;
    return grow(&list->requests, capacity * sizeof(MPI_Request)) &&
           grow(&list->packets, capacity * sizeof *list->packets) &&
           grow(&list->statuses, capacity * sizeof *list->statuses) &&
           grow(&list->ended, capacity * sizeof *list->ended) && (list->capacity = (int)capacity);
}

static void add(flight *list, wm__packet packet) {
    list->packets[list->count++] = packet;
    list->bytes += packet.size;
}

static wm__packet take(flight *list, int index) {
    wm__packet packet = list->packets[index];
    list->count--;
    list->bytes -= packet.size;
    list->packets[index] = list->packets[list->count];
    list->requests[index] = list->requests[list->count];
    return packet;
}

// A synchronous send ends only once it is being received, so nothing piles up inside MPI.
static wm_status send(void *handle, int tag, wm__packet packet) {
    mpi_link *link = handle;
    flight *list = &link->sends[tag];
    wm_status status =
        !make_room(list)
            ? fail_memory(link)
            : check(link,
                    MPI_Issend(packet.bytes, (int)(packet.size / WORD_BYTES), WORD,
                               (int)packet.peer, tag, link->comm, &list->requests[list->count]),
                    "send");
    if (status == WM_OK)
        add(list, packet);
    else
        wm__packet_free(packet);
    return status;
}

static wm_status sending(void *handle, uint64_t bytes[WM__TAGS]) {
    mpi_link *link = handle;
    for (int tag = 0; tag < WM__TAGS; tag++) {
        flight *list = &link->sends[tag];
        int ended = 0;
        if (list->count)
            MPI_TRY(link,
                    MPI_Testsome(list->count, list->requests, &ended, list->ended, list->statuses),
                    "send");
        for (int index = list->count; ended > 0 && index--;)
            if (list->requests[index] == MPI_REQUEST_NULL)
                wm__packet_free(take(list, index));
        bytes[tag] = list->bytes;
    }
    return WM_OK;
}

// A large packet takes a round trip to begin, so many are under way at once.
static wm_status begin_receives(mpi_link *link, int tag, uint64_t room,
                                const wm__receive_allocator *receive_allocator) {
    flight *list = &link->receives[tag];
    for (int found, words; list->bytes < room && list->count < MOST_RECEIVES;) {
        MPI_Status probed;
        MPI_TRY(link, MPI_Iprobe(MPI_ANY_SOURCE, tag, link->comm, &found, &probed), "receive");
        if (!found)
            break;
        MPI_TRY(link, MPI_Get_count(&probed, WORD, &words), "receive");
        wm__packet packet = {.size = (uint64_t)words * WORD_BYTES,
                             .peer = (unsigned)probed.MPI_SOURCE};
        if (!make_room(list) || !wm__land(receive_allocator, &packet))
            return fail_memory(link);
        int result = MPI_Irecv(packet.bytes, words, WORD, probed.MPI_SOURCE, tag, link->comm,
                               &list->requests[list->count]);
        if (result != MPI_SUCCESS) {
            wm__packet_free(packet);
            return check(link, result, "receive");
        }
        add(list, packet);
    }
    return WM_OK;
}

static wm_status receive(void *handle, int tag, uint64_t room,
                         const wm__receive_allocator *receive_allocator, wm__packet *packet,
                         bool *under_way) {
    mpi_link *link = handle;
    flight *list = &link->receives[tag];
    int index, has_ended = 0;
    *packet = (wm__packet){0};
    wm_status status = begin_receives(link, tag, room, receive_allocator);
    if (status == WM_OK && list->count)
        status = check(
            link, MPI_Testany(list->count, list->requests, &index, &has_ended, MPI_STATUS_IGNORE),
            "receive");
    if (status == WM_OK && has_ended)
        *packet = take(list, index);
    *under_way = list->count > 0;
    return status;
}

static wm_status begin_gather(void *handle, const char *bytes, uint64_t size) {
    mpi_link *link = handle;
    const size_t room = sizeof link->slot - WORD_BYTES;
    link->payload = bytes;
    link->slot[0] = size;
    memcpy(link->slot + 1, bytes, size < room ? size : room);
    // NOLINTNEXTLINE(clang-analyzer-optin.mpi.MPI-Checker): poll_gather ends it, with MPI_Test.
    return check(link,
                 MPI_Iallgather(link->slot, SLOT_WORDS, WORD, link->slots, SLOT_WORDS, WORD,
                                link->comm, &link->gather),
                 "gather");
}

// Begins the second round, unless everything fitted the first.
static wm_status follow_slots(mpi_link *link) {
    wm__gathered all = {NULL, calloc((size_t)link->ranks + 1, sizeof *all.starts)};
    bool fits = true;
    for (int rank = 0; all.starts && rank < link->ranks; rank++) {
        uint64_t size = link->slots[rank][0];
        link->counts[rank] = (int)(size / WORD_BYTES);
        link->places[rank] = (int)(all.starts[rank] / WORD_BYTES);
        all.starts[rank + 1] = all.starts[rank] + size;
        fits &= size < sizeof link->slot;
    }
    if (!all.starts || all.starts[link->ranks] / WORD_BYTES > INT_MAX ||
        !(all.bytes = malloc(all.starts[link->ranks] + 1))) {
        free(all.starts);
        return fail_memory(link);
    }
    link->all = all;
    for (int rank = 0; fits && rank < link->ranks; rank++)
        memcpy(all.bytes + all.starts[rank], link->slots[rank] + 1, link->slots[rank][0]);
    return fits ? WM_OK
                : check(link,
                        MPI_Iallgatherv(link->payload, (int)(link->slot[0] / WORD_BYTES), WORD,
                                        all.bytes, link->counts, link->places, WORD, link->comm,
                                        &link->gather),
                        "gather");
}

static wm_status poll_gather(void *handle, wm__gathered *all) {
    mpi_link *link = handle;
    int has_ended;
    MPI_TRY(link, MPI_Test(&link->gather, &has_ended, MPI_STATUS_IGNORE), "gather");
    wm_status status = has_ended && !link->all.bytes ? follow_slots(link) : WM_OK;
    if (status == WM_OK && has_ended && link->gather == MPI_REQUEST_NULL) {
        *all = link->all;
        link->all = (wm__gathered){0};
    }
    return status;
}

static void rest(void *handle, unsigned microseconds) {
    (void)handle;
    usleep(microseconds);
}

static void give_up(void *handle, wm_status status) {
    (void)status;
    ((mpi_link *)handle)->has_given_up = true;
}

static void free_flights(flight *lists) {
    for (flight *list = lists; list < lists + WM__TAGS; list++) {
        free(list->requests);
        free(list->packets);
        free(list->ended);
        free(list->statuses);
    }
}

static void free_link(mpi_link *link) {
    free_flights(link->sends);
    free_flights(link->receives);
    free(link->slots);
    free(link->counts);
    free(link->places);
    free(link);
}

// Nothing is left to do about a failure here.
static void close_link(void *handle) {
    mpi_link *link = handle;
    // Ending MPI would wait for the other ranks, and it may still write into the link.
    if (link->has_given_up)
        return;
    if (link->comm != MPI_COMM_NULL)
        MPI_Comm_free(&link->comm);
    if (link->has_started_mpi)
        MPI_Finalize();
    free_link(link);
}

static const wm__transport transport = {send,        sending, receive, begin_gather,
                                        poll_gather, rest,    give_up, close_link};

// MPI's own threads must not be the ones to get the signals that the program handles.
static wm_status start_mpi(mpi_link *link) {
    sigset_t stops, usual;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    sigaddset(&stops, SIGHUP);
    pthread_sigmask(SIG_BLOCK, &stops, &usual);
    int result = MPI_Init_thread(NULL, NULL, MPI_THREAD_SERIALIZED, &(int){0});
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    link->has_started_mpi = result == MPI_SUCCESS;
    return check(link, result, "start");
}

static wm_status find_rank_info(mpi_link *link, wm__rank_info *rank_info) {
    MPI_Comm node;
    MPI_TRY(link, MPI_Comm_set_errhandler(link->comm, MPI_ERRORS_RETURN), "start");
    MPI_TRY(link, MPI_Comm_size(link->comm, &link->ranks), "start");
    MPI_TRY(link, MPI_Comm_rank(link->comm, (int *)&rank_info->rank), "start");
    MPI_TRY(link, MPI_Comm_split_type(link->comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node),
            "start");
    MPI_TRY(link, MPI_Comm_size(node, (int *)&rank_info->local_ranks), "start");
    MPI_TRY(link, MPI_Comm_rank(node, (int *)&rank_info->local_rank), "start");
    MPI_TRY(link, MPI_Comm_free(&node), "start");
    rank_info->ranks = (unsigned)link->ranks;
    link->slots = calloc(rank_info->ranks, sizeof *link->slots);
    link->counts = calloc(rank_info->ranks, sizeof *link->counts);
    link->places = calloc(rank_info->ranks, sizeof *link->places);
    return link->slots && link->counts && link->places ? WM_OK : fail_memory(link);
}

static wm_status connect(mpi_link *link, const int *communicator, wm__rank_info *rank_info) {
    int is_started, threading;
    MPI_TRY(link, MPI_Initialized(&is_started), "start");
    if (!is_started && communicator) {
        link->describe("MPI has not been started; call MPI_Init_thread first");
        return WM_EARGUMENT;
    }
    wm_status status = is_started ? WM_OK : start_mpi(link);
    if (status != WM_OK)
        return status;
    MPI_TRY(link, MPI_Query_thread(&threading), "start");
    if (threading < MPI_THREAD_SERIALIZED) {
        link->describe("warpmill calls MPI from several threads, one at a time; start it "
                       "with MPI_Init_thread and MPI_THREAD_SERIALIZED");
        return WM_EARGUMENT;
    }
    MPI_TRY(link,
            MPI_Comm_dup(communicator ? MPI_Comm_f2c(*communicator) : MPI_COMM_WORLD, &link->comm),
            "start");
    return find_rank_info(link, rank_info);
}

// Open MPI and MPICH 4 have this, but not in every build.
__attribute__((weak, visibility("default"))) int MPIX_Query_cuda_support(void);

// Some builds claim support that their settings or their network then lack.
static bool is_cuda_aware(void) {
    const char *said = getenv("WARPMILL_MPI_CUDA");
    if (said && *said)
        return strcmp(said, "0") != 0;
    return MPIX_Query_cuda_support && MPIX_Query_cuda_support();
}

__attribute__((visibility("default"))) wm__mpi_opener wm__open_mpi;

wm_status wm__open_mpi(void (*describe)(const char *format, ...), const int *communicator,
                       wm__link *opened) {
    mpi_link *link = malloc(sizeof *link);
    if (!link)
        return fail_memory(&(mpi_link){.describe = describe});
    *link = (mpi_link){describe, MPI_COMM_NULL, .gather = MPI_REQUEST_NULL};
    wm_status status = connect(link, communicator, &opened->rank_info);
    if (status == WM_OK) {
        *opened = (wm__link){&transport, link, opened->rank_info, is_cuda_aware(), false};
        return WM_OK;
    }
    // MPI is not ended, since that would wait for the other ranks.
    free_link(link);
    return status;
}
