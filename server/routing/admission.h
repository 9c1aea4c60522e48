/* admission.h: from a request to the events that it stands for, across the endpoints that share
 * its path. No I/O, so intake, its threads and recovery all use it. */
#ifndef ROUTING_ADMISSION_H
#define ROUTING_ADMISSION_H
#include "event/record.h"
#include "handlers/handshake.h"

/* The endpoints that are on at one path. */
struct route {
    const struct endpoint *first; /* NULL if there is none */
    const struct endpoint *off;   /* one that lacks its secret, or NULL */
    int64_t max_body_bytes;       /* the largest among them */
};

struct route route_find(const struct config *config, const char *clean_path);

struct admission {
    const struct endpoint *endpoint; /* the first that is on at the path */
    enum verdict verdict;
    const char *cause;          /* of a rejection; static */
    bool too_large;             /* authentic, but past max_body wherever it would go */
    struct handshake handshake; /* with a reply, the request is no event, whatever the verdict */
    /* One for each endpoint that takes it; if none does, one that is ignored. They borrow from the
     * request, the configuration and this admission. */
    struct record *records;
    size_t record_count;
    struct identity identity;
    struct buffer headers;
};

/* A tolerance_ms other than 0 replaces the endpoints' own. */
void admit(const struct config *config, const char *clean_path, const struct request *request,
           int64_t received_ms, int64_t tolerance_ms, struct admission *admission);
void admission_release(struct admission *admission); /* accepts a zeroed one */
#endif
