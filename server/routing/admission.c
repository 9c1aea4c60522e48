#include "routing/admission.h"
#include "base/memory.h"

static const char none_is_on[] = "no endpoint is on";

/* The first endpoint's verdict is kept, unless a later one finds the request authentic. */
static bool is_event_for(const struct endpoint *endpoint, const struct request *request,
                         int64_t received_ms, int64_t tolerance_ms, struct admission *admission)
{
    struct verifier verifier = endpoint->verifier;
    if (tolerance_ms)
        verifier.tolerance_ms = tolerance_ms;
    const char *cause = NULL;
    enum verdict verdict = verify(&verifier, request, received_ms, &cause);
    if (admission->cause == none_is_on || verdict == VERDICT_AUTHENTIC) {
        admission->verdict = verdict;
        admission->cause = cause;
    }
    if (handshake_answer(&verifier, request, verdict, &admission->handshake) ||
        verdict != VERDICT_AUTHENTIC)
        return false;

    /* Endpoints on one path have one sender, so they agree on the event. */
    if (!admission->identity.id) {
        identify(verifier.sender, request, &admission->identity);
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

void admit(const struct route *route, const struct request *request, int64_t received_ms,
           int64_t tolerance_ms, struct admission *admission)
{
    *admission = (struct admission){.verdict = VERDICT_SIGNATURE, .cause = none_is_on};
    const struct endpoint *ignoring = NULL;
    bool too_large = false;
    for (const struct endpoint *endpoint = route->first; endpoint && !admission->handshake.reply;
         endpoint = route_next(route, endpoint)) {
        if (!is_event_for(endpoint, request, received_ms, tolerance_ms, admission))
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

void admission_release(struct admission *admission)
{
    free(admission->handshake.reply);
    free(admission->records);
    identity_release(&admission->identity);
    buffer_release(&admission->headers);
}
