#include "storage/remote/lease.h"

#include "base/files.h"
#include "base/host/host.h"
#include "base/threads.h"
#include "base/trace.h"
#include "storage/remote/listing.h"

#include <limits.h>
#include <stdio.h>
#include <unistd.h>

#define FORMAT(digits)                                                                             \
    "warpmill commit 1\nbackup %" digits "lx\nreplacing %u\nholder %" digits "lx\nrenewals %u\n"   \
    "seconds %u\nmachine %" digits "lx\nprocess %d\n"
enum { FIELDS = 7, MOST_TEXT_BYTES = 512, LOOK_US = 500000, RENEWALS_PER_TERM = 6 };

typedef struct {
    uint64_t backup, holder, machine;
    unsigned is_replacing, renewals;
    unsigned seconds; // It lapses if it is not renewed for so long.
    int process;
} terms;

struct wm__lease {
    wm__access *access;
    const wm__object_store *store;
    char folder[PATH_MAX], url[PATH_MAX];
    wm__thread renewer;
    atomic_bool is_over;

    pthread_mutex_t lock;
    pthread_cond_t ended;
    terms terms;
    uint64_t renewed_ns; // When the last write that succeeded was begun. 0 before the first.
};

static wm_status refuse_busy(const wm__lease *lease) {
    return wm__fail(WM_EOUTPUT,
                    "%s has " WM__COMMIT_MARK ", so another job is replacing its parts; wait for "
                    "that job, or if none is running, remove the folder",
                    lease->folder);
}

// `found->holder` is 0 for an object in any other format.
static wm_status read_terms(wm__client client, const wm__lease *lease, wm__remote_file *object,
                            terms *found) {
    char text[MOST_TEXT_BYTES] = "";
    *found = (terms){0};
    WM__TRY(lease->store->find(client, lease->url, object));
    if (object->kind != WM__FILE || !object->size || object->size >= sizeof text)
        return WM_OK;
    const wm__input input = {lease->url, object->size, .access = client.access,
                             .version = object->version};
    WM__TRY(lease->store->read(&input, 0, text, object->size));
    // NOLINTNEXTLINE(cert-err34-c): a number that is out of range only fails to match.
    if (sscanf(text, FORMAT("16"), &found->backup, &found->is_replacing, &found->holder,
               &found->renewals, &found->seconds, &found->machine, &found->process) != FIELDS)
        found->holder = 0;
    return WM_OK;
}

// `version` is what the object must be, or NULL. With the lock held, once there is a renewer.
static wm_status write_terms(wm__client client, wm__lease *lease, const char *version) {
    terms *own = &lease->terms;
    wm__condition only_if = {version, false};
    char text[MOST_TEXT_BYTES];
    const uint64_t start = wm__now_ns();
    own->renewals++;
    snprintf(text, sizeof text, FORMAT("016"), own->backup, own->is_replacing, own->holder,
             own->renewals, own->seconds, own->machine, own->process);
    WM__TRY(lease->store->put(client, lease->url, text, version ? &only_if : NULL));
    if (version && !only_if.was_met)
        return refuse_busy(lease);
    lease->renewed_ns = start;
    return WM_OK;
}

static bool is_fresh(const wm__lease *lease) {
    return lease->renewed_ns &&
           wm__now_ns() - lease->renewed_ns < lease->terms.seconds * (uint64_t)1e9 / 2;
}

// A write that is late, or may be repeated late, must not undo a takeover.
static wm_status renew(wm__client client, wm__lease *lease) {
    wm__remote_file object;
    terms found;
    WM__TRY(read_terms(client, lease, &object, &found));
    if (found.holder != lease->terms.holder)
        return wm__fail(WM_EOUTPUT, "another job has taken %s over; run this one again",
                        lease->folder);
    return write_terms(client, lease, object.version);
}

// Where a renewal fails, wm__lease_check tries again before anything is changed.
static wm_status keep_renewing(void *context) {
    wm__lease *lease = context;
    pthread_mutex_lock(&lease->lock);
    while (!lease->is_over) {
        const uint64_t due =
            wm__now_ns() + lease->terms.seconds * (uint64_t)1e9 / RENEWALS_PER_TERM;
        const struct timespec until = {(time_t)(due / 1000000000), (long)(due % 1000000000)};
        if (pthread_cond_clockwait(&lease->ended, &lease->lock, CLOCK_MONOTONIC, &until) != 0)
            (void)renew((wm__client){lease->access, &lease->is_over, true}, lease);
    }
    pthread_mutex_unlock(&lease->lock);
    return WM_OK;
}

