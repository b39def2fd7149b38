/* Lists and reads S3. A folder is what its keys start with. */
#include "storage/remote/s3/s3.h"

#include "base/common.h"
#include "base/files.h"
#include "storage/remote/xml.h"

#include <ctype.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define LISTING "/ListBucketResult"

wm_status wm__s3_begin(wm__s3_operation *self, wm__client client, const char *action,
                       const char *method, const char *url) {
    *self = (wm__s3_operation){0};
    return wm__begin_s3_call(&self->s3, (wm__call){client, action, url, .method = method});
}

wm_status wm__s3_carry_out(wm__s3_operation *self, wm_status status,
                           wm_status (*attempt)(wm__call *)) {
    return wm__end_s3_call(&self->s3,
                           status == WM_OK ? wm__persist(&self->s3.call, attempt) : status);
}

wm_status wm__s3_attempt(wm__call *call) {
    WM__TRY(wm__send_to_s3((wm__s3_call *)call));
    return wm__check_s3_answer((wm__s3_call *)call);
}

// ---- Listing ----

typedef struct {
    char *key; // A folder's ends in a slash.
    wm__remote_file entry;
} listed;

typedef struct {
    const char *folder;
    char start[PATH_MAX]; // Of the keys.
    size_t folder_bytes;  // Of that.
    unsigned most_keys;
    wm__visit_entry *visit;
    void *context;
    wm__buffer token;
} listing;

static bool unescape(char *text) {
    char *to = text;
    for (; *text; text++, to++) {
        *to = (char)(*text == '+' ? ' ' : *text);
        if (*text != '%')
            continue;
        if (!isxdigit((unsigned char)text[1]) || !isxdigit((unsigned char)text[2]) ||
            !(*to = (char)strtol((char[]){text[1], text[2], '\0'}, NULL, 16)))
            return false;
        text += 2;
    }
    *to = '\0';
    return true;
}

static bool is_inside(const listing *all, const listed *each) {
    if (!each->key || !wm__starts_with(each->key, all->start))
        return false;
    const char *slash = strchr(each->key + all->folder_bytes, '/');
    return each->entry.kind == WM__FOLDER ? slash && !slash[1] : !slash && *each->entry.version;
}

static int64_t read_time(const char *text) {
    struct tm parts = {0};
    return strptime(text, "%Y-%m-%dT%H:%M:%S", &parts) ? timegm(&parts) : 0;
}

static wm_status take_page(wm__s3_operation *self, const listing *all, wm__buffer *page) {
    const char *encoding = wm__find_element(&self->s3.elements, LISTING "/EncodingType");
    listed next = {NULL, {.kind = WM__FILE}};
    WM__EACH (const wm__element, each, self->s3.elements.buffer) {
        const char *path = each->path + strlen(LISTING);
        if (strcmp(path, "/Contents/Key") == 0 || strcmp(path, "/CommonPrefixes/Prefix") == 0)
            next.key = !encoding || unescape(each->text) ? each->text : NULL;
        if (strcmp(path, "/Contents/Size") == 0)
            next.entry.size = strtoull(each->text, NULL, 10);
        if (strcmp(path, "/Contents/LastModified") == 0)
            next.entry.modified = read_time(each->text);
        if (strcmp(path, "/Contents/ETag") == 0)
            snprintf(next.entry.version, WM__VERSION_BYTES, *each->text == '"' ? "%s" : "\"%s\"",
                     each->text);
        if (strcmp(path, "/CommonPrefixes") == 0)
            next.entry.kind = WM__FOLDER;
        else if (strcmp(path, "/Contents") != 0)
            continue;
        if (!is_inside(all, &next))
            return wm__refuse_nonsense(&self->s3.call, "a listing of that folder alone");
        wm__append(page, &next, sizeof next);
        next = (listed){NULL, {.kind = WM__FILE}};
    }
    wm__buffer_sort(page, sizeof(listed), wm__compare_strings);
    return wm__buffer_status(page);
}

static wm_status try_to_list(wm__call *call) {
    wm__s3_operation *self = (wm__s3_operation *)call;
    const listing *all = self->given;
    WM__TRY(wm__s3_attempt(call));
    const char *more = wm__find_element(&self->s3.elements, LISTING "/IsTruncated");
    const char *token = wm__find_element(&self->s3.elements, LISTING "/NextContinuationToken");
    if (!more || (strcmp(more, "false") != 0 &&
                  (!token || !*token || strcmp(token, wm__buffer_text(&all->token)) == 0)))
        return wm__refuse_nonsense(call, "a whole page of an S3 listing");
    wm__resize(self->result, 0);
    return take_page(self, all, self->result);
}

static wm_status visit_page(listing *all, const wm__strings *elements, const wm__buffer *page) {
    WM__EACH (listed, each, *page) {
        char *name = each->key + all->folder_bytes;
        // Consoles mark a folder with an object of its own name.
        if (!*name)
            continue;
        name[strcspn(name, "/")] = '\0';
        WM__TRY(all->visit(all->context, name, &each->entry));
    }
    wm__resize(&all->token, 0);
    if (strcmp(wm__find_element(elements, LISTING "/IsTruncated"), "false") != 0)
        wm__appendf(&all->token, "%s",
                    wm__find_element(elements, LISTING "/NextContinuationToken"));
    return wm__buffer_status(&all->token);
}

