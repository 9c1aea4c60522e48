/* reply.h: reading what Redis answers. */
#ifndef REDIS_PROTOCOL_REPLY_H
#define REDIS_PROTOCOL_REPLY_H
#include "base/slice.h"
#include <hiredis.h>
#include <stdint.h>

static inline struct slice reply_slice(const redisReply *reply)
{
    return (struct slice){reply->str, (size_t)reply->len};
}

/* Be it an integer or digits. */
int64_t reply_number(const redisReply *reply);

static inline int64_t reply_number_at(const redisReply *array, size_t index)
{
    return reply_number(array->element[index]);
}

/* Whether it is an error that starts with code; "" matches any. */
bool reply_is_error(const redisReply *reply, const char *code);
/* Whether it is an error about what some key holds, which says nothing of the server's health. */
bool reply_blames_keys(const redisReply *reply); /* accepts NULL */

/* A field of an INFO reply: empty, or 0, where it is missing. */
struct slice reply_info_text(const redisReply *info, const char *name);
int64_t reply_info_number(const redisReply *info, const char *name);
#endif
