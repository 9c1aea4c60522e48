#include "handlers/signature.h"
#include <openssl/crypto.h>

const char signature_mismatch[] = "the signature does not match";

/* Takes entries off the header until one is a digest of the sender's form. */
static bool take_signature(const struct sender *sender, struct slice *entries,
                           unsigned char signature[MAC_MAX_BYTES])
{
    size_t bytes = mac_bytes(sender->algorithm);
    struct slice entry;
    while (slice_take_field(entries, sender->separator, &entry))
        if (slice_take_prefix(&entry, sender->prefix) &&
            codec_decode(sender->encoding, entry, signature, bytes) == bytes)
            return true;
    return false;
}

static bool is_among(const struct sender *sender, struct slice entries, const unsigned char *mac)
{
    unsigned char signature[MAC_MAX_BYTES];
    while (take_signature(sender, &entries, signature))
        if (CRYPTO_memcmp(signature, mac, mac_bytes(sender->algorithm)) == 0)
            return true;
    return false;
}

/* Sets entries to the signature header, unless it is not worth an HMAC. */
static const char *read_signatures(struct reading *reading, struct slice *entries)
{
    const struct sources *headers = &reading->sender->signature_headers;
    struct value header;
    reading_value(reading, headers->list, headers->count, &header);
    *entries = header.parts[0];
    if (header.repeated)
        return "the signature header is repeated";
    if (header.count == 0)
        return "the signature header is missing";
    unsigned char signature[MAC_MAX_BYTES];
    if (!take_signature(reading->sender, &header.parts[0], signature))
        return "the signature header is malformed";
    return NULL;
}

const struct secret *signature_check(struct reading *reading, struct secret *const *secrets,
                                     size_t count, const char **cause)
{
    struct slice entries;
    struct message message;
    if ((*cause = read_signatures(reading, &entries)) ||
        (*cause = reading_message(reading, &message)))
        return NULL;
    for (size_t i = 0; i < count; i++) {
        unsigned char mac[MAC_MAX_BYTES];
        secret_mac(secrets[i], message.pieces, message.count, mac);
        if (is_among(reading->sender, entries, mac))
            return secrets[i];
    }
    *cause = signature_mismatch;
    return NULL;
}

const struct secret *signature_holds(const struct verifier *verifier, const struct request *request)
{
    struct reading reading;
    const char *cause;
    reading_start(&reading, verifier->sender, request);
    const struct secret *secret =
        signature_check(&reading, verifier->secrets, verifier->secret_count, &cause);
    reading_release(&reading);
    return secret;
}
