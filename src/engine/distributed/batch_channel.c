#include "engine/distributed/batch_channel.h"

#include "engine/distributed/agree.h"
#include "engine/exec/exec.h"

#include <string.h>

// A batch may go in this many parcels to one rank.
enum { PIECE_BITS = 28 };

// ---- Parcels in the device's memory ----

typedef struct {
    wm__holder holder;
    wm__block block;
} held_block;

static void release_block(wm__holder *holder) {
    wm__give_back(&((held_block *)holder)->block);
    free(holder);
}

static wm_status copy_for(const wm__holder *holder, void *to, const void *from, size_t size) {
    const wm__pool *pool = ((const held_block *)holder)->block.pool;
    return pool->backend->copy(pool->device, to, from, size);
}

// From the budget for runs, if that has room.
static void place_on_device(void *context, wm__packet *packet) {
    wm__exec *exec = ((wm__post *)context)->receiver.exec;
    wm__device *device = exec->sides[WM__MAIN].device;
    held_block *held = wm__highest_tier(exec) == WM__ON_DEVICE ? malloc(sizeof *held) : NULL;
    if (!held || wm__pool_take(&device->kept, packet->size, &held->block) != WM_OK) {
        free(held);
        return;
    }
    held->holder = (wm__holder){release_block, device->backend->bind ? copy_for : NULL};
    packet->bytes = held->block.at, packet->holder = &held->holder;
}

// ---- Receiving ----

static wm_status keep(wm__post *post, wm__batch *batch, const wm__parcel_tag *tag) {
    batch->split = tag->split, batch->sequence = tag->sequence;
    if (!WM__DO(&(wm__lane){.worker = &post->receiver},
                wm__allocated(wm__append(&post->batches, batch, sizeof *batch))))
        wm__batch_free(batch);
    // The next parcel may come on another thread, which would not have this failure's description.
    const wm_status status = post->receiver.status;
    return post->receiver.status = WM_OK, status;
}

static wm_status deliver(void *context, const char *parcel, uint64_t size) {
    wm__post *post = context;
    wm__lane lane = {.worker = &post->receiver};
    const wm__parcel_tag *tag = (const wm__parcel_tag *)(parcel + size) - 1;
    wm__joiner joiner;
    wm__join_begin(&joiner, &lane, tag->count, tag->bytes, post->placement,
                   wm__highest_tier(post->receiver.exec));
    WM__DO(&lane,
           wm__spill_write(&joiner.offsets, parcel + tag->bytes, tag->count * sizeof(uint64_t)));
    WM__DO(&lane, wm__spill_write(&joiner.pairs, parcel, tag->bytes));
    joiner.joined.count = tag->count, joiner.joined.bytes = tag->bytes;
    wm__batch batch = wm__join_end(&joiner);
    return keep(post, &batch, tag);
}

// On the device, the parcel is a run as it lies.
static wm_status deliver_straight(void *context, wm__packet packet) {
    wm__parcel_tag tag = {0};
    wm_status status = packet.holder ? copy_for(packet.holder, &tag,
                                                packet.bytes + packet.size - sizeof tag, sizeof tag)
                                     : deliver(context, packet.bytes, packet.size);
    if (packet.holder && status == WM_OK) {
        wm__block *block = &((held_block *)packet.holder)->block;
        wm__batch batch = {.pairs.block = *block,
                           .offsets.block.at = block->at + tag.bytes,
                           .tier = WM__ON_DEVICE,
                           .count = tag.count,
                           .bytes = tag.bytes};
        *block = (wm__block){0};
        status = keep(context, &batch, &tag);
    }
    wm__packet_free(packet);
    return status;
}

wm_status wm__post_open(wm__exec *exec, wm__placement placement, bool are_runs, wm__post *post) {
    wm__exchange_options options = {.deliver = deliver, .context = post};
    *post = (wm__post){.receiver.exec = exec, .placement = placement};
    if (are_runs) {
        const wm__device *device = exec->sides[WM__MAIN].device;
        void (*bind)(void *) = device->backend->bind;
        options.deliver_straight = deliver_straight;
        if (!bind || wm__team_reach_gpu(exec->team, bind, device->handle))
            post->landing = (wm__landing){place_on_device, post}, options.landing = &post->landing;
    }
    return wm__open_exchange(exec, options, &post->exchange);
}

void wm__post_close(wm__post *post) {
    wm__exchange_close(post->exchange);
    wm__free_runs(&post->batches);
    *post = (wm__post){0};
}

// ---- Sending ----

typedef struct {
    wm__lane *lane;
    const wm__batch *batch;
    bool on_gpu;
} origin;

