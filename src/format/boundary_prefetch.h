/* Each cut of a file depends on the one before, and a remote look costs a round trip. Cuts fall
 * just short of whole splits apart, though, so the text before several is fetched side by side. */
#ifndef WM_FORMAT_BOUNDARY_PREFETCH_H
#define WM_FORMAT_BOUNDARY_PREFETCH_H

#include "format/source.h"

/* Prepares for a look back from `end`, and for others about every `stride` bytes after it. This
 * changes no result. */
wm_status wm__prefetch_boundaries(wm__source *source, uint64_t end, uint64_t stride);

#endif
