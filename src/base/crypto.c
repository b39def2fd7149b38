#include "base/crypto.h"

#include <limits.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/kdf.h>
#include <openssl/rand.h>
#include <string.h>

static wm_status check(bool succeeded, const char *what) {
    if (succeeded)
        return WM_OK;
    const char *reason = ERR_reason_error_string(ERR_peek_last_error());
    ERR_clear_error();
    return wm__fail(WM_EIO, "OpenSSL failed at %s (%s); see this machine's crypto policy", what,
                    reason ? reason : "no reason given");
}

wm_status wm__random(void *bytes, size_t size) {
    return check(RAND_priv_bytes(bytes, (int)size) == 1, "making a random number");
}

wm_status wm__sha256(const void *bytes, size_t size, wm__bits256 *hash) {
    return check(EVP_Digest(size ? bytes : "", size, hash->bytes, NULL, EVP_sha256(), NULL),
                 "SHA-256");
}

wm_status wm__hmac(const void *key, size_t key_bytes, const void *bytes, size_t size,
                   wm__bits256 *mac) {
    wm__bits256 result; // `mac` may be the key.
    WM__TRY(
        check(HMAC(EVP_sha256(), key, (int)key_bytes, bytes, size, result.bytes, NULL), "HMAC"));
    *mac = result;
    return WM_OK;
}

wm_status wm__hkdf(const void *key, size_t key_bytes, const void *salt, size_t salt_bytes,
                   const char *purpose, wm__bits256 *derived) {
    EVP_PKEY_CTX *context = EVP_PKEY_CTX_new_id(EVP_PKEY_HKDF, NULL);
    bool done =
        context && EVP_PKEY_derive_init(context) > 0 &&
        EVP_PKEY_CTX_set_hkdf_md(context, EVP_sha256()) > 0 &&
        EVP_PKEY_CTX_set1_hkdf_key(context, key, (int)key_bytes) > 0 &&
        (!salt_bytes || EVP_PKEY_CTX_set1_hkdf_salt(context, salt, (int)salt_bytes) > 0) &&
        EVP_PKEY_CTX_add1_hkdf_info(context, (const uint8_t *)purpose, (int)strlen(purpose)) > 0 &&
        EVP_PKEY_derive(context, derived->bytes, &(size_t){sizeof *derived}) > 0;
    EVP_PKEY_CTX_free(context);
    return check(done, "HKDF");
}

wm_status wm__x25519(const wm__bits256 *secret, const wm__bits256 *point, wm__bits256 *product) {
    size_t size = sizeof *product;
    EVP_PKEY *own = EVP_PKEY_new_raw_private_key(EVP_PKEY_X25519, NULL, secret->bytes, size);
    EVP_PKEY *peer =
        point ? EVP_PKEY_new_raw_public_key(EVP_PKEY_X25519, NULL, point->bytes, size) : NULL;
    EVP_PKEY_CTX *context = own && peer ? EVP_PKEY_CTX_new(own, NULL) : NULL;
    bool done = point ? context && EVP_PKEY_derive_init(context) > 0 &&
                            EVP_PKEY_derive_set_peer(context, peer) > 0 &&
                            EVP_PKEY_derive(context, product->bytes, &size) > 0
                      : own && EVP_PKEY_get_raw_public_key(own, product->bytes, &size) > 0;
    EVP_PKEY_CTX_free(context);
    EVP_PKEY_free(own);
    EVP_PKEY_free(peer);
    return check(done, "X25519");
}

wm_status wm__cipher_open(wm__cipher_kind kind, const wm__bits256 *key, wm__cipher **cipher) {
    bool is_aes = kind == WM__AES_256_GCM;
    return check((*cipher = EVP_CIPHER_CTX_new()) &&
                     EVP_EncryptInit_ex(*cipher,
                                        is_aes ? EVP_aes_256_gcm() : EVP_chacha20_poly1305(), NULL,
                                        key->bytes, NULL),
                 is_aes ? "AES-GCM" : "ChaCha20-Poly1305");
}

void wm__cipher_close(wm__cipher *cipher) {
    EVP_CIPHER_CTX_free(cipher);
}

static bool transform(wm__cipher *cipher, wm__nonce nonce, bool seals, const void *from,
                      size_t size, void *to) {
    uint8_t bytes[WM__NONCE_BYTES] = {[WM__NONCE_BYTES - 1] = nonce.flag};
    for (size_t at = WM__NONCE_BYTES - 1; nonce.counter; nonce.counter >>= 8)
        bytes[--at] = (uint8_t)nonce.counter;
    return size <= INT_MAX && EVP_CipherInit_ex(cipher, NULL, NULL, NULL, bytes, seals) &&
           (!size || EVP_CipherUpdate(cipher, to, &(int){0}, from, (int)size));
}

wm_status wm__seal(wm__cipher *cipher, wm__nonce nonce, const void *from, size_t size, void *to,
                   void *tag) {
    return check(transform(cipher, nonce, true, from, size, to) &&
                     EVP_CipherFinal_ex(cipher, tag, &(int){0}) &&
                     EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_AEAD_GET_TAG, WM__TAG_BYTES, tag) > 0,
                 "encrypting");
}

bool wm__unseal(wm__cipher *cipher, wm__nonce nonce, const void *from, size_t size, void *to,
                const void *tag) {
    uint8_t nothing[WM__TAG_BYTES];
    return transform(cipher, nonce, false, from, size, to) &&
           EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_AEAD_SET_TAG, WM__TAG_BYTES, (void *)tag) > 0 &&
           EVP_CipherFinal_ex(cipher, nothing, &(int){0}) > 0;
}

void wm__append_base64(wm__buffer *text, const wm__bits256 *bits, bool is_padded) {
    uint8_t letters[45];
    int size = EVP_EncodeBlock(letters, bits->bytes, sizeof *bits);
    wm__append(text, letters, (size_t)size - !is_padded);
}

void wm__buffer_wipe(wm__buffer *buffer) {
    if (buffer->data)
        explicit_bzero(buffer->data, buffer->capacity);
    wm__buffer_free(buffer);
}
