#include "handlers/sender/handshake_rule.h"
#include "base/memory.h"
#include <ctype.h>

static struct slice take_word(const char **text)
{
    struct slice word = {*text, strcspn(*text, " \t")};
    *text += word.bytes + strspn(*text + word.bytes, " \t");
    return word;
}

static int take_condition(const char **text, struct handshake_condition *condition,
                          struct error *err)
{
    static const char digits[] = "{digits}";
    if (source_take(text, SOURCES_OF_SENDER | 1 << SOURCE_BODY, &condition->source, err) < 0)
        return -1;
    struct slice comparison = take_word(text), value = take_word(text);
    condition->negated = slice_is(comparison, "!=");
    if ((!condition->negated && !slice_is(comparison, "==")) || value.bytes == 0)
        return error_set(err, "write a condition as SOURCE == VALUE or SOURCE != VALUE");
    condition->kind = slice_is(value, "*")                ? CONDITION_PRESENT
                      : slice_is(value, "{verify_token}") ? CONDITION_VERIFY_TOKEN
                                                          : CONDITION_TEXT;
    if (value.bytes >= strlen(digits) &&
        slice_is(slice_after(value, value.bytes - strlen(digits)), digits)) {
        condition->kind = CONDITION_DIGITS;
        value.bytes -= strlen(digits);
    }
    condition->text = value;
    return 0;
}

int reply_piece_take(const char **template, struct reply_piece *piece, struct error *err)
{
    const char *at = *template;
    while (*at && (*at != '{' || !isalpha((unsigned char)at[1])))
        at++;
    *piece = (struct reply_piece){.text = {*template, (size_t)(at - *template)}};
    piece->has_source = *at == '{';
    if (piece->has_source) {
        piece->is_hmac = strncasecmp(++at, "hmac:", strlen("hmac:")) == 0;
        at += piece->is_hmac ? strlen("hmac:") : 0;
        if (source_take(&at, SOURCES_OF_SENDER, &piece->source, err) < 0)
            return -1;
        if (*at++ != '}')
            return error_set(err, "a { is not closed");
    }
    *template = at;
    return 0;
}

bool handshake_rule_replies_json(const struct handshake_rule *rule)
{
    return rule->reply[0] == '{' && !isalpha((unsigned char)rule->reply[1]);
}

static int check_reply(const struct handshake_rule *rule, struct error *err)
{
    bool is_signed = rule->kind == HANDSHAKE_SIGNED || rule->kind == HANDSHAKE_PROBE;
    struct reply_piece piece;
    for (const char *rest = rule->reply; *rest;) {
        if (reply_piece_take(&rest, &piece, err) < 0)
            return -1;
        bool in_body = piece.source.kind == SOURCE_JSON || piece.source.kind == SOURCE_URLENCODED;
        if (piece.is_hmac && (!is_signed || !in_body))
            return error_set(err, "{hmac:} would sign a stranger's text; it needs a signed "
                                  "handshake, and a value from the body");
        if (piece.has_source && !is_signed && handshake_rule_replies_json(rule))
            return error_set(err, "a handshake that is not signed may echo only as plain text");
        /* A proxy may add a header that the client is not meant to see. */
        if (piece.has_source && !is_signed && !in_body && piece.source.kind != SOURCE_QUERY)
            return error_set(err, "a handshake that is not signed may echo only from the query "
                                  "string or the body");
    }
    return 0;
}

int handshake_rule_parse(const char *text, struct handshake_rule *rule, struct error *err)
{
    static const char *const kinds[] = {[HANDSHAKE_SIGNED] = "signed",
                                        [HANDSHAKE_PROBE] = "probe",
                                        [HANDSHAKE_UNSIGNED] = "unsigned",
                                        [HANDSHAKE_GET] = "get"};
    struct slice word = take_word(&text);
    *rule = (struct handshake_rule){0};
    while (!slice_is_any_case(word, kinds[rule->kind]))
        if (++rule->kind == COUNT_OF(kinds))
            return error_set(err, "it starts with signed, probe, unsigned or get, as in: "
                                  "get query:challenge == * reply {query:challenge}");
    do {
        if (rule->condition_count == MAX_CONDITIONS)
            return error_set(err, "more than %d conditions", MAX_CONDITIONS);
        if (take_condition(&text, &rule->conditions[rule->condition_count++], err) < 0)
            return -1;
        word = take_word(&text);
    } while (slice_is_any_case(word, "and"));
    if (word.bytes && !slice_is_any_case(word, "reply"))
        return error_set(err, "after a condition comes `and`, `reply` or nothing");
    rule->reply = text;
    return check_reply(rule, err);
}
