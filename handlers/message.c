#include "handlers/message.h"
#include "handlers/formats/rfc3339.h"
#include "handlers/formats/sha256.h"
#include "handlers/formats/urlencoded.h"
#include <stdlib.h>

enum {
    MAX_PARAMS = 10000 /* they are sorted before anything is known of who sent them */
};

const char message_digest_parameter[] = "bodySHA256";

/* Adds the address without its port, or with the scheme's usual port if it has none. */
static void add_with_other_port(struct buffer *out, const char *url, size_t bytes)
{
    const char *scheme_end = strstr(url, "://"), *host = scheme_end ? scheme_end + 3 : url;
    const char *path = host + strcspn(host, "/?#"), *port = path;
    while (port > host && port[-1] >= '0' && port[-1] <= '9')
        port--;
    bool has_port = port > host && port[-1] == ':';
    buffer_add(out, url, (size_t)((has_port ? port - 1 : path) - url));
    if (!has_port)
        buffer_add_text(out, strncasecmp(url, "https:", strlen("https:")) == 0 ? ":443" : ":80");
    if (path < url + bytes)
        buffer_add(out, path, (size_t)(url + bytes - path));
}

/* Writes out the punctuation that an address may hold either way. */
static void unescape_punctuation(struct buffer *url)
{
    size_t kept = 0;
    for (const char *at = url->data; at < url->data + url->bytes; at++) {
        char byte = *at;
        unsigned char escaped;
        if (byte == '%' && at + 2 < url->data + url->bytes &&
            codec_decode(ENCODING_HEX, (struct slice){at + 1, 2}, &escaped, 1) && escaped &&
            strchr(":/?@!$'()*,;", escaped)) {
            byte = (char)escaped;
            at += 2;
        }
        url->data[kept++] = byte;
    }
    url->bytes = kept;
}

static const char *read_url(struct buffer *url, const struct verifier *verifier, struct slice query,
                            bool as_variant)
{
    if (!verifier->public_url)
        return "the sender signs the address, and the endpoint has no public_url";
    enum url_variant variant = as_variant ? verifier->sender->url_variant : URL_VARIANT_NONE;
    size_t bytes = strcspn(verifier->public_url, "?#");
    if (variant == URL_VARIANT_PORT)
        add_with_other_port(url, verifier->public_url, bytes);
    else
        buffer_add(url, verifier->public_url, bytes);
    buffer_add_text(url, query.bytes ? "?" : "");
    buffer_add_slice(url, query);
    if (variant == URL_VARIANT_UNESCAPED)
        unescape_punctuation(url);
    return NULL;
}

static int by_name_and_value(const void *first, const void *second)
{
    const struct pair *a = first, *b = second;
    int order = urlencoded_compare(a->name, b->name);
    return order ? order : urlencoded_compare(a->value, b->value);
}

static const char *check_digest(struct slice hex, struct slice body)
{
    struct sha256 named, digest = sha256_of(&body, 1);
    bool matches = codec_decode(ENCODING_HEX, hex, named.bytes, SHA256_BYTES) == SHA256_BYTES &&
                   memcmp(&named, &digest, sizeof digest) == 0;
    return matches ? NULL : "the body does not match the digest in the address";
}

static const char *read_params(struct buffer *params, const struct sender *sender,
                               const struct request *request)
{
    struct slice query = request->query, body = request->body, digest;
    if (sender_signs_url(sender) && urlencoded_find(&query, message_digest_parameter, &digest))
        return check_digest(digest, body);
    struct buffer list = {0};
    size_t count = 0;
    for (struct pair pair; count <= MAX_PARAMS && urlencoded_next(&body, &pair); count++)
        buffer_add(&list, &pair, sizeof pair);
    struct pair *pairs = (void *)list.data;
    if (pairs && count <= MAX_PARAMS) {
        qsort(pairs, count, sizeof *pairs, by_name_and_value);
        for (size_t i = 0; i < count; i++) {
            if (i > 0 && by_name_and_value(&pairs[i - 1], &pairs[i]) == 0)
                continue;
            urlencoded_decode(params, pairs[i].name);
            urlencoded_decode(params, pairs[i].value);
        }
    }
    buffer_release(&list);
    return count > MAX_PARAMS ? "the body has more than 10000 fields" : NULL;
}

static const char *read_value(struct reading *reading, const struct piece *piece,
                              struct slice *text)
{
    const struct sender *sender = reading->sender;
    const struct sources *sources = piece->kind == PIECE_ID ? &sender->id : &sender->timestamp;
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
    /* Such a time holds dots and colons, but its own form says where it ends. */
    bool is_time =
        piece->kind == PIECE_TIMESTAMP ||
        (piece->kind == PIECE_SOURCE && source_equal(&piece->source, sender->timestamp.list));
    if (is_time && sender->timestamp_unit == TIMESTAMP_RFC3339 &&
        rfc3339_parse(*text, &(int64_t){0}))
        return NULL;
    if (piece->fence && memchr(text->data, piece->fence, text->bytes))
        return "a header that the signature covers holds the message's separator";
    return NULL;
}

const char *message_read(struct message *message, const struct verifier *verifier,
                         const struct request *request, bool as_variant)
{
    const struct sender *sender = verifier->sender;
    const char *cause = NULL;
    message->url = message->params = (struct buffer){0};
    reading_start(&message->reading, sender, NULL, request, 0);
    for (message->count = 0; message->count < sender->piece_count && !cause; message->count++) {
        const struct piece *piece = &sender->message[message->count];
        struct slice *text = &message->pieces[message->count];
        if (piece->kind == PIECE_TEXT) {
            *text = piece->text;
        } else if (piece->kind == PIECE_BODY) {
            *text = request->body;
        } else if (piece->kind == PIECE_PARAMS) {
            cause = read_params(&message->params, sender, request);
            *text = buffer_slice(&message->params);
        } else if (piece->kind == PIECE_URL) {
            if (!message->url.data)
                cause = read_url(&message->url, verifier, request->query, as_variant);
            *text = buffer_slice(&message->url);
        } else {
            cause = read_value(&message->reading, piece, text);
        }
    }
    return cause;
}

void message_release(struct message *message)
{
    reading_release(&message->reading);
    buffer_release(&message->url);
    buffer_release(&message->params);
}

const char *message_timestamp(struct reading *reading, int64_t *number)
{
    /* Any longer number counts as this one: far from today, yet safe to turn into milliseconds. */
    static const int64_t largest = INT64_MAX / 2000;
    const struct sender *sender = reading->sender;
    struct value value;
    reading_value(reading, sender->timestamp.list, sender->timestamp.count, &value);
    if (value.repeated)
        return "the timestamp is repeated";
    if (value.count == 0)
        return "the timestamp is missing";
    if (sender->timestamp_unit == TIMESTAMP_RFC3339)
        return rfc3339_parse(value.parts[0], number) ? NULL : "the timestamp is not RFC 3339";
    /* In {body}{timestamp}, the zeros that end a body could move, and leave the time as it was. */
    if (*value.parts[0].data == '0' && !description_is_fenced(sender))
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
