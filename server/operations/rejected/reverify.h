/* reverify.h: what today's secrets make of a rejection, as of its arrival. */
#ifndef OPERATIONS_REJECTED_REVERIFY_H
#define OPERATIONS_REJECTED_REVERIFY_H
#include "config/config.h"
#include "rejected/rejection_files.h"

enum reverify_result {
    REVERIFY_UNKNOWN, /* there is no secret to judge it by */
    REVERIFY_REFUSED,
    REVERIFY_STALE, /* authentic, but outside the tolerance */
    REVERIFY_AUTHENTIC,
    REVERIFY_RECOVERED, /* which only standing_of can tell */
    REVERIFY_RESULTS,
};

const char *reverify_result_name(enum reverify_result result);
enum reverify_result reverify(const struct config *config, const struct rejection *rejection);
/* Says why in a sentence or two, which the caller frees. */
char *reverify_explain(const struct config *config, const struct rejection *rejection);
/* The same for any request that the endpoint refuses. */
char *explanation_of(const struct config *config, const struct endpoint *endpoint,
                     const struct request *request, int64_t now_ms);
#endif
