#include "store/maintenance/sweep.h"
#include "base/memory.h"
#include <inttypes.h>

enum {
    INTERVAL_MS = 1000,
    BUSY_INTERVAL_MS = 10
};

struct sweep {
    struct link *link;
    struct timer *next_step;
    int64_t cursor;
    bool wants_rewrite;
};

static void on_step(void *context, const redisReply *reply)
{
    struct sweep *sweep = context;
    timer_start(sweep->next_step, INTERVAL_MS);
    if (!link_check(sweep->link, CHANNEL_MAIN, reply))
        return;
    sweep->cursor = reply_number_at(reply, 0);
    if (reply_number_at(reply, 1))
        timer_start(sweep->next_step, BUSY_INTERVAL_MS);
    sweep->wants_rewrite = reply_number_at(reply, 2);
    for (size_t i = 0; i < reply->element[3]->elements; i++) {
        const redisReply *report = reply->element[3]->element[i];
        log_warn("store.strays", LOG_TEXT("endpoint", report->element[0]->str),
                 LOG_NUMBER("deleted", reply_number_at(report, 1)),
                 LOG_NUMBER("queued", reply_number_at(report, 2)));
    }
}

static void step(void *context)
{
    struct sweep *sweep = context;
    struct connection *connection = link_connection(sweep->link, CHANNEL_MAIN);
    if (!connection)
        return;
    struct command command =
        command_script("sweep", link_config(sweep->link)->redis_prefix, slice_of(""));
    command_add_number(&command, sweep->cursor);
    connection_send(connection, &command, on_step, sweep);
}

static void on_configured(void *context, const redisReply *reply)
{
    struct sweep *sweep = context;
    if (!link_check(sweep->link, CHANNEL_MAIN, reply))
        return;
    for (size_t i = 0; i < reply->elements; i++)
        log_warn("endpoint.unconfigured", LOG_TEXT("endpoint", reply->element[i]->element[0]->str),
                 LOG_NUMBER("events", reply_number_at(reply->element[i], 1)),
                 LOG_TEXT("note", "its events are kept, and run once it is configured again"));
    timer_start(sweep->next_step, 0);
}

void sweep_configure(struct sweep *sweep)
{
    const struct config *config = link_config(sweep->link);
    struct command command = command_script("configure", config->redis_prefix, slice_of(""));
    for (size_t i = 0; i < config->endpoint_count; i++) {
        const struct endpoint *endpoint = &config->endpoints[i];
        char *settings = memory_format("%" PRId64 " %" PRId64 " %" PRId64, endpoint->history_ms,
                                       endpoint->history_bytes, endpoint->dedup_ttl_ms);
        command_add_text(&command, endpoint->name);
        command_add_text(&command, settings);
        free(settings);
    }
    connection_send(link_connection(sweep->link, CHANNEL_MAIN), &command, on_configured, sweep);
}

bool sweep_take_rewrite(struct sweep *sweep)
{
    if (!sweep->wants_rewrite)
        return false;
    struct command forget = command_of("HDEL");
    command_add_joined(&forget, slice_of(link_config(sweep->link)->redis_prefix),
                       slice_of(":meta"));
    command_add_text(&forget, "duplicate_ms");
    connection_send(link_connection(sweep->link, CHANNEL_MAIN), &forget, NULL, NULL);
    sweep->wants_rewrite = false;
    return true;
}

struct sweep *sweep_new(struct event_base *loop, struct link *link)
{
    struct sweep *sweep = memory_zeroed(sizeof *sweep);
    sweep->link = link;
    sweep->next_step = timer_new(loop, step, sweep);
    return sweep;
}

void sweep_free(struct sweep *sweep)
{
    timer_free(sweep->next_step);
    free(sweep);
}
