/* The plain XML of S3's answers and of Hadoop's settings. */
#ifndef WM_STORAGE_REMOTE_XML_H
#define WM_STORAGE_REMOTE_XML_H

#include "base/buffer.h"

/* Appends two strings for each element as it ends: its path, such as "/Error/Code", and its text
 * after any elements inside it. Gives WM_EINPUT, with the line, for what is not XML. */
wm_status wm__flatten_xml(const wm__buffer *xml, wm__strings *elements);

typedef struct {
    char *path, *text;
} wm__element;

/* The first with that path, or NULL. */
const char *wm__find_element(const wm__strings *elements, const char *path);
void wm__append_xml_text(wm__buffer *xml, const char *text);

#endif
