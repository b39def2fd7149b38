// The least that a GPU job must do: start CUDA, copy its input files to the GPU, copy its output
// back, write that, and exit. No kernel runs, and the output's bytes mean nothing.
//
// It reads into pinned buffers, since registering mapped files feeds at most 22 GB/s, and mapping
// them while CUDA starts slows that start by more than it saves. It waits for CUDA's exit, since
// leaving that to another process only delays the next job's start.
#include <cuda.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "support.h"

enum {
    BLOCK_BYTES = 4 << 20, // Smaller copies do not fill the link.
    SLOTS_PER_LANE = 2,    // The link moves one block while the thread reads or writes the other.
    DEFAULT_LANES = 16,
    MAX_LANES = 64,
    PAGE_BYTES = 4096,
};

#define CHECK_CUDA(call) check_cuda(call, #call)

typedef struct {
    int file;
    uint64_t offset;
    size_t bytes;
} block;

typedef struct {
    const char *input_folder, *output_folder;
    uint64_t input_bytes, output_bytes;
    unsigned lane_count;
    block *blocks;
    size_t block_count;
    atomic_size_t next_block;
    size_t buffer_bytes; // Of each of the two buffers, which are cut into the lanes' slots.
    char *host_buffer;
    CUdeviceptr device_buffer;
    CUcontext context;
} transfer;

typedef struct {
    char *host;
    CUdeviceptr device;
    CUevent copied;
} slot;

// One thread's stream and memory.
typedef struct {
    transfer *job;
    unsigned number;
    CUstream stream;
    slot slots[SLOTS_PER_LANE];
} lane;

static void check_cuda(CUresult result, const char *call) {
    if (result == CUDA_SUCCESS)
        return;
    const char *reason;
    if (cuGetErrorString(result, &reason) != CUDA_SUCCESS)
        reason = "unknown error";
    die("%s: %s (%d)", call, reason, (int)result);
}

