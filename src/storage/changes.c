#include "storage/changes.h"

#include "base/files.h"
#include "base/hash.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

// Each place costs a seek, so beside the start and the end there is one for every 8 MiB.
enum { PLACE_BYTES = 4096, MOST_PLACES = 16, BYTES_PER_PLACE = 8 << 20 };
enum { SAMPLE_TRIES = 3, GROWTH_WAITS = 50, GROWTH_WAIT_US = 10000 };

static wm_status hash_sample(const char *path, uint64_t size, int fd, uint64_t *hash,
                             bool *is_parquet) {
    const uint64_t places =
        size <= PLACE_BYTES ? 1 : wm__min(2 + size / BYTES_PER_PLACE, MOST_PLACES);
    const uint64_t wanted = wm__min(size, PLACE_BYTES), last = size - wanted;
    *hash = 0;
    for (uint64_t place = 0; place < places; place++) {
        const uint64_t offset = place + 1 == places ? last : last / (places - 1) * place;
        char bytes[PLACE_BYTES];
        size_t got;
        WM__TRY(wm__read_all(fd, path, bytes, wanted, offset, &got));
        wm__mix(hash, bytes, got);
        *is_parquet |= !offset && wm__starts_like_parquet(bytes, got);
    }
    return WM_OK;
}

// The sample must be of the file as it is listed. One that changes each time is being appended to.
static wm_status sample_and_relist(wm__input *input, int fd) {
    for (int tries = 1;; tries++) {
        struct stat file;
        WM__TRY(hash_sample(input->path, input->size, fd, &input->sample_hash, &input->is_parquet));
        if (fstat(fd, &file) != 0)
            return wm__fail_errno("read", input->path);
        if (file.st_ino != input->inode || wm__nanoseconds(file.st_mtim) == input->modified_ns ||
            tries == SAMPLE_TRIES)
            return WM_OK;
        input->size = (uint64_t)file.st_size;
        input->modified_ns = wm__nanoseconds(file.st_mtim);
        input->changed_ns = wm__nanoseconds(file.st_ctim);
    }
}

// A file that cannot be read is reported, or skipped, when its turn comes.
wm_status wm__sample_file(wm__input *input) {
    const int fd = input->size ? open(input->path, O_RDONLY | O_CLOEXEC | O_NONBLOCK) : -1;
    if (fd < 0)
        return WM_OK;
    const wm_status status = sample_and_relist(input, fd);
    close(fd);
    return status;
}

// A new file may get the number of one that was removed, but it is born after that last changed.
static bool is_replaced(const wm__input *input, int fd, const struct stat *file) {
    struct statx more;
    return file->st_ino != input->inode ||
           (wm__nanoseconds(file->st_ctim) != input->changed_ns &&
            statx(fd, "", AT_EMPTY_PATH, STATX_BTIME, &more) == 0 && more.stx_mask & STATX_BTIME &&
            more.stx_btime.tv_sec * 1000000000 + more.stx_btime.tv_nsec > input->changed_ns);
}

wm_status wm__check_same_file(const wm__input *input, int fd) {
    struct stat file;
    if (fstat(fd, &file) != 0)
        return wm__fail_errno("read", input->path);
    if (is_replaced(input, fd, &file))
        return wm__fail(WM_EINPUT, "%s was replaced while the job ran; run it again", input->path);
    return WM_OK;
}

static wm_status refuse_rewritten(const wm__input *input) {
    return wm__fail(WM_EINPUT, "%s was rewritten while the job ran; run it again", input->path);
}

wm_status wm__check_unchanged(const wm__input *input, uint64_t size, int fd) {
    struct stat file;
    uint64_t hash;
    // An append sets the file's time a moment before its size.
    for (int waits = 0;; waits++) {
        if (fstat(fd, &file) != 0)
            return wm__fail_errno("read", input->path);
        const bool is_written = wm__nanoseconds(file.st_mtim) != input->modified_ns;
        if (!is_written || (uint64_t)file.st_size != size)
            break;
        if (waits == GROWTH_WAITS)
            return refuse_rewritten(input);
        usleep(GROWTH_WAIT_US);
    }
    if ((uint64_t)file.st_size == size && wm__nanoseconds(file.st_ctim) == input->changed_ns)
        return WM_OK;
    WM__TRY(hash_sample(input->path, size, fd, &hash, &(bool){false}));
    return hash == input->sample_hash ? WM_OK : refuse_rewritten(input);
}
