/* forward_headers.h: how an event is put to a forward's target. No I/O. */
#ifndef DISPATCH_WAYS_FORWARD_HEADERS_H
#define DISPATCH_WAYS_FORWARD_HEADERS_H
#include "dispatch/ways/way.h"

/* Adds the lines for http_post. Any thread. */
void forward_add_headers(struct buffer *out, const struct hook *hook, const struct job *job,
                         int64_t now_ms);
#endif
