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
    struct log_limit refusal_lines;
    void (*ready)(void *caller); /* says that a delivery which had to wait has its reply */
};

/* Starts zeroed, and is so again after delivery_end. */
struct delivery {
    struct intake_context *context;
    void *caller;
    const struct config *config;
    char *target; /* holds the path and the query string */
    const char *path;
    struct route route;
    struct request request;
    struct origin client;
    int64_t declared_bytes; /* -1 for a chunked body */
    int64_t received_ms;
    struct admission admission;
    struct submission *submissions;
    size_t unstored;
    struct buffer reached; /* for `send` */
    struct reply outcome;  /* of the records stored so far */
    struct reply reply;    /* REPLY_NONE until it is decided */
};

/* Comes first, with the address as it was sent. */
void delivery_note_target(struct delivery *delivery, const char *target);
/* Looks at the head, which may be enough to decide the reply. */
void delivery_begin(struct delivery *delivery, struct intake_context *context,
                    struct MHD_Connection *connection, const char *method,
                    const struct origin *peer, void *caller);
void delivery_refuse(struct delivery *delivery, enum reply_kind kind, const char *cause);
/* Logs and counts a request that the library has itself refused, with that status. */
void delivery_report_unread(struct delivery *delivery, struct intake_context *context,
                            struct MHD_Connection *connection, const struct origin *peer,
                            unsigned status);

/* Borrows body until delivery_end. If there is no reply yet on return, ready is called later. */
void delivery_take(struct delivery *delivery, struct slice body);
bool delivery_needs_thread(struct slice body);
void delivery_end(struct delivery *delivery);

/* The same as delivery_report_unread, for a request of which nothing is known. */
void intake_context_report_unread(struct intake_context *context, unsigned status);
/* Says how many refused requests were left out of the log. */
void intake_context_report_suppressed(struct intake_context *context);
#endif
