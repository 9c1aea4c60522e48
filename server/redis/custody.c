#include "redis/custody.h"
#include "base/memory.h"
#include "os/pool.h"
#include "redis/receipt.h"
#include "redis/server_check.h"

#define FILES_GONE "the private Redis's files were deleted or replaced"
#define FOLDER_GONE "the private Redis's folder in state_dir was deleted or replaced"

enum {
    LOOK_MS = 1000,
    FOLLOW_MS = 25, /* the index may be this far behind an acknowledged write */
};

struct custody {
    struct receipt *receipt;
    struct connection *connection;
    struct timer *next_look;
    bool counts_replicas, has_sentinels;

    /* For a private Redis. */
    struct private_redis *private_redis;
    struct pool *follower;
    struct timer *next_follow;
    bool is_follow_planned, is_follow_wanted;
    bool has_snapshot; /* the follower's thread writes it */
    bool has_rewritten_snapshot, are_files_gone;
};

static void rewrite(const struct custody *custody)
{
    struct command command = command_of("BGREWRITEAOF");
    connection_send(custody->connection, &command, NULL, NULL);
}

static void plan_follow(struct custody *custody)
{
    custody->is_follow_wanted = true;
    if (!custody->is_follow_planned)
        timer_start(custody->next_follow, FOLLOW_MS);
    custody->is_follow_planned = true;
}

static void follow(void *context)
{
    struct custody *custody = context;
    custody->has_snapshot = private_redis_follow(custody->private_redis);
}

static void on_followed(void *context)
{
    struct custody *custody = context;
    custody->is_follow_planned = false;
    if (!custody->connection)
        return;
    if (custody->has_snapshot && !custody->has_rewritten_snapshot)
        rewrite(custody);
    custody->has_rewritten_snapshot = custody->has_snapshot;
    if (custody->is_follow_wanted)
        plan_follow(custody);
}

static void on_follow_due(void *context)
{
    struct custody *custody = context;
    custody->is_follow_wanted = false;
    pool_run(custody->follower, follow, on_followed, custody);
}

/* With the folder gone, the next dial starts a new server, whose missing receipt reports the loss.
 */
static int check_place(struct custody *custody, bool is_thorough, struct error *err)
{
    switch (private_redis_place(custody->private_redis, is_thorough)) {
    case PRIVATE_IN_PLACE:
        custody->are_files_gone = false;
        plan_follow(custody);
        return 0;
    case PRIVATE_FILES_GONE:
        if (!custody->are_files_gone)
            log_error("redis.files_gone",
                      LOG_TEXT("cause", FILES_GONE "; it writes them again from its memory"));
        custody->are_files_gone = true;
        if (is_thorough)
            rewrite(custody);
        return error_set(err, FILES_GONE);
    case PRIVATE_FOLDER_GONE:
        if (!connection_failure(custody->connection))
            private_redis_kill(custody->private_redis);
        connection_fail(custody->connection, FOLDER_GONE);
        break;
    }
    return error_set(err, FOLDER_GONE);
}

static void on_count(void *context, const redisReply *reply)
{
    struct custody *custody = context;
    if (!reply)
        return;
    /* Whatever else stands under our key would fail every transaction. */
    if (reply_is_error(reply, "WRONGTYPE") ||
        (reply->type == REDIS_REPLY_STRING && reply->str[strspn(reply->str, "0123456789")])) {
        struct command delete = command_of("DEL", receipt_key(custody->receipt));
        connection_send(custody->connection, &delete, NULL, NULL);
    } else if (reply->type != REDIS_REPLY_ERROR) {
        receipt_compare(custody->receipt, reply_number(reply));
    }
    timer_start(custody->next_look, LOOK_MS);
}

/* Sentinels may still promote a replica that the primary has lost sight of, so under them the count
 * falls only when we dial again and ask them. */
static void on_replicas(void *context, const redisReply *info)
{
    const struct custody *custody = context;
    if (!info || info->type != REDIS_REPLY_STRING)
        return;
    int64_t live = server_check_live_replicas(info);
    if (!custody->has_sentinels || live > connection_replicas(custody->connection))
        connection_set_replicas(custody->connection, live);
}

static void look(void *context)
{
    struct custody *custody = context;
    receipt_keep_file(custody->receipt);
    if (custody->private_redis)
        check_place(custody, true, &(struct error){0});
    if (custody->counts_replicas) {
        struct command info = command_of("INFO", "replication");
        connection_send(custody->connection, &info, on_replicas, custody);
    }
    struct command get = command_of("GET", receipt_key(custody->receipt));
    connection_send(custody->connection, &get, on_count, custody);
}

struct custody *custody_new(struct event_base *loop, const struct config *config,
                            struct private_redis *private_redis)
{
    struct custody *custody = memory_zeroed(sizeof *custody);
    custody->receipt = receipt_open(config);
    custody->next_look = timer_new(loop, look, custody);
    custody->counts_replicas = !private_redis && config->durability == DURABILITY_STRICT;
    custody->has_sentinels = config->redis.sentinel_master;
    custody->private_redis = private_redis;
    if (private_redis) {
        custody->follower = pool_new(loop, 1);
        custody->next_follow = timer_new(loop, on_follow_due, custody);
    }
    return custody;
}

void custody_free(struct custody *custody)
{
    if (!custody)
        return;
    pool_free(custody->follower);
    timer_free(custody->next_follow);
    timer_free(custody->next_look);
    receipt_close(custody->receipt);
    free(custody);
}

void custody_watch(struct custody *custody, struct connection *connection)
{
    if (custody->connection)
        connection_set_watcher(custody->connection, NULL);
    custody->connection = connection;
    timer_stop(custody->next_look);
    if (!connection)
        return;
    connection_set_watcher(connection, custody);
    look(custody);
}

void custody_count(struct connection *connection, reply_fn *queued, void *context)
{
    const struct custody *custody = connection_watcher(connection);
    if (!custody)
        return;
    struct command count = command_of("INCR", receipt_key(custody->receipt));
    connection_send(connection, &count, queued, context);
}

int64_t custody_receipt(struct connection *connection, const redisReply *results)
{
    const struct custody *custody = connection_watcher(connection);
    const redisReply *count = custody ? results->element[0] : NULL;
    if (!count || count->type != REDIS_REPLY_INTEGER)
        return 0;
    receipt_compare(custody->receipt, count->integer - 1);
    return count->integer;
}

int custody_acknowledge(struct connection *connection, int64_t receipt, struct error *err)
{
    struct custody *custody = connection_watcher(connection);
    if (!custody)
        return 0;
    if (custody->private_redis && check_place(custody, false, err) < 0)
        return -1;
    receipt_acknowledge(custody->receipt, receipt);
    return 0;
}
