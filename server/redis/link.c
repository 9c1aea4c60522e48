#include "redis/link.h"
#include "base/clock.h"
#include "base/memory.h"
#include "os/pool.h"
#include "redis/dial.h"
#include "stats/stats.h"

enum {
    FIRST_WAIT_MS = 10,
    LONGEST_WAIT_MS = 500,
    STABLE_MS = 2000, /* a link that falls sooner keeps its longer wait */
};

/* A try at dialling; a thread's alone while it runs. */
struct dialling {
    const struct config *config;
    int64_t patience_ms;
    struct connection *lanes[LANES];
    struct vetting vetting;
    struct error err;
};

struct link {
    struct event_base *loop;
    const struct config *config;
    struct private_redis *private_redis;
    struct connection *lanes[LANES];
    int64_t up_since_ms, wait_ms;
    struct error reported; /* each cause is logged once */
    struct pool *dialler;
    struct dialling dialling;
    struct timer *redial, *announce;
    bool closing;
};

static void free_lanes(struct connection **lanes)
{
    struct connection *taken[LANES];
    memcpy(taken, lanes, sizeof taken);
    memset(lanes, 0, sizeof taken);
    for (size_t i = 0; i < LANES; i++)
        connection_free(taken[i]);
}

static void go_down(struct link *link, const char *why)
{
    if (strcmp(why, link->reported.message) != 0)
        log_error("redis.down", LOG_TEXT("cause", why));
    error_set(&link->reported, "%s", why);
    stats_set(GAUGE_REDIS_UP, 0);
    timer_stop(link->announce);
    timer_start(link->redial, link->wait_ms);
    link->wait_ms = link->wait_ms * 2 < LONGEST_WAIT_MS ? link->wait_ms * 2 : LONGEST_WAIT_MS;
}

static void on_lost(void *context)
{
    struct link *link = context;
    if (link_up_for_ms(link) > STABLE_MS)
        link->wait_ms = FIRST_WAIT_MS;
    const char *why = connection_failure(link->lanes[LANE_MAIN]);
    go_down(link, why ? why : connection_failure(link->lanes[LANE_WATCH]));
    free_lanes(link->lanes);
}

static void dial_lanes(void *context)
{
    struct link *link = context;
    struct dialling *try = &link->dialling;
    for (size_t i = 0; i < LANES; i++) {
        try->lanes[i] = dial(try->config, link->private_redis,
                             i == LANE_MAIN ? try->patience_ms : 0, &try->vetting, &try->err);
        if (!try->lanes[i]) {
            free_lanes(try->lanes);
            return;
        }
    }
}

static void go_up(struct link *link)
{
    for (size_t i = 0; i < LANES; i++) {
        link->lanes[i] = link->dialling.lanes[i];
        connection_attach(link->lanes[i], link->loop, on_lost, link);
    }
    link->up_since_ms = clock_steady_ms();
    link->reported = (struct error){0};
    stats_set(GAUGE_REDIS_UP, 1);
    log_info("redis.up", LOG_TEXT("server", link->private_redis ? "private" : "shared"));
    if (link->dialling.vetting.fsync_unchecked)
        log_warn("redis.unchecked",
                 LOG_TEXT("cause", "it hides CONFIG, so appendfsync and no-appendfsync-on-rewrite "
                                   "could not be checked"));
    timer_start(link->announce, 0);
}

static void on_dialled(void *context)
{
    struct link *link = context;
    config_release(link->dialling.config);
    if (link->closing)
        free_lanes(link->dialling.lanes);
    else if (link->dialling.lanes[LANE_MAIN])
        go_up(link);
    else
        go_down(link, link->dialling.err.message);
}

static void on_redial(void *context)
{
    struct link *link = context;
    link->dialling = (struct dialling){.config = config_retain(link->config)};
    pool_run(link->dialler, dial_lanes, on_dialled, link);
}

struct link *link_open(struct event_base *loop, const struct config *config, int64_t patience_ms,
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
        !(link->private_redis = private_redis_join(config->state_dir, err)))
        goto fail;

    link->dialling = (struct dialling){.config = config, .patience_ms = patience_ms};
    dial_lanes(link);
    if (link->dialling.vetting.refused) {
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
}

void link_close(struct link *link)
{
    if (!link)
        return;
    link->closing = true;
    pool_free(link->dialler);
    free_lanes(link->lanes);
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

struct connection *link_connection(const struct link *link, enum lane lane)
{
    struct connection *connection = link->lanes[lane];
    return connection && connection_is_usable(connection) ? connection : NULL;
}

void link_cancel(struct link *link, const void *context)
{
    if (link->lanes[LANE_MAIN])
        connection_cancel(link->lanes[LANE_MAIN], context);
}

int64_t link_up_for_ms(const struct link *link)
{
    return link->lanes[LANE_MAIN] ? clock_steady_ms() - link->up_since_ms : 0;
}

bool link_check(struct link *link, enum lane lane, const redisReply *reply)
{
    if (reply && reply->type == REDIS_REPLY_ERROR && !reply_blames_keys(reply))
        connection_retire(link->lanes[lane], reply->str);
    return reply && reply->type != REDIS_REPLY_ERROR;
}
