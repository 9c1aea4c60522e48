/* preparation.h: makes each job's input before its way gets it. A large body is read off the
 * event loop, and the jobs behind it keep their order. */
#ifndef DISPATCH_PREPARATION_H
#define DISPATCH_PREPARATION_H
#include "dispatch/ways/way.h"

struct preparations {
    struct way_context *shared;
    void (*start)(void *context, const struct job *job); /* takes the job's input over */
    void *context;
    TAILQ_HEAD(, preparation) waiting;
};

/* Meanwhile the job is one of the shared runs, so it can be cancelled. Freeing the shared pool
 * finishes those that have been. */
void preparations_add(struct preparations *preparations, const struct job *job);
#endif
