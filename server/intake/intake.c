/* libmicrohttpd on our event loop. It calls on_request once for the head, once for each piece of
 * the body, and then at each of its runs until it gets a reply or the request is suspended. */
#include "intake/intake.h"
#include "base/clock.h"
#include "base/memory.h"
#include "config/off_list.h"
#include "http/limits.h"
#include "intake/delivery.h"
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

enum {
    SWEEP_MS = 500,
    HEAD_BYTES = 16 << 10, /* for each connection; the library wipes it after every request */
    /* Suspending and resuming cost three system calls, a fifth of a small delivery. So a request
     * is suspended only once its write has proved slow, or when many others wait. */
    LINGER_MS = 4,
    MOST_LINGERING = 128,
    /* An unwanted body up to this size is read, so that its sender gets to read our reply. */
    DISCARD_BYTES = 4 << 20,
    /* While stopping: a request may already be on its way over an idle connection. */
    IDLE_GRACE_MS = 200,
    FIRST_REQUEST_GRACE_MS = 1000,
};

struct intake {
    struct intake_context context;
    struct limits limits;
    struct replies replies;
    struct MHD_Daemon *daemon;
    struct event *sockets;
    struct timer *next_run, *next_sweep;
    int64_t run_ms;    /* when the present run began */
    bool has_advanced; /* in the present run */
    size_t lingering;
    int64_t stopping_since_ms; /* 0 until then */
    bool is_halted;
    size_t accepted;
};

/* How a request waits while the store or a thread has it. */
enum waiting {
    WAITING_NOT,
    WAITING_LINGERS,
    WAITING_SUSPENDED
};

struct peer {
    struct slot slot; /* first, so that a slot leads back here */
    struct intake *intake;
    struct MHD_Connection *connection; /* NULL if it closed while waiting */
    int fd;
    struct origin origin;
    bool has_been_served, is_in_request, is_answered, is_hung_up;
    enum waiting waiting;
    size_t discarded_bytes;
    int64_t waiting_since_ms;
    struct delivery delivery;
};

static void run_daemon(void *context)
{
    struct intake *intake = context;
    intake->run_ms = clock_steady_ms();
    intake->has_advanced = false;
    MHD_run(intake->daemon);
    MHD_UNSIGNED_LONG_LONG wait_ms;
    if (MHD_get_timeout(intake->daemon, &wait_ms) != MHD_YES || wait_ms > 0)
        return;
    /* For a request that lingers, the library would have us spin. */
    if (intake->lingering && !intake->has_advanced)
        timer_start(intake->next_run, LINGER_MS);
    else
        timer_yield(intake->next_run);
}

static void on_sockets(evutil_socket_t fd, short what, void *context)
{
    (void)fd, (void)what;
    run_daemon(context);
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
    return reply_queue(&peer->intake->replies, peer->connection, &peer->delivery.reply,
                       peer->intake->stopping_since_ms);
}

static enum MHD_Result on_head(struct peer *peer, const char *method, const char *path)
{
    struct delivery *delivery = &peer->delivery;
    delivery_begin(delivery, &peer->intake->context, peer->connection, method, path, &peer->origin,
                   peer);
    /* A reply now spares the upload, and closes the connection. */
    enum reply_kind kind = delivery->reply.kind;
    if (kind == REPLY_MALFORMED || kind == REPLY_TOO_LARGE ||
        (kind != REPLY_NONE && delivery->declared_bytes > DISCARD_BYTES))
        return answer(peer);
    return MHD_YES;
}

static void on_body(struct peer *peer, struct slice bytes)
{
    struct limits *limits = &peer->intake->limits;
    struct delivery *delivery = &peer->delivery;
    size_t most_bytes = (size_t)(delivery->declared_bytes >= 0 ? delivery->declared_bytes
                                                               : delivery->route.max_body_bytes);
    if (delivery->reply.kind == REPLY_NONE) {
        if (peer->slot.body.bytes + bytes.bytes > most_bytes)
            delivery_refuse(delivery, REPLY_TOO_LARGE, "the body is larger than max_body");
        else if (!limits_add_body(limits, &peer->slot, bytes, most_bytes))
            delivery_refuse(delivery, REPLY_UNAVAILABLE, "upload_memory is used up");
        else
            return;
        limits_drop_body(limits, &peer->slot);
    }
    peer->discarded_bytes += bytes.bytes;
    if (peer->discarded_bytes > DISCARD_BYTES)
        hang_up(peer, REPLY_NONE, NULL);
}

static void set_waiting(struct peer *peer, enum waiting waiting)
{
    peer->intake->lingering -= peer->waiting == WAITING_LINGERS;
    peer->intake->lingering += waiting == WAITING_LINGERS;
    peer->waiting = waiting;
}

