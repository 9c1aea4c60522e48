/* The library calls on_request once for the head, once for each piece of the body, and then at each
 * of its runs until it gets a reply or the request is suspended. */
#include "intake/peers.h"
#include "base/clock.h"
#include "base/memory.h"

enum {
    /* For each connection; the library wipes it after every request. It holds the largest head
     * twice over, since the library copies cookies, and it bounds a piece of the body. */
    POOL_BYTES = LIMITS_PIECE_BYTES,
    MOST_LINGERING = 128,
    /* An unwanted body up to this size is read, so that its sender gets to read our reply. */
    DISCARD_BYTES = 4 << 20,
    FIRST_REQUEST_GRACE_MS = 1000,
};

/* How a request waits while the store or a thread has it. */
enum waiting {
    WAITING_NOT,
    WAITING_LINGERS,
    WAITING_SUSPENDED
};

struct peer {
    struct slot slot; /* first, so that a slot leads back here */
    struct peers *peers;
    struct MHD_Connection *connection; /* NULL if it closed while waiting */
    int fd;
    struct origin origin;
    bool has_been_served, is_in_request, is_answered, is_hung_up;
    bool is_paused; /* suspended in the middle of its upload */
    bool is_whole;
    enum waiting waiting;
    size_t discarded_bytes;
    int64_t waiting_since_ms;
    struct delivery delivery;
};

static void read_on(struct slot *slot)
{
    struct peer *peer = (struct peer *)slot;
    if (!peer->is_paused)
        return;
    peer->is_paused = false;
    MHD_resume_connection(peer->connection);
    peer->peers->has_advanced = true;
    timer_yield(peer->peers->next_run);
}

/* Only the library may close the descriptor; a shutdown makes it do so. */
static void hang_up(struct peer *peer, enum reply_kind kind, const char *cause)
{
    struct delivery *delivery = &peer->delivery;
    if (delivery->config && delivery->reply.kind == REPLY_NONE)
        delivery_refuse(delivery, kind, cause);
    if (delivery->config && !peer->is_answered)
        reply_and_hang_up(peer->fd, &delivery->reply);
    else
        shutdown(peer->fd, SHUT_RDWR);
    peer->is_hung_up = true;
    read_on(&peer->slot);
}

static void on_evicted(struct slot *slot, enum eviction why)
{
    if (why == EVICTION_DEADLINE)
        hang_up((struct peer *)slot, REPLY_TOO_SLOW,
                "the request took longer than request_timeout");
    else
        hang_up((struct peer *)slot, REPLY_UNAVAILABLE,
                why == EVICTION_MEMORY ? "upload_memory is used up" : "max_connections is reached");
}

static enum MHD_Result answer(struct peer *peer)
{
    const struct endpoint *endpoint = peer->delivery.route.first;
    if (endpoint)
        peer->delivery.reply.style = sender_reply_style(endpoint->verifier.sender);
    peer->is_answered = true;
    return reply_queue(&peer->peers->replies, peer->connection, &peer->delivery.reply,
                       peer->peers->stopping_since_ms);
}

static enum MHD_Result on_head(struct peer *peer, const char *method)
{
    struct delivery *delivery = &peer->delivery;
    delivery_begin(delivery, &peer->peers->context, peer->connection, method, &peer->origin, peer);
    /* A reply now spares the upload, and closes the connection. */
    enum reply_kind kind = delivery->reply.kind;
    if (kind == REPLY_MALFORMED || kind == REPLY_TOO_LARGE || kind == REPLY_HEAD_TOO_LARGE ||
        (kind != REPLY_NONE && delivery->declared_bytes > DISCARD_BYTES))
        return answer(peer);
    return MHD_YES;
}

static void pause_unless_it_has_room(struct peer *peer)
{
    /* The library may hand over more chunks after it has suspended the connection. */
    if (peer->is_paused || limits_may_go_on(&peer->peers->limits, &peer->slot, peer->peers->run_ms))
        return;
    peer->is_paused = true;
    MHD_suspend_connection(peer->connection);
}

static void on_body(struct peer *peer, struct slice bytes)
{
    struct limits *limits = &peer->peers->limits;
    struct delivery *delivery = &peer->delivery;
    size_t most_bytes = (size_t)(delivery->declared_bytes >= 0 ? delivery->declared_bytes
                                                               : delivery->route.max_body_bytes);
    if (delivery->reply.kind == REPLY_NONE) {
        if (peer->slot.body.bytes + bytes.bytes > most_bytes)
            delivery_refuse(delivery, REPLY_TOO_LARGE, "the body is larger than max_body");
        else if (!limits_add_body(limits, &peer->slot, bytes, most_bytes, peer->peers->run_ms))
            delivery_refuse(delivery, REPLY_UNAVAILABLE, "upload_memory is used up");
        else {
            pause_unless_it_has_room(peer);
            return;
        }
        limits_drop_body(limits, &peer->slot);
        read_on(&peer->slot);
    }
    peer->discarded_bytes += bytes.bytes;
    if (peer->discarded_bytes > DISCARD_BYTES)
        hang_up(peer, REPLY_NONE, NULL);
}

