/* rejections.h: keeps recent refused requests whole, in capped files, for recovery. Anyone can send
 * one, so keeping is best effort, and costs the event loop at most a copy. */
#ifndef REJECTED_REJECTIONS_H
#define REJECTED_REJECTIONS_H
#include "config/config.h"
#include "os/loop.h"

struct refusals;

struct refusal {
    int64_t received_ms;
    enum verdict verdict;
    const char *cause;
    const char *client; /* its address */
    struct request request;
};

/* Both retain config. */
struct refusals *refusals_open(struct event_base *loop, const struct config *config);
void refusals_reconfigure(struct refusals *refusals, const struct config *config);
void refusals_close(struct refusals *refusals); /* writes what waits; accepts NULL */

/* Copies what it keeps. Of the endpoints on a path, give the first: recovery tries them all. */
void refusals_keep(struct refusals *refusals, const struct endpoint *endpoint,
                   const struct refusal *refusal);
#endif
