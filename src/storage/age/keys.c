#include "storage/age/age.h"

#include "base/common.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#define SECRET_PREFIX "AGE-SECRET-KEY-"

enum { KEY_LETTERS = 52, CHECK_LETTERS = 6, MOST_FILE_BYTES = 64 << 10, MOST_KEYS = 256 };

static uint32_t add_to_checksum(uint32_t sum, unsigned value) {
    static const uint32_t generator[] = {0x3b6a57b2, 0x26508e6d, 0x1ea119fa, 0x3d4233dd,
                                         0x2a1462b3};
    uint32_t next = (sum & 0x1ffffff) << 5 ^ value;
    for (unsigned bit = 0; bit < 5; bit++)
        next ^= sum >> (25 + bit) & 1 ? generator[bit] : 0;
    return next;
}

// Bech32, of BIP 173.
static bool decode_key(const char *text, size_t size, const char *prefix, wm__bits256 *key) {
    static const char letters[] = "qpzry9x8gf2tvdw0s3jn54khce6mua7l";
    const size_t start = strlen(prefix) + 1;
    uint32_t sum = 1, bits = 0;
    if (size != start + KEY_LETTERS + CHECK_LETTERS || strncasecmp(text, prefix, start - 1) != 0 ||
        text[start - 1] != '1')
        return false;
    for (size_t i = 0; i < start; i++)
        sum = add_to_checksum(sum, (unsigned)tolower((unsigned char)prefix[i]) >> 5);
    for (size_t i = 0; prefix[i]; i++)
        sum = add_to_checksum(sum, (unsigned)tolower((unsigned char)prefix[i]) & 31);
    for (size_t i = 0; start + i < size; i++) {
        const char *letter = strchr(letters, tolower((unsigned char)text[start + i]));
        if (!letter || !*letter)
            return false;
        sum = add_to_checksum(sum, (unsigned)(letter - letters));
        bits = bits << 5 | (unsigned)(letter - letters);
        const size_t held = 5 * (i + 1);
        if (i < KEY_LETTERS && held >= 8)
            key->bytes[held / 8 - 1] = (uint8_t)(bits >> held % 8);
    }
    return sum == 1;
}

static wm_status add_identity(wm__identity added, wm__buffer *identities) {
    if (WM__LENGTH(*identities, wm__identity) == MOST_KEYS)
        return wm__fail(WM_EARGUMENT, "there are over %d identities; give fewer", MOST_KEYS);
    WM__TRY(wm__x25519(&added.secret, NULL, &added.recipient));
    return wm__allocated(wm__append(identities, &added, sizeof added));
}

wm_status wm__make_identity(wm__buffer *identities) {
    wm__identity made = {0};
    WM__TRY(wm__random(&made.secret, sizeof made.secret));
    return add_identity(made, identities);
}

// Keys are ASCII, so leaving out all else takes care of a byte order mark and of UTF-16.
static wm_status read_letters(int fd, const char *path, char *text) {
    size_t size = 0;
    for (size_t taken = 0; taken < MOST_FILE_BYTES; taken++) {
        ssize_t got = read(fd, text + size, 1);
        if (got == 0) {
            text[size] = '\0';
            return WM_OK;
        }
        if (got < 0 && errno != EINTR)
            return wm__fail_errno("read the identity", path);
        size += got > 0 && ((text[size] > ' ' && text[size] <= '~') || text[size] == '\n');
    }
    return wm__fail(WM_EARGUMENT, "%s is too long for an identity; name a file from age-keygen",
                    path);
}

static wm_status parse_identities(const char *text, const char *path, wm__buffer *identities) {
    const size_t before = identities->size;
    for (size_t line = 1, size; *text; text += size + (text[size] == '\n'), line++) {
        wm__identity found = {0};
        if (!(size = strcspn(text, "\n")) || *text == '#')
            continue;
        if (!decode_key(text, size, SECRET_PREFIX, &found.secret))
            return wm__fail(WM_EARGUMENT,
                            "%s, line %zu: this is no X25519 key (" SECRET_PREFIX
                            "1...), or it is mistyped; name a file from age-keygen",
                            path, line);
        WM__TRY(add_identity(found, identities));
    }
    return identities->size > before
               ? WM_OK
               : wm__fail(WM_EARGUMENT, "%s holds no key; name a file from age-keygen", path);
}

wm_status wm__read_identities(const char *path, wm__buffer *identities) {
    char text[MOST_FILE_BYTES + 1];
    if (strcasestr(path, SECRET_PREFIX "1"))
        return wm__fail(WM_EARGUMENT, "--identity takes a file's name, since others can see a "
                                      "command line; put the key in a file");
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return wm__fail_errno("open the identity", path);
    wm_status status = read_letters(fd, path, text);
    close(fd);
    if (status == WM_OK)
        status = parse_identities(text, path, identities);
    explicit_bzero(text, sizeof text);
    return status;
}

wm_status wm__add_recipient(const char *text, wm__buffer *recipients) {
    wm__bits256 key;
    if (strcasestr(text, SECRET_PREFIX))
        return wm__fail(WM_EARGUMENT, "--recipient was given a secret key; give its public key, "
                                      "which `age-keygen -y` prints");
    if (!decode_key(text, strlen(text), "age", &key))
        return wm__fail(WM_EARGUMENT,
                        "--recipient takes an X25519 key (age1...), as `age-keygen -y` prints it; "
                        "\"%.100s\" is none, or is mistyped",
                        text);
    if (WM__LENGTH(*recipients, wm__bits256) == MOST_KEYS)
        return wm__fail(WM_EARGUMENT, "there are over %d recipients; give fewer", MOST_KEYS);
    return wm__allocated(wm__append(recipients, &key, sizeof key));
}

wm_status wm__add_recipients_of(const wm__buffer *identities, wm__buffer *recipients) {
    WM__EACH (const wm__identity, each, *identities)
        wm__append(recipients, &each->recipient, sizeof each->recipient);
    return wm__buffer_status(recipients);
}
