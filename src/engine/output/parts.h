/* Shares the output among numbered parts, and decides where one part ends and the next begins. */
#ifndef WM_ENGINE_OUTPUT_PARTS_H
#define WM_ENGINE_OUTPUT_PARTS_H

#include "engine/output/kinds.h"

/* With --reducers and a folder, each part is a series. Otherwise there is one. */
wm_status wm__parts_init(wm__run_output *output);
uint32_t wm__series_of(const wm__run_output *output, uint32_t part);
/* With --reducers, the first part of a rank. */
uint32_t wm__first_part_of(const wm__exec *exec, unsigned rank);
/* The block of what this rank prints after the shuffle. */
uint32_t wm__first_block(const wm__exec *exec);
/* Whether the engine decides where parts end. */
bool wm__cuts_parts(const wm__run_output *output);

/* These are for the worker whose turn it is in the series. */
/* Begins a new part if the block is a new one, or if `may_cut` and the part is full. */
void wm__choose_part(wm__run_output *output, wm__part_series *own, uint32_t block, bool may_cut);
/* A file starts with the encoding's header. */
wm_status wm__append_encoded(wm__run_output *output, wm__part_series *own,
                             const wm__encoded *piece);
/* Whether each file ends with something, after which nothing can be added. */
bool wm__has_footers(const wm__run_output *output);
/* For text that is written at an offset. */
bool wm__needs_header(const wm__run_output *output, const wm__part_series *own);
/* Nothing more will be appended to it. Writes any footer. */
wm_status wm__end_part(wm__run_output *output, uint32_t part);

/* Creates the parts that got no text. */
wm_status wm__parts_finish(wm__run_output *output);
/* The same for rank 0, if no rank has written a first part. `is_claimed` if one has its number. */
wm_status wm__ensure_first_part(wm__run_output *output, bool is_claimed);

#endif
