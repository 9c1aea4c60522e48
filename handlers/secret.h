/* secret.h: a key, prepared for one sender. Immutable, so threads may share it. */
#ifndef HANDLERS_SECRET_H
#define HANDLERS_SECRET_H
#include "handlers/sender/sender.h"

struct secret;

/* Copies text. For one that is empty or in the wrong form, returns NULL and points expected at a
 * phrase, which lives as long as sender, that describes the right form. */
struct secret *secret_new(const struct sender *sender, struct slice text, const char **expected);
void secret_free(struct secret *secret); /* wipes it; accepts NULL */

/* NULL, or the usual form if the secret lacks it. Such a secret is still used: a sender may change
 * the form of its secrets without telling anyone. */
const char *secret_doubt(const struct sender *sender, const struct secret *secret);
#endif
