/* The routes that parcels can take between ranks. */
#ifndef WM_CLUSTER_ROUTES_H
#define WM_CLUSTER_ROUTES_H

enum { WM__MOST_HOPS = 3 };

typedef struct {
    const char *name;
    unsigned hops;
    /* Where a parcel goes on that hop, from 0. It may stay where it is. The last hop reaches `to`.
     */
    unsigned (*next)(unsigned hop, unsigned at, unsigned to, unsigned ranks);
} wm__way;

/* The first is the usual one. A NULL name ends them. */
extern const wm__way wm__ways[];

#endif
