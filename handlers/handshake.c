#include "handlers/handshake.h"
#include "base/text.h"
#include "handlers/sender/description.h"
#include "handlers/signature.h"
#include "handlers/token.h"
#include <ctype.h>
#include <stdlib.h>

enum {
    ECHO_MAX_BYTES = 1024,
    UNSIGNED_MAX_BYTES = 4096, /* of a body that is read before anything is known of its sender */
    MAX_DIGITS = 20,
};

struct trial {
    const struct handshake_condition *condition;
    const char *verify_token;
};

static bool is_digits(struct slice text)
{
    for (size_t i = 0; i < text.bytes; i++)
        if (!isdigit((unsigned char)text.data[i]))
            return false;
    return text.bytes > 0 && text.bytes <= MAX_DIGITS;
}

static bool value_matches(void *context, struct slice text)
{
    const struct trial *trial = context;
    struct slice wanted = trial->condition->text;
    switch (trial->condition->kind) {
    case CONDITION_TEXT:
        return slice_equal(text, wanted);
    case CONDITION_DIGITS:
        return text.bytes >= wanted.bytes && memcmp(text.data, wanted.data, wanted.bytes) == 0 &&
               is_digits(slice_after(text, wanted.bytes));
    case CONDITION_VERIFY_TOKEN:
        return trial->verify_token && token_equal(text, slice_of(trial->verify_token));
    case CONDITION_PRESENT:
        break;
    }
    return true;
}

static bool conditions_hold(const struct handshake_rule *rule, const struct verifier *verifier,
                            struct reading *reading, const char **cause)
{
    bool has_token = true;
    for (size_t i = 0; i < rule->condition_count; i++) {
        const struct handshake_condition *condition = &rule->conditions[i];
        struct trial trial = {condition, verifier->verify_token};
        if (reading_any(reading, &condition->source, value_matches, &trial) != condition->negated)
            continue;
        if (condition->kind != CONDITION_VERIFY_TOKEN)
            return false;
        has_token = false;
    }
    if (!has_token)
        *cause = verifier->verify_token ? "the verify token does not match"
                                        : "the endpoint has no verify_token";
    return has_token;
}

static bool can_echo(struct slice text)
{
    if (text.bytes > ECHO_MAX_BYTES)
        return false;
    for (size_t i = 0; i < text.bytes; i++)
        if (iscntrl((unsigned char)text.data[i]))
            return false;
    return text_is_utf8(text);
}

/* Of several secrets, the sender expects the one that it signed with. */
static void add_hmac(struct buffer *reply, const struct verifier *verifier,
                     const struct request *request, struct slice text)
{
    unsigned char mac[MAC_MAX_BYTES];
    const struct secret *secret = signature_holds(verifier, request);
    if (secret)
        codec_encode(verifier->sender->encoding, mac, secret_mac(secret, &text, 1, mac), reply);
}

static bool write_reply(const struct handshake_rule *rule, const struct verifier *verifier,
                        struct reading *reading, struct buffer *reply)
{
    struct reply_piece piece;
    struct error err;
    for (const char *rest = rule->reply; *rest && reply_piece_take(&rest, &piece, &err) == 0;) {
        struct value value;
        reading_value(reading, &piece.source, piece.has_source, &value);
        if (!can_echo(value.parts[0]))
            return false;
        buffer_add_slice(reply, piece.text);
        if (piece.is_hmac)
            add_hmac(reply, verifier, reading->request, value.parts[0]);
        else if (handshake_rule_replies_json(rule))
            json_add_escaped(reply, value.parts[0]);
        else
            buffer_add_slice(reply, value.parts[0]);
    }
    return true;
}

static bool answer(enum handshake_kind kind, const struct verifier *verifier,
                   struct reading *reading, struct handshake *handshake, const char **cause)
{
    const struct sender *sender = verifier->sender;
    for (size_t i = 0; i < sender->handshake_count; i++) {
        const struct handshake_rule *rule = &sender->handshakes[i];
        if (rule->kind != kind || !conditions_hold(rule, verifier, reading, cause))
            continue;
        struct buffer reply = {0};
        bool is_written = write_reply(rule, verifier, reading, &reply);
        if (!is_written && kind == HANDSHAKE_GET) {
            buffer_release(&reply);
            *cause = "the challenge is not one line of at most 1024 bytes";
            return false;
        }
        if (!is_written)
            buffer_clear(&reply); /* it is still no event */
        buffer_add_text(&reply, "");
        bool is_json = is_written && handshake_rule_replies_json(rule);
        *handshake = (struct handshake){is_json ? "application/json" : "text/plain; charset=utf-8",
                                        reply.data};
        return true;
    }
    return false;
}

static bool answer_stranger(enum handshake_kind kind, const struct verifier *verifier,
                            const struct request *request, struct handshake *handshake,
                            const char **cause)
{
    struct reading reading;
    reading_start(&reading, verifier->sender, NULL, request, 0);
    bool answered = request->body.bytes <= UNSIGNED_MAX_BYTES &&
                    answer(kind, verifier, &reading, handshake, cause);
    reading_release(&reading);
    return answered;
}

bool handshake_answer(const struct verifier *verifier, struct reading *reading,
                      enum verdict verdict, struct handshake *handshake)
{
    const char *cause;
    if (verifier->sender->handshake_count == 0)
        return false;
    return (verdict == VERDICT_AUTHENTIC &&
            (answer(HANDSHAKE_SIGNED, verifier, reading, handshake, &cause) ||
             answer(HANDSHAKE_PROBE, verifier, reading, handshake, &cause))) ||
           answer_stranger(HANDSHAKE_UNSIGNED, verifier, reading->request, handshake, &cause);
}

bool handshake_is_probe(const struct verifier *verifier, const struct request *request)
{
    struct handshake unsent = {0};
    const char *cause;
    bool is_probe = answer_stranger(HANDSHAKE_PROBE, verifier, request, &unsent, &cause);
    free(unsent.reply);
    return is_probe;
}

bool handshake_answer_get(const struct verifier *verifier, const struct request *request,
                          struct handshake *handshake, const char **cause)
{
    *cause = NULL;
    return answer_stranger(HANDSHAKE_GET, verifier, request, handshake, cause);
}
