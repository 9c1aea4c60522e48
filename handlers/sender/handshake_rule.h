/* handshake_rule.h: one handshake line of a description, such as
 *     signed json:type == url_verification reply {json:challenge} */
#ifndef HANDLERS_SENDER_HANDSHAKE_RULE_H
#define HANDLERS_SENDER_HANDSHAKE_RULE_H
#include "handlers/source/source.h"

enum {
    MAX_CONDITIONS = 4
};

enum handshake_kind {
    HANDSHAKE_SIGNED,
    HANDSHAKE_PROBE, /* signed, but also sent with a wrong signature, to see that it is refused */
    HANDSHAKE_UNSIGNED,
    HANDSHAKE_GET,
};

enum condition_kind {
    CONDITION_TEXT,
    CONDITION_PRESENT,      /* written as * */
    CONDITION_DIGITS,       /* the text, and then {digits} */
    CONDITION_VERIFY_TOKEN, /* written as {verify_token} */
};

struct handshake_condition {
    struct source source;
    bool negated;
    enum condition_kind kind;
    struct slice text;
};

struct handshake_rule {
    enum handshake_kind kind;
    struct handshake_condition conditions[MAX_CONDITIONS];
    size_t condition_count;
    const char *reply; /* a template; "" for none */
};

/* The rule points into text. */
int handshake_rule_parse(const char *text, struct handshake_rule *rule, struct error *err);
bool handshake_rule_replies_json(const struct handshake_rule *rule);

/* A piece of a reply: text, and then perhaps a value. */
struct reply_piece {
    struct slice text;
    bool has_source, is_hmac;
    struct source source;
};

/* Takes the next piece off a template that is not empty. */
int reply_piece_take(const char **template, struct reply_piece *piece, struct error *err);
#endif
