#include "cluster/routes.h"

#include <stddef.h>

static unsigned go_direct(unsigned hop, unsigned at, unsigned to, unsigned ranks) {
    (void)hop;
    (void)at;
    (void)ranks;
    return to;
}

// The ranks stand in a square, and a message goes along its row and then down the column. So each
// rank sends to about 2 sqrt(N) others, in larger packets, and nearly every byte travels twice.
static unsigned go_by_rows(unsigned hop, unsigned at, unsigned to, unsigned ranks) {
    unsigned width = 1;
    while (width * width < ranks)
        width++;
    unsigned corner = at / width * width + to % width;
    return hop == 0 && corner < ranks ? corner : to;
}

const wm__route wm__routes[] = {
    {"direct", 1, go_direct},
    {"two-level", 2, go_by_rows},
    {NULL, 0, NULL},
};
