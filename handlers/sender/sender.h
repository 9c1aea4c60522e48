/* sender.h: a description of how one sender signs and names its events. Immutable once built. */
#ifndef HANDLERS_SENDER_SENDER_H
#define HANDLERS_SENDER_SENDER_H
#include "base/slice.h"
#include "handlers/sender/setting.h"
#include <stdint.h>

struct sender;

/* Copies what it needs. Returns NULL after reporting every fault. */
struct sender *sender_new(const char *name, const struct sender_setting *given, size_t count,
                          sender_fault_fn *fault, void *context);
/* A new copy of the built-in sender of that name, in any letter case, or NULL. */
struct sender *sender_new_builtin(const char *name);
void sender_free(struct sender *sender); /* accepts NULL */

/* Both return NULL past the last. */
const char *sender_builtin_name(size_t index);
const char *sender_setting_name(size_t index);

const char *sender_name(const struct sender *sender);
const struct sender_setting *sender_setting(const struct sender *sender,
                                            size_t index); /* or NULL */
bool sender_is_builtin(const struct sender *sender);
bool sender_has_timestamp(const struct sender *sender);
bool sender_is_signature_header(const struct sender *sender, struct slice name);

/* The defaults for its endpoints. */
int64_t sender_tolerance_ms(const struct sender *sender);
int64_t sender_dedup_ttl_ms(const struct sender *sender);
#endif
