#include "event/record.h"
#include "base/memory.h"
#include "handlers/token.h"
#include <endian.h>
#include <xxhash.h>

enum {
    RECORD_VERSION = 2,
    FLAG_IGNORED = 1,
    FLAG_ERASED = 2,
    FLAG_SEPARATE = 4, /* a large body is, even without it */
    TEXTS = 8,
    VERSION_1_TEXTS = 6,
    LENGTH_GOES_ON = 0x80, /* in each byte of a length but the last */
    LENGTH_MOST_BYTES = 5,
};

/* Every version starts like this. Numbers are little-endian. */
struct __attribute__((packed)) start {
    uint8_t version, flags;
    uint64_t received_ms, dedup_ttl_ms, guard_ttl_ms;
    struct digest id_digest;
};

/* Each text follows behind its length. Then come the body's length, a checksum of all so far, and
 * the body. A length has seven bits in each byte, the lowest first. */
struct __attribute__((packed)) fixed_part {
    struct start start;
    uint64_t body_sum;
};

struct __attribute__((packed)) version_1_part {
    struct start start;
    struct digest guard;
    uint32_t lengths[VERSION_1_TEXTS + 1];
};

typedef uint32_t head_sum_t;

/* The guard is first, so that record.ids.lua finds it at a fixed place. */
#define TEXTS_OF(r, guard)                                                                         \
    {                                                                                              \
        guard, &(r)->endpoint, &(r)->sender, &(r)->id, &(r)->type, &(r)->headers, &(r)->query,     \
            &(r)->key                                                                              \
    }

static uint64_t body_sum_of(struct slice body)
{
    return XXH3_64bits(body.data, body.bytes);
}

static head_sum_t head_sum_of(const char *head, size_t bytes)
{
    return htole32((head_sum_t)XXH3_64bits(head, bytes));
}

static struct slice content_type_in(struct slice headers)
{
    static const char name[] = "Content-Type: ";
    while (headers.bytes) {
        struct slice line = slice_take_until(&headers, '\n');
        if (line.bytes >= strlen(name) && strncasecmp(line.data, name, strlen(name)) == 0)
            return slice_after(line, strlen(name));
    }
    return slice_of("");
}

struct record record_of(const struct endpoint *endpoint, const struct request *request,
                        const struct identity *identity, struct slice headers, int64_t received_ms)
{
    const struct verifier *verifier = &endpoint->verifier;
    struct record record = {
        .sender = slice_of(sender_name(verifier->sender)),
        .id = slice_of(identity->id),
        .type = slice_of(identity->type),
        .content_type = content_type_in(headers),
        .headers = headers,
        .body = request->body,
        .body_sum = body_sum_of(request->body),
        .received_ms = received_ms,
        .id_digest = identity_digest(slice_of(identity->id)),
        .guard = identity->guard,
    };
    record_move_to(&record, endpoint, identity->guarded);
    return record;
}

void record_move_to(struct record *record, const struct endpoint *endpoint, bool is_guarded)
{
    record->endpoint = slice_of(endpoint->name);
    record->dedup_ttl_ms = endpoint->dedup_ttl_ms;
    /* The guard outlasts the time window, since a replay may wait long in the spool. */
    record->guard_ttl_ms = is_guarded ? endpoint->dedup_ttl_ms + RECORD_GUARD_MARGIN_MS : 0;
}

struct record record_stub(const struct record *record)
{
    struct slice none = slice_of("");
    struct record stub = *record;
    stub.sender = stub.id = stub.type = stub.content_type = stub.headers = none;
    stub.query = stub.key = stub.body = none;
    stub.body_sum = 0;
    stub.erased = true;
    return stub;
}

void record_add_headers(struct buffer *out, const struct verifier *verifier,
                        const struct request *request)
{
    for (size_t i = 0; i < request->header_count; i++) {
        const struct header *header = &request->headers[i];
        if (token_is_secret_header(verifier->sender, header->name) ||
            token_is_in_header(verifier, header))
            continue;
        buffer_add_slice(out, header->name);
        buffer_add_text(out, ": ");
        buffer_add_slice(out, header->value);
        buffer_add_text(out, "\n");
    }
}

static struct slice guard_of(const struct record *record)
{
    return (struct slice){(const char *)record->guard.bytes,
                          record->guard_ttl_ms ? DIGEST_BYTES : 0};
}

static struct slice length_text(size_t length, char room[LENGTH_MOST_BYTES])
{
    size_t bytes = 0;
    for (; length >= LENGTH_GOES_ON; length /= LENGTH_GOES_ON)
        room[bytes++] = (char)(length % LENGTH_GOES_ON + LENGTH_GOES_ON);
    room[bytes++] = (char)length;
    return (struct slice){room, bytes};
}

size_t record_head_bytes(const struct record *record)
{
    struct slice guard = guard_of(record);
    const struct slice *texts[TEXTS] = TEXTS_OF(record, &guard);
    char room[LENGTH_MOST_BYTES];
    size_t bytes = sizeof(struct fixed_part) + sizeof(head_sum_t);
    for (size_t i = 0; i < TEXTS; i++)
        bytes += length_text(texts[i]->bytes, room).bytes + texts[i]->bytes;
    return bytes + length_text(record->body.bytes, room).bytes;
}

