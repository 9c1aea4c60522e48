#include "redis/protocol/connection.h"
#include "base/clock.h"
#include "base/memory.h"
#include <event2/buffer.h>
#include <openssl/err.h>
#include <poll.h>
#include <sys/param.h>
#include <sys/queue.h>

enum {
    READ_BYTES = 64 << 10,
    GATHERED_BYTES = 64 << 10, /* small commands are copied together, to share a write */
};

struct expectation {
    STAILQ_ENTRY(expectation) next;
    reply_fn *done;
    void *context;
    redisReply **keep; /* takes the reply over */
    size_t
        guests_left; /* for a guest: how many results of the transaction are its and later ones */
};

struct connection {
    BIO *stream;
    int fd;
    redisReader *reader;
    struct evbuffer *output;
    STAILQ_HEAD(, expectation) expected, guests;
    struct expectation guest_queued; /* its callback is NULL unless guests are admitted */
    int64_t timeout_ms, heard_ms;
    int64_t replicas;
    void *watcher;
    struct error failure, retirement;

    /* On a loop. */
    struct event *readable, *writable;
    struct timer *flush, *deadline;
    bool has_deadline;
    void (*lost)(void *context);
    void *context;
};

struct connection *connection_new(BIO *stream, int64_t timeout_ms)
{
    struct connection *connection = memory_zeroed(sizeof *connection);
    connection->stream = stream;
    connection->fd = (int)BIO_get_fd(stream, NULL);
    connection->reader = memory_checked(redisReaderCreate());
    connection->reader->maxbuf = 4 * (size_t)RECORD_PIECE_BYTES;
    connection->output = memory_checked(evbuffer_new());
    connection->timeout_ms = timeout_ms;
    STAILQ_INIT(&connection->expected);
    STAILQ_INIT(&connection->guests);
    return connection;
}

void connection_set_timeout(struct connection *connection, int64_t timeout_ms)
{
    connection->timeout_ms = timeout_ms;
}

void connection_set_replicas(struct connection *connection, int64_t replicas)
{
    connection->replicas = replicas;
}

void connection_set_watcher(struct connection *connection, void *watcher)
{
    connection->watcher = watcher;
}

void *connection_watcher(const struct connection *connection)
{
    return connection->watcher;
}

int64_t connection_replicas(const struct connection *connection)
{
    return connection->replicas;
}

const char *connection_failure(const struct connection *connection)
{
    return connection->failure.message[0] ? connection->failure.message : NULL;
}

void connection_fail(struct connection *connection, const char *why)
{
    if (!connection_failure(connection))
        error_set(&connection->failure, "%s", why);
    if (connection->flush)
        timer_start(connection->flush, 0);
}

void connection_retire(struct connection *connection, const char *why)
{
    if (!connection->retirement.message[0])
        error_set(&connection->retirement, "%s", why);
}

bool connection_is_usable(const struct connection *connection)
{
    return !connection_failure(connection) && !connection->retirement.message[0];
}

/* They stand just before the EXEC whose reply this is. */
static void answer_guests(struct connection *connection, const redisReply *reply)
{
    for (struct expectation *guest;
         (guest = STAILQ_FIRST(&connection->expected))->guests_left && STAILQ_NEXT(guest, next);
         free(guest)) {
        STAILQ_REMOVE_HEAD(&connection->expected, next);
        bool has_results = reply && reply->elements >= guest->guests_left;
        if (guest->done)
            guest->done(guest->context,
                        has_results ? reply->element[reply->elements - guest->guests_left] : reply);
    }
}

static void answer_first(struct connection *connection, redisReply *reply)
{
    answer_guests(connection, reply);
    struct expectation *first = STAILQ_FIRST(&connection->expected);
    STAILQ_REMOVE_HEAD(&connection->expected, next);
    if (first->done)
        first->done(first->context, reply);
    if (first->keep)
        *first->keep = reply;
    else
        freeReplyObject(reply);
    free(first);
    if (connection->retirement.message[0] && STAILQ_EMPTY(&connection->expected))
        connection_fail(connection, connection->retirement.message);
}

