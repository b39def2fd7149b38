/* The verbs of `hadoop fs`. Scripts read their output and their messages, so those are Hadoop's. */
#include "base/common.h"
#include "base/files.h"
#include "base/for_command.h"
#include "hadoop/fs/files.h"
#include "hadoop/paths.h"
#include "storage/listing.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MOST_DEPTH = 64 };

typedef struct {
    wm__access access;
    const char *file_system; // From -fs or -D; or NULL.
    int fd;
    const char *verb;
    char flags[16]; // A letter for each that was given.
    const char *const *names;
    size_t count;

    const char *typed; // The name at work, and what that became.
    wm__buffer path;
    unsigned depth;
    uint64_t bytes;
    wm__strings sources;
    const char *to;
    wm__buffer missing; // A line for each name that matched nothing.
} command;

static bool has(const command *given, char flag) {
    return strchr(given->flags, flag);
}

static wm_status refuse(wm_status status, const char *path, const char *cause) {
    return wm__fail(status, "`%.*s': %s", wm__shown_bytes(path), path, cause);
}

#define MISSING "No such file or directory"

// A bare name is on the default file system, unless the verb says that it is local.
static wm_status locate(command *given, const char *name, bool is_local, wm__buffer *path) {
    wm__resize(path, 0);
    if (!*name)
        return wm__fail(WM_EARGUMENT, "a path is empty; name one");
    if (is_local || wm__local_path(name) != name)
        wm__appendf(path, "%s", wm__local_path(name));
    else
        WM__TRY(wm__qualify_path(&given->access, given->file_system, name, path));
    if (wm__is_link(wm__buffer_text(path)))
        return refuse(WM_EARGUMENT, path->data, "Is a web address; read it with `warpmill cat`");
    // A local link would be followed with a slash after it.
    while (!wm__is_url(wm__buffer_text(path)) && path->size > 1 &&
           path->data[path->size - 1] == '/')
        wm__resize(path, path->size - 1);
    return wm__buffer_status(path);
}

// As in Hadoop, a name that is missing does not keep the verb from the others.
static wm_status each_named(command *given, size_t count, bool is_local, wm__visit_file *visit) {
    for (size_t i = 0, found; i < count; i++) {
        WM__TRY(locate(given, given->typed = given->names[i], is_local, &given->path));
        WM__TRY(wm__each_match(&given->access, given->path.data, visit, given, &found));
        if (found || (has(given, 'f') && !given->to))
            continue;
        if (given->missing.size)
            wm__appendf(&given->missing, "\n%s: ", given->verb);
        wm__appendf(&given->missing, "`%s': " MISSING, given->typed);
    }
    return wm__buffer_status(&given->missing);
}

static wm_status refuse_missing(const command *given) {
    return given->missing.size ? wm__fail(WM_EINPUT, "%s", given->missing.data) : WM_OK;
}

static wm_status each_inside(command *given, const wm__file *folder, wm__visit_file *visit) {
    if (given->depth == MOST_DEPTH)
        return refuse(WM_EINPUT, folder->path, "lies over 64 folders deep; is a link in a loop?");
    given->depth++;
    const wm_status status = wm__each_child(&given->access, folder->path, visit, given);
    given->depth--;
    return status;
}

// ---- Looking ----

// Ends the line with the path, spelled as it was typed, and prints it.
static wm_status print_line(const command *given, wm__buffer *line, const char *path) {
    const size_t typed = strlen(given->typed), whole = given->path.size;
    const char *local = wm__local_path(given->typed);
    if (local != given->typed)
        wm__append(line, given->typed, (size_t)(local - given->typed));
    else if (whole > typed && strcmp(given->path.data + whole - typed, given->typed) == 0)
        path += wm__min(whole - typed, strlen(path));
    wm__appendf(line, "%s\n", path);
    wm_status status = wm__buffer_status(line);
    if (status == WM_OK)
        status = wm__write_all(given->fd, "the output", line->data, line->size, WM__AT_END);
    wm__buffer_free(line);
    return status;
}

