/* Tokens are compared by their digests, which a kept rejection has too. The digests of a request
 * are lines of "PLACE:HEX", where a place is a header's name, or ? and a query parameter's. */
#include "handlers/token.h"
#include "base/memory.h"
#include "handlers/formats/sha256.h"
#include "handlers/formats/urlencoded.h"
#include "handlers/sender/description.h"
#include <openssl/crypto.h>

/* An endpoint may have the wrong sender, so these are hidden whatever the sender is. */
static const char *const usual_parameters[] = {"token", "access_token", "hub.verify_token"};

static bool digests_equal(struct sha256 a, struct sha256 b)
{
    return CRYPTO_memcmp(&a, &b, sizeof a) == 0;
}

bool token_equal(struct slice a, struct slice b)
{
    return digests_equal(sha256_of(&a, 1), sha256_of(&b, 1));
}

/* A short text is no token, and could be guessed from its digest, so its line has no digest. */
static void add_digest(struct buffer *digests, const char *mark, const char *name,
                       struct slice token)
{
    struct sha256 digest = sha256_of(&token, 1);
    buffer_format(digests, "%s%s:", mark, name);
    if (token.bytes >= TOKEN_MIN_BYTES)
        codec_encode(ENCODING_HEX, digest.bytes, sizeof digest.bytes, digests);
    buffer_add_text(digests, "\n");
}

static void digest_basic_password(struct slice encoded, const char *name, struct buffer *digests)
{
    unsigned char *room = memory_zeroed(encoded.bytes + 1);
    struct slice password = {(char *)room, codec_decode_key(encoded, room, encoded.bytes)};
    slice_take_until(&password, ':');
    add_digest(digests, "", name, password);
    free(room);
}

void token_digest_header(const struct sender *sender, const struct header *header,
                         struct buffer *digests)
{
    char *name = memory_copy_slice(header->name);
    bool is_own = sender_is_signature_header(sender, header->name);
    bool is_authorization = strcasecmp(name, "Authorization") == 0;
    struct slice value = header->value, rest = value, scheme = slice_take_until(&rest, ' ');
    if (is_own && *sender->prefix) {
        add_digest(digests, "", name,
                   slice_take_prefix(&value, sender->prefix) ? slice_trim(value) : slice_of(""));
    } else if (is_authorization && slice_is_any_case(scheme, "Basic")) {
        digest_basic_password(slice_trim(rest), name, digests);
    } else if (source_is_header_name(name) &&
               (is_own || (!strcasestr(name, "cookie") && !strcasestr(name, "proxy-")))) {
        add_digest(digests, "", name, value);
        if (is_authorization && slice_is_any_case(scheme, "Bearer"))
            add_digest(digests, "", name, slice_trim(rest));
    }
    free(name);
}

static void digest_parameter(struct slice query, const char *name, struct buffer *digests)
{
    struct buffer decoded = {0};
    for (struct slice value; urlencoded_find(&query, name, &value);) {
        buffer_clear(&decoded);
        urlencoded_decode(&decoded, value);
        add_digest(digests, "?", name, buffer_slice(&decoded));
        /* People paste a token into an address without escaping its +. */
        if (!slice_equal(value, buffer_slice(&decoded)))
            add_digest(digests, "?", name, value);
    }
    buffer_release(&decoded);
}

static bool is_usual_parameter(const char *name)
{
    for (size_t i = 0; i < COUNT_OF(usual_parameters); i++)
        if (strcasecmp(name, usual_parameters[i]) == 0)
            return true;
    return false;
}

void token_digest_query(const struct sender *sender, struct slice query, struct buffer *digests)
{
    for (size_t i = 0; i < COUNT_OF(usual_parameters); i++)
        digest_parameter(query, usual_parameters[i], digests);
    if (sender->token_parameter && !is_usual_parameter(sender->token_parameter))
        digest_parameter(query, sender->token_parameter, digests);
}

static bool ends_in(struct slice name, const char *ending)
{
    size_t bytes = strlen(ending);
    /* This runs for every header, so the dash is compared first: it rules out most names. */
    return name.bytes >= bytes && name.data[name.bytes - bytes] == *ending &&
           slice_is_any_case(slice_after(name, name.bytes - bytes), ending);
}

bool token_is_credential(struct slice header_name)
{
    static const char *const whole[] = {"authorization", "proxy-authorization", "cookie"};
    static const char *const endings[] = {"-token", "-secret", "-api-key", "-password"};
    for (size_t i = 0; i < COUNT_OF(whole); i++)
        if (slice_is_any_case(header_name, whole[i]))
            return true;
    for (size_t i = 0; i < COUNT_OF(endings); i++)
        if (ends_in(header_name, endings[i]))
            return true;
    return false;
}

