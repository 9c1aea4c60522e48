/* identify.h: which event an authentic request carries. */
#ifndef HANDLERS_IDENTIFY_H
#define HANDLERS_IDENTIFY_H
#include "handlers/reading.h"
#include "handlers/secret.h"

enum {
    DIGEST_BYTES = 16
};

struct digest {
    unsigned char bytes[DIGEST_BYTES];
};

/* id and type are UTF-8 without NUL, of at most VALUE_MAX_BYTES. One that is not comes escaped
 * or shortened, in a form that still differs for different originals. */
struct identity {
    char *id;
    char *type;          /* "" when there is none */
    bool is_new;         /* the sender gives it no id, so id is made from request.arrival */
    bool guarded;        /* a replay could come under another id, so guard is remembered too */
    struct digest guard; /* of the signed message */
};

/* Every request has an id. The caller releases identity. */
void identify(const struct verifier *verifier, struct reading *reading, struct identity *identity);
void identity_release(struct identity *identity); /* accepts a zeroed one */

/* Can a replay that is still recognised as one change what these sources find, or the type? */
bool identify_replay_can_change(const struct sender *sender, const struct source *list,
                                size_t count);
bool identify_replay_can_change_type(const struct sender *sender);

struct digest identity_digest(struct slice id);
#endif
