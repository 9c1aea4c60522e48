/* reply.h: what we answer, and how each answer is logged and counted. */
#ifndef INTAKE_REPLY_H
#define INTAKE_REPLY_H
#include "handlers/sender/setting.h"
#include "stats/stats.h"
#include <microhttpd.h>

enum reply_kind {
    REPLY_NONE,
    REPLY_ACCEPTED,
    REPLY_DUPLICATE,
    REPLY_IGNORED,
    REPLY_HANDSHAKE,
    REPLY_HEALTHY,
    REPLY_TIMESTAMP,
    REPLY_SIGNATURE,
    REPLY_BAD_HANDSHAKE,
    REPLY_MALFORMED,
    REPLY_UNKNOWN_PATH,
    REPLY_NOT_POST,
    REPLY_NOT_GET,
    REPLY_TOO_SLOW,
    REPLY_TOO_LARGE,
    REPLY_HEAD_TOO_LARGE,
    REPLY_UNAVAILABLE,
};

struct reply {
    enum reply_kind kind;
    const char *text;         /* the cause, static or NULL; for a handshake, all of it */
    const char *content_type; /* NULL for plain text */
    const char *reached;      /* the names that `send` asked for, or NULL */
    enum reply_style style;
};

unsigned reply_status(enum reply_kind kind);
enum delivery_result reply_result(enum reply_kind kind);

/* Responses that the library can send again and again. Starts zeroed. */
struct replies {
    struct {
        const char *text;
        enum reply_style style;
        bool is_single; /* it suits only the request that it was made for */
        struct MHD_Response *response;
    } last[REPLY_UNAVAILABLE + 1];
};

void replies_release(struct replies *replies);

enum MHD_Result reply_queue(struct replies *replies, struct MHD_Connection *connection,
                            const struct reply *reply, bool close);
/* In the middle of an upload the library takes no reply, so this one goes straight to the socket,
 * which is then shut down. */
void reply_and_hang_up(int fd, const struct reply *reply);
#endif