static enum MHD_Result go_on_waiting(struct peer *peer)
{
    const struct intake *intake = peer->intake;
    /* A thread reads the library's copy of the headers, which only a suspension keeps alive. */
    if (delivery_is_with_thread(&peer->delivery) || intake->lingering > MOST_LINGERING ||
        intake->run_ms - peer->waiting_since_ms >= LINGER_MS) {
        set_waiting(peer, WAITING_SUSPENDED);
        MHD_suspend_connection(peer->connection);
    }
    return MHD_YES;
}

static enum MHD_Result on_end(struct peer *peer)
{
    struct delivery *delivery = &peer->delivery;
    if (delivery->reply.kind == REPLY_NONE)
        delivery_take(delivery, buffer_slice(&peer->slot.body));
    if (delivery->reply.kind != REPLY_NONE)
        return answer(peer);
    limits_stop_clock(&peer->intake->limits, &peer->slot);
    set_waiting(peer, WAITING_LINGERS);
    peer->waiting_since_ms = peer->intake->run_ms;
    return go_on_waiting(peer);
}

static void free_peer(struct peer *peer)
{
    limits_leave(&peer->intake->limits, &peer->slot);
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
    timer_yield(peer->intake->next_run);
    limits_drop_body(&peer->intake->limits, &peer->slot);
    limits_restart_clock(&peer->intake->limits, &peer->slot, clock_steady_ms());
    if (!peer->connection)
        free_peer(peer);
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *upload, size_t *upload_bytes, void **request_context)
{
    (void)context, (void)connection, (void)version;
    struct peer *peer = *request_context;
    if (peer->waiting)
        return go_on_waiting(peer);
    if (peer->is_hung_up || (peer->intake->is_halted && peer->delivery.reply.kind == REPLY_NONE))
        return MHD_NO;
    peer->intake->has_advanced = true;
    if (!peer->delivery.config)
        return on_head(peer, method, path);
    if (*upload_bytes == 0)
        return on_end(peer);
    on_body(peer, (struct slice){upload, *upload_bytes});
    *upload_bytes = 0;
    return MHD_YES;
}

static void *on_request_line(void *context, const char *target, struct MHD_Connection *connection)
{
    struct intake *intake = context;
    struct peer *peer =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
    /* The time that a kept-alive connection sat idle is not this request's. */
    if (peer->has_been_served && !peer->is_hung_up)
        limits_restart_clock(&intake->limits, &peer->slot, intake->run_ms);
    peer->is_in_request = true;
    delivery_note_target(&peer->delivery, target);
    return peer;
}

static void on_completed(void *context, struct MHD_Connection *connection, void **request_context,
                         enum MHD_RequestTerminationCode why)
{
    (void)connection, (void)why;
    struct intake *intake = context;
    struct peer *peer = *request_context;
    if (!peer || peer->waiting) /* the connection is closing, and on_ready will see to it */
        return;
    delivery_end(&peer->delivery);
    limits_drop_body(&intake->limits, &peer->slot);
    limits_restart_clock(&intake->limits, &peer->slot, intake->run_ms);
    peer->has_been_served = true;
    peer->is_in_request = peer->is_answered = false;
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
    struct intake *intake = context;
    struct peer *peer = *socket_context;
    if (what == MHD_CONNECTION_NOTIFY_CLOSED) {
        peer->connection = NULL;
        if (!peer->waiting)
            free_peer(peer);
        return;
    }
    *socket_context = peer = memory_zeroed(sizeof *peer);
    intake->accepted++;
    peer->intake = intake;
    peer->connection = connection;
    peer->fd = MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    const union MHD_ConnectionInfo *from =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CLIENT_ADDRESS);
    peer->origin = origin_of(from ? from->client_addr : NULL);
    MHD_set_connection_option(connection, MHD_CONNECTION_OPTION_TIMEOUT,
                              backstop_seconds(intake->context.config));
    limits_enter(&intake->limits, &peer->slot, clock_steady_ms());
}

static void hang_up_on_idle(struct intake *intake, int64_t stopping_for_ms)
{
    struct slot *slot;
    TAILQ_FOREACH (slot, &intake->limits.by_deadline, by_deadline) {
        struct peer *peer = (struct peer *)slot;
        int64_t grace_ms = peer->has_been_served ? IDLE_GRACE_MS : FIRST_REQUEST_GRACE_MS;
        if (!peer->is_in_request && stopping_for_ms >= grace_ms)
            hang_up(peer, REPLY_NONE, NULL);
    }
}

