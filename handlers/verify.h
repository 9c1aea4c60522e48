/* verify.h: is this request authentic? */
#ifndef HANDLERS_VERIFY_H
#define HANDLERS_VERIFY_H
#include "handlers/secret.h"
#include "handlers/source/request.h"

enum verdict {
    VERDICT_AUTHENTIC,
    VERDICT_TIMESTAMP,
    VERDICT_SIGNATURE,
};

/* Under `signs = decoded`, replaces a compressed body with its decoded bytes, which it keeps in
 * room. Call it before verify. Returns false if they are more than the verifier's max_body. */
bool verify_restore_body(const struct verifier *verifier, struct request *request,
                         struct buffer *room);

/* On a rejection, points cause at a static phrase that holds nothing from the request. */
enum verdict verify(const struct verifier *verifier, const struct request *request, int64_t now_ms,
                    const char **cause);

/* When it was signed, by the sender's clock; without a timestamp, otherwise_ms. */
int64_t verify_signed_ms(const struct verifier *verifier, const struct request *request,
                         int64_t otherwise_ms);
#endif
