/* record.h: an event as it is stored, in Redis, in the spool and in a backup: a head, then the
 * body. docs/internals/formats.md gives the format. */
#ifndef EVENT_RECORD_H
#define EVENT_RECORD_H
#include "base/buffer.h"
#include "config/config.h"
#include "handlers/identify.h"

/* In Redis, a body above the first size is separate from its record. See separate_body.h. */
enum {
    RECORD_INLINE_BODY_BYTES = 64 << 10,
    RECORD_PIECE_BYTES = 1 << 20,
    RECORD_GUARD_MARGIN_MS = 1000, /* a guard outlasts its id, as timestamps are whole seconds */
};

/* The slices are borrowed. */
struct record {
    struct slice endpoint, sender, id, type, content_type;
    struct slice headers; /* "Name: value\n" each, without signatures and credentials */
    struct slice query;   /* as it stood in the address, without the ? and without tokens */
    struct slice key;     /* a digest of the values that `key` names, or empty */
    struct slice body;    /* data is NULL where the body is separate and not loaded */
    uint64_t body_sum; /* taken at intake; 0 where it is not known, as in a record of version 1 */
    int64_t received_ms;
    struct digest id_digest, guard;
    int64_t dedup_ttl_ms;
    int64_t guard_ttl_ms;  /* 0 for no guard */
    bool is_body_separate; /* in the Redis that it was read from */
    bool ignored;          /* history, not work */
    bool erased;           /* only the digests are left, to keep blocking duplicates */
};

/* Describes an authentic request as an event of that endpoint. It borrows from every argument,
 * but of the request only the body. */
struct record record_of(const struct endpoint *endpoint, const struct request *request,
                        const struct identity *identity, struct slice headers, int64_t received_ms);
/* Makes it another endpoint's, with that one's lifetimes for its id and its guard. */
void record_move_to(struct record *record, const struct endpoint *endpoint, bool is_guarded);
/* What erasure leaves of it: enough to keep blocking the event's duplicates. */
struct record record_stub(const struct record *record);
/* Writes the headers for record_of. */
void record_add_headers(struct buffer *out, const struct verifier *verifier,
                        const struct request *request);

static inline bool record_has_large_body(const struct record *record)
{
    return record->body.bytes > RECORD_INLINE_BODY_BYTES;
}

size_t record_head_bytes(const struct record *record);
void record_add_head(struct buffer *out, const struct record *record);
/* The same, with a mark of whether the body is separate in Redis. */
void record_add_marked_head(struct buffer *out, const struct record *record, bool is_body_separate);
/* Reads a head and, if it follows, the body. The record borrows from bytes. Returns false if either
 * is damaged. */
bool record_decode(struct slice bytes, struct record *record);
/* Reads a head alone, whatever follows it. */
bool record_decode_head(struct slice bytes, struct record *record);
/* Whether those bytes are a record whose body is separate, but not large. */
bool record_has_copied_body(struct slice bytes);
/* For a separate body, once it is loaded. */
bool record_matches_body(const struct record *record, struct slice body);
#endif
