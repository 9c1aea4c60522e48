#include "intake/delivery.h"
#include "base/clock.h"
#include "base/memory.h"
#include "handlers/formats/compression.h"
#include "handlers/signature.h"

enum {
    REFUSAL_LINES_A_SECOND = 20,
    MOST_HEAD_BYTES = 16 << 10,
    SLOW_TO_VERIFY_BYTES = 256 << 10,
    REACHED_BYTES = 4000, /* a reply's head must fit beside the request's */
};

static const char is_off[] = "the endpoint is off: it has no secret";
static const char is_head_too_large[] = "the address and the headers are too long, or too many";
static const char is_too_large[] = "the body is larger than max_body";

/* A submission is one record that the store has been given, and has not yet answered for. */
struct submission {
    struct delivery *delivery;
    const struct admitted *admitted;
};

static void count(const char *endpoint, enum reply_kind kind, int64_t now_ms)
{
    if (endpoint)
        stats_count_delivery(stats_endpoint(endpoint), reply_result(kind), now_ms);
    else
        stats_count_unrouted();
}

/* A scanner sends no signature header, and a probe is meant to fail, so neither is a problem. */
static void note_refusal(const struct delivery *delivery, const struct endpoint *endpoint,
                         const char *cause)
{
    if (endpoint && signature_is_present(endpoint->verifier.sender, &delivery->request) &&
        !(endpoint_is_on(endpoint) && handshake_is_probe(&endpoint->verifier, &delivery->request)))
        stats_note_refusal(stats_endpoint(endpoint->name), cause, !endpoint_is_on(endpoint),
                           clock_wall_ms());
}

/* A mistaken address, such as /build&token=TOKEN or /build/TOKEN, has its token in the path. */
static struct slice path_to_log(const struct delivery *delivery)
{
    struct slice path = {delivery->path, strcspn(delivery->path, "=")};
    const char *slash = memrchr(path.data, '/', path.bytes);
    if (!slash)
        return path;
    struct slice parent = {path.data, (size_t)(slash - path.data)};
    char *parent_text = memory_copy_slice(parent);
    const struct endpoint *above = route_find(delivery->config, parent_text).first;
    free(parent_text);
    if (above && sender_uses_token(above->verifier.sender))
        path.bytes = parent.bytes + 1;
    return path;
}

static void report_refusal(const struct delivery *delivery, const struct endpoint *endpoint,
                           enum reply_kind kind, unsigned status, const char *logged_cause)
{
    if (kind == REPLY_TOO_LARGE)
        note_refusal(delivery, endpoint, is_too_large);
    count(endpoint && endpoint_is_on(endpoint) ? endpoint->name : NULL, kind, clock_wall_ms());
    if (log_limit_allows(&delivery->context->refusal_lines, REFUSAL_LINES_A_SECOND))
        log_warn("delivery.refused",
                 endpoint ? LOG_TEXT("endpoint", endpoint->name)
                          : LOG_SLICE("path", path_to_log(delivery)),
                 LOG_NUMBER("status", status), LOG_TEXT("cause", logged_cause),
                 LOG_TEXT("client", delivery->client.text));
}

static void refuse_as(struct delivery *delivery, const struct endpoint *endpoint,
                      struct reply reply, const char *logged_cause)
{
    delivery->reply = reply;
    report_refusal(delivery, endpoint, reply.kind, reply_status(reply.kind), logged_cause);
}

void delivery_refuse(struct delivery *delivery, enum reply_kind kind, const char *cause)
{
    const struct route *route = &delivery->route;
    refuse_as(delivery, route->first ? route->first : route->off,
              (struct reply){.kind = kind, .text = cause}, cause);
}

/* The reply does not tell a stranger which paths are waiting for a secret. */
static void refuse_path(struct delivery *delivery)
{
    const struct endpoint *off = delivery->route.off;
    refuse_as(delivery, off,
              (struct reply){.kind = REPLY_UNKNOWN_PATH, .text = "no endpoint is on at this path"},
              off ? is_off : "unknown path");
}

