/* shares.h: grants each endpoint room in Redis, and drops history when room is short. It decides
 * from figures that it reads from Redis every so often, and brings up to date in between. */
#ifndef STORE_SHARES_SHARES_H
#define STORE_SHARES_SHARES_H
#include "redis/link.h"
#include "store/shares/usage.h"

struct shares;

/* refreshed is called each time that new figures have come. */
struct shares *shares_new(struct event_base *loop, struct link *link,
                          void (*refreshed)(void *context), void *context);
void shares_free(struct shares *shares); /* after the link is closed; accepts NULL */
void shares_refresh(struct shares *shares);

/* NULL until the first figures have come. */
struct usage *shares_usage(struct shares *shares);

/* Sets room aside for an event, and returns its endpoint's account, or NULL if it must wait. Until
 * the first figures have come, nothing must wait. */
struct account *shares_reserve(struct shares *shares, const struct record *record,
                               bool *may_overfill);
/* Must follow, once Redis has kept the event or has not. */
void shares_settle(struct shares *shares, struct account *account, const struct record *record,
                   bool is_kept);

/* For an attempt log that is about to grow: returns whether it may, and if so counts the bytes. */
bool shares_take(struct shares *shares, const char *endpoint, int64_t bytes);
#endif
