/* The routes that messages can take between ranks. */
#ifndef WM_CLUSTER_ROUTES_H
#define WM_CLUSTER_ROUTES_H

enum { WM__MOST_HOPS = 3 };

typedef struct {
    const char *name;
    unsigned hops;
    /* Where a message goes on that hop, from 0. It may stay where it is. The last hop reaches `to`.
     */
    unsigned (*next)(unsigned hop, unsigned at, unsigned to, unsigned ranks);
} wm__route;

/* The first is the usual one. A NULL name ends them. */
extern const wm__route wm__routes[];

#endif