static wm_status list_page(wm__client client, listing *all, bool *has_keys) {
    wm__s3_operation self;
    wm__buffer page = {0}, *query = &self.s3.query;
    wm_status status = wm__s3_begin(&self, client, "list", "GET", all->folder);
    self.s3.is_for_bucket = true;
    self.given = all;
    self.result = &page;
    if (all->token.size) {
        wm__appendf(query, "continuation-token=");
        wm__append_escaped(query, all->token.data, "");

        wm__appendf(query, "&");
    }
    wm__appendf(query,
                "delimiter=%%2F&encoding-type=url&list-type=2&max-keys=%u&prefix=", all->most_keys);
    wm__append_escaped(query, all->start, "");
    if (status == WM_OK && (status = wm__persist(&self.s3.call, try_to_list)) == WM_OK)
        status = visit_page(all, &self.s3.elements, &page);
    *has_keys = page.size > 0;
    wm__buffer_free(&page);
    return wm__end_s3_call(&self.s3, status);
}

// With `has_keys`, it stops at the first.
static wm_status list_pages(wm__client client, listing *all, const char *prefix, bool *has_keys) {
    wm__url url;
    bool any = false;
    WM__TRY(wm__parse_url(all->folder, &url));
    WM__TRY(wm__format_path(all->start, "%s%s", url.path + 1, prefix));
    all->folder_bytes = strlen(url.path + 1);
    all->most_keys = has_keys ? 1 : 1000;
    wm_status status;
    while ((status = list_page(client, all, &any)) == WM_OK && all->token.size &&
           !(has_keys && any))
        continue;
    wm__buffer_free(&all->token);
    if (has_keys)
        *has_keys = any;
    return status;
}

static wm_status list(wm__client client, const char *folder, const char *prefix,
                      wm__visit_entry *visit, void *context) {
    return list_pages(client, &(listing){folder, .visit = visit, .context = context}, prefix, NULL);
}

// ---- Reading ----

static wm_status try_to_find(wm__call *call) {
    wm__s3_operation *self = (wm__s3_operation *)call;
    wm__remote_file *entry = self->result;
    WM__TRY(wm__ask_for_probe(call, (char *)&self->offset));
    WM__TRY(wm__send_to_s3(&self->s3));
    if (wm__take_probe(call, entry))
        return entry->kind == WM__FILE ? WM_OK : wm__refuse_nonsense(call, "part of an S3 object");
    entry->kind = WM__NOTHING;
    return call->code == 404 ? WM_OK : wm__check_s3_answer(&self->s3);
}

wm_status wm__s3_find_object(wm__client client, const char *url, wm__remote_file *entry,
                             bool *is_denied) {
    wm__s3_operation self;
    wm_status status = wm__s3_begin(&self, client, "read", "GET", url);
    self.result = entry;
    if (status == WM_OK)
        status = wm__persist(&self.s3.call, try_to_find);
    if (is_denied)
        *is_denied = strcmp(self.s3.error, "AccessDenied") == 0;
    return wm__end_s3_call(&self.s3, status);
}

static wm_status pass_over(void *context, const char *name, const wm__remote_file *entry) {
    (void)context;
    (void)name;
    (void)entry;
    return WM_OK;
}

// Whoever may read only below a prefix is refused the object of that name.
static wm_status find(wm__client client, const char *url, wm__remote_file *entry) {
    char folder[PATH_MAX], error[WM__ERROR_BYTES];
    wm__url parts;
    bool has_keys = false, is_denied = false;
    WM__TRY(wm__parse_url(url, &parts));
    const bool has_slash = !*wm__base_name(url);
    *entry = (wm__remote_file){.kind = WM__NOTHING};
    wm_status status =
        has_slash || !*parts.path ? WM_OK : wm__s3_find_object(client, url, entry, &is_denied);
    if (status == WM_OK ? entry->kind == WM__FILE : !is_denied)
        return status;
    strcpy(error, wm_last_error());
    WM__TRY(wm__format_path(folder, "%s%s", url, has_slash ? "" : "/"));
    wm_status listed_as = list_pages(client, &(listing){folder, .visit = pass_over}, "", &has_keys);
    if (listed_as == WM_OK && (has_keys || strlen(parts.path) <= 1)) {
        entry->kind = WM__FOLDER;
        return WM_OK;
    }
    return status == WM_OK ? listed_as : wm__fail(status, "%s", error);
}

static wm_status try_to_read(wm__call *call) {
    wm__s3_operation *self = (wm__s3_operation *)call;
    WM__TRY(wm__ask_for_range(call, self->given, self->offset));
    WM__TRY(wm__send_to_s3(&self->s3));
    WM__TRY(wm__shows_change(call) ? WM_OK : wm__check_s3_answer(&self->s3));
    return wm__check_range(call, self->given, self->offset);
}

static wm_status read_range(const wm__input *input, uint64_t offset, char *to, size_t size) {
    wm__s3_operation self;
    wm_status status =
        wm__s3_begin(&self, wm__reading_client(input->access), "read", "GET", input->path);
    self.s3.call.to = to;
    self.s3.call.room = size;
    self.given = input;
    self.offset = offset;
    return wm__s3_carry_out(&self, status, try_to_read);
}

const wm__object_store wm__s3 = {.find = find,
                                 .list = list,
                                 .read = read_range,
                                 .begin = wm__s3_begin_upload,
                                 .send = wm__s3_send,
                                 .complete = wm__s3_complete,
                                 .abort = wm__s3_abort,
                                 .remove = wm__s3_remove,
                                 .put = wm__s3_put,
                                 .copy = wm__s3_copy};
