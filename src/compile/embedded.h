/* The files that the build puts into the library, so that it needs no source tree. */
#ifndef WM_COMPILE_EMBEDDED_H
#define WM_COMPILE_EMBEDDED_H

#include <stddef.h>
#include <stdint.h>

#define WM__EXAMPLES "examples/"

typedef struct {
    const char *path; /* As in the repository. */
    const char *text;
    size_t size;
} wm__embedded_file;

/* Ends with a NULL path. */
extern const wm__embedded_file wm__embedded_files[];

/* A wm__unicode_tables, and its arrays. */
extern const uint32_t wm__unicode_words[];

#endif
