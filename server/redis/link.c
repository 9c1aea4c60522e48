#include "redis/link.h"
#include "base/clock.h"
#include "base/memory.h"
#include "os/pool.h"
#include "redis/client_pool.h"
#include "redis/custody.h"
#include "redis/dial.h"
#include "redis/outage.h"
#include "stats/stats.h"

enum {
    FIRST_WAIT_MS = 10,
    LONGEST_WAIT_MS = 500,
    STABLE_MS = 2000, /* a link that falls sooner keeps its longer wait */
};

/* A try at dialling; a thread's alone while it runs. */
struct dialling {
    const struct config *config;
    int64_t timeout_ms;
    struct connection *channels[CHANNELS];
    struct server_check server_check;
    struct error err;
};

struct link {
    struct event_base *loop;
    const struct config *config;
    struct private_redis *private_redis;
    struct custody *custody;
    struct connection *channels[CHANNELS];
    int64_t up_since_ms, wait_ms;
    struct pool *dialler;
    struct dialling dialling;
    struct timer *redial, *announce;
    bool closing;
};

static void free_channels(struct connection **channels)
{
    struct connection *taken[CHANNELS];
    memcpy(taken, channels, sizeof taken);
    memset(channels, 0, sizeof taken);
    for (size_t i = 0; i < CHANNELS; i++)
        connection_free(taken[i]);
}

static void go_down(struct link *link, const char *why, bool is_refused)
{
    if (strcmp(why, outage_now().cause.message) != 0) /* each cause is logged once */
        log_error("redis.down", LOG_TEXT("cause", why));
    outage_begin(why, is_refused);
    stats_set(GAUGE_REDIS_UP, 0);
    custody_watch(link->custody, NULL);
    client_pool_empty();
    timer_stop(link->announce);
    timer_start(link->redial, link->wait_ms);
    link->wait_ms = link->wait_ms * 2 < LONGEST_WAIT_MS ? link->wait_ms * 2 : LONGEST_WAIT_MS;
}

static void on_lost(void *context)
{
    struct link *link = context;
    if (link_up_for_ms(link) > STABLE_MS)
        link->wait_ms = FIRST_WAIT_MS;
    const char *why = connection_failure(link->channels[CHANNEL_MAIN]);
    go_down(link, why ? why : connection_failure(link->channels[CHANNEL_WATCH]), false);
    free_channels(link->channels);
}

static void dial_channels(void *context)
{
    struct link *link = context;
    struct dialling *try = &link->dialling;
    for (size_t i = 0; i < CHANNELS; i++) {
        try->channels[i] =
            dial(try->config, link->private_redis, i == CHANNEL_MAIN ? try->timeout_ms : 0,
                 &try->server_check, &try->err);
        if (!try->channels[i]) {
            free_channels(try->channels);
            return;
        }
    }
}

static void go_up(struct link *link)
{
    for (size_t i = 0; i < CHANNELS; i++) {
        link->channels[i] = link->dialling.channels[i];
        connection_attach(link->channels[i], link->loop, on_lost, link);
    }
    custody_watch(link->custody, link->channels[CHANNEL_MAIN]);
    link->up_since_ms = clock_steady_ms();
    outage_end();
    stats_set(GAUGE_REDIS_UP, 1);
    log_info("redis.up", LOG_TEXT("server", link->private_redis ? "private" : "shared"));
    timer_start(link->announce, 0);
}

static void on_dialled(void *context)
{
    struct link *link = context;
    config_release(link->dialling.config);
    if (link->closing)
        free_channels(link->dialling.channels);
    else if (link->dialling.channels[CHANNEL_MAIN])
        go_up(link);
    else
        go_down(link, link->dialling.err.message, link->dialling.server_check.refused);
}

static void on_redial(void *context)
{
    struct link *link = context;
    link->dialling = (struct dialling){.config = config_retain(link->config)};
    pool_run(link->dialler, dial_channels, on_dialled, link);
}

static void warn_of_memory(const struct config *config)
{
    if (config->memory_asked_bytes && config_has_private_redis(config))
        log_warn("redis.memory_lowered", LOG_NUMBER("from_bytes", config->memory_asked_bytes),
                 LOG_NUMBER("to_bytes", config->memory_bytes),
                 LOG_TEXT("cause", "memory does not fit the limit of this container or service"));
}

struct link *link_open(struct event_base *loop, const struct config *config, int64_t timeout_ms,
                       void (*up)(void *context), void *context, bool *refused, struct error *err)
{
    struct link *link = memory_zeroed(sizeof *link);
    link->loop = loop;
    link->config = config_retain(config);
    link->wait_ms = FIRST_WAIT_MS;
    link->dialler = pool_new(loop, 1);
    link->redial = timer_new(loop, on_redial, link);
    link->announce = timer_new(loop, up, context);
    if (config_has_private_redis(config) &&
        !(link->private_redis = private_redis_join(config->state_dir, true, err)))
        goto fail;
    link->custody = custody_new(loop, config, link->private_redis);
    warn_of_memory(config);

    link->dialling = (struct dialling){.config = config, .timeout_ms = timeout_ms};
    dial_channels(link);
    if (link->dialling.server_check.refused && !link->dialling.server_check.is_damaged) {
        *refused = true;
        *err = link->dialling.err;
        goto fail;
    }
    config_retain(config);
    on_dialled(link);
    return link;

fail:
    link_close(link);
    return NULL;
}

void link_reconfigure(struct link *link, const struct config *config)
{
    config_retain(config);
    config_release(link->config);
    link->config = config;
    warn_of_memory(config);
}

void link_close(struct link *link)
{
    if (!link)
        return;
    link->closing = true;
    pool_free(link->dialler);
    client_pool_empty();
    if (link->custody)
        custody_watch(link->custody, NULL);
    free_channels(link->channels);
    custody_free(link->custody);
    timer_free(link->redial);
    timer_free(link->announce);
    private_redis_leave(link->private_redis);
    config_release(link->config);
    free(link);
}

const struct config *link_config(const struct link *link)
{
    return link->config;
}

struct connection *link_connection(const struct link *link, enum channel channel)
{
    struct connection *connection = link->channels[channel];
    return connection && connection_is_usable(connection) ? connection : NULL;
}

void link_cancel(struct link *link, const void *context)
{
    if (link->channels[CHANNEL_MAIN])
        connection_cancel(link->channels[CHANNEL_MAIN], context);
}

int64_t link_up_for_ms(const struct link *link)
{
    return link->channels[CHANNEL_MAIN] ? clock_steady_ms() - link->up_since_ms : 0;
}

bool link_check(struct link *link, enum channel channel, const redisReply *reply)
{
    if (reply && reply->type == REDIS_REPLY_ERROR && !reply_blames_keys(reply))
        connection_retire(link->channels[channel], reply->str);
    return reply && reply->type != REDIS_REPLY_ERROR;
}