/* Some senders repeat their signature under other senders' names. */
bool token_is_secret_header(const struct sender *sender, struct slice name)
{
    return token_is_credential(name) || sender_is_signature_header(sender, name) ||
           ends_in(name, "-signature") || ends_in(name, "-signature-256");
}

bool token_is_parameter(const struct sender *sender, const char *name)
{
    return is_usual_parameter(name) ||
           (sender->token_parameter && strcasecmp(name, sender->token_parameter) == 0);
}

/* People put a token under the wrong name, so it is also recognised by itself. */
static bool holds_token(const struct verifier *verifier, struct slice text)
{
    for (size_t i = 0; sender_uses_token(verifier->sender) && i < verifier->secret_count; i++) {
        struct slice token = secret_text(verifier->secrets[i]);
        for (size_t at = 0; at + token.bytes <= text.bytes; at++)
            if (CRYPTO_memcmp(text.data + at, token.data, token.bytes) == 0)
                return true;
    }
    return false;
}

static struct slice text_of(struct pair pair)
{
    return (struct slice){pair.name.data,
                          (size_t)(pair.value.data + pair.value.bytes - pair.name.data)};
}

static bool is_token_pair(const struct verifier *verifier, struct pair pair)
{
    struct buffer decoded = {0};
    urlencoded_decode(&decoded, pair.name);
    bool is_token = token_is_parameter(verifier->sender, decoded.data);
    urlencoded_decode(&decoded, pair.value);
    is_token = is_token || holds_token(verifier, buffer_slice(&decoded)) ||
               holds_token(verifier, text_of(pair));
    buffer_release(&decoded);
    return is_token;
}

void token_strip_query(const struct verifier *verifier, struct slice query, struct buffer *out)
{
    const char *separator = "";
    for (struct pair pair; urlencoded_next(&query, &pair);) {
        if (is_token_pair(verifier, pair))
            continue;
        buffer_add_text(out, separator);
        buffer_add_slice(out, text_of(pair));
        separator = "&";
    }
}

bool token_is_in_header(const struct verifier *verifier, const struct header *header)
{
    const struct sender *sender = verifier->sender;
    struct slice query = header->value;
    slice_take_until(&query, '?');
    for (struct pair pair; urlencoded_next(&query, &pair);)
        if (is_token_pair(verifier, pair))
            return true;
    return sender_uses_token(sender) && (sender_is_signature_header(sender, header->name) ||
                                         holds_token(verifier, header->value));
}

bool token_header_was_sent(const struct request *request, const char *name)
{
    struct slice line;
    for (struct slice lines = request->token_digests; slice_take_field(&lines, '\n', &line);)
        if (slice_is_any_case(slice_take_until(&line, ':'), name))
            return true;
    return request_header(request, name, &line) > 0;
}

static bool is_own_place(const struct sender *sender, struct slice place)
{
    if (slice_take_prefix(&place, "?"))
        return sender->token_parameter && slice_is(place, sender->token_parameter);
    return sender_is_signature_header(sender, place);
}

static const struct secret *find_secret(const struct verifier *verifier, struct slice hex)
{
    struct sha256 shown;
    if (codec_decode(ENCODING_HEX, hex, shown.bytes, SHA256_BYTES) != SHA256_BYTES)
        return NULL;
    for (size_t i = 0; i < verifier->secret_count; i++) {
        struct slice text = secret_text(verifier->secrets[i]);
        if (digests_equal(shown, sha256_of(&text, 1)))
            return verifier->secrets[i];
    }
    return NULL;
}

const struct secret *token_check(const struct verifier *verifier, const struct request *request,
                                 const char **cause)
{
    const struct sender *sender = verifier->sender;
    struct buffer digests = {0};
    buffer_add_slice(&digests, request->token_digests);
    for (size_t i = 0; i < request->header_count; i++)
        if (sender_is_signature_header(sender, request->headers[i].name))
            token_digest_header(sender, &request->headers[i], &digests);
    if (sender->token_parameter)
        digest_parameter(request->query, sender->token_parameter, &digests);

    const struct secret *secret = NULL;
    *cause = "the token is missing";
    for (struct slice lines = buffer_slice(&digests); lines.bytes && !secret;) {
        struct slice line = slice_take_until(&lines, '\n');
        if (is_own_place(sender, slice_take_until(&line, ':'))) {
            *cause = "the token does not match";
            secret = find_secret(verifier, line);
        }
    }
    buffer_release(&digests);
    return secret;
}
