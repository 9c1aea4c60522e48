#include "routing/admission.h"
#include "base/memory.h"
#include "base/random.h"

static const char none_is_on[] = "no endpoint is on";

/* The first endpoint's verdict is kept, unless a later one finds the request authentic. */
static bool is_event_for(const struct endpoint *endpoint, struct reading *reading,
                         int64_t received_ms, int64_t tolerance_ms, struct admission *admission)
{
    const struct request *request = &admission->request;
    struct verifier verifier = endpoint->verifier;
    if (tolerance_ms)
        verifier.tolerance_ms = tolerance_ms;
    const char *cause = NULL;
    enum verdict verdict = verify(&verifier, request, received_ms, &cause);
    if (admission->cause == none_is_on || verdict == VERDICT_AUTHENTIC) {
        admission->verdict = verdict;
        admission->cause = cause;
    }
    if (handshake_answer(&verifier, reading, verdict, &admission->handshake) ||
        verdict != VERDICT_AUTHENTIC)
        return false;

    /* Endpoints on one path have one sender, so they agree on the event. */
    if (!admission->identity.id) {
        if (!request->arrival && sender_may_lack_id(verifier.sender))
            admission->request.arrival = random_bits();
        identify(&verifier, reading, &admission->identity);
        record_add_headers(&admission->headers, verifier.sender, request);
    }
    return true;
}

static struct record *add_record(struct admission *admission, const struct endpoint *endpoint,
                                 const struct request *request, int64_t received_ms)
{
    admission->records =
        memory_resize(admission->records, admission->record_count + 1, sizeof(struct record));
    struct record *record = &admission->records[admission->record_count++];
    *record = record_of(endpoint, request, &admission->identity, buffer_slice(&admission->headers),
                        received_ms);
    return record;
}

static void add_records(const struct route *route, struct reading *reading, int64_t received_ms,
                        int64_t tolerance_ms, struct admission *admission)
{
    const struct request *request = &admission->request;
    const struct endpoint *ignoring = NULL;
    bool too_large = false;
    for (const struct endpoint *endpoint = route->first; endpoint && !admission->handshake.reply;
         endpoint = route_next(route, endpoint)) {
        if (!is_event_for(endpoint, reading, received_ms, tolerance_ms, admission))
            continue;
        if (!endpoint_takes_type(endpoint, admission->identity.type))
            ignoring = ignoring ? ignoring : endpoint;
        else if ((int64_t)request->body.bytes > endpoint->max_body_bytes)
            too_large = true;
        else
            add_record(admission, endpoint, request, received_ms);
    }
    if (admission->record_count > 0)
        return;
    admission->too_large = too_large;
    if (ignoring && !too_large)
        add_record(admission, ignoring, request, received_ms)->ignored = true;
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
    admission->too_large = !verify_restore_body(&widest, &admission->request, &admission->decoded);
    if (admission->too_large)
        return;
    struct reading reading;
    reading_start(&reading, widest.sender, NULL, &admission->request, route->max_body_bytes);
    add_records(route, &reading, received_ms, tolerance_ms, admission);
    reading_release(&reading);
    if (admission->record_count == 0) { /* a stranger's small body may have become a large one */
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
    free(admission->records);
    identity_release(&admission->identity);
    buffer_release(&admission->headers);
    buffer_release(&admission->decoded);
}
