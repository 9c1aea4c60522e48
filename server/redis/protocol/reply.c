#include "redis/protocol/reply.h"
#include <stdlib.h>

bool reply_is_error(const redisReply *reply, const char *code)
{
    return reply->type == REDIS_REPLY_ERROR && strncmp(reply->str, code, strlen(code)) == 0;
}

/* Redis 6 starts every error from a script with ERR, so the code may be anywhere. */
bool reply_blames_keys(const redisReply *reply)
{
    if (!reply || reply->type != REDIS_REPLY_ERROR)
        return false;
    bool takes_no_writes = strstr(reply->str, "READONLY") || strstr(reply->str, "NOREPLICAS") ||
                           strstr(reply->str, "MISCONF");
    return reply_is_error(reply, "WRONGTYPE") ||
           (strstr(reply->str, "user_script") && !takes_no_writes);
}

int64_t reply_number(const redisReply *reply)
{
    return reply->type == REDIS_REPLY_STRING ? strtoll(reply->str, NULL, 10) : reply->integer;
}

struct slice reply_info_text(const redisReply *info, const char *name)
{
    size_t length = strlen(name);
    const char *line = info->type == REDIS_REPLY_STRING ? info->str : NULL;
    while (line && (line = strchr(line, '\n'))) {
        line++;
        if (strncmp(line, name, length) == 0 && line[length] == ':')
            return (struct slice){line + length + 1, strcspn(line + length + 1, "\r\n")};
    }
    return slice_of("");
}

int64_t reply_info_number(const redisReply *info, const char *name)
{
    return strtoll(reply_info_text(info, name).data, NULL, 10);
}
