/* identify.h: which event an authentic request carries. */
#ifndef HANDLERS_IDENTIFY_H
#define HANDLERS_IDENTIFY_H
#include "handlers/sender/sender.h"
#include "handlers/source/request.h"

enum {
    DIGEST_BYTES = 16,
    IDENTITY_MAX_BYTES = 100000, /* fits in an environment variable */
};

struct digest {
    unsigned char bytes[DIGEST_BYTES];
};

/* id and type are UTF-8 without NUL, of at most IDENTITY_MAX_BYTES. One that is not comes escaped
 * or shortened, in a form that still differs for different originals. */
struct identity {
    char *id;
    char *type;          /* "" when there is none */
    bool guarded;        /* a replay could come under another id, so guard is remembered too */
    struct digest guard; /* of the signed message */
};

/* Every request has an id. The caller releases identity. */
void identify(const struct sender *sender, const struct request *request,
              struct identity *identity);
void identity_release(struct identity *identity); /* accepts a zeroed one */

struct digest identity_digest(struct slice id);
#endif
