/* secret_for.h: a secret that can sign for any sender. */
#ifndef TESTS_UNIT_SECRET_FOR_H
#define TESTS_UNIT_SECRET_FOR_H
#include "base/text.h"
#include "handlers/secret.h"
#include "handlers/sender/description.h"
#include <openssl/ec.h>
#include <openssl/x509.h>

static inline struct secret *secret_for(const struct sender *sender)
{
    const char *expected;
    if (sender->algorithm != ALGORITHM_ED25519 && sender->algorithm != ALGORITHM_ECDSA_P256)
        return secret_new(sender, slice_of("whsec_c2VjcmV0c2VjcmV0"), &expected);
    EVP_PKEY *key = sender->algorithm == ALGORITHM_ED25519
                        ? EVP_PKEY_Q_keygen(NULL, NULL, "ED25519")
                        : EVP_EC_gen("P-256");
    unsigned char *der = NULL;
    int bytes = i2d_PrivateKey(key, &der);
    struct buffer text = {0};
    text_add_base64(&text, (struct slice){(const char *)der, (size_t)bytes});
    struct secret *secret = secret_new(sender, buffer_slice(&text), &expected);
    buffer_release(&text);
    OPENSSL_free(der);
    EVP_PKEY_free(key);
    return secret;
}

static inline struct verifier verifier_for(const struct sender *sender, struct secret **secret)
{
    return (struct verifier){.sender = sender,
                             .secrets = secret,
                             .secret_count = 1,
                             .tolerance_ms = 300000,
                             .max_body_bytes = 1 << 16,
                             .public_url = "https://hooks.example/in",
                             .verify_token = "a verify token for tests"};
}
#endif
