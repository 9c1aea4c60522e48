#include "store/watch.h"
#include "base/index.h"
#include "base/memory.h"
#include "redis/dial.h"
#include <stdio.h>

enum {
    BLOCK_MS = 1000,
    KEPT_ENTRIES = 500, /* as announce in prelude.lua trims the stream */
    REST_MS = 20,       /* between reads, so that one read covers many arrivals */
};

/* During a reload an endpoint may have two queues, one of them closing. */
struct watched {
    char *endpoint;
    LIST_HEAD(, watcher) watchers;
};

struct watch {
    struct link *link;
    struct index by_endpoint;
    char seen[48]; /* the last stream entry read; from "0", old entries wake their queues once */
    struct timer *resume;
    bool reading;
};

static void tell(const struct watched *watched, enum news news)
{
    for (struct watcher *each = watched ? LIST_FIRST(&watched->watchers) : NULL; each;
         each = LIST_NEXT(each, next))
        each->tell(each->context, news);
}

static void tell_all(struct watch *watch)
{
    struct watched *watched;
    for (size_t at = 0; (watched = index_next(&watch->by_endpoint, &at));)
        tell(watched, NEWS_CHANGED);
}

/* Idle queues rely on the news, so all are woken whenever some of it may have been missed. */
static void take_entries(struct watch *watch, const redisReply *entries)
{
    if (entries->elements >= KEPT_ENTRIES)
        tell_all(watch);
    for (size_t i = 0; i < entries->elements; i++) {
        const redisReply *fields = entries->element[i]->element[1];
        snprintf(watch->seen, sizeof watch->seen, "%s", entries->element[i]->element[0]->str);
        enum news news =
            slice_is(reply_slice(fields->element[0]), "arrived") ? NEWS_ARRIVED : NEWS_CHANGED;
        for (struct slice names = reply_slice(fields->element[1]); names.bytes;)
            tell(index_find(&watch->by_endpoint, slice_take_until(&names, ' ')), news);
    }
}

static void on_read(void *context, const redisReply *reply)
{
    struct watch *watch = context;
    watch->reading = false;
    if (!link_check(watch->link, CHANNEL_WATCH, reply)) {
        tell_all(watch);
        timer_start(watch->resume, BLOCK_MS);
        return;
    }
    if (reply->elements)
        take_entries(watch, reply->element[0]->element[1]);
    timer_start(watch->resume, reply->elements ? REST_MS : 0);
}

static void read_news(void *context)
{
    struct watch *watch = context;
    struct connection *connection = link_connection(watch->link, CHANNEL_WATCH);
    if (!connection || watch->reading || !watch->by_endpoint.count)
        return;
    const char *prefix = link_config(watch->link)->redis_prefix;
    struct command read = command_of("XREAD", "BLOCK");
    command_add_number(&read, BLOCK_MS);
    command_add_text(&read, "STREAMS");
    command_add_joined(&read, slice_of(prefix), slice_of(":news"));
    command_add_text(&read, watch->seen);
    connection_set_timeout(connection, BLOCK_MS + REDIS_TIMEOUT_MS);
    connection_send(connection, &read, on_read, watch);
    watch->reading = true;
}

struct watch *watch_new(struct event_base *loop, struct link *link)
{
    struct watch *watch = memory_zeroed(sizeof *watch);
    *watch = (struct watch){.link = link, .seen = "0"};
    watch->resume = timer_new(loop, read_news, watch);
    return watch;
}

void watch_free(struct watch *watch)
{
    if (!watch)
        return;
    struct watched *watched;
    for (size_t at = 0; (watched = index_next(&watch->by_endpoint, &at)); free(watched))
        free(watched->endpoint);
    index_release(&watch->by_endpoint);
    timer_free(watch->resume);
    free(watch);
}

void watch_add(struct watch *watch, struct watcher *watcher)
{
    struct watched *watched = index_get(&watch->by_endpoint, watcher->endpoint);
    if (!watched) {
        watched = memory_zeroed(sizeof *watched);
        watched->endpoint = memory_copy_text(watcher->endpoint);
        index_put(&watch->by_endpoint, watched->endpoint, watched);
    }
    LIST_INSERT_HEAD(&watched->watchers, watcher, next);
    timer_start(watch->resume, 0);
}

void watch_remove(struct watcher *watcher)
{
    LIST_REMOVE(watcher, next);
}

void watch_link_up(struct watch *watch)
{
    tell_all(watch);
    snprintf(watch->seen, sizeof watch->seen, "0");
    timer_start(watch->resume, 0);
}

void watch_expect(struct watch *watch, struct slice endpoint, enum news news)
{
    tell(index_find(&watch->by_endpoint, endpoint), news);
}
