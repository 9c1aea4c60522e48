/* The older HMAC calls, since the newer cannot start a keyed state over before OpenSSL 3.0.3. */
#define OPENSSL_API_COMPAT 10101
#include "handlers/secret.h"
#include "base/memory.h"
#include "handlers/formats/sha256.h"
#include "handlers/public_key.h"
#include "handlers/sender/description.h"
#include <ctype.h>
#include <openssl/hmac.h>
#include <regex.h>
#include <stdatomic.h>

enum {
    /* Anyone can fill a header with signatures, and each takes a public key 0.1 ms or more. */
    MAX_PUBLIC_KEY_TRIES = 4
};

struct secret {
    EVP_PKEY *key; /* or NULL */
    bool is_public;
    HMAC_CTX *keyed;           /* never used itself, only copied */
    _Atomic(HMAC_CTX *) spare; /* a copy that no thread is using, or NULL */
    size_t bytes;
    char text[];
};

static const struct {
    const char *name;
    size_t signature_bytes;
    const char *secret_form;
} algorithms[ALGORITHMS] = {
    [ALGORITHM_SHA256] = {"SHA256", 32, NULL},
    [ALGORITHM_SHA1] = {"SHA1", 20, NULL},
    [ALGORITHM_SHA512] = {"SHA512", 64, NULL},
    [ALGORITHM_ED25519] = {"Ed25519", 64, "an Ed25519 public key, as hex, base64 or PEM"},
    [ALGORITHM_ECDSA_P256] = {"ECDSA", 0,
                              "an ECDSA public key on the curve P-256, as base64 or PEM"},
    [ALGORITHM_TOKEN] = {"token", 0, "a token of at least 16 characters, on one line"},
};

const char *algorithm_name(enum algorithm algorithm)
{
    return algorithms[algorithm].name;
}

size_t algorithm_signature_bytes(enum algorithm algorithm)
{
    return algorithms[algorithm].signature_bytes;
}

static HMAC_CTX *keyed_hmac(enum algorithm algorithm, const unsigned char *key, size_t bytes)
{
    const EVP_MD *digest = algorithm < HMAC_ALGORITHMS
                               ? EVP_get_digestbyname(algorithm_name(algorithm))
                               : EVP_sha256();
    HMAC_CTX *keyed = memory_checked(HMAC_CTX_new());
    if (digest && HMAC_Init_ex(keyed, key, (int)bytes, digest, NULL))
        return keyed;
    HMAC_CTX_free(keyed);
    return NULL;
}

static bool matches(const char *pattern, const char *text)
{
    regex_t compiled;
    if (regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB) != 0)
        return false;
    bool matched = regexec(&compiled, text, 0, NULL, 0) == 0;
    regfree(&compiled);
    return matched;
}

static const char *usual_form(const struct sender *sender)
{
    if (sender->secret_form)
        return sender->secret_form;
    if (algorithms[sender->algorithm].secret_form)
        return algorithms[sender->algorithm].secret_form;
    return sender->key == KEY_BASE64 ? "base64, with or without whsec_ before it"
                                     : "the signing secret, as the sender shows it";
}

static bool is_token(struct slice text)
{
    size_t characters = 0;
    for (size_t i = 0; i < text.bytes; i++) {
        if (iscntrl((unsigned char)text.data[i]))
            return false;
        characters += (text.data[i] & 0xc0) != 0x80;
    }
    return characters >= TOKEN_MIN_BYTES;
}

bool secret_is_pem(struct slice text)
{
    return slice_take_prefix(&text, "-----BEGIN ");
}

/* Also reads the key, for an algorithm that has a public one. */
static bool suits_algorithm(struct secret *secret, enum algorithm algorithm)
{
    if (algorithm < HMAC_ALGORITHMS) /* keyed with a public key, an HMAC would prove nothing */
        return !secret_is_pem(secret_text(secret));
    if (algorithm == ALGORITHM_TOKEN)
        return is_token(secret_text(secret));
    bool is_private;
    secret->key = public_key_parse(algorithm, secret_text(secret), &is_private);
    secret->is_public = !is_private;
    return secret->key != NULL;
}

static struct secret *prepare(const struct sender *sender, struct slice text,
                              const char *wrong_pattern, const char **expected)
{
    *expected = usual_form(sender);
    if (text.bytes == 0)
        return NULL;
    struct secret *secret = memory_zeroed(sizeof *secret + text.bytes + 1);
    secret->bytes = text.bytes;
    memcpy(secret->text, text.data, text.bytes);

    unsigned char *key = memory_zeroed(secret->bytes);
    size_t key_bytes = text.bytes;
    if (sender->key == KEY_BASE64) {
        slice_take_prefix(&text, "whsec_");
        key_bytes = codec_decode_key(text, key, secret->bytes);
    } else {
        memcpy(key, text.data, key_bytes);
    }
    if (key_bytes && suits_algorithm(secret, sender->algorithm) &&
        !(wrong_pattern && matches(wrong_pattern, secret->text))) {
        secret->keyed = keyed_hmac(sender->algorithm, key, key_bytes);
        if (!secret->keyed)
            *expected = "a key and an algorithm that this machine's OpenSSL allows for HMAC";
    }
    OPENSSL_cleanse(key, secret->bytes);
    free(key);
    if (secret->keyed)
        return secret;
    secret_free(secret);
    return NULL;
}

