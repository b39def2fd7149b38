/* HDFS through its REST interface. The NameNode sends reads and writes on to a DataNode. */
#include "base/common.h"
#include "base/files.h"
#include "storage/remote/hdfs/hdfs.h"

#include <inttypes.h>
#include <jansson.h>
#include <limits.h>
#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#define API "/webhdfs/v1"

typedef struct {
    wm__call call; // Its `shown` is the URL.
    wm__buffer query;
    wm__body *data; // For the DataNode.
    const void *given;

    wm__hdfs *hdfs;
    unsigned failovers;
    json_t *answer;
    const char *exception; // Empty if there is none.
} operation;

static operation operation_on(wm__client client, const char *action, const char *method,
                              const char *url, const char *query) {
    operation self = {{client, action, url, .method = method}, .exception = ""};
    wm__appendf(&self.query, "%s", query);
    return self;
}

static wm_status end_operation(operation *self, wm_status status) {
    wm__buffer_free(&self->query);
    json_decref(self->answer);
    return wm__end_call(&self->call, status);
}

static const char *text_of(const json_t *object, const char *name) {
    const char *text = json_string_value(json_object_get(object, name));
    return text ? text : "";
}

static const char *token(void) {
    const char *text = wm__variable("WARPMILL_HDFS_TOKEN");
    return text ? text : "";
}

static void add_user(const operation *self, wm__buffer *url) {
    const char *name = wm__variable("HADOOP_USER_NAME");
    struct passwd account, *found = NULL;
    char room[4096];
    if (!name && getpwuid_r(geteuid(), &account, room, sizeof room, &found) == 0 && found)
        name = account.pw_name;
    if (*token()) {
        wm__appendf(url, "&delegation=");
        wm__append_escaped(url, token(), "");
    } else if (name && !self->call.negotiates) {
        wm__appendf(url, "&user.name=");
        wm__append_escaped(url, name, "");
    }
}

// A DataNode's complaint about a missing file shows what it has made of the name.
static wm_status count_decodings(operation *self, const char *start, const char *query) {
    wm__call *call = &self->call;
    wm__call probe = {call->client, call->action, call->shown, .method = "GET"};
    wm__appendf(&probe.url, "%.*s/.warpmill-%%2541?op=OPEN&%s", (int)(start - call->url.data),
                call->url.data, query + 1);
    wm_status status = wm__send(&probe);
    if (status == WM_OK && probe.code >= 500)
        status = wm__refuse_answer(&probe, "", (const char *[]){NULL}, "check the DataNode");
    if (status == WM_OK)
        self->hdfs->decodings = strstr(wm__buffer_text(&probe.answer), "/.warpmill-A") ? 2 : 1;
    call->is_passing = probe.is_passing;
    return wm__end_call(&probe, status);
}

// Some versions' DataNodes unescape a path twice, or take + for a space, and so open another file.
static wm_status spell_for_data_node(operation *self, const char *path) {
    wm__buffer *url = &self->call.url, once = {0}, whole = {0};
    const char *start = strstr(url->data, API "/"), *query = strchr(url->data, '?');
    if (!strpbrk(path, "%+") || !start || query < start)
        return WM_OK;
    start += strlen(API);
    WM__TRY(self->hdfs->decodings ? WM_OK : count_decodings(self, start, query));
    wm__append_escaped(&once, path, "/");
    wm__append(&whole, url->data, (size_t)(start - url->data));
    wm__append_escaped(&whole, self->hdfs->decodings == 2 ? wm__buffer_text(&once) : path, "/");
    wm__appendf(&whole, "%s", query);
    whole.failed |= once.failed;
    wm__buffer_free(&once);
    wm__buffer_wipe(url);
    *url = whole;
    return WM_OK;
}

