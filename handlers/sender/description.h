/* description.h: the inside of a sender, for the engine alone. */
#ifndef HANDLERS_SENDER_DESCRIPTION_H
#define HANDLERS_SENDER_DESCRIPTION_H
#include "base/error.h"
#include "handlers/formats/codec.h"
#include "handlers/formats/json.h"
#include "handlers/sender/setting.h"
#include <stdint.h>

enum {
    MAX_SOURCES = 8,   /* in one setting */
    MAX_PIECES = 16,   /* in a message */
    MAX_SETTINGS = 24, /* in a description */
};

enum source_kind {
    SOURCE_HEADER,
    SOURCE_JSON,
    SOURCE_ITEM,
    SOURCE_SHA256,
};

struct source {
    enum source_kind kind;
    const char *name;
    size_t member;   /* of a json source: its place in the sender's members */
    bool joins_next; /* written with a + after it */
};

/* Alternatives, of which the first one present wins. Each is a source, or several joined. */
struct sources {
    struct source list[MAX_SOURCES];
    size_t count;
};

enum piece_kind {
    PIECE_TEXT,
    PIECE_BODY,
    PIECE_TIMESTAMP,
    PIECE_ID,
    PIECE_SOURCE,
};

struct piece {
    enum piece_kind kind;
    struct slice text;
    struct source source;
    char fence; /* parts a value from the body's side of the message; 0 if nothing does */
};

enum key_form {
    KEY_TEXT,
    KEY_BASE64,
};

enum replay_guard {
    GUARD_WITH_TIMESTAMP,
    GUARD_ON,
    GUARD_OFF,
};

enum handshake_kind {
    HANDSHAKE_NONE,
    HANDSHAKE_SLACK,
    HANDSHAKE_ZOOM,
    HANDSHAKE_WOOCOMMERCE,
};

struct sender {
    char *name;
    bool is_builtin;
    struct sender_setting settings[MAX_SETTINGS]; /* as given */
    size_t setting_count;
    char *texts; /* holds all other text */

    struct sources signature_headers;
    int separator; /* or 0 */
    const char *prefix;
    enum encoding encoding;
    enum algorithm algorithm;
    struct piece message[MAX_PIECES];
    size_t piece_count;

    enum key_form key;
    const char *secret_form, *secret_pattern, *wrong_secret_pattern; /* or NULL */

    struct sources timestamp, id, type;
    int timestamp_unit_ms;
    const char *members[JSON_MAX_PATHS]; /* every json source, for one pass over the body */
    size_t member_count;

    enum replay_guard replay_guard;
    enum handshake_kind handshake;
    int64_t tolerance_ms, dedup_ttl_ms;
};

/* These cut text up and keep pointers into it. */
int sources_parse(struct sender *sender, char *text, struct sources *sources, struct error *err);
int message_parse(struct sender *sender, char *text, struct error *err);
bool is_header_name(const char *text);

/* Reports the settings that do not fit together. */
bool description_fits(const struct sender *sender, sender_fault_fn *fault, void *context);

bool message_has(const struct sender *sender, enum piece_kind kind);
/* Otherwise two values touch, and bytes can move from one to the other under one signature. */
bool message_is_fenced(const struct sender *sender);
/* Can nobody without the secret change the values of these sources? */
bool sources_are_signed(const struct sender *sender, const struct source *list, size_t count);
/* The same for the id, when its first count sources had a say in it. */
bool id_is_signed(const struct sender *sender, size_t count);
#endif
