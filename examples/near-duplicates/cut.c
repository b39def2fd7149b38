// One call of map has one thread, so long documents are cut into pieces to be signed side by side.
// Neighbours share two words, so that no shingle is lost.
#include "signature.h"

enum { PIECE_BYTES = 1000 };

WM_PAIRS(piece, wm_bytes);

static void cut(wm_task *task, wm_bytes line) {
    int64_t tab = wm_find(line, "\t");
    if (tab < 0 && wm_trim(line).size)
        wm_reject(task, "expected a name, a tab and a text, but found \"%.200s\"", line);
    piece place = {wm_slice(line, 0, tab), 0};
    wm_bytes text = wm_slice(line, tab + 1, line.size), words[4];
    for (;; place.number++) {
        // Each piece repeats the name. The first word found may be only the end of one.
        wm_bytes rest = wm_slice(text, PIECE_BYTES + place.name.size, text.size);
        for (int i = 0; i < 4; i++)
            if (!wm_next_word(&rest, &words[i]))
                return wm_emit(task, place, text);
        wm_emit(task, place, wm_slice(text, 0, words[3].data - text.data));
        text = wm_slice(text, words[1].data - text.data, text.size);
    }
}

WM_JOB(.map = cut);
