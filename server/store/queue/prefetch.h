/* prefetch.h: how many events to claim ahead of quick hooks, so that they never wait for an fsync
 * and one sync serves many. Slow hooks get none. No clock, no I/O. */
#ifndef STORE_QUEUE_PREFETCH_H
#define STORE_QUEUE_PREFETCH_H
#include <stdint.h>

enum {
    PREFETCH_MOST = 256
};

/* Starts zeroed. */
struct prefetch {
    int64_t window, finished, finished_before;
};

void prefetch_count_finish(struct prefetch *prefetch, int64_t now_ms);
/* About as many as have finished in the last moment. */
int64_t prefetch_count(const struct prefetch *prefetch, int64_t now_ms);
#endif
