/* signature.h: which secret proves a request, whenever it was signed. */
#ifndef HANDLERS_SIGNATURE_H
#define HANDLERS_SIGNATURE_H
#include "handlers/secret.h"
#include "handlers/source/request.h"

/* The secret, or NULL and a static cause. */
const struct secret *signature_check(const struct verifier *verifier, const struct request *request,
                                     const char **cause);
extern const char signature_mismatch[]; /* the cause for a signed request that is well formed */

const struct secret *signature_holds(const struct verifier *verifier,
                                     const struct request *request);

/* Does it bear the sender's signature header or token, right or wrong? */
bool signature_is_present(const struct sender *sender, const struct request *request);
#endif
