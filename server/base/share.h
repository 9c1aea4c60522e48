/* share.h: how endpoints share a limited room, be it Redis or the spool.
 *
 * While more than a reserve is free, anybody may take more, so one busy endpoint can use most of an
 * idle store. Within the reserve, an endpoint's share is a multiple of what is still free. Each one
 * that grows therefore stops while there is room left for those that hold little. */
#ifndef BASE_SHARE_H
#define BASE_SHARE_H
#include <stdbool.h>
#include <stdint.h>

struct room {
    int64_t limit_bytes, free_bytes;
};

static inline int64_t share_reserve(int64_t limit_bytes)
{
    return limit_bytes / 8;
}

/* Whether an endpoint may add that many bytes. Its backlog is its unfinished and dead events, and
 * held_bytes is all that it holds, the backlog included. */
bool share_allows(struct room room, int64_t backlog_bytes, int64_t held_bytes, int64_t bytes);
/* The same for one that will soon give its room back, as when it only waits for Redis. */
bool share_allows_for_a_while(struct room room, int64_t backlog_bytes, int64_t bytes);
#endif