// Only the NameNode, or a gateway at its address, is shown a Kerberos ticket.
static wm_status send_to(operation *self, const wm__url *url, const wm__buffer *origin) {
    wm__call *call = &self->call;
    call->negotiates = self->hdfs->negotiates;
    call->source = NULL;
    wm__appendf(&call->url, "%s" API, origin->data);
    wm__append_escaped(&call->url, *url->path ? url->path : "/", "/");
    wm__appendf(&call->url, "?op=%s", self->query.data);
    add_user(self, &call->url);
    WM__TRY(wm__send(call));
    if (!wm__is_redirect(call) || (!call->to && !self->data))
        return self->data && wm__is_success(call) ? wm__refuse_nonsense(call, "from WebHDFS")
                                                  : WM_OK;
    WM__TRY(wm__follow(call, origin->data[4] == 's'));
    WM__TRY(spell_for_data_node(self, url->path));
    call->negotiates &= strncmp(call->url.data, origin->data, origin->size) == 0 &&
                        call->url.data[origin->size] == '/';
    call->source = self->data;
    return wm__send(call);
}

static void fail_over(operation *self) {
    unsigned seen = self->failovers;
    atomic_compare_exchange_strong(&self->hdfs->failovers, &seen, seen + 1);
}

static wm_status send_request(operation *self) {
    wm__call *call = &self->call;
    wm__buffer origin = {0};
    wm__url url;
    json_decref(self->answer);
    self->answer = NULL;
    self->exception = "";
    WM__TRY(wm__buffer_status(&self->query));
    WM__TRY(wm__parse_url(call->shown, &url));
    WM__TRY(wm__open_hdfs(call->client.access, &self->hdfs));
    wm_status status =
        wm__find_name_node(self->hdfs, &url, self->failovers = self->hdfs->failovers, &origin);
    if (status == WM_OK && (status = send_to(self, &url, &origin)) != WM_OK)
        fail_over(self);
    wm__buffer_free(&origin);
    WM__TRY(status);
    self->answer = json_loadb(wm__buffer_text(&call->answer), call->answer.size, 0, NULL);
    self->exception = text_of(json_object_get(self->answer, "RemoteException"), "exception");
    return WM_OK;
}

static bool is_passing(operation *self) {
    static const char *const passing[] = {"StandbyException",
                                          "RetriableException",
                                          "SafeModeException",
                                          "RecoveryInProgressException",
                                          "AlreadyBeingCreatedException",
                                          "NotReplicatedYetException"};
    if (strcmp(self->exception, passing[0]) == 0)
        fail_over(self);
    for (size_t i = 0; i < WM__COUNT(passing); i++)
        if (strcmp(self->exception, passing[i]) == 0)
            return true;
    return false;
}

static wm_status check_answer(operation *self) {
    wm__call *call = &self->call;
    char said[WM__ERROR_BYTES];
    if (wm__is_success(call))
        return WM_OK;
    snprintf(said, sizeof said, "%s%s%s", self->exception, *self->exception ? ": " : "",
             text_of(json_object_get(self->answer, "RemoteException"), "message"));
    call->is_passing = is_passing(self);
    wm_status status = wm__refuse_answer(
        call, said, (const char *[]){token(), NULL},
        call->code == 401  ? "get a Kerberos ticket with kinit, or set WARPMILL_HDFS_TOKEN"
        : *self->exception ? "check the path, and who you are (HADOOP_USER_NAME)"
                           : "check that this is the NameNode's HTTP port");
    if (call->code == 401 && !call->negotiates && !*token() &&
        strcasestr(wm__buffer_text(&call->answer_headers), "WWW-Authenticate: Negotiate")) {
        call->is_passing = true;
        self->hdfs->negotiates = true;
    }
    return status;
}

static bool is_missing(const operation *self) {
    return strcmp(self->exception, "FileNotFoundException") == 0;
}

static wm_status try_plainly(wm__call *call) {
    WM__TRY(send_request((operation *)call));
    return check_answer((operation *)call);
}

// ---- Reading ----

static unsigned mode_of(const json_t *status) {
    return (unsigned)strtoul(text_of(status, "permission"), NULL, 8);
}

static bool take_entry(const json_t *status, wm__remote_file *entry) {
    const char *type = text_of(status, "type");
    const json_t *length = json_object_get(status, "length");
    *entry =
        (wm__remote_file){strcmp(type, "DIRECTORY") == 0 ? WM__FOLDER : WM__FILE,
                          (uint64_t)json_integer_value(length), "", mode_of(status),
                          json_integer_value(json_object_get(status, "modificationTime")) / 1000};
    snprintf(entry->version, sizeof entry->version, "%lld %lld",
             json_integer_value(json_object_get(status, "fileId")),
             json_integer_value(json_object_get(status, "modificationTime")));
    return *type && json_is_integer(length) && json_integer_value(length) >= 0;
}

