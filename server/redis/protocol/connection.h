/* connection.h: pipelined commands on one connection to Redis. It blocks in connection_wait, or
 * lives on an event loop. hiredis parses the replies; the bytes are ours to move, because Debian's
 * hiredis has no TLS and no deadlines, and copies a large command over and over. */
#ifndef REDIS_PROTOCOL_CONNECTION_H
#define REDIS_PROTOCOL_CONNECTION_H
#include "base/error.h"
#include "os/loop.h"
#include "redis/protocol/command.h"
#include "redis/protocol/reply.h"
#include <openssl/bio.h>

struct connection;

/* reply is borrowed. It is NULL when the connection is lost: the command may or may not have run.
 */
typedef void reply_fn(void *context, const redisReply *reply);

/* Takes stream over. The connection is lost when Redis owes a reply and is silent for that long. */
struct connection *connection_new(BIO *stream, int64_t timeout_ms);
/* Gives NULL to every callback that waits. Not from one of them. Accepts NULL. */
void connection_free(struct connection *connection);
void connection_set_timeout(struct connection *connection, int64_t timeout_ms);

/* How many replicas must confirm a write: 0 at first. */
void connection_set_replicas(struct connection *connection, int64_t replicas);
int64_t connection_replicas(const struct connection *connection);

/* A pointer for whoever checks the writes on this connection: NULL at first. */
void connection_set_watcher(struct connection *connection, void *watcher);
void *connection_watcher(const struct connection *connection);

/* lost is called once, from the loop, and should free the connection. */
void connection_attach(struct connection *connection, struct event_base *loop,
                       void (*lost)(void *context), void *context);

/* Commands sent in one turn of the loop leave together. done may be NULL. */
void connection_send(struct connection *connection, struct command *command, reply_fn *done,
                     void *context);
void connection_push(struct connection *connection); /* lets them leave now */
void connection_cancel(struct connection *connection, const void *context); /* its callbacks */

/* The commands that are sent between these two join the transaction that is being queued, and so
 * share its fsync. The next command must be its EXEC, whose last results are theirs. Each guest's
 * callback gets its own result, or else the whole reply, and queued hears whether Redis has queued
 * it. The second returns how many there are. */
void connection_admit_guests(struct connection *connection, reply_fn *queued, void *context);
size_t connection_end_guests(struct connection *connection);

/* Gives the connection up, as if it had been lost. */
void connection_fail(struct connection *connection, const char *why);
/* From a callback: the same, once all is answered, so that what tidies up still gets there. */
void connection_retire(struct connection *connection, const char *why);
bool connection_is_usable(const struct connection *connection); /* neither failed nor retiring */
const char *connection_failure(const struct connection *connection); /* NULL while it works */

/* Without a loop: whether Redis has closed it since the last reply. */
bool connection_was_closed(const struct connection *connection);

/* Without a loop: sends the command, and has a later wait put its reply in *reply. The wait for one
 * reply leaves later ones under way; with NULL it is for all. */
void connection_ask(struct connection *connection, struct command *command, redisReply **reply);
void connection_wait_for(struct connection *connection, redisReply *const *reply);

/* Without a loop: both block until everything sent is answered. connection_call returns a reply
 * for freeReplyObject, error replies too, or NULL. */
int connection_wait(struct connection *connection, struct error *err);
redisReply *connection_call(struct connection *connection, struct command *command,
                            struct error *err);
#endif
