/* follow.h: a listing that goes on as events arrive. */
#ifndef OPERATIONS_EVENTS_FOLLOW_H
#define OPERATIONS_EVENTS_FOLLOW_H
#include "operations/events/listing.h"

struct follow;

/* Borrows listing, whose limit applies to the events that are there at the first poll. */
struct follow *follow_new(const struct listing *listing);
void follow_free(struct follow *follow); /* accepts NULL */

/* Visits, oldest first, the events that have begun to match since the last poll, by arriving or by
 * changing their state. After a failure, the next poll goes on from the same place. */
int follow_poll(struct follow *follow, struct client *client, event_visit_fn *visit, void *context,
                struct error *err);
#endif