static wm_status list_entry(void *context, const wm__file *file) {
    command *given = context;
    const bool is_folder = file->entry.kind == WM__FOLDER;
    const unsigned mode = file->entry.mode ? file->entry.mode : is_folder ? 0777 : 0666;
    char bits[] = "drwxrwxrwx", when[32] = "1970-01-01 00:00";
    wm__buffer line = {0};
    struct tm parts;
    for (unsigned i = 0; i < 10; i++)
        bits[i] = (char)((mode | is_folder << 9) >> (9 - i) & 1 ? bits[i] : '-');
    if (localtime_r(&(time_t){file->entry.modified}, &parts))
        strftime(when, sizeof when, "%Y-%m-%d %H:%M", &parts);
    if (!has(given, 'C'))
        wm__appendf(&line, "%s   %c - - %10" PRIu64 " %s ", bits, is_folder ? '-' : '1',
                    file->entry.size, when);
    WM__TRY(print_line(given, &line, file->path));
    return is_folder && has(given, 'R') && !has(given, 'd') ? each_inside(given, file, list_entry)
                                                            : WM_OK;
}

static wm_status count_entry(void *context, const wm__file *file) {
    (void)file;
    ((command *)context)->bytes++;
    return WM_OK;
}

static wm_status list_match(void *context, const wm__file *file) {
    command *given = context;
    if (file->entry.kind != WM__FOLDER || has(given, 'd'))
        return list_entry(given, file);
    given->bytes = 0;
    WM__TRY(has(given, 'R') || has(given, 'C') ? WM_OK : each_inside(given, file, count_entry));
    char found[64];
    const int size = snprintf(found, sizeof found, "Found %" PRIu64 " items\n", given->bytes);
    WM__TRY(
        wm__write_all(given->fd, "the output", found, given->bytes ? (size_t)size : 0, WM__AT_END));
    return each_inside(given, file, list_entry);
}

static wm_status list(command *given) {
    return each_named(given, given->count, false, list_match);
}

static wm_status add_size(void *context, const wm__file *file) {
    command *given = context;
    given->bytes += file->entry.kind == WM__FOLDER ? 0 : file->entry.size;
    return file->entry.kind == WM__FOLDER ? each_inside(given, file, add_size) : WM_OK;
}

static wm_status print_size(void *context, const wm__file *file) {
    command *given = context;
    wm__buffer line = {0};
    if (file->entry.kind == WM__FOLDER && !given->depth && !has(given, 's'))
        return each_inside(given, file, print_size);
    given->bytes = 0;
    WM__TRY(add_size(given, file));
    wm__appendf(&line, "%" PRIu64 "  %" PRIu64 "  ", given->bytes, given->bytes);
    return print_line(given, &line, file->path);
}

static wm_status measure(command *given) {
    return each_named(given, given->count, false, print_size);
}

static wm_status test_match(void *context, const wm__file *file) {
    command *given = context;
    const bool is_folder = file->entry.kind == WM__FOLDER;
    const bool holds = has(given, 'd')   ? is_folder
                       : has(given, 'f') ? !is_folder
                       : has(given, 's') ? file->entry.size > 0
                                         : !has(given, 'z') || !file->entry.size;
    given->bytes += holds;
    return WM_OK;
}

// That the answer is no is the one failure without a message.
static wm_status test(command *given) {
    size_t found;
    if (strlen(given->flags) != 1)
        return wm__fail(WM_EARGUMENT, "give one of -e, -d, -f, -s and -z");
    WM__TRY(locate(given, *given->names, false, &given->path));
    WM__TRY(wm__each_match(&given->access, given->path.data, test_match, given, &found));
    return found && given->bytes == found ? WM_OK : wm__fail(WM_EINPUT, "%s", "");
}

