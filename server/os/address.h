/* address.h: where a socket listens or connects, and whose networks we trust. */
#ifndef OS_ADDRESS_H
#define OS_ADDRESS_H
#include "base/error.h"
#include <netinet/in.h>
#include <stdbool.h>

/* Either unix_path, or host and port; all NULL when there is no address. */
struct address {
    char *unix_path;
    char *host; /* without brackets */
    char *port;
};

/* Reads host:port, [v6]:port or unix:PATH, where a relative PATH starts at folder. */
int address_parse(const char *text, const char *folder, struct address *address, struct error *err);
/* Each reads one of these forms; the second, the PATH alone. */
int address_parse_host(const char *text, struct address *address, struct error *err);
int address_parse_unix(const char *path, const char *folder, struct address *address,
                       struct error *err);
void address_release(struct address *address);
bool address_is_set(const struct address *address);
char *address_text(const struct address *address); /* as address_parse reads it; caller frees */

/* Returns a listening socket, non-blocking and close-on-exec. Replaces a unix socket on which
 * nobody listens. */
int address_listen(const struct address *address, struct error *err);
int socket_listen(const struct sockaddr *where, socklen_t bytes); /* likewise, but sets errno */
/* Where a socket does listen, as address_text gives it: port 0 has become a real one. */
char *address_of_socket(int fd);

/* IPv4 is held as IPv4-mapped IPv6. */
struct network {
    struct in6_addr address;
    unsigned prefix_bits;
};

/* Reads 10.0.0.0/8, ::1 and the like; a lone address is a network of one. */
bool network_parse(const char *text, struct network *network);
bool network_contains(const struct network *network, const struct in6_addr *address);
#endif
