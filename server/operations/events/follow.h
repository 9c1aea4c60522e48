/* follow.h: a listing that goes on as events arrive. */
#ifndef OPERATIONS_EVENTS_FOLLOW_H
#define OPERATIONS_EVENTS_FOLLOW_H
#include "operations/events/listing.h"

/* Without a filter on states, each poll starts where the last one ended. With one, it starts at the
 * oldest event that could still change its state, and skips those that matched last time. */
struct follow {
    /* The caller sets this and zeroes the rest. Its limit is how many events the first poll looks
     * back for, and may be 0. */
    const struct listing *listing;
    bool has_begun;
    int64_t after;
    int64_t quiet_through;         /* the first poll notes, but does not visit, events up to here */
    struct buffer fitted, fitting; /* rising positions, of the last poll and of this one */
    event_visit_fn *visit;
    void *context;
};

void follow_release(struct follow *follow);

/* Visits, oldest first, the events that have begun to match since the last poll, by arriving or by
 * changing their state. After a failure, the next poll goes on from the same place. */
int follow_poll(struct follow *follow, struct client *client, event_visit_fn *visit, void *context,
                struct error *err);
#endif
