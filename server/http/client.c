#include "http/client.h"
#include "base/clock.h"
#include "base/error.h"
#include "base/memory.h"
#include "http/multi.h"
#include <errno.h>
#include <sys/eventfd.h>
#include <sys/param.h>
#include <sys/queue.h>
#include <unistd.h>

#if !CURL_AT_LEAST_VERSION(7, 87, 0)
#error libcurl 7.87 or later is needed, as in Debian 12 or Ubuntu 24.04
#endif

enum {
    CONNECT_TIMEOUT_MS = 30000,
    KEPT_BYTES = 2048,
    /* The head of a reply says all that we need. Its body is read to save the connection, which is
     * worth no more than this. */
    MOST_REPLY_BYTES = 256 << 10,
    BODY_WAIT_MS = 1000,
    SPARE_DESCRIPTORS = 4, /* for a name lookup, or to read a certificate */
};

/* Once it has ended it is kept for the next request, with all that libcurl has set up for it. */
struct http_request {
    SLIST_ENTRY(http_request) next;
    struct http_client *client;
    CURL *curl;
    struct timer *body_deadline;
    struct buffer lines; /* of struct curl_slist, which point into the caller's headers */
    struct buffer start;
    char error[CURL_ERROR_SIZE];
    size_t body_bytes, reply_bytes;
    unsigned sends; /* more than one if a kept connection turned out to be closed */
    struct http_reply reply;
    http_done_fn *done;
    void *context;
};

struct http_client {
    struct event_base *loop;
    struct http_target target;
    struct multi *multi;
    SLIST_HEAD(, http_request) spares;
};

static bool lacks_descriptors(void)
{
    int taken[SPARE_DESCRIPTORS], count = 0;
    while (count < SPARE_DESCRIPTORS && (taken[count] = eventfd(0, EFD_CLOEXEC)) >= 0)
        count++;
    for (int i = 0; i < count; i++)
        close(taken[i]);
    return count < SPARE_DESCRIPTORS;
}

/* Afterwards, a lookup that had no descriptor would look like a name that does not exist. */
static int before_lookup(void *resolver, void *reserved, void *context)
{
    (void)resolver, (void)reserved;
    struct http_request *request = context;
    request->reply.is_shortage = lacks_descriptors();
    return request->reply.is_shortage;
}

static curl_socket_t open_socket(void *context, curlsocktype purpose, struct curl_sockaddr *address)
{
    (void)purpose;
    struct http_request *request = context;
    if (!lacks_descriptors())
        return socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol);
    request->reply.is_shortage = true;
    return CURL_SOCKET_BAD;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): libcurl gives the type */
static int before_send(void *context, char *peer, char *local, int peer_port, int local_port)
{
    (void)peer, (void)local, (void)peer_port, (void)local_port;
    ((struct http_request *)context)->sends++;
    return CURL_PREREQFUNC_OK;
}

static int64_t read_retry_after(struct slice value)
{
    char *text = memory_copy_slice(slice_trim(value));
    int64_t wait_ms = -1;
    time_t date;
    if (*text && !text[strspn(text, "0123456789")])
        wait_ms = MIN(strtoll(text, NULL, 10), INT32_MAX) * 1000;
    else if ((date = curl_getdate(text, NULL)) >= 0)
        wait_ms = MAX(MIN(date, INT64_MAX / 1000) * 1000 - clock_wall_ms(), 0);
    free(text);
    return wait_ms;
}

static size_t count_reply(struct http_request *request, size_t bytes)
{
    request->reply_bytes += bytes;
    return request->reply_bytes > MOST_REPLY_BYTES ? 0 : bytes;
}

static size_t on_header(char *data, size_t size, size_t bytes, void *context)
{
    (void)size;
    struct http_request *request = context;
    struct slice line = slice_trim((struct slice){data, bytes});
    long status = 0;
    if (!line.bytes)
        curl_easy_getinfo(request->curl, CURLINFO_RESPONSE_CODE, &status);
    else if (slice_is_any_case(slice_take_until(&line, ':'), "Retry-After"))
        request->reply.retry_after_ms = read_retry_after(line);
    if (status >= 200) {
        request->reply.status = status;
        timer_start(request->body_deadline, BODY_WAIT_MS);
    }
    return count_reply(request, bytes);
}

static size_t on_body(char *data, size_t size, size_t bytes, void *context)
{
    (void)size;
    struct http_request *request = context;
    buffer_add(&request->start, data, MIN(bytes, KEPT_BYTES - request->start.bytes));
    return count_reply(request, bytes);
}

