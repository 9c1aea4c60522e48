/* handshake.h: the requests by which a sender tests an address. They are no events. */
#ifndef HANDLERS_HANDSHAKE_H
#define HANDLERS_HANDSHAKE_H
#include "handlers/reading.h"
#include "handlers/verify.h"

struct handshake {
    const char *content_type; /* static */
    char *reply;              /* the caller frees it */
};

/* Given what verify said of a POST: is it a handshake that deserves a 200? */
bool handshake_answer(const struct verifier *verifier, struct reading *reading,
                      enum verdict verdict, struct handshake *handshake);

/* Could this POST, which is not authentic, be one that the sender signed wrongly on purpose? */
bool handshake_is_probe(const struct verifier *verifier, const struct request *request);

/* Like handshake_answer, for a GET. If it is a handshake in all but its verify token, or its
 * challenge cannot be echoed, cause becomes a static phrase; otherwise NULL. */
bool handshake_answer_get(const struct verifier *verifier, const struct request *request,
                          struct handshake *handshake, const char **cause);
#endif
