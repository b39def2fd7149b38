/* A checkpoint's folder: its lock, and the files that it may hold. */
#ifndef WM_ENGINE_CHECKPOINT_FOLDER_H
#define WM_ENGINE_CHECKPOINT_FOLDER_H

#include "engine/checkpoint/checkpoint.h"

/* Rank 0 makes the folder and locks it. The others only find it. */
wm_status wm__checkpoint_lock_folder(wm__checkpoint *checkpoint, const char *given);
wm_status wm__checkpoint_find_folder(wm__checkpoint *checkpoint, const char *given);
void wm__checkpoint_unlock_folder(wm__checkpoint *checkpoint);
/* Removes the files of runs from number `first` on, and refuses a folder with anything else in it.
 */
wm_status wm__checkpoint_tidy_folder(const wm__checkpoint *checkpoint, unsigned long first);
/* Removes those that the checkpoint does not keep. */
wm_status wm__checkpoint_prune_folder(const wm__checkpoint *checkpoint);
/* A kill leaves the old file `state` or the new one, whole. */
wm_status wm__checkpoint_replace_state(const wm__checkpoint *checkpoint, const wm__buffer *bytes);
/* Fails, saying why the run cannot resume from the folder. */
wm_status wm__checkpoint_refuse(const wm__checkpoint *checkpoint, const char *cause);

#endif
