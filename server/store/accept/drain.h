/* drain.h: moves the spool into Redis. The endpoints take turns, each with a batch of its oldest
 * events. One that is past its share, or whose keys are damaged, is passed over. */
#ifndef STORE_ACCEPT_DRAIN_H
#define STORE_ACCEPT_DRAIN_H
#include "spool/spool.h"
#include "store/shares/shares.h"

struct drain;

/* stepped is called after each batch, with NULL or why Redis took none of it. */
struct drain *drain_new(struct event_base *loop, struct link *link, struct spool *spool,
                        struct shares *shares, void (*stepped)(void *context, const char *failure),
                        void *context);
/* Call drain_halt, close the link and the spool, and only then drain_free, which accepts NULL. */
void drain_halt(struct drain *drain);
void drain_free(struct drain *drain);

/* The spool, the link or the shares have changed. */
void drain_poke(struct drain *drain);
/* Whether that endpoint's last turn moved nothing, for want of room or because of its keys. */
bool drain_is_stalled(const struct drain *drain, struct slice endpoint);
/* Why Redis refused that endpoint's last turn and nobody else's, or NULL. */
const char *drain_failure(const struct drain *drain, struct slice endpoint);
#endif
