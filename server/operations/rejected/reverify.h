/* reverify.h: what today's secrets make of a refusal, as of its arrival. */
#ifndef OPERATIONS_REJECTED_REVERIFY_H
#define OPERATIONS_REJECTED_REVERIFY_H
#include "config/config.h"
#include "rejected/rejection_files.h"

enum standing {
    STANDING_UNKNOWN, /* there is no secret to judge it by */
    STANDING_REFUSED,
    STANDING_STALE, /* authentic, but outside the tolerance */
    STANDING_AUTHENTIC,
};

const char *standing_name(enum standing standing);
enum standing standing_of(const struct config *config, const struct kept_refusal *refusal);
/* Says why in a sentence or two, which the caller frees. */
char *standing_explain(const struct config *config, const struct kept_refusal *refusal);
#endif
