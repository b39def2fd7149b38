#include "format/cat.h"

#include "base/common.h"
#include "base/files.h"
#include "base/host/host.h"
#include "format/source.h"
#include "format/text.h"
#include "job/abi.h"
#include "storage/age/age.h"
#include "storage/listing.h"

#include <string.h>

static wm_status print_records(const char *pairs, size_t size, int fd, size_t *used) {
    wm__buffer text = {0};
    *used = 0;
    for (size_t next; (next = wm__first_ending(&(wm__text_format){.is_framed = true}, pairs + *used,
                                               size - *used, true));
         *used += next) {
        wm__pair header;
        memcpy(&header, pairs + *used, sizeof header);
        wm__append(&text, pairs + *used + sizeof header, header.value_bytes);
        wm__append(&text, "\n", 1);
    }
    wm_status status = wm__buffer_status(&text);
    if (status == WM_OK)
        status = wm__write_all(fd, "the output", text.data, text.size, WM__AT_END);
    wm__buffer_free(&text);
    return status;
}

static wm_status print_text(void *context, const wm__source *source, const char *text,
                            size_t *size) {
    const int fd = *(const int *)context;
    return source->key_type ? print_records(text, *size, fd, size)
                            : wm__write_all(fd, "the output", text, *size, WM__AT_END);
}

static const atomic_bool never;

static wm_status print_input(void *fd, const wm__input *input) {
    wm__reading how = {WM__READ_DECODED, (unsigned)wm__min(wm__host_cores(1), 16),
                       32 * WM__MIB,     WM__GIB,
                       &never,           .window_bytes = UINT64_MAX};
    return wm__read_through(input, how, print_text, fd);
}

wm_status wm__print_decoded(const wm__input_list *list, int fd) {
    return wm__each_input(list, print_input, &fd);
}

wm_status wm_cat(const char *input, const char *const *identities, int fd) {
    wm__access access = WM__ACCESS_INITIALIZER(&never);
    wm__input_list list = {.most_held = UINT64_MAX, .access = &access};
    wm_status status = WM_OK;
    for (; status == WM_OK && identities && *identities; identities++)
        status = wm__read_identities(*identities, &access.identities);
    if (status == WM_OK)
        status = wm__list_inputs(input, WM__ENTER_FOLDERS, &list);
    if (status == WM_OK)
        status = wm__print_decoded(&list, fd);
    wm__input_list_free(&list);
    wm__access_free(&access);
    return status;
}