// ---- Reading and copying ----

static wm_status add_source(void *context, const wm__file *file) {
    return file->entry.kind == WM__FOLDER
               ? refuse(WM_EINPUT, file->path, "Is a directory")
               : wm__add_string(&((command *)context)->sources, file->path);
}

static wm_status cat(command *given) {
    WM__TRY(each_named(given, given->count, false, add_source));
    return wm__print_files(&given->access, &given->sources, false, given->fd);
}

static wm_status text(command *given) {
    WM__TRY(each_named(given, given->count, false, add_source));
    return wm__print_files(&given->access, &given->sources, true, given->fd);
}

// Hadoop's own sums lie beside a local file, and it lists none.
static bool is_checksum(const char *path) {
    const char *name = wm__base_name(path), *suffix = strrchr(name, '.');
    return *name == '.' && strcmp(suffix, ".crc") == 0;
}

static wm_status add_to_merge(void *context, const wm__file *file) {
    command *given = context;
    if (file->entry.kind == WM__FOLDER)
        return given->depth ? WM_OK : each_inside(given, file, add_to_merge);
    return is_checksum(file->path) || (has(given, 's') && !file->entry.size)
               ? WM_OK
               : wm__add_string(&given->sources, file->path);
}

static wm_status merge(command *given) {
    const char *to = wm__local_path(given->names[given->count - 1]);
    if (wm__is_url(to))
        return refuse(WM_EARGUMENT, to, "Is not local; merge into a local file, and -put that");
    WM__TRY(each_named(given, given->count - 1, false, add_to_merge));
    WM__TRY(refuse_missing(given));
    return wm__join_files(&given->access, &given->sources, has(given, 'n') ? "\n" : "", to);
}

static wm_status copy_match(void *context, const wm__file *file);

static wm_status copy_to(command *given, const wm__file *file, const char *to) {
    const char *outer = given->to;
    wm__file old;
    WM__TRY(wm__find_file(&given->access, to, &old));
    const bool is_folder = file->entry.kind == WM__FOLDER;
    if (old.entry.kind != WM__NOTHING &&
        (is_folder != (old.entry.kind == WM__FOLDER) || !(is_folder || has(given, 'f'))))
        return refuse(WM_EOUTPUT, to, "File exists");
    if (!is_folder) {
        char *path = (char *)file->path;
        return wm__join_files(&given->access, &(wm__strings){{(char *)&path, .size = sizeof path}},
                              "", to);
    }
    if (wm__is_url(to) == wm__is_url(file->path) && wm__lies_inside(to, file->path))
        return refuse(WM_EOUTPUT, to, "lies inside the folder to copy");
    WM__TRY(wm__make_folder(&given->access, to));
    given->to = to;
    const wm_status status = each_inside(given, file, copy_match);
    given->to = outer;
    return status;
}

static wm_status copy_match(void *context, const wm__file *file) {
    command *given = context;
    char to[PATH_MAX];
    if (given->depth && is_checksum(file->path))
        return WM_OK;
    WM__TRY(wm__format_path(to, "%s%s%s", given->to, *wm__base_name(given->to) ? "/" : "",
                            wm__base_name(file->path)));
    return copy_to(given, file, to);
}

static wm_status copy_as(void *context, const wm__file *file) {
    return copy_to(context, file, ((command *)context)->to);
}

static wm_status copy_all(command *given, bool is_from_local, const char *to) {
    const size_t count = wm__max(given->count, 2) - 1;
    wm__file folder;
    given->to = to;
    if (count == 1 && strcmp(*given->names, "-") == 0)
        return copy_to(given, &(wm__file){"-", .entry.kind = WM__FILE}, to);
    WM__TRY(wm__find_file(&given->access, to, &folder));
    if (folder.entry.kind == WM__FOLDER)
        return each_named(given, count, is_from_local, copy_match);
    WM__TRY(each_named(given, count, is_from_local, count_entry));
    WM__TRY(refuse_missing(given));
    if (given->bytes > 1 || !*wm__base_name(to))
        return refuse(WM_EOUTPUT, to, folder.entry.kind ? "Is not a directory" : MISSING);
    return each_named(given, count, is_from_local, copy_as);
}

