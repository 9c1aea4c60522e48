/* copy.h: queues copies of stored events at another endpoint. The originals stay as they are. */
#ifndef OPERATIONS_EVENTS_COPY_H
#define OPERATIONS_EVENTS_COPY_H
#include "operations/common/placement.h"
#include "operations/common/progress.h"
#include "store/query/events.h"

/* The caller sets the first three, and zeroes the rest. */
struct copying {
    const struct endpoint *to;
    struct omissions *omissions; /* gets the damaged events, which are not copied */
    struct progress *progress;

    struct placed placed;
    int64_t not_taken; /* by its events, when or input */
};

/* Both keep the order of arrival. */
int copy_states(struct client *client, struct copying *copying, char *const *endpoints,
                unsigned states, struct error *err);
/* Sets each position to that of the event with that token, or to 0 if there is none. */
int copy_tokens(struct client *client, struct copying *copying, const char *endpoint,
                const int64_t *tokens, size_t count, int64_t *positions, struct error *err);
#endif