static void abandon_all(struct connection *connection)
{
    while (!STAILQ_EMPTY(&connection->expected))
        answer_first(connection, NULL);
}

void connection_free(struct connection *connection)
{
    if (!connection)
        return;
    connection_fail(connection, "closed");
    abandon_all(connection);
    if (connection->readable) {
        event_free(connection->readable);
        event_free(connection->writable);
    }
    timer_free(connection->flush);
    timer_free(connection->deadline);
    BIO_free_all(connection->stream);
    redisReaderFree(connection->reader);
    evbuffer_free(connection->output);
    free(connection);
}

/* Returns whether some output is left. */
static bool write_some(struct connection *connection)
{
    struct evbuffer *output = connection->output;
    for (size_t left, written; (left = evbuffer_get_length(output));
         evbuffer_drain(output, written)) {
        size_t bytes = MAX(evbuffer_get_contiguous_space(output), MIN(left, GATHERED_BYTES));
        const void *data = memory_checked(evbuffer_pullup(output, (ssize_t)bytes));
        ERR_clear_error();
        if (!BIO_write_ex(connection->stream, data, bytes, &written)) {
            if (!BIO_should_retry(connection->stream))
                connection_fail(connection, "the connection was lost");
            return true;
        }
    }
    return false;
}

static void read_some(struct connection *connection)
{
    char bytes[READ_BYTES]; /* more than a TLS record, so that OpenSSL holds nothing back */
    size_t got;
    ERR_clear_error();
    if (!BIO_read_ex(connection->stream, bytes, sizeof bytes, &got)) {
        if (!BIO_should_retry(connection->stream))
            connection_fail(connection, "the connection was lost");
        return;
    }
    connection->heard_ms = clock_steady_ms();
    redisReaderFeed(connection->reader, bytes, got);
    while (!connection_failure(connection)) {
        void *reply = NULL;
        if (redisReaderGetReply(connection->reader, &reply) != REDIS_OK)
            connection_fail(connection, "what answers is not Redis, or wants TLS");
        if (!reply)
            return;
        if (STAILQ_EMPTY(&connection->expected)) {
            freeReplyObject(reply);
            connection_fail(connection, "a reply to nothing");
        } else {
            answer_first(connection, reply);
        }
    }
}

/* Fails the connection when none is left. */
static int64_t timeout_left_ms(struct connection *connection)
{
    int64_t left_ms = connection->heard_ms + connection->timeout_ms - clock_steady_ms();
    if (left_ms <= 0)
        connection_fail(connection, "no answer in time");
    return left_ms;
}

static void on_flush(void *context)
{
    struct connection *connection = context;
    if (connection_failure(connection))
        connection->lost(connection->context);
    else if (write_some(connection))
        event_add(connection->writable, NULL);
}

static void on_deadline(void *context)
{
    struct connection *connection = context;
    /* If it was we who stood still, the answer is already here. */
    if (!STAILQ_EMPTY(&connection->expected))
        read_some(connection);
    connection->has_deadline = !STAILQ_EMPTY(&connection->expected);
    if (connection->has_deadline && !connection_failure(connection))
        timer_start(connection->deadline, timeout_left_ms(connection));
}

static void on_socket(evutil_socket_t fd, short what, void *context)
{
    (void)fd;
    if (what & EV_READ)
        read_some(context);
    else
        on_flush(context);
}

void connection_attach(struct connection *connection, struct event_base *loop,
                       void (*lost)(void *context), void *context)
{
    connection->lost = lost;
    connection->context = context;
    connection->flush = timer_new(loop, on_flush, connection);
    connection->deadline = timer_new(loop, on_deadline, connection);
    connection->writable =
        memory_checked(event_new(loop, connection->fd, EV_WRITE, on_socket, connection));
    connection->readable = memory_checked(
        event_new(loop, connection->fd, EV_READ | EV_PERSIST, on_socket, connection));
    event_add(connection->readable, NULL);
}

