#include "handlers/formats/urlencoded.h"
#include "handlers/formats/codec.h"
#include <ctype.h>

bool urlencoded_is_likely(struct slice body)
{
    slice_take_prefix(&body, BYTE_ORDER_MARK);
    body = slice_trim(body);
    return body.bytes && !strchr("{[\"<\x1f", *body.data) && !slice_take_prefix(&body, "--");
}

bool urlencoded_next(struct slice *rest, struct pair *pair)
{
    while (rest->bytes) {
        pair->value = slice_take_until(rest, '&');
        if (pair->value.bytes) {
            pair->name = slice_take_until(&pair->value, '=');
            return true;
        }
    }
    return false;
}

/* Returns -1 at the end. */
static int take_byte(struct slice *encoded)
{
    if (encoded->bytes == 0)
        return -1;
    const char *at = encoded->data;
    bool is_escape = *at == '%' && encoded->bytes > 2 && (hex_digit(at[1]) | hex_digit(at[2])) >= 0;
    *encoded = slice_after(*encoded, is_escape ? 3 : 1);
    if (is_escape)
        return hex_digit(at[1]) * 16 + hex_digit(at[2]);
    return *at == '+' ? ' ' : (unsigned char)*at;
}

static bool decodes_to(struct slice encoded, const char *text)
{
    for (; *text; text++)
        if (take_byte(&encoded) != (unsigned char)*text)
            return false;
    return encoded.bytes == 0;
}

bool urlencoded_find(struct slice *rest, const char *name, struct slice *value)
{
    for (struct pair pair; urlencoded_next(rest, &pair);) {
        if (decodes_to(pair.name, name)) {
            *value = pair.value;
            return true;
        }
    }
    return false;
}

void urlencoded_decode(struct buffer *out, struct slice encoded)
{
    char *room = buffer_reserve(out, encoded.bytes);
    size_t bytes = 0;
    while (encoded.bytes)
        room[bytes++] = (char)take_byte(&encoded);
    buffer_commit(out, bytes);
}

int urlencoded_compare(struct slice a, struct slice b)
{
    int difference = 0;
    while (difference == 0 && (a.bytes || b.bytes))
        difference = take_byte(&a) - take_byte(&b);
    return difference;
}

static void encode(struct buffer *out, struct slice text)
{
    for (size_t i = 0; i < text.bytes; i++) {
        unsigned char byte = (unsigned char)text.data[i];
        if (isalnum(byte) || (byte && strchr("-._~", byte)))
            buffer_add(out, &byte, 1);
        else
            buffer_format(out, "%%%02X", byte);
    }
}

void urlencoded_put(struct buffer *pairs, const char *name, struct slice value)
{
    struct slice rest = buffer_slice(pairs), earlier;
    if (urlencoded_find(&rest, name, &earlier))
        return;
    buffer_add_text(pairs, pairs->bytes ? "&" : "");
    encode(pairs, slice_of(name));
    buffer_add_text(pairs, "=");
    encode(pairs, value);
}
