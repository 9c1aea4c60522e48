/* signature.h: the HMAC itself, for the engine alone. */
#ifndef HANDLERS_SIGNATURE_H
#define HANDLERS_SIGNATURE_H
#include "handlers/reading.h"
#include "handlers/secret.h"

/* The secret that signed the request, whenever that was; or NULL and a static cause. */
const struct secret *signature_check(struct reading *reading, struct secret *const *secrets,
                                     size_t count, const char **cause);
extern const char signature_mismatch[]; /* the cause for a request that is well formed */

/* The same for a caller with no reading of its own. */
const struct secret *signature_holds(const struct verifier *verifier,
                                     const struct request *request);
#endif
