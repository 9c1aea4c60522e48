#include "routing/admission.h"
#include "base/memory.h"
#include "base/random.h"
#include "handlers/token.h"
#include "routing/choice.h"
#include "routing/test_delivery.h"

static const char none_is_on[] = "no endpoint is on";

/* One request on its way through a route. */
struct routing {
    const struct route *route;
    struct admission *admission;
    int64_t received_ms, tolerance_ms;
    struct reading reading;
    struct record record;            /* what all its records share, once it is authentic */
    const struct endpoint *ignoring; /* the first that found it authentic */
    size_t taken_count;
};

/* Endpoints on one path have one sender, so they agree on the event. */
static void describe_event(struct routing *routing, const struct endpoint *endpoint)
{
    struct admission *admission = routing->admission;
    struct request *request = &admission->request;
    const struct sender *sender = endpoint->verifier.sender;
    if (!request->arrival && sender_may_lack_id(sender))
        request->arrival = random_bits();
    identify(&endpoint->verifier, &routing->reading, &admission->identity);
    record_add_headers(&admission->headers, &endpoint->verifier, request);
    if (request->query.bytes)
        token_strip_query(&endpoint->verifier, request->query, &admission->query);
    routing->record = record_of(endpoint, request, &admission->identity,
                                buffer_slice(&admission->headers), routing->received_ms);
    routing->record.query = buffer_slice(&admission->query);
    routing->ignoring = endpoint;
    admission->admitted =
        memory_resize(NULL, routing->route->endpoint_count, sizeof(struct admitted));
}

/* The first verdict is kept, unless a later one finds the request authentic. */
static bool is_event_for(struct routing *routing, const struct endpoint *endpoint,
                         struct verifier verifier)
{
    struct admission *admission = routing->admission;
    if (routing->tolerance_ms)
        verifier.tolerance_ms = routing->tolerance_ms;
    const char *cause = NULL;
    enum verdict verdict = verify(&verifier, &admission->request, routing->received_ms, &cause);
    if (admission->cause == none_is_on || verdict == VERDICT_AUTHENTIC) {
        admission->verdict = verdict;
        admission->cause = cause;
    }
    if (handshake_answer(&verifier, &routing->reading, verdict, &admission->handshake) ||
        verdict != VERDICT_AUTHENTIC)
        return false;
    if (!routing->ignoring)
        describe_event(routing, endpoint);
    return true;
}

/* A replay may change an unsigned value, so as to suit an endpoint that did not take the original.
 * Such an endpoint therefore remembers a guard for every event of its path. */
static bool guards_all(const struct routing *routing, const struct endpoint *endpoint)
{
    return endpoint->chooses_by_unsigned && routing->route->endpoint_count > 1;
}

static struct admitted *add(struct routing *routing, const struct endpoint *endpoint, bool ignored)
{
    struct admission *admission = routing->admission;
    struct admitted *added = &admission->admitted[admission->admitted_count++];
    *added = (struct admitted){.endpoint = endpoint, .record = routing->record};
    struct record *record = &added->record;
    bool is_guarded = admission->identity.guarded;
    if (!is_guarded && guards_all(routing, endpoint)) {
        record->guard = record->id_digest;
        is_guarded = true;
    }
    record_move_to(record, endpoint, is_guarded);
    record->ignored = ignored;
    choice_set_key(endpoint, &routing->reading, record, &added->key);
    return added;
}

/* The id stays unused, so that `events replay --to` can still bring the event here. */
static void add_guard_only(struct routing *routing, const struct endpoint *endpoint)
{
    struct record *record = &add(routing, endpoint, false)->record;
    *record = record_stub(record);
    record->id_digest =
        identity_digest((struct slice){(const char *)record->guard.bytes, DIGEST_BYTES});
}

/* Returns whether the endpoint wants the event. */
static bool offer(struct routing *routing, const struct endpoint *endpoint)
{
    struct admission *admission = routing->admission;
    if (!choice_takes_kind(endpoint, &routing->reading, admission->identity.type) ||
        !(admission->is_for_one || choice_meets_conditions(endpoint, &routing->reading)))
        return false;
    bool is_oversized = (int64_t)admission->request.body.bytes > endpoint->max_body_bytes;
    add(routing, endpoint, is_oversized)->is_oversized = is_oversized;
    if (is_oversized)
        admission->too_large_for = endpoint;
    else
        routing->taken_count++;
    return true;
}

