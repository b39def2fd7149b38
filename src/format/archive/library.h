/* libarchive, which is loaded on first use: it and all that it needs would slow every start. */
#ifndef WM_FORMAT_ARCHIVE_LIBRARY_H
#define WM_FORMAT_ARCHIVE_LIBRARY_H

#include "base/buffer.h"
#include "base/common.h"

#include <archive.h>
#include <archive_entry.h>

// clang-format off
#define WM__LIBARCHIVE_FUNCTIONS(X) \
    X(read_new) X(read_free) X(read_open1) X(read_next_header) X(read_data) X(read_set_options) \
    X(read_support_format_tar) X(read_support_format_zip_seekable) \
    X(read_support_format_zip_streamable) X(read_set_callback_data) X(read_set_read_callback) \
    X(read_set_seek_callback) X(read_header_position) X(filter_bytes) X(error_string) \
    X(entry_pathname) X(entry_filetype) X(entry_hardlink) X(entry_is_encrypted) X(entry_size)
// clang-format on

typedef struct {
#define WM__DECLARE(name) __typeof__(archive_##name) *name; // NOLINT(bugprone-macro-parentheses)
    WM__LIBARCHIVE_FUNCTIONS(WM__DECLARE)
#undef WM__DECLARE
} wm__libarchive_functions;

extern wm__libarchive_functions wm__libarchive;

wm_status wm__load_libarchive(void);

#endif
