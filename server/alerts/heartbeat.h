/* heartbeat.h: fetches an address each minute while deliveries can be stored, so that a service
 * elsewhere notices when that ends. */
#ifndef ALERTS_HEARTBEAT_H
#define ALERTS_HEARTBEAT_H
#include "store/store.h"

struct heartbeat;

/* Opening and reconfiguring retain config, and fetch at once. */
struct heartbeat *heartbeat_open(struct event_base *loop, const struct store *store,
                                 const struct config *config);
void heartbeat_reconfigure(struct heartbeat *heartbeat, const struct config *config);
void heartbeat_close(struct heartbeat *heartbeat); /* accepts NULL */
#endif
