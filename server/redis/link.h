/* link.h: the receiver's connections to Redis, dialled again whenever they are lost. */
#ifndef REDIS_LINK_H
#define REDIS_LINK_H
#include "redis/protocol/connection.h"

struct link;

enum channel {
    CHANNEL_MAIN,  /* intake and dispatch share it, and so share fsyncs */
    CHANNEL_WATCH, /* blocks until something happens */
    CHANNELS,
};

/* Blocks for up to timeout_ms. Fails only for a Redis that is refused, which sets refused, or a
 * state_dir that is unusable. up is called from the loop, each time that the link has come up. */
struct link *link_open(struct event_base *loop, const struct config *config, int64_t timeout_ms,
                       void (*up)(void *context), void *context, bool *refused, struct error *err);
void link_reconfigure(struct link *link, const struct config *config); /* retains it */
void link_close(struct link *link);                                    /* accepts NULL */

const struct config *link_config(const struct link *link);
/* NULL while Redis is away. */
struct connection *link_connection(const struct link *link, enum channel channel);
void link_cancel(struct link *link, const void *context); /* its callbacks on the main channel */
int64_t link_up_for_ms(const struct link *link);

/* Whether reply is no error and not lost. An error drops the link, since dialling again finds the
 * present primary and loads the scripts anew; but not one that blames an endpoint's keys. */
bool link_check(struct link *link, enum channel channel, const redisReply *reply);
#endif
