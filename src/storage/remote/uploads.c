#include "storage/remote/uploads.h"

#include "base/catalog.h"
#include "base/common.h"
#include "base/files.h"
#include "base/threads.h"

#include <stdlib.h>
#include <string.h>

enum { LEAST_PIECE_BYTES = 5 << 20, USUAL_PIECE_BYTES = 8 << 20 };
#define MOST_PIECE_BYTES (5 * WM__GIB)
// S3 takes 10,000 pieces of a file. A likely one fills a quarter of that.
enum { LIKELY_PIECES = 2500, EQUAL_PIECES = 9000, PIECES_PER_DOUBLING = 50 };
enum { MOST_THREADS = 16 };

typedef struct {
    uint64_t offset, size;
} stretch;

// Bytes that have yet to be sent: first those in the temporary file, and then those held.
typedef struct {
    uint64_t size;
    wm__buffer spooled, held;
} unsent;

typedef struct {
    char *url;
    wm__remote_upload upload; // Its size counts what has been queued.
    unsent rest;
    uint32_t pieces, pieces_over;
    bool is_open, has_begun, is_complete;
} file;

typedef struct piece {
    struct piece *next;
    file *file;
    uint32_t index;
    unsent bytes;
} piece;

struct wm__uploads {
    const wm__object_store *store;
    wm__upload_options options;
    atomic_bool stop;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    wm__catalog files;
    uint64_t held_bytes, queued_bytes, queued_pieces; // Queued until they have been sent.
    size_t next_to_spool;
    wm__scratch *spool;
    uint64_t spool_bytes;
    piece *first, *last;
    wm__thread threads[MOST_THREADS];
    unsigned nthreads;
    wm_status failure;
    char error[WM__ERROR_BYTES];
};

static void unsent_free(unsent *bytes) {
    wm__buffer_free(&bytes->spooled);
    wm__buffer_free(&bytes->held);
    bytes->size = 0;
}

static wm__client client_of(wm__uploads *uploads) {
    return (wm__client){uploads->options.access, &uploads->stop, false};
}

// ---- With the lock held ----

static wm_status note(wm__uploads *uploads, wm_status status) {
    if (status != WM_OK && uploads->failure == WM_OK) {
        uploads->failure = status;
        strcpy(uploads->error, wm_last_error());
        uploads->stop = true;
    }
    pthread_cond_broadcast(&uploads->changed);
    return uploads->failure == WM_OK ? WM_OK : wm__fail(uploads->failure, "%s", uploads->error);
}

static wm_status unlock(wm__uploads *uploads, wm_status status) {
    status = note(uploads, status);
    pthread_mutex_unlock(&uploads->lock);
    return status;
}

static void wait_for_change(wm__uploads *uploads) {
    pthread_cond_wait(&uploads->changed, &uploads->lock);
}

// ---- Sending ----

typedef struct {
    wm__body body;
    wm__scratch *spool;
    const unsent *bytes;
    size_t next;    // The stretch that was read last.
    uint64_t start; // Of that stretch, in the body.
} unsent_body;

static wm_status read_unsent(wm__body *body, uint64_t offset, char *to, size_t size) {
    unsent_body *self = (unsent_body *)body;
    const stretch *stretches = (const stretch *)self->bytes->spooled.data;
    if (offset < self->start)
        self->next = self->start = 0;
    while (size && self->next < WM__LENGTH(self->bytes->spooled, stretch)) {
        const stretch each = stretches[self->next];
        const uint64_t skipped = wm__min(offset - self->start, each.size);
        const size_t part = wm__min(size, each.size - skipped);
        WM__TRY(wm__scratch_read(self->spool, each.offset + skipped, to, part));
        offset += part;
        to += part;
        size -= part;
        self->start += size ? each.size : 0;
        self->next += size > 0;
    }
    if (size)
        memcpy(to, self->bytes->held.data + (offset - self->start), size);
    return WM_OK;
}

