#include "storage/remote/listing.h"

#include "base/common.h"
#include "base/files.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_DEPTH = 100, MOST_ALTERNATIVES = 10000 };

typedef struct {
    const wm__object_store *store;
    wm__subfolders subfolders;
    wm__input_list *inputs;
    uint64_t matches;
} listing;

// A folder that is being walked.
typedef struct {
    listing *list;
    unsigned depth;
    char path[PATH_MAX];    // It ends in a slash.
    char pattern[PATH_MAX]; // For a glob: of the names in it.
    const char *rest;       // And what follows that.
    bool has_commit_mark, has_success, has_matched_part;
} level;

static wm__client client_of(const listing *list) {
    return wm__reading_client(list->inputs->access);
}

static wm_status add_file(listing *list, const char *path, const wm__remote_file *entry,
                          const char *link) {
    return wm__add_input(list->inputs,
                         &(wm__input){path, entry->size, .is_stream = entry->kind == WM__STREAM,
                                      .is_plain = list->inputs->is_plain, .store = list->store,
                                      .version = entry->version, .link = link});
}

static wm_status note_mark(void *context, const char *name, const wm__remote_file *entry) {
    level *folder = context;
    (void)entry;
    folder->has_commit_mark |= strcmp(name, WM__COMMIT_MARK) == 0;
    folder->has_success |= strcmp(name, WM__SUCCESS_MARK) == 0;
    return WM_OK;
}

static wm_status check_settled(const level *folder) {
    if (!folder->has_commit_mark || folder->has_success)
        return WM_OK;
    return wm__fail(WM_EINPUT,
                    "%s has " WM__COMMIT_MARK ", so a job is replacing its parts or was killed at "
                    "it; wait for that job, or run it again",
                    folder->path);
}

static wm_status enter(level *folder, const char *path) {
    if (folder->depth > MOST_DEPTH)
        return wm__fail(WM_EINPUT, "%s lies over %d folders deep; name it directly", path,
                        MOST_DEPTH);
    return wm__format_path(folder->path, "%s/", path);
}

static wm_status add_entry(listing *list, const char *path, const wm__remote_file *entry,
                           unsigned depth);

static wm_status add_child(void *context, const char *name, const wm__remote_file *entry) {
    const level *folder = context;
    const wm__subfolders subfolders = folder->list->subfolders;
    char path[PATH_MAX];
    WM__TRY(note_mark(context, name, entry));
    if (wm__is_hidden(name) || (entry->kind == WM__FOLDER && subfolders == WM__SKIP_FOLDERS))
        return WM_OK;
    WM__TRY(wm__format_path(path, "%s%s", folder->path, name));
    wm__input_list *inputs = folder->list->inputs;
    const char *outer_partition = inputs->partition;
    WM__TRY(entry->kind == WM__FOLDER && subfolders == WM__REFUSE_FOLDERS
                ? wm__enter_partition(inputs, path)
                : WM_OK);
    const wm_status status = add_entry(folder->list, path, entry, folder->depth + 1);
    inputs->partition = outer_partition;
    return status;
}

static wm_status add_entry(listing *list, const char *path, const wm__remote_file *entry,
                           unsigned depth) {
    if (list->subfolders == WM__KEEP_FOLDERS)
        return wm__add_input(list->inputs, &(wm__input){path, .is_plain = true});
    if (entry->kind != WM__FOLDER)
        return add_file(list, path, entry, NULL);
    level folder = {list, depth, .rest = NULL};
    WM__TRY(enter(&folder, path));
    WM__TRY(list->store->list(client_of(list), folder.path, "", add_child, &folder));
    return check_settled(&folder);
}

static bool passes_over(const listing *list, const char *match) {
    return list->subfolders != WM__KEEP_FOLDERS && wm__is_hidden(match);
}

static wm_status add_if_there(listing *list, const char *url, bool is_named) {
    char path[PATH_MAX];
    wm__remote_file entry;
    size_t size = strlen(url);
    WM__TRY(list->store->find(client_of(list), url, &entry));
    // On a store of objects, a second slash is a folder with an empty name.
    for (size_t most = list->store->rename ? size : 1;
         most && url[size - 1] == '/' && !wm__starts_with(url + size - 3, "://"); most--)
        size--;
    WM__TRY(wm__format_path(path, "%.*s", (int)size, url));
    if (entry.kind == WM__NOTHING || (!is_named && passes_over(list, wm__base_name(path))))
        return WM_OK;
    if (!list->inputs->takes_hidden)
        WM__TRY(wm__check_visible(path));
    list->matches++;
    return add_entry(list, path, &entry, 0);
}

// ---- Globs. Each folder is listed by what its pattern starts with. ----

// Copies up to the first wildcard, less the backslashes, and returns where that is.
static const char *copy_literal(const char *pattern, char *to) {
    for (; *pattern && !strchr("*?[", *pattern); pattern++) {
        pattern += *pattern == '\\' && pattern[1];
        *to++ = *pattern;
    }
    *to = '\0';
    return pattern;
}

static wm_status add_matches(listing *list, const char *parent, const char *pattern,
                             unsigned depth);

