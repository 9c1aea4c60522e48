/* separate_body.h: the commands that write, read and delete a body that has a Redis key of its own.
 * A large body has one, so that it can move in pieces and never holds up other events. So has a
 * body that goes to several endpoints, so that Redis can copy it. */
#ifndef STORE_BODY_SEPARATE_BODY_H
#define STORE_BODY_SEPARATE_BODY_H
#include "redis/protocol/command.h"

struct body_key {
    const char *prefix;
    struct slice endpoint;
    int64_t token;
};

/* The size of the piece that follows done_bytes. A small body is a single piece. */
size_t separate_body_piece_bytes(struct slice body, size_t done_bytes);

/* Follow each piece or copy with separate_body_expire, which clears away a body that is never
 * completed. */
struct command separate_body_write_piece(struct body_key key, struct slice body, size_t done_bytes);
struct command separate_body_copy(struct body_key key, struct body_key original);
struct command separate_body_expire(struct body_key key);
/* Writes a piece and its expiry, even though the first piece has filled Redis. See overfill.lua. */
struct command separate_body_overfill(struct body_key key, struct slice body, size_t done_bytes);
/* The reply is empty if the body is gone. */
struct command separate_body_read_piece(struct body_key key, size_t done_bytes);

/* These take the whole body at once. */
struct command separate_body_read(struct body_key key);
struct command separate_body_delete(struct body_key key);
#endif