static wm_status create(wm__client client, const char *folder, wm__lease **made) {
    wm__url url;
    wm__lease *lease = malloc(sizeof *lease);
    *made = lease;
    WM__TRY(wm__allocated(lease));
    *lease = (wm__lease){client.access, .lock = PTHREAD_MUTEX_INITIALIZER,
                         .ended = PTHREAD_COND_INITIALIZER,
                         .terms = {.machine = wm__process_space(), .process = getpid()}};
    WM__TRY(wm__random(&lease->terms.holder, sizeof lease->terms.holder));
    lease->terms.holder |= 1;
    lease->terms.backup = lease->terms.holder;
    WM__TRY(wm__stall_seconds(&lease->terms.seconds));
    WM__TRY(wm__parse_url(folder, &url));
    lease->store = url.store;
    WM__TRY(wm__format_path(lease->folder, "%s", folder));
    return wm__format_path(lease->url, "%s/" WM__COMMIT_MARK, folder);
}

static wm_status claim(wm__client client, wm__lease *lease, const char *version) {
    WM__TRY(write_terms(client, lease, version));
    return wm__thread_start(&lease->renewer, keep_renewing, lease);
}

static wm_status forget_unless_claimed(wm__lease **lease, wm_status status) {
    if (*lease && !(*lease)->terms.renewals) {
        wm__lease_free(*lease);
        *lease = NULL;
    }
    return status;
}

wm_status wm__lease_take(wm__client client, const char *folder, wm__lease **lease) {
    const wm_status status = create(client, folder, lease);
    return forget_unless_claimed(lease, status == WM_OK ? claim(client, *lease, "") : status);
}

static wm_status take_over(wm__client client, wm__lease *lease) {
    wm__remote_file first, latest;
    terms found;
    WM__TRY(read_terms(client, lease, &first, &found));
    if (first.kind == WM__NOTHING)
        return WM_OK;
    if (!found.holder)
        return refuse_busy(lease);
    const uint64_t end = wm__now_ns() + found.seconds * (uint64_t)1e9;
    while (!wm__has_ended(found.machine, found.process) && wm__now_ns() < end) {
        usleep(LOOK_US);
        if (client.stop && *client.stop)
            return wm__fail(WM_ESTOPPED, "the run was stopped");
        WM__TRY(lease->store->find(client, lease->url, &latest));
        if (latest.kind == WM__NOTHING)
            return WM_OK;
        if (strcmp(latest.version, first.version) != 0)
            return refuse_busy(lease);
    }
    lease->terms.backup = found.backup;
    lease->terms.is_replacing = found.is_replacing;
    return claim(client, lease, first.version);
}

wm_status wm__lease_take_over(wm__client client, const char *folder, wm__lease **lease) {
    const wm_status status = create(client, folder, lease);
    return forget_unless_claimed(lease, status == WM_OK ? take_over(client, *lease) : status);
}

uint64_t wm__lease_backup(const wm__lease *lease) {
    return lease->terms.backup;
}

bool wm__lease_is_replacing(const wm__lease *lease) {
    return lease->terms.is_replacing;
}

wm_status wm__lease_begin_replacing(wm__client client, wm__lease *lease) {
    pthread_mutex_lock(&lease->lock);
    lease->terms.is_replacing = true;
    const wm_status status =
        is_fresh(lease) ? write_terms(client, lease, NULL) : renew(client, lease);
    pthread_mutex_unlock(&lease->lock);
    return status;
}

wm_status wm__lease_check(wm__client client, wm__lease *lease) {
    pthread_mutex_lock(&lease->lock);
    const wm_status status = is_fresh(lease) ? WM_OK : renew(client, lease);
    pthread_mutex_unlock(&lease->lock);
    return status;
}

static void stop_renewing(wm__lease *lease) {
    lease->is_over = true;
    pthread_mutex_lock(&lease->lock);
    pthread_cond_broadcast(&lease->ended);
    pthread_mutex_unlock(&lease->lock);
    wm__thread_join(&lease->renewer, WM_OK);
}

// A removal that fails may have happened, so the lease is not taken for granted afterwards.
wm_status wm__lease_release(wm__client client, wm__lease *lease) {
    stop_renewing(lease);
    WM__TRY(wm__lease_check(client, lease));
    lease->renewed_ns = 0;
    return lease->store->remove(client, lease->url);
}

void wm__lease_free(wm__lease *lease) {
    if (lease)
        stop_renewing(lease);
    free(lease);
}
