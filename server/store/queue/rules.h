/* rules.h: the settings that decide which of an endpoint's events runs next, as its scripts take
 * them. */
#ifndef STORE_QUEUE_RULES_H
#define STORE_QUEUE_RULES_H
#include "redis/protocol/command.h"

/* It becomes request.NAME in the script. A 0 is left out, because Lua takes it for true. */
void rules_add_named(struct command *command, const char *name, int64_t value);
void rules_add(struct command *command, const struct config *config,
               const struct endpoint *endpoint);

bool rules_allow_prefetch(const struct config *config, const struct endpoint *endpoint);
/* Whether some events must never run at once, even on two receivers. */
bool rules_forbid_overlap(const struct endpoint *endpoint);
#endif