static double now_seconds(void) {
    struct timespec now;
    if (clock_gettime(CLOCK_MONOTONIC, &now) != 0)
        die_of_errno("read", "the clock");
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static size_t block_bytes_at(uint64_t offset, uint64_t total_bytes) {
    return total_bytes - offset < BLOCK_BYTES ? (size_t)(total_bytes - offset) : BLOCK_BYTES;
}

static void add_blocks(transfer *job, int file, uint64_t file_bytes) {
    size_t capacity = job->block_count + file_bytes / BLOCK_BYTES + 1;
    if (!(job->blocks = realloc(job->blocks, capacity * sizeof *job->blocks)))
        die_of_errno("allocate", "memory");
    for (uint64_t offset = 0; offset < file_bytes; offset += BLOCK_BYTES)
        job->blocks[job->block_count++] = (block){file, offset, block_bytes_at(offset, file_bytes)};
    job->input_bytes += file_bytes;
}

static void list_blocks(transfer *job) {
    DIR *folder = opendir(job->input_folder);
    if (!folder)
        die_of_errno("open", job->input_folder);
    for (struct dirent *entry; errno = 0, (entry = readdir(folder));) {
        if (entry->d_name[0] == '.' || entry->d_name[0] == '_') // As a job skips them.
            continue;
        struct stat status;
        int file = openat(dirfd(folder), entry->d_name, O_RDONLY);
        if (file < 0 || fstat(file, &status) != 0)
            die_of_errno("open", entry->d_name);
        add_blocks(job, file, (uint64_t)status.st_size);
    }
    if (errno != 0 || closedir(folder) != 0)
        die_of_errno("list", job->input_folder);
}

// All that needs no GPU, done while CUDA starts.
static void *prepare_host(void *argument) {
    transfer *job = argument;
    list_blocks(job);
    create_folder(job->output_folder);
    for (size_t offset = 0; offset < job->buffer_bytes; offset += PAGE_BYTES)
        job->host_buffer[offset] = 1; // Pages that exist already are quicker to register.
    return NULL;
}

static void start(transfer *job) {
    job->buffer_bytes = (size_t)job->lane_count * SLOTS_PER_LANE * BLOCK_BYTES;
    job->host_buffer = map_huge_pages(job->buffer_bytes);
    pthread_t preparer = start_thread(prepare_host, job);
    CUdevice device;
    CHECK_CUDA(cuInit(0));
    CHECK_CUDA(cuDeviceGet(&device, 0));
    CHECK_CUDA(cuDevicePrimaryCtxRetain(&job->context, device));
    CHECK_CUDA(cuCtxSetCurrent(job->context));
    CHECK_CUDA(cuMemAlloc(&job->device_buffer, job->buffer_bytes));
    join_thread(preparer);
    CHECK_CUDA(cuMemHostRegister(job->host_buffer, job->buffer_bytes, 0));
}

static lane create_lane(transfer *job, unsigned number) {
    lane created = {.job = job, .number = number};
    CHECK_CUDA(cuStreamCreate(&created.stream, CU_STREAM_NON_BLOCKING));
    for (size_t i = 0; i < SLOTS_PER_LANE; i++) {
        size_t offset = (number * SLOTS_PER_LANE + i) * BLOCK_BYTES;
        created.slots[i].host = job->host_buffer + offset;
        created.slots[i].device = job->device_buffer + offset;
        CHECK_CUDA(cuEventCreate(&created.slots[i].copied, CU_EVENT_DISABLE_TIMING));
    }
    return created;
}

static void read_block(const block *source, char *destination) {
    for (size_t done = 0; done < source->bytes;) {
        ssize_t bytes = pread(source->file, destination + done, source->bytes - done,
                              (off_t)(source->offset + done));
        if (bytes < 0)
            die_of_errno("read", "an input file");
        if (bytes == 0)
            die("an input file shrank while it was read");
        done += (size_t)bytes;
    }
}

static void *feed_device(void *argument) {
    lane *self = argument;
    transfer *job = self->job;
    CHECK_CUDA(cuCtxSetCurrent(job->context));
    for (size_t turn = 0, index; (index = atomic_fetch_add(&job->next_block, 1)) < job->block_count;
         turn++) {
        const block *next = &job->blocks[index];
        slot *into = &self->slots[turn % SLOTS_PER_LANE];
        CHECK_CUDA(cuEventSynchronize(into->copied)); // Returns at once if never recorded.
        read_block(next, into->host);
        CHECK_CUDA(cuMemcpyHtoDAsync(into->device, into->host, next->bytes, self->stream));
        CHECK_CUDA(cuEventRecord(into->copied, self->stream));
    }
    CHECK_CUDA(cuStreamSynchronize(self->stream));
    return NULL;
}

static slot *slot_at(lane *self, uint64_t offset) {
    return &self->slots[offset / BLOCK_BYTES % SLOTS_PER_LANE];
}

static void fetch_block(lane *self, uint64_t offset, uint64_t part_bytes) {
    slot *into = slot_at(self, offset);
    size_t bytes = block_bytes_at(offset, part_bytes);
    CHECK_CUDA(cuMemcpyDtoHAsync(into->host, into->device, bytes, self->stream));
    CHECK_CUDA(cuEventRecord(into->copied, self->stream));
}

// Each lane has its own file, because writes to one file do not scale with threads.
static void *write_output(void *argument) {
    lane *self = argument;
    transfer *job = self->job;
    uint64_t part_bytes =
        job->output_bytes / job->lane_count + (self->number < job->output_bytes % job->lane_count);
    if (part_bytes == 0)
        return NULL;
    CHECK_CUDA(cuCtxSetCurrent(job->context));
    fetch_block(self, 0, part_bytes);
    int part = create_part(job->output_folder, self->number, "");
    for (uint64_t offset = 0; offset < part_bytes; offset += BLOCK_BYTES) {
        if (offset + BLOCK_BYTES < part_bytes)
            fetch_block(self, offset + BLOCK_BYTES, part_bytes);
        slot *from = slot_at(self, offset);
        CHECK_CUDA(cuEventSynchronize(from->copied));
        write_part(part, from->host, block_bytes_at(offset, part_bytes));
    }
    close_part(part);
    return NULL;
}

static double time_on_lanes(void *(*function)(void *), lane *lanes, unsigned lane_count) {
    double began = now_seconds();
    pthread_t threads[MAX_LANES];
    for (unsigned i = 0; i < lane_count; i++)
        threads[i] = start_thread(function, &lanes[i]);
    for (unsigned i = 0; i < lane_count; i++)
        join_thread(threads[i]);
    return now_seconds() - began;
}

static unsigned default_lane_count(void) {
    unsigned cores = usable_cores();
    return cores < DEFAULT_LANES ? cores : DEFAULT_LANES;
}

int main(int argc, char **argv) {
    if (argc != 4 && argc != 5) {
        fputs("usage: floor INPUT_FOLDER NEW_OUTPUT_FOLDER OUTPUT_BYTES [THREADS]\n", stderr);
        return 2;
    }
    transfer job = {
        .input_folder = argv[1],
        .output_folder = argv[2],
        .output_bytes = parse_number("OUTPUT_BYTES", argv[3], 0, INT64_MAX),
        .lane_count = argc == 5 ? (unsigned)parse_number("THREADS", argv[4], 1, MAX_LANES)
                                : default_lane_count(),
    };

    if (setenv("CUDA_DEVICE_MAX_CONNECTIONS", "2", 0) != 0) // As `warpmill run` does.
        die_of_errno("set", "a variable");
    double began = now_seconds();
    start(&job);
    lane lanes[MAX_LANES];
    for (unsigned i = 0; i < job.lane_count; i++)
        lanes[i] = create_lane(&job, i);
    double start_seconds = now_seconds() - began;
    double feed_seconds = time_on_lanes(feed_device, lanes, job.lane_count);
    double write_seconds = time_on_lanes(write_output, lanes, job.lane_count);

    if (printf("start %.3f s, feed %.3f s (%.1f GB/s), write %.3f s (%.1f GB/s)\n", start_seconds,
               feed_seconds, (double)job.input_bytes / 1e9 / feed_seconds, write_seconds,
               (double)job.output_bytes / 1e9 / write_seconds) < 0 ||
        fflush(stdout) != 0)
        die_of_errno("write", "standard output");
    _exit(0); // The kernel frees everything; the driver's own teardown would only add to that.
}
