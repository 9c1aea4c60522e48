#include "store/watch.h"
#include "base/memory.h"
#include "redis/dial.h"
#include <stdio.h>

enum {
    BLOCK_MS = 1000,
    REST_MS = 20, /* between reads, so that one read covers many arrivals */
};

struct watch {
    struct link *link;
    LIST_HEAD(, watcher) watchers;
    struct timer *resume;
    bool reading;
};

static void take_entries(struct watcher *watcher, const redisReply *entries)
{
    enum news news = NEWS_ARRIVED;
    for (size_t i = 0; i < entries->elements; i++) {
        const redisReply *id = entries->element[i]->element[0];
        const redisReply *fields = entries->element[i]->element[1];
        snprintf(watcher->seen, sizeof watcher->seen, "%s", id->str);
        if (!slice_is(reply_slice(fields->element[0]), "arrived"))
            news = NEWS_CHANGED;
    }
    watcher->tell(watcher->context, news);
}

static void on_read(void *context, const redisReply *reply)
{
    struct watch *watch = context;
    watch->reading = false;
    if (!link_check(watch->link, CHANNEL_WATCH, reply)) {
        timer_start(watch->resume, BLOCK_MS);
        return;
    }
    for (size_t i = 0; i < reply->elements; i++) {
        const char *name = strrchr(reply->element[i]->element[0]->str, '{') + 1;
        struct slice endpoint = {name, strcspn(name, "}")};
        struct watcher *watcher;
        LIST_FOREACH (watcher, &watch->watchers, next)
            if (slice_is(endpoint, watcher->endpoint))
                take_entries(watcher, reply->element[i]->element[1]);
    }
    timer_start(watch->resume, reply->elements ? REST_MS : 0);
}

static void read_streams(void *context)
{
    struct watch *watch = context;
    struct connection *connection = link_connection(watch->link, CHANNEL_WATCH);
    if (!connection || watch->reading || LIST_EMPTY(&watch->watchers))
        return;
    const char *prefix = link_config(watch->link)->redis_prefix;
    struct command read = command_of("XREAD", "BLOCK");
    command_add_number(&read, BLOCK_MS);
    command_add_text(&read, "STREAMS");
    struct watcher *watcher;
    LIST_FOREACH (watcher, &watch->watchers, next)
        command_add_key(&read, prefix, slice_of(watcher->endpoint), "stream", 0);
    LIST_FOREACH (watcher, &watch->watchers, next)
        command_add_text(&read, watcher->seen);
    connection_set_timeout(connection, BLOCK_MS + REDIS_TIMEOUT_MS);
    connection_send(connection, &read, on_read, watch);
    watch->reading = true;
}

struct watch *watch_new(struct event_base *loop, struct link *link)
{
    struct watch *watch = memory_zeroed(sizeof *watch);
    watch->link = link;
    watch->resume = timer_new(loop, read_streams, watch);
    return watch;
}

void watch_free(struct watch *watch)
{
    if (!watch)
        return;
    timer_free(watch->resume);
    free(watch);
}

void watch_add(struct watch *watch, struct watcher *watcher)
{
    LIST_INSERT_HEAD(&watch->watchers, watcher, next);
    timer_start(watch->resume, 0);
}

void watch_remove(struct watcher *watcher)
{
    LIST_REMOVE(watcher, next);
}

void watch_link_up(struct watch *watch)
{
    struct watcher *watcher;
    LIST_FOREACH (watcher, &watch->watchers, next) {
        snprintf(watcher->seen, sizeof watcher->seen, "0");
        watcher->tell(watcher->context, NEWS_CHANGED);
    }
    timer_start(watch->resume, 0);
}

void watch_expect(struct watch *watch, struct slice endpoint)
{
    struct watcher *watcher;
    LIST_FOREACH (watcher, &watch->watchers, next)
        if (slice_is(endpoint, watcher->endpoint))
            watcher->tell(watcher->context, NEWS_ARRIVED);
}
