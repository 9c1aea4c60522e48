/* forward: each job is posted to an address. */
#include "base/clock.h"
#include "base/memory.h"
#include "dispatch/ways/forward_headers.h"
#include "http/client.h"
#include "os/descriptors.h"
#include <sys/param.h>

enum {
    IDLE_MS = 4000, /* before connections are closed; under the 5 s after which many servers do */
    LEAST_WAIT_MS = 1000,
    MOST_WAIT_MS = 3600 * 1000,
    SHORTEST_TOKEN_BYTES = 8,
    RUN_DESCRIPTORS = 2, /* for a name lookup, and then for connecting by IPv6 and by IPv4 */
};

/* The connections that were made under one configuration, since a reload may change the address or
 * whom we trust. It is made for a job, and freed once it is idle. */
struct session {
    LIST_ENTRY(session) next;
    struct forwarder *forwarder;
    const struct config *config;
    const struct hook *hook;
    struct http_client *client;
    unsigned run_count, most_runs; /* each run may leave a connection open */
    struct timer *idle;
};

struct forwarder {
    struct way_context *shared;
    struct session *current; /* or NULL */
    LIST_HEAD(, session) sessions;
};

struct forward_run {
    struct run run;
    struct session *session;
    struct buffer headers;
    struct http_request *request; /* NULL while the headers are being made */
    struct timer *abort;          /* NULL unless it is cancelled */
};

static void session_free(struct session *session)
{
    if (session->forwarder->current == session)
        session->forwarder->current = NULL;
    LIST_REMOVE(session, next);
    http_client_free(session->client);
    descriptors_give_back(session->most_runs * RUN_DESCRIPTORS);
    timer_free(session->idle);
    config_release(session->config);
    free(session);
}

static void on_idle(void *context)
{
    struct session *session = context;
    if (session->run_count == 0)
        session_free(session);
}

static struct session *session_new(struct forwarder *forwarder)
{
    struct way_context *shared = forwarder->shared;
    struct http_target target = http_target_of(
        &shared->endpoint->hook.forward, &shared->endpoint->hook, shared->endpoint->concurrency);
    struct session *session = memory_zeroed(sizeof *session);
    *session = (struct session){.forwarder = forwarder,
                                .config = config_retain(shared->config),
                                .hook = &shared->endpoint->hook,
                                .client = http_client_new(shared->loop, &target),
                                .idle = timer_new(shared->loop, on_idle, session)};
    LIST_INSERT_HEAD(&forwarder->sessions, session, next);
    return session;
}

/* The run counts even if this fails, so that it can be finished like any other. */
static int join(struct session *session, struct error *err)
{
    if (++session->run_count <= session->most_runs)
        return 0;
    if (descriptors_take(RUN_DESCRIPTORS, way_has_one_run(session->forwarder->shared), err) < 0)
        return -1;
    session->most_runs++;
    return 0;
}

static void finish(struct forward_run *forward, struct outcome outcome)
{
    struct session *session = forward->session;
    run_finish(&forward->run, outcome);
    if (--session->run_count == 0)
        timer_start(session->idle, session == session->forwarder->current ? IDLE_MS : 0);
    timer_free(forward->abort);
    buffer_release(&forward->headers);
    free(forward);
}

/* An error page often repeats the address that was asked for, or the token that it refused. */
static void hide(struct buffer *text, const char *part)
{
    size_t bytes = part ? strlen(part) : 0;
    if (bytes < SHORTEST_TOKEN_BYTES)
        return;
    for (char *at = text->data;
         (at = memmem(at, (size_t)(text->data + text->bytes - at), part, bytes)); at += bytes)
        memset(at, '*', bytes);
}

/* Of "Authorization: Bearer TOKEN", that is the token. */
static const char *last_word(const char *header)
{
    const char *space = strrchr(header, ' ');
    return space ? space + 1 : NULL;
}

static struct outcome outcome_of(const struct http_reply *reply)
{
    long status = reply->status;
    if (status / 100 == 2)
        return (struct outcome){.result = ATTEMPT_DONE};
    if (status == 400 || status == 422)
        return (struct outcome){.result = ATTEMPT_DEAD};
    if ((status == 429 || status == 503) && reply->retry_after_ms >= 0)
        return (struct outcome){.result = ATTEMPT_INTERRUPTED,
                                .wait_ms =
                                    MIN(MAX(reply->retry_after_ms, LEAST_WAIT_MS), MOST_WAIT_MS)};
    if (reply->is_shortage)
        return outcome_of_shortage(reply->failure);
    return (struct outcome){.result = ATTEMPT_RETRY};
}

