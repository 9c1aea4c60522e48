/* placement.h: stores many records by intake's rule. Each goes to Redis while its endpoint's share
 * allows, and otherwise to the spool, from which a receiver takes it when there is room. */
#ifndef OPERATIONS_COMMON_PLACEMENT_H
#define OPERATIONS_COMMON_PLACEMENT_H
#include "redis/client.h"

struct placed {
    int64_t added, duplicates;
    int64_t spooled; /* Whether these are duplicates is found out when they drain. */
};

struct placement;

struct placement *placement_new(struct client *client, struct placed *placed); /* adds to placed */
int placement_add(struct placement *placement, const struct record *record, struct error *err);
/* Frees placement, and returns result. If that is 0, it first stores what is left, which may fail.
 */
int placement_finish(struct placement *placement, int result, struct error *err);
#endif
