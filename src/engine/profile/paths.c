#include "engine/profile/paths.h"

#include "base/files.h"
#include "base/fs/replace.h"
#include "base/hash.h"
#include "engine/exec/exec.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

static wm_status check_folder(const char *option, const char *path, const char *output) {
    char folder[PATH_MAX];
    WM__TRY(wm__format_path(folder, "%.*s.", (int)(wm__base_name(path) - path), path));
    if (access(folder, F_OK) != 0 || (output && wm__lies_inside(folder, output)))
        return wm__fail(WM_EARGUMENT,
                        "%s cannot write %s; name a file in a folder that exists, outside "
                        "the output",
                        option, path);
    return WM_OK;
}

// Anybody's CSV may look like that of --traffic, so that file carries a hash of its bytes.
#define SIGNATURE "user.warpmill.traffic"

typedef struct {
    const char *option, *path; // The path is NULL if the option is not given.
    const char *start;         // What tells its files from all others, if anything does.
} profile_file;

static profile_file profile_file_of(const wm__exec *exec, wm__profile_file which) {
    const profile_file all[] = {
        [WM__REPORT] = {"--report", exec->settings.report.data, WM__PAGE_START},
        [WM__TRACE] = {"--trace", exec->settings.trace.data, WM__TRACE_START},
        [WM__TRAFFIC] = {"--traffic", exec->settings.traffic.data, NULL}};
    return all[which];
}

static wm_status check_signature(int fd, const char *path, bool *is_ours) {
    wm__buffer text = {0};
    uint64_t signature;
    if (fgetxattr(fd, SIGNATURE, &signature, sizeof signature) != sizeof signature)
        return WM_OK;
    const wm_status status = wm__read_descriptor(fd, path, &text);
    *is_ours = signature == wm__hash(text.data, text.size, 0);
    wm__buffer_free(&text);
    return status;
}

static wm_status check_start(int fd, profile_file file, bool *is_ours) {
    char found[256] = "";
    size_t got;
    WM__TRY(wm__read_all(fd, file.path, found, sizeof found - 1, 0, &got));
    *is_ours = wm__starts_with(found, file.start);
    return WM_OK;
}

// Someone who takes the option for a switch gives it their first input.
static wm_status check_old_file(profile_file file, struct stat *old) {
    if (lstat(file.path, old) != 0) {
        old->st_ino = 0;
        return errno == ENOENT ? WM_OK : wm__fail_errno("look at", file.path);
    }
    bool is_ours = S_ISREG(old->st_mode) && !old->st_size;
    if (S_ISREG(old->st_mode) && !is_ours) {
        const int fd = open(file.path, O_RDONLY | O_CLOEXEC);
        if (fd < 0)
            return wm__fail_errno("open", file.path);
        const wm_status status =
            file.start ? check_start(fd, file, &is_ours) : check_signature(fd, file.path, &is_ours);
        close(fd);
        WM__TRY(status);
    }
    return is_ours ? WM_OK
                   : wm__fail(WM_EARGUMENT,
                              "%s would replace %s, which it did not write; follow it with a new "
                              "file's name",
                              file.option, file.path);
}

typedef struct {
    profile_file file;
    struct stat old;
} replacement;

static wm_status refuse_if_same(void *context, const wm__input *input) {
    const replacement *it = context;
    if (input->inode != it->old.st_ino || input->device != it->old.st_dev)
        return WM_OK;
    return wm__fail(WM_EARGUMENT,
                    "%s would replace %s, which is an input of this job; name another file",
                    it->file.option, it->file.path);
}

wm_status wm__check_profile_files(const wm__exec *exec, const wm__input_list *inputs,
                                  const char *output) {
    for (wm__profile_file which = 0;
         which < WM__PROFILE_FILES && !wm__rank_info_of(exec->comm).rank; which++) {
        replacement it = {.file = profile_file_of(exec, which)};
        if (!it.file.path)
            continue;
        WM__TRY(check_folder(it.file.option, it.file.path, output));
        WM__TRY(check_old_file(it.file, &it.old));
        WM__TRY(it.old.st_ino ? wm__each_input(inputs, refuse_if_same, &it) : WM_OK);
    }
    return WM_OK;
}

wm_status wm__save_profile_file(const wm__exec *exec, wm__profile_file which,
                                const wm__buffer *text) {
    const profile_file file = profile_file_of(exec, which);
    struct stat old;
    WM__TRY(wm__buffer_status(text));
    WM__TRY(check_old_file(file, &old));
    WM__TRY(wm__save_file(file.path, text->data, text->size, false));
    // Where the file system keeps no attributes, the next run only asks for another name.
    const uint64_t signature = wm__hash(text->data, text->size, 0);
    if (!file.start)
        (void)setxattr(file.path, SIGNATURE, &signature, sizeof signature, 0);
    return WM_OK;
}
