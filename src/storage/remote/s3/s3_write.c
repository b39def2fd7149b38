/* Uploads, copies and removes objects on S3. */
#include "storage/remote/s3/s3.h"

#include "base/common.h"
#include "base/trace.h"
#include "storage/remote/xml.h"

#include <inttypes.h>
#include <limits.h>
#include <stdio.h>

#define CHECKSUM "x-amz-checksum-"
// One request may copy 5 GiB, but the server can be silent until it has finished.
#define LEAST_COPIED_PIECE_BYTES (128 * WM__MIB)
enum { MOST_PIECES = 10000 };

static wm_status set_body(wm__s3_operation *self, const char *bytes, size_t size) {
    self->s3.call.body = bytes;
    self->s3.call.body_bytes = size;
    return wm__sha256(bytes, size, &self->s3.body_hash);
}

// Makes attempts with the body's checksum, which Object Lock requires of every put.
static wm_status put_body(wm__s3_operation *self, wm_status status, const char *bytes, size_t size,
                          wm_status (*attempt)(wm__call *)) {
    wm__buffer checksum = {0};
    if (status == WM_OK)
        status = set_body(self, bytes, size);
    wm__appendf(&checksum, CHECKSUM "sha256:");
    wm__append_base64(&checksum, &self->s3.body_hash, true);
    self->s3.checksum = checksum.data;
    status =
        wm__s3_carry_out(self, status == WM_OK ? wm__buffer_status(&checksum) : status, attempt);
    wm__buffer_free(&checksum);
    return status;
}

// ---- Uploads ----

static wm_status try_to_begin(wm__call *call) {
    wm__s3_operation *self = (wm__s3_operation *)call;
    WM__TRY(wm__s3_attempt(call));
    const char *id =
        wm__find_element(&self->s3.elements, "/InitiateMultipartUploadResult/UploadId");
    if (!id || !*id)
        return wm__refuse_nonsense(call, "the start of an S3 upload");
    wm__append_escaped(self->result, id, "");
    return wm__buffer_status(self->result);
}

// `checksum` is the header that names one, or NULL.
static wm_status begin_upload(wm__client client, wm__remote_upload *upload, const char *checksum) {
    wm__s3_operation self;
    wm_status status = wm__s3_begin(&self, client, "write", "POST", upload->url);
    wm__appendf(&self.s3.query, "uploads=");
    self.s3.checksum = checksum;
    self.s3.makes_object = true;
    self.result = &upload->id;
    return wm__s3_carry_out(&self, status, try_to_begin);
}

wm_status wm__s3_begin_upload(wm__client client, wm__remote_upload *upload) {
    return begin_upload(client, upload, CHECKSUM "algorithm:SHA256");
}

static wm_status try_to_send(wm__call *call) {
    wm__receipt *receipt = ((wm__s3_operation *)call)->result;
    WM__TRY(wm__s3_attempt(call));
    wm__find_header(call, "ETag", receipt->tag, sizeof receipt->tag);
    return *receipt->tag ? WM_OK : wm__refuse_nonsense(call, "a receipt for part of an S3 upload");
}

wm_status wm__s3_send(wm__client client, const wm__remote_upload *upload, wm__upload_piece piece,
                      wm__receipt *receipt) {
    wm__s3_operation self;
    wm_status status = wm__s3_begin(&self, client, "write", "PUT", upload->url);
    wm__appendf(&self.s3.query, "partNumber=%u&uploadId=%s", piece.index + 1, upload->id.data);
    self.result = receipt;
    status = put_body(&self, status, piece.bytes->data, piece.bytes->size, try_to_send);
    receipt->hash = self.s3.body_hash;
    receipt->has_hash = true;
    return status;
}

static wm_status try_to_complete(wm__call *call) {
    wm__s3_operation *self = (wm__s3_operation *)call;
    const wm__remote_upload *upload = self->given;
    wm__remote_file found = {0};
    WM__TRY(wm__send_to_s3(&self->s3));
    // An earlier attempt may have succeeded unheard. Nothing else has the key by now.
    if (strcmp(self->s3.error, "NoSuchUpload") == 0)
        WM__TRY(wm__s3_find_object(call->client, upload->url, &found, NULL));
    if (found.kind == WM__FILE && found.size == upload->size)
        return WM_OK;
    WM__TRY(wm__check_s3_answer(&self->s3));
    return wm__find_element(&self->s3.elements, "/CompleteMultipartUploadResult")
               ? WM_OK
               : wm__refuse_nonsense(call, "the end of an S3 upload");
}

