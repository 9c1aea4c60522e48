/* public_key.h: Ed25519 and ECDSA keys and signatures. */
#ifndef HANDLERS_PUBLIC_KEY_H
#define HANDLERS_PUBLIC_KEY_H
#include "base/slice.h"
#include "handlers/sender/setting.h"
#include <openssl/types.h>

/* Reads a key of that algorithm from PEM, or from the hex or base64 that senders show. Returns NULL
 * for anything else. Release it with EVP_PKEY_free. */
EVP_PKEY *public_key_parse(enum algorithm algorithm, struct slice text, bool *is_private);

bool public_key_verifies(EVP_PKEY *key, struct slice message, struct slice signature);
/* Needs a private key. Returns how many bytes it wrote. */
size_t public_key_sign(EVP_PKEY *key, struct slice message, unsigned char *out, size_t room);
#endif