void record_add_marked_head(struct buffer *out, const struct record *record, bool is_body_separate)
{
    struct slice guard = guard_of(record);
    const struct slice *texts[TEXTS] = TEXTS_OF(record, &guard);
    struct fixed_part fixed = {
        .start.version = RECORD_VERSION,
        .start.flags =
            (uint8_t)((is_body_separate ? FLAG_SEPARATE : 0) |
                      (record->ignored ? FLAG_IGNORED : 0) | (record->erased ? FLAG_ERASED : 0)),
        .start.received_ms = htole64((uint64_t)record->received_ms),
        .start.dedup_ttl_ms = htole64((uint64_t)record->dedup_ttl_ms),
        .start.guard_ttl_ms = htole64((uint64_t)record->guard_ttl_ms),
        .start.id_digest = record->id_digest,
        .body_sum = htole64(record->body_sum || !record->body.data ? record->body_sum
                                                                   : body_sum_of(record->body)),
    };
    char room[LENGTH_MOST_BYTES];
    size_t start = out->bytes;
    buffer_add(out, &fixed, sizeof fixed);
    for (size_t i = 0; i < TEXTS; i++) {
        buffer_add_slice(out, length_text(texts[i]->bytes, room));
        buffer_add_slice(out, *texts[i]);
    }
    buffer_add_slice(out, length_text(record->body.bytes, room));
    head_sum_t sum = head_sum_of(out->data + start, out->bytes - start);
    buffer_add(out, &sum, sizeof sum);
}

void record_add_head(struct buffer *out, const struct record *record)
{
    record_add_marked_head(out, record, false);
}

/* Each take_ function takes its part off the front of rest, and fails if that is too short. */
static bool take_text(struct slice *rest, size_t bytes, struct slice *text)
{
    if (bytes > rest->bytes)
        return false;
    *text = (struct slice){rest->data, bytes};
    *rest = slice_after(*rest, bytes);
    return true;
}

static bool take_copy(struct slice *rest, void *copy, size_t bytes)
{
    struct slice taken;
    return take_text(rest, bytes, &taken) && memcpy(copy, taken.data, bytes);
}

static bool take_length(struct slice *rest, size_t *length)
{
    uint8_t byte = LENGTH_GOES_ON;
    *length = 0;
    for (size_t i = 0; i < LENGTH_MOST_BYTES && byte >= LENGTH_GOES_ON && take_copy(rest, &byte, 1);
         i++)
        *length |= (size_t)(byte % LENGTH_GOES_ON) << (7 * i);
    return byte < LENGTH_GOES_ON;
}

static bool take_head(struct slice *rest, struct record *record)
{
    const char *head = rest->data;
    struct fixed_part fixed;
    struct slice guard, *texts[TEXTS] = TEXTS_OF(record, &guard);
    if (!take_copy(rest, &fixed, sizeof fixed))
        return false;
    for (size_t i = 0, length; i < TEXTS; i++)
        if (!take_length(rest, &length) || !take_text(rest, length, texts[i]))
            return false;
    if (!take_length(rest, &record->body.bytes))
        return false;
    record->body_sum = le64toh(fixed.body_sum);
    record->content_type = content_type_in(record->headers);
    take_copy(&guard, &record->guard, sizeof record->guard);

    head_sum_t stored, sum = head_sum_of(head, (size_t)(rest->data - head));
    return take_copy(rest, &stored, sizeof stored) && stored == sum;
}

static bool take_version_1_head(struct slice *rest, struct record *record)
{
    struct version_1_part fixed;
    struct slice *texts[VERSION_1_TEXTS] = {&record->endpoint,     &record->sender,
                                            &record->id,           &record->type,
                                            &record->content_type, &record->headers};
    if (!take_copy(rest, &fixed, sizeof fixed))
        return false;
    for (size_t i = 0; i < VERSION_1_TEXTS; i++)
        if (!take_text(rest, le32toh(fixed.lengths[i]), texts[i]))
            return false;
    record->body.bytes = le32toh(fixed.lengths[VERSION_1_TEXTS]);
    record->guard = fixed.guard;
    record->query = record->key = slice_of("");
    return true;
}

bool record_matches_body(const struct record *record, struct slice body)
{
    return body.bytes == record->body.bytes &&
           (!record->body_sum || record->body_sum == body_sum_of(body));
}

static bool take_any_head(struct slice *rest, struct record *record)
{
    struct start start;
    if (!take_copy(&(struct slice){rest->data, rest->bytes}, &start, sizeof start))
        return false;
    *record = (struct record){
        .received_ms = (int64_t)le64toh(start.received_ms),
        .dedup_ttl_ms = (int64_t)le64toh(start.dedup_ttl_ms),
        .guard_ttl_ms = (int64_t)le64toh(start.guard_ttl_ms),
        .id_digest = start.id_digest,
        .ignored = start.flags & FLAG_IGNORED,
        .erased = start.flags & FLAG_ERASED,
        .is_body_separate = start.flags & FLAG_SEPARATE,
    };
    return start.version == 1 ? take_version_1_head(rest, record)
                              : start.version == RECORD_VERSION && take_head(rest, record);
}

bool record_decode_head(struct slice bytes, struct record *record)
{
    return take_any_head(&bytes, record);
}

bool record_decode(struct slice bytes, struct record *record)
{
    if (!take_any_head(&bytes, record))
        return false;
    record->is_body_separate |= record_has_large_body(record);
    if (bytes.bytes == 0 && record->is_body_separate)
        return true;
    record->body.data = bytes.data;
    return record_matches_body(record, bytes);
}

bool record_has_copied_body(struct slice bytes)
{
    struct record record;
    return bytes.bytes > sizeof(struct start) &&
           bytes.data[offsetof(struct start, flags)] & FLAG_SEPARATE &&
           record_decode_head(bytes, &record) && !record_has_large_body(&record);
}
