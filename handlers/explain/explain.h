/* explain.h: which of the usual mistakes made a request fail. Too slow for the way in. */
#ifndef HANDLERS_EXPLAIN_EXPLAIN_H
#define HANDLERS_EXPLAIN_EXPLAIN_H
#include "handlers/explain/mistakes.h"
#include "handlers/verify.h"

/* Returns a sentence or two that the caller frees, with no secret, signature or text from the
 * request in them. others may include verifier itself. */
char *explain(const struct verifier *verifier, const struct named_verifier *others,
              size_t other_count, const struct request *request, int64_t now_ms);
#endif
