#include "intake/delivery.h"
#include "base/clock.h"
#include "base/memory.h"
#include "handlers/formats/compression.h"

enum {
    REFUSAL_LINES_A_SECOND = 20,
    SLOW_TO_VERIFY_BYTES = 256 << 10,
};

/* A submission is one record that the store has been given, and has not yet answered for. */
struct submission {
    struct delivery *delivery;
    const struct record *record;
};

static void count(const char *endpoint, enum reply_kind kind, int64_t now_ms)
{
    if (endpoint)
        stats_count_delivery(stats_endpoint(endpoint), reply_result(kind), now_ms);
    else
        stats_count_unrouted();
}

static void refuse_as(struct delivery *delivery, struct reply reply, const char *logged_cause)
{
    const struct route *route = &delivery->route;
    const struct endpoint *endpoint = route->first ? route->first : route->off;
    delivery->reply = reply;
    count(route->first ? route->first->name : NULL, reply.kind, clock_wall_ms());
    if (log_limit_allows(&delivery->context->refusal_lines, REFUSAL_LINES_A_SECOND))
        log_warn("delivery.refused",
                 endpoint ? LOG_TEXT("endpoint", endpoint->name) : LOG_TEXT("path", delivery->path),
                 LOG_NUMBER("status", reply_status(reply.kind)), LOG_TEXT("cause", logged_cause),
                 LOG_TEXT("client", delivery->client.text));
}

void delivery_refuse(struct delivery *delivery, enum reply_kind kind, const char *cause)
{
    refuse_as(delivery, (struct reply){.kind = kind, .text = cause}, cause);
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

/* The library takes the query string apart, and a sender may have signed its bytes. */
void delivery_note_target(struct delivery *delivery, const char *target)
{
    const char *mark = target ? strchr(target, '?') : NULL;
    free(delivery->query);
    delivery->query = mark ? memory_copy_text(mark + 1) : NULL;
    delivery->request.query = slice_of(mark ? delivery->query : "");
}

void delivery_begin(struct delivery *delivery, struct intake_context *context,
                    struct MHD_Connection *connection, const char *method, const char *path,
                    const struct origin *peer, void *caller)
{
    struct request *request = &delivery->request;
    delivery->context = context;
    delivery->caller = caller;
    delivery->config = config_retain(context->config);
    delivery->path = memory_copy_text(path);
    config_clean_path(delivery->path);
    delivery->route = route_find(delivery->config, delivery->path);
    request->headers = headers_collect(connection, &request->header_count);
    delivery->client = headers_client(request, peer, delivery->config);

    const char *ambiguity = headers_check_framing(request, &delivery->declared_bytes);
    if (ambiguity)
        delivery_refuse(delivery, REPLY_MALFORMED, ambiguity);
    else if (strcmp(delivery->path, "/healthz") == 0)
        delivery->reply = health_reply(context->store, method);
    else if (!delivery->route.first)
        refuse_as(
            delivery,
            (struct reply){.kind = REPLY_UNKNOWN_PATH, .text = "no endpoint is on at this path"},
            delivery->route.off ? "the endpoint is off: it has no secret" : "unknown path");
    else if (strcmp(method, "POST") != 0)
        answer_other_method(delivery, method);
    else if (delivery->declared_bytes > delivery->route.max_body_bytes)
        delivery_refuse(delivery, REPLY_TOO_LARGE, "the body is larger than max_body");
}

/* With several endpoints, one failure fails the delivery, and one new event makes it new. */
static void on_stored(void *context, enum stored stored)
{
    const struct submission *submission = context;
    const struct record *record = submission->record;
    struct delivery *delivery = submission->delivery;

    enum reply_kind kind = record->ignored ? REPLY_IGNORED : REPLY_ACCEPTED;
    const char *line = record->ignored ? "delivery.ignored" : "delivery.accepted";
    if (stored == STORED_DUPLICATE) {
        kind = REPLY_DUPLICATE;
        line = "delivery.duplicate";
    } else if (stored == STORED_NOWHERE) {
        kind = REPLY_UNAVAILABLE;
        line = "delivery.unavailable";
    }
    count(record->endpoint.data, kind, delivery->received_ms);
    log_at(stored == STORED_NOWHERE ? LOG_LEVEL_ERROR : LOG_LEVEL_INFO, line,
           LOG_SLICE("id", record->id), LOG_SLICE("endpoint", record->endpoint),
           LOG_SLICE("type", record->type), LOG_NUMBER("bytes", record->body.bytes),
           LOG_TEXT("client", delivery->client.text),
           stored == STORED_IN_SPOOL ? LOG_TEXT("stored", "spool") : (struct log_field){0});

    if (kind == REPLY_UNAVAILABLE)
        delivery->outcome = (struct reply){.kind = kind, .text = "it could not be stored"};
    else if (delivery->outcome.kind == REPLY_NONE || delivery->outcome.kind == REPLY_DUPLICATE)
        delivery->outcome.kind = kind;
    if (--delivery->unstored == 0) {
        delivery->reply = delivery->outcome;
        delivery->context->ready(delivery->caller);
    }
}

static void submit(struct delivery *delivery)
{
    const struct admission *admission = &delivery->admission;
    delivery->unstored = admission->record_count;
    delivery->submissions = memory_resize(NULL, admission->record_count, sizeof(struct submission));
    for (size_t i = 0; i < admission->record_count; i++) {
        delivery->submissions[i] = (struct submission){delivery, &admission->records[i]};
        store_submit(delivery->context->store, &admission->records[i], on_stored,
                     &delivery->submissions[i]);
    }
}

static void act_on_admission(struct delivery *delivery)
{
    const struct admission *admission = &delivery->admission;
    if (admission->handshake.reply) {
        answer_handshake(delivery);
    } else if (admission->too_large) {
        delivery_refuse(delivery, REPLY_TOO_LARGE, "the body is larger than max_body");
    } else if (admission->verdict != VERDICT_AUTHENTIC) {
        delivery_refuse(delivery,
                        admission->verdict == VERDICT_TIMESTAMP ? REPLY_TIMESTAMP : REPLY_SIGNATURE,
                        admission->cause);
        rejections_keep(delivery->context->rejections, delivery->route.first,
                        &(struct rejection){.received_ms = delivery->received_ms,
                                            .verdict = admission->verdict,
                                            .cause = admission->cause,
                                            .client = delivery->client.text,
                                            .request = delivery->request});
    } else {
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

bool delivery_is_with_thread(const struct delivery *delivery)
{
    struct slice body = delivery->request.body;
    return body.bytes >= SLOW_TO_VERIFY_BYTES || compression_is_likely(body);
}

void delivery_take(struct delivery *delivery, struct slice body)
{
    delivery->request.body = body;
    delivery->received_ms = clock_wall_ms();
    if (delivery_is_with_thread(delivery)) {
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
    free((void *)delivery->request.headers);
    free(delivery->path);
    free(delivery->query);
    config_release(delivery->config);
    *delivery = (struct delivery){0};
}