static void sweep(void *context)
{
    struct intake *intake = context;
    /* The process may have been stopped, so read what has come before judging who is late. */
    run_daemon(intake);
    int64_t now_ms = clock_steady_ms();
    limits_evict_overdue(&intake->limits, now_ms);
    if (intake->stopping_since_ms)
        hang_up_on_idle(intake, now_ms - intake->stopping_since_ms);
    intake_context_report_suppressed(&intake->context);
    stats_set(GAUGE_CONNECTIONS, (int64_t)intake->limits.slots);
    timer_start(intake->next_sweep, intake->stopping_since_ms ? IDLE_GRACE_MS / 4 : SWEEP_MS);
}

/* A quarter of the descriptors stays for hooks, Redis and the spool. */
static unsigned most_connections(void)
{
    struct rlimit descriptors;
    getrlimit(RLIMIT_NOFILE, &descriptors);
    return (unsigned)(descriptors.rlim_cur / 4 * 3);
}

/* Our limit on connections must come first: at the library's, newcomers would wait unanswered. */
static struct limits_config limits_of(const struct config *config)
{
    return (struct limits_config){MIN((size_t)config->max_connections, most_connections() / 8 * 7),
                                  (size_t)config->upload_bytes, config->request_timeout_ms};
}

struct intake *intake_open(struct event_base *loop, int listener, struct store *store,
                           const struct config *config, struct error *err)
{
    struct intake *intake = memory_zeroed(sizeof *intake);
    // clang-format off
    intake->daemon = MHD_start_daemon(
        MHD_USE_EPOLL | MHD_ALLOW_SUSPEND_RESUME, 0, NULL, NULL, on_request, intake,
        MHD_OPTION_LISTEN_SOCKET, listener,
        MHD_OPTION_CONNECTION_MEMORY_LIMIT, (size_t)HEAD_BYTES,
        MHD_OPTION_CONNECTION_LIMIT, most_connections(),
        MHD_OPTION_CONNECTION_TIMEOUT, backstop_seconds(config),
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, intake,
        MHD_OPTION_URI_LOG_CALLBACK, on_request_line, intake,
        MHD_OPTION_NOTIFY_COMPLETED, on_completed, intake,
        MHD_OPTION_END);
    // clang-format on
    if (!intake->daemon) {
        error_errno(err, "cannot start the HTTP server");
        free(intake);
        return NULL;
    }
    intake->context = (struct intake_context){.config = config_retain(config),
                                              .store = store,
                                              .rejections = rejections_open(loop, config),
                                              .verifiers = pool_new(loop, 2),
                                              .ready = on_ready};
    limits_init(&intake->limits, on_evicted, limits_of(config));
    off_list_write(config);

    int fd = MHD_get_daemon_info(intake->daemon, MHD_DAEMON_INFO_EPOLL_FD)->epoll_fd;
    intake->sockets = loop_watch(loop, fd, on_sockets, intake);
    intake->next_run = timer_new(loop, run_daemon, intake);
    intake->next_sweep = timer_new(loop, sweep, intake);
    timer_yield(intake->next_sweep);
    return intake;
}

void intake_reconfigure(struct intake *intake, const struct config *config)
{
    config_release(intake->context.config);
    intake->context.config = config_retain(config);
    intake->limits.config = limits_of(config);
    rejections_reconfigure(intake->context.rejections, config);
    off_list_write(config);
}

void intake_stop(struct intake *intake)
{
    intake->stopping_since_ms = clock_steady_ms();
    /* Closing the listener resets whoever waits in its backlog, and a run accepts only a few. */
    size_t before;
    do {
        before = intake->accepted;
        run_daemon(intake);
    } while (intake->accepted > before &&
             clock_steady_ms() - intake->stopping_since_ms < IDLE_GRACE_MS);
    close(MHD_quiesce_daemon(intake->daemon));
    timer_start(intake->next_sweep, 0);
}

bool intake_has_stopped(const struct intake *intake)
{
    return intake->limits.slots == 0;
}

void intake_halt(struct intake *intake)
{
    if (!intake)
        return;
    pool_free(intake->context.verifiers);
    intake->is_halted = true;
}

void intake_close(struct intake *intake)
{
    if (!intake)
        return;
    MHD_run(intake->daemon); /* the last replies */
    event_free(intake->sockets);
    MHD_stop_daemon(intake->daemon);
    intake_context_report_suppressed(&intake->context);
    rejections_close(intake->context.rejections);
    config_release(intake->context.config);
    timer_free(intake->next_run);
    timer_free(intake->next_sweep);
    replies_release(&intake->replies);
    free(intake);
}