void intake_context_report_suppressed(struct intake_context *context)
{
    if (context->refusal_lines.suppressed)
        log_warn("delivery.refused_unlogged",
                 LOG_NUMBER("count", context->refusal_lines.suppressed));
    context->refusal_lines.suppressed = 0;
}

static struct reply health_reply(const struct store *store, const char *method)
{
    if (strcmp(method, "GET") != 0 && strcmp(method, "HEAD") != 0)
        return (struct reply){.kind = REPLY_NOT_GET};
    if (!store_is_healthy(store))
        return (struct reply){.kind = REPLY_UNAVAILABLE, .text = "deliveries cannot be stored"};
    return (struct reply){.kind = REPLY_HEALTHY};
}

static void answer_handshake(struct delivery *delivery)
{
    const struct handshake *handshake = &delivery->admission.handshake;
    const char *endpoint = delivery->route.first->name;
    delivery->reply = (struct reply){
        .kind = REPLY_HANDSHAKE, .text = handshake->reply, .content_type = handshake->content_type};
    count(endpoint, REPLY_HANDSHAKE, clock_wall_ms());
    /* Some are unsigned, so anyone can cause this line. */
    if (log_limit_allows(&delivery->context->refusal_lines, REFUSAL_LINES_A_SECOND))
        log_info("delivery.handshake", LOG_TEXT("endpoint", endpoint),
                 LOG_TEXT("client", delivery->client.text));
}

static void answer_other_method(struct delivery *delivery, const char *method)
{
    struct admission *admission = &delivery->admission;
    if (strcmp(method, "GET") == 0)
        admit_get(&delivery->route, &delivery->request, admission);
    if (admission->handshake.reply)
        answer_handshake(delivery);
    else if (admission->cause)
        delivery_refuse(delivery, REPLY_BAD_HANDSHAKE, admission->cause);
    else
        delivery_refuse(delivery, REPLY_NOT_POST, "only POST is allowed");
}

/* A client that takes us for a proxy sends the whole address, of which we need only the path. */
static char *skip_scheme_and_host(char *target)
{
    if (strncasecmp(target, "http://", strlen("http://")) != 0 &&
        strncasecmp(target, "https://", strlen("https://")) != 0)
        return target;
    char *slashes = strchr(target, '/'), *path = strchr(slashes + 2, '/');
    if (path)
        return path;
    slashes[1] = '\0';
    return slashes;
}

/* The query string stays as it was sent, since a sender may have signed its bytes. */
void delivery_note_target(struct delivery *delivery, const char *target)
{
    free(delivery->target);
    char *query = delivery->target = memory_copy_text(target ? target : "");
    char *path = skip_scheme_and_host(strsep(&query, "?"));
    MHD_http_unescape(path);
    config_clean_path(path);
    delivery->path = path;
    delivery->request.query = slice_of(query ? query : "");
}

static void read_head(struct delivery *delivery, struct intake_context *context,
                      struct MHD_Connection *connection, const struct origin *peer)
{
    struct request *request = &delivery->request;
    delivery->context = context;
    delivery->config = config_retain(context->config);
    delivery->route = route_find(delivery->config, delivery->path);
    request->headers = headers_collect(connection, &request->header_count);
    delivery->client = headers_client(request, peer, delivery->config);
}

static struct reply unread_reply(unsigned status)
{
    if (status == MHD_HTTP_URI_TOO_LONG || status == MHD_HTTP_REQUEST_HEADER_FIELDS_TOO_LARGE)
        return (struct reply){.kind = REPLY_HEAD_TOO_LARGE, .text = is_head_too_large};
    if (status == MHD_HTTP_CONTENT_TOO_LARGE)
        return (struct reply){.kind = REPLY_TOO_LARGE, .text = is_too_large};
    return (struct reply){.kind = REPLY_MALFORMED, .text = "the request is not valid HTTP/1"};
}

void delivery_report_unread(struct delivery *delivery, struct intake_context *context,
                            struct MHD_Connection *connection, const struct origin *peer,
                            unsigned status)
{
    if (!delivery->config)
        read_head(delivery, context, connection, peer);
    const struct route *route = &delivery->route;
    struct reply reply = unread_reply(status);
    report_refusal(delivery, route->first ? route->first : route->off, reply.kind, status,
                   reply.text);
}