static void set_waiting(struct peer *peer, enum waiting waiting)
{
    peer->peers->lingering -= peer->waiting == WAITING_LINGERS;
    peer->peers->lingering += waiting == WAITING_LINGERS;
    peer->waiting = waiting;
}

static void suspend(struct peer *peer)
{
    set_waiting(peer, WAITING_SUSPENDED);
    MHD_suspend_connection(peer->connection);
}

static enum MHD_Result go_on_waiting(struct peer *peer)
{
    const struct peers *peers = peer->peers;
    if (peers->lingering > MOST_LINGERING ||
        peers->run_ms - peer->waiting_since_ms >= PEERS_LINGER_MS)
        suspend(peer);
    return MHD_YES;
}

/* A request is never suspended in the call that ends its body. Release 0.9.75 would go on reading
 * when it resumes, and drop a client that has closed its sending half. */
static enum MHD_Result on_end(struct peer *peer)
{
    struct delivery *delivery = &peer->delivery;
    struct slice body = buffer_slice(&peer->slot.body);
    if (delivery->reply.kind != REPLY_NONE)
        return answer(peer);
    bool is_for_thread = delivery_needs_thread(body);
    limits_stop_clock(&peer->peers->limits, &peer->slot);
    if (is_for_thread && !peer->is_whole) {
        peer->is_whole = true;
        return MHD_YES;
    }
    delivery_take(delivery, body);
    if (delivery->reply.kind != REPLY_NONE) {
        limits_restart_clock(&peer->peers->limits, &peer->slot, peer->peers->run_ms);
        return answer(peer);
    }
    peer->waiting_since_ms = peer->peers->run_ms;
    set_waiting(peer, WAITING_LINGERS);
    /* A thread reads the library's copy of the headers, which only a suspension keeps alive. */
    if (is_for_thread)
        suspend(peer);
    return MHD_YES;
}

static void free_peer(struct peer *peer)
{
    limits_leave(&peer->peers->limits, &peer->slot);
    delivery_end(&peer->delivery);
    free(peer);
}

static void on_ready(void *context)
{
    struct peer *peer = context;
    if (peer->waiting == WAITING_SUSPENDED)
        MHD_resume_connection(peer->connection);
    set_waiting(peer, WAITING_NOT);
    /* The library does not wake by itself. It runs after Redis has been sent its next batch. */
    timer_yield(peer->peers->next_run);
    limits_drop_body(&peer->peers->limits, &peer->slot);
    limits_restart_clock(&peer->peers->limits, &peer->slot, clock_steady_ms());
    if (!peer->connection)
        free_peer(peer);
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *upload, size_t *upload_bytes, void **request_context)
{
    (void)context, (void)connection, (void)path, (void)version;
    struct peer *peer = *request_context;
    if (peer->waiting)
        return go_on_waiting(peer);
    if (peer->is_hung_up || (peer->peers->is_halted && peer->delivery.reply.kind == REPLY_NONE))
        return MHD_NO;
    peer->peers->has_advanced = true;
    if (!peer->delivery.config)
        return on_head(peer, method);
    if (*upload_bytes == 0)
        return on_end(peer);
    on_body(peer, (struct slice){upload, *upload_bytes});
    *upload_bytes = 0;
    return MHD_YES;
}

static void *on_request_line(void *context, const char *target, struct MHD_Connection *connection)
{
    struct peers *peers = context;
    struct peer *peer =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    /* The time that a kept-alive connection sat idle is not this request's. */
    if (peer->has_been_served && !peer->is_hung_up)
        limits_restart_clock(&peers->limits, &peer->slot, peers->run_ms);
    peer->is_in_request = true;
    delivery_note_target(&peer->delivery, target);
    /* The library would go on to take the query string apart, in this very buffer. With hundreds of
     * parameters it runs out of memory, and 0.9.75 then never answers. We have our own copy. */
    char *mark = target ? strchr(target, '?') : NULL;
    if (mark)
        mark[1] = '\0';
    return peer;
}

/* These the library may answer before it has told us of a request. */
static bool is_about_request_line(unsigned status)
{
    return status == MHD_HTTP_URI_TOO_LONG || status == MHD_HTTP_HTTP_VERSION_NOT_SUPPORTED;
}