static void free_written(const void *data, size_t bytes, void *allocation)
{
    (void)data, (void)bytes;
    free(allocation);
}

static void add_output(struct evbuffer *output, struct command *command)
{
    char digits[NUMBER_BYTES];
    struct slice count = number_text((int64_t)command->count, digits);
    struct buffer *arguments = &command->arguments;
    if (evbuffer_add(output, "*", 1) || evbuffer_add(output, count.data, count.bytes) ||
        evbuffer_add(output, "\r\n", 2) ||
        evbuffer_add_reference(output, arguments->data, arguments->bytes, free_written,
                               arguments->data))
        memory_checked(NULL);
    *arguments = (struct buffer){0};
}

static void enqueue(struct connection *connection, struct command *command,
                    struct expectation expectation)
{
    add_output(connection->output, command);
    if (STAILQ_EMPTY(&connection->expected))
        connection->heard_ms = clock_steady_ms();
    struct expectation *kept = memory_resize(NULL, 1, sizeof *kept);
    *kept = expectation;
    if (connection->guest_queued.done) {
        STAILQ_INSERT_TAIL(&connection->guests, kept, next);
        kept = memory_resize(NULL, 1, sizeof *kept);
        *kept = connection->guest_queued;
    }
    STAILQ_INSERT_TAIL(&connection->expected, kept, next);
}

void connection_send(struct connection *connection, struct command *command, reply_fn *done,
                     void *context)
{
    enqueue(connection, command, (struct expectation){.done = done, .context = context});
    if (!connection->flush)
        return;
    timer_start(connection->flush, 0);
    if (!connection->has_deadline)
        timer_start(connection->deadline, connection->timeout_ms);
    connection->has_deadline = true;
}

void connection_admit_guests(struct connection *connection, reply_fn *queued, void *context)
{
    connection->guest_queued = (struct expectation){.done = queued, .context = context};
}

size_t connection_end_guests(struct connection *connection)
{
    size_t count = 0;
    struct expectation *guest;
    STAILQ_FOREACH (guest, &connection->guests, next)
        count++;
    size_t left = count;
    STAILQ_FOREACH (guest, &connection->guests, next)
        guest->guests_left = left--;
    STAILQ_CONCAT(&connection->expected, &connection->guests);
    connection->guest_queued.done = NULL;
    return count;
}

void connection_push(struct connection *connection)
{
    write_some(connection);
}

void connection_cancel(struct connection *connection, const void *context)
{
    for (struct expectation *each = STAILQ_FIRST(&connection->expected); each;
         each = STAILQ_NEXT(each, next))
        if (each->context == context)
            each->done = NULL;
}

bool connection_was_closed(const struct connection *connection)
{
    return poll(&(struct pollfd){.fd = connection->fd, .events = POLLRDHUP}, 1, 0) == 1;
}

void connection_wait_for(struct connection *connection, redisReply *const *reply)
{
    connection->heard_ms = clock_steady_ms(); /* Nobody has listened until now. */
    while (!(reply && *reply) && !STAILQ_EMPTY(&connection->expected) &&
           !connection_failure(connection)) {
        struct pollfd ready = {connection->fd, write_some(connection) ? POLLIN | POLLOUT : POLLIN,
                               0};
        int64_t left_ms = timeout_left_ms(connection);
        if (left_ms > 0 && poll(&ready, 1, (int)left_ms) == 1 && ready.revents != POLLOUT)
            read_some(connection);
    }
    if (connection_failure(connection))
        abandon_all(connection);
}

int connection_wait(struct connection *connection, struct error *err)
{
    connection_wait_for(connection, NULL);
    return connection_failure(connection) ? error_set(err, "%s", connection->failure.message) : 0;
}

void connection_ask(struct connection *connection, struct command *command, redisReply **reply)
{
    *reply = NULL;
    enqueue(connection, command, (struct expectation){.keep = reply});
}

redisReply *connection_call(struct connection *connection, struct command *command,
                            struct error *err)
{
    redisReply *reply;
    connection_ask(connection, command, &reply);
    connection_wait(connection, err);
    return reply;
}
