#include "redis/dial.h"
#include "base/clock.h"
#include "base/memory.h"
#include "redis/format.h"
#include "redis/protocol/scripts.h"
#include "redis/protocol/transport.h"
#include "redis/receipt.h"

enum {
    FIRST_WAIT_MS = 2,
    LONGEST_WAIT_MS = 100
};

/* Runs a command that must succeed. An error in our credentials or rights will not go away. */
static int demand(struct connection *connection, struct command *command, const char *what,
                  bool *refused, struct error *err)
{
    redisReply *reply = connection_call(connection, command, err);
    int result = reply ? 0 : -1;
    if (reply && reply->type == REDIS_REPLY_ERROR) {
        *refused = !reply_is_error(reply, "LOADING") && !reply_is_error(reply, "BUSY") &&
                   !reply_is_error(reply, "ERR max number");
        /* An unknown command is echoed with its arguments. */
        result = error_set(err, "%s: %.*s", what, (int)strcspn(reply->str, ","), reply->str);
    }
    freeReplyObject(reply);
    return result;
}

static int log_in(struct connection *connection, const struct redis_location *location,
                  bool *refused, struct error *err)
{
    if (!location->password && !location->user)
        return 0;
    struct command auth = command_of("AUTH");
    if (location->user)
        command_add_text(&auth, location->user);
    command_add_text(&auth, location->password ? location->password : "");
    return demand(connection, &auth, "it refuses the user or password", refused, err);
}

static int select_database(struct connection *connection, int64_t database, bool *refused,
                           struct error *err)
{
    if (database == 0)
        return 0;
    struct command select = command_of("SELECT");
    command_add_number(&select, database);
    return demand(connection, &select, "it refuses the database number", refused, err);
}

static int load_scripts(struct connection *connection, bool *refused, struct error *err)
{
    const struct script *script;
    for (size_t i = 0; (script = scripts_at(i)); i++) {
        struct command load = command_of("SCRIPT", "LOAD", script->source.data);
        if (demand(connection, &load, "it refuses our scripts", refused, err) < 0)
            return -1;
    }
    return 0;
}

static redisReply *ask(struct connection *sentinel, const char *question,
                       const struct redis_location *location, struct error *err)
{
    struct command command = command_of("SENTINEL", question, location->sentinel_master);
    return connection_call(sentinel, &command, err);
}

static const char *field_of(const redisReply *fields, const char *name)
{
    for (size_t i = 0; i + 1 < fields->elements; i += 2)
        if (slice_is(reply_slice(fields->element[i]), name))
            return fields->element[i + 1]->str;
    return "";
}

/* A write must reach every replica that could be promoted. One would not do: in a planned failover
 * the old primary goes on taking writes, and the replica that was not chosen confirms them. */
static int64_t count_candidates(const redisReply *replicas)
{
    int64_t count = 0;
    for (size_t i = 0; i < replicas->elements; i++) {
        const char *flags = field_of(replicas->element[i], "flags");
        count += !strstr(flags, "s_down") && !strstr(flags, "disconnected") &&
                 strcmp(field_of(replicas->element[i], "master-link-status"), "ok") == 0;
    }
    return count ? count : 1;
}

/* Sentinels may or may not share the primary's password. */
static BIO *open_through_sentinel(const struct address *address,
                                  const struct redis_location *location, int64_t *candidates,
                                  bool *refused, struct error *err)
{
    BIO *stream = transport_open(address, location, refused, err);
    if (!stream)
        return NULL;
    struct connection *sentinel = connection_new(stream, REDIS_TIMEOUT_MS);
    /* The replicas first: a failover between the questions must not pair the old primary with the
     * new one's shorter list. */
    redisReply *reply = ask(sentinel, "replicas", location, err);
    if (reply && reply_is_error(reply, "NOAUTH")) {
        freeReplyObject(reply);
        reply = log_in(sentinel, location, refused, err) == 0
                    ? ask(sentinel, "replicas", location, err)
                    : NULL;
    }
    if (reply && reply->type == REDIS_REPLY_ARRAY) {
        *candidates = count_candidates(reply);
        freeReplyObject(reply);
        reply = ask(sentinel, "get-master-addr-by-name", location, err);
    }
    connection_free(sentinel);

    stream = NULL;
    if (reply && reply->type == REDIS_REPLY_ARRAY && reply->elements == 2) {
        struct address primary = {.host = reply->element[0]->str, .port = reply->element[1]->str};
        stream = transport_open(&primary, location, refused, err);
    } else if (reply) {
        error_set(err, "%s",
                  reply->str ? reply->str : "the sentinel knows no primary of that name");
    }
    freeReplyObject(reply);
    return stream;
}

