#include "engine/distributed/batch_channel.h"

#include "engine/distributed/agree.h"
#include "engine/exec/exec.h"

#include <string.h>

// A batch may go in this many messages to one rank.
enum { PIECE_BITS = 28 };

// ---- Messages in the device's memory ----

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
    wm__exec *exec = ((wm__batch_channel *)context)->receiver.exec;
    wm__device *device = exec->executors[WM__PRIMARY].device;
    held_block *held = wm__highest_tier(exec) == WM__ON_DEVICE ? malloc(sizeof *held) : NULL;
    if (!held || wm__pool_take(&device->kept, packet->size, &held->block) != WM_OK) {
        free(held);
        return;
    }
    held->holder = (wm__holder){release_block, device->backend->bind ? copy_for : NULL};
    packet->bytes = held->block.at;
    packet->holder = &held->holder;
}

// ---- Receiving ----

static wm_status keep(wm__batch_channel *channel, wm__batch *batch, const wm__message_tag *tag) {
    batch->split = tag->split;
    batch->sequence = tag->sequence;
    if (!WM__DO(&(wm__lane){.worker = &channel->receiver},
                wm__allocated(WM__PUSH(channel->batches, *batch))))
        wm__batch_free(batch);
    // The next message may come on another thread, which would not have this failure's description.
    const wm_status status = channel->receiver.status;
    channel->receiver.status = WM_OK;
    return status;
}

static wm_status deliver(void *context, const char *message, uint64_t size) {
    wm__batch_channel *channel = context;
    wm__lane lane = {.worker = &channel->receiver};
    const wm__message_tag *tag = (const wm__message_tag *)(message + size) - 1;
    wm__batch_writer writer;
    wm__batch_writer_begin(&writer, &lane, tag->count, tag->bytes, channel->placement,
                           wm__highest_tier(channel->receiver.exec));
    WM__DO(&lane,
           wm__spill_write(&writer.offsets, message + tag->bytes, tag->count * sizeof(uint64_t)));
    WM__DO(&lane, wm__spill_write(&writer.pairs, message, tag->bytes));
    writer.batch.count = tag->count;
    writer.batch.bytes = tag->bytes;
    wm__batch batch = wm__batch_writer_end(&writer);
    return keep(channel, &batch, tag);
}