/* libcurl's own message can repeat an address, so it is used only where it is known not to. */
static void explain(struct http_request *request, CURLcode code, struct error *why)
{
    long cause = 0;
    curl_easy_getinfo(request->curl, CURLINFO_OS_ERRNO, &cause);
    bool lacks_thread = strstr(request->error, "thread failed to start");
    request->reply.is_shortage |= lacks_thread || code == CURLE_OUT_OF_MEMORY;
    if (request->reply.is_shortage)
        error_set(why, "the receiver is short of %s",
                  lacks_thread                  ? "threads"
                  : code == CURLE_OUT_OF_MEMORY ? "memory"
                                                : "file descriptors");
    else if (request->reply_bytes > MOST_REPLY_BYTES)
        error_set(why, "its headers are too long");
    else if (code == CURLE_OK || code == CURLE_GOT_NOTHING)
        error_set(why, "it closed the connection");
    else if (code == CURLE_UNSUPPORTED_PROTOCOL || code == CURLE_WEIRD_SERVER_REPLY)
        error_set(why, "it does not speak HTTP");
    else if (code == CURLE_COULDNT_CONNECT && cause)
        error_set(why, "cannot connect: %s", strerror((int)cause));
    else if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CONNECT_ERROR ||
             code == CURLE_OPERATION_TIMEDOUT || code == CURLE_RECV_ERROR)
        error_set(why, "%s", *request->error ? request->error : curl_easy_strerror(code));
    else
        error_set(why, "%s", curl_easy_strerror(code));
}

static void request_free(struct http_request *request)
{
    curl_easy_cleanup(request->curl);
    timer_free(request->body_deadline);
    buffer_release(&request->lines);
    buffer_release(&request->start);
    free(request);
}

static void finish(struct http_request *request, CURLcode code)
{
    struct http_client *client = request->client;
    struct error why;
    timer_stop(request->body_deadline);
    if (!request->reply.status) {
        explain(request, code, &why);
        request->reply.failure = why.message;
    }
    request->reply.is_shortage &= !request->reply.status;
    request->reply.start = buffer_slice(&request->start);
    multi_remove(client->multi, request->curl);
    request->done(request->context, &request->reply);
    /* libcurl counts resends over a handle's whole life, and refuses the sixth. */
    if (request->reply.status && request->sends == 1)
        SLIST_INSERT_HEAD(&client->spares, request, next);
    else
        request_free(request);
}

/* A server may send its 200 first, and read the body afterwards. */
static bool is_accepted_but_unsent(const struct http_request *request)
{
    curl_off_t sent = 0;
    curl_easy_getinfo(request->curl, CURLINFO_SIZE_UPLOAD_T, &sent);
    return request->reply.status / 100 == 2 && (size_t)sent < request->body_bytes;
}

void http_abort(struct http_request *request)
{
    if (is_accepted_but_unsent(request))
        request->reply.status = 0;
    finish(request, CURLE_ABORTED_BY_CALLBACK);
}

static void on_body_deadline(void *context)
{
    struct http_request *request = context;
    if (is_accepted_but_unsent(request))
        timer_start(request->body_deadline, BODY_WAIT_MS);
    else
        http_abort(request);
}

static void on_done(CURL *curl, CURLcode code)
{
    char *request;
    curl_easy_getinfo(curl, CURLINFO_PRIVATE, &request);
    finish((void *)request, code);
}

/* Given both a file and a folder of authorities, as it is by default, libcurl reads the whole file
 * for each connection, which would hold the loop up. It keeps a file that it is given alone, and of
 * a folder it reads only what it needs. */
static void trust(CURL *curl, const char *ca_file)
{
    char *system_folder = NULL;
    curl_easy_getinfo(curl, CURLINFO_CAPATH, &system_folder);
    if (ca_file)
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    if (ca_file || system_folder)
        curl_easy_setopt(curl, CURLOPT_CAINFO, ca_file);
}

