// The route of --exchange two-level.
#include <warpmill/policy.h>

// The ranks stand in a square, and a message goes along its row and then down the column. So each
// rank sends to about 2 sqrt(N) others, in larger packets, and nearly every byte travels twice.
static unsigned along_the_row(unsigned hop, unsigned at, unsigned to, unsigned ranks) {
    (void)hop;
    unsigned width = 1;
    while (width * width < ranks)
        width++;
    const unsigned corner = at / width * width + to % width;
    return corner < ranks ? corner : to;
}

WM_POLICY(.hops = 2, .route = along_the_row);
