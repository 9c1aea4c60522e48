/* choice.h: whether an endpoint takes an event, and under which key. It does no I/O. */
#ifndef ROUTING_CHOICE_H
#define ROUTING_CHOICE_H
#include "event/record.h"

enum {
    KEY_MARK_BYTES = 4
};

bool choice_takes_kind(const struct endpoint *endpoint, struct reading *reading,
                       const char *type); /* `events` and `input` */
bool choice_meets_conditions(const struct endpoint *endpoint, struct reading *reading); /* `when` */

/* A key is the endpoint's key_mark, and then a digest of the value, or zeros if there is none.
 * Gives a keyed endpoint's record its key, which it borrows from room. */
void choice_set_key(const struct endpoint *endpoint, struct reading *reading, struct record *record,
                    struct digest *room);

/* These two take a stored event of any endpoint, with its body loaded. */
struct digest choice_key_of(const struct endpoint *keyed, const struct record *stored);
/* If the endpoint takes it, makes copy that endpoint's record of it, which borrows from all. */
bool choice_takes_stored(const struct endpoint *endpoint, const struct record *stored,
                         struct record *copy, struct digest *key_room);
#endif
