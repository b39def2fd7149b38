#include "storage/remote/xml.h"

#include <expat.h>
#include <string.h>

enum { MOST_PATH_BYTES = 1024 };

typedef struct {
    XML_Parser parser;
    wm__buffer path, text;
    wm__strings *elements;
    wm_status status;
} flattening;

static void stop_unless(flattening *self, wm_status status) {
    if (status != WM_OK && self->status == WM_OK) {
        self->status = status;
        XML_StopParser(self->parser, XML_FALSE);
    }
}

static void begin_element(void *context, const char *name, const char **attributes) {
    flattening *self = context;
    (void)attributes;
    wm__resize(&self->text, 0);
    stop_unless(self, wm__allocated(wm__appendf(&self->path, "/%s", name)));
    if (self->path.size > MOST_PATH_BYTES)
        stop_unless(self, wm__fail(WM_EINPUT, "its elements lie too deep"));
}

static void add_text(void *context, const char *text, int size) {
    flattening *self = context;
    stop_unless(self, wm__allocated(wm__append(&self->text, text, (size_t)size)));
}

static void end_element(void *context, const char *name) {
    flattening *self = context;
    if (self->status != WM_OK)
        return;
    stop_unless(self, wm__add_string(self->elements, self->path.data));
    stop_unless(self, wm__add_string(self->elements, wm__buffer_text(&self->text)));
    wm__resize(&self->path, self->path.size - strlen(name) - 1);
    wm__resize(&self->text, 0);
}

wm_status wm__flatten_xml(const wm__buffer *xml, wm__strings *elements) {
    // S3 sends spaces while it works, even before the declaration.
    const size_t start = strspn(wm__buffer_text(xml), " \r\n");
    flattening self = {XML_ParserCreate(NULL), .elements = elements};
    WM__TRY(wm__allocated(self.parser));
    XML_SetUserData(self.parser, &self);
    XML_SetElementHandler(self.parser, begin_element, end_element);
    XML_SetCharacterDataHandler(self.parser, add_text);
    if (XML_Parse(self.parser, wm__buffer_text(xml) + start, (int)(xml->size - start), XML_TRUE) !=
            XML_STATUS_OK &&
        self.status == WM_OK)
        self.status = wm__fail(WM_EINPUT, "line %lu: %s", XML_GetCurrentLineNumber(self.parser),
                               XML_ErrorString(XML_GetErrorCode(self.parser)));
    XML_ParserFree(self.parser);
    wm__buffer_free(&self.path);
    wm__buffer_free(&self.text);
    if (self.status != WM_OK)
        wm__strings_free(elements);
    return self.status;
}

const char *wm__find_element(const wm__strings *elements, const char *path) {
    WM__EACH (const wm__element, each, elements->buffer)
        if (strcmp(each->path, path) == 0)
            return each->text;
    return NULL;
}

void wm__append_xml_text(wm__buffer *xml, const char *text) {
    for (; *text; text++)
        wm__appendf(xml, strchr("<>&", *text) ? "&#%d;" : "%c", *text);
}