static struct http_request *request_new(struct http_client *client)
{
    const struct http_target *target = &client->target;
    struct http_request *request = memory_zeroed(sizeof *request);
    CURL *curl = request->curl = memory_checked(curl_easy_init());
    request->client = client;
    request->body_deadline = timer_new(client->loop, on_body_deadline, request);
    curl_easy_setopt(curl, CURLOPT_PRIVATE, request);
    curl_easy_setopt(curl, CURLOPT_URL, target->url);
    curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
    /* With a connection of its own, a request that hangs holds up no other. */
    curl_easy_setopt(curl, CURLOPT_HTTP_VERSION, (long)CURL_HTTP_VERSION_1_1);
    curl_easy_setopt(curl, CURLOPT_PROXY, target->proxy ? target->proxy : "");
    curl_easy_setopt(curl, CURLOPT_NOPROXY, target->no_proxy ? target->no_proxy : "");
    curl_easy_setopt(curl, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "webhook-receiver/" VERSION);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT_MS, (long)CONNECT_TIMEOUT_MS);
    curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
    curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
    /* Otherwise, ending a request waits for the thread of its name lookup. Left alone, that thread
     * frees what it holds. */
    curl_easy_setopt(curl, CURLOPT_QUICK_EXIT, 1L);
    curl_easy_setopt(curl, CURLOPT_RESOLVER_START_FUNCTION, before_lookup);
    curl_easy_setopt(curl, CURLOPT_RESOLVER_START_DATA, request);
    curl_easy_setopt(curl, CURLOPT_OPENSOCKETFUNCTION, open_socket);
    curl_easy_setopt(curl, CURLOPT_OPENSOCKETDATA, request);
    curl_easy_setopt(curl, CURLOPT_PREREQFUNCTION, before_send);
    curl_easy_setopt(curl, CURLOPT_PREREQDATA, request);
    curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_header);
    curl_easy_setopt(curl, CURLOPT_HEADERDATA, request);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_body);
    curl_easy_setopt(curl, CURLOPT_WRITEDATA, request);
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, request->error);
    trust(curl, target->ca_file);
    return request;
}

static struct curl_slist *list_lines(struct buffer *room, struct slice headers)
{
    buffer_clear(room);
    /* Waiting for leave to send a large body would cost a round trip, or a second. */
    buffer_add(room, &(struct curl_slist){.data = "Expect:"}, sizeof(struct curl_slist));
    while (headers.bytes)
        buffer_add(room, &(struct curl_slist){.data = (char *)slice_take_until(&headers, 0).data},
                   sizeof(struct curl_slist));
    struct curl_slist *lines = (void *)room->data;
    for (size_t i = 1; i < room->bytes / sizeof *lines; i++)
        lines[i - 1].next = &lines[i];
    return lines;
}

static struct http_request *take_request(struct http_client *client, http_done_fn *done,
                                         void *context)
{
    struct http_request *request = SLIST_FIRST(&client->spares);
    if (request)
        SLIST_REMOVE_HEAD(&client->spares, next);
    else
        request = request_new(client);
    request->done = done;
    request->context = context;
    request->reply = (struct http_reply){.retry_after_ms = -1};
    request->body_bytes = 0;
    request->reply_bytes = request->sends = 0;
    buffer_clear(&request->start);
    return request;
}

struct http_request *http_post(struct http_client *client, struct slice headers, struct slice body,
                               http_done_fn *done, void *context)
{
    struct http_request *request = take_request(client, done, context);
    request->body_bytes = body.bytes;
    curl_easy_setopt(request->curl, CURLOPT_HTTPHEADER, list_lines(&request->lines, headers));
    curl_easy_setopt(request->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)body.bytes);
    /* Given NULL, libcurl would read our standard input. */
    curl_easy_setopt(request->curl, CURLOPT_POSTFIELDS, body.bytes ? body.data : "");
    multi_add(client->multi, request->curl);
    return request;
}

struct http_request *http_get(struct http_client *client, http_done_fn *done, void *context)
{
    struct http_request *request = take_request(client, done, context);
    curl_easy_setopt(request->curl, CURLOPT_HTTPHEADER, NULL);
    curl_easy_setopt(request->curl, CURLOPT_HTTPGET, 1L);
    multi_add(client->multi, request->curl);
    return request;
}

static const char *either_variable(const struct hook *hook, const char *lower, const char *upper)
{
    const char *value = hook_variable(hook, lower);
    return value ? value : hook_variable(hook, upper);
}

/* Like a hook, a forward uses a proxy only if the endpoint's `env` names one. Docker can set these
 * variables for every container, which must not decide who sees the events. */
struct http_target http_target_of(const struct forward *address, const struct hook *hook,
                                  int64_t connections)
{
    return (struct http_target){.url = address->url,
                                .ca_file = address->ca_file,
                                .proxy = address->is_tls
                                             ? either_variable(hook, "https_proxy", "HTTPS_PROXY")
                                             : either_variable(hook, "http_proxy", "HTTP_PROXY"),
                                .no_proxy = either_variable(hook, "no_proxy", "NO_PROXY"),
                                .connections = connections};
}

struct http_client *http_client_new(struct event_base *loop, const struct http_target *target)
{
    struct http_client *client = memory_zeroed(sizeof *client);
    *client = (struct http_client){
        .loop = loop, .target = *target, .multi = multi_new(loop, target->connections, on_done)};
    return client;
}

void http_client_free(struct http_client *client)
{
    for (struct http_request *request = SLIST_FIRST(&client->spares), *next; request;
         request = next) {
        next = SLIST_NEXT(request, next);
        request_free(request);
    }
    multi_free(client->multi);
    free(client);
}
