/* names.h: lists of endpoints' names. Each ends in NULL, and the caller frees it with words_free.
 */
#ifndef OPERATIONS_ENDPOINTS_NAMES_H
#define OPERATIONS_ENDPOINTS_NAMES_H
#include "base/words.h"
#include "operations/endpoints/spooled.h"
#include "redis/client.h"

/* Those that are configured, and those that have left anything in state_dir or, unless client is
 * NULL, in Redis. Returns NULL on failure. */
char **names_known(const struct config *config, struct client *client, struct error *err);
void names_add_spooled(char ***names, const struct spooled *spooled); /* those not there yet */

/* Returns the first pattern that matches none of the names, or NULL. */
const char *names_find_unmatched(char *const *names, char *const *patterns);

/* Whether the endpoint matches, or gets the same deliveries as one that does. */
bool names_match_path(const struct config *config, char *const *patterns, const char *name);
/* The configured endpoints that get the same deliveries as one that matches, but do not match. */
char **names_related(const struct config *config, char *const *patterns);

/* "a, b, c, d, e and 145 more". The caller frees it. */
char *names_text(char *const *names);
#endif
