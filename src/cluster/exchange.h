/* Sends messages from every rank to any other, in packets, while the ranks go on working.
 *
 * A rank always takes what is on its last hop, and takes what it must pass on while its next hop
 * has room. So no rank waits for one that waits for it, however the messages are spread. */
#ifndef WM_CLUSTER_EXCHANGE_H
#define WM_CLUSTER_EXCHANGE_H

#include "cluster/policy.h"

typedef struct wm__exchange wm__exchange;

/* Larger packets gain little. */
enum { WM__PACKET_BYTES = 1 << 20 };

typedef struct {
    const wm_policy *policy;
    uint64_t memory_bytes; /* For all that it holds, beside messages over its message size. */
    /* One call at a time, from any thread. The bytes are aligned to 8. */
    wm_status (*deliver)(void *context, const char *message, uint64_t size);
    void *context;
    uint64_t *traffic; /* Or NULL. Gains the bytes that this rank sends to each. */
    uint64_t most_packet_bytes;
    bool is_prompt; /* No message waits for others to fill its packet. */

    /* For GPU-direct messages, on all ranks or none. It takes the packet even if it fails. */
    wm_status (*deliver_gpu_direct)(void *context, wm__packet packet);
    const wm__receive_allocator *receive_allocator; /* Or NULL. */
} wm__exchange_options;

/* On all ranks, one at a time. Close it even after a failure. */
wm_status wm__exchange_open(wm__comm *comm, wm__exchange_options options, wm__exchange **exchange);
/* Waits until every rank has finished, and all its messages are delivered. */
wm_status wm__exchange_finish(wm__exchange *exchange);
/* Accepts NULL. */
void wm__exchange_close(wm__exchange *exchange);

/* The size that messages should keep to, if they can. */
uint64_t wm__message_bytes(const wm__exchange *exchange);
/* Room for a message, to fill and then send or drop. NULL if there is no memory. */
char *wm__new_message(uint64_t size);
void wm__drop_message(char *message);
#define WM__EVERY_RANK UINT32_MAX
/* From any thread. It takes the message even if it fails, and waits while too much is under way. */
wm_status wm__send_message(wm__exchange *exchange, unsigned rank, char *message);

/* A GPU-direct message is a packet by itself, so it can lie in a device's memory. The size that
 * those should keep to, or 0 if so few bytes, or all, are to go as other messages. */
uint64_t wm__gpu_direct_bytes(const wm__exchange *exchange, uint64_t bytes);
/* Like wm__send_message, to the packet's peer. */
wm_status wm__send_gpu_direct(wm__exchange *exchange, wm__packet packet);

#endif
