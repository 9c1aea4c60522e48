/* admission.h: turns a request into the events that it stands for, one for each endpoint of its
 * route. It does no I/O, so intake, its threads and recovery can all use it. */
#ifndef ROUTING_ADMISSION_H
#define ROUTING_ADMISSION_H
#include "event/record.h"
#include "handlers/handshake.h"
#include "routing/route.h"

struct admission {
    enum verdict verdict;
    const char *cause;          /* of a rejection; static */
    bool too_large;             /* past max_body wherever it would go */
    struct handshake handshake; /* with a reply, the request is no event, whatever the verdict */
    /* One for each endpoint that takes it; if none does, one that is ignored. They borrow from the
     * request, the configuration and this admission. */
    struct record *records;
    size_t record_count;
    struct identity identity;
    struct buffer headers;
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