wm_status wm__s3_complete(wm__client client, const wm__remote_upload *upload) {
    wm__s3_operation self;
    wm__buffer xml = {0};
    unsigned number = 0;
    wm__appendf(&xml,
                "<CompleteMultipartUpload xmlns=\"http://s3.amazonaws.com/doc/2006-03-01/\">");
    WM__EACH (const wm__receipt, each, upload->receipts) {
        wm__appendf(&xml, "<Part><PartNumber>%u</PartNumber><ETag>", ++number);
        wm__append_xml_text(&xml, each->tag);
        wm__appendf(&xml, "</ETag>");
        if (each->has_hash) {
            wm__appendf(&xml, "<ChecksumSHA256>");
            wm__append_base64(&xml, &each->hash, true);
            wm__appendf(&xml, "</ChecksumSHA256>");
        }
        wm__appendf(&xml, "</Part>");
    }
    wm__appendf(&xml, "</CompleteMultipartUpload>");
    wm_status status = wm__s3_begin(&self, client, "write", "POST", upload->url);
    wm__appendf(&self.s3.query, "uploadId=%s", upload->id.data);
    self.given = upload;
    if (status == WM_OK && (status = wm__buffer_status(&xml)) == WM_OK)
        status = set_body(&self, xml.data, xml.size);
    status = wm__s3_carry_out(&self, status, try_to_complete);
    wm__buffer_free(&xml);
    return status;
}

static wm_status try_to_delete(wm__call *call) {
    WM__TRY(wm__send_to_s3((wm__s3_call *)call));
    return call->code == 404 ? WM_OK : wm__check_s3_answer((wm__s3_call *)call);
}

wm_status wm__s3_abort(wm__client client, const wm__remote_upload *upload) {
    wm__s3_operation self;
    wm_status status = wm__s3_begin(&self, client, "abort the upload of", "DELETE", upload->url);
    wm__appendf(&self.s3.query, "uploadId=%s", upload->id.data);
    return wm__s3_carry_out(&self, status, try_to_delete);
}

wm_status wm__s3_remove(wm__client client, const char *url) {
    wm__s3_operation self;
    return wm__s3_carry_out(&self, wm__s3_begin(&self, client, "remove", "DELETE", url),
                            try_to_delete);
}

// ---- Small objects ----

// What is there may be an earlier attempt's, which succeeded unheard.
static wm_status holds_body(const wm__call *put, bool *does) {
    char found[PATH_MAX];
    wm__remote_file entry;
    WM__TRY(wm__s3_find_object(put->client, put->shown, &entry, NULL));
    if (!(*does = entry.kind == WM__FILE && entry.size == put->body_bytes && entry.size < PATH_MAX))
        return WM_OK;
    WM__TRY(wm__s3.read(&(wm__input){put->shown, entry.size, .access = put->client.access,
                                     .version = entry.version},
                        0, found, entry.size));
    *does = memcmp(found, put->body, entry.size) == 0;
    return WM_OK;
}

// For a store with no conditional writes, such as Backblaze's B2. A rival that looked before this
// wrote will have written too by the end of the pause, unless it is far slower. The later one wins.
static wm_status look_and_put(wm__call *call, wm__condition *only_if) {
    enum { LEAST_PAUSE_NS = 200000000, PAUSES_PER_WRITE = 3 };
    const uint64_t began = wm__now_ns();
    wm__remote_file before;
    WM__TRY(wm__s3_find_object(call->client, call->shown, &before, NULL));
    if (strcmp(before.kind == WM__FILE ? before.version : "", only_if->version) == 0) {
        WM__TRY(wm__s3_attempt(call));
        wm__sleep(wm__max(PAUSES_PER_WRITE * (wm__now_ns() - began), LEAST_PAUSE_NS));
    }
    return holds_body(call, &only_if->was_met);
}