struct secret *secret_new(const struct sender *sender, struct slice text, const char **expected)
{
    return prepare(sender, text, sender->wrong_secret_pattern, expected);
}

/* It is a hash and no HMAC, so that nothing which a sender signs can be the derived secret. */
struct secret *secret_derive(const struct sender *sender, const struct secret *secret,
                             const char *purpose)
{
    /* In PKCS #8, these bytes make a private key of the 32 that follow. */
    static const char *const key_starts[ALGORITHMS] = {
        [ALGORITHM_ED25519] = "302e020100300506032b657004220420",
        [ALGORITHM_ECDSA_P256] =
            "3041020100301306072a8648ce3d020106082a8648ce3d030107042730250201010420",
    };
    if (secret->is_public)
        return NULL;
    const struct slice pieces[] = {slice_of("webhook-receiver derived secret for "),
                                   {purpose, strlen(purpose) + 1},
                                   secret_text(secret)};
    struct sha256 seed = sha256_of(pieces, COUNT_OF(pieces));
    struct buffer text = {0};
    buffer_add_text(&text, secret->key ? key_starts[sender->algorithm] : "");
    codec_encode(ENCODING_HEX, seed.bytes, sizeof seed.bytes, &text);
    struct secret *derived = prepare(sender, buffer_slice(&text), NULL, &(const char *){NULL});
    OPENSSL_cleanse(&seed, sizeof seed);
    OPENSSL_cleanse(text.data, text.bytes);
    buffer_release(&text);
    return derived;
}

void secret_free(struct secret *secret)
{
    if (!secret)
        return;
    EVP_PKEY_free(secret->key);
    HMAC_CTX_free(secret->keyed);
    HMAC_CTX_free(secret->spare);
    OPENSSL_cleanse(secret->text, secret->bytes);
    free(secret);
}

const char *secret_doubt(const struct sender *sender, const struct secret *secret)
{
    bool usual = !sender->secret_pattern || matches(sender->secret_pattern, secret->text);
    return usual ? NULL : usual_form(sender);
}

struct slice secret_text(const struct secret *secret)
{
    return (struct slice){secret->text, secret->bytes};
}

bool secret_is_public(const struct secret *secret)
{
    return secret->is_public;
}

size_t secret_mac(const struct secret *secret, const struct slice *pieces, size_t count,
                  unsigned char mac[MAC_MAX_BYTES])
{
    /* Copying a state costs as much as hashing a small body. */
    _Atomic(HMAC_CTX *) *spare = &((struct secret *)secret)->spare;
    HMAC_CTX *state = atomic_exchange(spare, NULL);
    int ok;
    if (state) {
        ok = HMAC_Init_ex(state, NULL, 0, NULL, NULL);
    } else {
        state = memory_checked(HMAC_CTX_new());
        ok = HMAC_CTX_copy(state, secret->keyed);
    }
    for (size_t i = 0; i < count; i++)
        ok &= HMAC_Update(state, (const unsigned char *)pieces[i].data, pieces[i].bytes);
    unsigned bytes = 0;
    ok &= HMAC_Final(state, mac, &bytes);
    /* A keyed HMAC fails only for want of memory, and what it leaves must never be compared. */
    HMAC_CTX_free(atomic_exchange(spare, memory_checked(ok ? state : NULL)));
    return bytes;
}

/* Ed25519 takes its message in one piece. */
static struct buffer join(const struct slice *pieces, size_t count)
{
    struct buffer joined = {0};
    for (size_t i = 0; i < count; i++)
        buffer_add_slice(&joined, pieces[i]);
    return joined;
}

size_t secret_sign(const struct secret *secret, const struct slice *pieces, size_t count,
                   unsigned char signature[SIGNATURE_MAX_BYTES])
{
    if (!secret->key)
        return secret_mac(secret, pieces, count, signature);
    struct buffer message = join(pieces, count);
    size_t bytes =
        public_key_sign(secret->key, buffer_slice(&message), signature, SIGNATURE_MAX_BYTES);
    buffer_release(&message);
    return bytes;
}

bool secret_verifies(const struct secret *secret, const struct slice *pieces, size_t count,
                     next_signature_fn *next, void *context)
{
    unsigned char signature[SIGNATURE_MAX_BYTES], mac[MAC_MAX_BYTES];
    bool holds = false;
    size_t bytes;
    if (!secret->key) {
        size_t mac_bytes = secret_mac(secret, pieces, count, mac);
        while (!holds && (bytes = next(context, signature)))
            holds = bytes == mac_bytes && CRYPTO_memcmp(signature, mac, bytes) == 0;
        return holds;
    }
    struct buffer message = join(pieces, count);
    for (int i = 0; i < MAX_PUBLIC_KEY_TRIES && !holds && (bytes = next(context, signature)); i++)
        holds = public_key_verifies(secret->key, buffer_slice(&message),
                                    (struct slice){(const char *)signature, bytes});
    buffer_release(&message);
    return holds;
}
