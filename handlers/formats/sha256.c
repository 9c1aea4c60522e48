/* OpenSSL's older calls need no look-up and no allocation, which cost more than hashing an id. */
#define OPENSSL_API_COMPAT 10101
#include "handlers/formats/sha256.h"
#include <openssl/sha.h>

struct sha256 sha256_of(const struct slice *pieces, size_t count)
{
    SHA256_CTX state;
    struct sha256 digest;
    SHA256_Init(&state);
    for (size_t i = 0; i < count; i++)
        SHA256_Update(&state, pieces[i].data, pieces[i].bytes);
    SHA256_Final(digest.bytes, &state);
    return digest;
}
