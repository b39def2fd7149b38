/* Turns text or arrays into pairs and back, with built-in jobs. */
#ifndef WM_ENGINE_RUN_CONVERSIONS_H
#define WM_ENGINE_RUN_CONVERSIONS_H

#include "engine/data/pair_type.h"

/* Pairs must have the port's types, but an array is replaced by one that has. Text gets them, in
 * its `parsed`. */
wm_status wm__fit_to_port(wm_run *run, wm_data **data, const wm__port *port);
/* Replaces pairs by their text. */
wm_status wm__print_dataset(wm_run *run, wm_data **data);
/* Replaces a step's text by one without escapes. */
wm_status wm__unescape_text(wm_run *run, wm_data **text);
/* The job that turns such pairs into text, or text into such pairs. */
wm_status wm__copying_job(wm_engine *engine, const wm__pair_type *type, bool sorts,
                          const char *shown, wm_job **job);
/* Sorts pairs by value, the largest first. */
wm_status wm__ordering_job(wm_engine *engine, const wm__pair_type *type, wm_job **job);
/* The one that turns lines of side data into pairs. */
wm_status wm__parsing_job(wm_engine *engine, const wm__pair_type *type, bool reads_table,
                          wm_job **job);

#endif
