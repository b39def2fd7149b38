#include "base/fs/permissions.h"

#include <errno.h>
#include <linux/limits.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#define ACCESS_ACL "system.posix_acl_access"
#define DEFAULT_ACL "system.posix_acl_default"
#define NFS_ACL "system.nfs4_acl"

static bool lacks_attribute(void) {
    return errno == ENODATA || errno == ENOTSUP;
}

// Where the old folder has no such ACL, one that the new folder has inherited goes.
static wm_status copy_acl(int from, int to, const char *name, const char *shown) {
    char acl[XATTR_SIZE_MAX];
    const ssize_t size = fgetxattr(from, name, acl, sizeof acl);
    if (size < 0 && !lacks_attribute())
        return wm__fail_errno("read the ACL of", shown);
    if (size >= 0 ? fsetxattr(to, name, acl, (size_t)size, 0) != 0
                  : fgetxattr(to, name, NULL, 0) >= 0 && fremovexattr(to, name) != 0)
        return wm__fail_errno("keep the ACL of", shown);
    return WM_OK;
}

static wm_status copy_group(int from, int to, const char *shown, struct stat *old) {
    struct stat new;
    if (fstat(from, old) != 0 || fstat(to, &new) != 0)
        return wm__fail_errno("look at", shown);
    if (new.st_gid == old->st_gid || fchown(to, (uid_t)-1, old->st_gid) == 0)
        return WM_OK;
    if (errno != EPERM && errno != EINVAL)
        return wm__fail_errno("keep the group of", shown);
    const bool group_is_like_others = (old->st_mode & S_IRWXG) >> 3 == (old->st_mode & S_IRWXO);
    if (group_is_like_others && fgetxattr(from, ACCESS_ACL, NULL, 0) < 0)
        return WM_OK;
    return wm__fail(
        WM_EOUTPUT,
        "will not overwrite %s: you are not in its group %u, so what replaces it would be "
        "open to other people; change its group, or remove it yourself",
        shown, (unsigned)old->st_gid);
}

// Some file systems give all folders one mode, and refuse to change it.
static wm_status set_mode(int folder, mode_t mode, mode_t old_mode, const char *shown) {
    struct stat now;
    if (fchmod(folder, mode) == 0)
        return WM_OK;
    const wm_status status = wm__fail_errno("keep the mode of", shown);
    return fstat(folder, &now) == 0 && now.st_mode == old_mode ? WM_OK : status;
}

wm_status wm__copy_inheritance(int from, int to, const char *shown) {
    struct stat old;
    WM__TRY(copy_group(from, to, shown, &old));
    WM__TRY(copy_acl(from, to, DEFAULT_ACL, shown));
    WM__TRY(set_mode(to, S_ISGID | S_IRWXU, old.st_mode, shown));
    // One ACL holds both what is allowed and what is inherited there.
    return copy_acl(from, to, NFS_ACL, shown);
}

wm_status wm__copy_permissions(int from, int to, const char *shown) {
    struct stat old;
    WM__TRY(copy_group(from, to, shown, &old));
    WM__TRY(copy_acl(from, to, DEFAULT_ACL, shown));
    WM__TRY(copy_acl(from, to, ACCESS_ACL, shown));
    WM__TRY(set_mode(to, old.st_mode & ALLPERMS, old.st_mode, shown));
    WM__TRY(copy_acl(from, to, NFS_ACL, shown));
    if (old.st_uid != geteuid() && fchown(to, old.st_uid, (gid_t)-1) != 0 && errno != EPERM &&
        errno != EINVAL)
        return wm__fail_errno("keep the owner of", shown);
    return WM_OK;
}
