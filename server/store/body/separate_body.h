/* separate_body.h: the commands that write, read and delete a large body. Such a body has a Redis
 * key of its own, and the receiver moves it in pieces, so that it never holds up other events. */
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

/* Follow each piece with separate_body_expire, which clears away a body that is never completed. */
struct command separate_body_write_piece(struct body_key key, struct slice body, size_t done_bytes);
struct command separate_body_expire(struct body_key key);
/* Does the work of both, even though the first piece has filled Redis. See overfill.lua. */
struct command separate_body_overfill(struct body_key key, struct slice body, size_t done_bytes);
/* The reply is empty if the body is gone. */
struct command separate_body_read_piece(struct body_key key, size_t done_bytes);

/* These take the whole body at once. */
struct command separate_body_read(struct body_key key);
struct command separate_body_delete(struct body_key key);
#endif
