/* mistakes.h: the usual reasons why a signature does not match, found by undoing each in turn. */
#ifndef HANDLERS_EXPLAIN_MISTAKES_H
#define HANDLERS_EXPLAIN_MISTAKES_H
#include "base/buffer.h"
#include "handlers/secret.h"
#include "handlers/source/request.h"

struct named_verifier {
    const char *endpoint;
    const struct verifier *verifier;
};

struct diagnosis {
    const struct verifier *verifier;
    const struct named_verifier *others;
    size_t other_count;
    const struct request *request; /* after verify_restore_body */
    const struct request *as_sent;
};

/* If one mistake explains the request, adds its description to out. */
bool mistake_find(const struct diagnosis *diagnosis, struct buffer *out);
#endif