// The store signs its bytes before it sends them.
static wm_status send_whole(wm__uploads *uploads, const piece *next, wm__body *body,
                            wm__receipt *receipt) {
    const bool is_held = !next->bytes.spooled.size;
    wm__buffer whole = {0};
    wm_status status = wm__allocated(is_held || wm__reserve(&whole, body->size));
    if (!is_held && status == WM_OK) {
        wm__resize(&whole, body->size);
        status = body->read(body, 0, whole.data, body->size);
    }
    if (status == WM_OK)
        status = uploads->store->send(
            client_of(uploads), &next->file->upload,
            (wm__upload_piece){next->index, is_held ? &next->bytes.held : &whole}, receipt);
    wm__buffer_free(&whole);
    return status;
}

// With the lock held. Pieces are taken in order, so any that this waits for is under way.
static wm_status send_piece(wm__uploads *uploads, piece *next) {
    const wm__object_store *store = uploads->store;
    unsent_body bytes = {{read_unsent, next->bytes.size}, uploads->spool, .bytes = &next->bytes};
    file *to = next->file;
    wm__receipt receipt = {0};
    wm_status status = WM_OK;
    while (next->index && !uploads->stop && !to->has_begun)
        wait_for_change(uploads);
    if (uploads->stop)
        return WM_OK;
    if (!next->index) {
        pthread_mutex_unlock(&uploads->lock);
        status = store->begin ? store->begin(client_of(uploads), &to->upload) : WM_OK;
        pthread_mutex_lock(&uploads->lock);
        to->has_begun = status == WM_OK;
        WM__TRY(note(uploads, status));
    }
    pthread_mutex_unlock(&uploads->lock);
    status = store->create
                 ? store->create(client_of(uploads), to->url, uploads->options.mode, &bytes.body)
                 : send_whole(uploads, next, &bytes.body, &receipt);
    WM__EACH (const stretch, each, next->bytes.spooled)
        wm__scratch_forget(bytes.spool, each->offset, each->size);
    pthread_mutex_lock(&uploads->lock);
    ((wm__receipt *)to->upload.receipts.data)[next->index] = receipt;
    return status;
}

static uint64_t memory_to_send(const wm__uploads *uploads, const unsent *bytes) {
    return uploads->store->create ? wm__max(bytes->held.size, wm__min(bytes->size, WM__MIB))
                                  : bytes->size;
}

static wm_status keep_sending(void *context) {
    wm__uploads *uploads = context;
    pthread_mutex_lock(&uploads->lock);
    for (piece *next; (next = uploads->first) || !uploads->stop;) {
        if (!next) {
            wait_for_change(uploads);
            continue;
        }
        uploads->first = next->next;
        (void)note(uploads, send_piece(uploads, next));
        next->file->pieces_over++;
        uploads->queued_bytes -= memory_to_send(uploads, &next->bytes);
        uploads->queued_pieces--;
        unsent_free(&next->bytes);
        free(next);
    }
    pthread_mutex_unlock(&uploads->lock);
    return WM_OK;
}

// ---- Holding, all with the lock held ----

static wm_status queue_rest(wm__uploads *uploads, file *from) {
    while (!uploads->stop && uploads->queued_pieces &&
           (uploads->queued_bytes + memory_to_send(uploads, &from->rest) >
                uploads->options.memory_bytes / 2 ||
            (from->rest.spooled.size && uploads->queued_pieces >= MOST_THREADS)))
        wait_for_change(uploads);
    WM__TRY(note(uploads, WM_OK));
    if (uploads->nthreads < MOST_THREADS && uploads->nthreads <= uploads->queued_pieces)
        WM__TRY(wm__thread_start(&uploads->threads[uploads->nthreads++], keep_sending, uploads));
    WM__TRY(
        wm__allocated(wm__append(&from->upload.receipts, &(wm__receipt){0}, sizeof(wm__receipt))));
    piece *added = malloc(sizeof *added);
    WM__TRY(wm__allocated(added));
    *added = (piece){NULL, from, from->pieces++, from->rest};
    from->upload.size += from->rest.size;
    from->rest = (unsent){0};
    uploads->held_bytes -= added->bytes.held.size;
    uploads->queued_bytes += memory_to_send(uploads, &added->bytes);
    uploads->queued_pieces++;
    *(uploads->first ? &uploads->last->next : &uploads->first) = added;
    uploads->last = added;
    return note(uploads, WM_OK);
}