static wm_status copy_between(command *given, bool is_from_local, bool is_to_local) {
    wm__buffer to = {0};
    const char *name = given->count > 1 ? given->names[given->count - 1] : ".";
    wm_status status = locate(given, name, is_to_local, &to);
    if (status == WM_OK && !*wm__base_name(name) && *wm__base_name(to.data))
        status = wm__allocated(wm__append(&to, "/", 1));
    if (status == WM_OK)
        status = copy_all(given, is_from_local, to.data);
    wm__buffer_free(&to);
    return status;
}

static wm_status put(command *given) {
    return copy_between(given, true, false);
}

static wm_status get(command *given) {
    return copy_between(given, false, true);
}

static wm_status copy(command *given) {
    return copy_between(given, false, false);
}

// ---- Making and removing ----

static wm_status make_folders(command *given) {
    for (size_t i = 0; i < given->count; i++) {
        wm__file old;
        WM__TRY(locate(given, given->names[i], false, &given->path));
        WM__TRY(wm__find_file(&given->access, given->path.data, &old));
        if (old.entry.kind != WM__NOTHING && (old.entry.kind != WM__FOLDER || !has(given, 'p')))
            return refuse(WM_EOUTPUT, given->names[i], "File exists");
        WM__TRY(old.entry.kind ? WM_OK : wm__make_folder(&given->access, old.path));
    }
    return WM_OK;
}

static wm_status touch(command *given) {
    for (size_t i = 0; i < given->count; i++) {
        wm__file old;
        WM__TRY(locate(given, given->names[i], false, &given->path));
        WM__TRY(wm__find_file(&given->access, given->path.data, &old));
        if (old.entry.kind == WM__FOLDER || old.entry.size)
            return refuse(WM_EOUTPUT, given->names[i], "Not a zero-length file");
        WM__TRY(wm__join_files(&given->access, &given->sources, "", old.path));
    }
    return WM_OK;
}

static bool is_root(const char *path) {
    const char *rest = wm__is_url(path) ? strstr(path, "://") + 3 : path;
    rest += rest == path ? 0 : strcspn(rest, "/");
    return !rest[strspn(rest, "/.")];
}

static wm_status remove_match(void *context, const wm__file *file) {
    command *given = context;
    const char *name = wm__base_name(file->path);
    wm__buffer line = {0};
    if (file->entry.kind == WM__FOLDER && !has(given, 'r') && !has(given, 'R'))
        return refuse(WM_EOUTPUT, given->typed, "Is a directory");
    if (file->entry.kind == WM__FOLDER && (is_root(file->path) || strcmp(given->typed, ".") == 0 ||
                                           strcmp(name, ".") == 0 || strcmp(name, "..") == 0))
        return refuse(WM_EOUTPUT, given->typed, "Is a root, or . or ..; name what it holds");
    WM__TRY(wm__remove_file(&given->access, file));
    wm__appendf(&line, "Deleted ");
    return print_line(given, &line, file->path);
}

static wm_status remove_all(command *given) {
    return each_named(given, given->count, false, remove_match);
}

// ---- The command line ----

typedef struct {
    const char *name;
    wm_status (*run)(command *given);
    const char *flags; // Each with a space after it.
    size_t least_names;
} verb;

