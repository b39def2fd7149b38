/* The right to replace the parts of a folder on S3, which the object _COMMITTING stands for. Its
 * holder rewrites it every few seconds, so that a later run can tell when the holder has died.
 * docs/remote.md has the format. */
#ifndef WM_STORAGE_REMOTE_LEASE_H
#define WM_STORAGE_REMOTE_LEASE_H

#include "storage/remote/store.h"

typedef struct wm__lease wm__lease;

/* These two may leave a lease even if they fail, since a request can succeed unheard. */

/* Fails if another process has it. */
wm_status wm__lease_take(wm__client client, const char *folder, wm__lease **lease);
/* Takes the lease of a holder that has died, waiting as long as it takes to know that. Leaves NULL
 * if there is no lease, and fails if its holder lives. */
wm_status wm__lease_take_over(wm__client client, const char *folder, wm__lease **lease);

/* The number of the copy of the old output, which passes from holder to holder. */
uint64_t wm__lease_backup(const wm__lease *lease);
/* Whether that copy is whole, and the folder's own files may have been changed. */
bool wm__lease_is_replacing(const wm__lease *lease);
wm_status wm__lease_begin_replacing(wm__client client, wm__lease *lease);

/* Before each change, from any thread. Fails if the lease has passed to another process. */
wm_status wm__lease_check(wm__client client, wm__lease *lease);
wm_status wm__lease_release(wm__client client, wm__lease *lease);
/* One that was not released is left to a later run. Accepts NULL. */
void wm__lease_free(wm__lease *lease);

#endif