static wm_status try_to_find(wm__call *call) {
    operation *self = (operation *)call;
    wm__remote_file *entry = (wm__remote_file *)self->given;
    WM__TRY(send_request(self));
    if (is_missing(self)) {
        *entry = (wm__remote_file){.kind = WM__NOTHING};
        return WM_OK;
    }
    WM__TRY(check_answer(self));
    return take_entry(json_object_get(self->answer, "FileStatus"), entry)
               ? WM_OK
               : wm__refuse_nonsense(call, "from WebHDFS");
}

static wm_status find(wm__client client, const char *url, wm__remote_file *entry) {
    operation self = operation_on(client, "reach", "GET", url, "GETFILESTATUS");
    self.given = entry;
    return end_operation(&self, wm__persist(&self.call, try_to_find));
}

static const json_t *batch_of(const operation *self) {
    return json_object_get(self->answer, "DirectoryListing");
}

static const json_t *statuses_of(const operation *self) {
    const json_t *listing =
        batch_of(self) ? json_object_get(batch_of(self), "partialListing") : self->answer;
    return json_object_get(json_object_get(listing, "FileStatuses"), "FileStatus");
}

// Hadoop before 2.8 has no batches.
static wm_status try_to_list(wm__call *call) {
    operation *self = (operation *)call;
    const wm__buffer *after = self->given;
    WM__TRY(wm__open_hdfs(call->client.access, &self->hdfs));
    const bool in_batches = after->size || !self->hdfs->lacks_batches;
    wm__resize(&self->query, 0);
    wm__appendf(&self->query, "LISTSTATUS%s%s", in_batches ? "_BATCH" : "",
                after->size ? "&startAfter=" : "");
    wm__append_escaped(&self->query, wm__buffer_text(after), "");
    WM__TRY(send_request(self));
    if (call->code == 400 && in_batches && !after->size) {
        self->hdfs->lacks_batches = true;
        return try_to_list(call);
    }
    if (is_missing(self) && !after->size)
        return WM_OK;
    WM__TRY(check_answer(self));
    return json_is_array(statuses_of(self)) ? WM_OK : wm__refuse_nonsense(call, "from WebHDFS");
}

// Leaves in `after` where the next page starts, if there is one.
static wm_status visit_page(operation *self, const char *prefix, wm__visit_entry *visit,
                            void *context, wm__buffer *after) {
    const json_t *statuses = statuses_of(self);
    const char *name = "";
    for (size_t i = 0; i < json_array_size(statuses); i++) {
        wm__remote_file entry;
        name = text_of(json_array_get(statuses, i), "pathSuffix");
        if (!take_entry(json_array_get(statuses, i), &entry) || strchr(name, '/'))
            return wm__refuse_nonsense(&self->call, "a listing of that folder alone");
        // A file lists as itself, with no name.
        if (*name && wm__starts_with(name, prefix))
            WM__TRY(visit(context, name, &entry));
    }
    const bool has_more =
        json_integer_value(json_object_get(batch_of(self), "remainingEntries")) > 0;
    if (has_more && strcmp(name, wm__buffer_text(after)) <= 0)
        return wm__refuse_nonsense(&self->call, "the next page of the listing");
    wm__resize(after, 0);
    if (has_more && strncmp(name, prefix, strlen(prefix)) <= 0)
        wm__appendf(after, "%s", name);
    return wm__buffer_status(after);
}

static wm_status list(wm__client client, const char *folder, const char *prefix,
                      wm__visit_entry *visit, void *context) {
    wm__buffer after = {0};
    wm_status status;
    do {
        operation self = operation_on(client, "list", "GET", folder, "");
        self.given = &after;
        if ((status = wm__persist(&self.call, try_to_list)) == WM_OK)
            status = visit_page(&self, prefix, visit, context, &after);
        end_operation(&self, status);
    } while (status == WM_OK && after.size);
    wm__buffer_free(&after);
    return status;
}

