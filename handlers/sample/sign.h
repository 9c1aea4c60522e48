/* sign.h: the sender's side, for test deliveries. */
#ifndef HANDLERS_SAMPLE_SIGN_H
#define HANDLERS_SAMPLE_SIGN_H
#include "base/buffer.h"
#include "handlers/sample/facts.h"
#include "handlers/secret.h"
#include "handlers/source/request.h"

enum {
    SIGNED_MAX_HEADERS = 48
};

/* request borrows the body and the sender, and points into the rest. */
struct signed_request {
    struct request request;
    struct header headers[SIGNED_MAX_HEADERS];
    char *values[SIGNED_MAX_HEADERS];
};

/* Gives body the headers that the sender would. Returns NULL, or a static phrase that says why it
 * cannot be signed. Either way, the caller releases out. */
const char *sign(const struct sender *sender, const struct secret *secret, struct slice body,
                 const struct event_facts *facts, struct signed_request *out);
void signed_request_release(struct signed_request *signed_request);
#endif
