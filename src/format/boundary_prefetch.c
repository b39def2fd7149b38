#include "format/boundary_prefetch.h"

#include "base/common.h"
#include "base/threads.h"

// Cuts drift back by up to a record each. Splits that are closer are covered by reading ahead.
enum { GLIMPSE_BYTES = 32 << 10, MOST_DRIFT_BYTES = 24 << 10, LEAST_STRIDE_BYTES = 1 << 20 };
enum { MOST_GLIMPSES = 16 };

static uint64_t end_of(const wm__source *source, size_t index) {
    return wm__min(source->prefetch.first_end + index * source->prefetch.stride,
                   source->input->size);
}

static wm_status fetch_one(void *context, size_t index) {
    const wm__source *source = context;
    wm__reader reader;
    wm_status status = wm__reader_open(&reader, source->input);
    if (status == WM_OK)
        status = wm__reader_read(&reader, end_of(source, index) - GLIMPSE_BYTES,
                                 source->prefetch.text.data + index * GLIMPSE_BYTES, GLIMPSE_BYTES);
    wm__reader_close(&reader);
    return status;
}

// Where long records make the guesses miss, fewer are made.
static wm_status fetch(wm__source *source, uint64_t end, uint64_t stride) {
    wm__boundary_prefetch *all = &source->prefetch;
    const size_t count = wm__min(wm__min(all->used ? 2 * all->used : MOST_GLIMPSES, MOST_GLIMPSES),
                                 1 + wm__divide_up(source->input->size - end, stride));
    all->first_end = end;
    all->stride = stride;
    all->used = 0;
    wm__resize(&all->text, 0);
    WM__TRY(wm__allocated(wm__reserve(&all->text, count * GLIMPSE_BYTES)));
    WM__TRY(wm__in_parallel(count, MOST_GLIMPSES, fetch_one, source));
    wm__resize(&all->text, count * GLIMPSE_BYTES);
    return WM_OK;
}

static bool next_serves(const wm__source *source, uint64_t end) {
    const size_t next = source->prefetch.used;
    return next < source->prefetch.text.size / GLIMPSE_BYTES && end <= end_of(source, next) &&
           end + MOST_DRIFT_BYTES >= end_of(source, next);
}

wm_status wm__prefetch_boundaries(wm__source *source, uint64_t end, uint64_t stride) {
    wm__boundary_prefetch *all = &source->prefetch;
    if (!source->input->store || source->in_order || stride < LEAST_STRIDE_BYTES ||
        end < GLIMPSE_BYTES)
        return WM_OK;
    wm_status status = next_serves(source, end) ? WM_OK : fetch(source, end, stride);
    // Damage is reported when the job gets there, since it may meet another fault first.
    if (status != WM_OK)
        return status == WM_EINPUT ? WM_OK : status;
    wm__resize(&source->window, 0);
    source->window_start = end_of(source, all->used) - GLIMPSE_BYTES;
    return wm__allocated(
        wm__append(&source->window, all->text.data + all->used++ * GLIMPSE_BYTES, GLIMPSE_BYTES));
}
