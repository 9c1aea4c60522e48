/* recovery.h: accepts the rejections that today's configuration verifies. */
#ifndef OPERATIONS_REJECTED_RECOVERY_H
#define OPERATIONS_REJECTED_RECOVERY_H
#include "operations/rejected/rejected.h"
#include "redis/client.h"

/* What recovery did. The first three count events, and the others rejections. */
enum recovery_outcome {
    RECOVERY_RECOVERED,
    RECOVERY_DUPLICATE,
    RECOVERY_IGNORED,
    RECOVERY_REFUSED,
    RECOVERY_STALE,   /* authentic, but outside the tolerance */
    RECOVERY_EXPIRED, /* so old that its id may have been forgotten */
    RECOVERY_UNSURE,  /* it may be a replay of an event that is no longer held */
    RECOVERY_OUTCOMES,
};

struct recovery {
    int64_t counts[RECOVERY_OUTCOMES];
};

/* Accepts the authentic ones, oldest first, and marks them as recovered. The client's configuration
 * must have its secrets. A tolerance_ms other than 0 replaces the endpoints' own. Doing it again
 * adds nothing. */
int recovery_run(struct client *client, const struct rejected_filter *filter, int64_t tolerance_ms,
                 struct recovery *recovery, struct error *err);

/* recovered, duplicate, ignored, refused, stale, expired and unsure: a count each */
cJSON *recovery_json(const struct recovery *recovery);
#endif
