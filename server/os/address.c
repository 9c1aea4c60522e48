#include "os/address.h"
#include "base/memory.h"
#include "base/units.h"
#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    SOCKET_FLAGS = SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC,
    MAX_UNIX_PATH_BYTES = sizeof((struct sockaddr_un){0}.sun_path) - 1,
    MAX_PORT = 65535,
    IPV4_MAPPED_BITS = 96,
    IPV6_BITS = 128,
};

static const char host_characters[] =
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.-_:%";

int address_parse_unix(const char *path, const char *folder, struct address *address,
                       struct error *err)
{
    *address = (struct address){0};
    if (!*path)
        return error_set(err, "unix: needs a path after it");
    char *whole = *path == '/' ? memory_copy_text(path) : memory_format("%s/%s", folder, path);
    if (strlen(whole) > MAX_UNIX_PATH_BYTES) {
        error_set(err, "the socket path %s is longer than the %d bytes that the system allows",
                  whole, MAX_UNIX_PATH_BYTES);
        free(whole);
        return -1;
    }
    address->unix_path = whole;
    return 0;
}

int address_parse_host(const char *text, struct address *address, struct error *err)
{
    *address = (struct address){0};
    const char *colon = strrchr(text, ':');
    size_t bytes = colon ? (size_t)(colon - text) : 0;
    bool bracketed = bytes > 2 && text[0] == '[' && text[bytes - 1] == ']';
    const char *host = bracketed ? text + 1 : text;
    bytes -= bracketed ? 2 : 0;
    if (bytes == 0 || strspn(host, host_characters) < bytes ||
        (!bracketed && memchr(host, ':', bytes)))
        return error_set(err, "expected host:port, [v6]:port or unix:PATH, such as 127.0.0.1:8080");
    int64_t port;
    if (!units_parse_count(colon + 1, &port) || port > MAX_PORT)
        return error_set(err, "the port must be a number up to %d", MAX_PORT);
    address->host = memory_checked(strndup(host, bytes));
    address->port = memory_format("%d", (int)port);
    return 0;
}

int address_parse(const char *text, const char *folder, struct address *address, struct error *err)
{
    if (strncasecmp(text, "unix:", strlen("unix:")) == 0)
        return address_parse_unix(text + strlen("unix:"), folder, address, err);
    return address_parse_host(text, address, err);
}

void address_release(struct address *address)
{
    free(address->unix_path);
    free(address->host);
    free(address->port);
    *address = (struct address){0};
}

bool address_is_set(const struct address *address)
{
    return address->unix_path || address->host;
}

char *address_text(const struct address *address)
{
    if (address->unix_path)
        return memory_format("unix:%s", address->unix_path);
    if (!address->host)
        return memory_copy_text("");
    return memory_format(strchr(address->host, ':') ? "[%s]:%s" : "%s:%s", address->host,
                         address->port);
}

char *address_of_socket(int fd)
{
    union {
        struct sockaddr any;
        struct sockaddr_un local;
        struct sockaddr_storage room;
    } name = {.room = {0}};
    socklen_t bytes = sizeof name;
    char host[NI_MAXHOST] = "", port[NI_MAXSERV] = "";
    getsockname(fd, &name.any, &bytes);
    if (name.any.sa_family == AF_UNIX)
        return address_text(&(struct address){.unix_path = name.local.sun_path});
    getnameinfo(&name.any, bytes, host, sizeof host, port, sizeof port,
                NI_NUMERICHOST | NI_NUMERICSERV);
    return address_text(&(struct address){.host = host, .port = port});
}

int socket_listen(const struct sockaddr *where, socklen_t bytes)
{
    int fd = socket(where->sa_family, SOCKET_FLAGS, 0);
    if (fd < 0)
        return -1;
    setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (where->sa_family == AF_INET6) /* so that [::] takes IPv4 too, whatever the system says */
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    if (bind(fd, where, bytes) == 0 && listen(fd, SOMAXCONN) == 0)
        return fd;
    int cause = errno;
    close(fd);
    errno = cause;
    return -1;
}

static bool is_abandoned_socket(const struct sockaddr_un *where)
{
    struct stat found;
    if (lstat(where->sun_path, &found) < 0 || !S_ISSOCK(found.st_mode))
        return false;
    int fd = socket(AF_UNIX, SOCKET_FLAGS, 0);
    if (fd < 0)
        return false;
    bool refused =
        connect(fd, (const struct sockaddr *)where, sizeof *where) < 0 && errno == ECONNREFUSED;
    close(fd);
    return refused;
}

static int listen_unix(const char *path, struct error *err)
{
    struct sockaddr_un where = {.sun_family = AF_UNIX};
    strncpy(where.sun_path, path, MAX_UNIX_PATH_BYTES);
    if (is_abandoned_socket(&where))
        unlink(path);
    int fd = socket_listen((struct sockaddr *)&where, sizeof where);
    if (fd < 0)
        return error_errno(err, "cannot listen on unix:%s", path);
    /* As open as a loopback port, since a proxy runs as another user. Its folder limits access. */
    chmod(path, 0666);
    return fd;
}

int address_listen(const struct address *address, struct error *err)
{
    if (address->unix_path)
        return listen_unix(address->unix_path, err);

    struct addrinfo *found = NULL;
    struct addrinfo wanted = {.ai_socktype = SOCK_STREAM, .ai_flags = AI_PASSIVE | AI_NUMERICSERV};
    int result = getaddrinfo(address->host, address->port, &wanted, &found);
    if (result != 0)
        return error_set(err, "cannot listen on %s: %s", address->host, gai_strerror(result));
    char *text = address_text(address);
    int fd = -1;
    /* A port in use is a fault to report, not a reason to take the name's next address. */
    errno = 0;
    for (struct addrinfo *each = found; each && fd < 0 && errno != EADDRINUSE; each = each->ai_next)
        fd = socket_listen(each->ai_addr, each->ai_addrlen);
    if (fd < 0)
        error_errno(err, "cannot listen on %s", text);
    free(text);
    freeaddrinfo(found);
    return fd;
}

bool network_parse(const char *text, struct network *network)
{
    char host[INET6_ADDRSTRLEN] = "";
    size_t bytes = strcspn(text, "/");
    if (bytes >= sizeof host)
        return false;
    memcpy(host, text, bytes);

    network->address = (struct in6_addr){.s6_addr = {[10] = 0xff, [11] = 0xff}};
    bool is_ipv4 = inet_pton(AF_INET, host, &network->address.s6_addr[IPV4_MAPPED_BITS / 8]) == 1;
    if (!is_ipv4 && inet_pton(AF_INET6, host, &network->address) != 1)
        return false;
    int64_t fixed = is_ipv4 ? IPV4_MAPPED_BITS : 0, bits = IPV6_BITS - fixed;
    if (text[bytes] && (!units_parse_count(text + bytes + 1, &bits) || bits > IPV6_BITS - fixed))
        return false;
    network->prefix_bits = (unsigned)(fixed + bits);
    return true;
}

bool network_contains(const struct network *network, const struct in6_addr *address)
{
    unsigned whole = network->prefix_bits / 8, rest = network->prefix_bits % 8;
    const uint8_t *ours = network->address.s6_addr, *theirs = address->s6_addr;
    return memcmp(ours, theirs, whole) == 0 &&
           (rest == 0 || (ours[whole] ^ theirs[whole]) >> (8 - rest) == 0);
}
