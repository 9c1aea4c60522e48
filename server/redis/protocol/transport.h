/* transport.h: a byte stream to a server, plain or in TLS, as a non-blocking OpenSSL BIO that the
 * caller releases with BIO_free_all. Opening one blocks, for a few seconds at most. */
#ifndef REDIS_PROTOCOL_TRANSPORT_H
#define REDIS_PROTOCOL_TRANSPORT_H
#include "config/config.h"
#include <openssl/bio.h>
#include <sys/un.h>

BIO *transport_open_socket(const struct sockaddr_un *address, struct error *err);

/* Sets refused where waiting cannot help: the certificate is not trusted. */
BIO *transport_open(const struct address *address, const struct redis_location *location,
                    bool *refused, struct error *err);
#endif
