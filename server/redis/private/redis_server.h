/* redis_server.h: starts the redis-server program in its folder. Blocks. */
#ifndef REDIS_PRIVATE_REDIS_SERVER_H
#define REDIS_PRIVATE_REDIS_SERVER_H
#include "base/error.h"
#include <stdbool.h>
#include <stdint.h>

/* The server holds lock_fd for as long as it lives. Sets refused if no suitable one is installed.
 */
int redis_server_start(const char *folder, int lock_fd, int64_t memory_bytes, bool *refused,
                       struct error *err);

/* A sandboxed hook can reach the socket, but cannot read this. NULL if there is none; the caller
 * frees it. */
char *redis_server_password(const char *folder);

/* Says why it ended, from its log. */
void redis_server_last_words(const char *folder, struct error *err);
#endif