// A read takes no condition. But a file's number is never used again, so if it is still there
// afterwards, and as old, the bytes were its own.
static wm_status try_to_read(wm__call *call) {
    operation *self = (operation *)call;
    const wm__input *input = self->given;
    wm__remote_file now;
    WM__TRY(send_request(self));
    WM__TRY(find(call->client, input->path, &now));
    if (strcmp(now.version, input->version) != 0 || now.size < input->size)
        return wm__refuse_change(input);
    WM__TRY(check_answer(self));
    if (call->got == call->room)
        return WM_OK;
    call->is_passing = true;
    return wm__fail_call(call, WM_EIO, "a DataNode sent %zu bytes for %zu; check it with hdfs fsck",
                         call->got, call->room);
}

static wm_status read_range(const wm__input *input, uint64_t offset, char *to, size_t size) {
    operation self =
        operation_on(wm__reading_client(input->access), "read", "GET", input->path, "OPEN");
    wm__appendf(&self.query, "&offset=%" PRIu64 "&length=%zu", offset, size);
    self.call.to = to;
    self.call.room = size;
    self.given = input;
    return end_operation(&self, wm__persist(&self.call, try_to_read));
}

wm_status wm__find_hdfs_home(wm__client client, const char *url, wm__buffer *home) {
    operation self = operation_on(client, "find your folder in", "GET", url, "GETHOMEDIRECTORY");
    wm_status status = wm__persist(&self.call, try_plainly);
    if (status == WM_OK)
        status = *text_of(self.answer, "Path") == '/'
                     ? wm__allocated(wm__appendf(home, "%s", text_of(self.answer, "Path")))
                     : wm__refuse_nonsense(&self.call, "from WebHDFS");
    return end_operation(&self, status);
}

// ---- Writing ----

// One request writes it all, since an erasure-coded file takes no APPEND.
static wm_status create(wm__client client, const char *url, unsigned mode, wm__body *body) {
    operation self = operation_on(client, "write", "PUT", url, "CREATE&overwrite=true");
    wm__remote_file now;
    if (mode)
        wm__appendf(&self.query, "&permission=%o", mode);
    self.data = body;
    WM__TRY(end_operation(&self, wm__persist(&self.call, try_plainly)));
    WM__TRY(find(client, url, &now));
    return now.kind == WM__FILE && now.size == body->size
               ? WM_OK
               : wm__fail(WM_EIO,
                          "cannot write %s: it has %" PRIu64 " bytes in place of %" PRIu64
                          "; check HDFS, and run the job again",
                          url, now.size, body->size);
}

static wm_status remove_tree(wm__client client, const char *url) {
    operation self = operation_on(client, "remove", "DELETE", url, "DELETE&recursive=true");
    return end_operation(&self, wm__persist(&self.call, try_plainly));
}

static wm_status try_to_change(wm__call *call) {
    WM__TRY(try_plainly(call));
    return json_is_false(json_object_get(((operation *)call)->answer, "boolean"))
               ? wm__fail_call(call, WM_EIO, "HDFS refuses; check the path and its permissions")
               : WM_OK;
}

static wm_status make_folder(wm__client client, const char *url, bool is_private) {
    operation self =
        operation_on(client, "create", "PUT", url, is_private ? "MKDIRS&permission=700" : "MKDIRS");
    return end_operation(&self, wm__persist(&self.call, try_to_change));
}

// An earlier attempt may have succeeded unheard.
static wm_status try_to_rename(wm__call *call) {
    wm__remote_file source = {.kind = WM__FOLDER}, target = {0};
    if (call->attempts > 1) {
        WM__TRY(find(call->client, call->shown, &source));
        WM__TRY(find(call->client, ((operation *)call)->given, &target));
    }
    return source.kind == WM__NOTHING && target.kind != WM__NOTHING ? WM_OK : try_to_change(call);
}

