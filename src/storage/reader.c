#include "storage/reader.h"

#include "base/common.h"
#include "base/files.h"
#include "base/threads.h"
#include "base/trace.h"
#include "storage/changes.h"
#include "storage/remote/store.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

enum { STOP_CHECK_MS = 50 };
// One connection to a store is slow, and so is beginning a request.
enum { LEAST_RANGE_BYTES = 4 << 20, MOST_RANGE_BYTES = 8 << 20, RANGES_AT_ONCE = 8 };
// A read that starts within NEAR_BYTES of the last is taken for one of a series.
enum { LEAST_FETCH_BYTES = 64 << 10, NEAR_BYTES = 512 << 10 };

static wm_status open_file(const wm__input *input, int *fd) {
    // Without O_NONBLOCK, opening a named pipe waits for its writer and cannot be stopped.
    *fd = input->is_standard_input ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                   : open(input->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (*fd < 0)
        return wm__fail_errno("open", input->path);
    return input->is_stream ? WM_OK : wm__check_same_file(input, *fd);
}

wm_status wm__reader_open(wm__reader *reader, const wm__input *input) {
    const bool is_file = !input->memory && !input->scratch && !input->store && !input->read;
    // A file in /proc claims to be empty.
    *reader = (wm__reader){*input, .fd = -1,
                           .is_sequential = input->is_stream ||
                                            (is_file && !input->size && !input->payload.start)};
    if (input->store && input->is_stream)
        return wm__begin_download(&reader->input, &reader->download, &reader->fd);
    WM__TRY(is_file ? open_file(input, &reader->fd) : WM_OK);
    return input->payload.start
               ? wm__cipher_open(WM__CHACHA20_POLY1305, &input->payload.key, &reader->cipher)
               : WM_OK;
}

void wm__reader_close(wm__reader *reader) {
    if (reader->input.path && reader->fd >= 0)
        close(reader->fd);
    wm__download_free(reader->download);
    wm__cipher_close(reader->cipher);
    wm__buffer_free(&reader->cache);
    wm__buffer_free(&reader->sealed);
    wm__buffer_free(&reader->chunk);
    *reader = (wm__reader){0};
}

static uint64_t stored_bytes(const wm__input *input) {
    return input->payload.start ? input->payload.end : input->size;
}

// ---- Remote files ----

typedef struct {
    wm__input input; // As it is stored.
    uint64_t offset, size, ranges;
    char *to;
} fetching;

static wm_status fetch_range(void *context, size_t index) {
    const fetching *all = context;
    const uint64_t each = wm__divide_up(all->size, all->ranges), start = index * each;
    return all->input.store->read(&all->input, all->offset + start, all->to + start,
                                  wm__min(each, all->size - start));
}

static wm_status fetch(const wm__input *input, uint64_t offset, char *to, size_t size) {
    fetching all = {*input, offset, size,
                    wm__max(wm__min(size / LEAST_RANGE_BYTES, RANGES_AT_ONCE),
                            wm__divide_up(size, MOST_RANGE_BYTES)),
                    to};
    all.input.size = stored_bytes(input);
    return wm__in_parallel(all.ranges, RANGES_AT_ONCE, fetch_range, &all);
}

static wm_status fill_cache(wm__reader *reader, uint64_t offset, uint64_t end) {
    wm__buffer *cache = &reader->cache;
    const uint64_t held_end = reader->cache_start + cache->size;
    const bool follows =
        cache->size && offset >= reader->cache_start && offset <= held_end + NEAR_BYTES;
    const size_t kept =
        follows ? wm__min(cache->size, held_end - wm__min(offset, held_end) + NEAR_BYTES) : 0;
    const uint64_t start = follows ? held_end : offset;
    // A small file comes whole with its head.
    reader->ahead = follows ? wm__min(4 * reader->ahead, reader->most_ahead)
                    : reader->input.size <= WM__SMALL_OBJECT_BYTES ? 2 * WM__SMALL_OBJECT_BYTES
                                                                   : LEAST_FETCH_BYTES;
    end = wm__min(wm__max(end, start + reader->ahead), stored_bytes(&reader->input));
    if (kept)
        memmove(cache->data, cache->data + cache->size - kept, kept);
    wm__resize(cache, kept);
    reader->cache_start = start - kept;
    char *room = wm__reserve(cache, end - start);
    WM__TRY(wm__allocated(room));
    WM__TRY(fetch(&reader->input, start, room, end - start));
    wm__resize(cache, kept + end - start);
    return WM_OK;
}

// Other readers keep other connections busy, so one large request costs the server least. Reads
// that are smaller than it, as those for a GPU are, take their bytes from the cache.
static wm_status read_in_one_request(wm__reader *reader, uint64_t offset, char *to, size_t size) {
    const wm__input *input = &reader->input;
    wm__buffer *cache = &reader->cache;
    if (!cache->size && offset + size == reader->read_until)
        return input->store->read(input, offset, to, size);
    if (!cache->size) {
        const size_t all = reader->read_until - offset;
        WM__TRY(wm__allocated(wm__reserve(cache, all)));
        WM__TRY(input->store->read(input, offset, cache->data, all));
        wm__resize(cache, all);
        reader->cache_start = offset;
    }
    memcpy(to, cache->data + (offset - reader->cache_start), size);
    return WM_OK;
}

static wm_status read_remote(wm__reader *reader, uint64_t offset, char *to, size_t size) {
    if (size && reader->read_until && !reader->cipher)
        return read_in_one_request(reader, offset, to, size);
    if (!size || size > reader->most_ahead)
        return fetch(&reader->input, offset, to, size);
    if (offset < reader->cache_start || offset + size > reader->cache_start + reader->cache.size)
        WM__TRY(fill_cache(reader, offset, offset + size));
    memcpy(to, reader->cache.data + (offset - reader->cache_start), size);
    return WM_OK;
}

// ---- Any file ----

wm_status wm__read_stored(wm__reader *reader, uint64_t offset, char *to, size_t size) {
    const wm__input *input = &reader->input;
    size_t got;
    if (input->memory) {
        memcpy(to, input->memory + offset, size);
        return WM_OK;
    }
    WM__DOING(WM__READING);
    if (input->scratch)
        return wm__scratch_read(input->scratch, offset, to, size);
    if (input->store)
        return read_remote(reader, offset, to, size);
    WM__TRY(wm__read_all(reader->fd, input->path, to, size, offset, &got));
    if (got < size)
        return wm__fail(
            WM_EINPUT, "%s shrank while the job ran, and has no byte %" PRIu64 " now; run it again",
            input->path, offset + got);
    return wm__check_unchanged(input, stored_bytes(input), reader->fd);
}

wm_status wm__reader_read(wm__reader *reader, uint64_t offset, char *to, size_t size) {
    return (reader->cipher ? wm__read_decrypted : wm__read_stored)(reader, offset, to, size);
}

// A file is read to its listed length, even if it has grown since.
static wm_status next_of_file(wm__reader *reader, wm__buffer *to, size_t most) {
    const size_t size = wm__min(most, reader->input.size - reader->taken);
    WM__TRY(wm__reader_read(reader, reader->taken, wm__buffer_end(to), size));
    wm__resize(to, to->size + size);
    reader->has_ended = (reader->taken += size) == reader->input.size;
    return WM_OK;
}

static wm_status next_of_stream(wm__reader *reader, wm__buffer *to, size_t most) {
    WM__DOING(WM__READING);
    while (!*reader->stop) {
        // A named pipe that has had no writer yet reads as empty, but does not poll as ready.
        int ready = reader->input.is_stream
                        ? poll(&(struct pollfd){reader->fd, POLLIN, 0}, 1, STOP_CHECK_MS)
                        : 1;
        ssize_t got = ready > 0 ? read(reader->fd, wm__buffer_end(to), most) : -1;
        if (got >= 0) {
            wm__resize(to, to->size + (size_t)got);
            reader->has_ended = got == 0;
            return !got && reader->download ? wm__end_download(reader->download) : WM_OK;
        }
        if (ready != 0 && errno != EINTR && errno != EAGAIN)
            return wm__fail_errno("read", reader->input.path);
    }
    return wm__fail(WM_ESTOPPED, "the run was stopped");
}

static wm_status next_of_function(wm__reader *reader, wm__buffer *to, size_t most) {
    size_t got;
    WM__TRY(reader->input.read(reader->input.read_context, wm__buffer_end(to), most, &got));
    wm__resize(to, to->size + got);
    reader->has_ended = got == 0;
    return WM_OK;
}

wm_status wm__next_stored(wm__reader *reader, wm__buffer *to, size_t most) {
    WM__TRY(wm__allocated(wm__reserve(to, most)));
    if (reader->input.read)
        return next_of_function(reader, to, most);
    return (reader->is_sequential ? next_of_stream : next_of_file)(reader, to, most);
}

wm_status wm__reader_next(wm__reader *reader, wm__buffer *to, size_t most, bool *ended) {
    if (reader->cipher && reader->is_sequential)
        return wm__next_decrypted(reader, to, ended);
    WM__TRY(wm__next_stored(reader, to, most));
    *ended = reader->has_ended;
    return WM_OK;
}
