#include "redis/format.h"
#include "base/clock.h"

#define FORMAT "2"
#define MIGRATING "1 to 2"

enum {
    WORK_MS = 1000
};

static bool is_format(const redisReply *reply, const char *format)
{
    return reply && reply->type == REDIS_REPLY_STRING && slice_is(reply_slice(reply), format);
}

int format_ensure(struct connection *connection, const char *prefix, bool *refused,
                  struct error *err)
{
    int64_t deadline_ms = clock_steady_ms() + WORK_MS;
    redisReply *reply = NULL;
    do {
        freeReplyObject(reply);
        struct command step = command_script("migrate", prefix, slice_of(""));
        reply = connection_call(connection, &step, err);
    } while (is_format(reply, MIGRATING) && clock_steady_ms() < deadline_ms);

    int result = is_format(reply, FORMAT) ? 0 : -1;
    if (is_format(reply, MIGRATING)) {
        error_set(err, "its data is being migrated to format " FORMAT);
    } else if (reply && reply->type == REDIS_REPLY_ERROR) {
        error_set(err, "%s", reply->str);
        *refused = strstr(reply->str, "NOPERM") || strstr(reply->str, "WRONGTYPE");
    } else if (reply && result < 0) {
        error_set(err,
                  "its data has format %s, and this release reads format " FORMAT
                  ": upgrade webhook-receiver",
                  reply->str);
        *refused = true;
    }
    freeReplyObject(reply);
    return result;
}
