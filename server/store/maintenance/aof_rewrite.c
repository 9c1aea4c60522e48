#include "store/maintenance/aof_rewrite.h"
#include "base/clock.h"
#include "redis/client.h"

enum {
    POLL_MS = 20
};

/* Returns the INFO reply that shows no rewrite under way or planned. */
static redisReply *wait_until_idle(struct client *client, struct error *err)
{
    redisReply *info;
    while ((info = client_call(client, command_of("INFO"), err)) &&
           (reply_info_number(info, "aof_rewrite_in_progress") ||
            reply_info_number(info, "aof_rewrite_scheduled"))) {
        freeReplyObject(info);
        clock_sleep_ms(POLL_MS);
    }
    return info;
}

static int rewrite(struct client *client, const redisReply *before, struct error *err)
{
    /* One that somebody else began just now serves as well. */
    if (client_run(client, command_of("BGREWRITEAOF"), err) < 0 &&
        !strstr(err->message, "already in progress"))
        return -1;
    redisReply *after = wait_until_idle(client, err);
    if (!after)
        return -1;
    int result = 0;
    if (!slice_equal(reply_info_text(before, "run_id"), reply_info_text(after, "run_id")))
        result = error_set(err, "Redis restarted meanwhile");
    else if (!slice_is(reply_info_text(after, "aof_last_bgrewrite_status"), "ok"))
        result = error_set(err, "the rewrite failed, perhaps for lack of disk; see Redis's log");
    freeReplyObject(after);
    return result;
}

/* A rewrite that is under way began before the deletion, and does not count. */
int aof_rewrite(struct client *client, struct error *err)
{
    redisReply *before = wait_until_idle(client, err);
    if (!before)
        return -1;
    int result = reply_info_number(before, "aof_enabled") ? rewrite(client, before, err) : 0;
    freeReplyObject(before);
    return result;
}
