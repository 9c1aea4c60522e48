#include "store/maintenance/maintenance.h"
#include "base/clock.h"
#include "base/memory.h"
#include "store/maintenance/sweep.h"

enum {
    INTERVAL_MS = 1000,
    WARN_PERCENT = 70,
    WARN_INTERVAL_MS = 10 * 60 * 1000,
    SMALL_LOG_BYTES = 16 << 20,
    FAILED_REWRITE_WAIT_MS = 30000,
};

struct maintenance {
    struct link *link;
    struct sweep *sweep;
    struct timer *next_look;
    int64_t next_warning_ms, rewritten_ms;
};

/* Redis's own rule compares the file with its size after the last rewrite. That forks again and
 * again during a burst, when there is nothing to gain, and never after a backlog has drained. */
static bool wants_rewrite(const struct maintenance *maintenance, const redisReply *info)
{
    int64_t file_bytes = reply_info_number(info, "aof_current_size");
    bool has_failed = slice_is(reply_info_text(info, "aof_last_bgrewrite_status"), "err");
    return file_bytes > SMALL_LOG_BYTES &&
           file_bytes > 2 * reply_info_number(info, "used_memory") &&
           (!has_failed || clock_steady_ms() - maintenance->rewritten_ms > FAILED_REWRITE_WAIT_MS);
}

static void on_info(void *context, const redisReply *info)
{
    struct maintenance *maintenance = context;
    if (!link_check(maintenance->link, CHANNEL_MAIN, info))
        return;
    int64_t used = reply_info_number(info, "used_memory"),
            cap = reply_info_number(info, "maxmemory");
    if (cap && used * 100 >= cap * WARN_PERCENT &&
        clock_steady_ms() >= maintenance->next_warning_ms) {
        log_warn("redis.filling", LOG_NUMBER("used_bytes", used), LOG_NUMBER("cap_bytes", cap));
        maintenance->next_warning_ms = clock_steady_ms() + WARN_INTERVAL_MS;
    }

    struct connection *connection = link_connection(maintenance->link, CHANNEL_MAIN);
    bool is_private = config_has_private_redis(link_config(maintenance->link));
    if (connection && !reply_info_number(info, "aof_rewrite_in_progress") &&
        (sweep_take_rewrite(maintenance->sweep) ? reply_info_number(info, "aof_enabled")
                                                : is_private && wants_rewrite(maintenance, info))) {
        struct command rewrite = command_of("BGREWRITEAOF");
        connection_send(connection, &rewrite, NULL, NULL);
        maintenance->rewritten_ms = clock_steady_ms();
    }
    timer_start(maintenance->next_look, INTERVAL_MS);
}

static void look(void *context)
{
    struct maintenance *maintenance = context;
    struct connection *connection = link_connection(maintenance->link, CHANNEL_MAIN);
    if (!connection)
        return;
    struct command info = command_of("INFO");
    connection_send(connection, &info, on_info, maintenance);
}

struct maintenance *maintenance_new(struct event_base *loop, struct link *link)
{
    struct maintenance *maintenance = memory_zeroed(sizeof *maintenance);
    *maintenance = (struct maintenance){.link = link, .sweep = sweep_new(loop, link)};
    maintenance->next_look = timer_new(loop, look, maintenance);
    return maintenance;
}

void maintenance_free(struct maintenance *maintenance)
{
    if (!maintenance)
        return;
    sweep_free(maintenance->sweep);
    timer_free(maintenance->next_look);
    free(maintenance);
}

void maintenance_apply(struct maintenance *maintenance)
{
    const struct config *config = link_config(maintenance->link);
    struct connection *connection = link_connection(maintenance->link, CHANNEL_MAIN);
    if (!connection)
        return;
    if (config_has_private_redis(config)) {
        struct command cap = command_of("CONFIG", "SET", "maxmemory");
        command_add_number(&cap, config->memory_bytes);
        connection_send(connection, &cap, NULL, NULL);
    }
    sweep_configure(maintenance->sweep);
    timer_start(maintenance->next_look, 0);
}
