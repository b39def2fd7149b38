#include "base/common.h"
#include "storage/age/age.h"

#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <string.h>

#define VERSION_PREFIX "age-encryption.org/"
#define VERSION VERSION_PREFIX "v1"
#define X25519_STANZA "-> X25519 "
#define BASE64_LETTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"

enum { FILE_KEY_BYTES = 16, PAYLOAD_NONCE_BYTES = 16, LINE_LETTERS = 64, BITS_LETTERS = 43 };
enum { MOST_HEADER_BYTES = 1 << 20, MOST_STANZAS = 1024 };

typedef struct {
    wm__bits256 share, wrapped; // The file's key and its tag.
} stanza;

typedef struct {
    const char *at;
    size_t size; // Without its ending.
} line;

bool wm__has_age_suffix(const char *path) {
    const char *suffix = strrchr(path, '.');
    return suffix && strcasecmp(suffix, WM__AGE_SUFFIX) == 0;
}

bool wm__starts_like_age(const char *text, size_t size) {
    const size_t first = wm__min(size, sizeof VERSION);
    return wm__bytes_start_with(text, size, VERSION "\n") ||
           (wm__bytes_start_with(text, size, "age-") &&
            wm__bytes_start_with(text + first, size - first, "-> ")) ||
           wm__bytes_start_with(text + first, size - first, X25519_STANZA);
}

bool wm__is_armored_age(const char *text, size_t size) {
    return wm__bytes_start_with(text, size, "-----BEGIN AGE ENCRYPTED FILE-----");
}

// ---- Parsing ----

static wm_status refuse(const char *cause) {
    return wm__fail(WM_EINPUT, "its age header is damaged (%s); fetch or write the file again",
                    cause);
}

static bool take_line(line *rest, line *taken) {
    const char *end = memchr(rest->at, '\n', rest->size);
    if (!end)
        return false;
    *taken = (line){rest->at, (size_t)(end - rest->at)};
    *rest = (line){end + 1, rest->size - taken->size - 1};
    return true;
}

// Without padding, and with no bit left over, so that each value has one spelling.
static bool is_base64(line text) {
    static const char letters[] = BASE64_LETTERS;
    const char *last = letters;
    for (size_t i = 0; i < text.size; i++)
        if (!(last = memchr(letters, text.at[i], sizeof letters - 1)))
            return false;
    return text.size <= LINE_LETTERS && text.size % 4 != 1 &&
           !((last - letters) & ((1 << text.size * 6 % 8) - 1));
}

static bool decode_bits(line text, size_t start, wm__bits256 *bits) {
    uint8_t padded[BITS_LETTERS + 1] = {[BITS_LETTERS] = '='}, bytes[sizeof *bits + 1];
    if (text.size != start + BITS_LETTERS || !is_base64((line){text.at + start, BITS_LETTERS}))
        return false;
    memcpy(padded, text.at + start, BITS_LETTERS);
    return EVP_DecodeBlock(bytes, padded, sizeof padded) > 0 && memcpy(bits, bytes, sizeof *bits);
}

static bool has_arguments(line text) {
    for (size_t i = strlen("-> "); i < text.size; i++)
        if (text.at[i] < ' ' || text.at[i] > '~' || (text.at[i] == ' ' && text.at[i - 1] == ' '))
            return false;
    return wm__bytes_start_with(text.at, text.size, "-> ") && text.at[text.size - 1] != ' ';
}

// Leaves `*is_whole` false if the text ends first.
static wm_status parse_stanza(line head, line *rest, wm__age_header *header, bool *is_whole) {
    size_t lines = 0;
    line body;
    stanza found;
    if (!has_arguments(head))
        return refuse("a line is neither a recipient nor the end");
    do {
        if (!(*is_whole = take_line(rest, &body)))
            return WM_OK;
        if (lines++, !is_base64(body))
            return refuse("a recipient's key is not base64");
    } while (body.size == LINE_LETTERS);
    header->has_passphrase |= wm__bytes_start_with(head.at, head.size, "-> scrypt ");
    if (!wm__bytes_start_with(head.at, head.size, X25519_STANZA) &&
        !wm__bytes_start_with(head.at, head.size + 1, "-> X25519\n"))
        return WM_OK;
    if (lines > 1 || !decode_bits(head, strlen(X25519_STANZA), &found.share) ||
        !decode_bits(body, 0, &found.wrapped))
        return refuse("an X25519 recipient has the wrong form");
    return wm__allocated(wm__append(&header->stanzas, &found, sizeof found));
}

static wm_status parse_lines(const char *text, line rest, wm__age_header *header) {
    line next;
    if (!take_line(&rest, &next))
        return WM_OK;
    if (next.size != strlen(VERSION) || !wm__bytes_start_with(next.at, next.size, VERSION))
        return refuse("its first line is not " VERSION);
    for (size_t stanzas = 0; take_line(&rest, &next); stanzas++) {
        bool is_whole;
        if (wm__bytes_start_with(next.at, next.size, "--- ")) {
            if (!stanzas || !decode_bits(next, strlen("--- "), &header->mac))
                return refuse("its last line has the wrong form");
            header->signed_bytes = (size_t)(next.at - text) + strlen("---");
            if (rest.size >= PAYLOAD_NONCE_BYTES)
                header->bytes = (size_t)(rest.at - text) + PAYLOAD_NONCE_BYTES;
            break;
        }
        if (stanzas == MOST_STANZAS)
            return wm__fail(WM_EINPUT, "it has over %d recipients; encrypt it for fewer",
                            MOST_STANZAS);
        WM__TRY(parse_stanza(next, &rest, header, &is_whole));
        if (!is_whole)
            break;
    }
    return WM_OK;
}

