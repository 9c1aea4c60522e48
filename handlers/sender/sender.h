/* sender.h: a description of how one sender signs and names its events. Immutable once built. */
#ifndef HANDLERS_SENDER_SENDER_H
#define HANDLERS_SENDER_SENDER_H
#include "handlers/sender/setting.h"
#include "handlers/source/source.h"

struct sender;

enum {
    SENDER_USUAL_TOLERANCE_MS = 300 * 1000
};

/* Copies what it needs. Returns NULL after reporting every fault. */
struct sender *sender_new(const char *name, const struct sender_setting *given, size_t count,
                          sender_fault_fn *fault, void *context);
/* A new copy of the built-in sender of that name, in any letter case, or NULL. */
struct sender *sender_new_builtin(const char *name);
void sender_free(struct sender *sender); /* accepts NULL */

/* Both return NULL past the last. */
const char *sender_builtin_name(size_t index);
const char *sender_setting_name(size_t index);

bool sender_setting_repeats(const char *name);

const char *sender_name(const struct sender *sender);
const struct sender_setting *sender_setting(const struct sender *sender,
                                            size_t index); /* or NULL */
bool sender_is_builtin(const struct sender *sender);
bool sender_has_timestamp(const struct sender *sender);
bool sender_is_signature_header(const struct sender *sender, struct slice name);
bool sender_uses_token(const struct sender *sender);
bool sender_may_lack_id(const struct sender *sender); /* its id ends in none */
enum reply_style sender_reply_style(const struct sender *sender);
bool sender_has_forms(const struct sender *sender);
bool sender_is_form_type(const struct sender *sender, const char *type);

/* For `check`. */
bool sender_signs_url(const struct sender *sender); /* so an endpoint needs public_url */
bool sender_needs_verify_token(const struct sender *sender);
/* The event types that it is known to have, split by spaces, or NULL. "..." stands for others. */
const char *sender_types(const struct sender *sender);
/* False if, as far as we know, none of its types matches this shell pattern. */
bool sender_may_send(const struct sender *sender, const char *pattern);
/* Fails for a source that none of its requests can have. */
int sender_check_source(const struct sender *sender, const struct source *source,
                        struct error *err);
const char *sender_doubt(const struct sender *sender); /* a static warning, or NULL */

/* The defaults for its endpoints. */
int64_t sender_tolerance_ms(const struct sender *sender);
int64_t sender_dedup_ttl_ms(const struct sender *sender);
#endif
