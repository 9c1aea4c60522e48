#include "handlers/public_key.h"
#include "base/memory.h"
#include "handlers/formats/codec.h"
#include <ctype.h>
#include <openssl/err.h>
#include <openssl/x509.h>

enum {
    ED25519_BYTES = 32,
    KEY_MAX_BYTES = 512,
};

/* Leaves out PEM's first and last line and all space. A key that was pasted into one line, or whose
 * line ends became \n, reads the same. */
static size_t strip_armour(struct slice text, char out[KEY_MAX_BYTES])
{
    size_t bytes = 0;
    for (bool in_label = false; text.bytes && bytes < KEY_MAX_BYTES;) {
        if (slice_take_prefix(&text, "-----")) {
            in_label = !in_label;
        } else if (!slice_take_prefix(&text, "\\n")) {
            if (!in_label && !isspace((unsigned char)*text.data))
                out[bytes++] = *text.data;
            text = slice_after(text, 1);
        }
    }
    return bytes;
}

static EVP_PKEY *key_of(const unsigned char *data, size_t bytes, bool *is_private)
{
    /* Zeros, as in a placeholder, make an Ed25519 key under which anyone can sign. */
    static const unsigned char zeros[ED25519_BYTES - 2];
    if (bytes == ED25519_BYTES)
        return memcmp(data + 1, zeros, sizeof zeros) == 0
                   ? NULL
                   : EVP_PKEY_new_raw_public_key(EVP_PKEY_ED25519, NULL, data, bytes);
    EVP_PKEY *key = d2i_PUBKEY(NULL, &(const unsigned char *){data}, (long)bytes);
    *is_private = !key;
    return key ? key : d2i_AutoPrivateKey(NULL, &data, (long)bytes);
}

static bool is_for(EVP_PKEY *key, enum algorithm algorithm)
{
    char curve[32];
    if (algorithm == ALGORITHM_ED25519)
        return EVP_PKEY_is_a(key, "ED25519");
    return EVP_PKEY_get_group_name(key, curve, sizeof curve, NULL) &&
           strcmp(curve, SN_X9_62_prime256v1) == 0;
}

EVP_PKEY *public_key_parse(enum algorithm algorithm, struct slice text, bool *is_private)
{
    char digits[KEY_MAX_BYTES];
    unsigned char data[KEY_MAX_BYTES];
    slice_take_prefix(&text, "whpk_");
    text = (struct slice){digits, strip_armour(text, digits)};
    size_t bytes = codec_decode(ENCODING_HEX, text, data, sizeof data);
    if (bytes == 0)
        bytes = codec_decode_key(text, data, sizeof data);
    *is_private = false;
    EVP_PKEY *key = bytes ? key_of(data, bytes, is_private) : NULL;
    if (key && !is_for(key, algorithm)) {
        EVP_PKEY_free(key);
        key = NULL;
    }
    OPENSSL_cleanse(digits, sizeof digits);
    OPENSSL_cleanse(data, sizeof data);
    ERR_clear_error();
    return key;
}

/* Ed25519 has its digest built in. */
static const EVP_MD *digest_for(EVP_PKEY *key)
{
    return EVP_PKEY_get_base_id(key) == EVP_PKEY_EC ? EVP_sha256() : NULL;
}

bool public_key_verifies(EVP_PKEY *key, struct slice message, struct slice signature)
{
    EVP_MD_CTX *state = memory_checked(EVP_MD_CTX_new());
    bool holds = EVP_DigestVerifyInit(state, NULL, digest_for(key), NULL, key) == 1 &&
                 EVP_DigestVerify(state, (const unsigned char *)signature.data, signature.bytes,
                                  (const unsigned char *)message.data, message.bytes) == 1;
    EVP_MD_CTX_free(state);
    ERR_clear_error(); /* TLS on this thread would take what is left for its own */
    return holds;
}

size_t public_key_sign(EVP_PKEY *key, struct slice message, unsigned char *out, size_t room)
{
    EVP_MD_CTX *state = memory_checked(EVP_MD_CTX_new());
    bool done =
        EVP_DigestSignInit(state, NULL, digest_for(key), NULL, key) == 1 &&
        EVP_DigestSign(state, out, &room, (const unsigned char *)message.data, message.bytes) == 1;
    EVP_MD_CTX_free(state);
    return done ? room : 0;
}
