#include "handlers/reading.h"
#include "handlers/formats/sha256.h"
#include <stdlib.h>

void reading_start(struct reading *reading, const struct sender *sender,
                   const struct request *request)
{
    reading->sender = sender;
    reading->request = request;
    reading->scanned = false;
    reading->body_sha256 = (struct buffer){0};
}

void reading_release(struct reading *reading)
{
    for (size_t i = 0; reading->scanned && i < reading->sender->member_count; i++)
        free(reading->decoded[i]);
    buffer_release(&reading->body_sha256);
}

/* Like request_header, these count what they find and set text to the first. */

static size_t read_item(const struct reading *reading, const char *name, struct slice *text)
{
    const struct sources *headers = &reading->sender->signature_headers;
    struct slice entries = {0}, entry;
    for (size_t i = 0; i < headers->count && entries.bytes == 0; i++)
        request_header(reading->request, headers->list[i].name, &entries);
    size_t count = 0;
    while (slice_take_field(&entries, reading->sender->separator, &entry))
        if (slice_take_prefix(&entry, name) && slice_take_prefix(&entry, "=") && count++ == 0)
            *text = entry;
    return count;
}

static size_t read_member(struct reading *reading, size_t member, struct slice *text)
{
    const struct sender *sender = reading->sender;
    if (!reading->scanned) {
        json_find(reading->request->body, sender->members, sender->member_count, reading->members);
        for (size_t i = 0; i < sender->member_count; i++)
            reading->members[i] = json_text(reading->members[i], &reading->decoded[i]);
        reading->scanned = true;
    }
    *text = reading->members[member];
    return 1;
}

static size_t read_sha256(struct reading *reading, struct slice *text)
{
    if (reading->body_sha256.bytes == 0) {
        struct sha256 digest = sha256_of(&reading->request->body, 1);
        codec_encode(ENCODING_HEX, digest.bytes, sizeof digest.bytes, &reading->body_sha256);
    }
    *text = buffer_slice(&reading->body_sha256);
    return 1;
}

static size_t read_source(struct reading *reading, const struct source *source, struct slice *text)
{
    *text = slice_of("");
    switch (source->kind) {
    case SOURCE_HEADER:
        return request_header(reading->request, source->name, text);
    case SOURCE_JSON:
        return read_member(reading, source->member, text);
    case SOURCE_ITEM:
        return read_item(reading, source->name, text);
    case SOURCE_SHA256:
        return read_sha256(reading, text);
    }
    return 0;
}

void reading_value(struct reading *reading, const struct source *list, size_t count,
                   struct value *value)
{
    value->count = value->sources_asked = 0;
    value->repeated = false;
    bool whole = true;
    while (value->sources_asked < count) {
        const struct source *source = &list[value->sources_asked++];
        struct slice *part = &value->parts[value->count++];
        value->repeated |= read_source(reading, source, part) > 1;
        whole &= part->bytes > 0;
        if (source->joins_next)
            continue;
        if (whole)
            return;
        value->count = 0;
        whole = true;
    }
    value->parts[0] = slice_of("");
}

static const char *read_piece(struct reading *reading, const struct piece *piece,
                              struct slice *text)
{
    if (piece->kind == PIECE_TEXT || piece->kind == PIECE_BODY) {
        *text = piece->kind == PIECE_TEXT ? piece->text : reading->request->body;
        return NULL;
    }
    const struct sources *sources =
        piece->kind == PIECE_ID ? &reading->sender->id : &reading->sender->timestamp;
    struct value value;
    if (piece->kind == PIECE_SOURCE)
        reading_value(reading, &piece->source, 1, &value);
    else
        reading_value(reading, sources->list, sources->count, &value);
    *text = value.parts[0];
    if (value.repeated)
        return "a header that the signature covers is repeated";
    if (value.count == 0)
        return "a header that the signature covers is missing";
    if (piece->fence && memchr(text->data, piece->fence, text->bytes))
        return "a header that the signature covers holds the message's separator";
    return NULL;
}

const char *reading_message(struct reading *reading, struct message *message)
{
    const char *cause = NULL;
    const struct sender *sender = reading->sender;
    for (message->count = 0; message->count < sender->piece_count && !cause; message->count++)
        cause =
            read_piece(reading, &sender->message[message->count], &message->pieces[message->count]);
    return cause;
}

const char *reading_timestamp(struct reading *reading, int64_t *number)
{
    /* Any longer number counts as this one: far from today, yet safe to turn into milliseconds. */
    static const int64_t largest = INT64_MAX / 2000;
    struct value value;
    reading_value(reading, reading->sender->timestamp.list, reading->sender->timestamp.count,
                  &value);
    if (value.repeated)
        return "the timestamp is repeated";
    if (value.count == 0)
        return "the timestamp is missing";
    /* In {body}{timestamp}, the zeros that end a body could move, and leave the time as it was. */
    if (*value.parts[0].data == '0' && !message_is_fenced(reading->sender))
        return "the timestamp starts with a zero";
    *number = 0;
    for (size_t i = 0; i < value.parts[0].bytes; i++) {
        char digit = value.parts[0].data[i];
        if (digit < '0' || digit > '9')
            return "the timestamp is not digits";
        *number = *number * 10 + (digit - '0');
        if (*number > largest)
            *number = largest;
    }
    return NULL;
}
