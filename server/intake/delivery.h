/* delivery.h: one request, from its headers to its reply: verified, stored, logged and counted. */
#ifndef INTAKE_DELIVERY_H
#define INTAKE_DELIVERY_H
#include "intake/headers.h"
#include "intake/reply.h"
#include "os/pool.h"
#include "rejected/rejections.h"
#include "routing/admission.h"
#include "store/store.h"

/* What all deliveries share. */
struct intake_context {
    const struct config *config;
    struct store *store;
    struct rejections *rejections;
    struct pool *verifiers;
    struct log_limit rejection_lines;
    void (*ready)(void *context); /* a delivery that made its caller wait has its reply */
};

/* Starts zeroed, and is so again after delivery_end. */
struct delivery {
    struct intake_context *shared;
    void *context;
    const struct config *config;
    char *path;
    struct route route;
    struct request request;
    struct origin client;
    int64_t declared_bytes; /* -1 for a chunked body */
    int64_t received_ms;
    struct admission admission;
    struct submission *submissions;
    size_t unstored;
    struct reply outcome; /* of the records stored so far */
    struct reply reply;   /* REPLY_NONE until it is decided */
};

/* Looks at the head, which may be enough to decide the reply. */
void delivery_begin(struct delivery *delivery, struct intake_context *shared,
                    struct MHD_Connection *connection, const char *method, const char *path,
                    const struct origin *peer, void *context);
void delivery_refuse(struct delivery *delivery, enum reply_kind kind, const char *cause);

/* Borrows body until delivery_end. If the reply is not decided on return, the context's ready
 * follows.
 */
void delivery_take(struct delivery *delivery, struct slice body);
bool delivery_is_with_thread(const struct delivery *delivery); /* after delivery_take */
void delivery_end(struct delivery *delivery);

/* Says how many rejections were left out of the log. */
void intake_context_report_suppressed(struct intake_context *shared);
#endif