static wm_status spool(wm__uploads *uploads, unsent *rest) {
    const stretch place = {uploads->spool_bytes, rest->held.size};
    if (!uploads->spool)
        WM__TRY(wm__scratch_open(uploads->options.temp_dir, uploads->options.is_secret,
                                 &uploads->spool));
    WM__TRY(wm__scratch_write(uploads->spool, rest->held.data, place.size, WM__AT_END));
    uploads->spool_bytes += place.size;
    uploads->held_bytes -= place.size;
    wm__buffer_free(&rest->held);
    return wm__allocated(wm__append(&rest->spooled, &place, sizeof place));
}

// The other files are more likely to have stopped growing.
static wm_status make_room(wm__uploads *uploads, const file *growing) {
    const size_t count = WM__LENGTH(uploads->files.entries, file *);
    for (size_t seen = 0; seen < count && uploads->held_bytes - growing->rest.held.size >
                                              uploads->options.memory_bytes / 4;
         seen++) {
        file *other = ((file **)uploads->files.entries.data)[uploads->next_to_spool++ % count];
        WM__TRY(other != growing && other->rest.held.size ? spool(uploads, &other->rest) : WM_OK);
    }
    return WM_OK;
}

// Cloudflare's R2 takes only pieces of one size. They grow only where a file is about to have too
// many for any store.
static uint64_t size_of_piece(const wm__uploads *uploads, uint32_t index) {
    const wm__upload_options *options = &uploads->options;
    const uint64_t least =
        wm__max(wm__min(options->memory_bytes / 4, USUAL_PIECE_BYTES), LEAST_PIECE_BYTES);
    const uint64_t usual =
        wm__max(least, wm__round_up(options->likely_bytes / LIKELY_PIECES, WM__MIB));
    const unsigned doublings =
        index < EQUAL_PIECES ? 0 : 1 + (index - EQUAL_PIECES) / PIECES_PER_DOUBLING;
    return uploads->store->create
               ? least
               : wm__min(wm__min(usual, MOST_PIECE_BYTES) << wm__min(doublings, 10),
                         MOST_PIECE_BYTES);
}

static wm_status add_bytes(wm__uploads *uploads, file *to, const char *bytes, size_t size) {
    const bool waits_for_end = uploads->store->create;
    to->is_open = true;
    to->upload.url = to->url;
    for (size_t taken; size; bytes += taken, size -= taken) {
        const uint64_t room = size_of_piece(uploads, to->pieces) -
                              (waits_for_end ? to->rest.held.size : to->rest.size);
        taken = wm__min(size, room);
        WM__TRY(wm__allocated(wm__append(&to->rest.held, bytes, taken)));
        to->rest.size += taken;
        uploads->held_bytes += taken;
        if (taken == room)
            WM__TRY(waits_for_end ? spool(uploads, &to->rest) : queue_rest(uploads, to));
    }
    return make_room(uploads, to);
}

static wm_status end_file(wm__uploads *uploads, file *ended) {
    const bool has_more = ended->is_open && (ended->rest.size || !ended->pieces);
    ended->is_open = false;
    return has_more ? queue_rest(uploads, ended) : WM_OK;
}

static void clear_file(file *used) {
    unsent_free(&used->rest);
    wm__buffer_free(&used->upload.id);
    wm__buffer_free(&used->upload.receipts);
    *used = (file){.url = used->url};
}

// ---- What the callers do ----

// NULL after a failure, which `unlock` then gives.
static file *lock_file(wm__uploads *uploads, const char *url) {
    pthread_mutex_lock(&uploads->lock);
    file *found = uploads->stop ? NULL : wm__catalog_entry(&uploads->files, url, sizeof *found);
    return note(uploads, wm__allocated(found)) == WM_OK ? found : NULL;
}

wm_status wm__upload_bytes(wm__uploads *uploads, const char *url, const char *bytes, size_t size) {
    file *to = lock_file(uploads, url);
    return unlock(uploads, to ? add_bytes(uploads, to, bytes, size) : WM_OK);
}

