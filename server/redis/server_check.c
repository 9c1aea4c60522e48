#include "redis/server_check.h"
#include "base/memory.h"

#define OR_RELAX ", or accept the risk with durability = relaxed"

/* Fails for good: REFUSE(server_check, err, format, ...). */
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
    if (reply_is_error(reply, "BUSY") || reply_is_error(reply, "LOADING")) {
        result = error_set(err, "%s", reply->str);
    } else if (reply->type != REDIS_REPLY_ARRAY || reply->elements != 2) {
        result = REFUSE(server_check, err,
                        "it hides %s from CONFIG GET, so nothing shows that a write is on disk "
                        "when it answers: allow that command, or for a managed service, set "
                        "durability = relaxed",
                        name);
    } else if (!slice_is(reply_slice(reply->element[1]), wanted)) {
        result =
            REFUSE(server_check, err, "with %s %s a crash could lose events: set %s %s" OR_RELAX,
                   name, reply->element[1]->str, name, wanted);
    }
    freeReplyObject(reply);
    return result;
}

/* A proxy before a cluster, or a sharded service, does not say in INFO what it is. Our scripts and
 * transactions use keys of several slots, and so does this one. */
static int check_one_keyspace(struct connection *connection, const struct config *config,
                              struct server_check *server_check, struct error *err)
{
    struct command load = command_of("SCRIPT", "LOAD", "return 1");
    struct command probe = command_of("EVALSHA", "e0e1f9fabfc9d4800c877a703b823ac0578ff8db", "3");
    command_add_joined(&probe, slice_of(config->redis_prefix), slice_of(":{a}:"));
    command_add_joined(&probe, slice_of(config->redis_prefix), slice_of(":{b}:"));
    command_add_joined(&probe, slice_of(config->redis_prefix), slice_of(":"));
    connection_send(connection, &load, NULL, NULL);
    redisReply *reply = connection_call(connection, &probe, err);
    int result = reply ? 0 : -1;
    if (reply && reply_is_error(reply, "") && strstr(reply->str, "CROSSSLOT"))
        result = REFUSE(server_check, err,
                        "it answers CROSSSLOT, so it spreads keys over shards as Redis Cluster "
                        "does: use one primary, with clustering off");
    freeReplyObject(reply);
    return result;
}

/* A replica reports to its primary every second; lag is the time since it last did. */
int64_t server_check_live_replicas(const redisReply *info)
{
    int64_t live = 0;
    for (int i = 0; i < reply_info_number(info, "connected_slaves"); i++) {
        char *name = memory_format("slave%d", i);
        struct slice replica = reply_info_text(info, name);
        const char *lag = memmem(replica.data, replica.bytes, ",lag=", strlen(",lag="));
        live += memmem(replica.data, replica.bytes, "state=online", strlen("state=online")) &&
                lag && strtol(lag + strlen(",lag="), NULL, 10) <= 1;
        free(name);
    }
    return live;
}

int server_check_run(struct connection *connection, const struct config *config,
                     struct server_check *server_check, struct error *err)
{
    struct command ask = command_of("INFO");
    redisReply *info = connection_call(connection, &ask, err);
    int result = info ? check_info(info, config, server_check, err) : -1;
    if (result == 0)
        server_check->live_replicas = server_check_live_replicas(info);
    freeReplyObject(info);
    if (result < 0 || (!config_has_private_redis(config) &&
                       check_one_keyspace(connection, config, server_check, err) < 0))
        return -1;
    if (config->durability == DURABILITY_STRICT &&
        (require_setting(connection, "appendfsync", "always", server_check, err) < 0 ||
         require_setting(connection, "no-appendfsync-on-rewrite", "no", server_check, err) < 0))
        return -1;
    return 0;
}