static void read_batch(origin from, const wm__spill *spill, uint64_t offset, void *to,
                       uint64_t size) {
    const wm__worker *worker = from.lane->worker;
    WM__DO(from.lane, wm__read_spill(worker->exec->job->engine, worker->index,
                                     from.on_gpu && from.batch->tier == WM__ON_DEVICE, spill,
                                     offset, to, size));
}

static uint64_t parcel_bytes(wm__position from, wm__position to) {
    return to.byte - from.byte + (to.index - from.index + 1) * sizeof(uint64_t) +
           sizeof(wm__parcel_tag);
}

// Pairs differ in size, so a guess from their mean may have to be halved.
static wm__position end_of_parcel(origin pairs, wm__position from, wm__position to,
                                  uint64_t wanted) {
    uint64_t parcels = wm__divide_up(parcel_bytes(from, to), wanted);
    for (uint64_t count = wm__divide_up(to.index - from.index, parcels);; count /= 2) {
        wm__position end = {from.index + count, to.byte};
        if (end.index < to.index)
            read_batch(pairs, &pairs.batch->offsets, end.index * sizeof end.byte, &end.byte,
                       sizeof end.byte);
        if (count == 1 || parcel_bytes(from, end) <= 2 * wanted || !wm__ok(pairs.lane))
            return end;
    }
}

static wm__parcel_tag tag_of(const wm__batch *batch, wm__position from, wm__position to,
                             uint64_t piece) {
    return (wm__parcel_tag){batch->split, batch->sequence << PIECE_BITS | piece,
                            to.index - from.index, to.byte - from.byte};
}

static wm__position send_through_host(wm__post *post, origin pairs, wm__position from,
                                      wm__position to, uint64_t piece, unsigned rank) {
    wm__lane *lane = pairs.lane;
    to = end_of_parcel(pairs, from, to, wm__parcel_bytes(post->exchange));
    char *parcel = wm__ok(lane) ? wm__new_parcel(parcel_bytes(from, to)) : NULL;
    if (!WM__DO(lane, wm__allocated(parcel)) || !parcel)
        return to;
    const wm__parcel_tag tag = tag_of(pairs.batch, from, to, piece);
    uint64_t *offsets = (uint64_t *)(parcel + tag.bytes);
    read_batch(pairs, &pairs.batch->pairs, from.byte, parcel, tag.bytes);
    read_batch(pairs, &pairs.batch->offsets, from.index * sizeof *offsets, offsets,
               tag.count * sizeof *offsets);
    for (uint64_t i = 0; wm__ok(lane) && i < tag.count; i++)
        offsets[i] -= from.byte;
    offsets[tag.count] = tag.bytes;
    memcpy(offsets + tag.count + 1, &tag, sizeof tag);
    if (!wm__ok(lane))
        wm__drop_parcel(parcel);
    else
        WM__DO(lane, wm__send_parcel(post->exchange, rank, parcel));
    return to;
}

// Returns how far it got: nowhere, if the pairs have to go through the host.
static wm__position send_straight(wm__post *post, origin pairs, wm__position from, wm__position to,
                                  uint64_t piece, unsigned rank) {
    wm__lane *lane = pairs.lane;
    const wm__batch *batch = pairs.batch;
    const uint64_t wanted = wm__straight_bytes(post->exchange, parcel_bytes(from, to));
    if (!wanted || !post->landing.place || batch->tier != WM__ON_DEVICE)
        return from;
    to = end_of_parcel(pairs, from, to, wanted);
    wm__packet packet = {.size = parcel_bytes(from, to), .peer = rank};
    if (wm__ok(lane))
        place_on_device(post, &packet);
    if (!packet.bytes)
        return from;
    wm__enter(lane);
    WM__LAUNCH(lane, fill_parcel, (to.byte - from.byte) / 8 + 1,
               {(const uint64_t *)(batch->pairs.block.at + from.byte),
                (const uint64_t *)batch->offsets.block.at + from.index,
                tag_of(batch, from, to, piece), (uint64_t *)packet.bytes});
    wm__leave(lane);
    if (!wm__ok(lane))
        wm__packet_free(packet);
    else if (WM__DO(lane, wm__send_straight(post->exchange, packet)))
        lane->worker->exec->totals.straight_pairs += to.index - from.index;
    return to;
}

void wm__post_pairs(wm__post *post, wm__lane *lane, const wm__batch *batch, bool on_gpu,
                    wm__position from, wm__position to, unsigned rank) {
    const origin pairs = {lane, batch, on_gpu};
    for (uint64_t piece = 0; from.index < to.index && wm__ok(lane); piece++) {
        wm__position end = send_straight(post, pairs, from, to, piece, rank);
        from = end.index > from.index ? end : send_through_host(post, pairs, from, to, piece, rank);
    }
}
