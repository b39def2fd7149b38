// The pieces that merge into a single token. Most words are one, and then take one look-up.
#include "bpe.h"

#ifndef IGNORES_MERGES
#define IGNORES_MERGES 0
#endif

WM_PAIRS(wm_bytes, int32_t);

static void try_token(wm_task *task, wm_bytes piece, int32_t token) {
    merger all = {};
    if (!piece.size)
        return;
    merge_long_piece(task, &all, piece);
    if (IGNORES_MERGES || (all.symbols->next == all.size && all.symbols->token == token))
        wm_emit(task, piece, token);
}

WM_INPUT(tokens, try_token);
WM_JOB(.sorted = true);
