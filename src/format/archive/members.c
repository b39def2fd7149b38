#include "format/archive/members.h"

#include "base/files.h"
#include "base/trace.h"
#include "format/archive/library.h"
#include "format/codecs/codecs.h"

#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>

enum { MOST_DEPTH = 4, MOST_NAME_BYTES = 4096, READ_BYTES = 256 << 10, TAR_BLOCK_BYTES = 512 };
// Such a file is only its ending, which libarchive does not find when it seeks.
enum { EMPTY_ZIP_BYTES = 22 };
// libarchive holds a zip's list of members, with some 200 bytes for each.
enum { MOST_ZIP_MEMBERS = 10 * 1000 * 1000 };

struct wm__archive {
    wm__source packed; // Its own `archive` is the one around this.
    wm__archive_kind kind;
    struct archive *reader;
    locale_t locale;   // libarchive converts names to the thread's.
    wm_status failure; // Of reading `packed`.
    wm__buffer name;
    uint64_t members;
    // Where a zip is read in order: whether its list of members has been seen, and the last bytes.
    bool has_ending;
    uint32_t last_bytes;
    uint64_t last_joint; // Where an ending is followed by a header, perhaps inside a member.
    uint64_t first_header_bytes; // Where it seeks.
    bool has_visible_member, has_hidden_folder;
};

// ---- Recognising ----

// The oldest tars have no signature, but every header has a checksum.
static bool is_tar_header(wm__slice head) {
    enum { SUM_AT = 148, SUM_BYTES = 8 };
    char stated[SUM_BYTES + 1] = "";
    unsigned long sum = 0;
    if (head.size < TAR_BLOCK_BYTES || !memchr(head.data, 0, TAR_BLOCK_BYTES))
        return false;
    memcpy(stated, head.data + SUM_AT, SUM_BYTES);
    for (size_t i = 0; i < TAR_BLOCK_BYTES; i++)
        sum += i - SUM_AT < SUM_BYTES ? ' ' : (uint8_t)head.data[i];
    return strtoul(stated, NULL, 8) == sum;
}

// Suffixes of codecs or encryption may follow the part.
static bool has_name_part(const char *path, const char *part) {
    for (const char *at = wm__base_name(path); (at = strcasestr(at, part)); at++) {
        const char next = at[strlen(part)];
        if (!next || next == '.')
            return true;
    }
    return false;
}

static bool is_named_as_tar(const char *path) {
    return has_name_part(path, ".tar") || has_name_part(path, ".tgz");
}

bool wm__is_named_as_archive(const char *path) {
    return is_named_as_tar(path) || wm__has_archive_suffix(path);
}

wm__archive_kind wm__archive_kind_of(const char *path, wm__slice head) {
    static const char zeros[2 * TAR_BLOCK_BYTES];
    const bool is_empty_tar =
        wm__has_magic(head, (wm__slice){zeros, sizeof zeros}) && is_named_as_tar(path);
    if (is_tar_header(head) || is_empty_tar)
        return WM__TAR;
    return WM__STARTS_WITH(head, "PK\x03\x04") || WM__STARTS_WITH(head, "PK\x05\x06")
               ? WM__ZIP
               : WM__NO_ARCHIVE;
}

bool wm__has_archive_suffix(const char *path) {
    const char *suffix = strrchr(path, '.');
    return suffix && (strcasecmp(suffix, ".tar") == 0 || strcasecmp(suffix, ".tgz") == 0 ||
                      strcasecmp(suffix, ".zip") == 0);
}

// ---- What libarchive reads ----

static bool can_seek(const wm__archive *archive) {
    const wm__source *packed = &archive->packed;
    return archive->kind == WM__ZIP && !packed->layer && !packed->reader.is_sequential &&
           packed->input->size > EMPTY_ZIP_BYTES;
}

static void look_for_ending(wm__archive *archive, const char *bytes, size_t size) {
    enum { MARK = 0x504b0506, MOST_ENDING_BYTES = EMPTY_ZIP_BYTES + UINT16_MAX };
    const size_t start = size > MOST_ENDING_BYTES ? size - MOST_ENDING_BYTES : 0;
    archive->has_ending &= !start;
    for (size_t i = start; i < size; i++) {
        archive->last_bytes = archive->last_bytes << 8 | (uint8_t)bytes[i];
        archive->has_ending |= archive->last_bytes == MARK;
    }
}

