/* secret.h: a key, prepared for one sender. Immutable, so threads may share it. */
#ifndef HANDLERS_SECRET_H
#define HANDLERS_SECRET_H
#include "handlers/sender/sender.h"

struct secret;

/* Copies text. For one that is empty or in the wrong form, returns NULL and points expected at a
 * phrase, which lives as long as sender, that describes the right form. */
struct secret *secret_new(const struct sender *sender, struct slice text, const char **expected);
/* A secret for one purpose, from which nobody can work back to the first. NULL for a public key. */
struct secret *secret_derive(const struct sender *sender, const struct secret *secret,
                             const char *purpose);
void secret_free(struct secret *secret); /* wipes it; accepts NULL */

/* NULL, or the usual form if the secret lacks it. Such a secret is still used: a sender may change
 * the form of its secrets without telling anyone. */
const char *secret_doubt(const struct sender *sender, const struct secret *secret);

enum {
    MAC_MAX_BYTES = 64,
    SIGNATURE_MAX_BYTES = 72,
    TOKEN_MIN_BYTES = 16,
};

const char *algorithm_name(enum algorithm algorithm);
size_t algorithm_signature_bytes(enum algorithm algorithm); /* 0 where it varies */

bool secret_is_pem(struct slice text); /* the only kind that may have several lines */
struct slice secret_text(const struct secret *secret); /* as it was given */
/* A sender's public key is known to everyone, so it can neither sign nor key an HMAC. */
bool secret_is_public(const struct secret *secret);

/* The sender's HMAC, or HMAC-SHA256 where the sender uses none. Returns how many bytes it wrote. */
size_t secret_mac(const struct secret *secret, const struct slice *pieces, size_t count,
                  unsigned char mac[MAC_MAX_BYTES]);
/* Signs as the sender would, unless the secret is public. Returns how many bytes it wrote. */
size_t secret_sign(const struct secret *secret, const struct slice *pieces, size_t count,
                   unsigned char signature[SIGNATURE_MAX_BYTES]);
/* Is one of the signatures right for these pieces? Each call of next gives one, or else 0 bytes. */
typedef size_t next_signature_fn(void *context, unsigned char signature[SIGNATURE_MAX_BYTES]);
bool secret_verifies(const struct secret *secret, const struct slice *pieces, size_t count,
                     next_signature_fn *next, void *context);

/* What one endpoint trusts. */
struct verifier {
    const struct sender *sender;
    struct secret **secrets;
    size_t secret_count;
    int64_t tolerance_ms;
    int64_t max_body_bytes;   /* the most that a compressed body may decode to */
    const char *public_url;   /* or NULL; any query string in it does not count */
    const char *verify_token; /* or NULL */
};
#endif
