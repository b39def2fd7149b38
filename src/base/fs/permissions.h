/* Gives a new folder or file the permissions of the one that it replaces, which `shown` names. */
#ifndef WM_BASE_FS_PERMISSIONS_H
#define WM_BASE_FS_PERMISSIONS_H

#include "base/error.h"

/* Only what the files that are made in it inherit: the group and the default ACL. The new folder
 * stays closed to others. */
wm_status wm__copy_inheritance(int from, int to, const char *shown);

/* The group, the ACLs and the mode; and the owner, where this user may give a folder away. */
wm_status wm__copy_permissions(int from, int to, const char *shown);

#endif
