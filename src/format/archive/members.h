/* Reads the members of a tar or zip file in order, each as a stream. */
#ifndef WM_FORMAT_ARCHIVE_MEMBERS_H
#define WM_FORMAT_ARCHIVE_MEMBERS_H

#include "format/codecs/decoder.h"
#include "format/source.h"

typedef enum { WM__NO_ARCHIVE, WM__TAR, WM__ZIP } wm__archive_kind;

wm__archive_kind wm__archive_kind_of(const char *path, wm__slice head);
bool wm__has_archive_suffix(const char *path);
bool wm__is_named_as_archive(const char *path); // Also as in x.tar.gz.

/* Takes over the source, which has been read no further than its head, and leaves it closed but for
 * its `archive`, even after a failure. */
wm_status wm__enter_archive(wm__source *source, wm__archive_kind kind);

/* The member lasts until the next call. Its path is NULL after the last. */
wm_status wm__next_member(wm__archive *archive, wm__input *member);

/* What holds the archive. */
const wm__source *wm__source_of_archive(const wm__archive *archive);

/* Frees it, and returns the one that it is a member of, or NULL. */
wm__archive *wm__leave_archive(wm__archive *archive);

#endif
