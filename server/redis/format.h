/* format.h: makes sure that the store has our format, and migrates it from format 1. Blocks. */
#ifndef REDIS_FORMAT_H
#define REDIS_FORMAT_H
#include "redis/protocol/connection.h"

/* The scripts must be loaded. A long migration fails after a second, and the next call goes on with
 * it, so that deliveries can be spooled meanwhile. Sets refused where waiting cannot help. */
int format_ensure(struct connection *connection, const char *prefix, bool *refused,
                  struct error *err);
#endif
