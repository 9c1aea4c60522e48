/* codec.h: digests and keys as text. */
#ifndef HANDLERS_FORMATS_CODEC_H
#define HANDLERS_FORMATS_CODEC_H
#include "base/buffer.h"

enum encoding {
    ENCODING_HEX,
    ENCODING_BASE64,
};

extern const unsigned char hex_digits_plus_one[256];

static inline int hex_digit(char c) /* or -1 */
{
    return hex_digits_plus_one[(unsigned char)c] - 1;
}

/* Reads hex in either case, or base64 with or without padding. Returns how many bytes it wrote, or
 * 0 for text that is malformed or needs more room. */
size_t codec_decode(enum encoding encoding, struct slice text, unsigned char *out, size_t room);
/* Base64 as senders' libraries read a key: spare bits in its last digit are no fault. */
size_t codec_decode_key(struct slice text, unsigned char *out, size_t room);
void codec_encode(enum encoding encoding, const unsigned char *data, size_t bytes,
                  struct buffer *out);
#endif
