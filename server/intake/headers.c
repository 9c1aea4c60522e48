#include "intake/headers.h"
#include "base/memory.h"

static struct slice trimmed(struct slice text)
{
    while (text.bytes && (text.data[0] == ' ' || text.data[0] == '\t'))
        text = (struct slice){text.data + 1, text.bytes - 1};
    while (text.bytes && (text.data[text.bytes - 1] == ' ' || text.data[text.bytes - 1] == '\t'))
        text.bytes--;
    return text;
}

static enum MHD_Result add_header(void *context, enum MHD_ValueKind kind, const char *name,
                                  size_t name_bytes, const char *value, size_t value_bytes)
{
    (void)kind;
    struct header **next = context;
    *(*next)++ = (struct header){{name, name_bytes}, trimmed((struct slice){value, value_bytes})};
    return MHD_YES;
}

struct header *headers_collect(struct MHD_Connection *connection, size_t *count)
{
    *count = (size_t)MHD_get_connection_values_n(connection, MHD_HEADER_KIND, NULL, NULL);
    struct header *headers = memory_resize(NULL, *count, sizeof *headers), *next = headers;
    MHD_get_connection_values_n(connection, MHD_HEADER_KIND, add_header, &next);
    return headers;
}

const char *headers_check_framing(const struct request *request, int64_t *declared_bytes)
{
    struct slice length, coding;
    size_t lengths = request_header(request, "Content-Length", &length);
    size_t codings = request_header(request, "Transfer-Encoding", &coding);
    /* The library has checked the digits; too many of them give the largest number. */
    *declared_bytes = codings ? -1 : lengths ? strtoll(length.data, NULL, 10) : 0;

    if (lengths + codings > 1)
        return "more than one Content-Length or Transfer-Encoding";
    if (codings && (!slice_is_any_case(coding, "chunked") || coding.data[coding.bytes] != '\0'))
        return "a Transfer-Encoding other than chunked";
    for (size_t i = 0; i < request->header_count; i++)
        if (strpbrk(request->headers[i].name.data, " \t\r"))
            return "white space in a header's name";
    return NULL;
}

static struct origin origin_at(int family, const void *address)
{
    struct origin origin = {.address.s6_addr = {[10] = 0xff, [11] = 0xff}};
    unsigned char *as_ipv4 = origin.address.s6_addr + 12;
    if (family == AF_INET)
        memcpy(as_ipv4, address, sizeof(struct in_addr));
    else
        memcpy(&origin.address, address, sizeof origin.address);

    if (IN6_IS_ADDR_V4MAPPED(&origin.address))
        inet_ntop(AF_INET, as_ipv4, origin.text, sizeof origin.text);
    else
        inet_ntop(AF_INET6, &origin.address, origin.text, sizeof origin.text);
    return origin;
}

struct origin origin_of(const struct sockaddr *address)
{
    if (address && address->sa_family == AF_INET)
        return origin_at(AF_INET, &((const struct sockaddr_in *)address)->sin_addr);
    if (address && address->sa_family == AF_INET6)
        return origin_at(AF_INET6, &((const struct sockaddr_in6 *)address)->sin6_addr);
    return (struct origin){.is_local_socket = true, .text = "unix"};
}

/* Proxies write quotes around an address, a port after it, brackets around IPv6, and its zone. */
static struct slice bare_address(struct slice text)
{
    if (slice_take_prefix(&text, "\""))
        text = slice_take_until(&text, '"');
    const char *colon = memchr(text.data, ':', text.bytes);
    if (slice_take_prefix(&text, "["))
        text = slice_take_until(&text, ']');
    else if (colon == memrchr(text.data, ':', text.bytes))
        text = slice_take_until(&text, ':');
    return slice_take_until(&text, '%');
}

static bool parse_address(struct slice text, struct origin *origin)
{
    char copy[INET6_ADDRSTRLEN];
    struct in6_addr address;
    if (text.bytes >= sizeof copy)
        return false;
    *(char *)mempcpy(copy, text.data, text.bytes) = '\0';
    int family = strchr(copy, ':') ? AF_INET6 : AF_INET;
    if (inet_pton(family, copy, &address) != 1)
        return false;
    *origin = origin_at(family, &address);
    return true;
}

static bool parse_origin(struct slice text, struct origin *origin)
{
    text = bare_address(text);
    if (parse_address(text, origin))
        return true;
    /* Some put a port after IPv6 with no brackets. */
    const char *colon = memrchr(text.data, ':', text.bytes);
    return colon && parse_address((struct slice){text.data, (size_t)(colon - text.data)}, origin);
}

/* Only a process on this machine can reach a unix socket. */
static bool is_trusted(const struct origin *origin, const struct config *config)
{
    for (size_t i = 0; i < config->trusted_proxy_count && !origin->is_local_socket; i++)
        if (network_contains(&config->trusted_proxies[i], &origin->address))
            return true;
    return origin->is_local_socket;
}

struct origin headers_client(const struct request *request, const struct origin *peer,
                             const struct config *config)
{
    struct origin client = *peer;
    for (size_t i = request->header_count; i-- > 0;) {
        if (!slice_is_any_case(request->headers[i].name, "X-Forwarded-For"))
            continue;
        /* Each proxy appends the address of its own client, so we read from the right. */
        for (struct slice list = request->headers[i].value; list.bytes;) {
            const char *comma = memrchr(list.data, ',', list.bytes);
            size_t start = comma ? (size_t)(comma - list.data) + 1 : 0;
            struct slice last = trimmed((struct slice){list.data + start, list.bytes - start});
            if (!is_trusted(&client, config) || (last.bytes && !parse_origin(last, &client)))
                return client;
            list.bytes = comma ? start - 1 : 0;
        }
    }
    return client;
}
