/* admission.h: turns a request into the events that it stands for, one for each endpoint of its
 * route that takes it. It does no I/O, so intake, its threads and recovery can all use it. */
#ifndef ROUTING_ADMISSION_H
#define ROUTING_ADMISSION_H
#include "event/record.h"
#include "handlers/handshake.h"
#include "routing/route.h"

/* What one endpoint is to store. The record may be ignored, or erased: then it only blocks
 * replays, and is no event. It borrows from the request, the configuration and the admission. */
struct admitted {
    const struct endpoint *endpoint;
    struct record record;
    struct digest key;
    bool is_oversized; /* ignored only because it is past this endpoint's max_body */
};

struct admission {
    enum verdict verdict;
    const char *cause;                    /* of a rejection; static */
    const struct endpoint *too_large_for; /* if it is past max_body wherever it would go */
    struct handshake handshake; /* with a reply, the request is no event, whatever the verdict */
    bool is_from_send;          /* it asks which endpoints it has reached */
    bool is_for_one;            /* a test of one endpoint */
    struct admitted *admitted;  /* an authentic event has at least one */
    size_t admitted_count;
    struct identity identity;
    struct buffer headers, query;
    struct request request; /* with the body that was signed, which may lie in decoded */
    struct buffer decoded;
};

/* A tolerance_ms other than 0 replaces the endpoints' own. */
void admit(const struct route *route, const struct request *request, int64_t received_ms,
           int64_t tolerance_ms, struct admission *admission);
/* A GET can only be a handshake. It gets a reply, or a cause, or neither if it is none. */
void admit_get(const struct route *route, const struct request *request,
               struct admission *admission);
void admission_release(struct admission *admission); /* accepts a zeroed one */
#endif
