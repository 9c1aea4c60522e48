/* token.h: senders that show the secret itself, and keeping such tokens out of what is stored. */
#ifndef HANDLERS_TOKEN_H
#define HANDLERS_TOKEN_H
#include "handlers/secret.h"
#include "handlers/source/request.h"

/* The secret that the request shows, where its sender puts it; or NULL and a static cause. */
const struct secret *token_check(const struct verifier *verifier, const struct request *request,
                                 const char **cause);
bool token_equal(struct slice a, struct slice b); /* in constant time */

/* Whether that header carries a password, token or cookie, which we never store. */
bool token_is_credential(struct slice header_name);
/* That, or a signature. An event is stored without these. */
bool token_is_secret_header(const struct sender *sender, struct slice name);

/* Must this query parameter, or this header, never be stored? The header may be one in which a
 * proxy repeats the address, or any that holds the endpoint's token. */
bool token_is_parameter(const struct sender *sender, const char *name);
bool token_is_in_header(const struct verifier *verifier, const struct header *header);

/* Adds the query string without its tokens. */
void token_strip_query(const struct verifier *verifier, struct slice query, struct buffer *out);

/* These add what a kept rejection needs in request.token_digests, so that it can still be verified
 * when the query string's tokens, or that header, have been left out. */
void token_digest_query(const struct sender *sender, struct slice query, struct buffer *digests);
void token_digest_header(const struct sender *sender, const struct header *header,
                         struct buffer *digests);
/* Does the request have this header, or did it before its token became a digest? */
bool token_header_was_sent(const struct request *request, const char *name);
#endif