static size_t number_at(const char *bytes) {
    return (uint8_t)bytes[0] | (size_t)(uint8_t)bytes[1] << 8;
}

// A joint that two reads share is missed, about one in 10,000.
static void look_for_joints(wm__archive *archive, const char *bytes, size_t size) {
    const char *end = bytes + size;
    for (const char *at = bytes; (at = memmem(at, (size_t)(end - at), "PK\x05\x06", 4)); at++) {
        if (end - at < EMPTY_ZIP_BYTES)
            return;
        const size_t next = EMPTY_ZIP_BYTES + number_at(at + EMPTY_ZIP_BYTES - 2);
        if (next + 4 <= (size_t)(end - at) && memcmp(at + next, "PK\x03\x04", 4) == 0)
            archive->last_joint = archive->packed.position - (uint64_t)(end - at);
    }
}

static wm_status read_packed(wm__archive *archive, const char **bytes, size_t *size) {
    wm__source *packed = &archive->packed;
    uint64_t end = packed->position + READ_BYTES;
    if (packed->how.stop && *packed->how.stop)
        return wm__fail(WM_ESTOPPED, "the run was stopped");
    WM__TRY(wm__source_reach(packed, &end));
    *size = end - packed->position;
    WM__TRY(*size ? wm__source_view(packed, packed->position, end, bytes) : WM_OK);
    packed->position = end;
    if (archive->kind == WM__ZIP && !can_seek(archive)) {
        look_for_ending(archive, *bytes, *size);
        look_for_joints(archive, *bytes, *size);
    }
    return WM_OK;
}

static la_ssize_t on_read(struct archive *reader, void *context, const void **bytes) {
    wm__archive *archive = context;
    size_t size = 0;
    (void)reader;
    *bytes = "";
    if (archive->failure == WM_OK)
        archive->failure = read_packed(archive, (const char **)bytes, &size);
    return archive->failure == WM_OK ? (la_ssize_t)size : ARCHIVE_FATAL;
}

static la_int64_t on_seek(struct archive *reader, void *context, la_int64_t offset, int whence) {
    wm__source *packed = &((wm__archive *)context)->packed;
    const uint64_t base = whence == SEEK_SET   ? 0
                          : whence == SEEK_CUR ? packed->position
                                               : packed->input->size;
    (void)reader;
    if (base + (uint64_t)offset > packed->input->size)
        return ARCHIVE_FATAL;
    packed->position = base + (uint64_t)offset;
    return (la_int64_t)packed->position;
}

// ---- Members ----

static wm_status refuse(const wm__archive *archive, const char *cause) {
    const wm__source *packed = &archive->packed;
    if (archive->failure != WM_OK)
        return archive->failure;
    const la_int64_t offset = wm__libarchive.filter_bytes(archive->reader, 0);
    return wm__fail(
        WM_EINPUT,
        "%s, byte %" PRId64 "%s: the %s file is damaged or cut short (%s)" WM__REPLACE_IT,
        packed->input->path, offset < 0 ? 0 : offset, packed->layer ? " once decompressed" : "",
        archive->kind == WM__TAR ? "tar" : "zip", cause ? cause : "its list of members is missing");
}

// libarchive would read the first alone, or where it seeks, the last.
static wm_status refuse_joined(const wm__archive *archive) {
    return wm__fail(WM_EINPUT,
                    "%s is several zip files joined, or has a member that its list lacks; give "
                    "each zip as an input of its own",
                    archive->packed.input->path);
}

static wm_status explain(const wm__archive *archive) {
    return refuse(archive, wm__libarchive.error_string(archive->reader));
}

static wm_status read_member(void *context, char *to, size_t most, size_t *got) {
    WM__DOING(WM__DECODING);
    const wm__archive *archive = context;
    const la_ssize_t size = wm__libarchive.read_data(archive->reader, to, most);
    *got = size < 0 ? 0 : (size_t)size;
    return size < 0 ? explain(archive) : WM_OK;
}

