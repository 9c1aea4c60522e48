#include "admin/http/listener.h"
#include "base/clock.h"
#include "base/memory.h"
#include "http/limits.h"
#include "os/thread.h"
#include <semaphore.h>
#include <signal.h>
#include <time.h>

enum {
    MAX_CONNECTIONS = 128,
    MAX_BODY_BYTES = 64 * 1024,
    MAX_PARAMETERS = 64,
    MAX_QUERY_BYTES = 16 * 1024,
};

struct peer {
    struct slot slot; /* first, so that a slot leads back here */
    int fd;
    bool is_reading_body, is_too_large, is_query_too_long;
};

struct listener {
    struct MHD_Daemon *daemon;
    void (*answer)(void *context, struct exchange *exchange);
    void *context;
    pthread_t watchdog;
    sem_t closing;
    pthread_mutex_t lock; /* guards the limits */
    struct limits limits;
};

static struct peer *peer_of(struct MHD_Connection *connection)
{
    return MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context;
}

static void on_evicted(struct slot *slot, enum eviction why)
{
    (void)why;
    shutdown(((struct peer *)slot)->fd, SHUT_RDWR);
}

static void on_connection(void *context, struct MHD_Connection *connection, void **socket_context,
                          enum MHD_ConnectionNotificationCode code)
{
    struct listener *listener = context;
    struct peer *peer = *socket_context;
    pthread_mutex_lock(&listener->lock);
    if (code == MHD_CONNECTION_NOTIFY_STARTED) {
        *socket_context = peer = memory_zeroed(sizeof *peer);
        peer->fd =
            MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
        limits_enter(&listener->limits, &peer->slot, clock_steady_ms());
    } else if (peer) {
        limits_leave(&listener->limits, &peer->slot);
        free(peer);
    }
    pthread_mutex_unlock(&listener->lock);
}

static void on_completed(void *context, struct MHD_Connection *connection, void **request,
                         enum MHD_RequestTerminationCode code)
{
    (void)request, (void)code;
    struct listener *listener = context;
    struct peer *peer = peer_of(connection);
    peer->is_reading_body = peer->is_too_large = false;
    pthread_mutex_lock(&listener->lock);
    limits_drop_body(&listener->limits, &peer->slot);
    limits_restart_clock(&listener->limits, &peer->slot, clock_steady_ms());
    pthread_mutex_unlock(&listener->lock);
}

/* The library goes on to take the query string apart, in this very buffer. If it runs out of memory
 * for that, 0.9.75 never answers. */
static void *on_request_line(void *context, const char *target, struct MHD_Connection *connection)
{
    (void)context;
    struct peer *peer = peer_of(connection);
    char *mark = target ? strchr(target, '?') : NULL;
    size_t parameters = 0;
    for (const char *at = mark; at; at = strchr(at + 1, '&'))
        parameters++;
    peer->is_query_too_long =
        mark && (parameters > MAX_PARAMETERS || strlen(mark + 1) > MAX_QUERY_BYTES);
    if (peer->is_query_too_long)
        mark[1] = '\0';
    return peer;
}

static enum MHD_Result on_request(void *context, struct MHD_Connection *connection,
                                  const char *path, const char *method, const char *version,
                                  const char *data, size_t *bytes, void **request)
{
    (void)version;
    struct listener *listener = context;
    struct peer *peer = *request = peer_of(connection);
    pthread_mutex_lock(&listener->lock);
    bool is_evicted = !peer->slot.is_timed, is_whole = peer->is_reading_body && !*bytes;
    peer->is_too_large |= peer->slot.body.bytes + *bytes > MAX_BODY_BYTES;
    if (is_whole)
        limits_stop_clock(&listener->limits, &peer->slot);
    else if (*bytes && !peer->is_too_large && !is_evicted)
        limits_add_body(&listener->limits, &peer->slot, (struct slice){data, *bytes},
                        MAX_BODY_BYTES, clock_steady_ms());
    pthread_mutex_unlock(&listener->lock);
    peer->is_reading_body = true;
    *bytes = 0;
    if (is_evicted || !is_whole)
        return is_evicted ? MHD_NO : MHD_YES;
    struct exchange exchange = {
        .connection = connection,
        .method = strcmp(method, MHD_HTTP_METHOD_HEAD) == 0 ? MHD_HTTP_METHOD_GET : method,
        .path = path,
        .body = buffer_slice(&peer->slot.body),
    };
    if (peer->is_too_large)
        exchange_fail(&exchange, MHD_HTTP_CONTENT_TOO_LARGE, "a body may have at most %d bytes",
                      MAX_BODY_BYTES);
    else if (peer->is_query_too_long)
        exchange_fail(&exchange, MHD_HTTP_URI_TOO_LONG,
                      "a query string may have at most %d parameters and %d bytes", MAX_PARAMETERS,
                      MAX_QUERY_BYTES);
    else
        listener->answer(listener->context, &exchange);
    return exchange_send(&exchange);
}

/* The library's own timeout counts only silence, which a byte a second outlives. */
static void *end_slow_requests(void *context)
{
    struct listener *listener = context;
    struct timespec next;
    do {
        pthread_mutex_lock(&listener->lock);
        limits_evict_overdue(&listener->limits, clock_steady_ms());
        pthread_mutex_unlock(&listener->lock);
        clock_gettime(CLOCK_REALTIME, &next);
        next.tv_sec++;
    } while (sem_timedwait(&listener->closing, &next) != 0);
    return NULL;
}

/* The library's threads inherit our signal mask, and signals belong to the event loop. */
static struct MHD_Daemon *start_daemon(struct listener *listener, int fd, int64_t timeout_ms)
{
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    struct MHD_Daemon *daemon = MHD_start_daemon(
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC, 0, NULL, NULL,
        on_request, listener, MHD_OPTION_LISTEN_SOCKET, fd, MHD_OPTION_CONNECTION_LIMIT,
        (unsigned)MAX_CONNECTIONS, MHD_OPTION_CONNECTION_TIMEOUT, (unsigned)(timeout_ms / 1000 + 1),
        MHD_OPTION_NOTIFY_CONNECTION, on_connection, listener, MHD_OPTION_NOTIFY_COMPLETED,
        on_completed, listener, MHD_OPTION_URI_LOG_CALLBACK, on_request_line, NULL, MHD_OPTION_END);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return daemon;
}

struct listener *listener_open(int fd, int64_t request_timeout_ms,
                               void (*answer)(void *context, struct exchange *exchange),
                               void *context, struct error *err)
{
    struct listener *listener = memory_zeroed(sizeof *listener);
    listener->answer = answer;
    listener->context = context;
    /* The library bounds the connections, and with them the memory for bodies. */
    limits_init(&listener->limits, on_evicted,
                (struct limits_config){SIZE_MAX, SIZE_MAX, request_timeout_ms});
    pthread_mutex_init(&listener->lock, NULL);
    sem_init(&listener->closing, 0, 0);
    listener->daemon = start_daemon(listener, fd, request_timeout_ms);
    if (!listener->daemon) {
        error_errno(err, "cannot start the admin listener");
        free(listener);
        return NULL;
    }
    listener->watchdog = thread_start(end_slow_requests, listener);
    return listener;
}

void listener_close(struct listener *listener)
{
    if (!listener)
        return;
    MHD_stop_daemon(listener->daemon);
    sem_post(&listener->closing);
    pthread_join(listener->watchdog, NULL);
    free(listener);
}
