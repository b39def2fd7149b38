#include "engine/checkpoint/encrypt.h"

#include "engine/checkpoint/folder.h"
#include "engine/checkpoint/format.h"
#include "engine/exec/exec.h"

#include <string.h>

wm_status wm__checkpoint_set_salt(wm__checkpoint *checkpoint, const wm__bits256 *salt) {
    const wm__identity *first = (const wm__identity *)checkpoint->exec->settings.identities.data;
    if (!(checkpoint->disk.is_secret = first))
        return WM_OK;
    if (salt)
        checkpoint->salt = *salt;
    else
        WM__TRY(wm__random(&checkpoint->salt, sizeof checkpoint->salt));
    return wm__hkdf(&first->secret, sizeof first->secret, &checkpoint->salt,
                    sizeof checkpoint->salt, "warpmill checkpoint", &checkpoint->disk.key);
}

// Close the cipher even after a failure.
static wm_status open_state_cipher(const wm__checkpoint *checkpoint, const sealed_head *head,
                                   wm__cipher **cipher) {
    wm__bits256 key;
    *cipher = NULL;
    WM__TRY(wm__hkdf(&checkpoint->disk.key, sizeof key, &head->state_salt, sizeof head->state_salt,
                     "state", &key));
    return wm__cipher_open(WM__AES_256_GCM, &key, cipher);
}

wm_status wm__checkpoint_seal(const wm__checkpoint *checkpoint, wm__buffer *file) {
    sealed_head head = {MAGIC, SEALED_VERSION, checkpoint->salt, {{0}}};
    const size_t size = file->size;
    wm__cipher *cipher;
    WM__TRY(wm__random(&head.state_salt, sizeof head.state_salt));
    WM__TRY(wm__allocated(wm__reserve(file, sizeof head + WM__TAG_BYTES)));
    char *state = memmove(file->data + sizeof head, file->data, size);
    memcpy(file->data, &head, sizeof head);
    wm__resize(file, sizeof head + size + WM__TAG_BYTES);
    wm_status status = open_state_cipher(checkpoint, &head, &cipher);
    if (status == WM_OK)
        status = wm__seal(cipher, (wm__nonce){0}, state, size, state, state + size);
    wm__cipher_close(cipher);
    return status;
}

// The right key saves the work, so that remedy comes first.
static wm_status refuse_key(const wm__checkpoint *checkpoint, const char *cause_and_remedy) {
    return wm__fail(WM_EINPUT,
                    "cannot resume from the checkpoint %s: %s, or remove it to start again",
                    checkpoint->folder, cause_and_remedy);
}

// A state in the clear could be anybody's, so a run with keys takes none.
wm_status wm__checkpoint_unseal(wm__checkpoint *checkpoint, wm__buffer *file) {
    const sealed_head *head = (const sealed_head *)file->data;
    const bool is_sealed = file->size >= sizeof *head + WM__TAG_BYTES &&
                           memcmp(head->magic, MAGIC, 8) == 0 && head->version == SEALED_VERSION;
    wm__cipher *cipher;
    if (is_sealed && !checkpoint->disk.is_secret)
        return refuse_key(checkpoint, "it is encrypted; add the --identity that it was made with");
    if (!is_sealed && checkpoint->disk.is_secret)
        return refuse_key(checkpoint, "it is not encrypted; leave out --identity");
    if (!is_sealed)
        return WM_OK;
    const size_t size = file->size - sizeof *head - WM__TAG_BYTES;
    char *state = file->data + sizeof *head;
    WM__TRY(wm__checkpoint_set_salt(checkpoint, &head->salt));
    wm_status status = open_state_cipher(checkpoint, head, &cipher);
    if (status == WM_OK && !wm__unseal(cipher, (wm__nonce){0}, state, size, state, state + size))
        status = refuse_key(checkpoint, "it was made with another --identity, or is damaged; give "
                                        "the first run's");
    wm__cipher_close(cipher);
    memmove(file->data, state, size);
    wm__resize(file, size);
    return status;
}

wm_status wm__checkpoint_share_salt(wm__checkpoint *checkpoint) {
    wm__bits256 salt = checkpoint->salt;
    WM__TRY(wm__broadcast(checkpoint->exec->comm, &salt, sizeof salt));
    return wm__checkpoint_set_salt(checkpoint, &salt);
}
