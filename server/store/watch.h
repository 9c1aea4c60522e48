/* watch.h: tells each queue when its endpoint may have work, whichever receiver or command made it.
 */
#ifndef STORE_WATCH_H
#define STORE_WATCH_H
#include "redis/link.h"

struct watch;

enum news {
    NEWS_ARRIVED, /* new events */
    NEWS_CHANGED, /* anything else: a pause, a replay, a new connection */
};

typedef void news_fn(void *context, enum news news);

struct watch *watch_new(struct event_base *loop, struct link *link);
void watch_free(struct watch *watch); /* accepts NULL */

/* Borrows endpoint until watch_remove. */
void watch_add(struct watch *watch, const char *endpoint, news_fn *tell, void *context);
void watch_remove(struct watch *watch, const void *context);

void watch_link_up(struct watch *watch);
/* We are about to store this ourselves. A claim made now follows it, within the same fsync. */
void watch_expect(struct watch *watch, struct slice endpoint);
#endif
