/* A rank's link to the others, which its threads share under one lock. */
#include "cluster/comm_state.h"

#include "base/common.h"

#include <stdlib.h>
#include <string.h>

wm_status wm__unlock_link(wm__comm *comm, wm_status status) {
    pthread_mutex_unlock(&comm->lock);
    return status;
}

void wm__lock_link(wm__comm *comm) {
    pthread_mutex_lock(&comm->lock);
    if (comm->gpu.bind)
        comm->gpu.bind(comm->gpu.device);
}

bool wm__comm_reach_gpu(wm__comm *comm, void (*bind)(void *device), void *device) {
    pthread_mutex_lock(&comm->lock);
    comm->gpu.bind = comm->link.reaches_gpus ? bind : NULL;
    comm->gpu.device = device;
    pthread_mutex_unlock(&comm->lock);
    return comm->link.reaches_gpus;
}

#define LOCKED(comm, call, ...)                                                                    \
    (wm__lock_link(comm),                                                                          \
     wm__unlock_link(comm, (comm)->link.transport->call((comm)->link.handle, __VA_ARGS__)))

wm_status wm__comm_send(wm__comm *comm, int tag, wm__packet packet) {
    if (!comm->delay.nanoseconds)
        return LOCKED(comm, send, tag, packet);
    wm__lock_link(comm);
    return wm__unlock_link(comm, wm__hold_packet(comm, tag, packet));
}

static wm_status count_sending(wm__comm *comm, uint64_t bytes[WM__TAGS]) {
    if (comm->cut_off != WM_OK)
        return wm__fail(comm->cut_off, "%s", comm->cut_off_error);
    WM__TRY(wm__send_due_packets(comm));
    WM__TRY(comm->link.transport->sending(comm->link.handle, bytes));
    for (int tag = 0; tag < WM__TAGS; tag++)
        bytes[tag] += comm->delay.bytes[tag];
    return WM_OK;
}

// Every turn of every wait asks this first.
wm_status wm__comm_sending(wm__comm *comm, uint64_t bytes[WM__TAGS]) {
    wm__lock_link(comm);
    return wm__unlock_link(comm, count_sending(comm, bytes));
}

wm_status wm__cut_off(wm__comm *comm, wm_status status) {
    wm__lock_link(comm);
    if (status != WM_OK && comm->cut_off == WM_OK) {
        comm->cut_off = status;
        strcpy(comm->cut_off_error, wm_last_error());
        wm__drop_held_packets(comm);
        comm->link.transport->give_up(comm->link.handle, status);
    }
    return wm__unlock_link(comm, status);
}

bool wm__is_cut_off(wm__comm *comm) {
    pthread_mutex_lock(&comm->lock);
    return wm__unlock_link(comm, comm->cut_off) != WM_OK;
}

wm_status wm__comm_receive(wm__comm *comm, int tag, uint64_t room,
                           const wm__receive_allocator *receive_allocator, wm__packet *packet,
                           bool *under_way) {
    return LOCKED(comm, receive, tag, room, receive_allocator, packet, under_way);
}

wm_status wm__send_note(wm__comm *comm, unsigned rank, wm__note note) {
    wm__note *copy = malloc(sizeof note);
    if (!copy)
        return wm__fail_memory();
    *copy = note;
    return wm__comm_send(comm, WM__NOTE_TAG, (wm__packet){(char *)copy, sizeof note, rank, NULL});
}
