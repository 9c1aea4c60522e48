#include "admin/admin.h"
#include "admin/api/api.h"
#include "admin/assets.h"
#include "admin/http/listener.h"
#include "admin/metrics.h"
#include "base/clock.h"
#include "base/memory.h"
#include <pthread.h>

struct admin {
    struct listener *listener;
    struct clients clients;
    int64_t started_ms;
    pthread_mutex_t lock; /* guards config */
    const struct config *config;
};

static void route(struct exchange *exchange, struct clients *clients)
{
    if (strcmp(exchange->path, "/metrics") == 0) {
        if (exchange_expect_method(exchange, MHD_HTTP_METHOD_GET))
            metrics_serve(exchange, clients);
    } else if (!exchange->config->admin_token) {
        exchange_fail(exchange, MHD_HTTP_NOT_FOUND,
                      "only /metrics is served: set admin_token_file or admin_token_env for the "
                      "dashboard and the API");
    } else if (strncmp(exchange->path, API_ROOT, strlen(API_ROOT)) == 0) {
        api_serve(exchange, clients);
    } else {
        assets_serve(exchange);
    }
}

static void answer(void *context, struct exchange *exchange)
{
    struct admin *admin = context;
    pthread_mutex_lock(&admin->lock);
    exchange->config = config_retain(admin->config);
    pthread_mutex_unlock(&admin->lock);
    exchange->started_ms = admin->started_ms;
    route(exchange, &admin->clients);
    config_release(exchange->config);
}

struct admin *admin_open(const struct config *config, struct error *err)
{
    int fd = address_listen(&config->admin_listen, err);
    if (fd < 0) {
        error_set(err, "admin_listen: %s", err->message);
        return NULL;
    }
    struct admin *admin = memory_zeroed(sizeof *admin);
    pthread_mutex_init(&admin->lock, NULL);
    admin->config = config_retain(config);
    admin->started_ms = clock_wall_ms();
    admin->listener = listener_open(fd, config->request_timeout_ms, answer, admin, err);
    if (!admin->listener) {
        admin_close(admin);
        return NULL;
    }
    char *where = address_of_socket(fd);
    log_info("admin.ready", LOG_TEXT("listen", where),
             LOG_TEXT("dashboard", config->admin_token ? "on" : "off"));
    free(where);
    return admin;
}

void admin_reconfigure(struct admin *admin, const struct config *config)
{
    if (!admin)
        return;
    pthread_mutex_lock(&admin->lock);
    const struct config *before = admin->config;
    admin->config = config_retain(config);
    pthread_mutex_unlock(&admin->lock);
    config_release(before);
}

void admin_close(struct admin *admin)
{
    if (!admin)
        return;
    admin->clients.stopping = true;
    listener_close(admin->listener);
    config_release(admin->config);
    free(admin);
}
