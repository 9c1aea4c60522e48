#include "alerts/heartbeat.h"
#include "base/memory.h"
#include "http/client.h"

enum {
    PERIOD_MS = 60 * 1000, /* also how long a fetch may take */
    LOOK_AGAIN_MS = 1000,
    RETRY_MS = 10 * 1000,
};

struct heartbeat {
    struct event_base *loop;
    const struct store *store;
    const struct config *config;
    struct timer *next;
    struct http_client *client;   /* NULL without an address */
    struct http_request *request; /* while one is under way */
    bool is_failing, is_ending;
};

static void on_reply(void *context, const struct http_reply *reply)
{
    struct heartbeat *heartbeat = context;
    heartbeat->request = NULL;
    if (heartbeat->is_ending)
        return;
    const char *host = heartbeat->config->alerts.heartbeat.host;
    bool has_failed = reply->status < 200 || reply->status > 299;
    if (has_failed && !heartbeat->is_failing)
        log_warn("heartbeat.failed", LOG_TEXT("host", host),
                 reply->status ? LOG_NUMBER("status", reply->status)
                               : LOG_TEXT("cause", reply->failure));
    else if (!has_failed && heartbeat->is_failing)
        log_info("heartbeat.ok", LOG_TEXT("host", host));
    /* One lost fetch should not raise the alarm. */
    if (has_failed && !heartbeat->is_failing)
        timer_start(heartbeat->next, RETRY_MS);
    heartbeat->is_failing = has_failed;
}

static void beat(void *context)
{
    struct heartbeat *heartbeat = context;
    if (heartbeat->request)
        http_abort(heartbeat->request);
    bool can_store = store_is_healthy(heartbeat->store);
    timer_start(heartbeat->next, can_store ? PERIOD_MS : LOOK_AGAIN_MS);
    if (can_store)
        heartbeat->request = http_get(heartbeat->client, on_reply, heartbeat);
}

static void end_client(struct heartbeat *heartbeat)
{
    timer_stop(heartbeat->next);
    heartbeat->is_ending = true;
    if (heartbeat->request)
        http_abort(heartbeat->request);
    heartbeat->is_ending = heartbeat->is_failing = false;
    if (heartbeat->client)
        http_client_free(heartbeat->client);
    heartbeat->client = NULL;
    config_release(heartbeat->config);
}

void heartbeat_reconfigure(struct heartbeat *heartbeat, const struct config *config)
{
    end_client(heartbeat);
    heartbeat->config = config_retain(config);
    const struct forward *address = &config->alerts.heartbeat;
    if (!address->url)
        return;
    struct http_target target = http_target_of(address, &config->alerts.target.hook, 1);
    heartbeat->client = http_client_new(heartbeat->loop, &target);
    timer_start(heartbeat->next, 0);
}

struct heartbeat *heartbeat_open(struct event_base *loop, const struct store *store,
                                 const struct config *config)
{
    struct heartbeat *heartbeat = memory_zeroed(sizeof *heartbeat);
    *heartbeat =
        (struct heartbeat){.loop = loop, .store = store, .next = timer_new(loop, beat, heartbeat)};
    heartbeat_reconfigure(heartbeat, config);
    return heartbeat;
}

void heartbeat_close(struct heartbeat *heartbeat)
{
    if (!heartbeat)
        return;
    end_client(heartbeat);
    timer_free(heartbeat->next);
    free(heartbeat);
}