static wm_status add_match(void *context, const char *name, const wm__remote_file *entry) {
    level *folder = context;
    const char *rest = folder->rest;
    const bool is_last = !rest[folder->list->store->rename ? strspn(rest, "/") : *rest == '/'];
    char path[PATH_MAX];
    if (fnmatch(folder->pattern, name, FNM_PERIOD) != 0 ||
        (is_last && passes_over(folder->list, name)) || (*rest && entry->kind != WM__FOLDER))
        return WM_OK;
    WM__TRY(wm__format_path(path, "%s%s", folder->path, name));
    folder->list->matches += is_last;
    folder->has_matched_part |= is_last && wm__starts_with(name, "part-");
    return is_last ? add_entry(folder->list, path, entry, folder->depth + 1)
                   : add_matches(folder->list, path, rest, folder->depth + 1);
}

// The pattern starts with a slash.
static wm_status add_matches(listing *list, const char *parent, const char *pattern,
                             unsigned depth) {
    char literal[PATH_MAX], path[PATH_MAX];
    const char *wild = copy_literal(pattern, literal), *start = wild;
    WM__TRY(wm__format_path(path, "%s%s", parent, literal));
    if (!*wild)
        return add_if_there(list, path, false);
    while (start[-1] != '/')
        start--;
    level folder = {list, depth, .rest = wild + strcspn(wild, "/")};
    char *prefix = strrchr(path, '/');
    *prefix++ = '\0';
    WM__TRY(enter(&folder, path));
    WM__TRY(wm__format_path(folder.pattern, "%.*s", (int)(folder.rest - start), start));
    WM__TRY(list->store->list(client_of(list), folder.path, prefix, add_match, &folder));
    if (folder.has_matched_part && !list->store->rename && list->subfolders != WM__KEEP_FOLDERS)
        WM__TRY(list->store->list(client_of(list), folder.path, "_", note_mark, &folder));
    return check_settled(&folder);
}

// The next comma or closing brace that is not inside other braces, or the end.
static const char *end_of_alternative(const char *text) {
    for (unsigned depth = 0; *text && (depth || !strchr(",}", *text)); text++) {
        depth += (*text == '{') - (*text == '}');
        text += *text == '\\' && text[1];
    }
    return text;
}

// Appends the patterns that its first braces stand for. It has none if nothing is appended.
static wm_status expand_braces(const char *pattern, wm__strings *patterns) {
    char expanded[PATH_MAX];
    const char *open = pattern, *close;
    for (; *open && *open != '{'; open++)
        open += *open == '\\' && open[1];
    for (close = open; *close && *close != '}';)
        close = end_of_alternative(close + 1);
    for (const char *at = open, *end; *close && at < close; at = end) {
        end = end_of_alternative(at + 1);
        WM__TRY(wm__format_path(expanded, "%.*s%.*s%s", (int)(open - pattern), pattern,
                                (int)(end - at - 1), at + 1, close + 1));
        WM__TRY(wm__add_string(patterns, expanded));
    }
    return WM_OK;
}

static wm_status expand_all(const char *pattern, wm__strings *waiting, wm__strings *plain) {
    wm_status status = wm__add_string(waiting, pattern);
    while (status == WM_OK && waiting->buffer.size) {
        char *next = (*WM__LAST(*waiting));
        const size_t left = waiting->buffer.size - sizeof next;
        wm__resize(&waiting->buffer, left);
        if ((status = expand_braces(next, waiting)) == WM_OK && waiting->buffer.size == left)
            status = wm__add_string(plain, next);
        free(next);
        if (waiting->buffer.size + plain->buffer.size > MOST_ALTERNATIVES * sizeof next)
            return wm__fail(WM_EINPUT,
                            "the braces of %s make over %d patterns; use * or [] for some", pattern,
                            MOST_ALTERNATIVES);
    }
    WM__SORT(*plain, wm__compare_strings);
    return status;
}

static wm_status add_glob(listing *list, const char *url, const char *pattern) {
    char root[PATH_MAX];
    wm__strings plain = {0};
    wm__strings waiting = {0};
    WM__TRY(wm__format_path(root, "%.*s", (int)(pattern - url), url));
    wm_status status = expand_all(pattern, &waiting, &plain);
    WM__FOR (each, plain)
        status = status == WM_OK ? add_matches(list, root, *each, 0) : status;
    wm__strings_free(&waiting);
    wm__strings_free(&plain);
    return status;
}

static wm_status add_link(listing *list, const char *url) {
    wm__access *access = list->inputs->access;
    char shown[PATH_MAX];
    wm__remote_file entry;
    WM__TRY(wm__format_path(shown, "%.*s", wm__shown_bytes(url), url));
    WM__TRY(list->store->find(client_of(list), url, &entry));
    if (entry.kind == WM__NOTHING)
        return wm__refuse_missing(shown, false);
    WM__TRY(wm__add_string(&access->links, url));
    return add_file(list, shown, &entry, (*WM__LAST(access->links)));
}

wm_status wm__list_remote(const char *url, wm__subfolders subfolders, wm__input_list *inputs,
                          bool *exists) {
    wm__url parts;
    WM__TRY(wm__parse_url(url, &parts));
    listing list = {parts.store, subfolders, inputs, 0};
    if (!parts.store->list)
        return add_link(&list, url);
    const bool is_glob = !exists && strpbrk(parts.path, WM__GLOB_LETTERS);
    // A name that exists is meant as it is.
    wm_status status = add_if_there(&list, url, true);
    if (status == WM_OK && is_glob && !list.matches)
        status = add_glob(&list, url, parts.path);
    if (exists)
        *exists = list.matches > 0;
    return status == WM_OK && !exists && !list.matches ? wm__refuse_missing(url, is_glob) : status;
}
