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

enum {
    MAC_MAX_BYTES = 64
};

const char *mac_name(enum algorithm algorithm);
size_t mac_bytes(enum algorithm algorithm);

/* Writes mac_bytes of the secret's algorithm. */
void secret_mac(const struct secret *secret, const struct slice *pieces, size_t count,
                unsigned char mac[MAC_MAX_BYTES]);
struct slice secret_text(const struct secret *secret); /* as it was given */

/* What one endpoint trusts. */
struct verifier {
    const struct sender *sender;
    struct secret **secrets;
    size_t secret_count;
    int64_t tolerance_ms;
};
#endif
