/* watch.h: tells each queue when any receiver or command may have given it work. */
#ifndef STORE_WATCH_H
#define STORE_WATCH_H
#include "redis/link.h"
#include <sys/queue.h>

struct watch;

enum news {
    NEWS_ARRIVING, /* new events, whose transaction takes along what is sent right now */
    NEWS_ARRIVED,  /* new events */
    NEWS_CHANGED,  /* anything else: a pause, a replay, a new connection */
};

struct watcher {
    const char *endpoint;
    void (*tell)(void *context, enum news news);
    void *context;
    LIST_ENTRY(watcher) next;
};

struct watch *watch_new(struct event_base *loop, struct link *link);
void watch_free(struct watch *watch); /* accepts NULL */

/* Borrows watcher until watch_remove. */
void watch_add(struct watch *watch, struct watcher *watcher);
void watch_remove(struct watcher *watcher);

void watch_link_up(struct watch *watch);
/* Says that we are storing an event there, so that its claim need not wait for the news. */
void watch_expect(struct watch *watch, struct slice endpoint, enum news news);
#endif
