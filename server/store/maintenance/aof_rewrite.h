/* aof_rewrite.h: gets what has been deleted off Redis's disk. Blocks. */
#ifndef STORE_MAINTENANCE_AOF_REWRITE_H
#define STORE_MAINTENANCE_AOF_REWRITE_H
#include "redis/client.h"

/* Has the append-only file, if there is one, written anew, and waits until the old one is gone. */
int aof_rewrite(struct client *client, struct error *err);
#endif