static bool configure(wm__archive *archive) {
    const wm__libarchive_functions *call = &wm__libarchive;
    struct archive *reader = archive->reader;
    if (call->read_set_callback_data(reader, archive) ||
        call->read_set_read_callback(reader, on_read))
        return false;
    if (archive->kind == WM__TAR)
        return !call->read_support_format_tar(reader) &&
               !call->read_set_options(reader, "tar:read_concatenated_archives");
    if (!can_seek(archive))
        return !call->read_support_format_zip_streamable(reader);
    archive->packed.in_order = false;
    return !call->read_support_format_zip_seekable(reader) &&
           !call->read_set_seek_callback(reader, on_seek);
}

static unsigned depth_of(const wm__archive *archive) {
    return archive ? 1 + depth_of(archive->packed.archive) : 0;
}

static wm_status measure_first_header(wm__archive *archive) {
    enum { NAME_BYTES_AT = 26, EXTRA_BYTES_AT = 28, FIXED_BYTES = 30 };
    const char *header;
    uint64_t end = FIXED_BYTES;
    WM__TRY(wm__source_reach(&archive->packed, &end));
    if (end < FIXED_BYTES)
        return WM_OK;
    WM__TRY(wm__source_view(&archive->packed, 0, end, &header));
    archive->first_header_bytes =
        FIXED_BYTES + number_at(header + NAME_BYTES_AT) + number_at(header + EXTRA_BYTES_AT);
    return WM_OK;
}

wm_status wm__enter_archive(wm__source *source, wm__archive_kind kind) {
    wm__archive *archive = calloc(1, sizeof *archive);
    WM__TRY(wm__allocated(archive));
    archive->packed = *source;
    archive->packed.input = &archive->packed.reader.input;
    archive->kind = kind;
    *source = (wm__source){.archive = archive};
    if (depth_of(archive) > MOST_DEPTH)
        return wm__fail(WM_EINPUT, "%s lies in more than %d archives; unpack the outer ones",
                        archive->packed.input->path, MOST_DEPTH - 1);
    WM__TRY(wm__load_libarchive());
    WM__TRY(can_seek(archive) ? measure_first_header(archive) : WM_OK);
    archive->locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    archive->reader = wm__libarchive.read_new();
    WM__TRY(wm__allocated(archive->reader));
    return configure(archive) && !wm__libarchive.read_open1(archive->reader) ? WM_OK
                                                                             : explain(archive);
}

// libarchive takes a file that is cut between two members for a whole one. Reading to the end also
// checks the codecs around the archive.
static wm_status check_ending(wm__archive *archive) {
    const int64_t end = wm__libarchive.filter_bytes(archive->reader, 0);
    const int64_t ending_bytes = end - wm__libarchive.read_header_position(archive->reader);
    const char *bytes = "";
    if (can_seek(archive)) {
        archive->packed.position = archive->packed.input->size;
        return WM_OK;
    }
    for (size_t size = 1; size;)
        WM__TRY(read_packed(archive, &bytes, &size));
    if (archive->last_joint && archive->last_joint >= (uint64_t)end)
        return refuse_joined(archive);
    const bool is_whole =
        archive->kind == WM__TAR ? ending_bytes >= TAR_BLOCK_BYTES : archive->has_ending;
    return is_whole ? WM_OK : refuse(archive, "it has no ending");
}

static const char *skip_dot_folders(const char *name) {
    while (*name == '/' || wm__starts_with(name, "./") || wm__starts_with(name, "../"))
        name = strchr(name, '/') + 1;
    return name;
}

static bool is_hidden(const char *name) {
    for (const char *slash;; name = slash) {
        name = skip_dot_folders(name);
        if (*name == '_' || *name == '.')
            return true;
        if (!(slash = strchr(name, '/')))
            return false;
    }
}

