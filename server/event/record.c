#include "event/record.h"
#include "base/memory.h"
#include <endian.h>

enum {
    RECORD_VERSION = 1,
    FLAG_IGNORED = 1,
    FLAG_ERASED = 2,
    TEXTS = 6,
    GUARD_MARGIN_MS = 1000, /* timestamps are whole seconds */
};

/* Numbers are little-endian. The texts follow, in the order of TEXTS_OF. */
struct __attribute__((packed)) fixed_part {
    uint8_t version, flags;
    uint64_t received_ms, dedup_ttl_ms, guard_ttl_ms;
    struct digest id_digest, guard;
    uint32_t text_bytes[TEXTS];
    uint32_t body_bytes;
};

#define TEXTS_OF(r)                                                                                \
    {                                                                                              \
        &(r)->endpoint, &(r)->sender, &(r)->id, &(r)->type, &(r)->content_type, &(r)->headers      \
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
        .endpoint = slice_of(endpoint->name),
        .sender = slice_of(sender_name(verifier->sender)),
        .id = slice_of(identity->id),
        .type = slice_of(identity->type),
        .content_type = content_type_in(headers),
        .headers = headers,
        .body = request->body,
        .received_ms = received_ms,
        .id_digest = identity_digest(slice_of(identity->id)),
        .dedup_ttl_ms = endpoint->dedup_ttl_ms,
    };
    if (identity->guarded) {
        record.guard = identity->guard;
        /* The guard outlasts the time window, since a replay may wait long in the spool. */
        record.guard_ttl_ms = endpoint->dedup_ttl_ms + GUARD_MARGIN_MS;
    }
    return record;
}

static bool ends_in(struct slice name, const char *ending)
{
    size_t bytes = strlen(ending);
    /* This runs for every header, so the dash is compared first: it rules out most names. */
    return name.bytes >= bytes && name.data[name.bytes - bytes] == *ending &&
           slice_is_any_case(slice_after(name, name.bytes - bytes), ending);
}

bool record_is_credential(struct slice header_name)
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
static bool is_signature(const struct sender *sender, struct slice name)
{
    return sender_is_signature_header(sender, name) || ends_in(name, "-signature") ||
           ends_in(name, "-signature-256");
}

void record_add_headers(struct buffer *out, const struct sender *sender,
                        const struct request *request)
{
    for (size_t i = 0; i < request->header_count; i++) {
        const struct header *header = &request->headers[i];
        if (record_is_credential(header->name) || is_signature(sender, header->name))
            continue;
        buffer_add_slice(out, header->name);
        buffer_add_text(out, ": ");
        buffer_add_slice(out, header->value);
        buffer_add_text(out, "\n");
    }
}

size_t record_head_bytes(const struct record *record)
{
    const struct slice *texts[TEXTS] = TEXTS_OF(record);
    size_t bytes = sizeof(struct fixed_part);
    for (size_t i = 0; i < TEXTS; i++)
        bytes += texts[i]->bytes;
    return bytes;
}

size_t record_inline_bytes(const struct record *record)
{
    return record_head_bytes(record) + (record_has_large_body(record) ? 0 : record->body.bytes);
}

void record_add_head(struct buffer *out, const struct record *record)
{
    const struct slice *texts[TEXTS] = TEXTS_OF(record);
    struct fixed_part fixed = {
        .version = RECORD_VERSION,
        .flags =
            (uint8_t)((record->ignored ? FLAG_IGNORED : 0) | (record->erased ? FLAG_ERASED : 0)),
        .received_ms = htole64((uint64_t)record->received_ms),
        .dedup_ttl_ms = htole64((uint64_t)record->dedup_ttl_ms),
        .guard_ttl_ms = htole64((uint64_t)record->guard_ttl_ms),
        .id_digest = record->id_digest,
        .guard = record->guard,
        .body_bytes = htole32((uint32_t)record->body.bytes),
    };
    for (size_t i = 0; i < TEXTS; i++)
        fixed.text_bytes[i] = htole32((uint32_t)texts[i]->bytes);
    buffer_add(out, &fixed, sizeof fixed);
    for (size_t i = 0; i < TEXTS; i++)
        buffer_add_slice(out, *texts[i]);
}

bool record_decode(struct slice bytes, struct record *record)
{
    struct fixed_part fixed;
    if (bytes.bytes < sizeof fixed)
        return false;
    memcpy(&fixed, bytes.data, sizeof fixed);
    *record = (struct record){
        .received_ms = (int64_t)le64toh(fixed.received_ms),
        .dedup_ttl_ms = (int64_t)le64toh(fixed.dedup_ttl_ms),
        .guard_ttl_ms = (int64_t)le64toh(fixed.guard_ttl_ms),
        .id_digest = fixed.id_digest,
        .guard = fixed.guard,
        .ignored = fixed.flags & FLAG_IGNORED,
        .erased = fixed.flags & FLAG_ERASED,
        .body.bytes = le32toh(fixed.body_bytes),
    };

    struct slice *texts[TEXTS] = TEXTS_OF(record);
    size_t offset = sizeof fixed;
    for (size_t i = 0; i < TEXTS; i++) {
        *texts[i] = (struct slice){bytes.data + offset, le32toh(fixed.text_bytes[i])};
        if (texts[i]->bytes > bytes.bytes - offset)
            return false;
        offset += texts[i]->bytes;
    }
    if (bytes.bytes - offset == record->body.bytes)
        record->body.data = bytes.data + offset;
    return fixed.version == RECORD_VERSION && (record->body.data || offset == bytes.bytes);
}
