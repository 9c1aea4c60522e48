/* omissions.h: what a piece of work had to leave out. A damaged event, or a key of the wrong type,
 * costs only that event or endpoint, and the result then says that it is incomplete. */
#ifndef STORE_QUERY_OMISSIONS_H
#define STORE_QUERY_OMISSIONS_H
#include "redis/client.h"

/* Starts zeroed. */
struct omissions {
    char **causes; /* the first few, as sentences, up to a NULL */
    int64_t count;
};

void omissions_release(struct omissions *omissions);

/* Notes the cause in err, and returns 0. With NULL for omissions, returns -1: the work must stop.
 */
int omissions_add(struct omissions *omissions, const struct error *err);
/* Call it after work on that endpoint has failed with err. If the endpoint's own keys are to blame,
 * this says so in err and goes on as omissions_add. Otherwise it returns -1. */
int omissions_add_endpoint(struct omissions *omissions, struct client *client, const char *endpoint,
                           struct error *err);

/* As counts_names. If the store's own list of names is what is damaged, that is an omission, and
 * the configured endpoints are returned. */
char **omissions_read_names(struct omissions *omissions, struct client *client, struct error *err);
#endif
