/* runners.h: which endpoints' hooks some receiver on the store runs now. Blocks. */
#ifndef STORE_QUERY_RUNNERS_H
#define STORE_QUERY_RUNNERS_H
#include "redis/client.h"

/* Returns their names, of which one may come twice, for words_free. */
char **runners_endpoints(struct client *client, struct error *err);
#endif
