/* How a flow or a chain resumes. Its main.c cannot be saved, so a rerun runs it from the start.
 *
 * The journal has a hash of each call that does work, and what that call gave. A rerun *replays*
 * those calls: it compares the hashes, and takes the answers from the journal. Where the journal
 * ends, it loads the data and the arrays that were alive, and goes on. All of these do nothing for
 * a run without a checkpoint, and a failure sticks to the flow. */
#ifndef WM_ENGINE_RUN_FLOWS_REPLAY_H
#define WM_ENGINE_RUN_FLOWS_REPLAY_H

#include "engine/checkpoint/journal.h"
#include "engine/checkpoint/pace.h"
#include "engine/run/flows/flow.h"

/* What a save holds: data, or an array. */
typedef struct {
    uint64_t (*bytes)(const void *thing);
    /* On all ranks. `places` says where it lies, and is the same on all. */
    wm_status (*store)(wm__checkpoint *checkpoint, void *thing, wm__buffer *places);
    void (*keep)(wm__checkpoint *checkpoint, const wm__buffer *places);
    wm_status (*load)(wm__checkpoint *checkpoint, const wm__buffer *places, void *thing);
} wm__saved_kind;

typedef struct {
    const wm__saved_kind *kind;
    void *thing;
    uint64_t number; /* Of the call that made it. */
    bool is_stored;  /* As it is now. */
    wm__buffer places;
} wm__saved_thing;

struct wm__replay {
    wm__journal journal;
    wm__pace pace;
    WM__ARRAY(wm__saved_thing) things;
    bool is_replaying, has_replayed;
    bool is_over; /* A step has written output, which a rerun would lack. */
    uint64_t calls, steps, launches;
    uint64_t began;                 /* The latest call. */
    uint64_t polled_at, poll_every; /* Launches ask whether to save only now and then. */
    uint64_t next_poll;
};

/* For the outermost flow, once its checkpoint is open. End it even after a failure. */
wm_status wm__begin_replay(wm_run *run, wm__replay *replay);
wm_status wm__end_replay(wm_run *run, wm_status status);

/* The flow may be NULL. */
bool wm__has_journal(const wm_flow *flow);
bool wm__is_replaying(const wm_flow *flow);

/* Begins a call that does work. True if the work is to be left out. `what` names the call, and
 * `hash` has all that it depends on but `source`, which may be NULL. */
bool wm__replays(wm_flow *flow, const char *what, uint64_t hash, wm_job *source);
/* Writes what the call gave, or in a replay reads it. `bytes` may be NULL on a rank that needs
 * none. */
bool wm__answer(wm_flow *flow, void *bytes, size_t size);
/* The same for any number of bytes. */
bool wm__answer_buffer(wm_flow *flow, wm__buffer *bytes);
/* The same for new data, which a replay makes hollow. From then on, saves hold it. */
bool wm__answer_data(wm_flow *flow, wm_data **data);

/* Saves hold the thing until it is forgotten. */
void wm__add_saved(wm_flow *flow, const wm__saved_kind *kind, void *thing);
/* The same in every run, and on every rank; or 0. */
uint64_t wm__saved_number(const wm_flow *flow, const void *thing);
void wm__note_change(wm_flow *flow, const void *thing);
void wm__forget_saved(wm_flow *flow, const void *thing);
/* At a flow's end. Of data that its main.c has not destroyed, only rank 0 has a handle left. */
void wm__forget_flow(wm_flow *flow);
void wm__stop_saving(wm__replay *replay);
/* Before an array is loaded from a path, or saved to one: see wm__note_file. */
void wm__note_array_file(wm_flow *flow, const char *path, bool is_written);

/* After a step, or a launch: saves if that is due, or ends the replay. For a launch, `finish`
 * waits for all launches. */
bool wm__after_step(wm_flow *flow);
bool wm__after_launch(wm_flow *flow, bool (*finish)(struct wm_queue *queue));

/* wm__get_values, as a call of its own. A failure of that does not stick. */
wm_status wm__get_flow_values(wm_flow *flow, const wm_data *data, void *values, size_t size,
                              uint64_t count);

/* A step's job is replayed as a whole. These stand around its execution. */
bool wm__replays_step(wm_flow *flow, wm_run *step, uint64_t hash, const wm__output_kind *kind);
wm_status wm__answer_step(wm_flow *flow, wm_run *step, bool had_table);

#endif
