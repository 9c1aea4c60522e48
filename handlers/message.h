/* message.h: the bytes that a sender signed, put together from a request. */
#ifndef HANDLERS_MESSAGE_H
#define HANDLERS_MESSAGE_H
#include "handlers/reading.h"
#include "handlers/secret.h"
#include "handlers/sender/description.h"

/* It points into itself, so it must not be copied. */
struct message {
    struct slice pieces[MAX_PIECES];
    size_t count;
    struct reading reading; /* of the body as it came: a stranger's body is not decompressed */
    struct buffer url, params;
};

/* Returns NULL, or a static phrase that says why it cannot be read. Either way, the caller releases
 * message. With as_variant, the address is written as the sender's url_variant says. */
const char *message_read(struct message *message, const struct verifier *verifier,
                         const struct request *request, bool as_variant);
void message_release(struct message *message);

/* Gives the timestamp in the sender's unit. Returns NULL, or a static phrase. */
const char *message_timestamp(struct reading *reading, int64_t *number);

/* With {params}, a body that is not URL-encoded is signed by its digest in this query parameter. */
extern const char message_digest_parameter[];
#endif
