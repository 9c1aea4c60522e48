/* listener.h: HTTP with a thread for each connection, so that an answer may block. It bounds the
 * number of connections, the size of a body, and the time that a request takes to arrive. */
#ifndef ADMIN_HTTP_LISTENER_H
#define ADMIN_HTTP_LISTENER_H
#include "admin/http/exchange.h"

struct listener;

/* Takes fd over. answer is called on many threads, with each whole request. */
struct listener *listener_open(int fd, int64_t request_timeout_ms,
                               void (*answer)(void *context, struct exchange *exchange),
                               void *context, struct error *err);
void listener_close(struct listener *listener); /* waits for every answer; accepts NULL */
#endif
