/* The types of a dataset's keys and values. */
#ifndef WM_ENGINE_DATA_PAIR_TYPE_H
#define WM_ENGINE_DATA_PAIR_TYPE_H

#include "engine/core/job.h"
#include "format/types.h"

typedef struct {
    wm__type key, value; /* The value is unknown if any of its size will do. */
    uint32_t value_bytes;
    wm__buffer fields; /* With an empty value: the wm_value_fields of an array, if known. */
} wm__pair_type;

wm_status wm__read_pair_type(const wm__port *port, wm__pair_type *type);
void wm__pair_type_free(wm__pair_type *type);

/* Refuses pairs whose types are not those of the job's port. */
wm_status wm__check_pair_type(const wm_job *job, const char *name, const wm__pair_type *held,
                              const char *port, const wm__pair_type *wanted);
wm_status wm__check_sequence_types(const wm_job *job, const wm__source *source,
                                   const wm__port *port);

#endif