static wm_status try_to_put(wm__call *call) {
    wm__s3_operation *self = (wm__s3_operation *)call;
    wm__condition *only_if = self->result;
    wm__aws *aws;
    WM__TRY(wm__open_aws(call->client.access, &aws));
    if (only_if && aws->lacks_conditions)
        return look_and_put(call, only_if);
    if (only_if)
        WM__TRY(*only_if->version ? wm__add_header(call, "If-Match: %s", only_if->version)
                                  : wm__add_header(call, "If-None-Match: *"));
    WM__TRY(wm__send_to_s3(&self->s3));
    if (only_if && call->code == 501) {
        aws->lacks_conditions = true;
        return look_and_put(call, only_if);
    }
    if (only_if && (call->code == 412 || strcmp(self->s3.error, "NoSuchKey") == 0))
        return holds_body(call, &only_if->was_met);
    WM__TRY(wm__check_s3_answer(&self->s3));
    if (only_if)
        only_if->was_met = true;
    return WM_OK;
}

wm_status wm__s3_put(wm__client client, const char *url, const char *text, wm__condition *only_if) {
    wm__s3_operation self;
    wm_status status = wm__s3_begin(&self, client, "write", "PUT", url);
    self.result = only_if;
    self.s3.makes_object = true;
    return put_body(&self, status, text, strlen(text), try_to_put);
}

// ---- Copies ----

typedef struct {
    wm__client client;
    wm__buffer source; // The bucket and the key, escaped.
    const wm__remote_file *listed;
    wm__remote_upload upload;
} copying;

// A copy's status comes before its outcome is known, so only the body tells of success.
static wm_status try_to_copy(wm__call *call) {
    wm__s3_operation *self = (wm__s3_operation *)call;
    wm__receipt *receipt = self->result;
    WM__TRY(wm__s3_attempt(call));
    const char *tag =
        wm__find_element(&self->s3.elements,
                         self->s3.source_range ? "/CopyPartResult/ETag" : "/CopyObjectResult/ETag");
    if (!tag || strlen(tag) >= sizeof receipt->tag)
        return wm__refuse_nonsense(call, "the end of an S3 copy");
    strcpy(receipt->tag, tag);
    return WM_OK;
}

// Without a range, it copies the whole object.
static wm_status copy_range(copying *copy, const char *range) {
    wm__s3_operation self;
    wm__receipt receipt = {0};
    const wm_status status = wm__s3_begin(&self, copy->client, "copy to", "PUT", copy->upload.url);
    self.s3.source = copy->source.data;
    self.s3.source_version = copy->listed->version;
    self.s3.source_range = range;
    self.s3.makes_object = !range;
    self.result = &receipt;
    if (range)
        wm__appendf(&self.s3.query, "partNumber=%zu&uploadId=%s",
                    WM__LENGTH(copy->upload.receipts, wm__receipt) + 1, copy->upload.id.data);
    WM__TRY(wm__s3_carry_out(&self, status, try_to_copy));
    return wm__allocated(wm__append(&copy->upload.receipts, &receipt, sizeof receipt));
}

static wm_status copy_pieces(copying *copy) {
    const uint64_t size = copy->listed->size;
    const uint64_t piece = wm__max(LEAST_COPIED_PIECE_BYTES, wm__divide_up(size, MOST_PIECES));
    for (uint64_t start = 0; start < size; start += piece) {
        char range[64];
        snprintf(range, sizeof range, "bytes=%" PRIu64 "-%" PRIu64, start,
                 wm__min(start + piece, size) - 1);
        WM__TRY(copy_range(copy, range));
    }
    return wm__s3_complete(copy->client, &copy->upload);
}

static wm_status copy_object(copying *copy) {
    WM__TRY(wm__buffer_status(&copy->source));
    if (copy->listed->size <= 2 * LEAST_COPIED_PIECE_BYTES)
        return copy_range(copy, NULL);
    WM__TRY(begin_upload(copy->client, &copy->upload, NULL));
    const wm_status status = copy_pieces(copy);
    if (status == WM_OK)
        return WM_OK;
    char error[WM__ERROR_BYTES];
    strcpy(error, wm_last_error());
    (void)wm__s3_abort((wm__client){copy->client.access, NULL, true}, &copy->upload);
    return wm__fail(status, "%s", error);
}

wm_status wm__s3_copy(wm__client client, const char *from, const wm__remote_file *listed,
                      const char *to) {
    copying copy = {client, .listed = listed, .upload = {to, .size = listed->size}};
    wm__url source;
    WM__TRY(wm__parse_url(from, &source));
    wm__append_escaped(&copy.source, source.authority, "");
    wm__append_escaped(&copy.source, source.path, "/");
    const wm_status status = copy_object(&copy);
    wm__buffer_free(&copy.source);
    wm__buffer_free(&copy.upload.id);
    wm__buffer_free(&copy.upload.receipts);
    return status;
}
