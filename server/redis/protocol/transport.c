#include "redis/protocol/transport.h"
#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>
#include <openssl/err.h>
#include <openssl/ssl.h>
#include <openssl/x509v3.h>
#include <poll.h>
#include <unistd.h>

enum {
    CONNECT_MS = 2000,
    /* For the next batch during an fsync, as far as net.core.wmem_max allows. TCP grows its own. */
    LOCAL_BUFFER_BYTES = 2 << 20,
};

static bool await(int fd, short events)
{
    errno = ETIMEDOUT;
    return poll(&(struct pollfd){.fd = fd, .events = events}, 1, CONNECT_MS) == 1;
}

static BIO *open_stream(const struct sockaddr *address, socklen_t length, struct error *err)
{
    int fd = socket(address->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    int failure = fd < 0 || connect(fd, address, length) < 0 ? errno : 0;
    if (failure == EINPROGRESS) {
        failure = ETIMEDOUT;
        if (await(fd, POLLOUT))
            getsockopt(fd, SOL_SOCKET, SO_ERROR, &failure, &(socklen_t){sizeof failure});
    }
    if (failure) {
        if (fd >= 0)
            close(fd);
        error_set(err, "cannot connect: %s", strerror(failure));
        return NULL;
    }
    if (address->sa_family == AF_UNIX)
        setsockopt(fd, SOL_SOCKET, SO_SNDBUF, &(int){LOCAL_BUFFER_BYTES}, sizeof(int));
    else
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    return BIO_new_socket(fd, BIO_CLOSE);
}

BIO *transport_open_socket(const struct sockaddr_un *address, struct error *err)
{
    return open_stream((const struct sockaddr *)address, sizeof *address, err);
}

static BIO *open_host(const struct address *address, struct error *err)
{
    struct addrinfo *found;
    int failure = getaddrinfo(address->host, address->port,
                              &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found);
    if (failure) {
        error_set(err, "cannot find the host: %s", gai_strerror(failure));
        return NULL;
    }
    BIO *stream = NULL;
    for (const struct addrinfo *each = found; each && !stream; each = each->ai_next)
        stream = open_stream(each->ai_addr, each->ai_addrlen, err);
    freeaddrinfo(found);
    return stream;
}

static BIO *new_tls_layer(const char *host, const char *ca_file, struct error *err)
{
    BIO *layer = NULL;
    SSL_CTX *context = SSL_CTX_new(TLS_client_method());
    if (ca_file ? SSL_CTX_load_verify_file(context, ca_file)
                : SSL_CTX_set_default_verify_paths(context)) {
        SSL_CTX_set_verify(context, SSL_VERIFY_PEER, NULL);
        SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
        SSL_CTX_set_mode(context,
                         SSL_MODE_ENABLE_PARTIAL_WRITE | SSL_MODE_ACCEPT_MOVING_WRITE_BUFFER);
        layer = BIO_new_ssl(context, 1);
    }
    SSL_CTX_free(context);
    if (!layer) {
        error_set(err, "redis_ca_file %s holds no certificate", ca_file ? ca_file : "");
        return NULL;
    }
    SSL *tls = NULL;
    BIO_get_ssl(layer, &tls);
    if (!X509_VERIFY_PARAM_set1_ip_asc(SSL_get0_param(tls), host)) {
        SSL_set1_host(tls, host);
        SSL_set_tlsext_host_name(tls, host);
    }
    return layer;
}

static BIO *add_tls(BIO *stream, const char *host, const char *ca_file, bool *refused,
                    struct error *err)
{
    int fd = (int)BIO_get_fd(stream, NULL);
    BIO *layer = new_tls_layer(host, ca_file, err);
    if (!layer) {
        *refused = true;
        BIO_free_all(stream);
        return NULL;
    }
    BIO_push(layer, stream);
    ERR_clear_error();
    do {
        if (BIO_do_handshake(layer) == 1)
            return layer;
    } while (BIO_should_retry(layer) && await(fd, BIO_should_read(layer) ? POLLIN : POLLOUT));

    SSL *tls = NULL;
    BIO_get_ssl(layer, &tls);
    long verdict = SSL_get_verify_result(tls);
    *refused = verdict != X509_V_OK;
    if (*refused)
        error_set(err, "its certificate is not trusted (%s): check the host name and redis_ca_file",
                  X509_verify_cert_error_string(verdict));
    else
        error_set(err, "no TLS handshake: is this its TLS port?");
    BIO_free_all(layer);
    return NULL;
}

BIO *transport_open(const struct address *address, const struct redis_location *location,
                    bool *refused, struct error *err)
{
    if (address->unix_path) {
        struct sockaddr_un socket_address = {.sun_family = AF_UNIX};
        snprintf(socket_address.sun_path, sizeof socket_address.sun_path, "%s", address->unix_path);
        return transport_open_socket(&socket_address, err);
    }
    BIO *stream = open_host(address, err);
    if (stream && location->tls)
        return add_tls(stream, address->host, location->ca_file, refused, err);
    return stream;
}
