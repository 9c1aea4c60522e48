#include "redis/client_pool.h"
#include "base/clock.h"
#include "redis/outage.h"
#include <pthread.h>

enum {
    MAX_IDLE = 4,
    MAX_IDLE_MS = 150000, /* a firewall may forget a connection that is silent for longer */
};

struct idle {
    struct client *client;
    int64_t since_ms;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct idle idle[MAX_IDLE];
static size_t idle_count;

static struct idle take_latest(void)
{
    pthread_mutex_lock(&lock);
    struct idle latest = idle_count ? idle[--idle_count] : (struct idle){0};
    pthread_mutex_unlock(&lock);
    return latest;
}

struct client *client_pool_take(const struct config *config, struct error *err)
{
    if (outage_now().since_ms) {
        error_set(err, "Redis cannot be reached");
        return NULL;
    }
    for (struct idle each; (each = take_latest()).client; client_close(each.client))
        if (client_config(each.client) == config && client_is_connected(each.client) &&
            clock_steady_ms() - each.since_ms < MAX_IDLE_MS)
            return each.client;
    return client_open(config, 0, err);
}

void client_pool_give(struct client *client)
{
    if (!client)
        return;
    client_heed(client, NULL);
    pthread_mutex_lock(&lock);
    bool is_kept = idle_count < MAX_IDLE && !outage_now().since_ms;
    if (is_kept)
        idle[idle_count++] = (struct idle){client, clock_steady_ms()};
    pthread_mutex_unlock(&lock);
    if (!is_kept)
        client_close(client);
}

void client_pool_empty(void)
{
    for (struct client *client; (client = take_latest().client);)
        client_close(client);
}
