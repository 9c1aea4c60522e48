/* sha256.h: plain SHA-256. */
#ifndef HANDLERS_FORMATS_SHA256_H
#define HANDLERS_FORMATS_SHA256_H
#include "base/slice.h"

enum {
    SHA256_BYTES = 32
};

struct sha256 {
    unsigned char bytes[SHA256_BYTES];
};

struct sha256 sha256_of(const struct slice *pieces, size_t count);
#endif