/* Frees a connection that cannot be used. Accepts NULL. */
static struct connection *prepared(struct connection *connection, const struct config *config,
                                   struct server_check *server_check, struct error *err)
{
    bool *refused = &server_check->refused;
    if (connection && log_in(connection, &config->redis, refused, err) == 0 &&
        select_database(connection, config->redis.database, refused, err) == 0 &&
        server_check_run(connection, config, server_check, err) == 0 &&
        load_scripts(connection, refused, err) == 0 &&
        format_ensure(connection, config->redis_prefix, refused, err) == 0)
        return connection;
    connection_free(connection);
    return NULL;
}

static struct connection *dial_private(const struct config *config, struct private_redis *redis,
                                       struct server_check *server_check, struct error *err)
{
    char *key;
    struct private_start start = {.memory_bytes = config->memory_bytes,
                                  .acknowledged.count = receipt_read(config, &key)};
    start.acknowledged.key = key;
    struct connection *connection = private_redis_connect(redis, &start, REDIS_TIMEOUT_MS, err);
    free(key);
    server_check->refused = start.refused || start.is_damaged;
    server_check->is_damaged = start.is_damaged;
    connection = prepared(connection, config, server_check, err);
    if (connection)
        private_redis_note_ready(redis);
    else
        error_set(err, "the private Redis: %s", err->message);
    return connection;
}

/* A sentinel that is cut off names a primary of the past, so each try starts with another. */
static struct connection *dial_shared(const struct config *config,
                                      struct server_check *server_check, struct error *err)
{
    static _Atomic size_t turn;
    const struct redis_location *location = &config->redis;
    size_t first = turn++;
    for (size_t i = 0; i < location->address_count && !server_check->refused; i++) {
        const struct address *address = &location->addresses[(first + i) % location->address_count];
        int64_t candidates = 0;
        BIO *stream =
            location->sentinel_master
                ? open_through_sentinel(address, location, &candidates, &server_check->refused, err)
                : transport_open(address, location, &server_check->refused, err);
        struct connection *connection = prepared(
            stream ? connection_new(stream, REDIS_TIMEOUT_MS) : NULL, config, server_check, err);
        if (connection && config->durability == DURABILITY_STRICT)
            connection_set_replicas(
                connection, location->sentinel_master ? candidates : server_check->live_replicas);
        if (connection)
            return connection;
        char *where = address_text(address);
        error_set(err, "Redis %s %s: %s", location->sentinel_master ? "through the sentinel" : "at",
                  where, err->message);
        free(where);
    }
    return NULL;
}

struct connection *dial(const struct config *config, struct private_redis *private_redis,
                        int64_t timeout_ms, struct server_check *server_check, struct error *err)
{
    int64_t deadline_ms = clock_steady_ms() + timeout_ms;
    for (int64_t wait_ms = FIRST_WAIT_MS;; wait_ms += wait_ms < LONGEST_WAIT_MS) {
        *server_check = (struct server_check){0};
        struct connection *connection = private_redis
                                            ? dial_private(config, private_redis, server_check, err)
                                            : dial_shared(config, server_check, err);
        if (connection || server_check->refused || clock_steady_ms() + wait_ms > deadline_ms)
            return connection;
        clock_sleep_ms(wait_ms);
    }
}
