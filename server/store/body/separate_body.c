#include "store/body/separate_body.h"
#include <sys/param.h>

#define UNFINISHED_TTL_MS "60000"

static struct command command_on(struct body_key key, const char *verb)
{
    return command_on_key(verb, key.prefix, key.endpoint, "body", key.token);
}

size_t separate_body_piece_bytes(struct slice body, size_t done_bytes)
{
    return MIN(body.bytes - done_bytes, RECORD_PIECE_BYTES);
}

/* The end of the body is written first, so that Redis allocates its memory once. */
static struct command with_piece(struct command command, struct slice body, size_t done_bytes)
{
    size_t bytes = separate_body_piece_bytes(body, done_bytes);
    size_t offset = body.bytes - done_bytes - bytes;
    command_add_number(&command, (int64_t)offset);
    command_add(&command, (struct slice){body.data + offset, bytes});
    return command;
}

struct command separate_body_write_piece(struct body_key key, struct slice body, size_t done_bytes)
{
    return with_piece(command_on(key, "SETRANGE"), body, done_bytes);
}

/* The OR of a single string is that string. COPY would need Redis 6.2. */
struct command separate_body_copy(struct body_key key, struct body_key original)
{
    struct command copy = command_of("BITOP", "OR");
    command_add_key(&copy, key.prefix, key.endpoint, "body", key.token);
    command_add_key(&copy, original.prefix, original.endpoint, "body", original.token);
    return copy;
}

struct command separate_body_expire(struct body_key key)
{
    struct command expire = command_on(key, "PEXPIRE");
    command_add_text(&expire, UNFINISHED_TTL_MS);
    return expire;
}

struct command separate_body_overfill(struct body_key key, struct slice body, size_t done_bytes)
{
    struct command overfill = command_script("overfill", key.prefix, key.endpoint);
    command_add_number(&overfill, key.token);
    command_add_text(&overfill, UNFINISHED_TTL_MS);
    return with_piece(overfill, body, done_bytes);
}

struct command separate_body_read_piece(struct body_key key, size_t done_bytes)
{
    struct command read = command_on(key, "GETRANGE");
    command_add_number(&read, (int64_t)done_bytes);
    command_add_number(&read, (int64_t)done_bytes + RECORD_PIECE_BYTES - 1);
    return read;
}

struct command separate_body_read(struct body_key key)
{
    return command_on(key, "GET");
}

struct command separate_body_delete(struct body_key key)
{
    return command_on(key, "DEL");
}
