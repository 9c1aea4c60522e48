#include "handlers/source/value.h"
#include "base/text.h"
#include "handlers/formats/codec.h"
#include "handlers/formats/sha256.h"
#include <sys/param.h>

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
    return text.bytes <= VALUE_MAX_BYTES && !looks_like_one &&
           !memchr(text.data, '\0', text.bytes) && text_is_utf8(text);
}

static struct buffer join(const struct value *value)
{
    struct buffer joined = {0};
    buffer_add_slice(&joined, value->parts[0]);
    for (size_t i = 1; i < value->count; i++) {
        buffer_add_text(&joined, ".");
        buffer_add_slice(&joined, value->parts[i]);
    }
    return joined;
}

char *value_stand_in(const struct value *value)
{
    struct sha256 digests[MAX_SOURCES];
    for (size_t i = 0; i < value->count; i++)
        digests[i] = sha256_of(&value->parts[i], 1);
    struct slice all = {(const char *)digests, value->count * sizeof *digests};
    struct sha256 digest = value->count == 1 ? digests[0] : sha256_of(&all, 1);
    struct buffer joined = join(value), out = {0};
    text_add_visible(&out, (struct slice){joined.data, MIN(joined.bytes, STAND_IN_START_BYTES)},
                     "");
    buffer_add_text(&out, stand_in_mark);
    codec_encode(ENCODING_HEX, digest.bytes, sizeof digest.bytes, &out);
    buffer_release(&joined);
    return out.data;
}

char *value_text(const struct value *value)
{
    struct buffer joined = join(value);
    if (stands_for_itself(buffer_slice(&joined)))
        return joined.data;
    buffer_release(&joined);
    return value_stand_in(value);
}

char *value_unique_text(const struct value *value)
{
    for (size_t i = 1; i < value->count; i++)
        if (memchr(value->parts[i].data, '.', value->parts[i].bytes))
            return value_stand_in(value);
    return value_text(value);
}