wm_status wm__end_upload(wm__uploads *uploads, const char *url) {
    file *ended = lock_file(uploads, url);
    return unlock(uploads, ended ? end_file(uploads, ended) : WM_OK);
}

wm_status wm__drop_upload(wm__uploads *uploads, const char *url) {
    file *dropped = lock_file(uploads, url);
    while (dropped && dropped->pieces_over < dropped->pieces)
        wait_for_change(uploads);
    if (!dropped || uploads->stop)
        return unlock(uploads, WM_OK);
    const wm__object_store *store = uploads->store;
    wm_status status = !dropped->has_begun ? WM_OK
                       : store->abort      ? store->abort(client_of(uploads), &dropped->upload)
                                           : store->remove(client_of(uploads), url);
    if (status == WM_OK) {
        uploads->held_bytes -= dropped->rest.held.size;
        clear_file(dropped);
    }
    return unlock(uploads, status);
}

wm_status wm__flush_uploads(wm__uploads *uploads) {
    wm_status status = WM_OK;
    pthread_mutex_lock(&uploads->lock);
    WM__EACH (file *, each, uploads->files.entries)
        status = status == WM_OK ? end_file(uploads, *each) : status;
    while (status == WM_OK && uploads->queued_pieces)
        wait_for_change(uploads);
    return unlock(uploads, status);
}

static wm_status settle_file(wm__uploads *uploads, size_t index, bool keeps) {
    file *each = ((file **)uploads->files.entries.data)[index];
    if (!each->has_begun || each->is_complete)
        return WM_OK;
    wm__client client = client_of(uploads);
    if (!keeps)
        return uploads->store->abort((wm__client){client.access, NULL, true}, &each->upload);
    WM__TRY(uploads->store->complete(client, &each->upload));
    each->is_complete = true;
    return WM_OK;
}

static wm_status complete_file(void *uploads, size_t index) {
    return settle_file(uploads, index, true);
}

static wm_status abort_file(void *uploads, size_t index) {
    return settle_file(uploads, index, false);
}

wm_status wm__complete_uploads(wm__uploads *uploads) {
    pthread_mutex_lock(&uploads->lock);
    const size_t count = uploads->stop ? 0 : WM__LENGTH(uploads->files.entries, file *);
    return unlock(uploads, wm__in_parallel(count, MOST_THREADS, complete_file, uploads));
}

static void stop_threads(wm__uploads *uploads) {
    pthread_mutex_lock(&uploads->lock);
    if (!atomic_exchange(&uploads->stop, true)) {
        uploads->failure = WM_ESTOPPED;
        strcpy(uploads->error, "the run was stopped");
    }
    pthread_cond_broadcast(&uploads->changed);
    pthread_mutex_unlock(&uploads->lock);
    for (unsigned i = 0; i < uploads->nthreads; i++)
        wm__thread_join(&uploads->threads[i], WM_OK);
}

// A file system's hidden folder is removed whole.
void wm__abort_uploads(wm__uploads *uploads) {
    stop_threads(uploads);
    const size_t count = uploads->store->rename ? 0 : WM__LENGTH(uploads->files.entries, file *);
    (void)wm__in_parallel(count, MOST_THREADS, abort_file, uploads);
}

wm_status wm__uploads_open(const wm__object_store *store, wm__upload_options options,
                           wm__uploads **uploads) {
    if (!(*uploads = malloc(sizeof **uploads)))
        return wm__fail_memory();
    **uploads = (wm__uploads){store, options, .lock = PTHREAD_MUTEX_INITIALIZER,
                              .changed = PTHREAD_COND_INITIALIZER};
    return WM_OK;
}

void wm__uploads_free(wm__uploads *uploads) {
    if (!uploads)
        return;
    stop_threads(uploads);
    WM__EACH (file *, each, uploads->files.entries)
        clear_file(*each);
    wm__catalog_free(&uploads->files);
    wm__scratch_close(uploads->spool);
    free(uploads);
}
