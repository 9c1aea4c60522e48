/* drain.h: moves the spool into Redis, in order, a batch at a time. */
#ifndef STORE_ACCEPT_DRAIN_H
#define STORE_ACCEPT_DRAIN_H
#include "redis/link.h"
#include "spool/spool.h"

struct drain;

/* stepped is called after each batch, with NULL or why Redis did not take it. */
struct drain *drain_new(struct event_base *loop, struct link *link, struct spool *spool,
                        void (*stepped)(void *context, const char *failure), void *context);
/* Call drain_halt, close the link and the spool, and only then drain_free, which accepts NULL. */
void drain_halt(struct drain *drain);
void drain_free(struct drain *drain);

/* Tells it that the spool or the link has changed. */
void drain_poke(struct drain *drain);
#endif
