#include "format/tar.h"

#include "base/common.h"
#include "base/files.h"
#include "base/fs/replace.h"
#include "format/codec.h"

#include <string.h>
#include <time.h>

enum { BLOCK = 512, END_BLOCKS = 2 };

// POSIX's ustar. Numbers are octal text.
typedef struct {
    char name[100], mode[8], user[8], group[8], size[12], time[12], checksum[8];
    char type, link[100], magic[6], version[2], unused[247];
} header;
_Static_assert(sizeof(header) == BLOCK, "a header is one block");

static const char zeros[END_BLOCKS * BLOCK];

static void put_octal(char *field, size_t size, uint64_t number) {
    for (field[--size] = '\0'; size; number >>= 3)
        field[--size] = (char)('0' + (number & 7));
}

wm_status wm__tar_add(wm__buffer *tar, const char *name, const wm__buffer *bytes, bool is_program) {
    header head = {.checksum = "        ", .type = '0', .magic = "ustar", .version = "00"};
    if (strlen(name) >= sizeof head.name || bytes->size >= 8 * WM__GIB)
        return wm__fail(WM_EIO, "cannot archive %s: the limits are a name of 99 bytes and 8 GiB",
                        name);
    strcpy(head.name, name);
#define PUT(field, number) put_octal(head.field, sizeof head.field, number)
    PUT(mode, is_program ? 0755 : 0644);
    PUT(user, 0);
    PUT(group, 0);
    PUT(size, bytes->size);
    PUT(time, (uint64_t)time(NULL));
    uint64_t sum = 0;
    for (size_t i = 0; i < sizeof head; i++)
        sum += ((const unsigned char *)&head)[i];
    put_octal(head.checksum, sizeof head.checksum - 1, sum);
    wm__append(tar, &head, sizeof head);
    wm__append(tar, wm__buffer_text(bytes), bytes->size);
    wm__append(tar, zeros, wm__round_up(bytes->size, BLOCK) - bytes->size);
    return wm__buffer_status(tar);
}

wm_status wm__tar_add_file(wm__buffer *tar, const char *name, const char *path, bool is_program) {
    wm__buffer bytes = {0};
    wm_status status = wm__read_file(path, &bytes);
    if (status == WM_OK)
        status = wm__tar_add(tar, name, &bytes, is_program);
    wm__buffer_free(&bytes);
    return status;
}

wm_status wm__tar_save(wm__buffer *tar, const char *path) {
    WM__TRY(wm__allocated(wm__append(tar, zeros, sizeof zeros)));
    wm__buffer compressed = {0};
    wm_status status = wm__compress(wm__codec_named("gzip"), tar->data, tar->size, &compressed);
    if (status == WM_OK)
        status = wm__save_file(path, compressed.data, compressed.size, true);
    wm__buffer_free(&compressed);
    return status;
}