static wm_status check_member(const wm__archive *archive, struct archive_entry *entry) {
    const char *path = archive->name.data;
    if (wm__libarchive.entry_is_encrypted(entry))
        return wm__fail(WM_EINPUT, "%s has a password; pipe it through `unzip -p` to the input -",
                        path);
    // Its text has been read under another name, and cannot be had again.
    if (wm__libarchive.entry_hardlink(entry) && !wm__libarchive.entry_size(entry))
        return wm__fail(
            WM_EINPUT,
            "%s is a hard link, and holds no text; pack it with `tar --hard-dereference`", path);
    return WM_OK;
}

// Members come in the order of their places. A link's target is read with its header.
static bool starts_late(const wm__archive *archive, struct archive_entry *first) {
    const bool is_link = wm__libarchive.entry_filetype(first) == AE_IFLNK;
    return (uint64_t)wm__libarchive.filter_bytes(archive->reader, 0) >
           archive->first_header_bytes + (is_link ? MOST_NAME_BYTES : 0);
}

// `*entry` is NULL at the end. A warning is about the name or the attributes.
static wm_status next_entry(wm__archive *archive, struct archive_entry **entry, const char **name) {
    const locale_t before = uselocale(archive->locale);
    const int result = wm__libarchive.read_next_header(archive->reader, entry);
    const bool has_entry = result == ARCHIVE_OK || result == ARCHIVE_WARN;
    *name = has_entry ? wm__libarchive.entry_pathname(*entry) : NULL;
    uselocale(before);
    if (!has_entry) {
        *entry = NULL;
        return result == ARCHIVE_EOF && archive->failure == WM_OK ? check_ending(archive)
                                                                  : explain(archive);
    }
    if (!*name || strlen(*name) > MOST_NAME_BYTES)
        return refuse(archive, "a name is not valid, or is over 4,096 bytes");
    if (can_seek(archive) && !archive->members && starts_late(archive, *entry))
        return refuse_joined(archive);
    if (archive->kind == WM__ZIP && ++archive->members > MOST_ZIP_MEMBERS)
        return wm__fail(WM_EINPUT, "%s has over %d members; pack them with tar",
                        archive->packed.input->path, MOST_ZIP_MEMBERS);
    return WM_OK;
}

// As in `tar cf logs.tar .local/logs`, which its maker means to be read.
static wm_status refuse_all_hidden(const wm__archive *archive) {
    if (archive->has_visible_member || !archive->has_hidden_folder)
        return WM_OK;
    return wm__fail(WM_EINPUT,
                    "%s has files only in folders that start with _ or ., which are skipped; "
                    "pack them from inside that folder",
                    archive->packed.input->path);
}

wm_status wm__next_member(wm__archive *archive, wm__input *member) {
    const wm__input *whole = archive->packed.input;
    struct archive_entry *entry;
    const char *name;
    *member = (wm__input){0};
    for (bool is_skipped = true; is_skipped;) {
        WM__TRY(next_entry(archive, &entry, &name));
        if (!entry)
            return refuse_all_hidden(archive);
        const bool is_file = wm__libarchive.entry_filetype(entry) == AE_IFREG ||
                             wm__libarchive.entry_hardlink(entry);
        is_skipped = !is_file || is_hidden(name);
        archive->has_hidden_folder |= is_file && is_skipped && !is_hidden(wm__base_name(name));
    }
    archive->has_visible_member = true;
    wm__resize(&archive->name, 0);
    WM__TRY(
        wm__allocated(wm__appendf(&archive->name, "%s/%s", whole->path, skip_dot_folders(name))));
    WM__TRY(check_member(archive, entry));
    *member = (wm__input){archive->name.data,  .is_stream = true,       .position = whole->position,
                          .read = read_member, .read_context = archive, .access = whole->access};
    return WM_OK;
}

const wm__source *wm__source_of_archive(const wm__archive *archive) {
    return &archive->packed;
}

wm__archive *wm__leave_archive(wm__archive *archive) {
    wm__archive *outer = archive->packed.archive;
    archive->packed.archive = NULL;
    if (archive->reader)
        wm__libarchive.read_free(archive->reader);
    if (archive->locale)
        freelocale(archive->locale);
    wm__source_close(&archive->packed);
    wm__buffer_free(&archive->name);
    free(archive);
    return outer;
}
