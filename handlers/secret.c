/* The older HMAC calls, since the newer cannot start a keyed state over before OpenSSL 3.0.3. */
#define OPENSSL_API_COMPAT 10101
#include "handlers/secret.h"
#include "base/memory.h"
#include "handlers/sender/description.h"
#include <openssl/hmac.h>
#include <regex.h>
#include <stdatomic.h>

struct secret {
    HMAC_CTX *keyed;           /* never used itself, only copied */
    _Atomic(HMAC_CTX *) spare; /* a copy that no thread is using, or NULL */
    size_t bytes;
    char text[];
};

static const struct {
    const char *name;
    size_t bytes;
} algorithms[ALGORITHMS] = {
    [ALGORITHM_SHA256] = {"SHA256", 32},
    [ALGORITHM_SHA1] = {"SHA1", 20},
    [ALGORITHM_SHA512] = {"SHA512", 64},
};

const char *mac_name(enum algorithm algorithm)
{
    return algorithms[algorithm].name;
}

size_t mac_bytes(enum algorithm algorithm)
{
    return algorithms[algorithm].bytes;
}

static HMAC_CTX *keyed_hmac(enum algorithm algorithm, const unsigned char *key, size_t bytes)
{
    const EVP_MD *digest = EVP_get_digestbyname(algorithms[algorithm].name);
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
    return sender->key == KEY_BASE64 ? "base64, with or without whsec_ before it"
                                     : "the signing secret, as the sender shows it";
}

struct secret *secret_new(const struct sender *sender, struct slice text, const char **expected)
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
    if (key_bytes &&
        !(sender->wrong_secret_pattern && matches(sender->wrong_secret_pattern, secret->text))) {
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

void secret_free(struct secret *secret)
{
    if (!secret)
        return;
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

void secret_mac(const struct secret *secret, const struct slice *pieces, size_t count,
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
    ok &= HMAC_Final(state, mac, NULL);
    /* A keyed HMAC fails only for want of memory, and what it leaves must never be compared. */
    HMAC_CTX_free(atomic_exchange(spare, memory_checked(ok ? state : NULL)));
}
