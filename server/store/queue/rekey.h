/* rekey.h: works out the keys of events that came before the `key` setting was added or changed. */
#ifndef STORE_QUEUE_REKEY_H
#define STORE_QUEUE_REKEY_H
#include "base/error.h"
#include "config/config.h"

/* Reads each event and stores its key, which wakes the endpoint's queues. Blocks. */
int rekey_events(const struct config *config, const struct endpoint *endpoint,
                 const int64_t *tokens, size_t count, struct error *err);
#endif