static const verb verbs[] = {
    {"-ls", list, "-R -d -C ", 0},
    {"-du", measure, "-s ", 0},
    {"-test", test, "-e -d -f -s -z ", 1},
    {"-cat", cat, "", 1},
    {"-text", text, "", 1},
    {"-put", put, "-f ", 1},
    {"-copyFromLocal", put, "-f ", 1},
    {"-get", get, "-f ", 1},
    {"-copyToLocal", get, "-f ", 1},
    {"-cp", copy, "-f ", 2},
    {"-getmerge", merge, "-nl -skip-empty-file ", 2},
    {"-mkdir", make_folders, "-p ", 1},
    {"-touchz", touch, "", 1},
    {"-rm", remove_all, "-r -R -f -skipTrash ", 1},
};

static bool takes(const verb *which, const char *flag) {
    const size_t size = strlen(flag);
    for (const char *at = which->flags; *at; at = strchr(at, ' ') + 1)
        if (strncmp(at, flag, size) == 0 && at[size] == ' ')
            return true;
    return false;
}

static wm_status run_verb(command *given, const verb *which, const char *const *args) {
    static const char *const here[] = {".", NULL};
    for (; *args && **args == '-' && (*args)[1] && strcmp(*args, "--") != 0; args++) {
        if (!takes(which, *args))
            return wm__fail(WM_EARGUMENT, "Illegal option %s; it takes %s", *args,
                            *which->flags ? which->flags : "none");
        if (!has(given, (*args)[1]))
            *strchr(given->flags, '\0') = (*args)[1];
    }
    args += *args && strcmp(*args, "--") == 0;
    given->names = *args || which->least_names ? args : here;
    while (given->names[given->count])
        given->count++;
    if (given->count < which->least_names)
        return wm__fail(WM_EARGUMENT, "Not enough arguments: expected %zu", which->least_names);
    WM__TRY(which->run(given));
    return refuse_missing(given);
}

// Of Hadoop's settings, only the default file system means something here.
static wm_status take_settings(command *given, const char *const **args) {
    for (const char *flag;
         (flag = **args) && (wm__starts_with(flag, "-D") || strcmp(flag, "-fs") == 0);) {
        const char *value = flag[1] == 'D' && flag[2] ? flag + 2 : *++*args;
        if (!value)
            return wm__fail(WM_EARGUMENT, "%s needs a value", flag);
        if (flag[1] == 'f' || wm__take_prefix(&value, "fs.defaultFS=") ||
            wm__take_prefix(&value, "fs.default.name="))
            given->file_system = value;
        else if (wm__starts_with(value, "fs.s3a."))
            return wm__fail(WM_EARGUMENT,
                            "cannot honour -D %.*s; see docs/remote.md for S3's settings",
                            (int)strcspn(value, "="), value);
        ++*args;
    }
    return WM_OK;
}

static wm_status run_command(command *given, const char *const *args) {
    WM__TRY(take_settings(given, &args));
    if (*args && strcmp(*args, "-conf") == 0)
        return wm__fail(WM_EARGUMENT, "fs takes no -conf; give -fs URL, or hadoop --config FOLDER");
    for (const verb *which = verbs; *args && which < verbs + WM__COUNT(verbs); which++) {
        if (strcmp(which->name, *args) != 0)
            continue;
        given->verb = which->name + 1;
        const wm_status status = run_verb(given, which, args + 1);
        return status == WM_OK || !*wm_last_error()
                   ? status
                   : wm__fail(status, "%s: %s", given->verb, wm_last_error());
    }
    return wm__fail(WM_EARGUMENT,
                    "%s: Unknown command; there are -ls, -du, -test, -cat, -text, -put, -get, -cp, "
                    "-getmerge, -mkdir, -touchz and -rm",
                    *args ? *args : "fs");
}

wm_status wm__hadoop_fs(const char *const *args, int fd) {
    static const atomic_bool never;
    command given = {WM__ACCESS_INITIALIZER(&never), .fd = fd};
    const wm_status status = run_command(&given, args);
    wm__buffer_free(&given.path);
    wm__buffer_free(&given.missing);
    wm__strings_free(&given.sources);
    wm__access_free(&given.access);
    return status;
}
