#include "redis/server_check.h"

#define OR_RELAX ", or accept the risk with durability = relaxed"

/* Fails for good: REFUSE(vetting, err, format, ...). */
#define REFUSE(server_check, ...) ((server_check)->refused = true, error_set(__VA_ARGS__))

static int check_info(const redisReply *info, const struct config *config,
                      struct server_check *server_check, struct error *err)
{
    struct slice policy = reply_info_text(info, "maxmemory_policy");
    if (reply_is_error(info, "NOAUTH"))
        return REFUSE(server_check, err, "it wants a password: put one in the redis URL");
    if (reply_is_error(info, "NOPERM"))
        return REFUSE(server_check, err, "%s", info->str);
    if (reply_is_error(info, ""))
        return error_set(err, "%s", info->str);
    if (reply_info_number(info, "loading"))
        return error_set(err, "it is loading its data");
    if (reply_info_number(info, "cluster_enabled"))
        return REFUSE(server_check, err, "Redis Cluster is not supported: use one primary");
    if (slice_is(reply_info_text(info, "redis_mode"), "sentinel") ||
        slice_is(reply_info_text(info, "server_mode"), "sentinel")) /* Valkey's name for it */
        return REFUSE(server_check, err, "it is a sentinel: use a redis+sentinel:// URL");
    if (slice_is(reply_info_text(info, "role"), "slave"))
        return error_set(err, "it is a read-only replica");
    if (policy.bytes && !slice_is(policy, "noeviction"))
        return REFUSE(server_check, err,
                      "it evicts keys (maxmemory-policy %.*s): set maxmemory-policy noeviction",
                      (int)policy.bytes, policy.data);
    if (config->durability == DURABILITY_STRICT && !reply_info_number(info, "aof_enabled"))
        return REFUSE(server_check, err,
                      "it has no append-only file, so a crash would lose events: "
                      "set appendonly yes and appendfsync always" OR_RELAX);
    return 0;
}

static int require_setting(struct connection *connection, const char *name, const char *wanted,
                           struct server_check *server_check, struct error *err)
{
    struct command get = command_of("CONFIG", "GET", name);
    redisReply *reply = connection_call(connection, &get, err);
    if (!reply)
        return -1;
    int result = 0;
    if (reply->type != REDIS_REPLY_ARRAY || reply->elements != 2) {
        server_check->fsync_unchecked = true;
    } else if (!slice_is(reply_slice(reply->element[1]), wanted)) {
        result =
            REFUSE(server_check, err, "with %s %s a crash could lose events: set %s %s" OR_RELAX,
                   name, reply->element[1]->str, name, wanted);
    }
    freeReplyObject(reply);
    return result;
}

int server_check_run(struct connection *connection, const struct config *config,
                     struct server_check *server_check, struct error *err)
{
    struct command ask = command_of("INFO");
    redisReply *info = connection_call(connection, &ask, err);
    int result = info ? check_info(info, config, server_check, err) : -1;
    freeReplyObject(info);
    if (result < 0)
        return -1;
    if (config->durability == DURABILITY_STRICT &&
        (require_setting(connection, "appendfsync", "always", server_check, err) < 0 ||
         require_setting(connection, "no-appendfsync-on-rewrite", "no", server_check, err) < 0))
        return -1;
    return 0;
}
