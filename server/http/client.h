/* client.h: calls one address from the event loop, over connections that it keeps open. */
#ifndef HTTP_CLIENT_H
#define HTTP_CLIENT_H
#include "base/buffer.h"
#include "config/types/hook.h"
#include "os/loop.h"

struct http_client;
struct http_request;

/* The texts are borrowed for as long as the client lives. */
struct http_target {
    const char *url;
    const char *ca_file;          /* NULL for the system's authorities */
    const char *proxy, *no_proxy; /* NULL for none; our own environment is never asked */
    int64_t connections;          /* how many to keep open */
};

struct http_reply {
    long status;            /* 0 if no reply came */
    struct slice start;     /* of its body */
    int64_t retry_after_ms; /* -1 unless it has a Retry-After that can be read */
    const char *failure;    /* why none came; of the address, it holds at most the host */
    bool is_shortage;       /* we lacked descriptors, threads or memory */
};

/* Called from the loop. It is the last use of the request, and must not free the client. */
typedef void http_done_fn(void *context, const struct http_reply *reply);

/* Borrows from address, and takes any proxy from the hook's variables. */
struct http_target http_target_of(const struct forward *address, const struct hook *hook,
                                  int64_t connections);

struct http_client *http_client_new(struct event_base *loop, const struct http_target *target);
void http_client_free(struct http_client *client); /* once no request is left */

/* Each line of headers ends in a NUL. Borrows them and the body until the request has ended. */
struct http_request *http_post(struct http_client *client, struct slice headers, struct slice body,
                               http_done_fn *done, void *context);
struct http_request *http_get(struct http_client *client, http_done_fn *done, void *context);
/* Ends it now. done is called, with the reply if that is already certain. */
void http_abort(struct http_request *request);
#endif
