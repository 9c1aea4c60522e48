/* compression.h: gzip and deflate. They are recognised from the bytes, because nobody signs
 * Content-Encoding. */
#ifndef HANDLERS_FORMATS_COMPRESSION_H
#define HANDLERS_FORMATS_COMPRESSION_H
#include "base/buffer.h"

/* A look at the first bytes, which some plain texts pass too. */
bool compression_is_likely(struct slice body);

/* "gzip" or "deflate", as Content-Encoding says it, or "" for a body that is neither. It decodes
 * only the start of the body. */
const char *compression_name(struct slice body);

enum decoding {
    DECODING_PLAIN, /* it is not compressed, or it is damaged */
    DECODING_DONE,
    DECODING_TOO_LARGE,
};

/* Unless it is done, leaves out empty. Time and memory stop growing at max_bytes. */
enum decoding compression_decode(struct slice body, size_t max_bytes, struct buffer *out);
#endif
