/* prefetch.h: how many events to claim ahead of quick hooks, so that they never wait for an fsync
 * and one exchange serves many. Slow hooks get none. No clock, no I/O. */
#ifndef STORE_QUEUE_PREFETCH_H
#define STORE_QUEUE_PREFETCH_H
#include <stdint.h>

enum {
    PACE_MOST_AHEAD = 256
};

/* Starts zeroed. */
struct pace {
    int64_t window, finished, finished_before;
};

void pace_count_finish(struct pace *pace, int64_t now_ms);
/* About as many as have finished in the last moment. */
int64_t pace_ahead(const struct pace *pace, int64_t now_ms);
#endif
