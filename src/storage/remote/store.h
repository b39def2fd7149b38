/* What a kind of remote storage provides. To add one, give it a file here and a row in url.c.
 *
 * A URL's path is the file's name as it is: % and + stand for themselves, as in Hadoop. */
#ifndef WM_STORAGE_REMOTE_STORE_H
#define WM_STORAGE_REMOTE_STORE_H

#include "storage/inputs.h"
#include "storage/remote/http.h"

/* One that is no larger comes in one request. */
enum { WM__SMALL_OBJECT_BYTES = 1 << 20 };

typedef enum { WM__NOTHING, WM__FILE, WM__FOLDER, WM__STREAM } wm__remote_kind;

typedef struct {
    wm__remote_kind kind;
    uint64_t size;
    char version[WM__VERSION_BYTES];
    unsigned mode;    /* On a file system. */
    int64_t modified; /* Seconds since 1970, or 0. */
} wm__remote_file;

typedef wm_status wm__visit_entry(void *context, const char *name, const wm__remote_file *entry);

/* An object that is being written. */
typedef struct {
    const char *url;
    wm__buffer id; /* The store's. */
    uint64_t size;
    wm__buffer receipts; /* One for each piece. */
} wm__remote_upload;

typedef struct {
    char tag[128];
    wm__bits256 hash;
    bool has_hash;
} wm__receipt;

typedef struct {
    uint32_t index;
    const wm__buffer *bytes;
} wm__upload_piece;

/* For a write that must not cross another's. */
typedef struct {
    const char *version; /* What the file must be; empty if there must be none. */
    bool was_met;
} wm__condition;

typedef struct wm__object_store {
    wm_status (*find)(wm__client client, const char *url, wm__remote_file *entry);
    /* Visits those whose names start with `prefix`, in the store's order. `folder` ends in a slash,
     * and need not exist. NULL if the store has no folders, and cannot be written. */
    wm_status (*list)(wm__client client, const char *folder, const char *prefix,
                      wm__visit_entry *visit, void *context);
    /* At least one byte. Fails if the file is no longer the version that was listed. */
    wm_status (*read)(const wm__input *input, uint64_t offset, char *to, size_t size);

    /* A missing file is no failure. */
    wm_status (*remove)(wm__client client, const char *url);

    /* A file system has these. It removes whole folders. */
    /* Replaces any such file. A `mode` of 0 leaves that to the store. */
    wm_status (*create)(wm__client client, const char *url, unsigned mode, wm__body *body);
    wm_status (*make_folder)(wm__client client, const char *url, bool is_private);
    wm_status (*rename)(wm__client client, const char *from, const char *to);
    /* Gives `to` the group, the ACL and the mode of `from`, and the bits `added`. */
    wm_status (*copy_permissions)(wm__client client, const char *from, const char *to,
                                  unsigned added);

    /* A store of objects has these, and shows an upload only once it is completed. That has at
     * least one piece. All but the last have one size, of 5 MiB or more. */
    wm_status (*begin)(wm__client client, wm__remote_upload *upload);
    wm_status (*send)(wm__client client, const wm__remote_upload *upload, wm__upload_piece piece,
                      wm__receipt *receipt);
    wm_status (*complete)(wm__client client, const wm__remote_upload *upload);
    wm_status (*abort)(wm__client client, const wm__remote_upload *upload);
    wm_status (*put)(wm__client client, const char *url, const char *text, wm__condition *only_if);
    /* Inside the store. Fails if `from` is no longer the version that was listed. */
    wm_status (*copy)(wm__client client, const char *from, const wm__remote_file *listed,
                      const char *to);
} wm__object_store;

extern const wm__object_store wm__s3, wm__webhdfs, wm__https;

/* ---- url.c ---- */

typedef struct {
    const wm__object_store *store;
    char scheme[16], authority[272];
    const char *path; /* Empty, or from its slash. It points into the text. */
} wm__url;

bool wm__is_url(const char *name);
/* An https URL, and how much of any name may be shown: a link's query may be secret. */
bool wm__is_link(const char *name);
int wm__shown_bytes(const char *name);
wm_status wm__parse_url(const char *text, wm__url *url);
/* Letters, digits and the like, with a port or without. */
bool wm__is_authority(const char *text, size_t size);

/* ---- ranges.c: what S3 and HTTPS share ---- */

/* Asks for a file's first byte, which tells its size and version and, unlike HEAD, any error. */
wm_status wm__ask_for_probe(wm__call *call, char *byte);
/* False if the answer is no such file. */
bool wm__take_probe(const wm__call *call, wm__remote_file *entry);
/* The call has its `to` and `room`. */
wm_status wm__ask_for_range(wm__call *call, const wm__input *input, uint64_t offset);
/* For a success, or a code that wm__shows_change. */
wm_status wm__check_range(wm__call *call, const wm__input *input, uint64_t offset);
bool wm__shows_change(const wm__call *call);
wm_status wm__refuse_change(const wm__input *input);

/* ---- https.c: a file that its server gives only whole ---- */

typedef struct wm__web_stream wm__web_stream;

/* It comes through `*fd`, which the caller closes before freeing the download. */
wm_status wm__begin_download(const wm__input *input, wm__web_stream **download, int *fd);
/* After the end has been read: whether that was the whole file. */
wm_status wm__end_download(wm__web_stream *download);
void wm__download_free(wm__web_stream *download);

#endif
