/* multi.h: libcurl's multi handle, run by our event loop. */
#ifndef HTTP_MULTI_H
#define HTTP_MULTI_H
#include "os/loop.h"
#include <curl/curl.h>

struct multi;
typedef void multi_done_fn(CURL *curl, CURLcode code);

/* It keeps up to that many connections open between requests. */
struct multi *multi_new(struct event_base *loop, int64_t connections, multi_done_fn *done);
void multi_free(struct multi *multi);

void multi_add(struct multi *multi, CURL *curl);
void multi_remove(struct multi *multi, CURL *curl); /* whether it is done or not */
#endif
