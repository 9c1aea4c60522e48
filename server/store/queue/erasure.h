/* erasure.h: tells the queues that `erase` runs. An attempt that overlaps it may have printed what
 * is being erased, and nobody can search that yet, so it keeps no output. Blocks. */
#ifndef STORE_QUEUE_ERASURE_H
#define STORE_QUEUE_ERASURE_H
#include "redis/client.h"

/* id is any number that tells this erasure from others. */
int erasure_mark(struct client *client, const char *endpoint, int64_t id, bool is_running,
                 struct error *err);
#endif