wm_status wm__parse_age_header(const char *text, size_t size, wm__age_header *header) {
    *header = (wm__age_header){0};
    WM__TRY(parse_lines(text, (line){text, wm__min(size, MOST_HEADER_BYTES)}, header));
    return header->bytes || size < MOST_HEADER_BYTES ? WM_OK : refuse("it is longer than 1 MiB");
}

// ---- Keys ----

static wm_status open_wrapper(const wm__bits256 *shared, const wm__bits256 *share,
                              const wm__bits256 *recipient, wm__cipher **cipher) {
    wm__bits256 salt[] = {*share, *recipient}, key;
    *cipher = NULL;
    WM__TRY(wm__hkdf(shared, sizeof *shared, salt, sizeof salt, VERSION "/X25519", &key));
    return wm__cipher_open(WM__CHACHA20_POLY1305, &key, cipher);
}

static wm_status unwrap(const stanza *from, const wm__identity *identity, uint8_t *file_key,
                        bool *fits) {
    wm__bits256 shared;
    wm__cipher *cipher;
    if (wm__x25519(&identity->secret, &from->share, &shared) != WM_OK)
        return refuse("an X25519 share is not valid");
    wm_status status = open_wrapper(&shared, &from->share, &identity->recipient, &cipher);
    *fits = status == WM_OK && wm__unseal(cipher, (wm__nonce){0}, &from->wrapped, FILE_KEY_BYTES,
                                          file_key, from->wrapped.bytes + FILE_KEY_BYTES);
    wm__cipher_close(cipher);
    return status;
}

static wm_status wrap(const uint8_t *file_key, const wm__bits256 *recipient, stanza *to) {
    wm__bits256 secret, shared;
    wm__cipher *cipher;
    WM__TRY(wm__random(&secret, sizeof secret));
    WM__TRY(wm__x25519(&secret, NULL, &to->share));
    WM__TRY(wm__x25519(&secret, recipient, &shared));
    wm_status status = open_wrapper(&shared, &to->share, recipient, &cipher);
    if (status == WM_OK)
        status = wm__seal(cipher, (wm__nonce){0}, file_key, FILE_KEY_BYTES, &to->wrapped,
                          to->wrapped.bytes + FILE_KEY_BYTES);
    wm__cipher_close(cipher);
    return status;
}

static wm_status sign(const uint8_t *file_key, const char *text, size_t size, wm__bits256 *mac) {
    WM__TRY(wm__hkdf(file_key, FILE_KEY_BYTES, NULL, 0, "header", mac));
    return wm__hmac(mac, sizeof *mac, text, size, mac);
}

static wm_status derive_payload_key(const uint8_t *file_key, const void *nonce, wm__bits256 *key) {
    return wm__hkdf(file_key, FILE_KEY_BYTES, nonce, PAYLOAD_NONCE_BYTES, "payload", key);
}

// A missing key is the call's fault, so --skip-bad-files does not pass over it.
wm_status wm__open_age_header(const char *text, const wm__age_header *header,
                              const wm__buffer *identities, wm__bits256 *payload_key) {
    uint8_t file_key[FILE_KEY_BYTES];
    wm__bits256 mac;
    bool fits = false;
    if (header->has_passphrase)
        return wm__fail(WM_EARGUMENT,
                        "it is encrypted with a passphrase; encrypt it for a key "
                        "from age-keygen, or pipe it through `age -d` to the input -");
    if (!identities->size)
        return wm__fail(WM_EARGUMENT, "it is encrypted; add --identity FILE");
    WM__EACH (const stanza, each, header->stanzas)
        WM__EACH (const wm__identity, identity, *identities)
            WM__TRY(fits ? WM_OK : unwrap(each, identity, file_key, &fits));
    if (!fits)
        return wm__fail(WM_EARGUMENT, "it is encrypted for another key, or its header is damaged; "
                                      "give the right --identity");
    WM__TRY(sign(file_key, text, header->signed_bytes, &mac));
    if (CRYPTO_memcmp(&mac, &header->mac, sizeof mac) != 0)
        return refuse("it does not match its MAC");
    return derive_payload_key(file_key, text + header->bytes - PAYLOAD_NONCE_BYTES, payload_key);
}

wm_status wm__write_age_header(const wm__buffer *recipients, wm__buffer *text,
                               wm__bits256 *payload_key) {
    const size_t start = text->size;
    uint8_t file_key[FILE_KEY_BYTES], nonce[PAYLOAD_NONCE_BYTES];
    wm__bits256 mac;
    WM__TRY(wm__random(file_key, sizeof file_key));
    WM__TRY(wm__random(nonce, sizeof nonce));
    wm__appendf(text, VERSION "\n");
    WM__EACH (const wm__bits256, recipient, *recipients) {
        stanza made;
        WM__TRY(wrap(file_key, recipient, &made));
        wm__appendf(text, X25519_STANZA);
        wm__append_base64(text, &made.share, false);
        wm__appendf(text, "\n");
        wm__append_base64(text, &made.wrapped, false);
        wm__appendf(text, "\n");
    }
    WM__TRY(wm__allocated(wm__appendf(text, "---")));
    WM__TRY(sign(file_key, text->data + start, text->size - start, &mac));
    wm__appendf(text, " ");
    wm__append_base64(text, &mac, false);
    wm__appendf(text, "\n");
    WM__TRY(wm__allocated(wm__append(text, nonce, sizeof nonce)));
    return derive_payload_key(file_key, nonce, payload_key);
}