// On the device, the message is a run as it lies.
static wm_status deliver_gpu_direct(void *context, wm__packet packet) {
    wm__message_tag tag = {0};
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

wm_status wm__batch_channel_open(wm__exec *exec, wm__placement placement, bool are_runs,
                                 wm__batch_channel *channel) {
    wm__exchange_options options = {.deliver = deliver, .context = channel};
    *channel = (wm__batch_channel){.receiver.exec = exec, .placement = placement};
    if (are_runs) {
        const wm__device *device = exec->executors[WM__PRIMARY].device;
        void (*bind)(void *) = device->backend->bind;
        options.deliver_gpu_direct = deliver_gpu_direct;
        if (!bind || wm__comm_reach_gpu(exec->comm, bind, device->handle)) {
            channel->receive_allocator = (wm__receive_allocator){place_on_device, channel};

            options.receive_allocator = &channel->receive_allocator;
        }
    }
    return wm__open_exchange(exec, options, &channel->exchange);
}

void wm__batch_channel_close(wm__batch_channel *channel) {
    wm__exchange_close(channel->exchange);
    wm__free_batches(&channel->batches);
    *channel = (wm__batch_channel){0};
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

static uint64_t message_bytes(wm__position from, wm__position to) {
    return to.byte - from.byte + (to.index - from.index + 1) * sizeof(uint64_t) +
           sizeof(wm__message_tag);
}

// Pairs differ in size, so a guess from their mean may have to be halved.
static wm__position end_of_message(origin pairs, wm__position from, wm__position to,
                                   uint64_t wanted) {
    uint64_t messages = wm__divide_up(message_bytes(from, to), wanted);
    for (uint64_t count = wm__divide_up(to.index - from.index, messages);; count /= 2) {
        wm__position end = {from.index + count, to.byte};
        if (end.index < to.index)
            read_batch(pairs, &pairs.batch->offsets, end.index * sizeof end.byte, &end.byte,
                       sizeof end.byte);
        if (count == 1 || message_bytes(from, end) <= 2 * wanted || !wm__ok(pairs.lane))
            return end;
    }
}

static wm__message_tag tag_of(const wm__batch *batch, wm__position from, wm__position to,
                              uint64_t piece) {
    return (wm__message_tag){batch->split, batch->sequence << PIECE_BITS | piece,
                             to.index - from.index, to.byte - from.byte};
}

static wm__position send_through_host(wm__batch_channel *channel, origin pairs, wm__position from,
                                      wm__position to, uint64_t piece, unsigned rank) {
    wm__lane *lane = pairs.lane;
    to = end_of_message(pairs, from, to, wm__message_bytes(channel->exchange));
    char *message = wm__ok(lane) ? wm__new_message(message_bytes(from, to)) : NULL;
    if (!WM__DO(lane, wm__allocated(message)) || !message)
        return to;
    const wm__message_tag tag = tag_of(pairs.batch, from, to, piece);
    uint64_t *offsets = (uint64_t *)(message + tag.bytes);
    read_batch(pairs, &pairs.batch->pairs, from.byte, message, tag.bytes);
    read_batch(pairs, &pairs.batch->offsets, from.index * sizeof *offsets, offsets,
               tag.count * sizeof *offsets);
    for (uint64_t i = 0; wm__ok(lane) && i < tag.count; i++)
        offsets[i] -= from.byte;
    offsets[tag.count] = tag.bytes;
    memcpy(offsets + tag.count + 1, &tag, sizeof tag);
    if (!wm__ok(lane))
        wm__drop_message(message);
    else
        WM__DO(lane, wm__send_message(channel->exchange, rank, message));
    return to;
}

// Returns how far it got: nowhere, if the pairs have to go through the host.
static wm__position send_gpu_direct(wm__batch_channel *channel, origin pairs, wm__position from,
                                    wm__position to, uint64_t piece, unsigned rank) {
    wm__lane *lane = pairs.lane;
    const wm__batch *batch = pairs.batch;
    const uint64_t wanted = wm__gpu_direct_bytes(channel->exchange, message_bytes(from, to));
    if (!wanted || !channel->receive_allocator.place || batch->tier != WM__ON_DEVICE)
        return from;
    to = end_of_message(pairs, from, to, wanted);
    wm__packet packet = {.size = message_bytes(from, to), .peer = rank};
    if (wm__ok(lane))
        place_on_device(channel, &packet);
    if (!packet.bytes)
        return from;
    wm__acquire_stream(lane);
    WM__LAUNCH(lane, fill_message, (to.byte - from.byte) / 8 + 1,
               {(const uint64_t *)(batch->pairs.block.at + from.byte),
                (const uint64_t *)batch->offsets.block.at + from.index,
                tag_of(batch, from, to, piece), (uint64_t *)packet.bytes});
    wm__release_stream(lane);
    if (!wm__ok(lane))
        wm__packet_free(packet);
    else if (WM__DO(lane, wm__send_gpu_direct(channel->exchange, packet)))
        lane->worker->exec->totals.gpu_direct_pairs += to.index - from.index;
    return to;
}

void wm__send_pairs(wm__batch_channel *channel, wm__lane *lane, const wm__batch *batch, bool on_gpu,
                    wm__position from, wm__position to, unsigned rank) {
    const origin pairs = {lane, batch, on_gpu};
    for (uint64_t piece = 0; from.index < to.index && wm__ok(lane); piece++) {
        wm__position end = send_gpu_direct(channel, pairs, from, to, piece, rank);
        from =
            end.index > from.index ? end : send_through_host(channel, pairs, from, to, piece, rank);
    }
}