void intake_context_report_unread(struct intake_context *context, unsigned status)
{
    stats_count_unrouted();
    if (log_limit_allows(&context->refusal_lines, REFUSAL_LINES_A_SECOND))
        log_warn("delivery.refused", LOG_NUMBER("status", status),
                 LOG_TEXT("cause", unread_reply(status).text));
}

void delivery_begin(struct delivery *delivery, struct intake_context *context,
                    struct MHD_Connection *connection, const char *method,
                    const struct origin *peer, void *caller)
{
    const struct request *request = &delivery->request;
    delivery->caller = caller;
    read_head(delivery, context, connection, peer);
    const union MHD_ConnectionInfo *head =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_REQUEST_HEADER_SIZE);

    bool is_post = strcmp(method, "POST") == 0;
    const char *ambiguity = headers_check_framing(request, &delivery->declared_bytes);
    if (ambiguity)
        delivery_refuse(delivery, REPLY_MALFORMED, ambiguity);
    else if (head && head->header_size > MOST_HEAD_BYTES)
        delivery_refuse(delivery, REPLY_HEAD_TOO_LARGE, is_head_too_large);
    else if (strcmp(delivery->path, "/healthz") == 0)
        delivery->reply = health_reply(context->store, method);
    else if (!delivery->route.first && !(delivery->route.off && is_post))
        refuse_path(delivery);
    else if (!is_post)
        answer_other_method(delivery, method);
    else if (delivery->declared_bytes > delivery->route.max_body_bytes)
        delivery_refuse(delivery, REPLY_TOO_LARGE, is_too_large);
}

static enum reply_kind log_stored(const struct delivery *delivery, const struct admitted *admitted,
                                  enum stored stored)
{
    const struct record *record = &admitted->record;
    enum reply_kind kind = record->ignored ? REPLY_IGNORED : REPLY_ACCEPTED;
    const char *line = record->ignored ? "delivery.ignored" : "delivery.accepted";
    enum log_level level = LOG_LEVEL_INFO;
    if (stored == STORED_DUPLICATE) {
        kind = REPLY_DUPLICATE;
        line = "delivery.duplicate";
    } else if (stored == STORED_NOWHERE) {
        kind = REPLY_UNAVAILABLE;
        line = "delivery.unavailable";
        level = LOG_LEVEL_ERROR;
    } else if (admitted->is_oversized) {
        kind = REPLY_TOO_LARGE;
        line = "delivery.oversized";
        level = LOG_LEVEL_ERROR;
    }
    count(admitted->endpoint->name, kind, delivery->received_ms);
    log_at(level, line, LOG_SLICE("id", record->id), LOG_SLICE("endpoint", record->endpoint),
           LOG_SLICE("type", record->type), LOG_NUMBER("bytes", record->body.bytes),
           LOG_TEXT("client", delivery->client.text),
           stored == STORED_IN_SPOOL ? LOG_TEXT("stored", "spool") : (struct log_field){0});
    return kind;
}

static void note_reached(struct delivery *delivery, const struct endpoint *endpoint)
{
    struct buffer *reached = &delivery->reached;
    if (reached->bytes > REACHED_BYTES)
        return;
    buffer_format(reached, "%s%s", reached->bytes ? ", " : "", endpoint->name);
    if (reached->bytes > REACHED_BYTES)
        buffer_add_text(reached, ", ...");
}

/* With several endpoints, one failure fails the delivery, and one new event makes it new. */
static void note_outcome(struct delivery *delivery, enum reply_kind kind)
{
    static const int ranks[] = {
        [REPLY_DUPLICATE] = 1, [REPLY_IGNORED] = 2, [REPLY_ACCEPTED] = 3, [REPLY_UNAVAILABLE] = 4};
    if (ranks[kind] > ranks[delivery->outcome.kind])
        delivery->outcome = (struct reply){
            .kind = kind, .text = kind == REPLY_UNAVAILABLE ? "it could not be stored" : NULL};
}

