/* The engine's kernels that are the same for every job. Each is a function of an index, written
 * once: the CPU back end compiles it as C and loops over it, and the CUDA back end as a kernel. */
#ifndef WM_BACKEND_KERNELS_H
#define WM_BACKEND_KERNELS_H

#include "backend/kernels/arrays.h"
#include "backend/kernels/calls.h"
#include "backend/kernels/crc.h"
#include "backend/kernels/groups.h"
#include "backend/kernels/gzip.h"
#include "backend/kernels/logs.h"
#include "backend/kernels/lookups.h"
#include "backend/kernels/messages.h"
#include "backend/kernels/quotes.h"
#include "backend/kernels/records.h"
#include "backend/kernels/tables.h"
#include "backend/kernels/ties.h"

// clang-format off
/* With the size of a GPU's team. */
#define WM__TEAM_KERNELS(X) \
    X(guess_blocks, 128) X(inflate_chunks, WM__QUEUED_MATCHES) X(pass_windows, 1024)
#define WM__KERNELS(X) \
    X(mark_lines) X(list_lines) X(weigh_quotes) X(unmark_quoted) X(join_lines) \
    X(measure_records) X(write_markers) X(resolve_markers) X(sum_crc) \
    X(arrange_text) X(arrange_pairs) X(measure_pairs) \
    X(place_pairs) X(index_pairs) X(fill_message) \
    X(move_slots) X(measure_slots) X(drain_slots) \
    X(fill_elements) X(combine_elements) X(pack_rows) X(unpack_rows) \
    X(sample_log) X(sample_batches) X(bound_batches) X(gather_batches) \
    X(mark_groups) X(list_groups) \
    X(list_long_calls) X(set_counts) \
    X(find_common) X(skip_common) X(mark_ties) X(take_ties) X(return_ties) \
    X(merge_halves)
// clang-format on

#define WM__KERNEL_ID(name) wm__kernel_##name,
#define WM__TEAM_KERNEL_ID(name, size) WM__KERNEL_ID(name)
typedef enum { WM__TEAM_KERNELS(WM__TEAM_KERNEL_ID) WM__KERNELS(WM__KERNEL_ID) } wm__kernel;
/* This one and those after it are parts of a sort. */
#define WM__FIRST_SORT_KERNEL wm__kernel_find_common

#endif
