#include "handlers/identify.h"
#include "base/memory.h"
#include "base/text.h"
#include "handlers/formats/sha256.h"
#include "handlers/reading.h"

/* A value that cannot stand for itself becomes its readable start, this mark and its digest. */
static const char stand_in_mark[] = "~sha256:";

enum {
    STAND_IN_START_BYTES = 128,
    STAND_IN_END_BYTES = sizeof stand_in_mark - 1 + (size_t)2 * SHA256_BYTES,
};

static bool stands_for_itself(struct slice text)
{
    /* One that looks like a stand-in gets a stand-in too, or the two could meet. */
    bool looks_like_one =
        text.bytes >= STAND_IN_END_BYTES && memcmp(text.data + text.bytes - STAND_IN_END_BYTES,
                                                   stand_in_mark, sizeof stand_in_mark - 1) == 0;
    return text.bytes <= IDENTITY_MAX_BYTES && !looks_like_one &&
           !memchr(text.data, '\0', text.bytes) && text_is_utf8(text);
}

static char *stand_in(struct slice joined, const struct value *value)
{
    struct sha256 digests[MAX_SOURCES];
    for (size_t i = 0; i < value->count; i++)
        digests[i] = sha256_of(&value->parts[i], 1);
    struct slice all = {(const char *)digests, value->count * sizeof *digests};
    struct sha256 digest = value->count == 1 ? digests[0] : sha256_of(&all, 1);
    struct buffer out = {0};
    if (joined.bytes > STAND_IN_START_BYTES)
        joined.bytes = STAND_IN_START_BYTES;
    text_add_visible(&out, joined, "");
    buffer_add_text(&out, stand_in_mark);
    codec_encode(ENCODING_HEX, digest.bytes, sizeof digest.bytes, &out);
    return out.data;
}

/* Joined, "a" + "b.c" would be the same id as "a.b" + "c". */
static bool joins_clearly(const struct value *value)
{
    for (size_t i = 1; i < value->count; i++)
        if (memchr(value->parts[i].data, '.', value->parts[i].bytes))
            return false;
    return true;
}

static char *text_of(const struct value *value, bool clear)
{
    struct buffer joined = {0};
    buffer_add_slice(&joined, value->parts[0]);
    for (size_t i = 1; i < value->count; i++) {
        buffer_add_text(&joined, ".");
        buffer_add_slice(&joined, value->parts[i]);
    }
    if (clear && stands_for_itself(buffer_slice(&joined)))
        return joined.data;
    char *text = stand_in(buffer_slice(&joined), value);
    buffer_release(&joined);
    return text;
}

static struct digest digest_of(const struct slice *pieces, size_t count)
{
    struct digest digest;
    struct sha256 whole = sha256_of(pieces, count);
    memcpy(digest.bytes, whole.bytes, sizeof digest.bytes);
    return digest;
}

/* A source that was asked and found absent counts too: whoever replays can add that header, or may
 * be the one who removed it. */
static bool needs_guard(const struct sender *sender, size_t sources_asked)
{
    bool wanted = sender->replay_guard == GUARD_ON ||
                  (sender->replay_guard == GUARD_WITH_TIMESTAMP && sender_has_timestamp(sender));
    return wanted && !id_is_signed(sender, sources_asked);
}

void identify(const struct sender *sender, const struct request *request, struct identity *identity)
{
    struct reading reading;
    struct value value;
    struct message message;
    reading_start(&reading, sender, request);
    *identity = (struct identity){0};

    reading_value(&reading, sender->id.list, sender->id.count, &value);
    identity->guarded =
        needs_guard(sender, value.sources_asked) && !reading_message(&reading, &message);
    if (identity->guarded)
        identity->guard = digest_of(message.pieces, message.count);
    if (value.count == 0)
        reading_value(&reading, &(struct source){.kind = SOURCE_SHA256}, 1, &value);
    identity->id = text_of(&value, joins_clearly(&value));

    reading_value(&reading, sender->type.list, sender->type.count, &value);
    identity->type = text_of(&value, true);
    reading_release(&reading);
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
