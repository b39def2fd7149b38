#include "format/codecs/unreadable.h"

#include "format/codecs/codecs.h"
#include "storage/inputs.h"

#include <string.h>

#define BYTES(literal)                                                                             \
    { literal, sizeof(literal) - 1 }

// Each with the command that turns it into text.
static const struct {
    wm__slice magic;
    const char *command;
} formats[] = {
    {BYTES("\x5d\0\0\x80\0"), "xz -dc"},       {BYTES("LZIP\x01\x17"), "lzip -dc"},
    {BYTES("7z\xbc\xaf\x27\x1c"), "7z x -so"}, {BYTES("Rar!\x1a\x07"), "unrar p -inul"},
    {BYTES("\x1f\x9d\x90"), "gzip -dc"},       {BYTES("\x02\x21\x4c\x18"), "lz4 -dc"},
    {BYTES("\x89LZO\0"), "lzop -dc"},          {BYTES("\xff\x06\0\0sNaPpY"), "snzip -dc"},
};

// Text may start with these letters, so a magic that has only letters needs a NUL further on.
static const struct {
    wm__slice magic;
    const char *name, *reader;
    bool needs_nul;
} tables[] = {
    {BYTES("ARROW1\0\0"), "Arrow", "pyarrow", false},
    {BYTES("ORC"), "ORC", "pyarrow", true},
    {BYTES("Obj\x01"), "Avro", "Polars", false},
};

static bool is_piece_of_zip(wm__slice head) {
    return WM__STARTS_WITH(head, "PK\x07\x08PK") || WM__STARTS_WITH(head, "PK00PK\x03\x04");
}

wm_status wm__refuse_unreadable(const char *path, wm__slice head) {
    if (wm__starts_like_parquet(head.data, head.size))
        return wm__fail(
            WM_EINPUT,
            "%s is Parquet, which only `warpmill run` reads, and not from a pipe, an archive or "
            "a compressed file; give it the file itself, and if that is remote or encrypted, add "
            "--parquet-input",
            path);
    if (is_piece_of_zip(head))
        return wm__fail(WM_EINPUT,
                        "%s starts a split zip; join its pieces with `zip -s 0 NAME.zip --out "
                        "whole.zip`",
                        path);
    for (size_t i = 0; i < WM__COUNT(tables); i++)
        if (wm__has_magic(head, tables[i].magic) &&
            (!tables[i].needs_nul || memchr(head.data, 0, head.size)))
            return wm__fail(WM_EINPUT,
                            "%s is %s, not text; open it with %s, and give that table to "
                            "warpmill.run in Python",
                            path, tables[i].name, tables[i].reader);
    for (size_t i = 0; i < WM__COUNT(formats); i++)
        if (wm__has_magic(head, formats[i].magic))
            return wm__fail(WM_EINPUT,
                            "%s is compressed or packed, not text; pipe it through `%s` to the "
                            "input -",
                            path, formats[i].command);
    return WM_OK;
}
