#include "handlers/formats/codec.h"
#include "base/text.h"

/* A table, since the branches of a comparison cannot be predicted on a digest. */
const unsigned char hex_digits_plus_one[256] = {
    ['0'] = 1,  2,  3,  4,  5,  6,  7, 8, 9, 10, //
    ['A'] = 11, 12, 13, 14, 15, 16,              //
    ['a'] = 11, 12, 13, 14, 15, 16,
};

static size_t decode_hex(struct slice text, unsigned char *out, size_t room)
{
    if (text.bytes % 2 || text.bytes / 2 > room)
        return 0;
    for (size_t i = 0; i < text.bytes / 2; i++) {
        int high = hex_digit(text.data[2 * i]), low = hex_digit(text.data[2 * i + 1]);
        if ((high | low) < 0)
            return 0;
        out[i] = (unsigned char)(high << 4 | low);
    }
    return text.bytes / 2;
}

/* OpenSSL's decoder takes padding in the middle, and no text without it. */
static size_t decode_base64(struct slice text, unsigned char *out, size_t room, bool exact)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
    for (int pads = 0; pads < 2 && text.bytes % 4 != 1 && text.bytes; pads++)
        text.bytes -= text.data[text.bytes - 1] == '=';
    if (text.bytes % 4 == 1 || text.bytes * 3 / 4 > room)
        return 0;
    size_t bytes = 0;
    unsigned bits = 0, bit_count = 0;
    for (size_t i = 0; i < text.bytes; i++) {
        const char *digit = memchr(digits, text.data[i], sizeof digits - 1);
        if (!digit)
            return 0;
        bits = (bits & 0xff) << 6 | (unsigned)(digit - digits);
        bit_count += 6;
        if (bit_count >= 8) {
            bit_count -= 8;
            out[bytes++] = (unsigned char)(bits >> bit_count);
        }
    }
    return exact && bits % (1U << bit_count) ? 0 : bytes;
}

size_t codec_decode(enum encoding encoding, struct slice text, unsigned char *out, size_t room)
{
    return encoding == ENCODING_HEX ? decode_hex(text, out, room)
                                    : decode_base64(text, out, room, true);
}

size_t codec_decode_key(struct slice text, unsigned char *out, size_t room)
{
    return decode_base64(text, out, room, false);
}

void codec_encode(enum encoding encoding, const unsigned char *data, size_t bytes,
                  struct buffer *out)
{
    if (encoding == ENCODING_BASE64) {
        text_add_base64(out, (struct slice){(const char *)data, bytes});
        return;
    }
    char *next = buffer_reserve(out, 2 * bytes);
    for (size_t i = 0; i < bytes; i++) {
        *next++ = "0123456789abcdef"[data[i] >> 4];
        *next++ = "0123456789abcdef"[data[i] & 15];
    }
    buffer_commit(out, 2 * bytes);
}
