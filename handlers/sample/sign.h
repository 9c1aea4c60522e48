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
    struct buffer query;
};

/* The first secret that can sign, or NULL if the endpoint has only public keys. */
const struct secret *sign_secret(const struct verifier *verifier);

/* Gives body the headers and the query string that the sender would. Returns NULL, or a static
 * phrase that says why it cannot be signed. Either way, the caller releases out. */
const char *sign(const struct verifier *verifier, struct slice body,
                 const struct event_facts *facts, struct signed_request *out);
/* The same for a token sender's request that is only shown, with words in place of the token. */
const char *sign_with_placeholder(const struct sender *sender, struct slice body,
                                  const struct event_facts *facts, struct signed_request *out);
void signed_request_release(struct signed_request *signed_request);
#endif
