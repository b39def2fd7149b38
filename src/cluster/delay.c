/* Injected latency: a packet waits here before the link gets it. */
#include "base/trace.h"
#include "cluster/comm_state.h"

struct wm__held_packet {
    struct wm__held_packet *next;
    uint64_t due_ns;
    int tag;
    wm__packet packet;
};

void wm__delay_link(wm__comm *comm, uint64_t nanoseconds) {
    comm->delay.nanoseconds = nanoseconds;
}

wm_status wm__hold_packet(wm__comm *comm, int tag, wm__packet packet) {
    struct wm__held_packet *held = malloc(sizeof *held);
    if (!held) {
        wm__packet_free(packet);
        return wm__fail_memory();
    }
    *held = (struct wm__held_packet){NULL, wm__now_ns() + comm->delay.nanoseconds, tag, packet};
    *(comm->delay.first ? &comm->delay.last->next : &comm->delay.first) = held;
    comm->delay.last = held;
    comm->delay.bytes[tag] += packet.size;
    return WM_OK;
}

static struct wm__held_packet take_first(wm__comm *comm) {
    const struct wm__held_packet held = *comm->delay.first;
    free(comm->delay.first);
    comm->delay.first = held.next;
    comm->delay.bytes[held.tag] -= held.packet.size;
    return held;
}

wm_status wm__send_due_packets(wm__comm *comm) {
    while (comm->delay.first && comm->delay.first->due_ns <= wm__now_ns()) {
        const struct wm__held_packet held = take_first(comm);
        WM__TRY(comm->link.transport->send(comm->link.handle, held.tag, held.packet));
    }
    return WM_OK;
}

void wm__drop_held_packets(wm__comm *comm) {
    while (comm->delay.first)
        wm__packet_free(take_first(comm).packet);
}