static void offer_with_destinations(struct routing *routing, const struct endpoint *source)
{
    bool is_wanted = false;
    for (const struct endpoint *each = source; each; each = endpoint_next_taker(each))
        if (offer(routing, each))
            is_wanted = true;
        else if (endpoint_has_hook(each) && guards_all(routing, each))
            add_guard_only(routing, each);
    if (!is_wanted && !endpoint_has_hook(source))
        add(routing, source, true);
}

static void offer_as_test(struct routing *routing, const struct endpoint *endpoint)
{
    struct admission *admission = routing->admission;
    struct verifier verifier = test_verifier_of(endpoint);
    admission->is_for_one = verifier.secret_count && is_event_for(routing, endpoint, verifier);
    if (admission->is_for_one)
        offer(routing, endpoint);
    test_verifier_release(&verifier);
}

/* An authentic event that nobody takes is kept all the same, unless its size was to blame. */
static void keep_if_untaken(struct routing *routing)
{
    struct admission *admission = routing->admission;
    if (routing->taken_count > 0)
        admission->too_large_for = NULL;
    else if (admission->too_large_for)
        admission->admitted_count = 0;
    if (!routing->ignoring || admission->too_large_for)
        return;
    for (size_t i = 0; i < admission->admitted_count; i++)
        if (!admission->admitted[i].record.erased)
            return;
    /* The event takes the place of that endpoint's guard, which can only be the first. */
    if (admission->admitted_count > 0 && admission->admitted[0].endpoint == routing->ignoring)
        admission->admitted[0] = admission->admitted[--admission->admitted_count];
    add(routing, routing->ignoring, true);
}

static void offer_to_route(struct routing *routing)
{
    const struct route *route = routing->route;
    struct admission *admission = routing->admission;
    struct slice name;
    admission->is_from_send = request_header(&admission->request, TEST_DELIVERY_HEADER, &name) > 0;
    const struct endpoint *tested = admission->is_from_send ? route_endpoint(route, name) : NULL;
    if (tested)
        offer_as_test(routing, tested);
    for (const struct endpoint *endpoint = route->first;
         endpoint && !admission->is_for_one && !admission->handshake.reply;
         endpoint = route_next(route, endpoint))
        if (is_event_for(routing, endpoint, endpoint->verifier))
            offer_with_destinations(routing, endpoint);
    keep_if_untaken(routing);
}

void admit(const struct route *route, const struct request *request, int64_t received_ms,
           int64_t tolerance_ms, struct admission *admission)
{
    *admission =
        (struct admission){.verdict = VERDICT_SIGNATURE, .cause = none_is_on, .request = *request};
    if (!route->first)
        return;
    const struct verifier widest = {.sender = route->first->verifier.sender,
                                    .max_body_bytes = route->max_body_bytes};
    if (!verify_restore_body(&widest, &admission->request, &admission->decoded)) {
        admission->too_large_for = route->first;
        return;
    }
    struct routing routing = {.route = route,
                              .admission = admission,
                              .received_ms = received_ms,
                              .tolerance_ms = tolerance_ms};
    reading_start(&routing.reading, widest.sender, route->first->path_sources, &admission->request,
                  route->max_body_bytes);
    offer_to_route(&routing);
    reading_release(&routing.reading);
    if (admission->admitted_count == 0) { /* a stranger's small body may have become a large one */
        buffer_release(&admission->decoded);
        admission->request = *request;
    }
}

void admit_get(const struct route *route, const struct request *request,
               struct admission *admission)
{
    *admission = (struct admission){0};
    const struct endpoint *endpoint = route->first;
    while (endpoint && !handshake_answer_get(&endpoint->verifier, request, &admission->handshake,
                                             &admission->cause))
        endpoint = route_next(route, endpoint);
}

void admission_release(struct admission *admission)
{
    free(admission->handshake.reply);
    free(admission->admitted);
    identity_release(&admission->identity);
    buffer_release(&admission->headers);
    buffer_release(&admission->query);
    buffer_release(&admission->decoded);
}
