#include "handlers/identify.h"
#include "handlers/formats/sha256.h"
#include "handlers/message.h"
#include <stdlib.h>

static struct digest digest_of(const struct slice *pieces, size_t count)
{
    struct digest digest;
    struct sha256 whole = sha256_of(pieces, count);
    memcpy(digest.bytes, whole.bytes, sizeof digest.bytes);
    return digest;
}

static bool needs_guard(const struct sender *sender, bool is_id_signed)
{
    if (sender_uses_token(sender))
        return false; /* whoever can replay a token can send anything */
    if (!description_is_fenced(sender))
        return true; /* moving bytes between the message's parts could change any id */
    bool wanted = sender->replay_guard == GUARD_ON ||
                  (sender->replay_guard == GUARD_WITH_TIMESTAMP && sender_has_timestamp(sender));
    return wanted && !is_id_signed;
}

bool identify_replay_can_change(const struct sender *sender, const struct source *list,
                                size_t count)
{
    bool is_id_signed = description_signs_id(sender, sender->id.count);
    bool is_recognised =
        needs_guard(sender, is_id_signed) || (!sender_uses_token(sender) && is_id_signed);
    return is_recognised && !description_signs_sources(sender, list, count);
}

bool identify_replay_can_change_type(const struct sender *sender)
{
    return identify_replay_can_change(sender, sender->type.list, sender->type.count);
}

static bool read_guard(const struct verifier *verifier, const struct request *request,
                       struct digest *guard)
{
    /* Addresses that pass under one signature have one variant. */
    struct message message;
    bool is_whole = !message_read(&message, verifier, request, true);
    if (is_whole)
        *guard = digest_of(message.pieces, message.count);
    message_release(&message);
    return is_whole;
}

static char *new_id(uint64_t arrival)
{
    struct digest digest = digest_of(&(struct slice){(const char *)&arrival, sizeof arrival}, 1);
    struct buffer hex = {0};
    codec_encode(ENCODING_HEX, digest.bytes, sizeof digest.bytes, &hex);
    return hex.data;
}

static bool lacks_what_id_needs(struct reading *reading)
{
    const struct sources *needs = &reading->sender->id_needs;
    struct value value;
    reading_value(reading, needs->list, needs->count, &value);
    return needs->count && value.count == 0;
}

void identify(const struct verifier *verifier, struct reading *reading, struct identity *identity)
{
    static const struct source body_digest = {.kind = SOURCE_SHA256};
    const struct sender *sender = verifier->sender;
    const struct sources *id = &sender->id;
    struct value value;
    *identity = (struct identity){0};

    reading_value(reading, id->list, id->count, &value);
    identity->is_new =
        (value.count == 0 && description_ends_id_in_none(sender)) || lacks_what_id_needs(reading);
    /* A source that was asked and found absent counts too: whoever replays can add that header, or
     * may be the one who removed it. */
    bool is_id_signed = !identity->is_new && description_signs_id(sender, value.sources_asked);
    identity->guarded = needs_guard(sender, is_id_signed) &&
                        read_guard(verifier, reading->request, &identity->guard);
    if (value.count == 0 && !identity->is_new)
        reading_value(reading, &body_digest, 1, &value);
    identity->id = identity->is_new ? new_id(reading->request->arrival) : value_unique_text(&value);

    reading_value(reading, sender->type.list, sender->type.count, &value);
    identity->type = value_text(&value);
}

void identity_release(struct identity *identity)
{
    free(identity->id);
    free(identity->type);
    *identity = (struct identity){0};
}

struct digest identity_digest(struct slice id)
{
    return digest_of(&id, 1);
}