static void on_reply(void *context, const struct http_reply *reply)
{
    struct forward_run *forward = context;
    const struct forward *target = &forward->session->hook->forward;
    if (forward->run.cancel && !reply->status) {
        finish(forward, outcome_of_cancel(forward->run.cancel));
        return;
    }
    struct buffer detail = {0}, output = {0};
    if (reply->status) {
        buffer_add_number(&detail, reply->status);
        buffer_add_text(&detail, " from ");
        buffer_add_text(&detail, target->host);
    } else {
        buffer_format(&detail, "no reply from %s: %s", target->host, reply->failure);
    }
    if (reply->status / 100 == 3)
        buffer_add_text(&detail, " (redirects are not followed)");
    buffer_add_slice(&output, reply->start);
    hide(&output, target->path);
    hide(&output, target->query);
    for (char **header = target->headers; header && *header; header++)
        hide(&output, last_word(*header));
    struct outcome outcome = outcome_of(reply);
    outcome.detail = detail.data;
    outcome.output = buffer_slice(&output);
    finish(forward, outcome);
    buffer_release(&detail);
    buffer_release(&output);
}

static void make_headers(void *context)
{
    struct forward_run *forward = context;
    forward_add_headers(&forward->headers, forward->session->hook, &forward->run.job,
                        clock_wall_ms());
}

static void post(void *context)
{
    struct forward_run *forward = context;
    struct run *run = &forward->run;
    if (run->cancel) {
        finish(forward, outcome_of_cancel(forward->run.cancel));
        return;
    }
    forward->request = http_post(forward->session->client, buffer_slice(&forward->headers),
                                 run->job.record->body, on_reply, forward);
    run->shared->callbacks->started(&run->job);
}

static void start(void *state, const struct job *job)
{
    struct forwarder *forwarder = state;
    struct forward_run *forward = memory_zeroed(sizeof *forward);
    run_begin(&forward->run, forwarder->shared, job);
    forward->run.job.keeps_body = true;
    if (!forwarder->current)
        forwarder->current = session_new(forwarder);
    forward->session = forwarder->current;
    struct error err;
    if (join(forward->session, &err) < 0) {
        finish(forward, outcome_of_shortage(err.message));
    } else if (job->record->body.bytes > ON_LOOP_BYTES &&
               forward->session->hook->forward.secret_count) {
        pool_run(way_pool(forwarder->shared), make_headers, post, forward);
    } else {
        make_headers(forward);
        post(forward);
    }
}

static void abort_request(void *context)
{
    const struct forward_run *forward = context;
    if (forward->request)
        http_abort(forward->request);
}

static void cancel(struct run *run, int64_t grace_ms)
{
    (void)grace_ms;
    struct forward_run *forward = (struct forward_run *)run;
    if (!forward->abort)
        forward->abort = timer_new(run->shared->loop, abort_request, forward);
    timer_start(forward->abort, 0);
}

static void reconfigure(void *state)
{
    struct forwarder *forwarder = state;
    struct way_context *shared = forwarder->shared;
    if (forwarder->current)
        timer_start(forwarder->current->idle, 0);
    forwarder->current = NULL;
    if (way_is_wanted(shared, &forward_way))
        shared->callbacks->set_limit(shared->context, shared->endpoint->concurrency);
}

static void make_room(void *state)
{
    const struct forwarder *forwarder = state;
    if (forwarder->current)
        on_idle(forwarder->current);
}

static void *open_way(struct way_context *shared)
{
    struct forwarder *forwarder = memory_zeroed(sizeof *forwarder);
    forwarder->shared = shared;
    return forwarder;
}

static void free_way(void *state)
{
    struct forwarder *forwarder = state;
    for (struct run *run = LIST_FIRST(&forwarder->shared->runs), *next; run; run = next) {
        next = LIST_NEXT(run, next);
        if (run->way == &forward_way)
            abort_request(run);
    }
    for (struct session *each = LIST_FIRST(&forwarder->sessions), *next; each; each = next) {
        next = LIST_NEXT(each, next);
        session_free(each);
    }
    free(forwarder);
}

const struct way forward_way = {.open = open_way,
                                .reconfigure = reconfigure,
                                .start = start,
                                .cancel = cancel,
                                .free = free_way,
                                .make_room = make_room};
