/* Encrypts a checkpoint. The keys come from the first identity, and from a salt that each new start
 * gets. */
#ifndef WM_ENGINE_CHECKPOINT_ENCRYPT_H
#define WM_ENGINE_CHECKPOINT_ENCRYPT_H

#include "engine/checkpoint/checkpoint.h"

/* Derives the key, if the run has an identity. NULL draws a new salt. */
wm_status wm__checkpoint_set_salt(wm__checkpoint *checkpoint, const wm__bits256 *salt);
/* Gives every rank the salt of rank 0. */
wm_status wm__checkpoint_share_salt(wm__checkpoint *checkpoint);

/* Both change the state's bytes in place. Unsealing also takes up the file's salt. */
wm_status wm__checkpoint_seal(const wm__checkpoint *checkpoint, wm__buffer *file);
wm_status wm__checkpoint_unseal(wm__checkpoint *checkpoint, wm__buffer *file);

#endif