/* Its own log is then the only sign of the refusal, and does not name the connection. */
static void on_library_message(void *context, const char *format, va_list arguments)
{
    struct peers *peers = context;
    unsigned status = strstr(format, "HTTP response code is %u") ? va_arg(arguments, unsigned) : 0;
    if (is_about_request_line(status))
        intake_context_report_unread(&peers->context, status);
}

static void report_library_reply(struct peer *peer, struct MHD_Connection *connection)
{
    const union MHD_ConnectionInfo *reply =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_HTTP_STATUS);
    if (reply && !is_about_request_line(reply->http_status))
        delivery_report_unread(&peer->delivery, &peer->peers->context, connection, &peer->origin,
                               reply->http_status);
}

static void on_completed(void *context, struct MHD_Connection *connection, void **request_context,
                         enum MHD_RequestTerminationCode why)
{
    (void)why;
    struct peers *peers = context;
    struct peer *peer = *request_context;
    if (!peer || peer->waiting) /* the connection is closing, and on_ready will see to it */
        return;
    if (!peer->is_answered && peer->delivery.reply.kind == REPLY_NONE)
        report_library_reply(peer, connection);
    delivery_end(&peer->delivery);
    limits_drop_body(&peers->limits, &peer->slot);
    limits_restart_clock(&peers->limits, &peer->slot, peers->run_ms);
    peer->has_been_served = true;
    peer->is_in_request = peer->is_answered = peer->is_whole = false;
    peer->discarded_bytes = 0;
}

/* The library's own timeout is only a backstop, so it comes later than ours. */
static unsigned backstop_seconds(const struct config *config)
{
    return (unsigned)(config->request_timeout_ms / 1000) + 2;
}

static void on_connection(void *context, struct MHD_Connection *connection, void **socket_context,
                          enum MHD_ConnectionNotificationCode what)
{
    struct peers *peers = context;
    struct peer *peer = *socket_context;
    if (what == MHD_CONNECTION_NOTIFY_CLOSED) {
        peer->connection = NULL;
        if (!peer->waiting)
            free_peer(peer);
        return;
    }
    *socket_context = peer = memory_zeroed(sizeof *peer);
    peers->accepted++;
    peer->peers = peers;
    peer->connection = connection;
    peer->fd = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    const union MHD_ConnectionInfo *from =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS);
    peer->origin = origin_of(from ? from->client_addr : NULL);
    MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT,
                              backstop_seconds(peers->context.config));
    limits_enter(&peers->limits, &peer->slot, clock_steady_ms());
}

void peers_hang_up_on_idle(struct peers *peers, int64_t stopping_for_ms)
{
    struct slot *slot;
    TAILQ_FOREACH (slot, &peers->limits.by_deadline, by_deadline) {
        struct peer *peer = (struct peer *)slot;
        int64_t grace_ms = peer->has_been_served ? PEERS_IDLE_GRACE_MS : FIRST_REQUEST_GRACE_MS;
        if (!peer->is_in_request && stopping_for_ms >= grace_ms)
            hang_up(peer, REPLY_NONE, NULL);
    }
}

void peers_give_turns(struct peers *peers, int64_t now_ms)
{
    limits_give_turns(&peers->limits, read_on, now_ms);
}

void peers_halt(struct peers *peers)
{
    peers->is_halted = true;
    /* The library cannot stop while a connection is suspended. */
    for (struct slot *slot; (slot = TAILQ_FIRST(&peers->limits.by_turn));) {
        limits_drop_body(&peers->limits, slot);
        hang_up((struct peer *)slot, REPLY_UNAVAILABLE, "the receiver is stopping");
    }
}

void peers_init(struct peers *peers, struct intake_context context, struct limits_config limits)
{
    peers->context = context;
    peers->context.ready = on_ready;
    limits_init(&peers->limits, on_evicted, limits);
}

struct MHD_Daemon *peers_start_daemon(struct peers *peers, int listener, unsigned most_connections,
                                      const struct config *config)
{
    // clang-format off
    return MHD_start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME | MHD_USE_ERROR_LOG, 0, NULL, NULL,
        on_request, peers,
        MHD_OPTION_EXTERNAL_LOGGER, on_library_message, peers,
        MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)POOL_BYTES,
        MHD_OPTION_CONNECTION_LIMIT, most_connections,
        MHD_OPTION_CONNECTION_TIMEOUT, backstop_seconds(config),
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, peers,
        MHD_OPTION_URI_LOG_CALLBACK, on_request_line, peers,
        MHD_OPTION_NOTIFY_COMPLETED, on_completed, peers,
        MHD_OPTION_END);
    // clang-format on
}
