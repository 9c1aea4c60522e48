/* description.h: the inside of a sender, for the engine alone. */
#ifndef HANDLERS_SENDER_DESCRIPTION_H
#define HANDLERS_SENDER_DESCRIPTION_H
#include "handlers/formats/codec.h"
#include "handlers/sender/handshake_rule.h"
#include "handlers/sender/setting.h"

enum {
    MAX_PIECES = 16, /* in a message */
    MAX_HANDSHAKES = 4,
    MAX_SETTINGS = 40, /* lines in a description */
};

enum piece_kind {
    PIECE_TEXT,
    PIECE_BODY,
    PIECE_PARAMS,
    PIECE_URL,
    PIECE_TIMESTAMP,
    PIECE_ID,
    PIECE_SOURCE,
};

struct piece {
    enum piece_kind kind;
    struct slice text;
    char fence; /* parts a value from the body's side of the message; 0 if nothing does */
    struct source source;
};

enum key_form {
    KEY_TEXT,
    KEY_BASE64,
};

enum timestamp_unit {
    TIMESTAMP_SECONDS,
    TIMESTAMP_MILLISECONDS,
    TIMESTAMP_RFC3339,
};

/* A second way in which the sender may write the address that it signs. */
enum url_variant {
    URL_VARIANT_NONE,
    URL_VARIANT_PORT,
    URL_VARIANT_UNESCAPED,
};

enum replay_guard {
    GUARD_WITH_TIMESTAMP,
    GUARD_ON,
    GUARD_OFF,
};

/* Texts that are not set are NULL. */
struct sender {
    char *name;
    bool is_builtin;
    struct sender_setting settings[MAX_SETTINGS]; /* as given, and owned */
    size_t setting_count;

    struct sources signature_headers;
    const char *token_parameter;
    int separator; /* or 0 */
    const char *prefix;
    enum encoding encoding;
    enum algorithm algorithm;
    struct piece message[MAX_PIECES];
    size_t piece_count;
    enum url_variant url_variant;
    int signs_decoded;

    enum key_form key;
    const char *secret_form, *secret_pattern, *wrong_secret_pattern;

    struct sources timestamp, id, id_needs, type;
    enum timestamp_unit timestamp_unit;
    const char *types;
    const char *json_field;
    struct json_paths paths; /* of every json source that each delivery needs */

    const char *form_events, *form_meta_prefix;
    struct sources form_name, form_fields, form_test;

    enum replay_guard replay_guard;
    struct handshake_rule handshakes[MAX_HANDSHAKES];
    size_t handshake_count;
    enum reply_style reply;
    int64_t tolerance_ms, dedup_ttl_ms;
};

/* The message points into text. */
int description_parse_message(struct sender *sender, const char *text, struct error *err);
/* Reports the settings that do not fit together. */
bool description_fits(const struct sender *sender, sender_fault_fn *fault, void *context);
/* Adds what each delivery needs, and what only the readers of a form need. */
void description_add_paths(const struct sender *sender, struct json_paths *paths);
void description_add_form_paths(const struct sender *sender, struct json_paths *paths);

bool description_signs(const struct sender *sender, enum piece_kind kind);
/* Otherwise two values touch, and bytes can move from one to the other under one signature. */
bool description_is_fenced(const struct sender *sender);
bool description_signs_sources(const struct sender *sender, const struct source *list,
                               size_t count);
/* Can nobody without the secret change the id, when its first count sources had a say in it? */
bool description_signs_id(const struct sender *sender, size_t count);

static inline int64_t description_unit_ms(const struct sender *sender)
{
    return sender->timestamp_unit == TIMESTAMP_SECONDS ? 1000 : 1;
}

static inline bool description_ends_id_in_none(const struct sender *sender)
{
    return sender->id.count && sender->id.list[sender->id.count - 1].kind == SOURCE_NONE;
}

static inline bool source_is_in_body(const struct source *source)
{
    return source->kind == SOURCE_JSON || source->kind == SOURCE_URLENCODED;
}
#endif