// Without options, a rename onto a folder would move inside it.
static wm_status rename_path(wm__client client, const char *from, const char *to) {
    wm__url target;
    WM__TRY(wm__parse_url(to, &target));
    operation self =
        operation_on(client, "rename", "PUT", from, "RENAME&renameoptions=NONE&destination=");
    wm__append_escaped(&self.query, target.path, "/");
    self.given = to;
    self.call.is_unrepeatable = true;
    return end_operation(&self, wm__persist(&self.call, try_to_rename));
}

// ---- Permissions ----

// The caller releases `*member`, which is part of the answer.
static wm_status ask_about(wm__client client, const char *url, const char *query, const char *name,
                           json_t **member) {
    operation self = operation_on(client, "read the permissions of", "GET", url, query);
    wm_status status = wm__persist(&self.call, try_plainly);
    *member = json_incref(json_object_get(self.answer, name));
    if (status == WM_OK && !json_is_object(*member))
        status = wm__refuse_nonsense(&self.call, "from WebHDFS");
    return end_operation(&self, status);
}

// `query` ends with the name of a parameter, unless `value` is empty.
static wm_status set_on(wm__client client, const char *url, const char *query, const char *value) {
    operation self =
        operation_on(client, "keep the old output's permissions in", "PUT", url, query);
    wm__append_escaped(&self.query, value, "");
    return end_operation(&self, wm__persist(&self.call, try_plainly));
}

static wm_status copy_acl(wm__client client, const char *from, const char *to) {
    json_t *acl = NULL;
    wm__buffer spec = {0};
    wm_status status = ask_about(client, from, "GETACLSTATUS", "AclStatus", &acl);
    const json_t *entries = json_object_get(acl, "entries");
    for (size_t i = 0; i < json_array_size(entries); i++) {
        const char *entry = json_string_value(json_array_get(entries, i));
        wm__appendf(&spec, "%s%s", i ? "," : "", entry ? entry : "");
    }
    if (status == WM_OK && (status = wm__buffer_status(&spec)) == WM_OK && spec.size)
        status = set_on(client, to, "MODIFYACLENTRIES&aclspec=", spec.data);
    wm__buffer_free(&spec);
    json_decref(acl);
    return status;
}

static bool differ_in(const json_t *old, const json_t *new, const char *name) {
    return strcmp(text_of(old, name), text_of(new, name)) != 0;
}

// The mode comes after the ACL, because its bits for the group are the ACL's mask.
static wm_status match_permissions(wm__client client, const char *from, const json_t *old,
                                   const char *to, const json_t *new, unsigned added) {
    const bool has_acl = json_is_true(json_object_get(old, "aclBit"));
    const bool group_matters = has_acl || (mode_of(old) >> 3 & 7) != (mode_of(old) & 7);
    char mode[16];
    snprintf(mode, sizeof mode, "%o", mode_of(old) | added);
    if (differ_in(old, new, "group")) {
        const wm_status status = set_on(client, to, "SETOWNER&group=", text_of(old, "group"));
        WM__TRY(group_matters ? status : WM_OK);
    }
    if (json_is_true(json_object_get(new, "aclBit")))
        WM__TRY(set_on(client, to, "REMOVEACL", ""));
    WM__TRY(has_acl ? copy_acl(client, from, to) : WM_OK);
    WM__TRY(set_on(client, to, "SETPERMISSION&permission=", mode));
    // Only the superuser may give a folder away.
    if (!added && differ_in(old, new, "owner"))
        (void)set_on(client, to, "SETOWNER&owner=", text_of(old, "owner"));
    return WM_OK;
}

static wm_status copy_permissions(wm__client client, const char *from, const char *to,
                                  unsigned added) {
    json_t *old = NULL, *new = NULL;
    wm_status status = ask_about(client, from, "GETFILESTATUS", "FileStatus", &old);
    if (status == WM_OK)
        status = ask_about(client, to, "GETFILESTATUS", "FileStatus", &new);
    if (status == WM_OK)
        status = match_permissions(client, from, old, to, new, added);
    json_decref(old);
    json_decref(new);
    return status;
}

const wm__object_store wm__webhdfs = {.find = find,
                                      .list = list,
                                      .read = read_range,
                                      .create = create,
                                      .remove = remove_tree,
                                      .make_folder = make_folder,
                                      .rename = rename_path,
                                      .copy_permissions = copy_permissions};