static void on_stored(void *context, enum stored stored)
{
    const struct submission *submission = context;
    const struct admitted *admitted = submission->admitted;
    struct delivery *delivery = submission->delivery;
    if (!admitted->record.erased) {
        enum reply_kind kind = log_stored(delivery, admitted, stored);
        /* The others have taken it, so only a failure to store it counts against the delivery. */
        note_outcome(delivery, kind == REPLY_TOO_LARGE ? REPLY_IGNORED : kind);
        if (kind == REPLY_ACCEPTED && delivery->admission.is_from_send)
            note_reached(delivery, admitted->endpoint);
    }
    if (--delivery->unstored == 0) {
        delivery->reply = delivery->outcome;
        delivery->reply.reached = delivery->reached.data;
        delivery->context->ready(delivery->caller);
    }
}

static void submit(struct delivery *delivery)
{
    const struct admission *admission = &delivery->admission;
    delivery->unstored = admission->admitted_count;
    delivery->submissions =
        memory_resize(NULL, admission->admitted_count, sizeof(struct submission));
    for (size_t i = 0; i < admission->admitted_count; i++) {
        delivery->submissions[i] = (struct submission){delivery, &admission->admitted[i]};
        store_submit(delivery->context->store, &admission->admitted[i].record, on_stored,
                     &delivery->submissions[i]);
    }
    store_push(delivery->context->store);
}

static void keep_rejection(const struct delivery *delivery, const struct endpoint *endpoint,
                           enum verdict verdict, const char *cause)
{
    note_refusal(delivery, endpoint, cause);
    rejections_keep(delivery->context->rejections, endpoint,
                    &(struct rejection){.path = delivery->path,
                                        .received_ms = delivery->received_ms,
                                        .verdict = verdict,
                                        .cause = cause,
                                        .client = delivery->client.text,
                                        .request = delivery->request});
}

static void act_on_admission(struct delivery *delivery)
{
    const struct admission *admission = &delivery->admission;
    const struct route *route = &delivery->route;
    /* What the others make of an event must not hide it from an endpoint that is off. */
    if (route->off && admission->verdict == VERDICT_AUTHENTIC && !admission->handshake.reply &&
        !admission->is_for_one)
        keep_rejection(delivery, route->off, VERDICT_SIGNATURE, is_off);

    if (!route->first) {
        refuse_path(delivery);
        keep_rejection(delivery, route->off, VERDICT_SIGNATURE, is_off);
    } else if (admission->handshake.reply) {
        answer_handshake(delivery);
    } else if (admission->too_large_for) {
        refuse_as(delivery, admission->too_large_for,
                  (struct reply){.kind = REPLY_TOO_LARGE, .text = is_too_large}, is_too_large);
    } else if (admission->verdict != VERDICT_AUTHENTIC) {
        delivery_refuse(delivery,
                        admission->verdict == VERDICT_TIMESTAMP ? REPLY_TIMESTAMP : REPLY_SIGNATURE,
                        admission->cause);
        keep_rejection(delivery, route->first, admission->verdict, admission->cause);
    } else {
        rejections_note_authentic(delivery->context->rejections, delivery->client.text);
        submit(delivery);
    }
}

static void run_admission(void *context)
{
    struct delivery *delivery = context;
    admit(&delivery->route, &delivery->request, delivery->received_ms, 0, &delivery->admission);
}

static void on_admitted(void *context)
{
    struct delivery *delivery = context;
    act_on_admission(delivery);
    if (delivery->reply.kind != REPLY_NONE)
        delivery->context->ready(delivery->caller);
}

bool delivery_needs_thread(struct slice body)
{
    return body.bytes >= SLOW_TO_VERIFY_BYTES || compression_is_likely(body);
}

void delivery_take(struct delivery *delivery, struct slice body)
{
    delivery->request.body = body;
    delivery->received_ms = clock_wall_ms();
    if (delivery_needs_thread(body)) {
        pool_run(delivery->context->verifiers, run_admission, on_admitted, delivery);
        return;
    }
    run_admission(delivery);
    act_on_admission(delivery);
}

void delivery_end(struct delivery *delivery)
{
    admission_release(&delivery->admission);
    free(delivery->submissions);
    buffer_release(&delivery->reached);
    free((void *)delivery->request.headers);
    free(delivery->target);
    config_release(delivery->config);
    *delivery = (struct delivery){0};
}
