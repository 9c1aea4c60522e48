/* store_parts.h: what the store lends to its queues. */
#ifndef STORE_STORE_PARTS_H
#define STORE_STORE_PARTS_H
#include "store/shares/shares.h"
#include "store/watch.h"

struct store;

struct store_parts {
    struct event_base *loop;
    struct link *link;
    struct watch *watch;
    struct shares *shares;
    struct pool *pool; /* one thread, for the rare work that would block the loop */
    char *holder;      /* "IDENTITY:RUN": whose claims ours are */
    int64_t syncs;     /* numbers them; from the clock, so that no two runs share a number */
    bool spares_lapsed_claims;
};

struct store_parts *store_parts(struct store *store);
#endif
